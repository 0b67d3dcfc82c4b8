"""Runs clang-tidy on every C++ source of a configured build.

Reading MLIR's headers is nearly all of the time, so the sources of each folder are checked as one unit.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def parser_flags(command: str) -> list[str]:
    """The flags that change how a source is read."""
    words = shlex.split(command)
    flags = []
    for before, word in pairwise(words):
        if before == "-isystem":
            flags += [before, word]
        elif word.startswith(("-I", "-D", "-U", "-std=", "-W")):
            flags.append(word)
    return flags


def sources_in(unit: Path, build: Path) -> list[Path]:
    """The project's sources that one run of the compiler reads. A unity build lists them in a file of its own."""
    if not unit.is_relative_to(build):
        return [unit]
    return [Path(name) for name in re.findall(r'#include "(.+\.cpp)"', unit.read_text())]


def check(unit: Path, sources: list[Path], flags: list[str]) -> bool:
    unit.write_text("".join(f'#include "{source}"\n' for source in sorted(sources)))
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(done.stdout, done.stderr, file=sys.stderr)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("folders", type=Path, nargs="*", help="check only the sources below these")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    wanted = [folder.resolve() for folder in arguments.folders] or [ROOT]

    sources, flags = defaultdict(list), {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for source in sources_in(Path(entry["file"]), build):
            if any(map(source.is_relative_to, wanted)):
                sources[source.parent].append(source)
                flags[source.parent] = parser_flags(entry["command"])
    units = build / "tidy"
    units.mkdir(exist_ok=True)

    def check_folder(folder: Path) -> bool:
        return check(units / ("-".join(folder.relative_to(ROOT).parts) + ".cpp"), sources[folder], flags[folder])

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check_folder, sorted(sources, key=lambda folder: -len(sources[folder]))))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} folders are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
