"""Kernels for the Ascend A5 in Python: `from ptodsl import pto`."""

import os

from ptodsl import pto, scalar, vmi
from ptodsl._ir.trace import TraceError

__all__ = ["MAD_RUNTIME_FLAGS", "TraceError", "pto", "scalar", "vmi"]

# TileLang reads this to learn that the flags of pto.mad may be device values.
MAD_RUNTIME_FLAGS = True

# Makes ptodsl._ops and the other private modules that TileLang imports resolve to the compatibility layer.
__path__.append(os.path.join(os.path.dirname(__file__), "_compat"))
