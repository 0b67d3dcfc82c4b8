"""The scalar functions, where older generated code looks for them. `pto` has them too."""

from builtins import abs

from ptodsl._generated.ops import exp, log, sqrt
from ptodsl._surface.arithmetic import cmp, max, min
from ptodsl._surface.arithmetic import mul as muli
from ptodsl._surface.memory import load, store
from ptodsl._surface.scalars import cast, index_cast, select

__all__ = ["abs", "cast", "cmp", "exp", "index_cast", "load", "log", "max", "min", "muli", "select", "sqrt", "store"]
