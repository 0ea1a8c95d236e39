"""How the operator steers a machine: the methods of `Control`, and the setpoints."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Protocol

from rotortwin.files.units import SHARE
from rotortwin.hil.observe import MachineInfo
from rotortwin.opcua.branch import Part
from rotortwin.opcua.commands import NotNow
from rotortwin.opcua.events import INFO, WARNING
from rotortwin.opcua.machine_nodes import MACHINE, sentence, severity_meaning
from rotortwin.opcua.model import Caller
from rotortwin.opcua.nodes import (
    Argument,
    Folder,
    Method,
    Node,
    Type,
    Variable,
    analog,
    camel_case,
    constant,
)
from rotortwin.opcua.publisher import Notice, announce
from rotortwin.opcua.view import NO_VALUE, live
from rotortwin.system.text import printable
from rotortwin.twin.machine import FaultKind, Parameter

CONTROL = "Control"
SETTINGS = f"{MACHINE}.Settings"


class Operator(Protocol):
    """Carries out the methods and the writes.

    Each returns once it has taken effect, or raises InputError if it never will, or TimeoutError.
    """

    async def inject_fault(
        self, label: str, severity: float, ramp: float, duration: float
    ) -> None: ...
    async def clear_fault(self, label: str) -> None: ...
    async def set(self, name: str, value: float) -> None: ...
    async def commission(self, duration: float) -> None: ...
    async def play_entry(self, entry: str) -> None: ...
    async def start_scenario(self, name: str) -> None: ...
    async def stop_scenario(self) -> None: ...

    async def hold_setting(self, name: str, value: float) -> bool:
        """Return whether it had another value."""

    async def hold_severity(self, label: str, severity: float) -> bool:
        """As `hold_setting`. 0 is off, and 1 is on for a fault that has no severity."""


def _seconds(name: str, meaning: str) -> Argument:
    return Argument(name, Type.Double, meaning)


_LABEL = Argument("Label", Type.String, "Such as broken_bar or winding_short/a: see Truth.Faults.")
_METHODS: dict[str, tuple[str, *tuple[Argument, ...]]] = {
    "inject_fault": (
        "Switch a fault on. It enters the truth, and is scored.",
        _LABEL,
        Argument(
            "Severity", Type.Double, "In SI units; 5 % is 0.05. Give 0 if the fault has none."
        ),
        _seconds("Ramp", "The seconds over which it grows. 0 is at once."),
        _seconds("Duration", "The seconds that it lasts. 0 is until it is cleared."),
    ),
    "clear_fault": ("Switch a fault off.", _LABEL),
    "commission": (
        "Let the board learn its healthy reference. That time is not scored.",
        _seconds("Duration", "Seconds."),
    ),
    "play_entry": (
        "Run one entry of a scenario's timeline now, with any option of a fault.",
        Argument("Entry", Type.String, "Such as 'inject: broken_bar, severity: 2, for: 4 s'."),
    ),
    "start_scenario": (
        "End this run, and run a built-in scenario on the machine.",
        Argument("Name", Type.String, "One of Control.Scenarios."),
    ),
    "stop_scenario": ("End this run, and go on with a fresh, healthy machine.",),
}


class Control(Part):
    def __init__(self, operator: Operator | None, scenarios: Sequence[str]) -> None:
        """`scenarios` are those that the operator may start."""
        self._operator = operator
        self._scenarios = scenarios
        self._last_error = self._call_error = ""
        self._refused: dict[str, tuple[str, str]] = {}
        """What each setpoint was last asked, and why not, if that was refused. The latest last."""

    def nodes(self, machine: MachineInfo | None) -> Iterator[Node]:
        yield Folder(CONTROL, "Steers the twin under `rotortwin serve`, for the operator only.")
        meaning = "The scenarios that StartScenario takes."
        yield constant(f"{CONTROL}.Scenarios", meaning, Type.String, self._scenarios, array=True)
        meaning = (
            "Why the latest call failed, or the latest write of a setpoint. Empty if none did."
        )
        yield Variable(f"{CONTROL}.LastError", meaning, Type.String, lambda _: self._last_error)
        for action, (meaning, *arguments) in _METHODS.items():
            yield from self._method(camel_case(action), meaning, arguments, action)
        if machine:
            yield from self._setters(machine.settings)
            yield Folder(SETTINGS, "What the machine has been asked for.")
            yield from self._settings(SETTINGS, machine.settings)
            yield Folder("Site", "The supply and the surroundings. A write pins one.")
            yield from self._settings("Site", machine.site_settings)
            yield Folder(f"{CONTROL}.Faults", "A setpoint for each fault. 0 switches it off.")
            for kind in machine.faults:
                yield from self._severities(kind)

    def _method(
        self, name: str, meaning: str, arguments: Sequence[Argument], *action: str
    ) -> Iterator[Node]:
        async def handle(_: Caller, *values: Any) -> None:
            await self._carry_out(*action, *values)

        path = f"{CONTROL}.{name}"
        return Method(path, meaning, tuple(arguments), handle, report=self._report_call).nodes()

    def _setters(self, settings: Sequence[Parameter]) -> Iterator[Node]:
        for each in settings:
            value = Argument(
                "Value", Type.Double, "A fraction." if each.unit == SHARE else each.unit
            )
            name = f"Set{camel_case(each.name)}"
            yield from self._method(name, f"Set {each.meaning}.", [value], "set", each.name)

    def _settings(self, folder: str, settings: Sequence[Parameter]) -> Iterator[Node]:
        def present(setting: Parameter, run: Any) -> Any:
            now, unset = run.snapshot, NO_VALUE if setting.default is None else setting.default
            return now.pins.get(setting.name, now.settings.get(setting.name, unset))

        for each in settings:
            yield from analog(
                f"{folder}.{camel_case(each.name)}",
                sentence(each.meaning),
                each.unit,
                live(partial(present, each)),
                (each.low, each.high),
                history=True,
                **self._setpoint("hold_setting", each.name),
            )

    def _severities(self, kind: FaultKind) -> Iterator[Node]:
        def present(label: str, run: Any) -> float:
            severity = run.snapshot.severities.get(label, 0.0)
            return 1.0 if severity is None else severity

        meaning, unit, limits = "Write 1 to switch it on.", "", (0.0, 1.0)
        if severity := kind.severity:
            meaning, unit = severity_meaning(severity), severity.unit
            limits = (min(0, severity.low), max(0, severity.high))
        for label in kind.labels:
            yield from analog(
                f"{CONTROL}.Faults.{camel_case(label)}",
                f"{printable(label)}: {meaning}",
                unit,
                live(partial(present, label)),
                limits if all(map(math.isfinite, limits)) else None,
                **self._setpoint("hold_severity", label),
            )

    def _setpoint(self, *action: str) -> dict[str, Any]:
        write = partial(self._carry_out, *action)
        return {"pace": "fast", "write": write, "report": self._report_write}

    async def _carry_out(self, action: str, *values: Any) -> Any:
        if not self._operator:
            raise NotNow("only `rotortwin serve` can be steered.")
        return await getattr(self._operator, action)(*values)

    def _report_write(self, path: str, asked: str, error: str) -> None:
        """A PLC repeats its outputs in every cycle, and only a change is news."""
        repeated = self._refused.pop(path, None) == (asked, error)
        if error:
            self._refused[path] = asked, error
        standing = [f"{each}: {cause}" for each, (_, cause) in self._refused.items()]
        if is_news := asked and not repeated:
            self._call_error = ""
        self._show_error(self._call_error or (standing[-1] if standing else ""))
        if is_news:
            self._announce(path.rpartition(".")[2], asked, error)

    def _report_call(self, name: str, asked: str, error: str) -> None:
        self._call_error = error
        self._show_error(error)
        self._announce(name, asked, error)

    def _show_error(self, error: str) -> None:
        self._last_error = printable(error)
        self.branch.refresh(f"{CONTROL}.LastError")

    def _announce(self, name: str, asked: str, error: str) -> None:
        message = printable(f"{asked}: {error}" if error else asked)
        severity = WARNING if error else INFO
        announce(self.branch, Notice("CommandEventType", CONTROL, name, message, severity))
