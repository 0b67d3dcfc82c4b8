"""What the Python packages cost: importing ptodsl, and compiling in process against starting the command."""

import os
import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial

import ptoas
from compile_time import EXAMPLES, compile_command, measure

REPEATS = 41


def milliseconds(function: Callable[[], object]) -> float:
    return 1000 * statistics.median(timeit.repeat(function, number=1, repeat=REPEATS))


def imports() -> None:
    # An installed package has its bytecode. Without it, each import would compile the source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Process | ms |\n|---|--:|")
    times = {}
    for code in "pass", "import ptodsl", "import numpy", "import numpy, ptodsl":
        times[code] = measure([sys.executable, "-c", code], REPEATS)[0]
        print(f"| `python -c '{code}'` | {times[code]:.1f} |")
    added = times["import numpy, ptodsl"] - times["import numpy"]
    print(f"\nBeyond NumPy, `import ptodsl` takes {added / times['pass']:.2f} times a bare interpreter's start.")


def compiles() -> None:
    print("\n| Example | `ptoas.compile`, ms | The command, ms |\n|---|--:|--:|")
    rows = []
    for example in sorted(EXAMPLES.glob("*.pto")):
        # The command too leaves out line information unless it is asked for.
        inside = milliseconds(partial(ptoas.compile, example, line_info=False))
        rows.append((inside, measure(compile_command(example), REPEATS)[0]))
        print(f"| `{example.name}` | {inside:.1f} | {rows[-1][1]:.1f} |")
    print("| Median | {:.1f} | {:.1f} |".format(*map(statistics.median, zip(*rows, strict=True))))


if __name__ == "__main__":
    imports()
    compiles()
