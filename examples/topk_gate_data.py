"""Writes scores.npy, the input of topk-gate.pto, and experts.npy, the picks that it must make."""

import argparse
from pathlib import Path

import numpy as np

TOKENS, EXPERTS, K = 4, 384, 9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="where to write (default: here)")
    folder = parser.parse_args().folder

    scores = np.random.default_rng(0).standard_normal((TOKENS, EXPERTS)).astype(np.float32)
    # Two winners that lie beyond the first register, and two tokens full of ties.
    scores[0, 144] = scores[1, 292] = 10
    scores[2:] = scores[2:].round()
    experts = np.argsort(-scores, axis=1, kind="stable")[:, :K].astype(np.int32)

    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "scores.npy", scores)
    np.save(folder / "experts.npy", experts)


if __name__ == "__main__":
    main()
