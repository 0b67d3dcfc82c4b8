"""Runs a TileLang script, unchanged, on the simulator."""

from __future__ import annotations

import argparse
import runpy
import sys
import traceback
from collections import Counter
from pathlib import Path

import ptoas
from ptoas.tilelang import install
from ptoas.tilelang._launches import Observer, settings


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m ptoas.tilelang", description=__doc__, allow_abbrev=False)
    parser.add_argument("--no-check", action="store_true", help="skip the checks for races and never-written data")
    parser.add_argument("--ignore", action="append", default=[], metavar="KIND,...", help="leave out these findings")
    parser.add_argument("--profile", action="store_true", help="show where the time of each kernel's last launch goes")
    parser.add_argument("--report", type=Path, metavar="FOLDER", help="write those profiles as pages and as JSON")
    parser.add_argument("--baseline", type=Path, metavar="FOLDER", help="compare them with an earlier --report")
    parser.add_argument("-m", action="store_true", dest="is_module", help="SCRIPT is a module, such as pytest")
    parser.add_argument("script", metavar="SCRIPT")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="the script's own arguments")
    options = parser.parse_args()
    if not options.is_module and not Path(options.script).exists():
        parser.error(f"there is no file '{options.script}'")
    if options.baseline and not any(options.baseline.glob("*.json")):
        parser.error(f"there is no report in '{options.baseline}'")
    return options


def show_reports(reports: list[ptoas.Report], options: argparse.Namespace) -> None:
    """Most of TileLang's kernels have one name, so they are numbered in the order of their first launches."""
    if not reports:
        print("ptoas: there is no profile, since no launch succeeded", file=sys.stderr)
    seen: Counter[str] = Counter()
    for report in reports:
        seen[kernel := report.data["kernel"]] += 1
        name = kernel if seen[kernel] == 1 else f"{kernel}-{seen[kernel]}"
        earlier = options.baseline and options.baseline / f"{name}.json"
        baseline = earlier.read_text(encoding="utf-8") if earlier and earlier.exists() else None
        if options.profile:
            print(f"\n== {name}\n{report.text}", end="")
        if earlier:
            print(f"\n== {name}, against {earlier}\n{report.compare(baseline) if baseline else 'It is new.'}".rstrip())
        if options.report:
            report.save(options.report / f"{name}.json")
            report.save(options.report / f"{name}.html", baseline)
            print(f"Wrote {options.report / name}.html", file=sys.stderr)


def run_script(options: argparse.Namespace) -> None:
    sys.argv = [options.script, *options.arguments]
    if options.is_module:
        runpy.run_module(options.script, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(Path(options.script).resolve().parent)
        # As in Python itself, the path is absolute. TileLang reads a kernel's source, maybe after a change of folder.
        runpy.run_path(str(Path(options.script).absolute()), run_name="__main__")


def main() -> None:
    options = parse_arguments()
    try:
        install(check=not options.no_check, ignore=[kind for kinds in options.ignore for kind in kinds.split(",")])
        if options.report:
            options.report.mkdir(parents=True, exist_ok=True)
    except (ptoas.Error, OSError) as error:
        sys.exit(f"error: {error}")
    runs: dict[object, ptoas.Statistics] = {}
    if wants_reports := options.profile or options.report or options.baseline:
        settings.observers.append(Observer(runs.__setitem__, wants_profile=True))
    try:
        run_script(options)
    except ptoas.Error as error:
        # The frames of TileLang and of this package would hide the launch.
        ours = (str(Path(ptoas.__file__).parent), *sys.modules["tilelang"].__path__, "<frozen", "python/tvm_ffi")
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
        sys.exit("\n".join([str(error), *(f"{each.filename}:{each.lineno}: note: from here" for each in frames[::-1])]))
    finally:
        try:
            if wants_reports:
                show_reports([run.report for run in runs.values() if run.report], options)
        except (ValueError, OSError) as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
