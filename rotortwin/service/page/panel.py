"""What a machine lets the operator change, as plain data for static/control.js."""

import math
from typing import Any

from rotortwin.files.units import COUNT, SHARE, display_unit, show
from rotortwin.hil.observe import Snapshot
from rotortwin.report.state import RunState
from rotortwin.scenarios.entries import RAMP
from rotortwin.scenarios.ranges import FOR
from rotortwin.scoring.labels import kind_of
from rotortwin.system.text import printable
from rotortwin.twin.machine import FaultKind, Parameter
from rotortwin.twin.motors import RUNNING


def panel(state: RunState) -> dict[str, Any]:
    """`form` changes only with the machine, and the rest with each snapshot."""
    if not (state.info and state.snapshot):
        return {}
    machine, now = state.info.machine, state.snapshot
    held = {**now.settings, **now.pins}
    return {
        "form": {
            "switch": RUNNING.name if any(s.name == RUNNING.name for s in machine.settings) else "",
            "settings": [_field(each) for each in machine.settings if each.name != RUNNING.name],
            "site": [
                _field(each) for each in machine.site_settings if each not in machine.settings
            ],
            "faults": [_fault(kind) for kind in machine.faults],
        },
        "values": {
            each.name: _shown(held.get(each.name, each.default), each)
            for each in (*machine.settings, *machine.site_settings)
        },
        "tripped": now.tripped,
        "on": [(label, _described(label, now, machine.faults)) for label in now.severities],
    }


def suggested_severity(kind: FaultKind) -> float | None:
    """Return a round value a third of the way from healthy to the end of the usual range."""
    if not (severity := kind.severity):
        return None
    if severity.default is not None:
        return severity.default
    low, high = kind.usual or (severity.low, severity.high)
    if severity.healthy and high <= severity.healthy[1]:
        high = min(high, severity.healthy[0])
    elif severity.healthy:
        low = max(low, severity.healthy[1])
    if not math.isfinite(value := low + (high - low) / 3):
        return None
    return round(value) if severity.unit == COUNT else float(f"{value:.2g}")


def _fault(kind: FaultKind) -> dict[str, Any]:
    options = [*kind.options, *([RAMP] if kind.can_ramp else []), FOR]
    severity = kind.severity and _field(kind.severity) | {
        "name": "severity",
        "suggested": _shown(suggested_severity(kind), kind.severity),
    }
    return {
        "name": kind.name,
        "meaning": printable(kind.meaning),
        "places": kind.places,
        "severity": severity,
        "options": [_field(each) for each in options],
    }


def _field(parameter: Parameter) -> dict[str, Any]:
    return {
        "name": parameter.name,
        "meaning": printable(parameter.meaning),
        "unit": display_unit(parameter.unit)[1],
        "low": _shown(parameter.low, parameter),
        "high": _shown(parameter.high, parameter),
    }


def _shown(value: float | None, parameter: Parameter) -> float | None:
    if value is None or not math.isfinite(value):
        return None
    factor = 100 if parameter.unit == SHARE else display_unit(parameter.unit)[0]
    return float(f"{value * factor:.4g}")


def _described(label: str, now: Snapshot, kinds: tuple[FaultKind, ...]) -> str:
    units = {kind.name: kind.severity.unit for kind in kinds if kind.severity}
    severity, unit = now.severities[label], units.get(kind_of(label))
    size = "" if severity is None or unit is None else f", {show(severity, unit, 3)}"
    return printable(label + size)
