import subprocess
import sys

import pytest


@pytest.mark.parametrize("position", [0, 77, 127])
def test_the_example_matches_numpy(examples, position):
    done = subprocess.run(
        [sys.executable, examples / "decode_layer.py", f"--position={position}"], capture_output=True, text=True
    )
    assert done.returncode == 0 and "matches NumPy" in done.stdout, done.stderr
