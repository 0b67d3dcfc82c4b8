import re
import subprocess
import sys

import numpy as np
import ptoas
import pytest


@pytest.mark.parametrize(
    ("tokens", "experts", "k", "blocks"),
    [(4, 72, 6, 1), (5, 256, 8, 2), (8, 384, 9, 3), (6, 768, 16, 2), (1, 7, 7, 2)],
)
def test_matches_numpy(topk_gate, rng, tokens, experts, k, blocks):
    kernel = topk_gate.compile(tokens=tokens, experts=experts, k=k)
    distinct = rng.standard_normal((tokens, experts), np.float32)
    for scores in distinct, distinct.round(), -abs(distinct), np.zeros_like(distinct):
        picks = np.full((tokens, k), -1, np.int32)
        kernel.simulate(scores, picks, blocks=blocks, model_faults=True)
        np.testing.assert_array_equal(picks, np.argsort(-scores, kind="stable")[:, :k])


@pytest.mark.parametrize("options", [{"optimize": False}, {"vci_base": "vadds"}, {"cann_version": "9.0.0-beta.1"}])
def test_matches_numpy_however_it_is_compiled(topk_gate, rng, options):
    scores, picks = rng.standard_normal((8, 384), np.float32).round(), np.zeros((8, 9), np.int32)
    topk_gate.simulate(scores, picks, model_faults=True, **options)
    np.testing.assert_array_equal(picks, np.argsort(-scores, kind="stable")[:, :9])


def test_text_goes_through_the_command(examples, tmp_path):
    """TileLang's call chain: one process traces, and the command compiles."""
    text = subprocess.check_output([sys.executable, examples / "topk_gate.py", "--emit"])
    (tmp_path / "gate.pto").write_bytes(text)
    flags = ["--pto-arch=a5", "--pto-backend=vpto", "--emit-vpto-llvm-ir"]
    subprocess.run(["ptoas", *flags, "gate.pto", "-o", "gate.ll"], cwd=tmp_path, check=True)
    assert "@topk_gate" in (tmp_path / "gate.ll").read_text()


def test_every_flag_is_needed(examples, load, rng):
    source = (examples / "topk_gate.py").read_text()
    pairs = re.findall(r" *pto\.set_flag.*\n *pto\.wait_flag.*\n", source)
    assert pairs and len(pairs) == source.count("set_flag")
    for pair in pairs:
        with pytest.raises(ptoas.SimulationError, match=r"\[race\]"):
            load(source.replace(pair, "")).topk_gate.simulate(
                rng.standard_normal((8, 384), np.float32), np.zeros((8, 9), np.int32)
            )
