"""The operator's calls against a real run loop, with no OPC UA in between."""

import asyncio
import math
import os
import signal
import sys
import threading
import time
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass, field

import pytest

from rotortwin.boards.attach import BoardPlan
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.observe import Event, Result, RunInfo, Snapshot
from rotortwin.hil.realtime import _MOST_AHEAD
from rotortwin.opcua.commands import NotNow
from rotortwin.scenarios.compatible import compatible_scenarios, on_machine
from rotortwin.scenarios.machines import builtin_machines, load_machine
from rotortwin.scenarios.scenario_file import builtin_scenarios
from rotortwin.service import loop as loop_module
from rotortwin.service import orders as orders_module
from rotortwin.service.loop import ServeLoop
from rotortwin.service.messages import Played
from rotortwin.service.operator import RemoteOperator
from rotortwin.service.plan import Arguments, plan_plant, plan_serving
from tests.opcua.parts import result, until
from tests.service.serving import children


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(orders_module, "CALL_TIMEOUT", 60.0)


@dataclass
class Steered:
    operator: RemoteOperator
    updates: list = field(default_factory=list)

    def all(self, kind):
        return [update for update in self.updates if isinstance(update, kind)]

    def truths(self):
        return [(e.time, e.text) for e in self.all(Event) if e.kind == "truth"]


@asynccontextmanager
async def steered(*observers, phase=None, **config):
    loop, stop, planned = asyncio.get_running_loop(), threading.Event(), plan_serving(**config)
    serving = ServeLoop(planned, stop, phase)
    twin = Steered(RemoteOperator(serving.submit, compatible_scenarios(planned.machine)))

    def tell(message):
        twin.updates.append(message)
        # A copy, as the pipe would make.
        loop.call_soon_threadsafe(twin.operator.take, deepcopy(message))

    running = asyncio.create_task(asyncio.to_thread(serving.run, [tell, *observers], tell))
    try:
        await until(lambda: twin.all(Snapshot) or running.done())
        await asyncio.sleep(0)
        yield twin
    finally:
        stop.set()
        await running


def scenario_file(folder, duration, *entries):
    timeline = ", ".join(f"{{{entry}}}" for entry in entries)
    file = folder / "drill.yaml"
    file.write_text(f"machine: dc-motor\nduration: {duration} s\ntimeline: [{timeline}]\n")
    return str(file)


async def test_a_call_returns_once_it_shows_and_a_fault_lasts_as_long_as_it_was_told():
    async with steered(machine="dc-motor") as twin:
        await twin.operator.set("load", 0.5)
        assert twin.all(Snapshot)[-1].settings["load"] == 0.5
        await twin.operator.play_entry("inject: armature_short, severity: 5 %, resistance: 1 ohm")
        assert twin.all(Snapshot)[-1].severities == {"armature_short": pytest.approx(0.05)}
        await twin.operator.clear_fault("armature_short")
        await twin.operator.inject_fault("overload", 1.5, 0.1, 0.25)
        await until(lambda: len(twin.truths()) == 5)
    times, labels = zip(*twin.truths(), strict=True)
    assert labels == ("healthy", "armature_short", "healthy", "overload", "healthy")
    assert times[4] - times[3] == pytest.approx(0.25)
    assert twin.all(Result)[0].ending == "stopped"


@pytest.mark.parametrize("phase", [None, 0.0], ids=["in steps", "in blocks"])
async def test_orders_that_wait_go_together_in_their_order_and_a_step_apart(phase):
    async with steered(machine="dc-motor", phase=phase) as twin:
        it, severities = twin.operator, (1.5, 1.5, 9e9, 1.6, 0.0, 0.0)
        outcomes = await asyncio.gather(
            *(it.hold_setting("load", n / 100) for n in range(50)),
            *(it.hold_severity("overload", severity) for severity in severities),
            return_exceptions=True,
        )
        assert twin.all(Snapshot)[-1].settings["load"] == 0.49
    assert isinstance(outcomes.pop(-4), InputError)
    assert outcomes == [*[True] * 51, False, True, True, False]
    steps = [round(1000 * played.entry.at) for played in twin.all(Played)]
    assert len(set(steps)) == 53 and steps == sorted(steps)
    assert steps[-1] - steps[0] < 1000  # one in each snapshot would take 5,200


