"""Each mistake is reported at its line of Python, which the sources here mark with `# here`."""

import re
import textwrap

import numpy as np
import ptoas
import pytest
from ptodsl import TraceError, pto

HEAD = """\
from ptodsl import pto
@pto.jit(kernel_kind="vector")
def kernel(x: pto.ptr(pto.f32, "gm"), n: pto.si32):
    ub = pto.castptr(0, pto.ptr(pto.f32, "ub"))
"""


@pytest.fixture
def make(load):
    """The kernel with this body, its file, and the marked line."""

    def make(body):
        source = HEAD + textwrap.indent(body, "    ")
        module = load(source)
        return module.kernel, module.__file__, source[: source.index("# here")].count("\n") + 1

    return make


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[1, 2][n]  # here", "loop with pto.static_range"),
        ("bool(n)  # here", "use pto.if_ or pto.select"),
        ("n / 2  # here", "use // or pto.div"),
        ("n << 32  # here", "cannot shift si32 by 32"),
        ("pto.si8(300)  # here", "300 does not fit in si8"),
        ("pto.f32('one')  # here", "'one' is not a value of type f32"),
        ("pto.load(x, 0.5)  # here", "must be an integer, not 0.5"),
        ("pto.set_flag('MTE2', 'W')  # here", "must be one of PIPE_S, .* not 'W'"),
        ("pto.vlds(ub) + 1  # here", "use an op such as pto.vadd"),
        ("pto.vadd(pto.vmi.vload(ub, size=64), 1, 1)  # here", "must be a physical vector"),
        ("pto.mte_gm_ub(x, ub, 0, 32, nburst=(1, 32))  # here", "nburst must be a tuple of 3"),
        ("for i in range(0, n, 0):  # here\n    pass", "step of range must not be zero"),
        ("for i in n:  # here\n    pass", "did you mean range"),
        ("items = []\nfor i in range(n):  # here\n    items.append(i)", "changes its length"),
        ("pto.print(f'n is {n}')  # here", "write pto.print"),
        ("assert n < 3, f'n is {n}'  # here", "write pto.assert_"),
        ("items = set()\nif n:  # here\n    items.add(1)", "the set in 'items' changes"),
        ("items = bytearray(1)\nwhile n:  # here\n    items[0] = 1", "the bytearray in 'items' changes"),
        ("import numpy\nitems = [numpy.zeros(2)]\nif n:  # here\n    items[0][1] = 1", "the ndarray in 'items'"),
        ("import collections\nq = collections.deque([1, n])\nif n:  # here\n    q.rotate()", "the deque in 'q'"),
        ("pto.vmi.vci(0, size=4096)\npto.vmi.vci(0, size=4097)  # here", "1 to 4096 lanes"),
        ("v = x\nif n:\n    v = n\npto.load(v)  # here", "'v' is .* on one path"),
        ("with pto.vecscope():\n    m = n + 1\npto.store(m, x)  # here", "made inside a pto.vecscope"),
        ("with pto.section('cube'):\n    n += 1\npto.store(n, x)  # here", "changed in a cube section"),
        ("with pto.simt(n):  # here\n    pass", "known while tracing"),
        ("with pto.simt(64, max_threads=32):  # here\n    pass", "max_threads is 32"),
        ("best = None\nfor i in range(n):\n    if best is None or i > best:  # here\n        best = i", "cannot test"),
        ("p = None\nif n:\n    p = x\nfor i in range(n):\n    p += 1 if p is not None else 0  # here", "cannot test"),
        ("pair = None\nif n:\n    pair = 1, 2\nif n > 1:\n    pair = 3, n\nNone is pair  # here", "cannot test"),
        ("found = [None]\nif n:\n    found[0] = 3\nfound[0] is None  # here", "cannot test"),
        ("word = None\nif n:\n    word = 'EVEN'\nword is None  # here", "'word' is None on one path"),
        ("{3: 7}.get(n, 0)  # here", "cannot be a key"),
        ("d = {}\nif n:  # here\n    d['a'] = 1", "item 'a' of 'd' is added or removed"),
        ("d = {}\nfor i in range(n):  # here\n    d['a'] = d.get('a', 0) + 1", "item 'a' of 'd' is added or removed"),
        ("d = {1: 2}\nwhile n:  # here\n    d.clear()", "item 1 of 'd' is added or removed"),
        ("k = 0\nf = next(iter([lambda: k]))\nfor i in range(n):\n    pto.store(f(), x)  # here\n    k = i", "closure"),
        (
            "while n:\n    with pto.vecscope():  # here\n        if n > 1:\n            break",
            "cannot leave a pto.vecscope",
        ),
        ("pto.ui64(n) > -1  # here", "ui64 here, which cannot hold -1"),
        ("pto.si64(n) // 2**63  # here", "si64 here, which cannot hold 9223372036854775808"),
        ("try:\n    if n:\n        raise KeyError\nexcept KeyError:  # here\n    pass", "exception cannot leave"),
        ("try:\n    while n:\n        [][0]\nexcept IndexError:  # here\n    pass", "exception cannot leave"),
        ("x[0]  # here", "read with pto.load"),
        ("x[0] = 1  # here", "written with pto.store"),
        ("2**n  # here", "is not defined on device values"),
        ("def helper():\n    return pto.cast(x, pto.f32)  # here\nhelper()", "must be a scalar"),
    ],
)
def test_tracing(make, body, message):
    kernel, file, line = make(body)
    with pytest.raises(TraceError, match=message) as raised:
        kernel.compile()
    assert (raised.value.file, raised.value.line) == (file, line)
    assert str(raised.value).startswith(f"{file}:{line}: ")


