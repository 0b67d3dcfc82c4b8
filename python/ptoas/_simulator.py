"""Running a kernel on NumPy arrays."""

from __future__ import annotations

import csv
import operator
import warnings
from collections.abc import Sequence
from typing import Any

from ptoas._compiler import Compiled
from ptoas._results import Diagnostic, Finding, SimulationError, Statistics


def simulate(
    program: Compiled | str,
    *arguments: Any,
    kernel: str | None = None,
    blocks: int = 1,
    model_faults: bool = False,
    check: bool = True,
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

    Each argument is a number, None for a null pointer, or a C-contiguous array, which the kernel changes in place.
    With `echo`, what the kernel prints also goes to `sys.stdout` as it comes. The other options are those of pto-sim.
    """
    from ptoas import _native

    if not isinstance(program, Compiled | str):
        raise TypeError(f"the program must come from ptoas.compile or be HIVM IR text, not {type(program).__name__}")
    loaded = program._program if isinstance(program, Compiled) else _native.Program(program, "<llvm_ir>")
    buffers, values = _bind(arguments)
    printed = []

    def on_print(text: str) -> None:
        printed.append(text)
        if echo:
            print(text, end="", flush=True)

    result = loaded.run(
        buffers,
        values,
        on_print,
        kernel=str(kernel or ""),
        blocks=_unsigned("blocks", blocks, 32),
        model_faults=bool(model_faults),
        check=bool(check),
        seed=_unsigned("seed", seed, 64),
        max_steps=_unsigned("max_steps", max_steps or 0, 64),
        threads=_unsigned("threads", threads or 0, 32),
        cycles=bool(cycles),
        profile=bool(profile),
        trace=bool(trace),
        pmu_records=None if pmu_records is None else _unsigned("pmu_records", pmu_records, 32),
    )
    for kind, count in result["dropped"].items():
        if count:
            warnings.warn(f"there was no room for {count} {kind} records", RuntimeWarning, stacklevel=2)
    rows = csv.DictReader(result["pmu"].splitlines())
    pmu = tuple({column: int(text, 0) for column, text in row.items()} for row in rows)
    statistics = Statistics(**result["statistics"], printed="".join(printed), pmu=pmu)
    findings = tuple(
        Finding(**{**each, "notes": tuple(Diagnostic(severity="note", **note) for note in each["notes"])})
        for each in result["findings"]
    )
    if findings:
        raise SimulationError(
            "".join(each.text for each in findings).rstrip(), findings, result["finished"], statistics
        )
    return statistics


def _unsigned(name: str, value: int, bits: int) -> int:
    if not 0 <= operator.index(value) < 1 << bits:
        raise ValueError(f"{name} cannot be {value}")
    return operator.index(value)


def _bind(arguments: Sequence[Any]) -> tuple[dict[str, memoryview], list[tuple[int] | float]]:
    """The distinct buffers by name, and for each argument a number or a tuple that holds its buffer's position."""
    import numpy as np

    arrays: dict[str, np.ndarray[Any, Any]] = {}
    values: list[tuple[int] | float] = []
    for number, argument in enumerate(arguments, 1):
        name = f"argument {number}"
        if not isinstance(argument, np.ndarray):
            values.append(_number(name, argument.item() if isinstance(argument, np.generic) else argument))
            continue
        if argument.dtype.hasobject or not argument.dtype.isnative:
            raise TypeError(f"{name} must hold plain numbers in the machine's byte order, not {argument.dtype}")
        if not argument.flags.c_contiguous:
            raise ValueError(f"{name} is not C-contiguous; pass numpy.ascontiguousarray of it, and read results there")
        data = np.asarray(argument).reshape(-1).view(np.uint8)
        for position, (other_name, other) in enumerate(arrays.items()):
            if other.__array_interface__ == data.__array_interface__:
                values.append((position,))
                break
            if np.may_share_memory(other, data):
                raise ValueError(f"{name} overlaps {other_name}; pass the same array twice, and an offset")
        else:
            values.append((len(arrays),))
            arrays[name] = data
    return {name: data.data for name, data in arrays.items()}, values


def _number(name: str, argument: object) -> float:
    if argument is None:
        return 0
    if not isinstance(argument, int | float):
        raise TypeError(f"{name} must be a NumPy array, a number or None, not {type(argument).__name__}")
    if isinstance(argument, int) and not -(1 << 63) <= argument < 1 << 64:
        raise ValueError(f"{name} does not fit in 64 bits")
    return argument
