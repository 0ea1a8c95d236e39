"""Good and bad firmware that cannot be changed, over real ports."""

import math
import re
import shutil
import subprocess
import time
from pathlib import Path
from unittest.mock import patch

import pytest

from rotortwin import api
from rotortwin.boards.attach import plan_board
from rotortwin.errors import InputError
from rotortwin.hil import plain_verdicts
from rotortwin.hil.conclusion import conclude
from rotortwin.hil.observe import Event, RunInfo
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.progress import LinkCounts, RunProgress
from rotortwin.scoring.timing import Timing
from rotortwin.store.result_json import result_json
from tests.boards.plain_runs import OVERLOAD, board_file, run_plain
from tests.boards.sketches import Simulink, Sketch
from tests.cli.command import result_in
from tests.hil.page_board import listening
from tests.hil.runs import broken_rules, write
from tests.scoring.given_verdicts import score_board, truth_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "plain_board"


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_example_that_knows_nothing_of_the_bench_is_scored_through_its_file(tmp_path):
    assert "rotortwin" not in (EXAMPLE / "detector.c").read_text("utf-8").lower()
    folder = shutil.copytree(EXAMPLE, tmp_path / "a folder")
    subprocess.run(["cc", "-O2", "-o", "detector", "detector.c", "-lm"], cwd=folder, check=True)
    files = folder / "scenario.yaml", folder / "board.yaml"
    api.run(*files, clock="lockstep", seed=1, out=tmp_path / "out")
    result = result_in(tmp_path / "out")
    assert result["outcome"] == "pass", result["reasons"]
    assert result_json(api.rescore(tmp_path / "out")) == result
    assert broken_rules(api.rescore(tmp_path / "out", {"deadline": "50 ms"})) == {"deadline"}
    assert [episode["identified"] for episode in result["episodes"]] == [True, True]
    assert (result["windows"]["accuracy"], result["windows"]["no_answer"]) == (1, 0)
    assert (result["link"]["frames_lost"], result["link"]["other_replies"]) == (None, 2)
    assert "normal current 2." in (tmp_path / "out" / "run.log").read_text("utf-8")


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_what_a_board_says_while_the_bench_prepares_is_no_verdict(tmp_path, clock):
    def hold_the_bench_up(update):
        if isinstance(update, RunInfo) and update.identity:
            time.sleep(0.2)  # the board repeats its boot text, which has a 1 in it

    options = {"clock": clock, "observers": [hold_the_bench_up]}
    sketch = Sketch(banner=b"calibrating\r\n" * 60 + Sketch.banner)  # more than one read
    result = run_plain(tmp_path, sketch, options, top="baud: 115200\ntrips: [overload]")
    assert not result.link.resets
    assert [trip.fault for trip in result.score.trips] == ["overload"], result.reasons


@pytest.mark.realtime
def test_a_text_board_passes_and_neither_its_boot_text_nor_its_echo_is_a_verdict(tmp_path):
    seen, sketch = [], Sketch(echo=True)
    words = {"start": "GO", "commission": "{begin: CAL, end: RUN}"}
    result = run_plain(tmp_path, sketch, {"observers": [seen.append]}, **words)
    assert result.outcome == "pass", result.reasons
    assert (sketch.heard[:2], sketch.heard[102], len(sketch.heard)) == (
        [b"GO", b"CAL"],
        b"RUN",
        1603,
    )
    assert all(re.fullmatch(rb"-?\d+\.\d{3}", line) for line in sketch.heard[103:])
    events = [(event.kind, event.text) for event in seen if isinstance(event, Event)]
    assert events[:2] == [("log", "boot"), ("log", "1")]
    verdicts = [text for kind, text in events if kind == "verdict"]
    assert verdicts == ["healthy", "overload", "healthy"]
    assert 1590 <= result.link.echoes <= 1600
    # "-40.000" and a newline, at ten bits a byte.
    assert result_json(result)["link"]["line_share"] == pytest.approx(8 * 10 * 1000 / 115_200)


@pytest.mark.realtime
def test_a_binary_board_passes_though_its_words_hold_the_header_and_terminator(tmp_path):
    binary = (
        "{type: uint16, header: S, terminator: E, byte_order: big, samples: 5, "
        "reply: {type: int16, words: 2, verdict: 2}}"
    )
    counts = {"send": "offset counts", "bits": 12, "ready": None, "boot": "0.1 s"}
    result = run_plain(tmp_path, Simulink(), binary=binary, **counts)
    assert result.outcome == "pass", result.reasons
    assert result.link.stray_bytes > 0
    assert result.link.line_share == pytest.approx(12 * 10 * 200 / 115_200)


@pytest.mark.realtime
def test_a_loopback_cannot_pass_on_the_thresholds_in_its_board_file(tmp_path):
    loopback = Sketch(echo=True, take=lambda _: None)
    by_torque = {"channels": "{torque: 40 N m}", "labels": "{..10: healthy, 10..: overload}"}
    result = run_plain(tmp_path, loopback, **by_torque)
    assert result.outcome == "fail"
    assert result.score.windows.no_answer == result.score.windows.due > 0


