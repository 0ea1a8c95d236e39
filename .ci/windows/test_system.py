"""What the bench asks of Windows itself. Wine's timing says nothing of it, so none is measured."""

import asyncio
import ctypes
import socket
import struct
from time import perf_counter

import pytest

from rotortwin.boards.attach import plan_board
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.no_board import run_with_no_board
from rotortwin.hil.pacing import run_on_fine_loop
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.service.process import listen
from rotortwin.system import win32
from rotortwin.system.outputs import written_aside

BRIEF = "machine: induction-1.1kw\nduration: 4 s\ntimeline: [{at: 0 s, commission: 2 s}]\n"


def with_a_board(scenario, options):
    with plan_board("builtin:som").attach() as board:
        run(scenario, board, options)


@pytest.mark.parametrize("play", [with_a_board, run_with_no_board])
def test_the_timer_is_fine_while_the_clock_runs(tmp_path, monkeypatch, play):
    calls = []

    def spy(name):
        real = getattr(ctypes.windll.winmm, name)
        monkeypatch.setattr(win32._winmm, name, lambda ms: calls.append((name, ms, real(ms))))

    def throttle(process, kind, state, size):
        calls.append(("throttling", kind, *struct.unpack("III", state[:size])))

    def step(player):
        if calls[-1:] != ["steps"]:
            calls.append("steps")

    spy("timeBeginPeriod")
    spy("timeEndPeriod")
    monkeypatch.setattr(win32._kernel32, "SetProcessInformation", throttle, raising=False)
    (tmp_path / "brief.yaml").write_text(BRIEF)
    play(load_scenario(tmp_path / "brief.yaml"), RunOptions(steer=step))
    assert calls == [
        ("throttling", 4, 1, 0b001, 0),
        ("throttling", 4, 1, 0b101, 0),
        ("timeBeginPeriod", 1, 0),
        "steps",
        ("timeEndPeriod", 1, 0),
        ("throttling", 4, 1, 0, 0),
    ]


def test_a_busy_loop_ends_no_sleep_early():
    async def shortest_sleep():
        async def keep_busy():
            while True:
                await asyncio.sleep(0)

        busy, sleeps = asyncio.create_task(keep_busy()), []
        for _ in range(50):
            begin = perf_counter()
            await asyncio.sleep(1e-3)
            sleeps.append(perf_counter() - begin)
        busy.cancel()
        return min(sleeps)

    assert run_on_fine_loop(shortest_sleep()) > 0.99e-3


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    path = tmp_path / "result.json"
    path.write_text("old")
    with path.open() as reader:
        monkeypatch.setattr("time.sleep", lambda _: reader.close())
        with written_aside(path) as draft:
            draft.write_text("new")
        assert reader.closed
    assert path.read_text() == "new"


def test_a_script_needs_its_interpreter():
    with pytest.raises(InputError, match="Name its interpreter first, as in: python"):
        plan_board(f"exec:'{__file__}'")


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(BenchError, match="in use"):
        listen(*taken.getsockname(), "HTTP", "--http-port")
