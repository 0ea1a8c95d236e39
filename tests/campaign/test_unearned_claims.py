"""Firmware that a campaign or a comparison must not flatter."""

import json
import os
import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from rotortwin.campaign.folder import run_campaign
from rotortwin.cli.app import app
from rotortwin.errors import BenchError
from rotortwin.scenarios.dry_run import truth_of_seed
from tests.campaign.on_paper import Threshold, flagged, on_paper, planned
from tests.hil import page_board
from tests.hil.page_board import Honest, listening
from tests.hil.runs import write

SHARP = Threshold(0.05, 0.001, alarm_chance=0)
HEALTHY = "machine: induction-1.1kw\nhealthy: 3 s"


def test_an_alarm_that_never_ends_is_worse_than_three_short_ones():
    quiet = on_paper(planned("machine: dc-motor\nhealthy: 10 min"), SHARP, 1)[1]
    flickers = {key: replace(r, false_alarms=3, alarmed_time=0.3) for key, r in quiet.items()}
    stuck = {key: replace(r, false_alarms=1, alarmed_time=52.0) for key, r in quiet.items()}
    assert (flagged(flickers, stuck), flagged(stuck, flickers)) == (True, False)


def test_one_reset_is_worse_with_no_statistics_and_both_outcomes_are_shown(tmp_path):
    class Watchdog(Honest):
        def answer(self, first, label):
            self.say(first, label)
            self.session = None if first == 1000 else self.session

    def compare(*names):
        return CliRunner().invoke(app, ["compare", *(str(tmp_path / name) for name in names)])

    for name, board in (("old", Honest()), ("new", Watchdog())):
        with listening(board) as url:
            summary = run_campaign(planned(HEALTHY), [url], tmp_path / name, seed=1)
    assert (summary["outcome"], summary["board_resets"]) == ("fail", 1)
    worse = compare("old", "new")
    assert worse.exit_code == 1 and "WORSE, by breaking a rule" in worse.output
    assert "old campaign: MEASURED" in worse.output and "new campaign: FAIL" in worse.output
    assert compare("new", "old").exit_code == compare("new", "new").exit_code == 0

    head, run = (log := tmp_path / "old" / "trials.jsonl").read_text().splitlines()
    as_in_0_1_0 = {
        k: v for k, v in json.loads(run).items() if k not in ("resets", "misconduct_codes")
    }
    log.write_text(f"{head}\n{json.dumps(as_in_0_1_0)}\n")
    unknown = compare("old", "new")
    assert unknown.exit_code == 0 and "did not count" in unknown.output


@pytest.mark.parametrize("blind, missed", [((0.2, 1), 0.25), ((0.12, 0.2), 0.15), ((1, 1), None)])
def test_a_detection_limit_also_tries_the_middle_and_the_top_of_its_range(blind, missed):
    def detector(trial):
        faults = truth_of_seed(trial.scenario, trial.seed).episodes
        is_blind = faults and blind[0] < faults[0].severity < blind[1]
        return (Threshold(9, alarm_chance=0) if is_blind else SHARP)(trial)

    text = "machine: dc-motor\nfaults: [{inject: armature_short, search: 2..25 %}]\n"
    campaign = planned(text + "expect: {detection_limit: {armature_short: 8 %}}")
    summary = on_paper(campaign, detector, 1)[0]
    assert summary["limits"][0]["limit"] < 0.06
    assert summary["limits"][0]["missed_above"] == pytest.approx([missed] * bool(missed), rel=0.1)
    assert summary["outcome"] == ("fail" if missed else "pass")


@pytest.mark.skipif(os.name != "posix", reason="it needs a shell")
def test_a_program_that_is_rebuilt_during_a_campaign_ends_it(tmp_path):
    program = (
        f'#!/bin/sh\necho "# rebuilt" >> "$0"\nexec "{sys.executable}" "{page_board.__file__}"\n'
    )
    (path := write(tmp_path, program, "detector")).chmod(0o755)
    with pytest.raises(BenchError, match="changed during the campaign"):
        run_campaign(planned(HEALTHY), [f"exec:{path}"], tmp_path / "out", workers=1)
    assert len((tmp_path / "out" / "trials.jsonl").read_text().splitlines()) == 1
