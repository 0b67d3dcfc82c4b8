"""What the random programs do not reach: helpers, the explicit forms, pointers and objects."""

import functools
import logging
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import ptoas
import pytest
from ptodsl import TraceError, pto

Out = pto.ptr(pto.si32, "gm")


def run(kernel, *scalars, size=1):
    out = np.zeros(size, np.int32)
    kernel.simulate(out, *scalars, max_steps=10**6)
    return out.tolist()


def test_range_is_a_device_loop_and_static_range_is_not():
    seen = []

    @pto.jit
    def kernel(out: Out):
        for i in range(3):
            pto.store(i + 1, out, i)
        for j in pto.static_range(3, 5):
            seen.append(j)
            pto.store(-j, out, j)

    assert run(kernel, size=5) == [1, 2, 3, -3, -4]
    assert seen == [3, 4]
    assert kernel.compile().mlir_text().count("scf.for") == 1


@pytest.mark.parametrize("hint", [{"unroll": "enable"}, {"unroll": "full"}, {"unroll_factor": 4}])
def test_unroll_hints_keep_the_result(hint):
    @pto.jit
    def kernel(out: Out, n: pto.si32):
        total = 0
        for i in pto.range(1, 11, 3, **hint):
            total += i * n
        pto.store(total, out)

    assert run(kernel, 2) == [44]


def test_carries_pointers_and_the_state_of_objects():
    @pto.jit
    def kernel(out: Out, n: pto.si32):
        cursor, state = out, SimpleNamespace(last=1, table={"before": 0})
        for _ in range(n):
            pto.store(state.last, cursor)
            state.last, state.table["before"] = state.last + state.table["before"], state.last
            cursor += 1

    assert run(kernel, 6, size=7) == [1, 1, 2, 3, 5, 8, 0]


def test_variable_that_starts_as_none():
    @pto.jit
    def kernel(out: Out, n: pto.si32):
        last, slots = None, [None] * 2
        for i in range(n):
            last = slots[1] = pto.cast(i, pto.si32) * 3
        pto.store(last + slots[1], out)

    assert run(kernel, 5) == [24]


def test_and_or_skip_their_right_operand():
    @pto.jit
    def kernel(out: Out, i: pto.si32):
        pto.store(pto.select(i < 1 and pto.load(out, i) == 0, 7, 8) + (i >= 1 or pto.load(out, i) != 0), out)

    assert run(kernel, 0) == [7]
    assert run(kernel, 1000) == [9]


def test_helpers():
    @pto.func(returns=(pto.si32, pto.si32))
    def smallest_factor(n: pto.si32):
        for factor in range(2, n):
            if n % factor == 0:
                return factor, n // factor
        return n, 1

    @pto.jit(entry=False)
    def write(out: Out, value: pto.si8):
        pto.store(value + 100, out)

    @pto.jit
    def kernel(out: Out, n: pto.si32):
        def clamp(x):
            if x > 10:
                return 10
            return x

        factor, rest = smallest_factor(n)
        for position, value in enumerate([factor, clamp(rest), *(each + 1 for each in (factor, rest))]):
            pto.store(value, out, position)
        write(out + 4, 100)

    assert run(kernel, 91, size=5) == [7, 10, 8, 14, -56]
    assert run(kernel, 13, size=5) == [13, 1, 14, 2, -56]
    assert str(pto.merge_jit_modules(kernel, write)) == kernel.compile().mlir_text()


