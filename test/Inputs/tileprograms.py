"""Random tile programs, each with its result as NumPy gives it in program order.

A statement is its text and a function that does the same to a dict of values, in which a tile is a NumPy view.
"""

from dataclasses import dataclass, replace
from itertools import count, product

import numpy as np

ROWS, TENSOR_ROWS, TENSOR_COLS = 8, 64, 160
UB_BYTES = 248 * 1024
BINARY = {"tadd": np.add, "tsub": np.subtract, "tmul": np.multiply, "tmax": np.maximum, "tmin": np.minimum}
WITH_SCALAR = {"tadds": np.add, "tmuls": np.multiply, "tmaxs": np.maximum}


@dataclass(frozen=True)
class Tile:
    name: str
    type: str
    rows: int
    cols: int
    # Each place that it may have at run time, as (buffer, first row, first column).
    places: frozenset
    is_whole: bool = True

    def __str__(self):
        return f"%{self.name}"

    def clashes(self, other):
        """Whether the two may overlap in part, so that one op on both would have no meaning."""
        return any(
            buffer == theirs
            and (row, col, self.rows, self.cols) != (top, left, other.rows, other.cols)
            and -self.rows < row - top < other.rows
            and -self.cols < col - left < other.cols
            for (buffer, row, col), (theirs, top, left) in product(self.places, other.places)
        )


def operands(*values):
    return f"({', '.join(map(str, values))} : {', '.join(getattr(value, 'type', 'i32') for value in values)})"


