"""A board that floods the port, or never reads, fails. It grows no memory and stops no clock."""

import itertools
import os
import struct
import sys
import tracemalloc
from pathlib import Path

import pytest

from rotortwin.hil.link import connection
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.transport import MAX_BACKLOG, ThreadTransport
from rotortwin.hil.observe import Event
from rotortwin.hil.publisher import MAX_LOG_LINES
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from tests.boards.plain_runs import board_file, run_on
from tests.boards.processes import behind_a_pty
from tests.hil.page_board import LOG, READY, VERDICT, Honest, pack
from tests.hil.runs import BRIEF, run_against, write

posix = pytest.mark.skipif(os.name != "posix", reason="it needs pseudo-terminals")

SHORT = "machine: induction-1.1kw\nduration: 1.4 s\nexpect: {deadline: 0.2 s, settle: 0.1 s}\n"
LATENCY = "link: [{at: 0 s, inject: latency, delay: 0.15 s, for: 1.4 s}]"
A_VERDICT = pack(VERDICT, struct.pack("<IIBffI", 0, 100, 0, 1, 0, 0))


def flooding(protocol, flood):
    program = Path(__file__).with_name("flooding_board.py")
    return behind_a_pty([sys.executable, str(program), protocol, flood.hex()])


def wire_run(folder, flood, text=SHORT):
    with flooding("wire", flood) as url:
        board = Board("test", "port", url, 3_000_000)
        return run(load_scenario(write(folder, text)), board, RunOptions(seed=1))


def plain_run(folder, flood, **terms):
    with flooding("plain", flood) as url:
        return run_on(folder, board_file(folder, url, "baud: 6000000", **terms), SHORT)


def binary_run(folder, flood):
    words = "{type: double, samples: 10, reply: {type: uint8}}"
    channels = "{ia: 40 A, ib: 40 A, ic: 40 A}"
    terms = {"rate": "10 kHz", "channels": channels, "binary": words, "ready": None, "boot": "0 s"}
    return plain_run(folder, flood, **terms)


def assert_failed_on_time(result):
    """A stall of a quarter of a second would have ended the run early, with that reason."""
    assert (result.outcome, result.timing.steps) == ("fail", 1400)
    assert not any("stalled" in reason for reason in result.reasons)


@posix
@pytest.mark.realtime
@pytest.mark.parametrize(
    "flood, text", [(b"x\0", SHORT), (A_VERDICT, SHORT + LATENCY)], ids=["noise", "verdicts"]
)
def test_a_flood_does_not_stall_the_clock(tmp_path, flood, text):
    assert_failed_on_time(wire_run(tmp_path, flood, text))


@posix
@pytest.mark.realtime
def test_nor_does_it_on_a_port_that_needs_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "connect", ThreadTransport)
    assert_failed_on_time(wire_run(tmp_path, A_VERDICT))


@posix
@pytest.mark.realtime
def test_nor_does_a_plain_boards(tmp_path):
    result = plain_run(tmp_path, b"0\n")
    assert_failed_on_time(result)
    assert "The board flooded the port with verdicts." in result.reasons


@posix
@pytest.mark.realtime
@pytest.mark.parametrize("a_run, step_bytes", [(wire_run, 240), (binary_run, 240)])
def test_frames_for_a_board_that_never_reads_are_dropped_beyond_a_limit(
    tmp_path, a_run, step_bytes
):
    result = a_run(tmp_path, b"")
    assert_failed_on_time(result)
    kept = 1 - result.link.frames_refused / result.link.frames_sent
    assert kept * 1400 * step_bytes < MAX_BACKLOG + 32_768  # the pty holds some too


def bursting(pieces):
    """Return an honest board that sends all these before its verdict at 1 s."""

    class Board(Honest):
        def answer(self, first, label):
            for piece in pieces if first == 1000 else ():
                self.write(piece)
            self.say(first, label)

    return Board()


def test_bytes_that_never_end_a_frame_are_not_kept(tmp_path):
    run_against(tmp_path, Honest(), BRIEF)  # so that no import or compilation is measured
    board = bursting(itertools.chain(itertools.repeat(b"x" * 10_000, 500), [b"\0"]))
    tracemalloc.start()
    try:
        result = run_against(tmp_path, board, BRIEF, ack_timeout=60)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.outcome, result.link.frames_damaged) == ("pass", 1)
    assert peak < 2_500_000


def test_only_so_many_verdicts_log_lines_and_resets_are_kept(tmp_path):
    board, pages, seen = Honest(), [], []
    board.write = (a_reset := []).append
    board.identify()
    a_reset = b"".join([*a_reset, pack(READY, bytes(4))])
    board = bursting([A_VERDICT * 15_000, pack(LOG, b"hi") * 15_000, a_reset * 500])
    options = {"keep": pages.append, "observers": [seen.append], "ack_timeout": 60}
    result = run_against(tmp_path, board, BRIEF, **options)
    kinds = [each.kind for each in seen if isinstance(each, Event)]
    assert kinds.count("log") == MAX_LOG_LINES and kinds.count("reset") < 110
    assert sum(len(page.heard) for page in pages) < 10_500
    assert [reason.code for reason in result.reasons] == ["protocol", "resets"]
    assert result.reasons[0] == "The board kept resetting."
