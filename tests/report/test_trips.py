"""A run with trips of every sort, in the terminal, the metrics, the report and the page."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from rich.console import Console

from rotortwin.hil.observe import Event, Result, Snapshot
from rotortwin.report.html.document import report_html
from rotortwin.report.junit import as_text
from rotortwin.report.metrics import Metrics
from rotortwin.report.terminal.live_view import TerminalView
from rotortwin.report.trips import timed_faults
from rotortwin.scoring.score import TripScore
from tests.browser import chromium
from tests.hil.runs import run_against
from tests.protection.relays import WINDOW, ByTheClock, on_the_test_set
from tests.report.kept import keep
from tests.report.test_metrics import series
from tests.report.test_report import HOSTILE, column, show
from tests.service.page_parts import serving, state_after

SCENARIO = """
machine: induction-1.1kw
duration: 14 s
heat: 149 °C
site: lab
timeline:
  - {at: 1 s, inject: overload, severity: 150 %, for: 1 s, trip_after: 3 s}
  - {at: 5 s, inject: locked_rotor, for: 3 s, trip_after: 1 s, trip_within: 2.5 s}
  - {at: 8.5 s, running: 1}
  - {at: 10.5 s, inject: overload, severity: 180 %, for: 1.5 s, trip_after: 1 s, trip_within: 1.5 s}
  - {at: 12.5 s, inject: open_phase/a}
