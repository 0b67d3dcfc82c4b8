"""The ops on tiles: `pto.tile`."""

# ruff: noqa: F403
from ptodsl._generated.tiles import *
from ptodsl._surface.tiles import *
