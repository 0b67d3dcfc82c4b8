"""These tests need TileLang and torch. scripts/check-tilelang installs them and runs the tests."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import ptoas.tilelang
import pytest

os.environ["PTOAS_VERIFY_EACH"] = "1"
# The test files import torch_npu as they are collected.
ptoas.tilelang.install()


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", r"ignore::DeprecationWarning:(tilelang|tvm|tvm_ffi|torch)(\.|$)")


@pytest.fixture(autouse=True)
def fresh_settings():
    import torch

    ptoas.tilelang.install()
    torch.manual_seed(0)


@pytest.fixture
def line_of(request):
    """The line of the test's file that ends in the comment `# name`."""
    lines = request.path.read_text().splitlines()

    def line_of(name):
        (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"  # {name}"))
        return number

    return line_of


@pytest.fixture
def python(tmp_path):
    """Runs Python in `tmp_path`, which is also its home, with `source` as script.py and without what install() set."""

    def python(*arguments, source="", **variables):
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TILELANG_", "TORCH_"))}
        environment = inherited | {"HOME": str(tmp_path), "PYTHONPATH": str(Path(__file__).parent)} | variables
        return subprocess.run(
            [sys.executable, *map(str, arguments)], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return python