class Program:
    """What vector and cube programs share: views, loops and branches."""

    def __init__(self, seed, statements=14):
        self.rng = np.random.default_rng(seed)
        self.level = self.pick([2, 3])
        self.flags = [f"--pto-level=level{self.level}"]
        self.lines, self.numbers, self.names, self.counters = [], set(), count(), []
        self.tiles, self.elements = [], self.tensor_elements()
        self.steps = self.prologue() + self.block(statements, 3) + self.epilogue()

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def fresh(self, prefix):
        return f"{prefix}{next(self.names)}"

    def number(self, value):
        self.numbers.add(int(value))
        return f"%c{value}"

    def block(self, length, depth):
        visible, steps = list(self.tiles), []
        for _ in range(length):
            nested = [self.loop, self.loop, self.branch] if depth and self.rng.random() < 0.25 else []
            steps.append(self.pick(nested)(depth - 1) if nested else self.pick(self.leaves())())
        if depth < 3:
            self.tiles = visible
        return steps

    def loop(self, depth, carried=None):
        counter, trips = self.fresh("i"), self.pick([0, 1, 2, 3, 4, "n", "n", "m"])
        bound = f"%{trips}" if isinstance(trips, str) else self.number(trips)
        head = f"scf.for %{counter} = {self.number(0)} to {bound} step {self.pick([self.number(1)] * 3 + ['%one'])}"
        self.counters.append(counter)
        if carried:
            return carried(head, counter, trips, depth)
        self.lines.append(head + " {")
        body = self.block(self.rng.integers(1, 7), depth)
        self.lines.append("}")
        self.counters.pop()
        return repeat(body, counter, trips)

    def branch(self, depth):
        name, tested, other = self.fresh("if"), self.pick([*self.counters, "n", "m"]), self.rng.integers(3)
        predicate, holds = self.pick([("eq", np.equal), ("sgt", np.greater), ("ne", np.not_equal)])
        self.lines.append(f"%{name} = arith.cmpi {predicate}, %{tested}, {self.number(other)} : index")
        self.lines.append(f"scf.if %{name} {{")
        yes = self.block(self.rng.integers(1, 4), depth)
        self.lines.append("} else {")
        no = self.block(self.rng.integers(3), depth)
        self.lines.append("}")
        return lambda values: run_steps(yes if holds(values[tested], other) else no, values)

    def window(self, tensor, rows, cols, row=None):
        """A partition that may move with a loop, as an operand, and a function that gives its elements."""
        name, col = self.fresh("w"), 8 * self.rng.integers(3) if row is None else 0
        counter = self.pick([None, *self.counters, *self.counters]) if row is None else None
        row, step = 4 * self.rng.integers(8) if row is None else row, self.pick([4, rows])
        start = self.number(row)
        if counter:
            row, step = min(row, TENSOR_ROWS - rows - 3 * step), step
            self.lines.append(f"%{name}s = arith.muli %{counter}, {self.number(step)} : index")
            self.lines.append(f"%{name}r = arith.addi %{name}s, {self.number(row)} : index")
            start = f"%{name}r"
        element = self.elements[tensor]
        part = f"!pto.partition_tensor_view<{rows}x{cols}x{element}>"
        self.lines.append(
            f"%{name} = pto.partition_view %{tensor}v, offsets = [{start}, {self.number(col)}], "
            f"sizes = [{self.number(rows)}, {self.number(cols)}] : !pto.tensor_view<?x?x{element}> -> {part}"
        )

        def elements(values):
            top = row + step * values.get(counter, 0)
            return values[tensor][top : top + rows, col : col + cols]

        return f"(%{name} : {part})", elements

    def load(self, tile, tensor):
        view, elements = self.window(tensor, tile.rows, tile.cols)
        self.lines.append(f"pto.tload ins{view} outs{operands(tile)}")
        return lambda values: np.copyto(values[tile.name], elements(values))

    def store(self, tile, tensor, row=None):
        view, elements = self.window(tensor, tile.rows, tile.cols, row)
        self.lines.append(f"pto.tstore ins{operands(tile)} outs{view}")
        return lambda values: np.copyto(elements(values), values[tile.name])

    def compute(self, op, sources, result, function):
        self.lines.append(f"pto.{op} ins{operands(*sources)} outs{operands(result)}")
        names = [getattr(source, "name", str(source)[1:]) for source in sources]
        return lambda values: np.copyto(values[result.name], function(*(values[name] for name in names)))

    @property
    def text(self):
        shape = f"shape = [{self.number(TENSOR_ROWS)}, {self.number(TENSOR_COLS)}]"
        shape += f", strides = [{self.number(TENSOR_COLS)}, {self.number(1)}]"
        pointers = ", ".join(f"%{name}: !pto.ptr<{element}, gm>" for name, element in self.elements.items())
        return "\n".join(
            [
                f"module attributes {{pto.kernel_kind = #pto.kernel_kind<{self.kind}>}} {{",
                f"func.func @test({pointers}, %n: index, %m: index, %k: i32) attributes {{pto.kernel}} {{",
                *(f"%c{value} = arith.constant {value} : index" for value in sorted(self.numbers)),
                *(
                    f"%{name}v = pto.make_tensor_view %{name}, {shape} : !pto.tensor_view<?x?x{element}>"
                    for name, element in self.elements.items()
                ),
                "%three = arith.index_cast %k : i32 to index",
                "%one = arith.divui %three, %three : index",
                *self.lines,
                "return\n}\n}\n",
            ]
        )

    def launch(self, n, m, aliased=False):
        """The arguments of a run, and what its tensors must hold afterwards."""
        arguments = self.tensors()
        if aliased and self.kind == "vector":
            arguments[1] = arguments[0]
        copies = {id(array): array.copy() for array in arguments}
        want = [copies[id(array)] for array in arguments]
        run_steps(self.steps, {**dict(zip(self.elements, want, strict=True)), "n": n, "m": m, "k": np.int32(3)})
        return [*arguments, n, m, 3], want


def run_steps(steps, values):
    for step in steps:
        step(values)


def repeat(body, counter, trips):
    def step(values):
        for trip in range(values.get(trips, trips)):
            values[counter] = trip
            run_steps(body, values)

    return step


def together(*steps):
    return lambda values: run_steps(steps, values)


