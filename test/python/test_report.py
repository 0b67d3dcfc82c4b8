"""The profile of a run as text, as JSON and as a page, and the options `ignore` and `reachable`."""

import json
import re
from html.parser import HTMLParser

import numpy as np
import ptoas
import pytest
from ptodsl import pto
from reportedkernel import MARKUP, line_with, report_of


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return report_of(tmp_path_factory.mktemp("report"), rows=8)


@pytest.fixture(scope="module")
def shorter(tmp_path_factory):
    return report_of(tmp_path_factory.mktemp("shorter"), rows=2)


def test_the_figures_agree_with_the_kernel(report):
    data, moved = report.data, 2 * 8 * 1024
    assert (data["kernel"], data["blocks"], data["gm_bytes"]) == ("reciprocals", 2, 2 * moved)
    assert {(each["from"], each["to"]): each["bytes"] for each in data["transfers"]} == {
        ("GM", "UB"): moved,
        ("UB", "GM"): moved,
    }
    assert [scope["runs"] for scope in data["scopes"]] == [2 * 8]
    (division,) = (each for each in data["lines"] if "vdiv" in each["mnemonics"])
    assert division["line"] == line_with("pto.vdiv") and division["instructions"] >= 2 * 8 * 4
    assert line_with("= reciprocal(") in {each["line"] for each in data["callers"]}
    waits = {(each["pipe"], each["line"]): each["for"] for each in data["waits"]}
    waited_for = waits["V", line_with('wait_flag("MTE2", "V"')]
    assert (waited_for["pipe"], waited_for["line"]) == ("MTE2", line_with("mte_gm_ub"))


def test_the_figures_agree_with_each_other(report):
    data = report.data
    total, timeline = data["kernel_cycles"], data["timeline"]
    assert 0 < max(data["pipe_cycles"].values()) <= total
    assert data["gm_bytes"] <= data["gm_peak_per_cycle"] * total
    assert all(0 < each["operations"] <= each["peak_per_cycle"] * total for each in data["arithmetic"])
    in_scopes = [each["cycles"] for each in data["lines"] if each["in_scope"]]
    assert sum(in_scopes) <= sum(scope["cycles"] for scope in data["scopes"]) == 2 * data["pipe_cycles"]["V"]
    busy = dict.fromkeys(["PIPE_V", "PIPE_MTE2", "PIPE_MTE3"], 0)
    for _, pipe, activity, start, cycles in timeline["events"]:
        assert start + cycles <= total
        if not timeline["activities"][activity]["is_wait"] and timeline["pipes"][pipe] in busy:
            busy[timeline["pipes"][pipe]] += cycles
    assert busy == {pipe: data["pipe_cycles"][pipe.removeprefix("PIPE_")] for pipe in busy}


def test_the_text_has_the_same_figures(report):
    data = report.data
    assert repr(report) == report.text
    assert f"about {data['kernel_cycles']} cycles, or {data['microseconds']:.2f} microseconds" in report.text
    assert f"bound by {data['bound']}\n" in report.text
    assert f"V {data['pipe_cycles']['V'] / data['kernel_cycles']:.0%}" in report.text


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.profiles = [], None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.profiles is None and self.elements and self.elements[-1][1].get("id") == "profiles":
            self.profiles = json.loads(text)


def test_the_page_needs_no_other_file_and_keeps_the_users_text_as_text(report, shorter):
    text = report.html(shorter)
    page = Page(text)
    assert page.profiles == [report.data, shorter.data]
    ((file, lines),) = report.data["sources"].items()
    assert "<b>" in file and any(MARKUP in line for line in lines.values())
    assert [tag for tag, _ in page.elements].count("script") == 2 and MARKUP not in text
    assert not any({"src", "href"} & set(attributes) for _, attributes in page.elements)
    assert not re.search(r"url\(|@import|fetch\(", text)
    ((tag, attributes),) = Page(report._repr_html_()).elements
    assert tag == "iframe" and attributes["srcdoc"] == report.html()


def test_comparing(report, shorter, tmp_path):
    table, now, before = report.compare(shorter), report.data["kernel_cycles"], shorter.data["kernel_cycles"]
    assert re.search(rf"{before} +{now} +\+{100 * (now - before) / before:.0f}% +kernel cycles", table)
    assert re.search(r"8192 +32768 +\+300% +GM bytes", table) and "pto.vdiv" in table
    shorter.save(tmp_path / "before.json")
    assert report.compare(tmp_path / "before.json") == report.compare(shorter.json) == table


@pytest.mark.parametrize("text", ["before.json", "[]", '{"format": "other"}'])
def test_a_baseline_that_is_no_report(report, text):
    for use in (report.compare, report.html):
        with pytest.raises(ValueError, match="profile"):
            use(text)


def test_saving(report, shorter, tmp_path):
    report.save(tmp_path / "after.html", shorter)
    assert (tmp_path / "after.html").read_text(encoding="utf-8") == report.html(shorter)
    with pytest.raises(ValueError, match=r"must be named \*.html or \*.json"):
        report.save(tmp_path / "after.txt")


@pto.jit(kernel_kind="vector")
def careless(source: pto.ptr(pto.f32, "gm"), target: pto.ptr(pto.f32, "gm")):
    staged = pto.castptr(0, pto.ptr(pto.f32))
    pto.mte_gm_ub(source, staged, 0, 32, nburst=(1, 0, 0))
    pto.pipe_barrier(pto.Pipe.ALL)
    pto.mte_ub_gm(staged, target, 64, nburst=(1, 0, 0))
    pto.set_flag("MTE3", "V", event_id=0)


def test_ignoring_one_kind_keeps_the_others():
    source, target = np.arange(8, dtype=np.float32), np.zeros(16, np.float32)
    kinds = {"never-written", "flag-left-set"}
    for ignored in kinds:
        with pytest.raises(ptoas.SimulationError) as raised:
            careless.simulate(source, target, ignore=ignored)
        assert {finding.kind for finding in raised.value.findings} == kinds - {ignored}
    careless.simulate(source, target, ignore=kinds)
    np.testing.assert_array_equal(target[:8], source)
    with pytest.raises(ValueError, match="'races'"):
        careless.simulate(source, target, ignore=["races"])


@pto.jit(kernel_kind="vector")
def copy_to_address(source: pto.ptr(pto.f32, "gm"), address: pto.i64):
    staged = pto.castptr(0, pto.ptr(pto.f32))
    pto.mte_gm_ub(source, staged, 0, 32, nburst=(1, 0, 0))
    pto.pipe_barrier(pto.Pipe.ALL)
    pto.mte_ub_gm(staged, pto.castptr(address, pto.ptr(pto.f32, "gm")), 32, nburst=(1, 0, 0))


def test_an_address_leads_only_into_an_array_that_is_reachable():
    source, target = np.arange(1, 9, dtype=np.float32), np.zeros(16, np.float32)
    for reachable in ([], [target[:15]]):
        with pytest.raises(ptoas.SimulationError, match="out-of-bounds"):
            copy_to_address.simulate(source, target[8:].ctypes.data, reachable=reachable)
    assert target[15] == 0
    copy_to_address.simulate(source, target[8:].ctypes.data, reachable=[target])
    assert target.tolist() == [0] * 8 + source.tolist()
    with pytest.raises(TypeError, match="C-contiguous"):
        copy_to_address.simulate(source, 0, reachable=[target[::2]])
