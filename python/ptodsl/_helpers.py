"""Functions that kernels call. All of them are inlined."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar, cast, overload

from ptodsl._arguments import annotation_of
from ptodsl._flow.rewrite import rewrite, source_lines
from ptodsl._ir.operation import group, static_int
from ptodsl._ir.trace import TraceError, current_trace
from ptodsl._ir.types import DType
from ptodsl._ir.values import Operand, adapt, describe
from ptodsl._surface.scopes import sub_kernel, thread_section

__all__ = ["func", "simt", "simt_launch", "tileop"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _declared(function: Callable[..., object], name: str) -> object:
    try:
        return annotation_of(function, name)
    except NameError:
        # A name that only a type checker imports is not a device type.
        return None


def _as_declared(thing: object, type: object, role: str) -> object:
    if isinstance(type, tuple | list):
        return tuple(_as_declared(*pair, role) for pair in zip(group(thing, [len(type)], role), type, strict=True))
    return adapt(thing, type, role) if isinstance(type, DType) else thing


def inlined(function: _Function, returns: object = None, ast_rewrite: bool = True) -> _Function:
    """`function` with device control flow. Scalars are converted to the types that it declares."""
    rewritten = functools.cache(functools.partial(rewrite, function, source_lines(function)))
    names = function.__code__.co_varnames[: function.__code__.co_argcount]

    def declared(name: str, thing: object) -> object:
        return _as_declared(thing, _declared(function, name), f"'{name}' of {function.__name__}")

    @functools.wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        result = (rewritten() if ast_rewrite else function)(
            *map(declared, names, arguments),
            *arguments[len(names) :],
            **{name: declared(name, each) for name, each in keywords.items()},
        )
        return _as_declared(result, returns or _declared(function, "return"), f"the result of {function.__name__}")

    return cast(_Function, call)


@overload
def func(function: _Function, /) -> _Function: ...
@overload
def func(*, returns: object = None, ast_rewrite: bool = True) -> Callable[[_Function], _Function]: ...
def func(function: Callable[..., Any] | None = None, /, *, returns: object = None, ast_rewrite: bool = True) -> Any:
    """Marks a helper whose `if`, `for` and `while` are device control flow, as in a kernel."""
    decorate = functools.partial(inlined, returns=returns, ast_rewrite=ast_rewrite)
    return decorate if function is None else decorate(function)


class _SubKernel:
    """The result of `pto.tileop(...)`, which may start a `with` block or decorate a function."""

    def __init__(self, ast_rewrite: bool) -> None:
        self._ast_rewrite = ast_rewrite
        self._block: AbstractContextManager[None] = nullcontext()

    def __call__(self, function: _Function) -> _Function:
        body = inlined(function, ast_rewrite=self._ast_rewrite)

        @functools.wraps(function)
        def call(*arguments: object, **keywords: object) -> None:
            with sub_kernel():
                if body(*arguments, **keywords) is not None:
                    raise TraceError(f"the tileop {function.__name__} cannot return a value; store it in a tile")

        return cast(_Function, call)

    def __enter__(self) -> None:
        self._block = sub_kernel()
        self._block.__enter__()

    def __exit__(self, *exception: Any) -> None:
        self._block.__exit__(*exception)


@overload
def tileop(function: _Function, /) -> _Function: ...
@overload
def tileop(*, name: str | None = None, target: str = "a5", ast_rewrite: bool = True) -> _SubKernel: ...
def tileop(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    target: str = "a5",
    ast_rewrite: bool = True,
) -> Any:
    """Marks a function, or a `with` block, as a tile op of one's own: vector or cube code on tiles and scalars."""
    if target != "a5":
        raise TraceError(f"target must be 'a5', not {describe(target)}")
    return _SubKernel(ast_rewrite) if function is None else _SubKernel(ast_rewrite)(function)


class ThreadFunction:
    """What `@pto.simt` makes of a function. `body[x, y, z](...)` runs it in x * y * z threads."""

    def __init__(self, function: Callable[..., object], max_threads: int | None, ast_rewrite: bool) -> None:
        self._body = inlined(function, ast_rewrite=ast_rewrite)
        self._max_threads = max_threads

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Runs in the threads that call it, or else in one."""
        with nullcontext() if current_trace().in_simt else thread_section((1, 1, 1)):
            return self._body(*arguments, **keywords)

    def __getitem__(self, dims: Sequence[Operand]) -> Callable[..., None]:
        def launch(*arguments: Any, **keywords: Any) -> None:
            with thread_section(group(dims, [3], "the numbers of threads"), self._max_threads):
                self._body(*arguments, **keywords)

        return launch


class _Threads:
    """The result of `pto.simt(...)`, which may start a `with` block or decorate a function."""

    def __init__(self, dims: Sequence[Operand], max_threads: int | None, ast_rewrite: bool) -> None:
        self._dims = dims
        self._max_threads = max_threads
        self._ast_rewrite = ast_rewrite
        self._section: AbstractContextManager[None] = nullcontext()

    def __call__(self, function: Callable[..., object]) -> ThreadFunction:
        if self._dims:
            raise TraceError(f"give the numbers of threads where it is launched: {function.__name__}[x, y, z](...)")
        return ThreadFunction(function, self._max_threads, self._ast_rewrite)

    def __enter__(self) -> None:
        self._section = thread_section((*self._dims, 1, 1, 1)[:3], self._max_threads)
        self._section.__enter__()

    def __exit__(self, *exception: Any) -> None:
        self._section.__exit__(*exception)


@overload
def simt(function: Callable[..., object], /) -> ThreadFunction: ...
@overload
def simt(*dims: Operand, max_threads: int | None = None, ast_rewrite: bool = True) -> _Threads: ...
def simt(
    *dims: Any, max_threads: int | None = None, ast_rewrite: bool = True, name: str = "", target: str = "a5"
) -> ThreadFunction | _Threads:
    """`with pto.simt(x, y, z):` is code that x * y * z threads run. Scalars and pointers enter it; no value leaves.

    As a decorator it marks such code for `simt_launch`. `name` has no effect, since the function is inlined.
    """
    if target != "a5":
        raise TraceError(f"target must be 'a5', not {describe(target)}")
    if len(dims) > 3:
        raise TraceError(f"pto.simt takes at most 3 numbers of threads, not {len(dims)}")
    if max_threads is not None:
        max_threads = static_int(max_threads, "max_threads", 1)
    if len(dims) == 1 and callable(dims[0]):
        return ThreadFunction(dims[0], max_threads, ast_rewrite)
    return _Threads(dims, max_threads, ast_rewrite)


def simt_launch(body: ThreadFunction, *arguments: Any, dims: Sequence[Operand], **keywords: Any) -> None:
    """Another spelling of `body[x, y, z](*arguments)`."""
    if not isinstance(body, ThreadFunction):
        raise TraceError(f"pto.simt_launch takes a @pto.simt function, not {describe(body)}")
    body[dims](*arguments, **keywords)
