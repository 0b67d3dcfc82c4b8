"""One of TileLang's device functions: compiled through ptodsl, and launched on the simulator."""

from __future__ import annotations

import dataclasses
import itertools
import linecache
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from ptodsl import TraceError, pto
from ptodsl._ir.text import location_text, module_text
from ptodsl._ir.trace import Location, Position
from tvm import tirx
from tvm.tirx.stmt_functor import post_order_visit

import ptoas
from ptoas.tilelang._launches import observers, settings
from ptoas.tilelang._places import Place, place_of, places_of_lines
from ptoas.tilelang._printing import Printer
from ptoas.tilelang._tensors import addressed_bytes

_numbers = itertools.count(1)
# TileLang's generated Python calls these by their names in C, and does not define them.
_MATH = {f"{name}f": getattr(pto, name) for name in ("sin", "cos", "floor", "ceil", "round", "rint", "pow")} | {
    "nearbyintf": pto.rint,
    "truncf": lambda x: pto.select(x < 0, pto.ceil(x), pto.floor(x)),
    "exp2f": lambda x: pto.pow(2.0, x),
}


class Kernel:
    def __init__(self, function: Any, generate: Callable[[Any], str]) -> None:
        name, source = str(function.attrs["global_symbol"]), generate(function)
        self._file = f"<generated {name} {next(_numbers)}>"
        self._places = places_of_lines(function, source, generate)
        self._printer = Printer()
        self._parameter_count = len(function.params)
        self._launch_tags = [str(tag) for tag in function.attrs["tirx.kernel_launch_params"]]
        self._messages = _messages_of_asserts(function)
        self._program = self._compile(name, source)
        # Only a 64-bit integer can bring in the address of a tensor that is no argument.
        self._takes_addresses = "i64" in next(line for line in source.splitlines() if line.startswith(f"def {name}("))

    def _place(self, location: Location) -> Place:
        lines = [line for file, line, _ in location if file == self._file]
        return (lines and self._places and self._places[lines[0] - 1]) or Place(location)

    def _compile(self, name: str, source: str) -> ptoas.Compiled:
        # ptodsl reads a kernel's source, to turn its control flow into the device's.
        linecache.cache[self._file] = (len(source), None, source.splitlines(keepends=True), self._file)
        names: dict[str, Any] = self._printer.functions | _MATH
        try:
            exec(compile(source, self._file, "exec"), names)
            traced = names[name].compile()._function
        except (TraceError, NameError) as error:
            raise self._explain(error) from error
        text = module_text([traced], lambda location: location_text(*self._place(location)))
        program = ptoas.compile(text, file_name=self._file)
        for each in program.diagnostics:
            if each.severity == "warning":
                warnings.warn_explicit(each.message, RuntimeWarning, each.file, each.line)
        return program

    def _explain(self, error: Exception) -> ptoas.CompileError:
        frames = [Position(frame.f_code.co_filename, line, 0) for frame, line in traceback.walk_tb(error.__traceback__)]
        file, line, _ = self._place(tuple(reversed(frames))).location[0]
        message = error.message if isinstance(error, TraceError) else f"TileLang has no pto code for this: {error}"
        diagnostic = ptoas.Diagnostic(severity="error", message=message, file=file, line=line, column=0)
        return ptoas.CompileError(f"{file}:{line}: error: {message}", (diagnostic,))

    def launch(self, values: list[Any]) -> None:
        sizes = dict(zip(self._launch_tags, values[self._parameter_count :], strict=True))
        if (blocks := sizes.get("blockIdx.x", 1)) == 0:
            return
        listening = observers()
        with self._printer.launching() as logs:
            try:
                run = ptoas.simulate(
                    self._program,
                    *values[: self._parameter_count],
                    blocks=blocks,
                    reachable=logs + (addressed_bytes() if self._takes_addresses else []),
                    check=settings.check,
                    ignore=settings.ignore,
                    cycles=bool(listening),
                    profile=any(observer.wants_profile for observer in listening),
                )
            except ptoas.SimulationError as error:
                findings = tuple(map(self._with_assertion, error.findings))
                text = "".join(finding.text for finding in findings).rstrip()
                raise ptoas.SimulationError(text, findings, error.finished, error.statistics) from None
        for observer in listening:
            observer.notify(self, run)

    def _with_assertion(self, finding: ptoas.Finding) -> ptoas.Finding:
        """TileLang makes a bare trap of an assertion."""
        callers = [(note.file, note.line) for note in finding.notes if note.line]
        texts = self._messages.get(((finding.file, finding.line), *callers))
        if finding.kind != "trap" or texts is None:
            return finding
        message = "the assertion failed" + (f": {' or '.join(texts)}" if texts else "")
        return dataclasses.replace(finding, message=message, text=finding.text.replace(finding.message, message, 1))


def _messages_of_asserts(function: Any) -> dict[tuple[tuple[str, int], ...], list[str]]:
    """By the line and its callers. A line has several if Python's own loop repeats it."""
    messages: dict[tuple[tuple[str, int], ...], list[str]] = {}

    def visit(statement: Any) -> None:
        call = statement.value if isinstance(statement, tirx.Evaluate) else None
        is_assert = isinstance(call, tirx.Call) and getattr(call.op, "name", "").startswith("tl.device_assert")
        if call is not None and is_assert and (place := place_of(statement)):
            # TileLang adds the callers to the text, and a finding has them already.
            text = str(call.args[1].value).partition("\n  at ")[0].strip() if len(call.args) > 1 else ""
            texts = messages.setdefault(tuple(position[:2] for position in place.location), [])
            if text and text not in texts:
                texts.append(text)

    post_order_visit(function.body, visit)
    return messages
