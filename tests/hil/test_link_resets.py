"""Resets in a run: that each reaches the board, and that none hides a board's failure."""

import shlex
import struct
import sys
import threading
import time

import pytest

from rotortwin import api
from rotortwin.boards.attach import plan_board
from rotortwin.errors import InputError
from rotortwin.hil.link.board import Board
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.store.result_json import result_json
from tests.boards.plain_runs import run_on
from tests.cli.command import result_in
from tests.firmware.platforms import need
from tests.hil import page_board
from tests.hil.link_runs import RESET, Hardy, Wedged, both_clocks, posix, run_linked, scenario_with
from tests.hil.page_board import START, listening
from tests.hil.runs import broken_rules, write


@both_clocks
def test_a_reset_board_is_started_again_in_the_same_session(tmp_path, clock):
    board = Hardy()
    result = run_linked(tmp_path, board, RESET, clock=clock)
    assert (result.outcome, result.link.resets, result.score.windows.no_answer) == ("pass", 1, 0)
    starts = [struct.unpack_from("<II", payload) for kind, payload in board.heard if kind == START]
    assert starts[0][0] == starts[-1][0] and starts[0][1] == 100 < starts[-1][1]


@pytest.mark.realtime
def test_a_slow_reset_command_is_the_benchs_time_and_a_slow_boot_the_boards(tmp_path):
    class Booting(Hardy):
        up_at = 0

        def restart(self, port):
            time.sleep(self.command)
            self.session, self.up_at = None, time.monotonic() + self.boot

        def hear(self, kind, payload):
            if time.monotonic() > self.up_at:
                super().hear(kind, payload)

    slow_command = run_linked(tmp_path, Booting(command=0.45, boot=0.15), RESET, clock="realtime")
    slow_boot = run_linked(tmp_path, Booting(command=0, boot=1), RESET, clock="realtime")
    assert (slow_command.outcome, slow_command.score.windows.no_answer) == ("pass", 0)
    assert slow_boot.outcome == "fail" and "no_answer" in broken_rules(slow_boot)


@both_clocks
def test_a_board_that_never_comes_back_from_a_reset_fails(tmp_path, clock):
    board = Hardy()
    board.restart = lambda _: setattr(board, "write", lambda _: None)
    result = run_linked(tmp_path, board, RESET, clock=clock, ack_timeout=0.3)
    assert result.outcome == "fail" and "stopped answering" in result.reasons[0]


def test_a_reset_that_does_not_reach_the_board_is_a_bench_error(tmp_path):
    result = run_linked(tmp_path, Hardy(restart=lambda _: None), RESET)
    assert result.outcome == "error" and "no sign of the reset at 0.3 s" in result.reasons[0]


@both_clocks
@pytest.mark.parametrize(("misses", "outcome"), [(0, "pass"), (1, "error")])
def test_a_later_reset_does_not_make_up_for_one_that_missed(tmp_path, clock, misses, outcome):
    class LooseWire(Hardy):
        def restart(self, port):
            self.misses -= 1
            if self.misses < 0:
                super().restart(port)

    later = "at: 1.1 s, inject: reset, for: 0.2 s"
    result = run_linked(tmp_path, LooseWire(misses=misses), RESET, later, clock=clock)
    assert (result.outcome, result.link.resets) == (outcome, 2 - misses)
    assert ["no sign of the reset at 0.3 s" in each for each in result.reasons] == [True] * misses


@both_clocks
@pytest.mark.parametrize("fault", ["unplug", "bit_errors, rate: 1 %", "dropped_bytes, rate: 5 %"])
def test_a_reset_does_not_rescue_a_board_that_another_fault_wedged(tmp_path, clock, fault):
    entries = f"at: 0.3 s, inject: {fault}, for: 0.1 s", "at: 0.8 s, inject: reset, for: 0.2 s"
    assert run_linked(tmp_path, Hardy(), *entries, clock=clock).outcome == "pass"
    result = run_linked(tmp_path, Wedged(), *entries, clock=clock)
    assert result.outcome == "error"
    assert "at 0.3 s left no window answered before the reset at 0.8 s" in result.reasons[0]


@pytest.mark.realtime
def test_a_reset_does_not_rescue_a_board_that_never_booted_from_the_last(tmp_path):
    class Sticky(Hardy):
        restarts = 0

        def restart(self, port):
            self.restarts += 1
            super().restart(port)

        def hear(self, kind, payload):
            if self.restarts != 1:
                super().hear(kind, payload)

    later = "at: 1.1 s, inject: reset, for: 0.2 s"
    result = run_linked(tmp_path, Sticky(), RESET, later, clock="realtime")
    assert (result.outcome, result.score.windows.no_answer) == ("error", 0)
    assert "reset at 0.3 s left no window answered before the reset at 1.1 s" in result.reasons[0]