def test_explicit_forms_in_a_plain_helper():
    def collatz(start, steps):
        loop = pto.for_(0, steps, step=1).carry(n=start, odd=pto.si32(0))
        with loop:
            with pto.if_(loop.n & 1) as branch:
                with branch.then_:
                    branch.assign(n=3 * loop.n + 1, odd=loop.odd + loop.iv)
                with branch.else_:
                    branch.assign(n=loop.n // 2, odd=loop.odd)
            loop.update(n=branch.n, odd=branch.odd)
        return loop.final("n"), loop.final("odd")

    @pto.jit(ast_rewrite=False)
    def kernel(out: Out, start: pto.si32):
        for position, value in enumerate(collatz(start, 4)):
            pto.store(value, out, position)
        with pto.for_(2, 5, step=2) as i, pto.if_(i > 2) as late, late.then_:
            pto.store(i, out, 2)

    assert run(kernel, 6, size=3) == [16, 4, 4]


def test_struct_changes_in_an_explicit_loop():
    @pto.jit(kernel_kind="vector")
    def kernel(out: Out, n: pto.si32):
        state = pto.declare_struct(pto.struct_type(pto.si32, pto.struct_type(pto.f32, pto.si16)))
        pto.struct_set(state, 0, 1)
        pto.struct_set(state, (1, 0), 0.5)
        with pto.for_(0, n):
            pto.struct_set(state, 0, pto.struct_get(state, [0]) * 3)
            pto.struct_set(state, (1, 0), pto.struct_get(state, (1, 0)) * 2)
        pto.store(pto.struct_get(state, 0) + pto.cast(pto.struct_get(state, (1, 0)), pto.si32), out)

    assert run(kernel, 4) == [81 + 8]


def test_each_section_has_its_own_variables():
    @pto.jit
    def kernel(out: Out, n: pto.si32):
        count = n + 1
        with pto.section("cube"):
            for _ in range(3):
                count *= 2
            pto.st_dev(out, 0, count)
        with pto.section("vector"):
            count += pto.get_subblock_idx()
            pto.st_dev(out, 1 + pto.get_subblock_idx(), count)

    assert run(kernel, 4, size=3) == [40, 5, 6]


def test_constants_specialise_a_kernel():
    @pto.jit
    def kernel(out: Out, *, value: pto.const_expr = 1, twice: pto.const_expr = False):
        pto.store(value * 2 if pto.const_expr(twice) else value, out)

    assert [run(each) for each in (kernel, kernel.compile(value=4, twice=True))] == [[1], [8]]
    assert kernel.compile(value=1) is kernel.build()
    with pytest.raises(TraceError, match=r"no pto\.const_expr parameter 'valeu'"):
        kernel.compile(valeu=2)


def test_merged_kernels_run_by_name():
    def make(value):
        @pto.jit(name=f"store_{value}", kernel_kind="vector" if value % 2 else "cube")
        def kernel(out: Out):
            pto.store(value, out)

        return kernel

    program = ptoas.compile(str(pto.merge_jit_modules(*map(make, (1, 2, 3)))))
    for value in 1, 2, 3:
        out = np.zeros(1, np.int32)
        ptoas.simulate(program, out, kernel=f"store_{value}")
        assert out[0] == value
    with pytest.raises(TraceError, match="two of the kernels to merge are named store_1"):
        pto.merge_jit_modules(make(1), make(1))


def test_deep_nests_and_long_chains_trace_in_linear_time(load):
    """A loop is traced again when a variable's type changes. That must not multiply from level to level."""
    lines = ["from ptodsl import pto", "import itertools", "traced = itertools.count()", "@pto.jit"]
    lines += ["def kernel(out: pto.ptr(pto.si32, 'gm'), n: pto.si32):"]
    for level in range(1, 13):
        lines += [" " * level + f"sum{level} = 0", " " * level + "for _ in range(n):"]
    lines += [" " * 13 + "next(traced)", " " * 13 + "sum13 = n"]
    lines += [" " * (level + 1) + f"sum{level} += sum{level + 1}" for level in range(12, 0, -1)]
    lines += [" if n == 0: return", *[" if n < 0: sum1 += 1"] * 300, " pto.store(sum1, out)"]
    module = load("\n".join(lines))
    assert run(module.kernel, 2) == [2**13]
    assert next(module.traced) < 40


def test_an_annotation_gives_a_variable_its_type():
    @pto.jit
    def kernel(out: Out, n: pto.si32):
        byte: pto.ui8 = 200
        narrowed: pto.si8 = n
        plain: int = 300
        unknown: OnlyForTypeCheckers = 4  # noqa: F821
        for position, value in enumerate((byte + byte, narrowed, plain, unknown)):
            pto.store(value, out, position)

    assert run(kernel, 255, size=4) == [400 % 256, -1, 300, 4]


@pytest.mark.parametrize(("n", "expected"), [(-2, 1), (0, 0), (3, 0), (9, 1)])
def test_an_integer_assigned_beside_an_i1_is_true_or_false(n, expected):
    @pto.jit
    def kernel(out: Out, n: pto.si32):
        with pto.if_(n > 0) as branch:
            with branch.then_:
                branch.assign(holds=n > 5)
            with branch.else_:
                branch.assign(holds=n)
        pto.store(branch.holds, out)

    assert run(kernel, n) == [expected]


@pytest.mark.parametrize("rewrites", [True, False])
def test_frontend_options_choose_whether_range_unrolls(rewrites):
    options = {"ast_rewrite": rewrites, "rewrite_part": {"control_flow"}, "dump_rewritten_source": False}

    @pto.jit(frontend_options=options)
    def kernel(out: Out):
        for i in range(2):
            pto.store(int(isinstance(i, pto.Value)), out, i)

    assert run(kernel, size=2) == [rewrites] * 2


@dataclass(slots=True)
class Slotted:
    count: int = 0


def holders():
    """Pairs of functions that add to a number and read it, each keeping it in another kind of place."""

    def add_to(thing, amount):
        thing.count += amount

    def forward(function):
        return lambda amount: function(amount)

    class Inherited:
        count = 0

    class Namespace:
        count = 0

    things = [Slotted(), Inherited(), Namespace, SimpleNamespace(count=0)]
    pairs = [(functools.partial(add_to, each), lambda thing=each: thing.count) for each in things]
    pairs[-1] = functools.reduce(lambda f, _: forward(f), range(8), pairs[-1][0]), pairs[-1][1]
    cell = [0]

    def by_default(amount, cell=cell):
        cell[0] += amount

    return [*pairs, (by_default, lambda: cell[0])]


@pytest.mark.parametrize("kind", range(5))
def test_state_is_followed_wherever_it_is_kept(kind):
    @pto.jit
    def kernel(out: Out, n: pto.si32):
        add, read = holders()[kind]
        if n > 2:
            add(100)
        for _ in range(n):
            add(1)
        pto.store(read(), out)

    assert [run(kernel, n) for n in (0, 2, 5)] == [[0], [2], [105]]


def truths(n):
    flag, found, skipped = False, None, 0
    if n > 0:
        flag = True
    if n > 3:
        found = 7
    for _ in (1, 2):
        try:
            if n == 3:
                continue
        except KeyError:
            pass
        else:
            skipped += 1
    return flag is True, flag is not False, not found, n is None, n in {3, 4}, n not in (0, 4), 0 < n in [3], skipped


@pytest.mark.parametrize("n", [0, 3, 4])
def test_identity_membership_and_none_are_as_in_python(n):
    @pto.jit
    def kernel(out: Out, n: pto.si32):
        for position, value in enumerate(pto.func(truths)(n)):
            pto.store(value, out, position)

    assert run(kernel, n, size=8) == list(truths(n))


def test_python_that_leaves_the_state_alone_runs_in_a_device_loop():
    class ReadOnly(dict):
        def __setitem__(self, key, value):
            raise TypeError("read-only")

    table, log = ReadOnly(step=3), logging.getLogger("kernel")

    @pto.jit
    def kernel(out: Out, n: pto.si32):
        total = 0
        for _ in range(n):
            try:
                total += table["missing"]
            except KeyError:
                log.debug("this fills the logger's cache")
                total += table["step"]
        pto.store(total, out)

    assert run(kernel, 4) == [12]
