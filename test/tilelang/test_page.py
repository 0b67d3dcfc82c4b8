"""The profile's page, as Chromium draws it."""

import html
import os
import re
import subprocess
import sys
from pathlib import Path

import kernels
import ptoas.tilelang
import torch

sys.path.append(str(Path(__file__).parents[1] / "python"))
from reportedkernel import MARKUP, line_with, report_of


def drawn(report, folder, baseline=None):
    """What the page's script puts into its main element."""
    report.save(folder / "page.html", baseline)
    # Chromium's sandbox cannot start as root, or in most containers. The page is our own.
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--enable-logging=stderr"]
    done = subprocess.run(
        ["chromium", *options, f"--user-data-dir={folder / 'chromium'}", "--dump-dom", folder / "page.html"],
        env=os.environ | {"HOME": str(folder)},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert ":CONSOLE" not in done.stderr
    return re.search(r"<main>(.*?)</main>", done.stdout, re.DOTALL)[1]


def test_a_comparison_is_drawn_with_the_users_text_as_text(tmp_path):
    before, report = report_of(tmp_path, rows=8), report_of(tmp_path, rows=2)
    page, cycles = drawn(report, tmp_path, before), report.data["kernel_cycles"]
    sections = ["Pipes", "Roofline", "Timeline of block 0", "Source", "Waits", "Vector scopes"]
    assert re.findall("<h2>(.*?)</h2>", page) == sections
    assert f"{cycles:,} cycles" in page and "not measured on a device" in page
    assert f'"better"> \N{MINUS SIGN}{1 - cycles / before.data["kernel_cycles"]:.0%}' in page
    row = re.search(f'<tr id="line-0-{line_with("pto.vdiv")}".*?</tr>', page)[0]
    assert html.escape(MARKUP, quote=False) in row and "<img" not in page
    assert "&lt;b&gt;&amp;amp;'kernel.py</h3>" in page
    links = set(re.findall('href="#(.*?)"', page))
    assert links and links <= set(re.findall('id="(.*?)"', page))
    assert not re.search("NaN|undefined|Infinity", page)


def test_a_kernel_with_buffers_and_no_arithmetic(tmp_path):
    with ptoas.tilelang.profile() as reports:
        kernels.copy(256)(torch.randn(8192))
    page = drawn(reports[0], tmp_path)
    assert "no vector or cube arithmetic" in page and "T.copy(staged, " in page
    assert re.search("Memory plan.*'staged'.*1 KiB", page)
    assert not re.search("NaN|undefined|Infinity", page)
