import importlib.util
import itertools
import os
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

# The package's commands are installed beside the interpreter, whose folder need not be on PATH.
os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
os.environ["PTOAS_VERIFY_EACH"] = "1"


def import_file(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def topk_gate(examples):
    return import_file(examples / "topk_gate.py").topk_gate


@pytest.fixture
def load(tmp_path):
    """Imports Python source from a file of its own, as TileLang does with what it generates."""
    numbers = itertools.count()

    def load(source):
        path = tmp_path / f"kernel{next(numbers)}.py"
        path.write_text(textwrap.dedent(source))
        return import_file(path)

    return load


@pytest.fixture
def rng():
    return np.random.default_rng(6)
