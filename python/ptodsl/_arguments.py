"""A kernel's parameters: their annotations, and whether the arguments of a simulation fit them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Any, get_args, get_origin

from ptodsl._flow.explicit import const_expr
from ptodsl._flow.merge import UNBOUND
from ptodsl._flow.variables import cells_of, read_cell
from ptodsl._ir.trace import Position, TraceError
from ptodsl._ir.types import DType, IntType, PackedType, PtrType
from ptodsl._ir.values import python_number

Parameters = dict[str, DType | PtrType]

_VARIADIC_FLAGS = 0x04 | 0x08


def annotation_of(function: Callable[..., object], name: str) -> object:
    """The annotation itself, or the device type in `Annotated[pto.Value, type]`, which type checkers accept."""
    annotation = function.__annotations__.get(name)
    if isinstance(annotation, str):
        closure = {key: content for key, cell in cells_of(function) if (content := read_cell(cell)) is not UNBOUND}
        annotation = eval(annotation, function.__globals__, closure)
    return get_args(annotation)[1] if get_origin(annotation) is Annotated else annotation


def read_parameters(function: Callable[..., object], position: Position) -> tuple[Parameters, list[str]]:
    """The parameters that the device gets, and the names of those that are fixed while tracing."""
    code = function.__code__
    if code.co_flags & _VARIADIC_FLAGS:
        raise TraceError("a kernel cannot take *args or **kwargs", position)
    parameters: Parameters = {}
    constants = []
    for number, name in enumerate(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]):
        try:
            annotation = annotation_of(function, name)
        except NameError as error:
            advice = "without `from __future__ import annotations`, it may use any enclosing function's variables"
            raise TraceError(f"in the annotation of '{name}', {error}; {advice}", position) from None
        is_positional = number < code.co_argcount
        if annotation is const_expr and not is_positional:
            constants.append(name)
        elif isinstance(annotation, DType | PtrType) and is_positional:
            parameters[name] = annotation
        else:
            raise TraceError(
                f"annotate '{name}' with pto.ptr(T, \"gm\") or a scalar type such as pto.i32; "
                "after `*`, with pto.const_expr",
                position,
            )
    return parameters, constants


def check_arguments(kernel: str, parameters: Parameters, arguments: Sequence[Any]) -> None:
    if len(arguments) != len(parameters):
        raise TypeError(
            f"{kernel} takes {len(parameters)} arguments ({', '.join(parameters)}), but got {len(arguments)}"
        )
    for (name, type), argument in zip(parameters.items(), arguments, strict=True):
        title = f"'{name}' of {kernel} is {type}"
        if isinstance(type, PackedType) or (isinstance(type, PtrType) and type.space != "gm"):
            raise TypeError(f'{title}, but the host can pass only scalars and pointers into "gm"')
        if isinstance(type, PtrType):
            _check_array(title, type.element, argument)
            continue
        number = None if hasattr(argument, "__len__") else python_number(argument)
        if number is None or (type.is_integer and not isinstance(number, int)):
            raise TypeError(
                f"{title}, so it takes {'an integer' if type.is_integer else 'a number'}, not {_describe(argument)}"
            )
        if isinstance(type, IntType) and isinstance(number, int):
            fits = type.holds_bits_of(number) if type.signedness == "signless" else type.holds(number)
            if not fits:
                raise ValueError(f"{title}, which cannot hold {number}")


def _check_array(title: str, element: DType, argument: Any) -> None:
    element = element.element if isinstance(element, PackedType) else element
    names = [element.numpy_name] if element.numpy_name else []
    if isinstance(element, IntType):
        names += [f"uint{element.bits}"] * (element.signedness == "signless") + ["bool"] * (element.bits == 8)
    elif element.bits == 8:
        names.append("uint8")
    dtype = getattr(argument, "dtype", "")
    held = str(getattr(dtype, "name", dtype)).removeprefix("torch.")
    if argument is not None and not (hasattr(argument, "__len__") and held in names):
        raise TypeError(f"{title}, so it takes a NumPy array of {' or '.join(names)}, not {_describe(argument)}")


def _describe(argument: Any) -> str:
    is_array = hasattr(argument, "dtype") and hasattr(argument, "__len__")
    return f"an array of {argument.dtype}" if is_array else f"a value of type {type(argument).__name__}"
