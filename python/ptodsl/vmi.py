"""`pto.vmi`: vectors of any length, which the compiler lays out in registers."""

# ruff: noqa: F403
from ptodsl._generated.logical import *
from ptodsl._surface.logical import *
