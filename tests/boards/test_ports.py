"""A port's settings, and the message for each cause of a port that does not work."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import serial
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.cli.app import app
from rotortwin.hil.link import port_errors
from rotortwin.hil.observe import Snapshot
from rotortwin.store.result_json import result_json
from tests.boards.plain_runs import run_on
from tests.boards.usb_board import UsbBoard
from tests.cli.command import COMMAND, result_in
from tests.hil.link_runs import Hardy, posix
from tests.hil.page_board import Honest, listening
from tests.hil.runs import BRIEF, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
# Root may open anything, unless it gives up its capabilities.
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if IS_ROOT else []


def lockstep(folder, board, **options):
    return run_on(folder, board, BRIEF, clock="lockstep", **options)


def file_with(folder, port, keys):
    return str(write(folder, f"port: {port}\n{keys}", "board.yaml"))


@posix
@pytest.mark.parametrize("stop_bits", [1, 2])
def test_stop_bits_reach_the_line_and_its_budget(tmp_path, monkeypatch, stop_bits):
    import termios

    with UsbBoard(tmp_path).plugged_in(monkeypatch) as port:
        result = lockstep(tmp_path, file_with(tmp_path, port, f"stop_bits: {stop_bits}"))
        line = os.open(port, os.O_RDONLY | os.O_NOCTTY)
        flags = termios.tcgetattr(line)[2]
        os.close(line)
    assert (result.outcome, bool(flags & termios.CSTOPB)) == ("pass", stop_bits == 2)
    # A sample of 6 bytes and 13 around it, each millisecond.
    assert result.link.line_share == pytest.approx(19_000 * (9 + stop_bits) / 921_600)


def test_samples_that_fit_only_with_one_stop_bit_are_refused_with_two(tmp_path):
    def outcome(stop_bits):
        with listening(Honest()) as url:
            return lockstep(tmp_path, file_with(tmp_path, url, f"baud: 76800\n{stop_bits}"))

    assert outcome("").outcome == "pass"
    assert "baud with two stop bits" in outcome("stop_bits: 2").reasons[0]


@pytest.mark.parametrize("emulator", [False, True])
def test_an_emulator_on_a_port_is_never_taken_for_hardware(tmp_path, emulator):
    with listening(Honest()) as url:
        file = file_with(tmp_path, url, f"emulator: {emulator}")
        api.run(write(tmp_path, BRIEF), file, clock="lockstep", out=tmp_path / "run")
    result = result_in(tmp_path / "run")
    assert (result["outcome"], result["board"]["virtual"]) == ("pass", emulator)
    assert any("no real hardware" in note for note in result["notes"]) == emulator
    assert ('virtual="true"' in (tmp_path / "run" / "metrics.prom").read_text("utf-8")) == emulator
    assert result_json(api.rescore(tmp_path / "run")) == result


class SlowToBoot(Hardy):
    up_at = None

    def hear(self, kind, payload):
        self.up_at = self.up_at or time.monotonic() + 0.9
        if time.monotonic() > self.up_at:
            super().hear(kind, payload)


@pytest.mark.realtime
def test_a_slow_boot_is_named_and_its_cure_works(tmp_path):
    with listening(SlowToBoot()) as url:
        reason = lockstep(tmp_path, url, hello_timeout=0.3).reasons[0]
    assert "boots slowly" in reason and "--hello-timeout" in reason
    with listening(SlowToBoot()) as url:
        found = CliRunner().invoke(app, ["doctor", "--board", url, "--timeout", "0.5"]).exception
    assert "it boots slowly, and had answered after" in str(found)
    cure = str(found).split("'")[1]
    with listening(SlowToBoot()) as url:
        assert (
            lockstep(tmp_path, file_with(tmp_path, url, cure), hello_timeout=0.3).outcome == "pass"
        )


@posix
@pytest.mark.realtime
def test_a_slow_boot_on_a_port_that_ignores_its_baud_rate_is_no_wrong_rate(tmp_path, monkeypatch):
    with UsbBoard(tmp_path, SlowToBoot, ids=(None, None)).plugged_in(monkeypatch) as port:
        found = CliRunner().invoke(app, ["doctor", "--board", port, "--timeout", "0.2"]).exception
    assert "it boots slowly" in str(found)


def holding(stack, port, *command):
    """As screen or minicom, it heeds no lock."""
    with open(port, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NOCTTY)) as line:
        process = subprocess.Popen(command, stdin=line, stdout=subprocess.DEVNULL)
    stack.enter_context(process)
    stack.callback(process.kill)
    return f"(process {process.pid})"


MONITOR = (
    sys.executable,
    "-c",
    "import os, select\nwhile select.select([0], [], []): os.read(0, 999)",
)


@linux
def test_a_program_that_only_holds_the_port_is_named_only_if_replies_are_missing(
    tmp_path, monkeypatch
):
    with (board := UsbBoard(tmp_path)).plugged_in(monkeypatch) as port, ExitStack() as stack:
        named = holding(stack, port, "sleep", "60")
        assert lockstep(tmp_path, port).outcome == "pass"
        monkeypatch.setattr(Hardy, "detect", lambda *_: "healthy")
        assert lockstep(tmp_path, port).outcome == "fail"
        assert f"sleep {named} has it open" in CliRunner().invoke(app, ["doctor"]).output
        monkeypatch.setattr(Hardy, "answer", lambda *_: None)
        incomplete = api.run(write(tmp_path, BRIEF), port, clock="lockstep", out=tmp_path / "run")
        board.in_bootloader = True
        silent = lockstep(tmp_path, port, hello_timeout=0.2)
    for result in (incomplete, silent):
        assert result.outcome == "error" and named in result.reasons[0]
    assert api.rescore(tmp_path / "run").reasons == incomplete.reasons


@linux
def test_what_a_second_reader_takes_in_the_run_is_not_held_against_the_board(tmp_path, monkeypatch):
    named = []

    def join_in(update):
        if isinstance(update, Snapshot) and not named:
            named.append(holding(stack, port, *MONITOR))
            time.sleep(0.3)

    with UsbBoard(tmp_path).plugged_in(monkeypatch) as port, ExitStack() as stack:
        result = lockstep(tmp_path, port, observers=[join_in], ack_timeout=0.2)
    # A run from which it happened to take nothing is as good as any.
    assert result.outcome == "pass" or (result.outcome == "error" and named[0] in result.reasons[0])


@posix
def test_a_reader_that_the_system_does_not_show_is_known_by_the_bytes_it_takes(
    tmp_path, monkeypatch
):
    def read_second(descriptor, size, read=os.read):
        if os.isatty(descriptor):
            read(descriptor, 4096)
        return read(descriptor, size)

    with UsbBoard(tmp_path).plugged_in(monkeypatch) as port:
        monkeypatch.setattr(os, "read", read_second)
        result = lockstep(tmp_path, port)
    assert result.outcome == "error" and "another program reads" in result.reasons[0]


@posix
def test_a_port_that_another_bench_has_locked_is_named_as_in_use(tmp_path, monkeypatch):
    with UsbBoard(tmp_path).plugged_in(monkeypatch) as port, serial.Serial(port, exclusive=True):
        assert "another program is using it. Close it" in lockstep(tmp_path, port).reasons[0]


@pytest.mark.parametrize(
    "error, cause",
    [
        ("PermissionError(13, 'Zugriff verweigert', None, 5)", "another program is using it"),
        ("FileNotFoundError(2, 'Das System kann...', None, 2)", "there is no such port"),
    ],
)
def test_the_refusals_of_windows_are_understood_in_any_language(error, cause):
    """In the words of pyserial's serialwin32.py."""
    raised = serial.SerialException(f"could not open port 'COM5': {error}")
    assert cause in str(port_errors.refusal("COM5", raised))


