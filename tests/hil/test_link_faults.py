"""Runs with link faults: what is counted, what is excused, and who is blamed."""

import shlex
import struct
import sys

import pytest

from rotortwin import api
from rotortwin.errors import InputError
from rotortwin.store.result_json import result_json
from tests.boards.plain_runs import board_file, run_on
from tests.cli.command import result_in, rotortwin
from tests.firmware.platforms import need
from tests.hil import link_trials, page_board
from tests.hil.link_runs import (
    RESET,
    UNPLUG,
    Hardy,
    Wedged,
    both_clocks,
    posix,
    run_linked,
    scenario_with,
)
from tests.hil.page_board import ACK, SYNC, listening
from tests.hil.runs import broken_rules, write


@both_clocks
def test_a_pulled_cable_costs_its_own_samples_and_windows_and_nothing_more(tmp_path, clock):
    board = Hardy()
    result = run_linked(tmp_path, board, UNPLUG, clock=clock)
    link, windows, heard = result.link, result.score.windows, board.samples_heard()
    assert (result.outcome, windows.excused, windows.due, windows.no_answer) == ("pass", 3, 22, 0)
    assert sum(len(payload) - 5 for payload in heard) == 6 * (2500 - 300)
    assert (link.frames_received, link.frames_unconfirmed) == (len(heard), 0)
    assert link.frames_lost == link.frames_destroyed == link.frames_sent - len(heard)


@both_clocks
def test_a_hang_loses_no_sample_and_its_late_verdicts_are_not_held_against_the_board(
    tmp_path, clock
):
    board = Hardy()
    entries = ("at: 0 s, inject: pacing, for: 2.5 s", "at: 0.8 s, inject: hang, for: 0.7 s")
    result = run_linked(tmp_path, board, *entries, clock=clock)
    assert (result.outcome, result.link.frames_lost) == ("pass", 0)
    assert sum(len(payload) - 5 for payload in board.samples_heard()) == 6 * 2500
    # In real time the line then needs 0.18 s to catch up.
    assert result.score.windows.excused == {"lockstep": 7, "realtime": 9}[clock]


def test_a_reply_latency_is_added_to_the_delay(tmp_path):
    prompt = run_linked(tmp_path, Hardy(), "at: 0 s, inject: pacing, for: 2.5 s")
    delayed = run_linked(tmp_path, Hardy(), "at: 0 s, inject: latency, for: 2.5 s")
    assert delayed.score.episodes[0].delay == pytest.approx(prompt.score.episodes[0].delay + 0.016)


@pytest.mark.parametrize(
    "fault",
    [
        "unplug/from_board",
        "bit_errors/from_board, rate: 5 %",
        "dropped_bytes/from_board, rate: 50 %",
    ],
)
def test_damaged_replies_neither_cost_a_right_verdict_nor_hide_a_wrong_one(tmp_path, fault):
    class Jumpy(Hardy):
        def answer(self, first, label):
            self.say(first, "overload" if first == 500 else label)

    entry = f"at: 0 s, inject: {fault}, for: 2.5 s"
    good, bad = run_linked(tmp_path, Hardy(), entry), run_linked(tmp_path, Jumpy(), entry)
    assert (good.outcome, good.score.windows.excused, good.score.windows.due) == ("pass", 0, 25)
    assert good.link.verdicts_destroyed >= 24
    assert (bad.outcome, broken_rules(bad)) == ("fail", {"false_alarms"})


def test_the_same_seed_gives_the_same_damage_and_score(tmp_path):
    noise = "at: 0..1 s, inject: bit_errors, rate: 300 ppm, for: 1 s"
    boards = Hardy(), Hardy()
    first, again = (run_linked(tmp_path, board, noise) for board in boards)
    assert boards[0].samples_heard() == boards[1].samples_heard()
    assert first.score == again.score and first.score.windows.excused > 0


@pytest.mark.parametrize("fault", ["unplug, for: 0.25 s", "bit_errors, rate: 1 %, for: 0.3 s"])
def test_a_link_fault_with_no_window_after_it_is_an_error_and_never_a_pass(tmp_path, fault):
    result = run_linked(tmp_path, Wedged(), f"at: 2.2 s, inject: {fault}")
    assert result.outcome == "error" and "recovery was not tested" in result.reasons[0]


@pytest.mark.parametrize("fault", ["unplug", "reset"])
def test_a_link_fault_after_the_last_window_is_an_error_and_never_a_pass(tmp_path, fault):
    result = run_linked(tmp_path, Hardy(period=275), f"at: 2.35 s, inject: {fault}, for: 0.1 s")
    assert result.outcome == "error" and "recovery was not tested" in result.reasons[0]


def test_noise_may_last_to_the_end_if_the_board_has_recovered_from_it_before(tmp_path):
    burst = "at: 0.3 s, inject: dropped_bytes, rate: 0.1 %, for: 2.2 s"
    assert run_linked(tmp_path, Hardy(), burst).outcome == "pass"
    assert run_linked(tmp_path, Wedged(), burst).outcome == "fail"


