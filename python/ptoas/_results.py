"""What the compiler and the simulator report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ptoas._report import Report


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """`severity` is "error", "warning", "remark" or "note". `line` and `column` are 0 where they are not known."""

    severity: str
    message: str
    file: str
    line: int
    column: int


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A mistake that the simulator saw, `count` times. `kind` is a stable name, such as "out-of-bounds"."""

    kind: str
    message: str
    file: str
    line: int
    column: int
    core: str
    count: int
    notes: tuple[Diagnostic, ...]
    # As pto-sim prints it.
    text: str = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """What a run did and printed."""

    # How often each intrinsic ran, over all cores, by its full name.
    intrinsics: Mapping[str, int]
    # The instructions of the IR that ran.
    steps: int
    # Estimates, if `cycles`, `profile` or `trace` asked for them: from the start of the first block to the end of the
    # last; how long each pipe, such as "MTE2", works on the core where it works longest; and all vector scopes' sum.
    kernel_cycles: int | None
    pipe_cycles: Mapping[str, int]
    vector_cycles: int | None
    printed: str = field(repr=False)
    # One row for each run of a pto.pmu region, by the columns of pto-sim's CSV file.
    pmu: tuple[Mapping[str, int], ...] = field(repr=False)
    # The tables of `pto-sim --profile`, and the JSON of `--trace`, if they were asked for.
    profile: str | None = field(default=None, repr=False)
    trace: str | None = field(default=None, repr=False)
    # With `profile`: the same as data and as a page.
    report: Report | None = field(default=None, repr=False)


class Error(Exception):
    """The base of this package's exceptions. Its text is what the command would print."""

    def __str__(self) -> str:
        return str(self.args[0])


class CompileError(Error):
    def __init__(self, text: str, diagnostics: tuple[Diagnostic, ...]) -> None:
        super().__init__(text, diagnostics)
        self.diagnostics = diagnostics


class SimulationError(Error):
    """The run had findings. If it is `finished`, the arrays hold the kernel's results all the same."""

    def __init__(self, text: str, findings: tuple[Finding, ...], finished: bool, statistics: Statistics) -> None:
        super().__init__(text, findings, finished, statistics)
        self.findings = findings
        self.finished = finished
        self.statistics = statistics