class VectorProgram(Program):
    kind = "vector"
    depth_of_branches = 0
    # At level 3 the tiles lie at any row of one buffer.
    ARENA_ROWS, MOST_TILES = 40, 8

    def tensor_elements(self):
        return dict.fromkeys(["a", "b", "c", "out"], "i32")

    def tensors(self):
        return [self.rng.integers(-99, 99, (TENSOR_ROWS, TENSOR_COLS), np.int32) for _ in self.elements]

    def leaves(self):
        moves = [lambda: self.load(self.any(), self.pick("abc")), lambda: self.store(self.any(), self.pick("abc"))]
        return [*moves, *moves, self.binary, self.binary, self.unary, self.subview, self.temporary, self.slot]

    def any(self, like=None):
        fits = [
            tile
            for tile in self.tiles
            if not like or ((tile.rows, tile.cols) == (like.rows, like.cols) and not tile.clashes(like))
        ]
        return self.pick(fits or [like])

    def address(self, row):
        if self.level == 2:
            return ""
        name = self.fresh("at")
        self.lines.append(f"%{name} = arith.constant {4 * self.cols * row} : i64")
        return f"addr = %{name}"

    def allocate(self, row=None):
        name = self.fresh("t")
        row = self.rng.integers(self.ARENA_ROWS - ROWS + 1) if row is None else row
        place = ("arena", row, 0) if self.level == 3 else (name, 0, 0)
        tile = Tile(name, f"!pto.tile_buf<vec, {ROWS}x{self.cols}xi32>", ROWS, self.cols, frozenset([place]))
        self.lines.append(f"{tile} = pto.alloc_tile {self.address(row)} : {tile.type}")

        def step(values):
            values[name] = values["arena"][row : row + ROWS] if self.level == 3 else np.empty((ROWS, self.cols), "i4")

        return tile, step

    def prologue(self):
        self.cols = self.pick([8, 16, 40, 64, 72, 128])
        steps = [lambda values: values.update(arena=np.empty((self.ARENA_ROWS + 2 * ROWS, self.cols), np.int32))]
        # Most of UB is taken, so that the planner has to share addresses.
        self.ballast = None
        if self.level == 2 and self.rng.integers(2):
            rows = (UB_BYTES - 4 * ROWS * self.cols * (self.MOST_TILES + 8)) // 32
            self.ballast = Tile("ballast", f"!pto.tile_buf<vec, {rows}x8xi32, valid=1x8>", 1, 8, frozenset())
            self.lines.append(f"%ballast = pto.alloc_tile : {self.ballast.type}")
            steps += [lambda values: values.update(ballast=np.empty((1, 8), np.int32)), self.load(self.ballast, "a")]
        for row in range(0, self.ARENA_ROWS, ROWS):
            tile, allocate = self.allocate(row)
            self.tiles.append(tile)
            steps += [allocate, self.load(tile, self.pick("abc"))]
        self.pair = f"!pto.multi_tile_buf<{tile.type}, count=2>"
        self.lines.append(f"%pair = pto.alloc_multi_tile {self.address(self.ARENA_ROWS)} : {self.pair}")
        self.kept = self.tiles[: self.rng.integers(2, 6)]
        return steps

    def epilogue(self):
        kept = [*self.kept, *filter(None, [self.ballast])]
        return [self.store(tile, "out", ROWS * index) for index, tile in enumerate(kept)]

    def binary(self, result=None):
        result, op = result or self.any(), self.pick(list(BINARY))
        return self.compute(op, [self.any(result), self.any(result)], result, BINARY[op])

    def unary(self):
        result, op = self.any(), self.pick([*WITH_SCALAR, "texpands", "tmov"])
        if op in WITH_SCALAR:
            return self.compute(op, [self.any(result), "%k"], result, WITH_SCALAR[op])
        return self.compute(op, ["%k" if op == "texpands" else self.any(result)], result, lambda same: same)

    def subview(self):
        parent, rows, cols = self.pick([tile for tile in self.tiles if tile.is_whole]), 4, self.pick([8, self.cols])
        row, col = self.rng.integers(ROWS - rows + 1), 8 * self.rng.integers((self.cols - cols) // 8 + 1)
        places = frozenset((buffer, top + row, left + col) for buffer, top, left in parent.places)
        tile = Tile(self.fresh("s"), f"!pto.tile_buf<vec, {rows}x{cols}xi32>", rows, cols, places, False)
        self.lines.append(
            f"{tile} = pto.subview {parent}[{self.number(row)}, {self.number(col)}] sizes [{rows}, {cols}] "
            f": {parent.type} -> {tile.type}"
        )
        self.tiles.append(tile)
        return lambda values: values.update({tile.name: values[parent.name][row : row + rows, col : col + cols]})

    def temporary(self):
        """A new tile, which takes the place of the last one so that few are live at once."""
        whole = [tile for tile in self.tiles if tile.is_whole]
        if len(whole) >= self.MOST_TILES:
            if self.counters or self.depth_of_branches:
                return self.binary()
            self.tiles = self.tiles[: self.ARENA_ROWS // ROWS]
        tile, allocate = self.allocate()
        sources = [other for other in self.tiles if other.is_whole and not other.clashes(tile)]
        fill = self.binary(tile) if sources and self.rng.integers(2) else self.load(tile, self.pick("abc"))
        self.tiles.append(tile)
        return together(allocate, fill)

    def branch(self, depth):
        self.depth_of_branches += 1
        step = super().branch(depth)
        self.depth_of_branches -= 1
        return step

    def slot(self):
        """Adds data to a tile through one of two buffers, which take turns."""
        name, counter, result = self.fresh("p"), self.pick([*self.counters, "n"]), self.tiles[0]
        tile = replace(result, name=name, places=frozenset())
        self.lines.append(f"%{name}i = arith.remui %{counter}, {self.number(2)} : index")
        self.lines.append(f"{tile} = pto.multi_tile_get %pair[%{name}i] : {self.pair} -> {tile.type}")

        def get(values):
            values[name] = values["arena"][self.ARENA_ROWS + ROWS * (values[counter] % 2) :][:ROWS]

        return together(get, self.load(tile, self.pick("abc")), self.compute("tadd", [result, tile], result, np.add))

    def loop(self, depth):
        streams = [self.stream] if self.level == 2 and not self.ballast else []
        return super().loop(depth, self.pick([self.carry_tiles, None, None, *streams]))

    def stream(self, head, counter, trips, depth):
        """Each trip passes data through tiles of its own, which can take turns."""
        self.lines.append(head + " {")
        (loaded, first), (result, second) = self.allocate(), self.allocate()
        body = [first, second, self.load(loaded, self.pick("ab"))]
        body.append(self.compute("tadd", [loaded, self.tiles[0]], result, np.add))
        body.append(
            self.store(result, "c") if self.rng.integers(2) else self.compute("tmov", [result], self.tiles[0], np.copy)
        )
        self.lines.append("}")
        self.counters.pop()
        return repeat(body, counter, trips)

    def carry_tiles(self, head, counter, trips, depth):
        """Two tiles swap places in each trip or, at level 2, one gives way to a tile that the trip has made."""
        firsts = [self.tiles[index] for index in self.rng.choice(self.ARENA_ROWS // ROWS, 2, replace=False)]
        makes = self.level == 2 and len(self.counters) == 1 and self.rng.integers(2)
        places = firsts[0].places | firsts[1].places | {(counter, 0, 0)}
        inner = [replace(tile, name=self.fresh("t"), places=places, is_whole=False) for tile in firsts]
        result, types = self.fresh("r"), ", ".join(tile.type for tile in inner)
        starts = ", ".join(f"{tile} = {first}" for tile, first in zip(inner, firsts, strict=True))
        self.lines.append(f"%{result}:2 = {head} iter_args({starts}) -> ({types}) {{")
        visible, self.tiles = self.tiles, [*self.tiles, *inner]
        body, leaving = self.block(self.rng.integers(1, 6), depth), inner[::-1]
        if makes:
            leaving[1], allocate = self.allocate()
            body += [allocate, self.compute("tsub", inner, leaving[1], np.subtract), self.store(inner[1], "c")]
        self.lines.append(f"scf.yield {leaving[0]}, {leaving[1]} : {types}\n}}")
        self.tiles = visible
        self.counters.pop()
        last = replace(inner[0], name=f"{result}#1")
        store = self.store(last, "b")

        def step(values):
            carried = [values[tile.name] for tile in firsts]
            for trip in range(values.get(trips, trips)):
                values[counter], values[inner[0].name], values[inner[1].name] = trip, *carried
                run_steps(body, values)
                carried = [values[tile.name] for tile in leaving]
            values[last.name] = carried[1]
            store(values)

        return step


class CubeProgram(Program):
    kind = "cube"
    SIZE = 16
    LAYOUTS = {  # noqa: RUF012
        "mat": ("f16", "blayout=col_major, slayout=row_major"),
        "left": ("f16", "blayout=col_major, slayout=row_major"),
        "right": ("f16", "blayout=row_major, slayout=col_major"),
        "acc": ("f32", "blayout=col_major, slayout=row_major, fractal=1024"),
    }

    def tensor_elements(self):
        return {"a": "f16", "b": "f16", "c": "f32"}

    def tensors(self):
        shape = TENSOR_ROWS, TENSOR_COLS
        return [self.rng.integers(-2, 3, shape).astype(dtype) for dtype in (np.float16, np.float16, np.float32)]

    def prologue(self):
        self.of, steps = {memory: [] for memory in self.LAYOUTS}, []
        for (memory, (element, layout)), index in product(self.LAYOUTS.items(), range(3)):
            name, size = f"{memory}{index}", self.SIZE
            # At level 3 the third tile is another name for the first.
            buffer = f"{memory}{index % 2}" if self.level == 3 else name
            tile = Tile(name, f"!pto.tile_buf<{memory}, {size}x{size}x{element}, {layout}>", size, size, frozenset())
            self.lines.append(f"%{name}at = arith.constant {1024 * (index % 2)} : i64")
            self.lines.append(f"{tile} = pto.alloc_tile {f'addr = %{name}at' * (self.level == 3)} : {tile.type}")
            self.of[memory].append(tile)
            steps.append(
                lambda values, name=name, buffer=buffer: values.update(
                    {name: values.get(buffer, np.empty((self.SIZE, self.SIZE), np.float32))}
                )
            )
        return steps + [self.fill(memory, tile) for memory, tiles in self.of.items() for tile in tiles]

    def epilogue(self):
        return [self.store(self.of["acc"][0], "c", 0)]

    def fill(self, memory, tile=None):
        tile = tile or self.pick(self.of[memory])
        if memory == "mat":
            return self.load(tile, self.pick("ab"))
        if memory == "acc":
            return self.compute("tmatmul", self.factors(), tile, np.matmul)
        return self.compute("tmov", [self.pick(self.of["mat"])], tile, lambda same: same)

    def factors(self):
        return [self.pick(self.of["left"]), self.pick(self.of["right"])]

    def accumulate(self):
        total = self.pick(self.of["acc"])
        return self.compute("tmatmul.acc", [total, *self.factors()], total, lambda total, a, b: total + a @ b)

    def leaves(self):
        fills = [lambda memory=memory: self.fill(memory) for memory in self.LAYOUTS]
        return [*fills, self.accumulate, lambda: self.store(self.pick(self.of["acc"]), "c")]


def random_program(seed, statements=14):
    return (CubeProgram if seed % 5 == 4 else VectorProgram)(seed, statements)
