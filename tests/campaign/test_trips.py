"""Campaigns of boards that trip. The example relay's times follow from its one time constant."""

import json
import math
import shutil
from pathlib import Path

import pytest
from pytest import approx

from rotortwin import api
from rotortwin.campaign.folder import compare_folders
from rotortwin.campaign.trials import TrialRunner
from tests.browser import chromium
from tests.campaign.on_paper import on_paper, planned, undated
from tests.campaign.test_boards_on_ports import always_listening
from tests.cli.command import rotortwin
from tests.protection.relays import Relay, build_example
from tests.sheets import open_whole, rows_of

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["cc", "make"])), reason="needs a C compiler and make"
)
LIMIT, WARM_UP = 1.125**2, 60
CURVE = """machine: induction-1.1kw
trip_curve: {currents: [120 %, 800 %], warm_up: 60 s, longest_wait: 40 s}
expect: {protects: all}
"""
BUILDS = {
    "usual": "",
    "slow": "-DTRIP_TIME=100",
    "low": "-DSET_CURRENT=1.2f -DTRIP_TIME=0.1f",
}
LOW_TRIPS_AT = 0.1 * (7.2**2 / LIMIT - 0.5) * -math.log(1 - LIMIT / (2.5 / 1.2) ** 2)
TEST_SET = "machine: relay-test-set\nsite: lab\n"


def replica_time(current, warmed_for=0.0):
    time_constant = 7 / math.log(7.2**2 / (7.2**2 - LIMIT))
    heat = 1 - math.exp(-warmed_for / time_constant)
    return time_constant * math.log((current**2 - heat) / (current**2 - LIMIT))


@pytest.fixture(scope="module")
def relays(tmp_path_factory):
    return {
        name: f"exec:{build_example(tmp_path_factory.mktemp(name), settings=settings) / 'relay'}"
        for name, settings in BUILDS.items()
    }


@pytest.fixture(scope="module")
def curves(tmp_path_factory, relays):
    """The folder of each build's curve."""
    folder = tmp_path_factory.mktemp("curves")
    (folder / "curve.yaml").write_text(CURVE)
    for name, board in relays.items():
        workers = 2 if name == "usual" else 1
        api.campaign(folder / "curve.yaml", board, folder / name, seed=1, workers=workers)
    return folder


def stored(folder):
    summary = undated(json.loads((folder / "campaign.json").read_text()))
    return summary, {(p["from"], p["current"]): p for p in summary["trip_curves"][0]["points"]}


def summary_of(board, text):
    return on_paper(planned(text), TrialRunner(str(board), None, "lockstep", Path()), 1)[0]


def test_the_curve_has_the_times_of_the_replica(curves):
    summary, points = stored(curves / "usual")
    assert summary["outcome"] == "pass"
    assert [points.pop((state, 1.2))["trip_s"] for state in ("cold", "hot")] == [None, None]
    assert len(points) == 4
    for (state, current), point in points.items():
        expected = replica_time(current, (WARM_UP + 3.5) * (state == "hot"))
        assert point["trip_s"] == approx(expected, rel=0.02, abs=0.15)


def test_a_curve_above_the_limit_fails_and_is_worse(curves):
    summary, points = stored(curves / "slow")
    assert summary["outcome"] == "fail" and "800 % from hot" in summary["reasons"][0]
    assert (points["hot", 8]["trip_s"], points["hot", 8]["finding"]) == (None, "no_trip")
    done = rotortwin(curves, "compare", "usual", "slow")
    assert done.returncode == 1 and "no longer shown to protect" in done.stdout
    assert not compare_folders(curves / "slow", curves / "usual").curves.worse


def test_a_trip_in_the_warm_up_or_in_a_start_is_no_protection(curves):
    summary, points = stored(curves / "low")
    assert {p["finding"] for p in points.values() if p["from"] == "hot"} == {"nuisance_trip"}
    assert "tripped the healthy machine" in summary["reasons"][0]
    assert "starting current" in summary["reasons"][-1]


