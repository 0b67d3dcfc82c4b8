"""What VMI programs mean, on flat arrays. It knows nothing of registers or layouts."""

import operator

import numpy as np
from elements import BF16, BF16_PAIR, F32, FP4, FP4_PAIR, ROUND, Float, Integer, Unspecified
from ir import ONE


def maximum(a, b):
    """Takes +0 over -0."""
    return np.where((a > b) | ((a == b) & np.signbit(b)), a, b)


def minimum(a, b):
    return np.where((a < b) | ((a == b) & np.signbit(a)), a, b)


def divide(a, b):
    if a.dtype.kind == "f":
        return a / b
    if (b == 0).any():
        raise Unspecified
    return np.sign(a) * np.sign(b) * (np.abs(a) // np.abs(b))


def multiply_add(a, b, c):
    """Rounds a float to odd, so that rounding it again to a narrower type is as good as rounding once."""
    product = a * b
    total = product + c
    if total.dtype.kind != "f":
        return total
    share = total - product
    lost = (product - (total - share)) + (c - share)
    moves = np.isfinite(total) & (lost != 0) & (total.view(np.int64) % 2 == 0)
    return np.where(moves, np.nextafter(total, np.copysign(np.inf, lost)), total)


def flushed(element, values):
    """With zero for what rounds to a subnormal."""
    return np.where(abs(element.decode(element.encode(values))) < 2.0**element.min_exponent, values * 0, values)


def leaky(x, slope):
    return np.where(x > 0, x, x * slope)


# On decoded numbers. The forms that take a scalar have the same name and a final "s".
ARITHMETIC = {
    "vadd": operator.add,
    "vsub": operator.sub,
    "vmul": operator.mul,
    "vdiv": divide,
    "vmax": maximum,
    "vmin": minimum,
    "vand": operator.and_,
    "vor": operator.or_,
    "vxor": operator.xor,
    "vnot": operator.invert,
    "vshl": operator.lshift,
    "vshr": operator.rshift,
    "vabs": np.abs,
    "vneg": operator.neg,
    "vrelu": lambda x: np.where(x > 0, x, 0),
    "vexp": np.exp,
    "vln": np.log,
    "vsqrt": np.sqrt,
    "vexpdif": lambda x, largest: np.exp(x - largest),
    "vlrelu": leaky,
    "vprelu": leaky,
    "vmula": lambda acc, a, b: multiply_add(a, b, acc),
    "vaxpy": lambda x, acc, alpha: multiply_add(alpha, x, acc),
}
SCALAR = {
    "arith.addi": operator.add,
    "arith.muli": operator.mul,
    "arith.cmpi": operator.lt,
    "arith.subi": operator.sub,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.shli": operator.lshift,
    "arith.shrsi": operator.rshift,
    # Their operands are never negative.
    "arith.divsi": operator.floordiv,
    "arith.remsi": operator.mod,
    "arith.minsi": min,
    "arith.maxsi": max,
    "arith.index_cast": int,
}


def convert(bits, source, target, attributes):
    mode = attributes.get("rounding", "R")
    if target == FP4_PAIR:
        codes = FP4.encode(BF16.decode(bits.view(np.uint16)), True, mode)
        return codes[0::2] | codes[1::2] << 4
    if target == BF16_PAIR:
        return BF16.encode(FP4.decode(np.stack([bits & 15, bits >> 4], 1).ravel())).view(np.uint32)
    values = source.decode(bits)
    to_integer = isinstance(source, Float) and isinstance(target, Integer)
    saturate = attributes.get("saturate", "SAT" if target.bits < source.bits or to_integer else "NOSAT") == "SAT"
    if isinstance(target, Float):
        return target.encode(F32.decode(F32.encode(values, False, mode)), saturate, mode)
    if to_integer:
        values = ROUND[mode](values)
        if not saturate and (target.decode(target.encode(values, True)) != values).any():
            raise Unspecified
    return target.encode(values, saturate)


class Interpreter:
    def __init__(self, program):
        self.origin, self.memory, self.values = program.origin, program.memory.copy(), {ONE: 1}

    def run(self, block, arguments=()):
        self.values.update(zip(block.arguments, arguments, strict=True))
        for op in block.ops:
            inputs = [self.values[value] for value in op.operands]
            handler = getattr(
                self, "do_" + op.name.replace(".", "_"), self.scalar if op.name in SCALAR else self.lanewise
            )
            self.values.update(zip(op.results, handler(op, *inputs), strict=True))
        return [self.values[value] for value in block.yields]

    def scalar(self, op, *inputs):
        return [SCALAR[op.name](*inputs)]

    def do_arith_constant(self, op):
        return [op.attributes["value"]]

    def do_arith_select(self, op, condition, a, b):
        return [a if condition else b]

    def do_castptr(self, op, address):
        return [address]

    def do_addptr(self, op, address, offset):
        return [address + offset * op.results[0].element.size]

    def do_mem_bar(self, op):
        return []

    def do_for(self, op, begin, end, step, *carried):
        for counter in range(begin, end, step):
            carried = self.run(op.blocks[0], [counter, *carried])
        return carried

    def do_while(self, op, *carried):
        while True:
            condition, *carried = self.run(op.blocks[0], carried)
            if not condition:
                return carried
            carried = self.run(op.blocks[1], carried)

    def do_if(self, op, condition):
        return self.run(op.blocks[0 if condition else 1])

    do_call = do_if

    # A scalar of an element type is its bits.

    def numbers(self, op, inputs):
        """The decoded operands, and the governing mask."""
        element, last = op.operands[0].element, op.operands[-1]
        *inputs, mask = inputs if last.length and not last.element else (*inputs, True)
        return [element.decode(np.atleast_1d(x).astype(element.raw)) for x in inputs], mask

    def lanewise(self, op, *inputs):
        function, element = ARITHMETIC.get(op.name) or ARITHMETIC[op.name[:-1]], op.results[0].element
        if not element:
            return [function(*inputs)]
        numbers, mask = self.numbers(op, inputs)
        if op.name in ("vdiv", "vexp", "vln", "vsqrt") and isinstance(element, Float):
            result = flushed(element, function(*(flushed(element, x) for x in numbers)))
        else:
            result = function(*numbers)
        return [element.encode(np.where(mask, result, 0))]

    def do_vmull(self, op, *inputs):
        (a, b), mask = self.numbers(op, inputs)
        if op.results[0].element.name == "i32":
            a, b = a.astype(np.int32).astype(np.int64), b.astype(np.int32)
        product = np.where(mask, a * b, 0)
        return [product.astype(np.uint32), (product >> 32).astype(np.uint32)]

    def do_vaddc(self, op, a, b, mask=True):
        return self.do_vaddcs(op, a, b, 0, mask)

    def do_vaddcs(self, op, a, b, carry, mask):
        total = np.where(mask, a.astype(np.int64) + b + carry, 0)
        return [total.astype(np.uint32), total >> 32 != 0]

    def do_vcmp(self, op, *inputs):
        (a, b), seed = self.numbers(op, inputs)
        return [getattr(operator, op.attributes["cmp"][-2:])(a, b) & seed]

    do_vcmps = do_vcmp

    def do_vsel(self, op, mask, a, b):
        return [np.where(mask, a, b)]

    def do_vselr(self, op, source, index):
        return [source[index]]

    def do_vcvt(self, op, bits):
        return [convert(bits, op.operands[0].element, op.results[0].element, op.attributes)]

    def do_vinterpret_cast(self, op, bits):
        return [np.ascontiguousarray(bits).view(op.results[0].element.raw)]

    def do_vbrc(self, op, source):
        result = op.results[0]
        source = np.atleast_1d(source).astype(result.element.raw)
        return [np.repeat(source, result.length // len(source))]

    def do_vci(self, op, base):
        element, length = op.results[0].element, op.results[0].length
        steps = np.arange(length) % (length // op.attributes.get("group", 1))
        steps = element.decode(element.encode(steps))
        base = element.decode(np.array([base]).astype(element.raw))
        return [element.encode(base - steps if op.attributes.get("order") == "DESC" else base + steps)]

    def do_create_mask(self, op, count):
        length = op.results[0].length
        return [np.arange(length) % op.attributes.get("group_size", length) < count]

    do_create_group_mask = do_create_mask

    def do_plt(self, op, count):
        return [*self.do_create_mask(op, count), max(count - op.results[0].length, 0)]

    def do_constant_mask(self, op):
        return [op.attributes["value"]]

    def do_vcadd(self, op, bits, mask):
        result = op.results[0]
        return [result.element.encode(np.where(mask, result.element.decode(bits), 0).reshape(result.length, -1).sum(1))]

    def do_vcmax(self, op, bits, mask):
        result, sign = op.results[0], 1 if op.name == "vcmax" else -1
        values = np.where(mask, sign * result.element.decode(bits).astype(float), -np.inf).reshape(result.length, -1)
        best = values.max(1)
        has_plus_zero = ((values == 0) & ~np.signbit(values)).any(1)
        best = sign * np.where(best == 0, np.where(has_plus_zero, 0.0, -0.0), best)
        return [result.element.encode(best, isinstance(result.element, Integer))]

    do_vcmin = do_vcmax

    def do_vdhist(self, op, acc, samples, mask):
        counts = np.bincount(samples[mask], minlength=256)
        return [(acc + (counts.cumsum() if op.name == "vchist" else counts)[: len(acc)]).astype(np.uint16)]

    do_vchist = do_vdhist

    def do_vintlv(self, op, a, b, mask):
        return [half * mask for half in np.stack([a, b], 1).reshape(2, -1)]

    def do_vdintlv(self, op, a, b, mask):
        return [half * mask for half in np.concatenate([a, b]).reshape(-1, 2).T]

    def locate(self, element, pointer, positions):
        """Memory as elements, and where in it `positions` are."""
        positions = positions.astype(np.int64) + (pointer - self.origin) // element.size
        assert (positions >= 0).all()
        return self.memory.view(element.raw), positions

    def addressed(self, op, element, length, pointer, offset, strides):
        index = np.arange(length)
        within = 0 if op.attributes.get("dist_mode") == "brc" else 1
        if "group" in op.attributes:
            row, column = np.divmod(index, length // op.attributes["group"])
            index = row * strides[0] + column * within
        elif strides:
            block, column = np.divmod(index, 32 // element.size)
            index = (block * strides[0] + sum(strides[1:])) * (32 // element.size) + column
        else:
            index = index * within
        return self.locate(element, pointer, offset + index)

    def do_vload(self, op, pointer, offset, *strides):
        stored, result, count = op.operands[0].element, op.results[0], len(op.results)
        memory, positions = self.addressed(op, stored, count * result.length, pointer, offset, strides)
        if op.attributes.get("dist_mode") == "unpack":
            return [convert(memory[positions], stored, result.element, {})]
        return [memory[positions[n::count]] for n in range(count)]

    def do_vstore(self, op, *inputs):
        count = 2 if op.attributes.get("dist_mode") == "dintlv" else 1
        data, (pointer, offset, *strides) = np.stack(inputs[:count], 1).ravel(), inputs[count:]
        active = np.repeat(strides.pop(), count) if op.operands[-1].length else slice(None)
        memory, positions = self.addressed(op, op.operands[count].element, len(data), pointer, offset, strides)
        memory[positions[active]] = data[active]
        return []

    def do_vgather(self, op, pointer, offsets, mask):
        memory, positions = self.locate(op.results[0].element, pointer, offsets)
        return [memory[positions] * mask]

    def do_vgatherb(self, op, pointer, offsets, mask):
        run = len(mask) // len(offsets)
        elements = (offsets // op.results[0].element.size)[:, None] + np.arange(run)
        return self.do_vgather(op, pointer, elements.ravel(), mask)

    def do_vscatter(self, op, data, pointer, offsets, mask):
        memory, positions = self.locate(op.operands[0].element, pointer, offsets)
        memory[positions[mask]] = data[mask]
        return []


def interpret(program):
    """The program's memory after it has run."""
    interpreter = Interpreter(program)
    with np.errstate(all="ignore"):
        interpreter.run(program.body)
    return interpreter.memory
