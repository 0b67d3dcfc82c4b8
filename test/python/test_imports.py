"""The modules of the packages depend on each other in one direction."""

import ast
import graphlib
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "python"


def imported_by(file):
    """Imports inside functions, and those for the type checker, count too."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{each.name}" for each in node.names))
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def test_no_import_leads_back():
    files = [file for file in SOURCES.glob("*/**/*.py") if file.stem != "__init__"]
    graph = {".".join(file.relative_to(SOURCES).with_suffix("").parts): set(imported_by(file)) for file in files}
    assert "ptodsl._ir.types" in graph["ptodsl._ir.values"]
    graphlib.TopologicalSorter(graph).prepare()
