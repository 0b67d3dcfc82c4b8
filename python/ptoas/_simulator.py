"""Running a kernel on NumPy arrays."""

from __future__ import annotations

import csv
import linecache
import operator
import warnings
from collections.abc import Iterable
from typing import Any

from ptoas._arguments import Arguments
from ptoas._compiler import Compiled
from ptoas._report import Report
from ptoas._results import Diagnostic, Finding, SimulationError, Statistics


def simulate(
    program: Compiled | str,
    *arguments: Any,
    kernel: str | None = None,
    blocks: int = 1,
    model_faults: bool = False,
    check: bool = True,
    ignore: Iterable[str] = (),
    reachable: Iterable[Any] = (),
    seed: int = 0,
    max_steps: int | None = None,
    threads: int | None = None,
    cycles: bool = False,
    profile: bool = False,
    trace: bool = False,
    pmu_records: int | None = None,
    echo: bool = True,
) -> Statistics:
    """Runs a kernel of a compiled program, or of HIVM IR text. Raises `SimulationError` if there are findings.

    Each argument is a number, None for a null pointer, or an array or tensor, which the kernel changes in place.
    The kernel can also follow the host's address of one of those arrays, or of one in `reachable`.
    With `echo`, what the kernel prints also goes to `sys.stdout` as it comes. The other options are those of pto-sim.
    """
    from ptoas import _native

    if not isinstance(program, Compiled | str):
        raise TypeError(f"the program must come from ptoas.compile or be HIVM IR text, not {type(program).__name__}")
    loaded = program._program if isinstance(program, Compiled) else _native.Program(program, "<llvm_ir>")
    bound = Arguments(arguments, loaded.parameter_names(str(kernel or "")), list(reachable))
    sources = program._sources if isinstance(program, Compiled) else {"<llvm_ir>": program.encode()}
    printed = []

    def on_print(text: str) -> None:
        printed.append(text)
        if echo:
            print(text, end="", flush=True)

    result = loaded.run(
        bound.buffers,
        bound.values,
        on_print,
        lambda file: sources.get(file) or _read_source(file),
        kernel=str(kernel or ""),
        blocks=_unsigned("blocks", blocks, 32),
        model_faults=bool(model_faults),
        check=bool(check),
        ignore=[ignore] if isinstance(ignore, str) else [str(kind) for kind in ignore],
        seed=_unsigned("seed", seed, 64),
        max_steps=_unsigned("max_steps", max_steps or 0, 64),
        threads=_unsigned("threads", threads or 0, 32),
        cycles=bool(cycles),
        profile=bool(profile),
        trace=bool(trace),
        pmu_records=None if pmu_records is None else _unsigned("pmu_records", pmu_records, 32),
    )
    bound.copy_back()
    for kind, count in result["dropped"].items():
        if count:
            warnings.warn(f"there was no room for {count} {kind} records", RuntimeWarning, stacklevel=2)
    rows = csv.DictReader(result["pmu"].splitlines())
    pmu = tuple({column: int(text, 0) for column, text in row.items()} for row in rows)
    report = Report(result["statistics"]["profile"], result["report"]) if profile else None
    statistics = Statistics(**result["statistics"], printed="".join(printed), pmu=pmu, report=report)
    findings = tuple(
        Finding(**{**each, "notes": tuple(Diagnostic(severity="note", **note) for note in each["notes"])})
        for each in result["findings"]
    )
    if findings:
        raise SimulationError(
            "".join(each.text for each in findings).rstrip(), findings, result["finished"], statistics
        )
    return statistics


def _read_source(file: str) -> bytes:
    """The cache also has a notebook's cells."""
    linecache.checkcache(file)
    return "".join(linecache.getlines(file)).encode(errors="replace")


def _unsigned(name: str, value: int, bits: int) -> int:
    if not 0 <= operator.index(value) < 1 << bits:
        raise ValueError(f"{name} cannot be {value}")
    return operator.index(value)
