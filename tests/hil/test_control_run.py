"""Whole tests, control run included, of boards on a real socket."""

import shutil

import pytest
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.cli.app import app
from rotortwin.errors import InputError
from rotortwin.store.result_json import result_json
from tests.cli.command import result_in
from tests.hil.page_board import Honest, listening
from tests.hil.runs import broken_rules, write
from tests.hil.test_bad_boards_fail import says

OVERLOAD = """
machine: induction-1.1kw
duration: 6 s
timeline: [{at: 1..2 s, inject: overload, severity: 180 %}]
"""
COARSE = {"rate": 200, "window": 40, "period": 40}


def run_controlled(folder, board, text=OVERLOAD, **options):
    with listening(board) as url:
        return api.run(write(folder, text), url, clock="lockstep", **options)


def timer():
    return says(lambda time, _: "overload" if time > 2 else "healthy", **COARSE)


@pytest.mark.parametrize(
    "expect, broken", [("{}", "false_alarms"), ("{false_alarms: 3}", "alarm_without_fault")]
)
def test_a_timer_that_waits_for_the_end_of_the_range_fails(tmp_path, expect, broken):
    result = run_controlled(tmp_path, timer(), f"{OVERLOAD}expect: {expect}")
    assert (result.outcome, broken_rules(result)) == ("fail", {broken})
    assert "control run" in result.reasons[0]


def test_with_the_control_run_off_the_result_has_the_warning_of_check(tmp_path):
    result = run_controlled(
        tmp_path, timer(), OVERLOAD + "expect: {control: false}", out=tmp_path / "out"
    )
    with pytest.raises(InputError, match="has no control run"):
        api.rescore(tmp_path / "out", {"control": True})
    assert "laxer" in api.rescore(tmp_path / "out", {"within": "3 s"}).notes[-1]
    (warning,) = [note for note in result.notes if "timer could pass" in note]
    checked = CliRunner().invoke(app, ["check", str(tmp_path / "scenario.yaml")])
    assert result.outcome == "pass" and warning in " ".join(checked.output.split())


def test_the_control_run_is_kept_and_scored_again_and_cannot_be_lost_unnoticed(tmp_path):
    between_two_samples = OVERLOAD.replace("1..2 s", "1.397 s")
    run_controlled(tmp_path, Honest(**COARSE), between_two_samples, out=(out := tmp_path / "out"))
    stored, control = result_in(out), result_in(out / "control")
    assert stored["control"] == {"outcome": "pass", "false_alarms": 0, "healthy_shown_s": 6}
    assert (stored["outcome"], control["seed"], control["episodes"]) == ("pass", stored["seed"], [])
    assert result_json(api.rescore(out)) == stored
    strict = api.rescore(out, {"within": "1 ms"})
    assert "differs from the stored one, which is 'pass'" in strict.notes[-1]
    shutil.rmtree(out / "control")
    assert [reason.code for reason in api.rescore(out).reasons] == ["untested"]


@pytest.mark.parametrize("allowed, broken", [(0, {"resets"}), (2, set())])
def test_a_board_that_resets_itself_fails_unless_that_is_allowed(tmp_path, allowed, broken):
    class Watchdog(Honest):
        def answer(self, first, label):
            self.say(first, label)
            if first in (400, 800):
                self.session = None

    text = f"machine: induction-1.1kw\nduration: 6 s\nexpect: {{resets: {allowed}, no_answer: 9 %}}"
    result = run_controlled(tmp_path, Watchdog(**COARSE), text)
    assert (result.link.resets, broken_rules(result)) == (2, broken)


@pytest.mark.parametrize("bad_run, status", [(None, 0), (2, 1)])
def test_repeat_runs_more_seeds_and_passes_only_if_all_do(tmp_path, bad_run, status):
    sessions = []

    def by_the_run(*_):
        sessions.extend({board.session} - {*sessions})
        return "overload" if len(sessions) == bad_run else "healthy"

    board, scenario = says(by_the_run), write(tmp_path, "machine: induction-1.1kw\nduration: 0.5 s")
    with listening(board) as url:
        words = ["run", scenario, "--board", url, "--clock", "lockstep", "--repeat", 2, "--seed", 7]
        words += ["--out", tmp_path / "out", "--junit", tmp_path / "all.xml"]
        done = CliRunner().invoke(app, list(map(str, words)))
    assert done.exit_code == status, done.output
    assert sorted(result_in(each)["seed"] for each in tmp_path.glob("out/*/")) == [7, 8]
    assert "scenario [2]" in (tmp_path / "all.xml").read_text("utf-8")
    assert ("fail: scenario, seed 8" in done.output) == bool(status)
