"""The profile of one run."""

from __future__ import annotations

import html
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any


@dataclass(frozen=True, repr=False)
class Report:
    """A `baseline` is another report, the JSON of one, or the `pathlib.Path` of that."""

    # As `pto-sim --profile` prints it, and as `--report=FILE.json` writes it.
    text: str
    json: str

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.json))

    def html(self, baseline: Report | str | Path | None = None) -> str:
        """One page that needs no other file."""
        from ptoas import _native

        return _native.make_profile_page(self.json, "" if baseline is None else _json_of(baseline))

    def compare(self, baseline: Report | str | Path) -> str:
        """A table of what has changed."""
        from ptoas import _native

        return _native.compare_profiles(self.json, _json_of(baseline))

    def save(self, path: str | os.PathLike[str], baseline: Report | str | Path | None = None) -> None:
        """Writes a page or JSON, as the name says."""
        if (suffix := Path(path).suffix) not in (".html", ".json"):
            raise ValueError(f"the report '{path}' must be named *.html or *.json")
        Path(path).write_text(self.html(baseline) if suffix == ".html" else self.json, encoding="utf-8")

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        """For a notebook."""
        page = html.escape(self.html())
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:800px;border:0" srcdoc="{page}"></iframe>'


def _json_of(report: Report | str | Path) -> str:
    if isinstance(report, Path):
        return report.read_text(encoding="utf-8-sig")
    return report.json if isinstance(report, Report) else report
