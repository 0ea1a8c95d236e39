"""A USB port that a reset takes away, before a run and during it."""

import math
import sys
import threading

import pytest

from rotortwin.hil.realtime import RealTime
from tests.boards.plain_runs import board_file, run_on
from tests.boards.sketches import Sketch
from tests.boards.usb_board import UsbBoard
from tests.hil.link_runs import Hardy, both_clocks
from tests.hil.runs import BRIEF, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs pseudo-terminals")

WITH_A_RESET = """
machine: induction-1.1kw
duration: 3.5 s
timeline:
  - {at: 2.3 s, inject: overload, severity: 180 %, for: 0.8 s}
expect: {settle: 0.2 s, within: 0.6 s, deadline: 0.5 s}
link:
  - {at: 0.3 s, inject: reset, for: 0.3 s}
"""
BY_RTS = "{line: rts}"
PRESS = "touch button; while [ -e button ]; do sleep 0.01; done"
BY_A_PROBE = f"{{command: [sh, -c, '{PRESS}']}}"
BY_A_FLASHER = f"{{command: [sh, -c, '{PRESS}', '{{port}}']}}"


def file_for(folder, port, reset):
    return str(write(folder, f"port: {port}\nreset: {reset}", "board.yaml"))


@pytest.mark.parametrize(
    "reset, clock", [(BY_RTS, "realtime"), (BY_A_PROBE, "lockstep"), (BY_A_FLASHER, "lockstep")]
)
def test_a_port_that_is_gone_for_a_second_after_each_reset_gives_a_pass(
    tmp_path, monkeypatch, reset, clock
):
    with (board := UsbBoard(tmp_path)).plugged_in(monkeypatch) as port:
        result = run_on(tmp_path, file_for(tmp_path, port, reset), WITH_A_RESET, clock=clock)
    assert (result.outcome, result.score.windows.no_answer) == ("pass", 0), result.reasons
    assert (board.resets, result.link.resets) == (2, 1)
    assert any("The port was away" in note for note in result.notes) == (clock == "realtime")


@pytest.mark.parametrize("driver", ["posix", "usbser"])
def test_a_pulse_resets_an_esp32_once_and_into_its_firmware(tmp_path, monkeypatch, driver):
    with (board := UsbBoard(tmp_path, gone_for=0.15)).plugged_in(monkeypatch, driver) as port:
        board.download_flag = True  # as a flasher may leave it
        file = file_for(tmp_path, port, BY_RTS)
        result = run_on(tmp_path, file, WITH_A_RESET, clock="lockstep")
    assert (result.outcome, board.resets, board.in_bootloader) == ("pass", 2, False)


def test_a_port_that_comes_back_under_another_name_is_followed_run_after_run(tmp_path, monkeypatch):
    with (board := UsbBoard(tmp_path, gone_for=0.15, renamed=True)).plugged_in(monkeypatch) as port:
        file = file_for(tmp_path, port, BY_RTS)
        outcomes = [run_on(tmp_path, file, BRIEF, clock="lockstep").outcome for _ in "12"]
    assert (outcomes, board.path.name) == (["pass", "pass"], "ttyACM2")


def test_another_device_that_takes_its_name_is_not_tested_in_its_place(tmp_path, monkeypatch):
    with (board := UsbBoard(tmp_path, gone_for=0.15)).plugged_in(monkeypatch) as port:
        board.reset = lambda: (UsbBoard.reset(board), setattr(board, "ids", (0x2341, 0x0043)))
        file = file_for(tmp_path, port, BY_RTS)
        result = run_on(tmp_path, file, BRIEF, clock="lockstep", hello_timeout=0.5)
    assert (result.outcome, result.info.identity) == ("error", None)


def test_a_board_that_has_just_been_flashed_is_waited_for(tmp_path, monkeypatch):
    with (board := UsbBoard(tmp_path, gone_for=0.4)).plugged_in(monkeypatch) as port:
        board.reset()
        assert run_on(tmp_path, port, BRIEF, clock="lockstep").outcome == "pass"


def test_the_wait_for_a_port_can_be_interrupted(tmp_path):
    threading.Timer(0.2, (stop := threading.Event()).set).start()
    port = str(tmp_path / "ttyACM0")
    result = run_on(tmp_path, port, BRIEF, clock="lockstep", hello_timeout=math.inf, stop=stop)
    assert result.reasons == ("the run was interrupted.",)


