"""Everything that a kernel uses. docs/reference/python.md is the manual."""

# ruff: noqa: F403
from ptodsl import tile as tile
from ptodsl import vmi as vmi
from ptodsl._flow.explicit import *
from ptodsl._generated.physical import *
from ptodsl._helpers import *
from ptodsl._ir.types import DType as DType
from ptodsl._ir.values import Operand as Operand
from ptodsl._ir.values import Value as Value
from ptodsl._kernel import *
from ptodsl._surface.arithmetic import *
from ptodsl._surface.composites import *
from ptodsl._surface.copies import *
from ptodsl._surface.cube import *
from ptodsl._surface.debug import *
from ptodsl._surface.dtypes import *
from ptodsl._surface.handles import *
from ptodsl._surface.keywords import *
from ptodsl._surface.memory import *
from ptodsl._surface.pipes import *
from ptodsl._surface.products import *
from ptodsl._surface.scalars import *
from ptodsl._surface.scopes import *
from ptodsl._surface.structs import *
from ptodsl._surface.sync import *
from ptodsl._surface.threads import *
from ptodsl._surface.vectors import *
