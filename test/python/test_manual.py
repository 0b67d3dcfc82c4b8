"""Runs every command and code block of the manual, and follows its links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")


def name_of(page):
    return str(page.relative_to(ROOT))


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


def compile_block(folder, source):
    """A block that starts with a file's name is kept for the page's commands."""
    name = re.match(r"// (\S+\.pto)\n", source)
    file = folder / (name[1] if name else "block.pto")
    file.write_text(source)
    succeed(folder, "ptoas", file, "--emit-vpto-llvm-ir")


def check_setup(script):
    """scripts/check is what runs this test, and it runs the other scripts itself."""
    for name in re.findall(r"\b(?:scripts|benchmarks)/[\w.-]+", script):
        assert (ROOT / name).exists(), name


@pytest.mark.parametrize("page", PAGES, ids=name_of)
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
            compile_block(tmp_path, text)
        elif language == "bash":
            check_setup(text)
        elif language == "python":
            program += text
    if program:
        (tmp_path / "page.py").write_text(program)
        succeed(tmp_path, sys.executable, "page.py")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", BLOCK.sub("", page.read_text())):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_index_lists_every_page():
    index = (DOCS / "index.md").read_text()
    names = [str(page.relative_to(DOCS)) for page in DOCS.rglob("*.md")]
    assert [name for name in names if f"({name})" not in index] == ["index.md"]


def test_site_builds(tmp_path):
    succeed(ROOT, sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path)
    assert "source/examples/tile-softmax.pto.html" in (tmp_path / "learn/tiles.html").read_text()
    assert "pto.trowmax" in (tmp_path / "source/examples/tile-softmax.pto.html").read_text()
    assert "buffer-overrun" in (tmp_path / "search/search_index.json").read_text()


def test_op_reference_is_current():
    generated = run(ROOT, sys.executable, "scripts/op_reference.py").stdout
    assert generated == (DOCS / "reference/ops.md").read_text(), "run scripts/op_reference.py > docs/reference/ops.md"
