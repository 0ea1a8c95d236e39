"""A host that stalls, or keeps a virtual board from running."""

import math
import struct
import time

import pytest

from rotortwin.hil.link.board import Board, ResetControl
from rotortwin.hil.observe import Snapshot
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from tests.hil.page_board import SAMPLES, Honest, Slow, listening
from tests.hil.runs import BRIEF, run_against, write
from tests.hil.test_run import words_heard


def stall_once(seconds, at=0.3):
    stalls = [seconds]

    def observer(update):
        if isinstance(update, Snapshot) and update.time > at and stalls:
            time.sleep(stalls.pop())

    return [observer]


@pytest.mark.realtime
def test_a_stall_pauses_machine_time_and_is_counted_with_no_sample_skipped(tmp_path):
    board = Honest()
    result = run_against(tmp_path, board, BRIEF, clock="realtime", observers=stall_once(0.26, 1.5))
    assert result.outcome == "pass", result.reasons
    assert result.timing.stalls >= 1 and result.timing.paused > 0.24
    assert len(words_heard(board)) == 2000 * 6


@pytest.mark.realtime
def test_a_board_that_was_in_time_only_by_the_pause_does_not_pass(tmp_path):
    class Thinking(Honest):
        def answer(self, first, label):
            time.sleep(0.6 * (first == 200))
            self.say(first, label)

    stall = stall_once(0.7, at=0.31)
    result = run_against(tmp_path, Thinking(), BRIEF, clock="realtime", observers=stall)
    assert [reason.code for reason in result.reasons] == ["host_late"]
    assert "Without that pause" in result.reasons[0]


@pytest.mark.realtime
def test_a_buffer_that_overflows_after_a_stall_is_not_the_boards_failure(tmp_path):
    class SmallBuffer(Honest):
        """Loses the first frame that follows the stall."""

        lose_at = math.inf

        def hear(self, kind, payload):
            if kind != SAMPLES or struct.unpack_from("<I", payload)[0] < self.lose_at:
                return super().hear(kind, payload)
            self.lose_at = math.inf

    board, stalls = SmallBuffer(), [0.11]

    def stall(update):
        if isinstance(update, Snapshot) and update.time > 0.3 and stalls:
            board.lose_at = round(1000 * update.time) + 2
            time.sleep(stalls.pop())

    result = run_against(tmp_path, board, BRIEF, clock="realtime", observers=[stall])
    assert (result.outcome, result.link.frames_lost) == ("error", 1)
    assert "just after the host had stalled" in result.reasons[0]


@pytest.mark.realtime
@pytest.mark.parametrize(
    "timing, cause", [("{max_stall: 50 ms}", "stalled"), ("{late_steps: 0.1 %}", "late")]
)
def test_a_host_beyond_the_scenarios_limits_is_a_bench_error(tmp_path, timing, cause):
    text = f"{BRIEF}timing: {timing}"
    result = run_against(tmp_path, Honest(), text, clock="realtime", observers=stall_once(0.06))
    assert result.outcome == "error"
    assert cause in result.reasons[0]
    assert result.timing.max_lateness >= 0.059


class RunQueue(ResetControl):
    """Stands in for the kernel's count of how long a process has waited for a processor."""

    def __init__(self, share):
        self._share = share

    def time_starved(self):
        return self._share * time.monotonic()


def run_starved(folder, board, starved, clock, kind="exec"):
    with listening(board) as url:
        attached = Board("test", kind, url, control=RunQueue(starved))
        options = RunOptions(clock, seed=1, ack_timeout=0.2)
        return run(load_scenario(write(folder, BRIEF)), attached, options)


@pytest.mark.parametrize(
    "starved, kind, outcome", [(1, "exec", "pass"), (0, "exec", "fail"), (0, "builtin", "error")]
)
def test_lockstep_waits_for_a_starved_program_and_not_for_a_hung_one(
    tmp_path, starved, kind, outcome
):
    class Absent(Honest):
        def answer(self, first, label):
            time.sleep(0.6 * (first == 1000))
            self.say(first, label)

    assert run_starved(tmp_path, Absent(), starved, "lockstep", kind).outcome == outcome


@pytest.mark.realtime
def test_verdicts_that_a_starved_program_gives_too_late_are_a_bench_error(tmp_path):
    result = run_starved(tmp_path, Slow(latency=0.7), 1, "realtime")
    assert [reason.code for reason in result.reasons] == ["starved"]