def test_a_reset_command_is_given_the_ports_present_name(tmp_path, monkeypatch):
    flasher = f"{{command: [sh, -c, 'basename $0 >> names; {PRESS}', '{{port}}']}}"
    with (board := UsbBoard(tmp_path, gone_for=0.1, renamed=True)).plugged_in(monkeypatch) as port:
        lockstep = {"scenario": WITH_A_RESET, "clock": "lockstep"}
        assert run_on(tmp_path, port, BRIEF, clock="lockstep").outcome == "pass"
        assert run_on(tmp_path, file_for(tmp_path, port, flasher), **lockstep).outcome == "pass"
    assert ((tmp_path / "names").read_text().split(), board.resets) == (["ttyACM0", "ttyACM1"], 2)


def test_of_two_channels_that_look_alike_the_same_one_is_opened_again(tmp_path, monkeypatch):
    """So pyserial lists a LaunchPad's on macOS."""
    board = UsbBoard(tmp_path, gone_for=0.1)
    listing = board.listing

    def with_jtag():
        jtag = listing()
        for each in jtag:
            each.device = str(tmp_path / "jtag")
        return jtag + listing()

    board.listing = with_jtag
    with board.plugged_in(monkeypatch) as port:
        result = run_on(tmp_path, file_for(tmp_path, port, BY_RTS), BRIEF, clock="lockstep")
    assert result.outcome == "pass"


@pytest.mark.parametrize("link", ["[]", "[{at: 0.1 s, inject: reset, for: 0.1 s}]"])
def test_a_port_that_vanishes_unasked_is_never_excused(tmp_path, monkeypatch, link):
    class Crashing(Hardy):
        def answer(self, first, label):
            self.say(first, label)
            if first == 1500:
                board.button.touch()

    with (board := UsbBoard(tmp_path, Crashing, gone_for=0.1)).plugged_in(monkeypatch) as port:
        file = file_for(tmp_path, port, BY_RTS)
        result = run_on(tmp_path, file, f"{BRIEF}link: {link}", clock="lockstep")
    assert (result.outcome, result.score.windows.no_answer) == ("error", 0)
    assert "vanished" in result.reasons[0] and "cable" in result.reasons[0]


@pytest.mark.realtime
@pytest.mark.parametrize("link", ["[]", "[{at: 1.8 s, inject: latency, for: 0.1 s}]"])
def test_a_port_that_vanishes_once_the_board_is_ready_is_not_waited_for(
    tmp_path, monkeypatch, link
):
    """The clock would run on meanwhile, to the board's loss or to its excuse."""

    async def crash_and_run(clock, run=RealTime.run):
        board.reset()
        await run(clock)

    monkeypatch.setattr(RealTime, "run", crash_and_run)
    with (board := UsbBoard(tmp_path, gone_for=0.3)).plugged_in(monkeypatch) as port:
        result = run_on(tmp_path, port, f"{BRIEF}link: {link}")
    assert (result.outcome, result.score.windows.excused) == ("error", 0)
    assert "vanished" in result.reasons[0]


@both_clocks
def test_a_port_that_never_comes_back_from_a_reset_is_a_bench_error(tmp_path, monkeypatch, clock):
    class Lost(Hardy):
        def take(self, payload):
            board.gone_for = math.inf
            super().take(payload)

    with (board := UsbBoard(tmp_path, Lost, gone_for=0.1)).plugged_in(monkeypatch) as port:
        file = file_for(tmp_path, port, BY_RTS)
        result = run_on(tmp_path, file, WITH_A_RESET, clock=clock, hello_timeout=1)
    assert (result.outcome, result.score.windows.no_answer) == ("error", 0)
    assert "was given 1 s to appear" in result.reasons[0]


def test_a_board_that_resets_whenever_it_is_spoken_to_is_not_waited_for_without_end(
    tmp_path, monkeypatch
):
    board = UsbBoard(tmp_path, lambda: Hardy(hear=lambda *_: board.button.touch()), gone_for=0.05)
    with board.plugged_in(monkeypatch) as port:
        result = run_on(tmp_path, port, BRIEF, clock="lockstep", hello_timeout=0.8)
    assert result.outcome == "error" and "went again" in result.reasons[0]


@pytest.mark.realtime
def test_a_plain_boards_port_is_waited_for_and_its_loss_is_the_benchs(tmp_path, monkeypatch):
    class Unplugged(Sketch):
        def boot(self):
            pass

        def take(self, amperes):
            super().take(amperes)
            if self.samples == 300:
                board.gone_for = math.inf
                board.button.touch()

    board = UsbBoard(tmp_path, Unplugged, gone_for=0.2)
    with board.plugged_in(monkeypatch) as port:
        top = f"baud: 115200\nreset: {BY_RTS}"
        file = board_file(tmp_path, port, top, ready=None, boot="0.1 s")
        result = run_on(tmp_path, file)
    assert (result.outcome, board.resets) == ("error", 2), result.reasons
    assert "vanished" in result.reasons[0] and result.score.windows.no_answer == 0
