"""A kernel to profile, whose file's name and comments look like HTML."""

import runpy

import numpy as np

MARKUP = '</script><img id="markup"><!-- PROFILES & é'
SOURCE = f"""\
from ptodsl import pto

def reciprocal(x, mask):
    return pto.vdiv(pto.vbr(pto.f32(1)), x, mask)  # {MARKUP}

@pto.jit(kernel_kind="vector")
def reciprocals(data: pto.ptr(pto.f32, "gm"), rows: pto.i32):
    staged = pto.castptr(0, pto.ptr(pto.f32))
    for row in range(rows):
        start = pto.addptr(data, (pto.get_block_idx() * rows + row) * 256)
        pto.mte_gm_ub(start, staged, 0, 1024, nburst=(1, 0, 0))
        pto.set_flag("MTE2", "V", event_id=0)
        pto.wait_flag("MTE2", "V", event_id=0)
        with pto.vecscope():
            mask = pto.make_mask(pto.f32, "ALL")
            for at in range(0, 256, 64):
                result = reciprocal(pto.vlds(staged, at), mask)
                pto.vsts(result, staged, at, mask)
        pto.set_flag("V", "MTE3", event_id=0)
        pto.wait_flag("V", "MTE3", event_id=0)
        pto.mte_ub_gm(staged, start, 1024, nburst=(1, 0, 0))
        pto.pipe_barrier(pto.Pipe.ALL)
"""


def line_with(text):
    (number,) = (number for number, line in enumerate(SOURCE.splitlines(), 1) if text in line)
    return number


def report_of(folder, rows):
    """Each of two blocks takes `rows` rows of 1024 bytes."""
    path = folder / "<b>&amp;'kernel.py"
    path.write_text(SOURCE, encoding="utf-8")
    data = np.full((2, rows, 256), 4, np.float32)
    run = runpy.run_path(str(path))["reciprocals"].simulate(data, rows, blocks=2, profile=True)
    assert (data == 0.25).all()
    return run.report
