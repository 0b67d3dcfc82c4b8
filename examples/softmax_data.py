"""Writes x.npy, a matrix of scores for tile-softmax.pto, and y.npy, NumPy's softmax of its rows, into a folder."""

import argparse
from pathlib import Path

import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
folder.mkdir(parents=True, exist_ok=True)

scores = np.random.default_rng(0).standard_normal((100, 300), np.float32)
powers = np.exp(scores.astype(np.float64))
np.save(folder / "x.npy", scores)
np.save(folder / "y.npy", (powers / powers.sum(axis=1, keepdims=True)).astype(np.float32))