@linux
def test_a_port_in_a_folder_that_may_not_be_entered_is_refused_in_words(tmp_path):
    (folder := tmp_path / "locked").mkdir(mode=0)
    command = [*UNPRIVILEGED, *COMMAND, "doctor", "--board", str(folder / "tty")]
    done = subprocess.run(command, capture_output=True, text=True)
    folder.chmod(0o700)
    assert (done.returncode, done.stderr) == (3, f"cannot open {command[-1]}: Permission denied.\n")


@linux
def test_a_missing_permission_is_named_with_its_cure(tmp_path):
    from rotortwin.hil.link.posix import pseudo_terminal

    with pseudo_terminal() as (_, port):
        command, cure = (
            [*UNPRIVILEGED, *COMMAND, "doctor", "--board", port],
            f"sudo chmod a+rw {port}",
        )
        if IS_ROOT:
            shutil.chown(port, "nobody", "dialout")
            cure = "sudo usermod -aG dialout"
        Path(port).chmod(0o060)
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 3 and "no permission" in done.stderr and cure in done.stderr


@posix
@pytest.mark.parametrize(
    "ids, title, advice",
    [
        ((0x303A, 0x1001), "an ESP32's own USB-Serial/JTAG", "not its UART0"),
        ((0x0403, 0xA6D0), "a C2000 LaunchPad's XDS100v2", "boot from flash"),
    ],
)
def test_doctor_knows_a_board_by_its_usb_ids(tmp_path, monkeypatch, ids, title, advice):
    silent = UsbBoard(tmp_path, lambda: Hardy(hear=lambda *_: None), ids=ids)
    with silent.plugged_in(monkeypatch) as port:
        assert title in CliRunner().invoke(app, ["doctor"]).output
        done = CliRunner().invoke(app, ["doctor", "--board", port, "--timeout", "0.1"])
    assert title in done.output and advice in str(done.exception)
