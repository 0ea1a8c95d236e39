"""The clocks, the link, and who is blamed for what."""

import os
import socket
import struct
import sys
import threading
import time
from dataclasses import replace

import pytest

from rotortwin.hil.link import connection
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.transport import ThreadTransport
from rotortwin.hil.observe import Event, Result, RunInfo
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from tests.boards.processes import behind_a_pty, behind_a_socket
from tests.hil import page_board
from tests.hil.page_board import LOG, SAMPLES, START, Honest
from tests.hil.runs import BRIEF, TWO_FAULTS, broken_rules, run_against, write
from tests.service.page_parts import state_after


def words_heard(board):
    return b"".join(payload[5:] for kind, payload in board.heard if kind == SAMPLES)


def test_two_lockstep_runs_with_one_seed_give_the_same_samples_and_scores(tmp_path):
    boards = [Honest() for _ in range(3)]
    first, again, other = (
        run_against(tmp_path, board, seed=seed)
        for board, seed in zip(boards, (5, 5, 6), strict=True)
    )
    assert words_heard(boards[0]) == words_heard(boards[1]) != words_heard(boards[2])
    assert len(words_heard(boards[0])) == 20_000 * 6
    assert first.score == again.score != other.score


@pytest.mark.realtime
def test_both_clocks_send_the_same_samples(tmp_path):
    realtime, lockstep = Honest(), Honest()
    result = run_against(tmp_path, realtime, BRIEF, clock="realtime")
    run_against(tmp_path, lockstep, BRIEF)
    assert words_heard(realtime) == words_heard(lockstep)
    assert result.timing.steps == sum(result.timing.histogram) == 2000


def test_nothing_but_the_samples_depends_on_the_scenario_or_the_seed(tmp_path):
    def shape(board):
        """What the board heard, less the samples, the session and repeated questions."""
        cut = {SAMPLES: lambda p: (p[:5], len(p)), START: lambda p: p[4:]}
        return list(dict.fromkeys((kind, cut.get(kind, bytes)(p)) for kind, p in board.heard))

    faulty, healthy = Honest(), Honest()
    run_against(tmp_path, faulty, seed=1)
    run_against(tmp_path, healthy, TWO_FAULTS.partition("  - {at: 1.5 s")[0], seed=2)
    assert shape(faulty) == shape(healthy)


def test_in_lockstep_no_sample_is_sent_beyond_the_next_due_window(tmp_path):
    board = Honest(rate=10_000, window=1003, period=997, max_rows=300)
    run_against(tmp_path, board, BRIEF)
    sent, at_syncs = 0, set()
    for kind, payload in board.heard:
        sent += (len(payload) - 5) // 6 * (kind == SAMPLES)
        at_syncs |= {sent} if kind == page_board.SYNC else set()
    assert at_syncs == {*range(1003, 20_000, 997), 20_000}


@pytest.mark.parametrize("threads", [False, True])
@pytest.mark.parametrize("behind", [behind_a_pty, behind_a_socket])
def test_a_process_is_reached_by_each_kind_of_port(tmp_path, monkeypatch, behind, threads):
    if behind is behind_a_pty and os.name != "posix":
        pytest.skip("this system has no pseudo-terminals")
    if threads:
        monkeypatch.setattr(connection, "connect", ThreadTransport)
    with behind([sys.executable, page_board.__file__]) as url:
        scenario = load_scenario(write(tmp_path, BRIEF))
        result = run(scenario, Board("test", "port", url), RunOptions("lockstep", seed=1))
    assert result.outcome == "pass"
    assert result.score == run_against(tmp_path, Honest(), BRIEF).score


@pytest.mark.parametrize(
    "asks, cause",
    [
        ({"rate": 10_000, "channels": ("ia", "ib", "ic", "va", "vb")}, "is set to 921600"),
        ({"rate": 20_000}, "has only 10000 Hz"),
        ({"channels": ("ia", "ibb")}, "Did you mean 'ib'?"),
        ({"labels": ("healthy", "no_answer")}, "not 'no_answer'"),
        ({"labels": ("Healthy",)}, "not 'Healthy'"),
        ({"period": 0}, "its period is 0"),
        ({"bits": 24}, "24 bits"),
        ({"version": 2}, "speaks protocol 2"),
    ],
)
def test_a_board_that_cannot_be_served_is_a_bench_error(tmp_path, asks, cause):
    result = run_against(tmp_path, Honest(**asks), BRIEF, hello_timeout=0.5)
    assert result.outcome == "error"
    assert cause in result.reasons[0]


