"""Compiling. The extension is loaded on first use, since TileLang imports `ptoas.mlir` only to trace."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from ptoas._results import CompileError, Diagnostic

if TYPE_CHECKING:
    from ptoas._native import Program

# A diagnostic's first line. The source line that follows it has a caret under it.
_DIAGNOSTIC = r"(?m)^(?:(.*?):(\d+)(?::(\d+))?: )?(error|warning|remark|note): (.*)$(?!\n[ \t~]*\^)"


def version() -> str:
    """What `ptoas --version` prints after the name. It changes whenever the compiler's code does."""
    from ptoas import _native

    return _native.version()


class Compiled:
    """A compiled program, made by `compile`. Several threads may simulate it at once."""

    def __init__(self, run: Callable[[bool], tuple[bool, str, str]], sources: dict[str, bytes]) -> None:
        self._run = run
        self._sources = sources
        succeeded, llvm_ir, text = run(False)
        diagnostics = tuple(
            Diagnostic(severity=severity, message=message, file=file, line=int(line or 0), column=int(column or 0))
            for file, line, column, severity, message in re.findall(_DIAGNOSTIC, text)
        )
        if not succeeded:
            raise CompileError(text.rstrip(), diagnostics)
        self.llvm_ir = llvm_ir
        # Warnings and remarks.
        self.diagnostics = diagnostics

    @cached_property
    def vpto(self) -> str:
        """The physical ops after all passes, as `ptoas --emit-vpto` writes them."""
        return self._run(True)[1]

    @cached_property
    def _program(self) -> Program:
        from ptoas import _native

        return _native.Program(self.llvm_ir, "<llvm_ir>")


def compile(
    source: str | bytes | os.PathLike[str],
    *,
    file_name: str | None = None,
    cann_version: str = "9.0.0",
    vci_base: Literal["sreg", "vadds", "immediate"] = "sreg",
    optimize: bool = True,
    soft_post_update: bool = False,
    insert_barriers: bool = True,
    insert_sync: bool | None = None,
    level: Literal[1, 2, 3] = 2,
    line_info: bool = True,
) -> Compiled:
    """Compiles `.pto` text, or the file at a `pathlib.Path`. Raises `CompileError`.

    `file_name` is what diagnostics call the source. With `line_info`, findings point into the source.
    """
    from ptoas import _native

    if isinstance(source, os.PathLike):
        file_name = file_name or os.fspath(source)
        with open(source, "rb") as file:
            source = file.read()
    if not isinstance(source, str | bytes):
        raise TypeError(f"the source must be text, bytes or a path, not {type(source).__name__}")
    if level not in (1, 2, 3):
        raise ValueError(f"level must be 1, 2 or 3, not {level!r}")
    data = source.encode(errors="surrogateescape") if isinstance(source, str) else source
    name = os.fsencode(file_name or "<source>")
    # Converted here, since the extension's complaint about a type would quote the whole source.
    words = str(cann_version), str(vci_base)
    flags = bool(optimize), bool(soft_post_update), bool(insert_barriers), bool(line_info), level != 3
    sync = None if insert_sync is None else bool(insert_sync)
    return Compiled(
        lambda physical: _native.compile(data, name, physical, *words, *flags, sync), {os.fsdecode(name): data}
    )
