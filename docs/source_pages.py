"""A MkDocs hook. A link out of docs/ works in a checkout; on the site it leads to a page that shows the file."""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
RELATIVE_LINK = re.compile(r"(?<=\]\()\.\./[\w./-]+(?=\))")


def page_for(source):
    return DOCS / "source" / f"{source.relative_to(ROOT)}.md"


def outside_file(link, page):
    """None for a broken link too, which MkDocs then reports."""
    target = ((DOCS / page.src_uri).parent / link).resolve()
    return target if target.is_file() and not target.is_relative_to(DOCS) else None


def on_files(files, config):
    pages = files.documentation_pages()
    sources = {outside_file(link, page) for page in pages for link in RELATIVE_LINK.findall(page.content_string)}
    for source in sorted(sources - {None}):
        content = f"# {source.relative_to(ROOT)}\n\n````text\n{source.read_text(encoding='utf-8')}````\n"
        files.append(File.generated(config, str(page_for(source).relative_to(DOCS)), content=content))


def on_page_markdown(markdown, page, **_):
    def redirect(link):
        source = outside_file(link[0], page.file)
        return os.path.relpath(page_for(source), (DOCS / page.file.src_uri).parent) if source else link[0]

    return RELATIVE_LINK.sub(redirect, markdown)