def test_a_reset_does_not_rescue_a_board_from_noise_that_struck_no_sample(tmp_path):
    """It may have struck a SYNC, which can wedge a board as well."""
    board = Hardy()
    board.answer = lambda first, label: 300 <= first < 800 or board.say(first, label)
    noise = "at: 0.3 s, inject: bit_errors, rate: 0.01 ppm, for: 0.1 s"
    result = run_linked(tmp_path, board, noise, "at: 0.8 s, inject: reset, for: 0.2 s")
    assert result.outcome == "error" and "before the reset at 0.8 s" in result.reasons[0]


@pytest.mark.parametrize("fault", ["unplug", "bit_errors, rate: 1 ppm"])
def test_a_reset_may_come_with_another_fault_but_not_during_it(tmp_path, fault):
    assert (
        run_linked(tmp_path, Hardy(), f"at: 0.3 s, inject: {fault}, for: 0.2 s", RESET).outcome
        == "pass"
    )
    with pytest.raises(InputError, match="still on when the reset"):
        run_linked(tmp_path, Hardy(), f"at: 0.2 s, inject: {fault}, for: 0.2 s", RESET)


@both_clocks
def test_resets_with_no_window_between_them_are_an_error_and_never_a_pass(tmp_path, clock):
    """The first may have missed the board, or the second: one IDENTITY would do for both."""
    result = run_linked(
        tmp_path, Hardy(), RESET, "at: 0.75 s, inject: reset, for: 0.2 s", clock=clock
    )
    assert result.outcome == "error" and "before the reset at 0.75 s" in result.reasons[0]


def test_a_run_whose_resets_were_too_close_is_scored_to_its_end_and_the_same_again(tmp_path):
    entries = (f"at: {at} s, inject: reset, for: 0.1 s" for at in (2.1, 2.25))
    board = f"exec:{shlex.join([sys.executable, page_board.__file__])}"
    path = write(tmp_path, scenario_with(*entries))
    result = api.run(path, board, clock="lockstep", out=tmp_path / "run")
    assert (result.outcome, result.score.windows.excused) == ("error", 3)
    assert result_json(api.rescore(tmp_path / "run")) == result_in(tmp_path / "run")


@both_clocks
def test_a_reset_may_land_after_its_command_has_returned(tmp_path, clock):
    board = Hardy()
    board.restart = lambda port: threading.Timer(0.1, Hardy.restart, (board, port)).start()
    result = run_linked(tmp_path, board, RESET, clock=clock)
    assert (result.outcome, result.link.resets, result.score.windows.no_answer) == ("pass", 1, 0)


@pytest.mark.realtime
def test_a_reset_command_that_outlasts_the_run_is_not_taken_for_a_loose_wire(tmp_path):
    board = Hardy(restart=lambda _: time.sleep(0.4))
    result = run_linked(tmp_path, board, "at: 2.2 s, inject: reset, for: 0.1 s", clock="realtime")
    assert result.outcome == "error" and result.reasons[0].endswith("Move it earlier.")


def test_a_virtual_board_that_hides_its_reset_is_blamed_and_no_board_file(tmp_path):
    scenario, board = (
        load_scenario(write(tmp_path, scenario_with(RESET))),
        Hardy(restart=lambda _: 0),
    )
    with listening(board) as url:
        result = run(scenario, Board("test", "exec", url, control=board), RunOptions("lockstep", 1))
    assert result.outcome == "fail"
    assert result.reasons == ("The board sent no IDENTITY after the reset at 0.3 s.",)


@posix
def test_a_board_files_command_resets_a_board_in_the_run(tmp_path):
    class Watching(Hardy):
        def hear(self, kind, payload):
            if (button := tmp_path / "pressed").exists():
                button.unlink()
                self.session = None
            super().hear(kind, payload)

    with listening(Watching()) as url:
        file = write(tmp_path, f"port: {url}\nreset: {{command: touch pressed}}", "board.yaml")
        result = run_on(tmp_path, str(file), scenario_with(RESET), clock="lockstep")
    assert (result.outcome, result.link.resets, result.score.windows.excused) == ("pass", 1, 4)


def test_a_users_program_is_reset_by_starting_it_again(tmp_path):
    board = f"exec:{shlex.join([sys.executable, page_board.__file__])}"
    result = run_on(tmp_path, board, scenario_with(RESET), clock="lockstep")
    assert (result.outcome, result.link.resets, result.score.windows.excused) == ("pass", 1, 4)


@pytest.mark.realtime
def test_the_c_firmware_recovers_from_a_reset_and_an_overrun_in_real_time(tmp_path):
    need("cc")
    text = scenario_with(RESET, "at: 2.2 s, inject: overrun, for: 50 ms")
    with plan_board("native:som").attach() as board:
        result = run(load_scenario(write(tmp_path, text)), board, RunOptions(seed=1))
    assert (result.outcome, result.link.resets, result.score.windows.no_answer) == ("pass", 1, 0)
    assert result.link.frames_damaged_at_board == 1
