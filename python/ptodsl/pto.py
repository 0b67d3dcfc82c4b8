"""Everything that a kernel uses. docs/python.md is the manual."""

# ruff: noqa: F403
from typing import TYPE_CHECKING

from ptodsl import vmi as vmi
from ptodsl._flow.explicit import *
from ptodsl._generated.physical import *
from ptodsl._helpers import *
from ptodsl._ir.types import DType as DType
from ptodsl._ir.values import Operand as Operand
from ptodsl._ir.values import Value as Value
from ptodsl._kernel import *
from ptodsl._surface.composites import *
from ptodsl._surface.copies import *
from ptodsl._surface.cube import *
from ptodsl._surface.debug import *
from ptodsl._surface.dtypes import *
from ptodsl._surface.keywords import *
from ptodsl._surface.memory import *
from ptodsl._surface.scalars import *
from ptodsl._surface.scopes import *
from ptodsl._surface.structs import *
from ptodsl._surface.sync import *
from ptodsl._surface.threads import *
from ptodsl._surface.vectors import *

if not TYPE_CHECKING:

    def __getattr__(name):
        is_tile_level = "tile" in name.lower() or "view" in name.lower()
        advice = "; tile-level ops are not supported, so use pointers and copies" if is_tile_level else ""
        raise AttributeError(f"pto has no '{name}'{advice}")