async def test_a_fault_that_waits_out_a_commissioning_holds_up_no_stop():
    async with steered(machine="dc-motor") as twin:
        await twin.operator.commission(600)
        waiting = asyncio.create_task(twin.operator.inject_fault("overload", 1.5, 0, 0))
        with pytest.raises(NotNow, match="during commissioning"):
            await twin.operator.hold_severity("overload", 1.5)
        assert await twin.operator.hold_setting("running", 0)
        assert not waiting.done()
        waiting.cancel()


async def test_a_pin_of_the_site_holds_at_once_and_until_the_operator_ends_the_run():
    async with steered(machine="dc-motor") as twin:
        it = twin.operator
        assert [await it.hold_setting("temperature", -20.0) for _ in range(2)] == [True, False]
        knocks = twin.all(Snapshot)[-1].settings["knocks"]
        assert [await it.hold_setting("knocks", knocks) for _ in range(2)] == [True, False]
        await it.set("load", 0.25)
        with pytest.raises(NotNow, match="a set 'temperature'"):
            await it.hold_severity("locked_rotor", 1)
        await it.stop_scenario()
        assert await it.hold_severity("locked_rotor", 1)
        assert twin.all(Snapshot)[-1].pins == {"load": 0.25}


async def test_a_bad_call_is_refused_with_its_cause_and_changes_nothing():
    async with steered(machine="induction-1.1kw") as twin:
        it = twin.operator
        await it.inject_fault("open_phase/a", 0, 0, 0)
        for refused, cause in [
            (it.inject_fault("broken_bars", 1, 0, 0), "Did you mean 'broken_bar'"),
            (it.inject_fault("winding_short", 0.05, 0, 0), "needs one of the places"),
            (it.inject_fault("winding_short/a", 5, 0, 0), "500 % is outside"),
            (it.inject_fault("winding_short/a", math.nan, 0, 0), "expected a share"),
            (it.inject_fault("winding_short/a", 0.05, math.inf, 0), "expected a number"),
            (it.inject_fault("winding_short/a", 0.05, 2, 1), "'ramp' lies inside 'for'"),
            (it.inject_fault("winding_short/a", 0.05, 0, -1), "less than 0.001 s"),
            (it.inject_fault("broken_bar", 1.5, 0, 0), "whole number"),
            (it.inject_fault("overload", 1.1, 0, 0), "is no fault"),
            (it.inject_fault("open_phase/b", 1, 0, 0), "takes no 'severity'"),
            (it.inject_fault("open_phase/a", 0, 0, 0), "still on"),
            (it.clear_fault("broken_bar"), "not on"),
            (it.set("load", 2.0), "inject the fault 'overload'"),
            (it.commission(1), "would learn it as healthy"),
            (it.play_entry("load: [1"), "write keys and values"),
            (it.play_entry("load: {a: b}"), "write keys and values"),
            (it.play_entry("at: 9 s, load: 50 %"), "leave 'at' out"),
            (it.play_entry(""), "does nothing"),
            (it.start_scenario("amb-healthy"), "no built-in scenario for this machine"),
            (it.start_scenario("../../drill.yaml"), "no built-in scenario for this machine"),
        ]:
            with pytest.raises(InputError, match=cause):
                await refused
    assert [label for _, label in twin.truths()] == ["healthy", "open_phase/a"]


async def test_what_the_machine_cannot_take_is_found_away_from_the_clock(monkeypatch):
    clock = set()
    async with steered(lambda _: clock.add(threading.get_ident()), machine="dc-motor") as twin:
        callers = set()

        def check(self, settings, faults):
            callers.add(threading.get_ident())
            if len(faults) > 1:
                raise InputError("one at a time.")

        monkeypatch.setattr(type(load_machine("dc-motor")), "check", check)
        await twin.operator.inject_fault("overload", 1.5, 0, 0)
        with pytest.raises(NotNow, match="one at a time"):
            await twin.operator.inject_fault("brush_wear", 1, 0, 0)
        assert twin.all(Snapshot)[-1].truth == "overload"
    assert callers.isdisjoint(clock)