def test_a_curve_goes_on_where_it_stopped_and_a_point_can_be_repeated(curves, relays, tmp_path):
    again = shutil.copytree(curves / "usual", tmp_path / "again")
    *kept, last = (again / "trials.jsonl").read_text().splitlines(keepends=True)
    (again / "trials.jsonl").write_text("".join(kept))
    api.campaign(curves / "curve.yaml", relays["usual"], again, workers=1)
    assert stored(again) == stored(curves / "usual")
    assert (again / "trials.jsonl").read_text() == "".join([*kept, last])
    run = next(each for each in map(json.loads, kept[1:]) if each["tripped_after"])
    (again / "point.yaml").write_text(json.dumps(run["scenario"]))
    result = api.run(again / "point.yaml", relays["usual"], clock="lockstep")
    assert result.score.trips[0].seconds == run["tripped_after"]


def test_the_page_draws_the_points_with_no_trip(curves):
    with chromium() as browser:
        open_whole(browser, curves / "slow/report.html")
        drawn = set(browser.texts("#trip-curves .keys span"))
        assert "does not protect induction-1.1kw" in browser.texts("header #notes li")[0]
        assert rows_of(browser, "#demands")["protects"][-1] == "NOT MET"
    assert {"motor's limit from hot", "no trip from hot by then", "not protected"} <= drawn


def test_a_nuisance_trip_is_one_false_alarm_that_stands_and_hides_the_fault(relays):
    text = "healthy: 20 s\nrun_length: 10 s\nfaults: [{inject: overload, severity: 300 %, runs: 2}]"
    summary = summary_of(
        relays["low"],
        f"{TEST_SET}commission: 0.5 s\n{text}\nexpect: {{within: 1 s, max_window: 2 s}}",
    )
    healthy = summary["healthy"]
    assert (healthy["false_alarms"], healthy["nuisance_trips"]) == (2, 2)
    assert healthy["alarmed_share"] == approx((10.5 - LOW_TRIPS_AT) / 10, abs=0.04)
    assert summary["samples"][0]["caught"] == 0 and summary["runs_left_unexamined"] == 2
    assert summary["outcome"] == "fail"


def test_a_trip_during_commissioning_gets_its_cause(relays):
    text = "commission: 3 s\nhealthy: 3 s\nimmunity: sensor_drift\nsearch_runs: 2"
    summary = summary_of(relays["low"], TEST_SET + text)
    assert [cause["label"] for cause in summary["causes"]] == ["trip"]
    assert "in the lab too" in summary["causes"][0]["cause"]


def test_a_trip_beyond_the_site_limits_the_immunity_and_breaks_no_rule(relays):
    text = "commission: 0.5 s\nimmunity: sensor_drift\nsearch_runs: 2"
    summary = summary_of(relays["low"], TEST_SET + text)
    assert (summary["immunity"][0]["bears"], summary["outcome"]) == (None, "measured")


def test_a_fault_is_caught_by_its_name_or_in_its_trip_times(relays):
    assert 6 < replica_time(7.2) < 8
    times = [
        "trip_after: 6 s, trip_within: 8 s",
        "trip_within: 6 s",
        "trip_after: 8 s, trip_within: 9 s",
    ]
    faults = [f"{{inject: overload, severity: 720 %, runs: 1, {each}}}" for each in [*times, ""]]
    text = f"{TEST_SET}faults: [{', '.join(faults)}]\nexpect: {{within: 8 s}}"
    summary = summary_of(relays["usual"], text)
    assert [row["caught"] for row in summary["samples"]] == [1, 0, 0, 1]
    assert summary["outcome"] == "measured"


def test_a_jam_is_tripped_by_a_label_and_blocked_cooling_is_played(tmp_path):
    class Names(Relay):
        labels, delay = ("healthy", "locked_rotor"), math.inf

        def detect(self, rows):
            super().detect(rows)
            return self.labels[self.over > 0]

    faults = ["locked_rotor", "locked_rotor, trip_within: 1 s", "blocked_cooling, severity: 50 %"]
    text = "machine: induction-1.1kw\nsite: lab\nfaults:\n"
    text += "".join(f"- {{runs: 1, inject: {each}}}\n" for each in faults)
    with always_listening(Names()) as (url, _):
        (board := tmp_path / "board.yaml").write_text(f"port: {url}\ntrips: [locked_rotor]")
        summary = summary_of(board, text)
    assert [row["caught"] for row in summary["samples"]] == [1, 1, 0]
    assert summary["outcome"] == "measured"
