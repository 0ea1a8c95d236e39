"""The operator's calls and writes, in the service process, where their slow checks are made."""

import asyncio
import math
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
from rotortwin.opcua.commands import NotNow
from rotortwin.scenarios.compatible import on_machine
from rotortwin.scenarios.entries import DrawnEntry, read_entry, read_label
from rotortwin.scenarios.ranges import check_limits
from rotortwin.scenarios.scenario import Scenario
from rotortwin.service.messages import Play, Played, Steerable, Switch
from rotortwin.twin.machine import Machine
from rotortwin.twin.motors import RUNNING

CALL_TIMEOUT = 3.0
"""Seconds that a call waits for the run. Clients commonly give up on it after four or five."""
_WHERE = "the call"
_Keys = dict[str, Any]
"""Of a timeline's entry."""


def _exactly(value: float, unit: str) -> str:
    return show(value, unit, digits=15)


def _same(held: float | None, written: float) -> bool:
    return held is not None and math.isclose(held, written, rel_tol=1e-12)


class RemoteOperator:
    def __init__(self, send: Callable[[Play | Switch], None], scenarios: Sequence[str]) -> None:
        self._send = send
        self._scenarios = scenarios
        self._run: Steerable | None = None
        self._shown: float | None = None
        """The time of the run's latest snapshot, while it is stepping."""
        self._now = 0.0
        self._latest: Snapshot | None = None
        self._tripped = False
        self._answer: Played | None = None
        self._news = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()

    def take(self, message: Update | Steerable | Played) -> None:
        match message:
            case Steerable():
                self._run, self._shown, self._now = message, None, 0.0
                self._tripped = False
            case Snapshot(time):
                self._shown, self._now = time, max(self._now, time)
                self._latest = message
            case Event(time, kind):
                self._now = max(self._now, time)
                self._tripped = {"trip": True, "reclose": False}.get(kind, self._tripped)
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
        await self._play({name: _exactly(value, self._machine.setting(name).unit)})

    async def hold_setting(self, name: str, value: float) -> bool:
        def entry(now: Snapshot) -> _Keys:
            resets = self._tripped and name == RUNNING.name
            if _same(now.settings.get(name), value) and not resets:
                return {}
            return {name: _exactly(value, self._machine.setting(name).unit)}

        return await self._play(entry)

    async def hold_severity(self, label: str, severity: float) -> bool:
        kind, _ = read_label(label, self._machine)
        if not kind.severity and severity not in (0, 1):
            raise InputError(f"{label} has no severity. Write 1 to switch it on, and 0 for off.")

        def entry(now: Snapshot) -> _Keys:
            held = now.severities.get(label, 0.0)
            if _same(1.0 if held is None else held, severity):
                return {}
            keys = {"clear": label} if label in now.severities else {}
            if severity:
                keys["inject"] = label
            if severity and kind.severity:
                keys["severity"] = _exactly(severity, kind.severity.unit)
            return keys

        return await self._play(entry, injects=bool(severity))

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

    async def _play(self, keys: _Keys | Callable[[Snapshot], _Keys], injects: bool = False) -> bool:
        """Return whether there was anything to play. A function is asked once it is its turn."""
        injects = injects or (not callable(keys) and "inject" in keys)

        def is_ready() -> bool:
            """A run may be beginning, or ending its commissioning, which no fault may touch."""
            learns = self._latest and self._latest.unscored == "commissioning"
            return self._shown is not None and not (learns and injects)

        async with self._one_at_a_time:
            await self._wait_for(is_ready)
            if self._shown is None or not (run := self._run) or not self._latest:
                raise NotNow("the machine is not running. See its Simulation.State.")
            if callable(keys) and not (keys := keys(self._latest)):
                return False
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
            return True

    async def _wait_for(self, holds: Callable[[], bool]) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(CALL_TIMEOUT):
                while not holds():
                    self._news.clear()
                    await self._news.wait()
                return True
        return False


def _check(run: Steerable, keys: _Keys, now: float) -> DrawnEntry:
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
