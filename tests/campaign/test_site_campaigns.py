"""Immunity, the causes of false alarms, long windows and recordings, on boards of known figures."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rotortwin import api
from rotortwin.campaign.folder import compare_folders
from rotortwin.campaign.studies import OutOfTime, steps_of
from rotortwin.campaign.trials import TrialRunner
from rotortwin.errors import InputError
from rotortwin.scenarios.player import Player
from tests.campaign.on_paper import Threshold, on_paper, planned
from tests.campaign.test_boards_on_ports import always_listening
from tests.hil.page_board import Honest
from tests.hil.runs import write

COMMISSIONED = "machine: dc-motor\ncommission: 0.2 s\n"
QUICK = "\nexpect: {within: 0.4 s, settle: 0.1 s, max_window: 0.2 s, max_period: 0.2 s}"


class Voltmeter(Honest):
    """Alarms while the DC motor's supply is more than `limit` off its rated voltage."""

    channels, rate, window, period, limit = ("voltage",), 100, 20, 20, 0.045
    labels, full_scale = ("healthy", "undervoltage"), 0.0
    rated = api.load_machine("dc-motor").nameplate.voltage

    def detect(self, rows):
        return self.labels[int(abs(np.median(rows) / self.rated - 1) > self.limit)]


def summary_of(board, text):
    with always_listening(board) as (url, _):
        return on_paper(planned(text), TrialRunner(url, None, "lockstep", Path()), 1)[0]


def test_a_threshold_tolerates_the_band_just_inside_it_and_its_alarms_are_blamed_on_the_voltage():
    text = COMMISSIONED + "immunity: voltage\nhealthy: 40 s\nrun_length: 2 s\nsearch_runs: 2"
    text += "\nsite: {sensor_drift: 0 %}"  # which would share the blame for a reading at the limit
    summary = summary_of(Voltmeter(), text + QUICK)
    assert [row["bears"] for row in summary["immunity"]] == ["97..103 %"]
    assert len(summary["causes"]) == summary["healthy"]["false_alarms"] > 0
    assert {cause["cause"] for cause in summary["causes"]} == {"voltage"}


def test_an_alarm_that_needs_no_disturbance_is_blamed_on_none():
    text = COMMISSIONED + "immunity: dips\nhealthy: 6 s\nrun_length: 3 s\nsearch_runs: 2"
    summary = summary_of(Voltmeter(limit=-1), text + QUICK)
    assert [cause["disturbances"] for cause in summary["causes"]] == [[], []]
    assert "in the lab too" in summary["causes"][0]["cause"]
    assert summary["immunity"][0]["bears"] is None


def test_an_alarm_that_does_not_come_again_gets_no_cause():
    class Once(Voltmeter):
        verdicts = 0

        def detect(self, rows):
            self.verdicts += 1
            return self.labels[self.verdicts == 8]

    campaign = planned("machine: dc-motor\ncommission: 0.2 s\nimmunity: dips\nhealthy: 3 s" + QUICK)
    with always_listening(Once()) as (url, _):
        runner = TrialRunner(url, None, "lockstep", Path())
        summary, _ = on_paper(replace(campaign, studies=campaign.studies[:1]), runner, 1)
    assert [cause["cause"][:9] for cause in summary["causes"]] == ["not known"]


@pytest.mark.parametrize("runs", [3, 25, 30, 45])
def test_a_search_that_is_cut_short_claims_nothing_for_a_board_that_catches_nothing(runs):
    campaign = planned(
        "machine: dc-motor\nfaults: [{inject: armature_short, search: 2..25 %}]\nsearch_runs: 4"
    )
    steps, blind = (
        steps_of(campaign, campaign.studies[0], 1),
        Threshold(threshold=9, alarm_chance=0),
    )
    with pytest.raises(StopIteration) as finished:
        batch = next(steps)
        while (runs := runs - len(batch)) >= 0:
            batch = steps.send(list(map(blind, batch)))
        steps.throw(OutOfTime(list(map(blind, batch[:runs]))))
    assert (finished.value.value.limit, finished.value.value.candidate) == (None, None)


def test_a_campaign_says_where_its_site_is_not_the_whole_plant():
    text = "machine: induction-1.1kw\nsite: {dips: none}\n"
    text += "faults: [{inject: undervoltage, severity: 4 %}]"
    steady, narrowed = planned(text).cautions
    assert "holds its dips steady" in steady and "narrowed to 98..105 %" in narrowed