@pytest.mark.realtime
def test_a_living_board_that_reports_on_change_is_credited_to_the_end(tmp_path):
    with listening(sketch := Sketch(on_change=True)) as url:
        board = board_file(tmp_path, url, reports="on change")
        result = api.run(write(tmp_path, OVERLOAD), board, seed=1, out=tmp_path / "out")
    assert result_json(api.rescore(tmp_path / "out")) == result_in(tmp_path / "out")
    assert (result.outcome, result.score.windows.no_answer) == ("pass", 0), result.reasons
    assert sketch.samples > 1600  # it was given the fault again, and spoke


@pytest.mark.realtime
def test_a_board_that_reports_on_change_and_hangs_after_its_last_word_fails(tmp_path):
    result = run_plain(tmp_path, Sketch(on_change=True, dies_after=1220), reports="on change")
    assert (result.outcome, "no_answer" in broken_rules(result)) == ("fail", True)
    assert result.score.episodes[0].identified
    assert any("its silence was no answer" in note for note in result.notes)


@pytest.mark.realtime
def test_an_alive_word_lets_a_board_that_never_alarms_show_healthy_time(tmp_path):
    class Blinking(Sketch):
        def say(self, state):
            if self.samples % 400 == 0:
                self.write(b"up %d ms\n" % self.samples)

    healthy = {"scenario": "machine: induction-1.1kw\nduration: 0.7 s"}
    result = run_plain(tmp_path, Blinking(), healthy, reports="on change", alive="up * ms")
    assert result.outcome == "pass", result.reasons
    assert result.score.false_alarms.healthy_time == pytest.approx(0.7)


@pytest.mark.realtime
def test_a_ready_word_in_the_run_is_a_reset_and_a_latency_past_the_deadline_fails(tmp_path):
    class Rebooting(Sketch):
        def say(self, state):
            self.write(b"READY\n" * (self.samples == 600) + b"%d\n" % state)

    brief = "machine: induction-1.1kw\nduration: 0.7 s\nexpect: {deadline: 50 ms}"
    sketch = Rebooting()
    result = run_plain(tmp_path, sketch, {"scenario": brief}, start="GO")
    assert (result.link.resets, sketch.heard.count(b"GO")) == (1, 2)
    assert (result.outcome, broken_rules(result)) == ("fail", {"deadline", "resets"})


@pytest.mark.realtime
def test_no_ready_word_is_a_bench_error(tmp_path):
    result = run_plain(tmp_path, Sketch(banner=b"?\n"), {"hello_timeout": 0.2})
    assert result.outcome == "error"
    assert "did not say 'READY'" in result.reasons[0]


@pytest.mark.realtime
def test_a_range_in_the_wrong_unit_is_refused(tmp_path):
    result = run_plain(tmp_path, Sketch(), channels="{ia: 40 V}")
    assert result.outcome == "error"
    assert "range of ia in V" in result.reasons[0]


@pytest.mark.realtime
@pytest.mark.parametrize("dies_after, outcome", [(math.inf, "pass"), (700, "fail")])
def test_a_board_that_locks_up_in_a_right_alarm_fails(tmp_path, dies_after, outcome):
    lasting = OVERLOAD.replace(", for: 0.55 s", "").replace("1.6 s", "1 s")
    sketch = Sketch(on_change=True, dies_after=dies_after)
    with patch.object(plain_verdicts, "_LONGEST_PROBE", 500):
        result = run_plain(tmp_path, sketch, {"scenario": lasting}, reports="on change")
    assert (result.outcome, result.score.episodes[0].identified) == (outcome, True)
    assert broken_rules(result) <= {"stopped_answering"}


def test_in_lockstep_a_boards_answers_pace_its_samples(tmp_path):
    class Descheduled(Sketch):
        def say(self, state):
            time.sleep(0.5 * (self.samples == 600))
            super().say(state)

    prompt, late = (
        run_plain(tmp_path, sketch, {"clock": "lockstep"}) for sketch in (Sketch(), Descheduled())
    )
    assert (prompt.outcome, prompt.score) == ("pass", late.score)
    dead = run_plain(tmp_path, Sketch(dies_after=1400), {"clock": "lockstep", "ack_timeout": 0.2})
    assert {"stopped_answering", "no_answer"} <= broken_rules(dead)


def test_a_board_that_reports_on_change_is_refused_in_lockstep(tmp_path):
    with pytest.raises(InputError, match="cannot pace its samples"):
        run_plain(tmp_path, Sketch(), {"clock": "lockstep"}, reports="on change")


def test_a_sketch_that_speaks_before_its_first_window_is_full_passes_in_lockstep(tmp_path):
    healthy = {"clock": "lockstep", "scenario": "machine: induction-1.1kw\nduration: 1 s"}
    result = run_plain(tmp_path, Sketch(), healthy, window="500 ms", period="50 ms")
    assert (result.outcome, result.reasons) == ("pass", ())


@pytest.mark.parametrize("alive, broken", [("up", {"no_answer"}), (None, set())])
def test_a_control_run_excuses_silence_only_if_the_board_has_no_alive_word(tmp_path, alive, broken):
    board = plan_board(board_file(tmp_path, reports="on change", alive=alive)).board
    info = RunInfo("", None, 0, 0.1, 0, "realtime", Expect(), board, is_control=True)
    scorer = score_board(truth_of((0,)), lambda _: None, 0.2, finish=False)
    progress = RunProgress(200, 200, 0.2, Timing(), LinkCounts(), error=None)
    assert broken_rules(conclude(info, scorer, progress)) == broken
