"""The host and the Python board, where the 32 bits of the sample index and the counters run out."""

import socket
from dataclasses import replace

import pytest

from rotortwin.boards.endpoint import Endpoint
from rotortwin.hil.link.messages import Identity, VerdictMessage
from rotortwin.hil.session import Session
from tests.hil.runs import run_against

# At 10 kHz the index wraps at 429,496.7296 s, in the middle of this fault and of the hang.
SKIPPED_STEPS = 429_495_000
FIVE_DAYS = """
machine: dc-motor
duration: 429498 s
timeline:
  - {at: 429496 s, inject: overload, severity: 190 %, for: 1.5 s}
expect: {settle: 0.3 s, within: 0.6 s}
"""
UNPLUG = "link: [{at: 429496.65 s, inject: unplug, for: 0.1 s}]"


class Threshold(Endpoint):
    connection: socket.socket

    def __init__(self):
        labels = ("healthy", "overload")
        super().__init__(Identity("b", "1", (("torque", 0.0),), labels, 10_000, 1000, 1000))
        self.firsts, self.healthy_torque = [], None

    def judge(self, first, window):
        self.firsts.append(first)
        self.healthy_torque = self.healthy_torque or window.mean()
        yield VerdictMessage(first, len(window), int(window.mean() > 1.4 * self.healthy_torque))

    def serve(self, read, write):
        while data := read(65536):
            write(b"".join(self.feed(data)))


@pytest.fixture
def five_days_in(monkeypatch):
    """Put a session where it would be after the skipped steps, which would take hours to play."""
    start_message = Session.start_message

    def skip_and_start(session):
        if not session.player.step:
            session.step = session.player.step = SKIPPED_STEPS
            session.stream.sent = session.stream._cut = 10 * SKIPPED_STEPS
            session.scorer.answers.closed = session.grid.count(session.stream.sent)
        return start_message(session)

    monkeypatch.setattr(Session, "start_message", skip_and_start)


@pytest.mark.parametrize("link, excused", [("", 0), (UNPLUG, 2)])
def test_a_run_is_scored_across_the_wrap_of_the_index(tmp_path, five_days_in, link, excused):
    board = Threshold()
    result = run_against(tmp_path, board, FIVE_DAYS + link)
    windows = result.score.windows
    assert (result.outcome, windows.due, windows.excused) == ("pass", 30 - excused, excused)
    assert windows.correct == windows.judged and not windows.no_answer
    assert (board.firsts[0], board.firsts[-1]) == (4_294_950_000, 4_294_979_000 - 2**32)


def test_frames_are_counted_across_the_wrap_of_the_boards_counter(tmp_path, monkeypatch):
    nearly = 2**32 - 10
    board, start_message = Threshold(), Session.start_message
    board.begin = lambda: setattr(board, "_frames", nearly - 3)

    def count_and_start(session):
        session.link._counts = replace(session.link._counts, frames_sent=nearly)
        return start_message(session)

    monkeypatch.setattr(Session, "start_message", count_and_start)
    link = run_against(tmp_path, board, "machine: dc-motor\nduration: 3 s").link
    assert link.frames_sent > 2**32
    assert (link.frames_lost, link.frames_unconfirmed) == (3, 0)