async def test_a_call_that_would_clash_with_the_rest_of_the_scenario_is_refused(tmp_path):
    late = "at: 500 s, inject: overload, severity: 150 %"
    async with steered(scenario=scenario_file(tmp_path, 600, late)) as twin:
        with pytest.raises(NotNow, match=r"could not go on after it: .*drill.yaml:3"):
            await twin.operator.inject_fault("overload", 1.5, 0, 0)
        with pytest.raises(InputError, match="past the end"):
            await twin.operator.inject_fault("brush_wear", 1, 0, 700)
        await twin.operator.inject_fault("overload", 1.5, 0, 100)
        assert twin.all(Snapshot)[-1].truth == "overload"


async def test_a_scenario_is_followed_by_a_free_run_or_with_loop_by_itself(tmp_path):
    file = scenario_file(tmp_path, 0.05)
    for loop, following in ((False, "free-run"), (True, "drill")):
        async with steered(scenario=file, loop=loop) as twin:
            await until(lambda: len(twin.all(RunInfo)) > 1)
        assert [info.scenario for info in twin.all(RunInfo)[:2]] == ["drill", following]
        assert twin.all(Result)[0].ending == "unscored"


async def test_a_worn_free_run_begins_anew_when_healthy_and_keeps_its_settings(monkeypatch):
    monkeypatch.setattr(loop_module, "MOST_CHANGES", 3)
    async with steered(machine="dc-motor") as twin:
        await twin.operator.set("load", 0.25)
        for _ in range(2):
            await twin.operator.inject_fault("overload", 1.5, 0, 0)
            assert not twin.all(Result)
            await twin.operator.clear_fault("overload")
        await twin.operator.inject_fault("overload", 1.5, 0, 0)
    first, second = twin.all(RunInfo)
    assert first.seed == second.seed
    assert twin.all(Snapshot)[-1].settings["load"] == 0.25


async def test_a_new_run_keeps_the_load_and_starts_a_stopped_motor():
    async with steered(machine="dc-motor") as twin:
        await twin.operator.set("load", 0.25)
        await twin.operator.set("running", 0)
        await twin.operator.stop_scenario()
        seen = len(twin.all(Snapshot))
        await until(lambda: len(twin.all(Snapshot)) > seen + 1)
        settings = twin.all(Snapshot)[-1].settings
    assert (settings["load"], settings["running"]) == (0.25, 1)


async def test_a_free_run_begins_as_hot_as_the_last_one_ended():
    async with steered(machine="dc-motor") as twin:
        await twin.operator.inject_fault("locked_rotor", 0, 0, 0)
        first = twin.all(Snapshot)[-1].settings["temperature"]
        await until(lambda: twin.all(Snapshot)[-1].settings["temperature"] > first + 5)
        await twin.operator.stop_scenario()
    jammed, following = (result.hottest for result in twin.all(Result))
    assert following.at_start == pytest.approx(jammed.temperature, abs=3)
    assert following.at_start > jammed.at_start + 5


async def test_a_loop_that_was_stopped_stays_so_when_the_free_run_is_renewed(tmp_path, monkeypatch):
    monkeypatch.setattr(loop_module, "LONGEST_FREE_RUN", 50)
    async with steered(scenario=scenario_file(tmp_path, 600), loop=True) as twin:
        await twin.operator.stop_scenario()
        await until(lambda: len(twin.all(RunInfo)) > 2)
    assert [info.scenario for info in twin.all(RunInfo)[:3]] == ["drill", "free-run", "free-run"]


async def test_a_kept_free_run_is_short_and_a_board_that_cannot_start_is_told_of(
    tmp_path, monkeypatch
):
    def fail(_):
        raise BenchError("no compiler.")

    monkeypatch.setattr(loop_module, "LONGEST_KEPT_RUN", 50)
    async with steered(
        lambda _: monkeypatch.setattr(BoardPlan, "attach", fail),
        machine="dc-motor",
        board="builtin:som-dc",
        out=tmp_path,
    ) as twin:
        await until(lambda: len(twin.all(Result)) == 2)
    renewed, unstarted = twin.all(Result)[:2]
    # It ends with the steps that were simulated ahead of the clock.
    assert renewed.ending == "stopped" and 0 < renewed.timing.steps - 50 <= _MOST_AHEAD
    assert unstarted.reasons == ("no compiler.",)


class Stall:
    """An observer that holds the run up for as long as it is `held`."""

    def __init__(self):
        self._going, self._stalled = threading.Event(), threading.Event()
        self._going.set()

    def __call__(self, _):
        if not self._going.is_set():
            self._stalled.set()
            self._going.wait()

    @asynccontextmanager
    async def held(self, monkeypatch):
        self._going.clear()
        try:
            await until(self._stalled.is_set)
            with monkeypatch.context() as hasty:
                hasty.setattr(orders_module, "CALL_TIMEOUT", 0.05)
                yield
        finally:
            self._going.set()


