"""Makes entries of a timeline from the operator's calls and writes, in the service process."""

import asyncio
import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from rotortwin.errors import InputError, suggest
from rotortwin.files.units import show
from rotortwin.opcua.commands import NotNow
from rotortwin.scenarios.compatible import on_machine
from rotortwin.scenarios.entries import read_label
from rotortwin.service.messages import Play, Switch
from rotortwin.service.orders import Held, Keys, Orders
from rotortwin.twin.machine import Machine
from rotortwin.twin.motors import RUNNING


def _exactly(value: float, unit: str) -> str:
    return show(value, unit, digits=15)


def _same(held: float | None, written: float) -> bool:
    return held is not None and math.isclose(held, written, rel_tol=1e-12)


class RemoteOperator:
    def __init__(self, send: Callable[[Play | Switch], None], scenarios: Sequence[str]) -> None:
        self._orders = Orders(send)
        self._scenarios = scenarios
        self.take = self._orders.take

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
        def entry(now: Held) -> Keys | None:
            resets = now.is_tripped and name == RUNNING.name and value
            if _same(now.settings.get(name), value) and not resets:
                return None
            return {name: _exactly(value, self._machine.setting(name).unit)}

        return await self._orders.play(entry)

    async def hold_severity(self, label: str, severity: float) -> bool:
        kind, _ = read_label(label, self._machine)
        if not kind.severity and severity not in (0, 1):
            raise InputError(f"{label} has no severity. Write 1 to switch it on, and 0 for off.")

        def entry(now: Held) -> Keys | None:
            held = now.severities.get(label, 0.0)
            if _same(1.0 if held is None else held, severity):
                return None
            keys = {"clear": label} if label in now.severities else {}
            if severity:
                keys["inject"] = label
            if severity and kind.severity:
                keys["severity"] = _exactly(severity, kind.severity.unit)
            return keys

        return await self._orders.play(entry)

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
        await self._orders.switch(await asyncio.to_thread(on_machine, name, self._machine))

    async def stop_scenario(self) -> None:
        await self._orders.switch(None)

    @property
    def _machine(self) -> Machine:
        if self._orders.run is None:
            raise NotNow("no run has begun yet.")
        return self._orders.run.scenario.machine

    async def _play(self, keys: Keys) -> None:
        # A write does not wait so, since a later one could then overtake it.
        if "inject" in keys:
            await self._orders.outlast_commissioning()
        await self._orders.play(lambda _: keys)
