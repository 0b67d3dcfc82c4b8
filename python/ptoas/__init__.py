"""The pto compiler and its simulator, in process."""

from ptoas._compiler import Compiled, compile, version
from ptoas._report import Report
from ptoas._results import CompileError, Diagnostic, Error, Finding, SimulationError, Statistics
from ptoas._simulator import simulate

__all__ = [
    "CompileError",
    "Compiled",
    "Diagnostic",
    "Error",
    "Finding",
    "Report",
    "SimulationError",
    "Statistics",
    "compile",
    "simulate",
    "version",
]
