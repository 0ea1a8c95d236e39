"""The operator's calls, in the service process. All that is slow to check is checked here."""

import asyncio
import random
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from rotortwin.errors import InputError, suggest
from rotortwin.files.units import show
from rotortwin.hil.observe import Event, Result, Snapshot, Update
from rotortwin.opcua.methods import NotNow
from rotortwin.scenarios.compatible import on_machine
from rotortwin.scenarios.entries import DrawnEntry, read_entry, read_label
from rotortwin.scenarios.ranges import check_limits
from rotortwin.scenarios.scenario import Scenario
from rotortwin.service.messages import Play, Played, Steerable, Switch
from rotortwin.twin.machine import Machine

CALL_TIMEOUT = 3.0
"""Seconds that a call waits for the run. Clients commonly give up on it after four or five."""
_WHERE = "the call"


def _exactly(value: float, unit: str) -> str:
    return show(value, unit, digits=15)


class RemoteOperator:
    def __init__(self, send: Callable[[Play | Switch], None], scenarios: Sequence[str]) -> None:
        self._send = send
        self._scenarios = scenarios
        self._run: Steerable | None = None
        self._shown: float | None = None
        """The time of the run's latest snapshot, while it is stepping."""
        self._now = 0.0
        self._commissioning = False
        self._answer: Played | None = None
        self._news = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()

    def take(self, message: Update | Steerable | Played) -> None:
        match message:
            case Steerable():
                self._run, self._shown, self._now = message, None, 0.0
            case Snapshot(time):
                self._shown, self._now = time, max(self._now, time)
                self._commissioning = message.unscored == "commissioning"
            case Event(time):
                self._now = max(self._now, time)
            case Result():
                self._shown = None
            case Played(entry, refusal) if self._run:
                self._answer = message
                if not refusal:
                    self._run.history.note(entry)
        self._news.set()

    async def inject_fault(self, label: str, severity: float, ramp: float, duration: float) -> None:
        kind, _ = read_label(label, self._machine)
        keys = {"inject": label}
        if severity or kind.severity:
            keys["severity"] = _exactly(severity, kind.severity.unit if kind.severity else "")
        times = {"ramp": ramp, "for": duration}
        await self._play(keys | {key: _exactly(time, "s") for key, time in times.items() if time})

    async def clear_fault(self, label: str) -> None:
        await self._play({"clear": label})

    async def set(self, name: str, value: float) -> None:
        unit = next(setting.unit for setting in self._machine.settings if setting.name == name)
        await self._play({name: _exactly(value, unit)})

    async def commission(self, duration: float) -> None:
        await self._play({"commission": _exactly(duration, "s")})

    async def play_entry(self, text: str) -> None:
        keys = None
        with suppress(YAMLError, RecursionError):
            # The base loader makes only text, lists and mappings.
            braced = text if text.lstrip().startswith("{") else f"{{{text}}}"
            keys = YAML(typ="base", pure=True).load(braced)
        if not isinstance(keys, dict) or not all(isinstance(v, str) for v in keys.values()):
            raise InputError("write keys and values, such as 'inject: broken_bar, severity: 2'.")
        if "at" in keys:
            raise InputError("leave 'at' out: the entry is played at once.")
        await self._play(keys)

    async def start_scenario(self, name: str) -> None:
        if name not in self._scenarios:
            advice = suggest(name, self._scenarios)
            raise InputError(f"'{name}' is no built-in scenario for this machine. {advice}")
        await self._switch(await asyncio.to_thread(on_machine, name, self._machine))

    async def stop_scenario(self) -> None:
        await self._switch(None)

    @property
    def _machine(self) -> Machine:
        if self._run is None:
            raise NotNow("no run has begun yet.")
        return self._run.scenario.machine

    async def _switch(self, scenario: Scenario | None) -> None:
        async with self._one_at_a_time:
            before, self._shown = self._run, None
            self._send(Switch(scenario))
            # A board may be slower to start, and the switch is certain anyway.
            await self._wait_for(lambda: self._run is not before and self._shown is not None)

    async def _play(self, keys: dict[str, Any]) -> None:
        async with self._one_at_a_time:
            # A run may be just beginning, or ending its commissioning, which no fault may touch.
            await self._wait_for(
                lambda: self._shown is not None and not (self._commissioning and "inject" in keys)
            )
            if self._shown is None or not (run := self._run):
                raise NotNow("the machine is not running. See Twin.Simulation.State.")
            entry = await asyncio.to_thread(_check, run, keys, self._now)
            self._answer = None
            self._send(Play(run.run, entry))

            def is_shown() -> bool:
                answer = self._answer
                if answer is None or replace(answer.entry, at=entry.at) != entry:
                    return False
                if answer.refusal:
                    raise NotNow(answer.refusal)
                # So that a client that reads next sees what its call has done.
                return self._shown is None or self._shown + run.scenario.zero > answer.entry.at

            if not await self._wait_for(is_shown):
                raise TimeoutError("the run has stalled. The call may take effect when it goes on.")

    async def _wait_for(self, holds: Callable[[], bool]) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(CALL_TIMEOUT):
                while not holds():
                    self._news.clear()
                    await self._news.wait()
                return True
        return False


def _check(run: Steerable, keys: dict[str, Any], now: float) -> DrawnEntry:
    scenario, at = run.scenario, {"at": f"{now + run.scenario.zero:.3f} s"}
    ranges = read_entry(
        at | keys, scenario.machine, scenario.duration, _WHERE, lambda _: nullcontext()
    )
    if (fault := ranges.inject) and fault.severity:
        kind = scenario.machine.fault_kind(fault.kind)
        if severity := scenario.own_site.severity_here(kind, scenario.machine):
            check_limits(fault.severity.low, fault.severity.high, severity)
    entry = ranges.draw(random.Random())
    try:
        run.history.check(scenario, run.seed, entry)
    except InputError as error:
        cause = str(error)
        own = cause.startswith(_WHERE)
        clash = f"the scenario could not go on after it: {cause}"
        raise NotNow(cause.removeprefix(f"{_WHERE}: ") if own else clash) from None
    return entry
