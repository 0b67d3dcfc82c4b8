"""The scalar functions, where older generated code looks for them. `pto` has them too."""

from builtins import abs

from ptodsl._generated.ops import exp, log, sqrt
from ptodsl._ir.types import DType, index
from ptodsl._ir.values import Operand, Value
from ptodsl._surface.memory import load, store
from ptodsl._surface.scalars import cast, cmp, max, min, select
from ptodsl._surface.scalars import mul as muli

__all__ = ["abs", "cast", "cmp", "exp", "index_cast", "load", "log", "max", "min", "muli", "select", "sqrt", "store"]


def index_cast(first: Operand | DType, value: Operand = 0) -> Value:
    """`index_cast(value)` converts to an index, and `index_cast(dtype, value)` from one."""
    return cast(value, first) if isinstance(first, DType) else cast(first, index)