def test_a_pass_that_is_owed_to_the_stopped_clock_says_so(tmp_path):
    def notes(length):
        path = write(tmp_path, scenario_with(f"at: 1.3 s, inject: unplug, for: {length} s"))
        with listening(Hardy()) as url:
            result = api.run(path, url, clock="lockstep", seed=1, out=tmp_path / f"{length}")
        assert result.outcome == "pass"
        return " ".join(api.rescore(tmp_path / f"{length}", {"within": "0.35 s"}).notes)

    assert "only because link faults, a stop or a start held the clock for 0.3 s" in notes(0.3)
    assert "in time only" not in notes(0.1)


@both_clocks
def test_a_board_that_a_gap_wedges_fails(tmp_path, clock):
    result = run_linked(tmp_path, Wedged(), "at: 2.2 s, inject: unplug, for: 0.1 s", clock=clock)
    assert result.outcome == "fail"
    assert any("did not recover" in reason and "2.4 s" in reason for reason in result.reasons)


def test_noise_that_hides_a_whole_fault_is_an_error_and_never_a_pass(tmp_path):
    result = run_linked(tmp_path, Hardy(), "at: 1.45 s, inject: bit_errors, rate: 1 %, for: 0.7 s")
    assert result.outcome == "error"
    assert "left no window of overload at 1.3 s" in result.reasons[0]


class Shirker(Hardy):
    """Gives no verdict for a while, and tries an excuse."""

    def hear(self, kind, payload):
        if kind == SYNC:
            return self.send(ACK, payload + struct.pack("<II", *self.claim()))
        return super().hear(kind, payload)

    def claim(self):
        return self.frames, 0

    def answer(self, first, label):
        if 800 <= first < 1100:
            return self.excuse()
        return self.say(first, label)

    def excuse(self):
        pass


@pytest.mark.parametrize("claim", [(0, 999), (10**6, 0)])
def test_a_board_gains_nothing_by_lying_about_its_losses(tmp_path, claim):
    result = run_linked(tmp_path, Shirker(claim=lambda: claim), UNPLUG)
    assert result.outcome == "fail"
    assert result.score == run_linked(tmp_path, Shirker(), UNPLUG).score
    assert (result.score.windows.excused, result.score.windows.no_answer) == (3, 3)
    assert result.link.frames_lost >= result.link.frames_destroyed == 6
    assert result.link.frames_unconfirmed == 0


@both_clocks
def test_a_board_gains_nothing_by_faking_resets(tmp_path, clock):
    """Each is answered by a START, and these would jam a paced line if they waited in it."""
    board = Shirker()
    board.excuse = lambda: [board.identify() for _ in range(100)]
    result = run_linked(
        tmp_path, board, "at: 0 s, inject: pacing, for: 2.5 s", clock=clock, baud=230_400
    )
    assert (result.outcome, result.score.windows.excused) == ("fail", 0)
    assert result.score.windows.no_answer >= 3 and result.link.resets


def test_a_fault_that_cannot_be_done_to_this_board_is_refused_beforehand(tmp_path):
    with pytest.raises(InputError, match="cannot reset"):
        run_on(tmp_path, str(tmp_path / "port"), scenario_with(RESET))
    with pytest.raises(InputError, match="need the wire protocol"):
        run_on(tmp_path, board_file(tmp_path, tmp_path / "port"), scenario_with(UNPLUG))


def test_the_built_in_example_shows_everywhere_and_scores_the_same_again(tmp_path):
    need("cc")
    options = ["--board", "native:som", "--clock", "lockstep", "--seed", 1, "--out", "run"]
    done = rotortwin(tmp_path, "run", "som-bad-cable", *options)
    folder = tmp_path / "run"
    written = result_in(folder)
    assert (done.returncode, written["outcome"]) == (0, "pass")
    assert written["link"]["frames_lost"] == written["link"]["frames_destroyed"] > 0
    assert result_json(api.rescore(folder)) == written
    kinds = [fault["kind"] for fault in written["link_faults"]]
    log, page = ((folder / name).read_text("utf-8") for name in ("run.log", "report.html"))
    assert len(kinds) == 8
    for shown in (done.stdout, log, page):
        assert all(kind in shown for kind in kinds)
        assert f"{written['windows']['excused']} windows" in shown


@pytest.mark.realtime
def test_a_real_time_run_scores_the_same_again(tmp_path):
    board = f"exec:{shlex.join([sys.executable, page_board.__file__])}"
    entries = ("at: 0.3 s, inject: reset, for: 0.8 s", "at: 1.4 s, inject: hang, for: 0.1 s")
    result = api.run(write(tmp_path, scenario_with(*entries)), board, out=tmp_path / "run")
    assert result.score.windows.excused >= 9
    assert result_json(api.rescore(tmp_path / "run")) == result_in(tmp_path / "run")


@posix
@pytest.mark.parametrize(
    "seed, clock",
    # With seed 352, a frame loses nothing but its delimiter.
    [*((seed, "lockstep") for seed in (*range(24), 352)), (1, "realtime"), (2, "realtime")],
)
def test_on_a_pty_the_benchs_account_is_that_of_a_tap_on_the_cable(seed, clock):
    need("cc")
    _, counts, wrong = link_trials.run_trial(link_trials.trial_of(seed, clock))
    assert not wrong and counts["verdicts"]