@pytest.mark.parametrize(
    "body",
    [
        "with pto.vecscope():\n    pto.vexp(pto.vci(0), pto.pset_b32('ALL'))  # here",
        "with pto.vecscope():\n    for i in range(n):\n        with pto.vecscope():  # here\n            pass",
        "pto.vmi.vadd(pto.vmi.vload(ub, size=64), pto.vmi.vload(ub, size=128))  # here",
        "pto.store(pto.sqrt(n), x)  # here",
        "with pto.simt(1):\n    pto.atomic_add(pto.castptr(x, pto.ptr(pto.i8, 'gm')), 1)  # here",
        "pto.mte_gm_ub(ub, x, 0, 32, nburst=(1, 0, 0))  # here",
    ],
)
def test_compiling(make, body):
    kernel, file, line = make(body)
    with pytest.raises(ptoas.CompileError) as raised:
        kernel.simulate(np.zeros(8, np.float32), 1)
    error = raised.value.diagnostics[0]
    assert (error.severity, error.file, error.line) == ("error", file, line)
    assert "# here" in str(raised.value)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("for i in range(n):\n    pto.store(1, x, i)  # here", "out-of-bounds"),
        ("def copy():\n    pto.mte_ub_gm(ub, x, 32, nburst=(1, 0, 0))  # here\ncopy()", "never-written"),
        ("pto.mte_gm_ub(x, ub, 0, 32, nburst=(1, 0, 0))\npto.mte_ub_gm(ub, x, 32, nburst=(1, 0, 0))  # here", "race"),
        ("pto.wait_flag('V', 'MTE3')  # here", "deadlock"),
        ("if n > 8:\n    pto.trap()  # here", "trap"),
        ("with pto.simt(32):\n    pto.store(0, x, pto.get_tid_x())  # here", "out-of-bounds"),
    ],
)
def test_simulating(make, body, kind):
    kernel, file, line = make(body)
    with pytest.raises(ptoas.SimulationError) as raised:
        kernel.simulate(np.zeros(8, np.float32), 9)
    finding = raised.value.findings[0]
    assert (finding.kind, finding.file, finding.line) == (kind, file, line)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@pto.jit(target='a3')\ndef kernel(): pass", "target must be 'a5'"),
        ("@pto.jit(kind='cube')\ndef kernel(): pass", "no option 'kind'"),
        ("@pto.jit(ast_rewrite=False, frontend_options={'ast_rewrite': True})\ndef kernel(): pass", "given twice"),
        ("@pto.jit(name='two words')\ndef kernel(): pass", "not a C identifier"),
        ("@pto.jit(entry=False)\ndef kernel(): pass", "can only be called from a kernel"),
        ("@pto.jit\ndef kernel(x): pass", "annotate 'x'"),
        ("@pto.jit\ndef kernel(x: 'missing'): pass", "annotation of 'x'"),
        ("@pto.jit\ndef kernel(x: pto.f32): return x", "cannot return a value"),
    ],
)
def test_a_bad_declaration_fails_in_compile_and_not_on_import(load, source, message):
    kernel = load("from ptodsl import pto\n" + source).kernel
    with pytest.raises(TraceError, match=rf"kernel0\.py:2: .*{message}"):
        kernel.compile()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((np.zeros(1, np.float32),), TypeError, "takes 2 arguments (x, n), but got 1"),
        ((np.zeros(1), 1), TypeError, "array of float32, not an array of float64"),
        (([0.0], 1), TypeError, "not a value of type list"),
        ((None, 1.5), TypeError, "takes an integer"),
        ((None, 2**31), ValueError, "cannot hold 2147483648"),
    ],
)
def test_arguments_must_fit_the_annotations(make, arguments, error, message):
    with pytest.raises(error, match=re.escape(message)):
        make("pass  # here")[0].simulate(*arguments)


@pytest.mark.parametrize(("type", "argument"), [(pto.ptr(pto.f32, "ub"), np.zeros(8, np.float32)), (pto.f32x2, 1.0)])
def test_some_parameters_cannot_come_from_the_host(type, argument):
    @pto.jit
    def kernel(x: type):
        pass

    with pytest.raises(TypeError, match=r"'x' of kernel is .* the host can pass only"):
        kernel.simulate(argument)


def test_what_is_not_offered_says_so(make):
    kernel = make("pass  # here")[0]
    with pytest.raises(TypeError, match="does not launch kernels on a device"):
        kernel.compile()[1, None]
    with pytest.raises(TraceError, match="only inside a @pto"):
        pto.get_block_idx()


def test_any_file_name_survives(load, tmp_path):
    from conftest import import_file

    path = tmp_path / 'a "b" %s\\é.py'
    path.write_text(HEAD + "    pto.trap()")
    with pytest.raises(ptoas.SimulationError) as raised:
        import_file(path).kernel.simulate(None, 0)
    assert raised.value.findings[0].file == str(path)
