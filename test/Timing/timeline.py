# RUN: %python %s
"""In a trace, pipes overlap unless the kernel orders them."""

import json
import tempfile
from pathlib import Path

import numpy as np
from runtest import declare_intrinsics, run
from timedscope import UB, Body

V, MTE2, ALL = 1, 4, 6
ONE_BURST = 1 << 4 | 4096 << 25
COPY = (
    f"%far = inttoptr i64 8192 to {UB}\n"
    f"call void @llvm.hivm.MOV.OUT.TO.UB.ALIGN.V2.f32.DV({UB} %far, ptr addrspace(1) %gm, i64 {ONE_BURST}, i64 0)"
)


def call(name, *operands):
    return f"call void @llvm.hivm.{name}({', '.join(f'i64 {each}' for each in operands)})"


def trace(kernel, *arguments, **options):
    """Returns the slices by core and pipe, and the run."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        done = run(kernel, *arguments, flags=[f"--trace={path}", *options.pop("flags", [])], **options)
        events = json.loads(path.read_text())["traceEvents"]
    names = {(each["pid"], each["tid"]): each["args"]["name"] for each in events if each["ph"] == "M"}
    tracks = {}
    for each in events:
        if each["ph"] == "X":
            track = tracks.setdefault((names[each["pid"], 0], names[each["pid"], each["tid"]]), [])
            assert not track or end(track[-1]) <= each["ts"], "a pipe does one thing at a time"
            track.append(each)
    return tracks, done


def end(event):
    return event["ts"] + event["dur"]


body = Body()
body.store(body.load())
FIRST = "block 0, vector core 0"
for flags in ([], ["--no-check"]):
    for ordering in (
        [],
        [call("SET.FLAG.IMM", MTE2, V, 0), call("WAIT.FLAG.IMM", MTE2, V, 0)],
        [call(f"{step}.BUFI.mode", pipe, 3, 0) for pipe in (MTE2, V) for step in ("GET", "RLS")],
        [call("BARRIER", ALL)],
    ):
        kernel = body.kernel(1, before="\n".join([COPY, *ordering]))
        tracks, done = trace(kernel, np.ones(1024, np.float32), blocks=2, flags=flags)
        assert len({core for core, _ in tracks}) == 2
        (copy,), scope = tracks[FIRST, "PIPE_MTE2"], tracks[FIRST, "PIPE_V"][-1]
        assert (scope["ts"] >= end(copy)) == bool(ordering), (ordering, tracks)
        assert copy["name"].startswith("MOV.OUT.TO.UB") and scope["name"] == "vector scope"
        assert 2 * scope["dur"] == done.stats["vector_cycles"]

# A signal among all blocks releases none before the slowest has sent it. Only block 1 copies.
tracks, _ = trace(
    f"""define void @meet_mix_aiv(ptr addrspace(1) %gm) {{
  %block = call i64 @llvm.hivm.GET.BLOCK.IDX()
  %slow = icmp eq i64 %block, 1
  br i1 %slow, label %copy, label %meet
copy:
  {COPY}
  br label %meet
meet:
  {call("SET.CROSS.CORE", MTE2, 1)}
  {call("WAIT.FLAG.DEV.PIPE.IMM", 0, 0)}
  ret void
}}""",
    np.ones(1024, np.float32),
    blocks=2,
)
assert end(tracks[FIRST, "PIPE_S"][0]) == end(tracks["block 1, vector core 0", "PIPE_MTE2"][0])

# A file's name is data, whatever it holds.
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, 'a "{0}" \\ é.ll')
    path.write_text(declare_intrinsics(body.kernel(1)))
    tracks, done = trace(path, 0, flags=["--profile"])
    assert tracks[FIRST, "PIPE_V"][0]["args"]["source"].startswith(f"{path}:") and f"{path}:" in done.stdout
