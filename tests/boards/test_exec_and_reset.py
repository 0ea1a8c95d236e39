"""A user's own program as the board, and the reset before a run."""

import os
import shlex
import sys
from types import SimpleNamespace

import pytest
import serial
import serial.rfc2217

from rotortwin.boards import program
from rotortwin.boards.attach import plan_board
from rotortwin.boards.process_port import free_socket
from rotortwin.errors import InputError
from tests.boards.plain_runs import run_on
from tests.hil import page_board
from tests.hil.page_board import Honest, listening
from tests.hil.runs import BRIEF, write

posix = pytest.mark.skipif(os.name != "posix", reason="it needs a POSIX system")
PYTHON = shlex.quote(sys.executable)

CRASHING = f"""
import os, runpy, sys
Honest = runpy.run_path({page_board.__file__!r})["Honest"]
class Crashing(Honest):
    def answer(self, first, label):
        self.say(first, label)
        if first == int(sys.argv[1]):
            os._exit(int(sys.argv[2]))
Crashing().serve(lambda size: os.read(0, size), lambda data: os.write(1, data))
"""


def lockstep(folder, board):
    return run_on(folder, board, BRIEF, clock="lockstep")


@pytest.mark.parametrize("portable", [False, True])
def test_a_program_is_a_board_and_its_crash_is_its_own_failure(tmp_path, monkeypatch, portable):
    if portable:
        monkeypatch.setattr(program, "free_port", free_socket)
    command = f"exec:{PYTHON} {shlex.quote(str(write(tmp_path, CRASHING, 'my board.py')))}"
    result = lockstep(tmp_path, f"{command} -1 0")
    assert (result.outcome, result.info.board.kind) == ("pass", "exec")

    result = lockstep(tmp_path, f"{command} 300 0")
    assert result.outcome == "fail"
    assert "The board's program ended with exit code 0." in result.reasons
    assert result.score.windows.no_answer >= 16

    # Every verdict is in, and it fails all the same.
    result = lockstep(tmp_path, f"{command} 1900 7")
    assert result.outcome == "fail"
    assert "The board's program ended with exit code 7." in result.reasons


@posix
def test_a_program_that_dies_before_its_hello_is_a_bench_error(tmp_path):
    result = lockstep(tmp_path, "exec:sh -c 'kill -SEGV $$'")
    assert result.outcome == "error"
    assert "ended with signal 11 (Segmentation fault" in result.reasons[0]


@posix
@pytest.mark.parametrize(
    "command, cause",
    [
        ("", "expected a command"),
        ("./missing --config a.yaml", "there is no program './missing'"),
        ("'open", "a quote is not closed"),
        ("./notes", "not executable"),
        ("tool", "Write ./tool"),
    ],
)
def test_a_command_that_cannot_run_is_bad_input(tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "", "notes")
    write(tmp_path, "", "tool").chmod(0o755)
    with pytest.raises(InputError, match=cause):
        plan_board(f"exec:{command}")


@pytest.mark.parametrize("names_the_port", [False, True])
def test_a_reset_command_runs_in_the_files_folder_before_the_run(tmp_path, names_the_port):
    write(tmp_path, "import sys; open('resets', 'a').write(sys.argv[1])", "reset.py")
    argument = "{port}" if names_the_port else "x"

    class AfterReset(Honest):
        def identify(self):
            self.name = (tmp_path / "resets").read_text()
            super().identify()

    with listening(AfterReset()) as url:
        text = f"port: {url}\nreset:\n  command: [{sys.executable!r}, reset.py, '{argument}']"
        result = lockstep(tmp_path, str(write(tmp_path, text, "board.yaml")))
    assert (result.outcome, result.info.identity.name) == ("pass", url if names_the_port else "x")


def test_a_reset_command_that_fails_is_a_bench_error(tmp_path):
    write(tmp_path, "raise SystemExit('no probe found')", "reset.py")
    with listening(Honest()) as url:
        text = f"port: {url}\nreset:\n  command: [{sys.executable!r}, reset.py]"
        result = lockstep(tmp_path, str(write(tmp_path, text, "board.yaml")))
    assert result.outcome == "error"
    assert "exit code 1. no probe found" in result.reasons[0]


class Terminal:
    """A terminal server, which gets the control lines over the network."""

    def __init__(self):
        self.states = []

    def serve(self, read, write):
        with serial.serial_for_url("loop://") as line:
            manager = serial.rfc2217.PortManager(line, SimpleNamespace(write=write))
            while data := read(1):
                list(manager.filter(data))
                if self.states[-1:] != [(line.dtr, line.rts)]:
                    self.states.append((line.dtr, line.rts))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "line, last_states",
    [("rts", [(False, True), (False, False)]), ("dtr", [(False, False), (True, False)])],
)
def test_a_reset_pulses_its_line_and_never_selects_an_esp32s_bootloader(
    tmp_path, line, last_states
):
    with listening(terminal := Terminal()) as url:
        url = url.replace("socket", "rfc2217")
        file = write(tmp_path, f"port: {url}\nreset: {{line: {line}}}", "board.yaml")
        with plan_board(str(file)).attach() as board, serial.serial_for_url(url) as port:
            board.control.switch_on(port)
    assert terminal.states[-2:] == last_states
    # The bootloader is chosen by DTR alone, as the reset by RTS alone ends.
    steps = list(zip(terminal.states, terminal.states[1:], strict=False))
    assert ((False, True), (True, False)) not in steps