expect: {settle: 0.2 s, within: 0.5 s}
"""
PLAN = (3, "trip"), (3.5, "reclose"), (7, "trip"), (11, "trip")


class Clockwork(ByTheClock):
    channels = "ia", "ib", "ic", "winding_temperature"

    def detect(self, rows):
        return "healthy"


@dataclass
class Run:
    result: Result
    updates: list
    """All but the result."""
    folder: Path


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, updates = tmp_path_factory.mktemp("trips"), []
    result = keep(folder, Clockwork(plan=PLAN), SCENARIO, observers=[updates.append])
    return Run(result, [each for each in updates if not isinstance(each, Result)], folder / "run")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_closing_table_speaks_of_trips_and_their_allowed_times(run):
    shown = lines(as_text(run.result))
    for line in (
        "overload 1.000 s 150 % not before 3 s no rode through",
        "locked_rotor 5.000 s - 1 to 2.5 s after 2.000 s in time",
        "overload 10.500 s 180 % 1 to 1.5 s after 0.500 s early",
        "open_phase/a 12.500 s - not tested not tested",
        "3.000 s nuisance with no fault -",
        "7.000 s in time after 2 s of locked_rotor 1 to 2.5 s",
        "trips 1 in time, 1 early, 1 nuisance",
    ):
        assert line in shown
    (hottest,) = [line for line in shown if line.startswith("hottest winding")]
    assert "over class F's 155 °C; it began at 149.0 °C" in hottest


def test_the_live_view_says_that_the_machine_is_tripped_and_how_hot_it_is(run):
    view, console = TerminalView(run.updates[0]), Console(width=120)
    for update in run.updates:
        view.take(update)
    with console.capture() as screen:
        console.print(view.draw(console.width))
    last = "TRIPPED; last trip at 11.000 s, early: after 0.5 s of overload (may trip 1 to 1.5 s)"
    assert last in lines(screen.get())
    assert "class F's 155 °C)" in screen.get()


def test_the_metrics_count_trips_and_take_no_ride_through_for_a_miss(run):
    final = series((run.folder / "metrics.prom").read_text("utf-8"))
    counts = {key[1]: n for key, n in final.items() if key[0] == "trips_total"}
    assert counts == {"in_time": 1, "allowed": 0, "early": 1, "late": 0, "nuisance": 1}
    assert {key[1:] for key, n in final.items() if key[0] == "episodes_total" and n} == {
        ("overload", "ride_through"),
        ("locked_rotor", "identified"),
        ("overload", "tripped_early"),
        ("open_phase/a", "not_examined"),
    }
    assert final["last_trip_time_seconds",] == approx(11)
    assert final["hottest_winding_celsius",] > final["insulation_limit_celsius", "F"] == 155

    metrics = Metrics()
    metrics.show(state_after(run.updates))
    live = series(metrics.text())
    assert live["contactor_open",] == 1
    hottest = run.result.hottest.temperature
    assert live["temperature_celsius", "winding_temperature"] == approx(hottest, abs=4)


def test_a_snapshot_from_before_a_trip_does_not_close_the_contactor(run):
    older = next(each for each in run.updates if isinstance(each, Snapshot))
    updates = [run.updates[0], Event(3, "trip", "nuisance"), older]
    assert state_after(updates).tripped
    assert not state_after([*updates, Event(4, "reclose", "")]).tripped


def test_the_report_draws_each_trip_against_its_allowed_times(browser, run):
    show(browser, run.folder / "report.html")

    def drawn(name, key):
        return column(browser, f"model('{name}').data_source", key)

    assert drawn("wrong_trip", "start") == approx([3, 11])
    assert drawn("right_trip", "start") == approx([7])
    assert drawn("tripped", "end") == approx([3.5, 8.5, 14], abs=0.15)
    assert (drawn("may_trip", "start"), drawn("may_trip", "end")) == ([6, 11.5], [7.5, 12])
    assert drawn("limit", "y") == [155, 155]
    assert browser.texts("#timed td:nth-child(6)") == ["rode through", "in time", "early"]
    assert "over class F's 155 °C" in browser.text("#hottest")

    # The jam is drawn as it was before its trip, with several times the rated 3.5 A peak.
    browser.evaluate("document.querySelector('#timed tbody tr:nth-child(2)').click()")
    assert np.hypot(*(column(browser, "model('orbit0 fault')", x) for x in "xy")).min() > 10
    browser.evaluate("document.querySelector('#episodes tbody tr').click()")
    assert browser.text("#fault-key") == "open_phase/a, not fed for long enough to draw"
    assert not browser.errors


def test_each_time_that_a_fault_gets_power_has_its_own_allowed_trip_window(tmp_path):
    fault = "{at: 2 s, inject: overload, severity: 300 %, trip_after: 1 s, trip_within: 3 s}"
    board = ByTheClock(plan=[(4, "trip"), (5.5, "reclose"), (6, "trip")])
    result = keep(tmp_path, board, on_the_test_set(fault))
    page = report_html(result, tmp_path / "run")
    data = json.loads(re.search('id="data">(.*)</script>', page)[1])
    bars = data["plots"]["timeline"]["protection"]["may_trip"]
    # Its clock reached 2 s, and ran back 1.5 s while it was tripped. That leaves 2.5 s of the 3.
    assert (bars["start"], bars["end"]) == (approx([3, 5.5], abs=0.15), approx([5, 8], abs=0.15))


def test_the_live_page_shows_the_tripped_time_and_the_winding(browser, run):
    with serving(run.updates) as (take, url):
        browser.open(url)
        browser.wait_for_text("#tiles", "Contactortripped3 trips, 2 wrong")
        assert browser.texts("#timed td:last-child") == ["rode through", "in time", "early"]
        assert browser.texts("#episodes .bad") == []
        assert "rotor_temperature" in browser.texts("#machine dt")
        timeline = browser.evaluate("fetch('state.json').then(got => got.json())")["timeline"]
        assert np.ravel(timeline["tripped"]) == approx([3, 3.5, 7, 8.5, 11, 14], abs=0.15)
        take(run.result)
        hottest = f"Hottest winding{run.result.hottest.temperature:.1f} °Cover class F's 155 °C"
        browser.wait_for_text("#tiles", hottest)
        assert not browser.errors


def test_thousands_of_trips_swell_nothing_and_their_labels_stay_text(run):
    many = [TripScore(n / 1000, "allowed", "", "overload", 0, 1) for n in range(10_000)]
    many.append(TripScore(13, "nuisance", f"[/red]{HOSTILE}"))
    result = replace(run.result, score=replace(run.result.score, trips=tuple(many)))
    text, page = as_text(result), report_html(result, run.folder)
    assert f"[/red]{HOSTILE}" in text and "and 9991 more" in text
    assert len(page) < (run.folder / "report.html").stat().st_size + 150_000
    assert "&lt;img src=x&gt;" in page and "<img src=x>" not in page


@pytest.mark.parametrize(
    ("keys", "plan", "finding"),
    [
        ("trip_within: 3 s, trip_sooner_by: 10 %", [(15.5, "trip")], "in time"),
        ("trip_within: 3 s, trip_sooner_by: 10 %", [(15.9, "trip")], "not soon enough"),
        ("trip_within: 3 s", [(17.5, "trip")], "late"),
        ("trip_within: 3 s", [], "not tripped"),
        ("trip_within: 3 s", [(15, "trip"), (15.1, "reclose")], "not tripped again"),
        ("trip_after: 9 s, for: 1 s", [], "rode through"),
        ("trip_after: 9 s, for: 1 s", [(15.5, "trip")], "early"),
    ],
)
def test_a_fault_with_trip_times_gets_the_finding_that_its_trip_earns(
    tmp_path, keys, plan, finding
):
    second = f"{{at: 14 s, inject: overload, severity: 300 %, {keys}}}"
    text = on_the_test_set(WINDOW, "{at: 12 s, running: 1}", second)
    score = run_against(tmp_path, ByTheClock(plan=[(4, "trip"), *plan]), text).score
    assert [fault.finding for fault in timed_faults(score)] == ["in time", finding]
