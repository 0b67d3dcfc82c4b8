# ruff: noqa: F821 (lit defines `config`)
import os
import shlex
from pathlib import Path

import lit.formats

tests = Path(__file__).parent

config.name = "ptoas"
config.test_format = lit.formats.ShTest()
config.test_source_root = str(tests)
config.suffixes = [".pto", ".ll", ".test", ".py"]
config.excludes = ["Inputs", "unit", "python", "tilelang", "lit.cfg.py"]
config.environment["PATH"] = os.pathsep.join([config.pto_tools, config.llvm_tools, os.environ["PATH"]])
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["PYTHONPATH"] = str(tests / "Inputs")
config.environment["OPENBLAS_NUM_THREADS"] = "1"
config.environment["PTOAS_VERIFY_EACH"] = "1"
config.substitutions += [
    ("%tblgen", shlex.join(["llvm-tblgen", f"-I{tests.parent / 'include'}", f"-I{config.mlir_headers}"])),
    ("%python", shlex.quote(config.python)),
    ("%examples", shlex.quote(str(tests.parent / "examples"))),
]
