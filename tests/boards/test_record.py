"""`rotortwin record`, with a board written from docs/reference/boards/protocol.md."""

import asyncio
import os
import signal
import struct
import time

import numpy as np
import pytest
from typer.testing import CliRunner

from rotortwin.boards.capture_file import column_names
from rotortwin.boards.recorder import Recorder
from rotortwin.cli.app import app
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.link.board import Board
from rotortwin.scenarios.recording_file import read_recording
from tests.boards.usb_board import UsbBoard
from tests.cli.command import started
from tests.hil.link_runs import posix
from tests.hil.page_board import HELLO, STOP, Honest, listening, text

RECORD, SOURCE, CAPTURE = 0x06, 0x86, 0x87


class Clamp(Honest):
    """Two 12-bit channels at 2 kHz. Sample n reads n and 4000 - n, in frames of 100."""

    start = 2**32 - 250
    frames_to_send = range(10)

    def index_of(self, frame):
        return self.start + 100 * frame

    def hear(self, kind, payload):
        self.heard.append(kind)
        if kind in (HELLO, RECORD):
            channels = text("ia") + struct.pack("<ff", 0.5, 2048)
            channels += text("ib") + struct.pack("<ff", -0.25, 0)
            head = struct.pack("<fBB", 2000, 12, 1) + text("clamp") + text("1.0")
            self.send(SOURCE, head + b"\2" + channels)
        if kind == RECORD and self.heard.count(RECORD) == 1:
            for frame in self.frames_to_send:
                counts = np.arange(100 * frame, 100 * frame + 100)
                words = np.column_stack([counts, 4000 - counts]).astype("<u2").tobytes()
                self.send(CAPTURE, struct.pack("<I", self.index_of(frame) % 2**32) + words)


def expected(first, end):
    counts = np.arange(first, end)
    return np.column_stack([(counts - 2048) * 0.5, (4000 - counts) * -0.25])


def record(path, board, *options):
    with listening(board) as url:
        return CliRunner().invoke(app, ["record", "--board", url, "-o", str(path), *options])


def test_a_recording_reads_back_in_si_units_across_the_wrap_of_the_index(tmp_path):
    done = record(
        tmp_path / "a.csv", board := Clamp(), "--duration", "0.43 s", "--label", "healthy"
    )
    assert done.exit_code == 0, done.exception
    recording = read_recording(tmp_path / "a.csv")
    assert (recording.names, recording.rate) == (("ia", "ib"), 2000)
    assert set(recording.labels) == {"healthy"}
    np.testing.assert_array_equal(recording.samples, expected(0, 860))
    assert "at an end of the ADC's range: 1." in done.output
    assert board.heard[-1] == STOP


@pytest.mark.parametrize(
    "changes, mark",
    [
        ({"frames_to_send": [0, 1, *range(3, 20)]}, "100 samples were lost"),
        (
            {
                "frames_to_send": [0, 1, *range(3, 20)],
                "index_of": lambda n: 100 * (n - 3 * (n > 2)),
            },
            "the board reset",
        ),
    ],
)
def test_a_gap_is_marked_and_is_never_read_as_a_signal(tmp_path, changes, mark):
    done = record(tmp_path / "a.csv", Clamp(**changes), "--duration", "0.5 s")
    assert f"at 0.1000 s {mark}" in str(done.exception)
    assert f"# gap: {mark}" in (tmp_path / "a.csv").read_text()
    for options in ({}, {"rate": 2000, "channels": ["ib"]}):
        with pytest.raises(InputError, match=r"a\.csv:203: .* cannot have gaps"):
            read_recording(tmp_path / "a.csv", **options)
    longest = read_recording(tmp_path / "a-unbroken.csv").samples
    assert len(longest) >= 500
    np.testing.assert_array_equal(longest, expected(300, 300 + len(longest)))


def test_a_board_that_falls_silent_is_an_error_and_its_samples_are_kept(tmp_path):
    done = record(tmp_path / "a.csv", Clamp(), "--timeout", "0.4")
    assert "no samples for 0.4 s" in str(done.exception)
    assert len(read_recording(tmp_path / "a.csv").samples) == 1000


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals")
def test_ctrl_c_ends_a_recording_and_keeps_it(tmp_path):
    path = tmp_path / "a.csv"
    with listening(Clamp()) as url:
        process = started(tmp_path, "record", "--board", url, "-o", path, "--timeout", 60)
        while process.poll() is None and not (path.exists() and "\n0.4995," in path.read_text()):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert (process.returncode, errors) == (0, "")
    assert "Wrote 1000 samples" in output
    np.testing.assert_array_equal(read_recording(path).samples, expected(0, 1000))


def test_a_file_is_not_replaced_unasked_nor_by_a_board_that_cannot_record(tmp_path):
    (path := tmp_path / "a.csv").write_text("mine")
    assert "--force" in str(record(path, Clamp()).exception)
    with listening(Honest()) as url, pytest.raises(BenchError, match="offers no samples"):
        asyncio.run(Recorder(path, timeout=0.3).record(Board("test", "port", url)))
    assert path.read_text() == "mine"


def test_a_boards_channel_names_stay_plain_names():
    given = ["Ia", "ia", "=1+2", "t", "x,y\nz", "gap_mm", "i_a"]
    assert column_names(given) == ["ia", "ia_2", "ch3", "ch4", "x_y_z", "gapmm", "i_a"]
    assert column_names(["accel_v", "accel_h"]) == ["accel_v", "accel_h"]  # no volts or henries


@posix
def test_a_recording_goes_on_through_each_reset_that_takes_its_port_away(tmp_path, monkeypatch):
    class Resetting(Clamp):
        def hear(self, kind, payload):
            super().hear(kind, payload)
            if self.heard.count(RECORD) == 3 and board.resets < 3:
                board.button.touch()

    recorder = Recorder(tmp_path / "a.csv", timeout=1.5)
    recorder.on_progress = lambda _: recorder.saved.samples == 4000 and recorder.stop.set()
    with (board := UsbBoard(tmp_path, Resetting, gone_for=0.3)).plugged_in(monkeypatch) as port:
        asyncio.run(recorder.record(Board("test", "port", port)))
    assert (recorder.saved.samples, len(recorder.saved.gaps)) == (4000, 3)
