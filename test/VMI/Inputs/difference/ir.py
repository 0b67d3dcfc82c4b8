"""VMI programs as data, and their text."""

import json
from dataclasses import dataclass, field

import numpy as np
from elements import Element


@dataclass(eq=False)
class Value:
    name: str
    type: str
    # Only vectors and pointers have an element, and only vectors and masks a length.
    element: Element | None = None
    length: int = 0


@dataclass
class Block:
    arguments: list = field(default_factory=list)
    ops: list = field(default_factory=list)
    yields: list = field(default_factory=list)


@dataclass
class Op:
    name: str
    operands: list
    results: list
    attributes: dict = field(default_factory=dict)
    blocks: list = field(default_factory=list)


@dataclass
class Output:
    """Bytes that one store may write. Those of an approximate function are compared with a tolerance."""

    start: int
    end: int
    element: Element
    approximate: bool
    pointer: Value


@dataclass
class Program:
    body: Block
    # The bytes of UB from `origin` on, before the program runs.
    origin: int
    memory: np.ndarray
    outputs: list


# A kernel argument that holds 1, which makes values that the compiler cannot know.
ONE = Value("%one", "index")


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


def typed(values):
    return f"{names(values)} : {types(values)}"


def parameters(values):
    return ", ".join(f"{value.name}: {value.type}" for value in values)


def attribute(name, value):
    if isinstance(value, np.ndarray):
        return f"{name} = dense<{json.dumps(value.tolist())}> : tensor<{len(value)}xi1>"
    return name if value is True else f"{name} = {json.dumps(value)}"


def captures(block):
    """The values that `block` uses and does not define, in order."""
    used, defined = [], set(block.arguments)
    for op in block.ops:
        used += op.operands + [value for inner in op.blocks for value in captures(inner)]
        defined.update(op.results)
    return [value for value in dict.fromkeys(used + block.yields) if value not in defined]


class Printer:
    def __init__(self):
        self.functions = []

    def ops(self, block):
        return "".join(f"{names(op.results) + ' = ' if op.results else ''}{self.op(op)}\n" for op in block.ops)

    def region(self, block):
        return f"{{\n{self.ops(block)}scf.yield {typed(block.yields)}\n}}"

    def op(self, op):
        if op.name.startswith("arith."):
            return self.arith(op)
        if op.blocks:
            return getattr(self, "print_" + op.name)(op)
        if op.name == "mem_bar":
            return f'pto.mem_bar "{op.attributes["kind"]}"'
        listed = ", ".join(attribute(*item) for item in op.attributes.items())
        attributes = f" {{{listed}}}" if listed else ""
        arrow = f" -> {types(op.results)}" if op.results else ""
        operands, shown = names(op.operands), op.operands
        if op.name in ("vload", "vstore"):
            at = next(n for n, value in enumerate(op.operands) if not value.length) + 1
            offset, *rest = op.operands[at:]
            operands = ", ".join([f"{names(op.operands[:at])}[{offset.name}]", *(value.name for value in rest)])
            shown = op.operands[:at] + [value for value in rest if value.length]
        elif op.name == "addptr":
            shown = op.operands[:1]
        elif op.name == "constant_mask":
            shown, arrow = op.results, ""
        prefix = "pto." if op.name in ("castptr", "addptr") else "pto.vmi."
        return f"{prefix}{op.name} {operands}{attributes} : {types(shown)}{arrow}"

    def arith(self, op):
        result = op.results[0].type
        if op.name == "arith.constant":
            return f"{op.name} {op.attributes['text']} : {result}"
        if op.name == "arith.cmpi":
            return f"{op.name} slt, {names(op.operands)} : index"
        return f"{op.name} {names(op.operands)} : {'index to ' if op.name == 'arith.index_cast' else ''}{result}"

    def print_for(self, op):
        (begin, end, step, *initial), (counter, *carried) = op.operands, op.blocks[0].arguments
        pairs = ", ".join(f"{a.name} = {b.name}" for a, b in zip(carried, initial, strict=True))
        head = f"scf.for {counter.name} = {begin.name} to {end.name} step {step.name}"
        return f"{head} iter_args({pairs}) -> ({types(carried)}) {self.region(op.blocks[0])}"

    def print_while(self, op):
        before, after = op.blocks
        pairs = ", ".join(f"{a.name} = {b.name}" for a, b in zip(before.arguments, op.operands, strict=True))
        condition, *forwarded = before.yields
        return (
            f"scf.while ({pairs}) : ({types(op.operands)}) -> ({types(op.results)}) {{\n{self.ops(before)}"
            f"scf.condition({condition.name}) {typed(forwarded)}\n}} do {{\n^body({parameters(after.arguments)}):"
            + self.region(after)[1:]
        )

    def print_if(self, op):
        then, otherwise = map(self.region, op.blocks)
        return f"scf.if {op.operands[0].name} -> ({types(op.results)}) {then} else {otherwise}"

    def print_call(self, op):
        """Means the same as `if`, but is written as a function that branches with `cf`."""
        arguments = captures(Block(ops=[op]))
        then, otherwise = (f"{self.ops(block)}cf.br ^join({typed(block.yields)})" for block in op.blocks)
        name = f"@branch{len(self.functions)}"
        self.functions.append(
            f"func.func private {name}({parameters(arguments)}) -> ({types(op.results)}) {{\n"
            f"cf.cond_br {op.operands[0].name}, ^then, ^else\n^then:\n{then}\n^else:\n{otherwise}\n"
            f"^join({parameters(op.results)}):\nreturn {typed(op.results)}\n}}\n"
        )
        return f"func.call {name}({names(arguments)}) : ({types(arguments)}) -> ({types(op.results)})"


def synchronise(source, target):
    return "".join(f'pto.{op}_flag["PIPE_{source}", "PIPE_{target}", "EVENT_ID0"]\n' for op in ("set", "wait"))


def kernel_text(programs):
    """One kernel that runs each program on its own part of a buffer, which holds their memories in order."""
    printer, body, at = Printer(), "", 0
    for n, program in enumerate(programs):
        size, burst = f"%size{n}", f"nburst(%once, %size{n}, %size{n})"
        body += f"""%at{n} = arith.constant {at} : index
%origin{n} = arith.constant {program.origin} : i64
{size} = arith.constant {len(program.memory)} : i64
%gm{n} = pto.addptr %buffer, %at{n} : !pto.ptr<i8, gm> -> !pto.ptr<i8, gm>
%ub{n} = pto.castptr %origin{n} : i64 -> !pto.ptr<i8, ub>
pto.mte_gm_ub %gm{n}, %ub{n}, %none, {size} {burst} : !pto.ptr<i8, gm>, !pto.ptr<i8, ub>, i64, i64, i64, i64, i64
{synchronise("MTE2", "V")}pto.vecscope {{
{printer.ops(program.body)}}}
{synchronise("V", "MTE3")}pto.mte_ub_gm %ub{n}, %gm{n}, {size} {burst}
  : !pto.ptr<i8, ub>, !pto.ptr<i8, gm>, i64, i64, i64, i64
{synchronise("MTE3", "MTE2")}"""
        at += len(program.memory)
    return f"""module attributes {{pto.target_arch = "a5", pto.kernel_kind = #pto.kernel_kind<vector>}} {{
{"".join(printer.functions)}func.func @programs(%buffer: !pto.ptr<i8, gm>, %argument: i32) attributes {{pto.kernel}} {{
{ONE.name} = arith.index_cast %argument : i32 to index
%none = arith.constant 0 : i64
%once = arith.constant 1 : i64
{body}return
}}
}}
"""
