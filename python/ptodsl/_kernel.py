"""Kernels: tracing a function into `.pto` text, and running that."""

from __future__ import annotations

import functools
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn, cast, overload

from ptodsl._arguments import Parameters, check_arguments, read_parameters
from ptodsl._compat.handle import TileLangHandle
from ptodsl._helpers import inlined
from ptodsl._ir.text import Function, module_text
from ptodsl._ir.trace import Position, Trace, TraceError, current_trace, is_tracing
from ptodsl._ir.values import block_argument, describe
from ptodsl._surface.scopes import section

if TYPE_CHECKING:
    import ptoas

__all__ = ["CompiledKernel", "Kernel", "Module", "jit", "merge_jit_modules"]

_CHOICES: dict[str, tuple[object, ...]] = {
    "kernel_kind": (None, "vector", "cube"),
    "target": ("a5",),
    "backend": ("vpto",),
    "mode": ("explicit", "auto"),
    "insert_sync": (None, False, True),
    "entry": (True, False),
    "ast_rewrite": (True, False),
    "rewrite_part": ("control_flow", {"control_flow"}),
    "dump_rewritten_source": (False,),
}


def _flattened(options: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """`frontend_options` is a dictionary of more options."""
    for option, value in options.items():
        if option == "frontend_options" and isinstance(value, Mapping | None):
            yield from (value or {}).items()
        else:
            yield option, value


class _NotLaunched:
    def __getitem__(self, grid: object) -> NoReturn:
        raise TypeError(
            "ptodsl does not launch kernels on a device: compile mlir_text() with the ptoas command and load the "
            "object, or run the kernel on the CPU with simulate(..., blocks=N)"
        )


class Module:
    """The `.pto` text of one or more kernels."""

    def __init__(self, functions: Sequence[Function]) -> None:
        self._text = module_text(functions)

    def mlir_text(self) -> str:
        return self._text

    def __str__(self) -> str:
        return self._text


class CompiledKernel(Module, _NotLaunched):
    """A kernel, traced with one set of values for its pto.const_expr parameters."""

    def __init__(self, function: Function, parameters: Parameters, options: Mapping[str, object]) -> None:
        """`options` are the defaults of `ptoas.compile` for this kernel."""
        super().__init__([function])
        self._options = options
        self._function = function
        self._parameters = parameters
        self._programs: dict[object, ptoas.Compiled] = {}

    def _compiled(self, options: dict[str, Any]) -> ptoas.Compiled:
        import ptoas

        key = frozenset(options.items())
        if key not in self._programs:
            compiled = ptoas.compile(
                self._text, **{"file_name": f"<{self._function.name}>", **self._options, **options}
            )
            for each in compiled.diagnostics:
                if each.severity == "warning":
                    warnings.warn_explicit(each.message, RuntimeWarning, each.file, each.line)
            self._programs[key] = compiled
        return self._programs[key]

    def simulate(self, *arguments: Any, blocks: int = 1, **options: Any) -> ptoas.Statistics:
        """Runs the kernel on the CPU, changing arrays in place. Takes `ptoas.compile`'s and `simulate`'s options."""
        import ptoas

        check_arguments(self._function.name, self._parameters, arguments)
        compiling = {name: options.pop(name) for name in ptoas.compile.__kwdefaults__ or () if name in options}
        options.setdefault("kernel", self._function.name)
        return ptoas.simulate(self._compiled(compiling), *arguments, blocks=blocks, **options)


class Kernel(TileLangHandle, _NotLaunched):
    """What `pto.jit` makes of a function."""

    def __init__(self, function: Callable[..., object], name: str | None, options: dict[str, object]) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"pto.jit decorates a function, not {describe(function)}")
        self.name = function.__name__ if name is None else name
        self.__doc__ = function.__doc__
        self._function = function
        self._options = options
        self._is_entry = bool(options.get("entry", True))
        rewrites = dict(_flattened(options)).get("ast_rewrite", True)
        self._body: Callable[..., Any] = inlined(function, ast_rewrite=bool(rewrites))
        self._position = Position(function.__code__.co_filename, function.__code__.co_firstlineno, 1)
        self._specializations: dict[object, CompiledKernel] = {}

    def __repr__(self) -> str:
        return f"<kernel {self.name} at {self._position}>"

    def __call__(self, *arguments: Any, **constants: Any) -> Any:
        """Inlines this kernel into the one being traced."""
        if not is_tracing():
            raise TypeError(f"{self.name} is a kernel; run it with {self.name}.simulate(...)")
        kind = cast("str | None", self._options.get("kernel_kind"))
        with section(kind) if kind and not self._is_entry and not current_trace().core else nullcontext():
            return self._body(*arguments, **constants)

    def compile(self, **constants: object) -> CompiledKernel:
        """Traces the function, with these values for its pto.const_expr parameters. Raises `TraceError`."""
        values = {**(self._function.__kwdefaults__ or {}), **constants}
        # The text tells 1 from 1.0 and True, which are equal.
        key = tuple((name, values[name], repr(values[name])) for name in sorted(values))
        try:
            hash(key)
        except TypeError:
            return self._trace(values)
        # A source file may have changed.
        if key not in self._specializations or "source" in self._options:
            self._specializations[key] = self._trace(values)
        return self._specializations[key]

    build = compile

    def simulate(self, *arguments: Any, blocks: int = 1, **options: Any) -> ptoas.Statistics:
        """Runs the kernel on the CPU, changing arrays in place. Takes `ptoas.compile`'s and `simulate`'s options."""
        return self.compile().simulate(*arguments, blocks=blocks, **options)

    def _check_options(self) -> None:
        # Not in the decorator: TileLang takes an error there to mean that ptodsl is missing.
        seen: dict[str, object] = {}
        for option, value in _flattened(self._options):
            if seen.setdefault(option, value) != value:
                raise TraceError(f"{option} is given twice, with different values", self._position)
            if option == "source":
                continue
            if option not in _CHOICES:
                raise TraceError(
                    f"pto.jit has no option '{option}'; it has name, source, {', '.join(_CHOICES)}", self._position
                )
            if value not in _CHOICES[option]:
                choices = " or ".join(map(repr, _CHOICES[option]))
                raise TraceError(f"{option} must be {choices}, not {value!r}", self._position)
        if not (isinstance(self.name, str) and self.name.isascii() and self.name.isidentifier()):
            raise TraceError(
                f"the kernel's name {self.name!r} is not a C identifier; pass name= to pto.jit", self._position
            )

    def _trace(self, values: dict[str, object]) -> CompiledKernel:
        self._check_options()
        if not self._is_entry:
            raise TraceError(f"{self.name} has entry=False, so it can only be called from a kernel", self._position)
        parameters, constants = read_parameters(self._function, self._position)
        for name in values.keys() ^ set(constants):
            problem = "has no pto.const_expr parameter" if name in values else "needs compile() to give a value for"
            raise TraceError(f"{self.name} {problem} '{name}'", self._position)
        if (source := self._options.get("source")) is not None:
            if constants:
                raise TraceError("a kernel with a source cannot have pto.const_expr parameters", self._position)
            return self._load(source, parameters)
        kind = cast("str | None", self._options.get("kernel_kind"))
        trace = Trace(kind)
        with trace.running(sys._getframe()):
            result = self._body(*(block_argument(trace.body, type) for type in parameters.values()), **values)
        if result is not None:
            raise TraceError("a kernel cannot return a value; store it through a pointer", self._position)
        function = Function(self.name, None if trace.has_sections else kind, trace, self._position, tuple(parameters))
        return CompiledKernel(function, parameters, {"insert_sync": self._inserts_sync(trace.has_tiles)})

    def _inserts_sync(self, has_tiles: bool) -> object:
        """A kernel with tiles is in the mode "auto" unless it says otherwise. Without, it is left as written."""
        mode = self._options.get("mode", "auto" if has_tiles else None)
        stated = self._options.get("insert_sync")
        return stated if stated is not None or mode is None else mode == "auto"

    def _load(self, source: object, parameters: Parameters) -> CompiledKernel:
        """`source` is `.pto` text, or a path from the folder of the file that declares the kernel."""
        text, options = str(source), {"insert_sync": self._inserts_sync(False)}
        if "func.func" not in text:
            path = Path(self._position.file).parent / text
            try:
                text = path.read_text(encoding="utf-8")
            except (OSError, ValueError) as error:
                raise TraceError(f"cannot read the source of {self.name}: {error}", self._position) from None
            options["file_name"] = str(path)
        if not re.search(rf"func\.func\s+(public\s+)?@{self.name}\s*\(", text):
            raise TraceError(f"the source has no function @{self.name}; pass name= to pto.jit", self._position)
        if self._options.get("mode") == "explicit":
            options["level"] = 3
        return CompiledKernel(Function(self.name, None, text, self._position), parameters, options)


