"""Whole-process compile time of the examples, and how it grows with a program's size."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
CASES = EXAMPLES.parent.parent / "shared/conformance/cases"
VREG, MASK, UB = "!pto.vreg<64xf32>", "!pto.mask<b32>", "!pto.ptr<f32, ub>"


def measure(command: list[str], repeats: int) -> tuple[float, float]:
    """The median milliseconds, and the peak megabytes."""
    times, peak = [], 0
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        peak = max(peak, usage.ru_maxrss)
    return 1000 * statistics.median(times), peak / 1024


def compile_command(source: Path) -> list[str]:
    return ["ptoas", str(source), "--emit-vpto-llvm-ir", "-o", os.devnull]


def chain(index: int) -> str:
    """Five ops that load, square, add and store."""
    return f"""
      %at{index} = arith.constant {index % 900 * 64} : index
      %x{index} = pto.vlds %ub[%at{index}] : {UB} -> {VREG}
      %y{index} = pto.vmul %x{index}, %x{index}, %all : {VREG}, {VREG}, {MASK} -> {VREG}
      %z{index} = pto.vadd %y{index}, %x{index}, %all : {VREG}, {VREG}, {MASK} -> {VREG}
      pto.vsts %z{index}, %ub[%at{index}], %all : {VREG}, {UB}, {MASK}"""


def kernel(body: str, name: str = "kernel") -> str:
    return f"""func.func @{name}(%trips: index) attributes {{pto.kernel}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %address = arith.constant 0 : i64
      %ub = pto.castptr %address : i64 -> {UB}
      pto.vecscope {{
        %all = pto.pset_b32 "PAT_ALL" : {MASK} {body}
      }}
      return
    }}\n"""


def one_scope(ops: int) -> str:
    return kernel("".join(map(chain, range(ops // 5))))


def many_kernels(kernels: int) -> str:
    return "".join(kernel(chain(0) + chain(1), f"kernel{index}") for index in range(kernels))


def many_loops(loops: int) -> str:
    return kernel("".join(f"\nscf.for %i = %c0 to %trips step %c1 {{ {chain(index)} }}" for index in range(loops)))


def loop_nest(depth: int) -> str:
    loops = (f"\nscf.for %i{level} = %c0 to %trips step %c1 {{ {chain(level)}" for level in range(depth))
    return kernel("".join(loops) + "}" * depth)


def logical_chain(index: int, length: int) -> str:
    """Ten VMI ops that divide each run of 32 halves by its largest magnitude, in f32."""
    half, full, peak = (
        f"!pto.vmi.vreg<{shape}>" for shape in (f"{length}xf16", f"{length}xf32", f"{length // 32}xf32")
    )
    mask, group = f"!pto.vmi.mask<{length}xpred>", f"{{group = {length // 32}}}"
    return f"""
      %at{index} = arith.constant {index % 30 * length} : index
      %m{index} = pto.vmi.create_mask %lanes : index -> {mask}
      %h{index} = pto.vmi.vload %halves[%at{index}] : !pto.ptr<f16, ub> -> {half}
      %x{index} = pto.vmi.vcvt %h{index} : {half} -> {full}
      %a{index} = pto.vmi.vabs %x{index} : {full} -> {full}
      %p{index} = pto.vmi.vcmax %a{index}, %m{index} {group} : {full}, {mask} -> {peak}
      %s{index} = pto.vmi.vbrc %p{index} {group} : {peak} -> {full}
      %q{index} = pto.vmi.vdiv %x{index}, %s{index} : {full}, {full} -> {full}
      %y{index} = pto.vmi.vcvt %q{index} : {full} -> {half}
      pto.vmi.vstore %y{index}, %halves[%at{index}] : {half}, !pto.ptr<f16, ub>"""


def logical_scope(ops: int, length: int) -> str:
    start = f"""
      %lanes = arith.constant {length} : index
      %halves = pto.castptr %address : i64 -> !pto.ptr<f16, ub>"""
    return kernel(start + "".join(logical_chain(index, length) for index in range(ops // 10)))


SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "ops in one scope": (one_scope, 50_000),
    "VMI ops of 256 lanes": (lambda ops: logical_scope(ops, 256), 50_000),
    "VMI ops of 4,096 lanes": (lambda ops: logical_scope(ops, 4096), 3000),
    "kernels in a module": (many_kernels, 1000),
    "loops in one scope": (many_loops, 5000),
    "loops in a nest": (loop_nest, 500),
}


def main() -> None:
    print("| Example | Lines | Compile, ms |\n|---|--:|--:|")
    for example in sorted(EXAMPLES.glob("*.pto")):
        lines = example.read_text().count("\n")
        print(f"| `{example.name}` | {lines} | {measure(compile_command(example), 41)[0]:.1f} |")
    yardstick = measure(["llvm-as-19", os.devnull, "-o", os.devnull], 41)[0]
    print(f"| `llvm-as-19` on an empty file | | {yardstick:.1f} |")

    print("\n| Shape | A tenth of it, ms | Whole, ms | Peak, MB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "shape.pto")
        for name, (generate, size) in SHAPES.items():
            results = []
            for scaled in (size // 10, size):
                source.write_text(generate(scaled))
                results.append(measure(compile_command(source), 5))
            print(f"| {size:,} {name} | {results[0][0]:.0f} | {results[1][0]:.0f} | {results[1][1]:.0f} |")


if __name__ == "__main__":
    main()
