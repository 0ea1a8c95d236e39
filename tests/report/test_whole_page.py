"""Reports on paper and on a phone, of a magnetic bearing, and of several runs."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.cli.app import app
from rotortwin.report.html.document import report_html
from rotortwin.scoring.reasons import Code, Reason
from tests.browser import chromium
from tests.cli.command import result_in
from tests.hil.runs import write
from tests.report.kept import keep
from tests.report.test_report import column, facts, show
from tests.report.test_trips import PLAN, SCENARIO, Clockwork

BEARING = """
machine: amb-compressor
duration: 9 s
timeline:
  - {at: 0 s, commission: 2 s}
  - {at: 4 s, inject: sensor_gain/1, severity: 40 %, for: 2 s}
  - {at: 6.5 s, inject: force_gain/3, severity: -90 %}
expect: {control: false, settle: 0.2 s}
"""
SHORT = """
machine: dc-motor
duration: 7 s
timeline:
  - {at: 0 s, commission: 1 s, load: 50 %}
  - {at: 3 s, load: 70..80 %}
  - {at: 4.5 s, inject: overload, severity: 170 %}
expect: {control: true, within: 1 ms}
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_a_crowded_report_prints_whole_and_fits_a_phone(browser, tmp_path):
    result = keep(tmp_path, Clockwork(plan=PLAN), SCENARIO)
    reasons = tuple(Reason(Code.SCRIPT, f"{n} {'x' * 200}") for n in range(9))
    labels = {("healthy", f"a_rather_long_label/{n}"): 1 for n in range(30)}
    score = replace(result.score, windows=replace(result.score.windows, confusion=labels))
    page = tmp_path / "page.html"
    page.write_text(
        report_html(replace(result, reasons=reasons, score=score), tmp_path / "run"), "utf-8"
    )
    for width in (1280, 390):
        show(browser, page, width)
        assert browser.cut_off() == []
        browser.print_whole()
        assert browser.cut_off() == [] and not browser.evaluate("document.querySelector('[open]')")

    # The check itself sees a plot that has not been told of the paper.
    show(browser, page)
    browser.evaluate("layOutFor = () => document.querySelector('details').open = true, 0")
    with pytest.raises(AssertionError, match="canvas"):
        browser.print_whole()


def test_a_bearings_orbits_share_a_scale_and_show_the_clearance(browser, tmp_path):
    api.run(write(tmp_path, BEARING), "builtin:amb", clock="lockstep", seed=1, out=tmp_path / "run")
    show(browser, tmp_path / "run" / "report.html")

    def radii(name):
        x, y = (np.array(column(browser, f"model('{name}')", axis), float) for axis in "xy")
        return np.hypot(x, y)

    for row, is_down in ((1, False), (2, True)):
        browser.evaluate(f"document.querySelector('#episodes tbody tr:nth-child({row})').click()")
        ends = [browser.evaluate(f"model('orbit{n}').x_range.end") for n in (0, 1)]
        assert ends[0] == ends[1] and (ends[0] > 200) == is_down
        assert radii("clearance clearance") == approx(300)  # the machine's file gives 0.3 mm
        assert (np.nanmax(radii("clearance fault")) > 200) == is_down
    assert radii("orbit1 clearance") == approx(300)
    assert radii("clearance dots").max() > 250  # the fallen rotor hardly moves
    browser.print_whole()


def test_repeats_and_their_control_runs_have_every_warning_of_the_terminal(browser, tmp_path):
    words = shlex.split("--board builtin:som-dc --clock lockstep --seed 7 --repeat 2 --out")
    done = CliRunner().invoke(
        app, ["run", str(write(tmp_path, SHORT)), *words, str(tmp_path / "o")]
    )
    terminal = " ".join(done.output.split())
    show(browser, tmp_path / "o" / "summary.html", 390)
    assert browser.text("#outcome") == "fail" and browser.cut_off() == []
    summary = browser.texts("li")
    links = browser.evaluate("[...document.links].map((link) => link.href)")
    folders = sorted(tmp_path.glob("o/*/"))
    assert links == [(folder / "report.html").as_uri() for folder in folders]
    browser.print_whole()
    for folder in folders:
        show(browser, folder / "report.html")
        stored, shown = result_in(folder), browser.texts("header li")
        assert shown == stored["reasons"] + stored["notes"]
        assert all(each in terminal and each in summary for each in shown)
        assert any("2 different seeds" in each for each in shown)
    first, drawn, _ = column(browser, "model('setting load').data_source", "y")
    assert first == 50 and 70 < drawn < 80
    assert (loads := facts(browser)["load"]) == f"50 %, {drawn:.4g} % from 3 s"

    show(browser, folder / "control" / "report.html")
    remark, *notes = browser.texts("#notes li")
    assert "control run" in remark and notes == result_in(folder / "control")["notes"]
    assert facts(browser)["load"] == loads