def test_a_search_begins_at_the_edge_of_the_sites_band():
    text = "machine: induction-1.1kw\nfaults: [{inject: overvoltage, search: 1..20 %}]\n"
    firsts = [planned(text + site).studies[0].levels[0] for site in ("", "site: lab")]
    assert firsts == ["5.1 %", "1.02 %"]


def test_the_scenario_that_is_kept_with_an_immunity_run_repeats_it(tmp_path):
    campaign = planned("machine: induction-1.1kw\ncommission: 1 s\nimmunity: all")
    assert len(campaign.studies) == 11
    for study in campaign.studies:
        trial = campaign.immunity_trial(study, 2, "search", 1, 7)
        again = api.load_scenario(write(tmp_path, json.dumps(trial.written)))
        first, second = (
            list(Player(each, trial.seed).blocks(3500)) for each in (trial.scenario, again)
        )
        assert np.array_equal(first[-1][0], second[-1][0]), study.disturbance


def test_a_board_with_a_window_of_80_s_is_measured_like_any_other():
    summary = summary_of(
        Voltmeter(rate=1, window=80, period=20, limit=0.12),
        """
machine: dc-motor
faults: [{inject: undervoltage, severity: 25 %, runs: 3}]
healthy: 5 min
expect: {within: 70 s, max_window: 80 s, max_period: 20 s}
""",
    )
    [row] = summary["samples"]
    # A median turns when half of its window has.
    assert row["caught"] == 3 and 39 <= row["median_delay_s"] <= 62
    assert summary["healthy"]["shown_s"] > 200 and not summary["reasons"]


@api.detector(
    channels=["ia"], rate="100 Hz", window="0.2 s", period="0.1 s", labels=["healthy", "overload"]
)
def over_five(window):
    return "overload" if window.mean() > 5 else "healthy"


def recording(folder, name, *stretches):
    rows = [f"{current},{label}" for current, label in stretches for _ in range(300)]
    lines = [f"{n / 100},{row}" for n, row in enumerate(rows)]
    return write(folder, "\n".join(["t (s),ia,label", *lines]), name)


def test_labelled_recordings_count_each_fault_and_their_healthy_time(tmp_path):
    recording(tmp_path, "a.csv", (1, "healthy"), (9, "overload"), (1, "healthy"), (8, "overload"))
    recording(tmp_path, "b.csv", (2, "healthy"), (4, "overload"))
    recording(tmp_path, "c.csv", (2, "healthy"), (6, "healthy"))
    file = write(tmp_path, "recordings: '*.csv'\nexpect: {recall: 30 %}", "c.yaml")
    summary = api.campaign(file, over_five, tmp_path / "out", workers=1)
    recorded = summary["recorded"]
    assert [(row["kind"], row["caught"], row["runs"]) for row in recorded["samples"]] == [
        ("overload", 2, 3)
    ]
    assert (recorded["healthy"]["false_alarms"], recorded["failed"]) == (1, ["b.csv", "c.csv"])
    assert [reason.partition(":")[0] for reason in summary["reasons"]] == ["recall", "false_alarms"]


def test_two_sites_are_neither_mixed_in_a_folder_nor_compared(tmp_path):
    text = "machine: dc-motor\nhealthy: 3 s\nseed: 1\n"
    plant, lab = (
        write(tmp_path, text, "plant.yaml"),
        write(tmp_path, text + "site: lab", "lab.yaml"),
    )
    for file in (plant, lab):
        api.campaign(file, "builtin:som-dc", tmp_path / file.stem, workers=1)
    with pytest.raises(InputError, match="write 'site: lab'"):
        api.campaign(plant, "builtin:som-dc", tmp_path / "lab")
    with pytest.raises(InputError, match="'site: lab' and the new one 'site: plant'"):
        compare_folders(tmp_path / "lab", tmp_path / "plant")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("machine: dc-motor\nimmunity: [voltge]\ncommission: 1 s", "Did you mean 'voltage'?"),
        ("machine: dc-motor\nimmunity: supply_unbalance\ncommission: 1 s", "no disturbance"),
        ("machine: dc-motor\nimmunity: all", "needs a 'commission'"),
        ("machine: dc-motor\nsteps: {load: [10 %, 20 %]}\nhealthy: 1 min", "not a list"),
        ("machine: dc-motor\nrun_length: 1 s\nhealthy: 1 min", "no verdict"),
        ("seed: 1\nhealthy: 1 min", "'machine' is missing"),
        ("seed: 1\nrecordings: nothing/*.csv", "no file matches"),
    ],
)
def test_a_bad_key_names_its_line_and_cause(text, cause):
    with pytest.raises(InputError) as raised:
        planned(text)
    assert "paper.yaml:2: " in str(raised.value) and cause in str(raised.value)
