"""Device values, and what Python's operators do with them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from ptodsl._ir.promotion import common_type, default_type, masked_type, shifted_type
from ptodsl._ir.text import number_text
from ptodsl._ir.trace import Block, Op, TraceError, current_trace
from ptodsl._ir.types import DType, IntType, PackedType, PtrType, RegisterType, Type, f32, i1, i32, i64, index, integer

# The op for signed integers, unsigned integers and floats.
_BINARY = {
    "+": ("addi", "addi", "addf"),
    "-": ("subi", "subi", "subf"),
    "*": ("muli", "muli", "mulf"),
    "/": ("", "", "divf"),
    "//": ("floordivsi", "divui", ""),
    "%": ("remsi", "remui", "remf"),
    "&": ("andi", "andi", ""),
    "|": ("ori", "ori", ""),
    "^": ("xori", "xori", ""),
    "<<": ("shli", "shli", ""),
    ">>": ("shrsi", "shrui", ""),
    "pto.div": ("divsi", "divui", "divf"),
    "pto.ceildiv": ("ceildivsi", "ceildivui", ""),
    "pto.min": ("minsi", "minui", "minnumf"),
    "pto.max": ("maxsi", "maxui", "maxnumf"),
    "pto.minimum": ("minsi", "minui", "minimumf"),
    "pto.maximum": ("maxsi", "maxui", "maximumf"),
}
# The numbers of arith's predicates, in the same order. As in Python, only `!=` holds for a NaN.
_PREDICATES = {"==": (0, 0, 1), "!=": (1, 1, 13), "<": (2, 6, 4), "<=": (3, 7, 5), ">": (4, 8, 2), ">=": (5, 9, 3)}
# How a device value starts when Python formats it.
VALUE_IN_TEXT = "<device value of type "


def _operator(symbol: str, *, reflected: bool = False) -> Callable[[Value, Operand], Value]:
    def method(self: Value, other: Operand) -> Value:
        apply = compare if symbol in _PREDICATES else binary
        return apply(symbol, other, self) if reflected else apply(symbol, self, other)

    return method


class Value:
    """A scalar, pointer, vector or mask that exists only when the kernel runs."""

    __slots__ = ("block", "name", "number", "type")
    # Makes a NumPy scalar on the left of an operator defer to this class.
    __array_ufunc__ = None

    def __init__(self, name: str, type: Type, block: Block, number: float | None = None) -> None:
        self.name = name
        self.type = type
        self.block = block
        # The value of a constant.
        self.number = number

    def __repr__(self) -> str:
        return f"{VALUE_IN_TEXT}{self.type}>"

    def __bool__(self) -> NoReturn:
        raise TraceError(
            "Python needs to know whether this device value is true, but it has no value until the kernel runs. "
            "Only `if`, `while`, `and`, `or` and `not` in the source of a @pto.jit or @pto.func function can test it; "
            "elsewhere use pto.if_ or pto.select"
        )

    def __index__(self) -> NoReturn:
        raise TraceError(
            "Python needs a number here, but this device value has none until the kernel runs. "
            "Convert it with pto.cast; to index a list, loop with pto.static_range"
        )

    def __neg__(self) -> Value:
        dtype = expect(self, DType, "the operand of unary -")[1]
        return emit_one("arith.negf", [self], dtype) if _element(dtype).is_float else 0 - self

    def __pos__(self) -> Value:
        return self

    def __invert__(self) -> Value:
        return self ^ -1

    def __abs__(self) -> Value:
        dtype = expect(self, DType, "the operand of abs")[1]
        if not dtype.is_float:
            return self if dtype.is_unsigned else binary("pto.max", self, -self)
        magnitude = integer(dtype.bits)
        bits = emit_one("arith.bitcast", [self], magnitude) & (1 << dtype.bits - 1) - 1
        return emit_one("arith.bitcast", [bits], dtype)

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __and__, __rand__ = _operator("&"), _operator("&", reflected=True)
    __or__, __ror__ = _operator("|"), _operator("|", reflected=True)
    __xor__, __rxor__ = _operator("^"), _operator("^", reflected=True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", reflected=True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")  # type: ignore[assignment]

    def __hash__(self) -> NoReturn:
        raise TraceError("a device value cannot be a key of a dictionary or set; compare it with `==` or `in`")

    def __getitem__(self, position: Operand) -> Value:
        raise TraceError(f"cannot index {describe(self)}; memory is read with pto.load")

    def __setitem__(self, position: Operand, value: Operand) -> NoReturn:
        raise TraceError(f"cannot assign an item of {describe(self)}; memory is written with pto.store")

    def __pow__(self, _: object) -> NoReturn:
        raise TraceError("** is not defined on device values; multiply, shift, or use pto.exp and pto.log")

    __rpow__ = __pow__


class PackedValue(Value):
    """A value of a `PackedType`."""

    __slots__ = ()
    type: PackedType

    @property
    def size(self) -> int:
        return self.type.size

    def __getitem__(self, lane: Operand) -> Value:
        if isinstance(lane, int) and not 0 <= lane < self.size:
            raise IndexError(f"{self.type} has no element {lane}")
        return extract(self, lane)


class Unavailable:
    """Takes the place of a variable that control flow left without a value. Any use of it says why."""

    __slots__ = ("reason",)

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def refuse(self, *_: object) -> NoReturn:
        raise TraceError(self.reason)

    __getattr__ = __bool__ = __index__ = __len__ = __iter__ = __getitem__ = __setitem__ = __call__ = refuse
    __neg__ = __pos__ = __invert__ = __abs__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __and__ = __or__ = __xor__ = refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rand__ = __ror__ = __rxor__ = refuse
    __lshift__ = __rshift__ = __rlshift__ = __rrshift__ = __format__ = refuse


Operand = Value | int | float
_T = TypeVar("_T", bound=Type)
# The types whose values have a class of their own. Each module that defines such a class adds it.
VALUE_CLASSES: dict[type[Type], type[Value]] = {PackedType: PackedValue}


def make_value(name: str, type: Type, block: Block, number: float | None = None) -> Value:
    return VALUE_CLASSES.get(type.__class__, Value)(name, type, block, number)


def block_argument(block: Block, type: Type) -> Value:
    name = current_trace().fresh_name()
    block.arguments.append(f"{name}: {type.carrier.text}")
    return make_value(name, type, block)


def out_of_reach(value: Value) -> str:
    return f"was made inside {value.block.title}, and cannot be used outside it"


def emit(
    name: str,
    operands: Sequence[Value] = (),
    results: Sequence[Type] = (),
    attributes: str = "",
    regions: tuple[Block, ...] = (),
    *,
    keep_signs: bool = False,
) -> list[Value]:
    """Appends an op. With `keep_signs` it sees signed and unsigned scalars as such, and not as their carriers."""
    trace = current_trace()
    location = trace.location()

    def append(
        name: str,
        inputs: list[tuple[str, Type]],
        outputs: Sequence[Type],
        rest: str = "",
        blocks: tuple[Block, ...] = (),
    ) -> list[str]:
        names = [trace.fresh_name() for _ in outputs]
        head = f'{", ".join(names)}{" = " * bool(names)}"{name}"({", ".join(each for each, _ in inputs)})'
        types = f"({', '.join(each.text for _, each in inputs)}) -> ({', '.join(each.text for each in outputs)})"
        trace.block.ops.append(Op(head, blocks, f"{{{rest}}} : {types}" if rest else f": {types}", location))
        return names

    def recast(name: str, source: Type, target: Type) -> str:
        return name if source == target else append("builtin.unrealized_conversion_cast", [(name, source)], [target])[0]

    trace.registers += sum(isinstance(each, RegisterType) for each in results)
    for operand in operands:
        if not operand.block.is_open:
            raise TraceError(f"this {operand.type} {out_of_reach(operand)}")
    if keep_signs:
        inputs = [(recast(each.name, each.type.carrier, each.type), each.type) for each in operands]
        names = append(name, inputs, results, attributes, regions)
        names = [recast(each, type, type.carrier) for each, type in zip(names, results, strict=True)]
    else:
        inputs = [(each.name, each.type.carrier) for each in operands]
        names = append(name, inputs, [each.carrier for each in results], attributes, regions)
    return [make_value(each, type, trace.block) for each, type in zip(names, results, strict=True)]


def emit_one(name: str, operands: Sequence[Value], result: Type, attributes: str = "") -> Value:
    return emit(name, operands, [result], attributes)[0]


def describe(thing: object) -> str:
    if isinstance(thing, Unavailable):
        thing.refuse()
    if isinstance(thing, Value):
        return f"a device value of type {thing.type}"
    if isinstance(thing, Type):
        return f"the type {thing}"
    return repr(thing) if thing is None or isinstance(thing, int | float | str) else f"a {type(thing).__name__}"


def expect(thing: object, kind: type[_T], role: str) -> tuple[Value, _T]:
    if isinstance(thing, Value) and isinstance(thing.type, kind):
        return thing, thing.type
    raise TraceError(f"{role} must be {kind.noun}, not {describe(thing)}")


def python_number(thing: object) -> float | None:
    """`thing` as a bool, int or float, if it is a number of Python or NumPy."""
    if isinstance(thing, Value | Unavailable):
        return None
    if getattr(thing, "shape", None) == ():
        thing = thing.item()  # type: ignore[attr-defined]
    return thing if isinstance(thing, int | float) else None


def scalar_or_number(thing: object, role: str) -> DType | float:
    """What `common_type` needs to know of an operand."""
    number = python_number(thing)
    return expect(thing, DType, role)[1] if number is None else number


def constant(number: float, dtype: DType) -> Value:
    if isinstance(dtype, IntType):
        if isinstance(number, float) and not number.is_integer():
            raise TraceError(f"{number} is not a value of the integer type {dtype}")
        if not dtype.holds_bits_of(int(number)):
            raise TraceError(f"{number} does not fit in {dtype}")
    elif not dtype.is_float:
        if number != 0:
            raise TraceError(f"the only constant of type {dtype} is 0; give another's bits to pto.bitcast")
        return emit_one("pto.bitcast", [constant(0, integer(dtype.bits))], dtype)
    trace = current_trace()
    attribute = f"value = {number_text(number, dtype)} : {dtype.carrier.text}"
    if attribute not in trace.constant_names:
        name = trace.constant_names[attribute] = trace.fresh_name()
        tail = f"{{{attribute}}} : () -> {dtype.carrier.text}"
        trace.constants.ops.append(Op(f'{name} = "arith.constant"()', (), tail, trace.location()))
    return Value(trace.constant_names[attribute], dtype, trace.constants, number)


def literal(text: str, dtype: DType) -> Value:
    is_bits = text.lower().startswith("0x")
    try:
        number = int(text, 0) if is_bits or dtype.is_integer else float(text)
    except ValueError:
        raise TraceError(f"{text!r} is not a value of type {dtype}") from None
    if not is_bits or dtype.is_integer:
        return convert(number, dtype)
    if dtype.bits > 64:
        raise TraceError(f"a bit pattern has at most 64 bits, and {dtype} has {dtype.bits}")
    return emit_one(
        "arith.bitcast" if dtype.is_float else "pto.bitcast", [constant(number, integer(dtype.bits))], dtype
    )


def retype(value: Value, type: Type) -> Value:
    """The same value in the IR, with another sign."""
    return make_value(value.name, type, value.block)


def _element(dtype: DType) -> DType:
    return dtype.element if isinstance(dtype, PackedType) else dtype


def pack(elements: Sequence[object], dtype: PackedType) -> Value:
    packed = emit_one("pto.undef", [], dtype)
    for lane, element in enumerate(elements):
        packed = emit_one("pto.insert_lane", [convert(element, dtype.element), packed, constant(lane, index)], dtype)
    return packed


def extract(packed: Value, lane: Operand) -> Value:
    assert isinstance(packed.type, PackedType)
    return emit_one("pto.extract_lane", [packed, adapt(lane, index, "the lane")], packed.type.element)


def convert(thing: object, target: DType) -> Value:
    """Converts as C does: integers wrap, and floats round toward zero to become integers."""
    source = scalar_or_number(thing, f"what is converted to {target}")
    if isinstance(target, PackedType) and not isinstance(source, PackedType):
        return pack([convert(thing, target.element)] * target.size, target)
    if not isinstance(source, DType):
        return constant(bool(source) if target == i1 else source, target)
    assert isinstance(thing, Value)
    if source == target:
        return thing
    if target == i1:
        return compare("!=", thing, 0)
    if source.carrier == target.carrier:
        return retype(thing, target)
    if isinstance(source, PackedType) and (not isinstance(target, PackedType) or source.size != target.size):
        raise TraceError(f"cannot convert {source} to {target}")
    old, new = _element(source), _element(target)
    if index in (old, new) and i64 not in (old.carrier, new.carrier):
        return convert(convert(thing, i64), target)
    if old.is_float and new.is_float and old.bits == new.bits:
        wide = PackedType(f32, source.size) if isinstance(source, PackedType) else f32
        return convert(convert(thing, wide), target)
    return emit_one(f"arith.{_conversion(old, new)}", [thing], target)


def _conversion(old: DType, new: DType) -> str:
    if index in (old, new):
        return "index_cast"
    if old.is_integer and new.is_integer:
        return "trunci" if new.bits < old.bits else "extui" if old.is_unsigned else "extsi"
    if old.is_float and new.is_float:
        return "truncf" if new.bits < old.bits else "extf"
    if old.is_integer and new.is_float:
        return "uitofp" if old.is_unsigned else "sitofp"
    if old.is_float and new.is_integer:
        return "fptoui" if new.is_unsigned else "fptosi"
    raise TraceError(f"cannot convert a scalar from {old} to {new}")


def adapt(thing: object, target: DType, role: str) -> Value:
    """The conversion that an operand gets by itself: anything but dropping a fraction."""
    source = scalar_or_number(thing, role)
    if target.is_integer and (source.is_float if isinstance(source, DType) else isinstance(source, float)):
        raise TraceError(f"{role} must be an integer, not {describe(thing)}; convert it with pto.cast")
    return convert(thing, target)


def as_value(thing: object, role: str) -> Value:
    """A scalar as it is, or a Python number as a constant of its default type."""
    source = scalar_or_number(thing, role)
    return convert(thing, source if isinstance(source, DType) else default_type(source))


def meeting_type(what: str, a: object, b: object) -> DType:
    for each in (a, b):
        if isinstance(each, Value) and not isinstance(each.type, DType | PtrType):
            raise TraceError(f"{what} works on scalars, not on {each.type}; use an op such as pto.vadd or pto.vmi.vadd")
    dtype = common_type(scalar_or_number(a, f"an operand of {what}"), scalar_or_number(b, f"an operand of {what}"))
    if dtype is None or not (_element(dtype).is_integer or _element(dtype).is_float):
        raise TraceError(f"{what} cannot take {describe(a)} and {describe(b)}")
    return dtype


def _column(dtype: DType) -> int:
    return 2 if _element(dtype).is_float else _element(dtype).is_unsigned


def advance(pointer: object, offset: object) -> Value:
    base, type = expect(pointer, PtrType, "the base of an address")
    return emit_one("pto.addptr", [base, adapt(offset, index, "a pointer's offset")], type)


def _require_exact(symbol: str, dtype: DType, *operands: object) -> None:
    """No type is wider than 64 bits. A number that wraps is still right in a sum, but not in an order or quotient."""
    for number in map(python_number, operands):
        if isinstance(dtype, IntType) and isinstance(number, int) and not dtype.holds(number):
            raise TraceError(f"{symbol} takes {dtype} here, which cannot hold {number}")


def binary(symbol: str, a: Operand, b: Operand) -> Value:
    if isinstance(a, Value) and isinstance(a.type, PtrType) and symbol in ("+", "-"):
        return advance(a, b if symbol == "+" else -adapt(b, index, "a pointer's offset"))
    if isinstance(b, Value) and isinstance(b.type, PtrType) and symbol == "+":
        return advance(b, a)
    dtype = meeting_type(symbol, a, b)
    if symbol in ("&", "|", "^"):
        for value, other in ((a, b), (b, a)):
            if isinstance(value, Value) and isinstance(value.type, IntType):
                mask = python_number(other)
                dtype = (isinstance(mask, int) and masked_type(value.type, mask)) or dtype
    else:
        if symbol in ("<<", ">>") and dtype.is_integer:
            dtype = shifted_type(scalar_or_number(a, "what is shifted"), dtype)
        elif symbol not in ("+", "-", "*"):
            _require_exact(symbol, dtype, a, b)
        if dtype == i1 and "pto.m" not in symbol:
            dtype = i32
    name = _BINARY[symbol][_column(dtype)]
    if not name:
        advice = "; use // or pto.div, or convert to a float" if symbol == "/" else ""
        raise TraceError(f"{symbol} is not defined on {dtype}{advice}")
    if symbol in ("<<", ">>") and isinstance(b, int) and not 0 <= b < _element(dtype).bits:
        raise TraceError(f"cannot shift {dtype} by {b} bits")
    return emit_one(f"arith.{name}", [convert(a, dtype), convert(b, dtype)], dtype)


def compare(symbol: str, a: object, b: object) -> Value:
    dtype = meeting_type(symbol, a, b)
    if isinstance(dtype, PackedType):
        raise TraceError(f"{symbol} compares scalars, not {dtype}")
    if symbol not in ("==", "!="):
        _require_exact(symbol, dtype, a, b)
    predicate = f"predicate = {_PREDICATES[symbol][_column(dtype)]}"
    return emit_one(
        "arith.cmpf" if dtype.is_float else "arith.cmpi", [convert(a, dtype), convert(b, dtype)], i1, predicate
    )


def truth(thing: object) -> Value | bool:
    """An i1 for a device value, and Python's own answer for anything else."""
    if not isinstance(thing, Value):
        return bool(thing)
    return convert(expect(thing, DType, "a condition")[0], i1)


def of_type(dtype: DType, value: Any) -> Value:
    """What calling `dtype` gives."""
    return literal(value, dtype) if isinstance(value, str) else convert(value, dtype)


DType.make_value = of_type
