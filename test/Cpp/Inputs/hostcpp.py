"""Compiles what the C++ back end writes with the host's compiler, on the model of the tile library beside this file."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from command import compiled


def cpp_of(source, arch="a5", *flags):
    return compiled(source, "--pto-backend=emitc", f"--pto-arch={arch}", *flags).decode()


def load(text, arch="a5", *flags):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernels.so")
        macros = ["-D__DAV_VEC__", "-DPTO_NPU_ARCH_A2A3" if arch == "a3" else "-DPTO_NPU_ARCH_A5"]
        options = ["-std=c++20", "-shared", "-fPIC", "-w", f"-I{Path(__file__).parent}", *macros, *flags]
        subprocess.run([os.environ["CXX"], *options, "-xc++", "-", "-o", library], input=text.encode(), check=True)
        return ctypes.CDLL(str(library))


def call(library, name, *arguments):
    """Gives the number of races and unpaired flags."""
    words = [each.ctypes.data if isinstance(each, np.ndarray) else int(each) for each in arguments]
    library[name](*map(ctypes.c_int64, words))
    return library.takeFaults()
