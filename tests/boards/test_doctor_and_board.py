"""`rotortwin doctor` and `rotortwin board`."""

import os
import re
import select
import signal
import struct
import threading
import time
from contextlib import contextmanager, suppress

import pytest
import serial
from typer.testing import CliRunner

from rotortwin.cli.app import app
from rotortwin.errors import BenchError
from tests.boards.plain_runs import board_file, run_on
from tests.boards.sketches import Sketch
from tests.cli.command import started
from tests.hil.page_board import SAMPLES, Honest, listening
from tests.hil.runs import BRIEF

posix = pytest.mark.skipif(os.name != "posix", reason="this system has no pseudo-terminals")


def doctor(board, timeout=2):
    options = ["--board", board, "--seconds", "0.3", "--timeout", str(timeout)]
    return CliRunner().invoke(app, ["doctor", *options])


def test_a_healthy_board_shows_its_hello_budget_round_trip_and_no_loss():
    with listening(Honest()) as url:
        done = doctor(url)
    assert done.exit_code == 0, done.output
    # A sample of 6 bytes and 13 around it, each millisecond.
    budget = f"{(6 + 13) * 10 * 1000 / 921_600:.0%} of 921600 baud"
    for fact in ("honest, firmware 1.0", budget, "0 of 300 frames", "3 of 3 due"):
        assert fact in done.output
    assert re.search(r"round trip +\d+\.\d\d ms", done.output)


def test_lost_frames_are_counted_and_fail_the_check():
    class Lossy(Honest):
        def hear(self, kind, payload):
            if kind != SAMPLES or struct.unpack_from("<I", payload)[0] % 30:
                super().hear(kind, payload)

    with listening(Lossy()) as url:
        done = doctor(url)
    assert (done.exit_code, "10 of 300 frames" in done.output) == (1, True)


def test_a_plain_board_shows_its_verdicts_and_that_loss_is_not_known(tmp_path):
    with listening(Sketch()) as url:
        done = doctor(board_file(tmp_path, url))
    assert done.exit_code == 0, done.output
    assert "6 of 6 due" in done.output and "not known" in done.output


ON_CHANGE = {"reports": "on change", "ready": None, "boot": "0.1 s"}


def test_a_board_that_reports_on_change_is_not_called_healthy_if_nothing_came(tmp_path):
    with listening(Sketch(banner=b"", dies_after=0)) as url:
        done = doctor(board_file(tmp_path, url, **ON_CHANGE))
    assert isinstance(done.exception, BenchError) and "nothing came" in str(done.exception)


@pytest.mark.parametrize(
    "words, changes, finding",
    [
        (b"\xfe\x80\x98", {}, "the baud is wrong"),
        (b"up\n", {"alive": "up"}, "The link is healthy"),
        (b"0\n", {}, "The link is healthy"),
        (b"READY\n", {"ready": "READY"}, "It reset"),
    ],
)
def test_a_board_that_reports_on_change_must_be_understood_and_not_reset(
    tmp_path, words, changes, finding
):
    sketch = Sketch(say=lambda _: sketch.write(words))
    with listening(sketch) as url:
        done = doctor(board_file(tmp_path, url, **ON_CHANGE | changes))
    assert (finding in done.output, done.exit_code) == (True, "healthy" not in finding), done.output


@pytest.mark.parametrize(
    "reply, cause",
    [
        (lambda data: b"", "Is this the right port"),
        (lambda data: data, "TX is wired to RX"),
        (lambda data: b"temp=21\r\n", "under 'plain'"),
        (lambda data: b"rst:0x1,boot:0x3\r\nwaiting for download\r\n", "in its bootloader"),
        (lambda data: b"\xfe\x80\x98\x00\xe6", "baud rates differ"),
    ],
)
def test_no_answer_gets_its_likely_cause(reply, cause):
    class Other:
        def serve(self, read, write):
            while data := read(4096):
                write(reply(data))

    with listening(Other()) as url:
        done = doctor(url, timeout=0.3)
    assert isinstance(done.exception, BenchError) and cause in str(done.exception)


def test_a_missing_port_is_shown_beside_those_that_exist(tmp_path):
    error = str(doctor(str(tmp_path / "ttyUSB9")).exception)
    assert "cannot open" in error and "erial port" in error


@posix
def test_a_board_at_another_baud_rate_is_found_though_opening_its_port_restarts_it(monkeypatch):
    import termios

    from rotortwin.hil.link.posix import pseudo_terminal

    opened, open_port = [], serial.Serial.open

    def open_and_restart(port):
        opened.append(time.monotonic())
        open_port(port)

    class At115200(Honest):
        def hear(self, kind, payload):
            booted = time.monotonic() > opened[-1] + 0.6
            if booted and termios.tcgetattr(end)[4] == termios.B115200:
                super().hear(kind, payload)

    def serve():
        with suppress(ValueError):  # the port was closed between two reads
            At115200().serve(end.read, end.write)

    monkeypatch.setattr(serial.Serial, "open", open_and_restart)
    with pseudo_terminal() as (end, path):
        threading.Thread(target=serve, daemon=True).start()
        assert "Give --baud 115200" in str(doctor(path).exception)


@contextmanager
def null_modem():
    """Yield two ports, joined as by a cable."""
    from rotortwin.hil.link.posix import pseudo_terminal

    def carry():
        with suppress(OSError, ValueError):
            while True:
                for end in select.select([one, two], [], [], 0.05)[0]:
                    (two if end is one else one).write(end.read(4096))

    with pseudo_terminal() as (one, first), pseudo_terminal() as (two, second):
        threading.Thread(target=carry, daemon=True).start()
        yield first, second


@posix
def test_a_model_served_on_a_port_answers_run_after_run_until_ctrl_c(tmp_path):
    scenario = BRIEF.replace("0.8 s}", "1 s}").replace("2 s\n", "3 s\n")
    # On a port it gets a real board's 5 s, which a busy computer may not give its process.
    patient = {"clock": "lockstep", "hello_timeout": 60, "ack_timeout": 60}
    with null_modem() as (bench_end, board_end):
        process = started(tmp_path, "board", "som", "--port", board_end)
        try:
            assert "Serving som" in process.stdout.readline()
            first, again = (run_on(tmp_path, bench_end, scenario, **patient) for _ in "12")
        finally:
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate()
    assert (first.outcome, first.reasons, again.reasons) == ("pass", (), ())
    assert (first.info.identity.name, again.score) == ("som", first.score)
    assert (process.returncode, errors, output.count("A run has begun")) == (0, "", 2)
