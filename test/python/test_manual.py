"""Runs every command and code block of the manual, and follows its links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")


def run(folder, *command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, cwd=folder, env={**os.environ, "PATH": path}, timeout=300, **output)


def succeed(folder, *command):
    done = run(folder, *command)
    assert done.returncode == 0, f"{command}\n{done.stdout}"


def run_session(folder, session):
    """The lines after each command must appear in its output in order; `...` matches anything.

    A command must fail if the page shows an error from it, and must succeed otherwise.
    """
    commands = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session)
    assert commands, session
    for command, shown in commands:
        done = run(folder, "bash", "-o", "pipefail", "-c", command)
        statuses = (1, 2) if re.search(r"\berror:|Error:", shown) else (0,)
        assert done.returncode in statuses, f"{command}\nexits with {done.returncode}:\n{done.stdout}"
        output = rest = " ".join(done.stdout.split())
        for piece in re.split(r"\n|\.\.\.", shown):
            piece = " ".join(piece.split())
            assert piece in rest, f"{command}\ndoes not print: {piece}\n{output}"
            rest = rest[rest.index(piece) + len(piece) :]


def compile_block(folder, source, page):
    """A block compiles, unless the page goes on to show an error in its file."""
    name = re.match(r"// (\S+\.pto)\n", source)
    file = folder / (name[1] if name else "block.pto")
    file.write_text(source)
    if not re.search(rf"\$ ptoas {re.escape(file.name)} .*\n{re.escape(file.name)}:.*error:", page):
        succeed(folder, "ptoas", file, "--emit-vpto-llvm-ir")


def check_setup(script):
    """scripts/check is what runs this test, and it runs the other scripts itself."""
    for name in re.findall(r"\b(?:scripts|benchmarks)/[\w.-]+", script):
        assert (ROOT / name).exists(), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_blocks_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    program = ""
    for language, text in BLOCK.findall(page.read_text()):
        assert language in ("sh", "console", "python", "mlir", "bash", "text"), text
        if language == "sh":
            succeed(tmp_path, "bash", "-e", "-o", "pipefail", "-c", text)
        elif language == "console":
            run_session(tmp_path, text)
        elif language == "mlir":
            compile_block(tmp_path, text, page.read_text())
        elif language == "bash":
            check_setup(text)
        elif language == "python":
            program += text
    if program:
        (tmp_path / "page.py").write_text(program)
        succeed(tmp_path, sys.executable, "page.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", BLOCK.sub("", page.read_text())):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_op_reference_is_current():
    generated = run(ROOT, sys.executable, "scripts/op_reference.py").stdout
    assert generated == (ROOT / "docs/ops.md").read_text(), "run scripts/op_reference.py > docs/ops.md"