def test_no_answer_to_the_hello_is_a_bench_error(tmp_path):
    result = run_against(tmp_path, Honest(hear=lambda *_: None), BRIEF, hello_timeout=0.3)
    assert result.outcome == "error"
    assert "nothing came in 0.3 s" in result.reasons[0]


class Unplugged(Honest):
    def answer(self, first, label):
        self.say(first, self.wrong if first == 300 else label)
        if first == 1000:
            self.connection.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("threads", [False, True])
@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_a_port_that_vanishes_is_a_bench_error(tmp_path, monkeypatch, clock, threads):
    if threads:
        monkeypatch.setattr(connection, "connect", ThreadTransport)
    result = run_against(tmp_path, Unplugged(wrong="healthy"), BRIEF, clock=clock)
    assert result.outcome == "error"
    assert "vanished" in result.reasons[0]
    assert result.score.windows.no_answer == 0


def test_a_failure_that_is_already_certain_outranks_a_later_error(tmp_path):
    result = run_against(tmp_path, Unplugged(wrong="overload"), BRIEF)
    assert result.outcome == "fail"
    assert broken_rules(result) == {"false_alarms"}
    assert "vanished" in result.reasons[-1]


def test_an_interrupted_run_is_an_error(tmp_path):
    stop = threading.Event()
    observers = [lambda update: isinstance(update, Event) and update.time > 2 and stop.set()]
    result = run_against(tmp_path, Honest(), stop=stop, observers=observers)
    assert (result.outcome, result.reasons) == ("error", ("the run was interrupted.",))
    assert 2000 < result.timing.steps < 7000


def test_frames_that_the_board_loses_are_counted_and_held_against_it(tmp_path):
    class Lossy(Honest):
        def hear(self, kind, payload):
            if kind != SAMPLES or struct.unpack_from("<I", payload)[0] % 2000 != 1000:
                super().hear(kind, payload)

    result = run_against(tmp_path, Lossy())
    assert (result.outcome, broken_rules(result)) == ("fail", {"no_answer"})
    assert result.link.frames_lost == result.score.windows.no_answer == 10


def test_a_board_that_resets_is_greeted_again_and_loses_only_what_it_missed(tmp_path):
    class Resetting(Honest):
        def answer(self, first, label):
            if first == 10_000:
                self.session = None
                self.write(b"rst:0x1 (POWERON_RESET),boot:0x13\r\n")
            else:
                self.say(first, label)

    result = run_against(tmp_path, Resetting())
    assert result.link.resets == 1
    assert result.link.frames_damaged == 1
    assert result.score.windows.no_answer == 1
    assert all(episode.identified for episode in result.score.episodes)


def test_a_board_that_hangs_in_lockstep_fails_unless_it_is_waited_for(tmp_path):
    class AtABreakpoint(Honest):
        def answer(self, first, label):
            time.sleep(0.8 * (first == 1000))
            self.say(first, label)

    hung = run_against(tmp_path, AtABreakpoint(), BRIEF, ack_timeout=0.2)
    assert (hung.outcome, hung.reasons[0]) == ("fail", "The board stopped answering at 1.1 s.")
    assert run_against(tmp_path, AtABreakpoint(), BRIEF, ack_timeout=float("inf")).outcome == "pass"


def test_observers_get_the_run_its_events_its_last_counts_and_its_result(tmp_path):
    class Chatty(Honest):
        def answer(self, first, label):
            if first == 0:
                self.send(LOG, b"first window")
            self.say(first, label, severity=1.7 if label == "overload" else float("nan"))

    seen = []
    result = run_against(tmp_path, Chatty(full_scale=4.0), BRIEF, observers=[seen.append])
    assert isinstance(seen[0], RunInfo) and isinstance(seen[-1], Result)
    assert state_after(seen[:-1]).snapshot.score == result.score
    assert replace(seen[1], identity=None) == seen[0]
    events = [(e.kind, e.text) for e in seen if isinstance(e, Event)]
    assert [text for kind, text in events if kind == "truth"] == ["healthy", "overload", "healthy"]
    assert ("log", "first window") in events
    assert result.link.clipped_samples > 0
    assert result.link.longest_compute == 40e-6
    assert result.score.episodes[0].severity_estimate == pytest.approx(1.7)