@overload
def jit(function: Callable[..., object], /) -> Kernel: ...
@overload
def jit(*, name: str | None = None, **options: object) -> Callable[[Callable[..., object]], Kernel]: ...
def jit(function: Callable[..., object] | None = None, /, *, name: str | None = None, **options: object) -> Any:
    """Makes a function a kernel. `kernel_kind` is "vector" or "cube"; without it, the ops and sections decide."""
    decorate = functools.partial(Kernel, name=name, options=options)
    return decorate if function is None else decorate(function)


def merge_jit_modules(*kernels: Kernel | CompiledKernel) -> Module:
    """One text that holds all the kernels."""
    functions: dict[str, Function] = {}
    for kernel in kernels:
        if not isinstance(kernel, Kernel | CompiledKernel):
            raise TypeError(f"merge_jit_modules takes kernels, not {describe(kernel)}")
        if isinstance(kernel, Kernel) and not kernel._is_entry:
            # Its callers hold its code.
            continue
        function = (kernel.compile() if isinstance(kernel, Kernel) else kernel)._function
        if functions.setdefault(function.name, function) is not function:
            raise TraceError(f"two of the kernels to merge are named {function.name}", function.position)
    if not functions:
        raise TypeError("merge_jit_modules needs at least one kernel")
    return Module(list(functions.values()))