async def test_a_call_into_a_stall_is_not_called_refused_since_it_takes_effect(monkeypatch):
    async with steered(stall := Stall(), machine="dc-motor") as twin:
        async with stall.held(monkeypatch):
            with pytest.raises(TimeoutError, match="stalled"):
                await twin.operator.inject_fault("overload", 1.5, 0, 0)
        await until(lambda: twin.truths()[-1][1] == "overload")


async def test_a_stop_that_is_written_into_a_stall_outranks_the_start_before_it(monkeypatch):
    async with steered(stall := Stall(), machine="dc-motor") as twin:
        await twin.operator.hold_setting("running", 0)
        async with stall.held(monkeypatch):
            for value in (1, 1, 0):
                with pytest.raises(TimeoutError, match="stalled"):
                    await twin.operator.hold_setting("running", value)
        assert not await twin.operator.hold_setting("running", 0)
        assert [played.entry.settings["running"] for played in twin.all(Played)] == [0, 1, 0]


async def test_a_machine_that_cannot_begin_refuses_at_once():
    operator = RemoteOperator([].append, ())
    operator.take(ServeLoop(plan_serving(machine="dc-motor"), threading.Event()).announce(1))
    operator.take(result(code="port"))
    async with asyncio.timeout(30):  # a wait would take 60 s
        for order in (
            operator.inject_fault("overload", 1.5, 0, 0),
            operator.hold_setting("load", 1),
        ):
            with pytest.raises(NotNow, match="not running"):
                await order


async def test_machine_time_stands_still_through_a_stall():
    snapshots = []

    def stall_once(update):
        if isinstance(update, Snapshot):
            snapshots.append(update)
            time.sleep(1.0 * (len(snapshots) == 2))

    async with steered(stall_once, machine="dc-motor") as twin:
        await until(lambda: len(snapshots) > 4)
    assert "stall" in {event.kind for event in twin.all(Event)}
    behind = [snapshot.wall_time - snapshot.time for snapshot in (snapshots[0], snapshots[4])]
    assert behind[1] - behind[0] > 0.7


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_a_stalled_run_goes_on_and_a_board_that_vanishes_is_tried_again(tmp_path):
    stalls, others = [0.4], set(children(os.getpid()))

    def stall_once(update):
        if isinstance(update, Snapshot) and stalls:
            time.sleep(stalls.pop())

    file = scenario_file(tmp_path, 1.5)
    async with steered(stall_once, scenario=file, board="builtin:som-dc") as twin:
        await until(lambda: twin.all(Result))
        await twin.operator.set("load", 0.9)
        (board,) = set(children(os.getpid())) - others
        os.kill(board, signal.SIGKILL)
        await until(lambda: len(twin.all(Result)) == 2)
        await twin.operator.set("load", 0.8)
    stalled, vanished, stopped = twin.all(Result)
    assert (stalled.outcome, stalled.timing.steps) == ("pass", 1500)
    assert stalled.timing.paused > 0.35 and "A served run gets no control run." in stalled.notes
    assert "vanished" in vanished.reasons[-1]
    assert stopped.ending == "stopped"


async def test_a_port_that_is_missing_from_the_start_is_a_bench_error(tmp_path):
    with pytest.raises(BenchError, match="no-such-port"):
        async with steered(machine="dc-motor", board=str(tmp_path / "no-such-port")):
            pass


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"loop": True}, "--loop needs a scenario"),
        ({"out": "runs"}, "needs --board"),
        ({"scenarios": ["amb-healthy"], "machines": ["dc-motor"]}, "for that kind of machine"),
        ({"scenarios": ["drill.py"]}, "no Python scenario"),
    ],
)
def test_options_that_do_not_go_together_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        plan_plant(Arguments(**arguments))


def test_every_built_in_scenario_is_offered_and_plays_on_the_served_machine():
    machines = {name: load_machine(name) for name in builtin_machines()}
    offered = {name for machine in machines.values() for name in compatible_scenarios(machine)}
    assert offered == set(builtin_scenarios())
    assert on_machine("som-tour", machines["induction-4kw"]).machine is machines["induction-4kw"]
