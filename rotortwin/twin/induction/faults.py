"""How a cage motor departs from the ideal: when healthy, and with each of its own faults."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Annotated

from rotortwin.errors import InputError
from rotortwin.files.units import COUNT, SHARE, Share
from rotortwin.twin.induction.nameplate import Nameplate
from rotortwin.twin.induction.wiring import Mesh
from rotortwin.twin.machine import Fault, FaultKind, Parameter
from rotortwin.twin.motors import PHASES, ActiveFaults, phase_of
from rotortwin.twin.sections import up_to
from rotortwin.twin.three_phase.faults import (
    MAX_SHORT,
    beyond_healthy,
    contact_resistance,
    high_resistance,
    winding_short,
)
from rotortwin.twin.three_phase.specimen import CommonImperfections, Specimen

PAIRS = ("ab", "bc", "ca")
SHORTS = ("winding_short", "phase_short")
MAX_ECCENTRICITY = 0.8


@dataclass(frozen=True)
class Imperfections(CommonImperfections):
    cage_asymmetry: Annotated[Share, up_to(0.2)] = 0.08
    """Bound of each bar's resistance, plus or minus."""


PERFECT = Imperfections(*(0.0 for _ in fields(Imperfections)))


def fault_kinds(nameplate: Nameplate, bars: int, flaws: Imperfections) -> tuple[FaultKind, ...]:
    def part(name: str, meaning: str) -> Parameter:
        return Parameter(name, SHARE, meaning, 0.0, MAX_ECCENTRICITY)

    short = winding_short(nameplate.winding_impedance)
    between = "a short between two windings"
    broken = Parameter("severity", COUNT, "adjacent bars", 1, bars // 4)
    offset = beyond_healthy("the share of the gap", MAX_ECCENTRICITY, flaws.eccentricity)
    parts = part("static", "fixed in the stator"), part("dynamic", "turning with the rotor")
    return (
        short,
        replace(short, name="phase_short", meaning=between, places=PAIRS, usual=(0.005, 0.2)),
        high_resistance(flaws),
        FaultKind(
            "broken_bar", "bars of the cage broken", (), broken, usual=(1, min(4, bars // 4))
        ),
        FaultKind(
            "eccentricity",
            "the rotor off centre",
            (),
            offset,
            parts,
            severity_parts=("static", "dynamic"),
            usual=(0.1, 0.7),
        ),
    )


def eccentricity_parts(fault: Fault) -> tuple[float, float]:
    """Return the static and the dynamic share. A part that is left out is the severity's rest."""
    static, dynamic = fault.options.get("static"), fault.options.get("dynamic")
    if (total := fault.severity) is None:
        return static or 0.0, dynamic or 0.0
    if static is None:
        static = total / 2 if dynamic is None else total - dynamic
    if dynamic is None:
        dynamic = total - static
    if min(static, dynamic) < -1e-9 or not math.isclose(static + dynamic, total):
        raise InputError(
            f"static and dynamic eccentricity must add up to the severity, {100 * total:g} %."
        )
    return static, dynamic


def check_faults(faults: Sequence[Fault], nameplate: Nameplate, flaws: Imperfections) -> None:
    for fault in faults:
        if fault.kind == "eccentricity" and (fault.options or fault.severity is not None):
            total = sum(eccentricity_parts(fault))
            if not flaws.eccentricity < total <= MAX_ECCENTRICITY + 1e-9:
                raise InputError(
                    f"static and dynamic eccentricity add up to {100 * total:g} %. A fault is more "
                    f"than a healthy motor's {100 * flaws.eccentricity:g} %, and at most "
                    f"{100 * MAX_ECCENTRICITY:g} %."
                )
        elif fault.kind == "eccentricity":
            raise InputError(f"{fault.label} needs a severity.")
    shorts = [_short(nameplate, f, f.severity or 0.0) for f in faults if f.kind in SHORTS]
    for winding, name in enumerate(PHASES):
        spans = [short.spans[winding] for short in shorts if winding in short.spans]
        from_line = max((max(span) for span in spans if 0 in span), default=0.0)
        from_end = max((1 - min(span) for span in spans if 1 in span), default=0.0)
        if from_line + from_end > MAX_SHORT + 1e-9:
            raise InputError(
                f"together these shorts bypass {100 * (from_line + from_end):g} % of winding "
                f"{name}. Beyond {100 * MAX_SHORT:g} % the leakage paths saturate, which the twin "
                "leaves out."
            )


@dataclass
class Condition:
    """The motor with its faults, at one instant. Resistances are per unit."""

    static: complex
    dynamic: complex
    winding_resistance: list[float]
    open_lines: list[int]
    broken_bars: float = 0.0
    """A fraction is a bar that has cracked that far."""
    shorts: list[Mesh] = field(default_factory=list)

    @property
    def stator(self) -> tuple[object, ...]:
        return self.winding_resistance, self.shorts, self.open_lines


def condition_of(
    nameplate: Nameplate, specimen: Specimen, faults: ActiveFaults, open_lines: list[int]
) -> Condition:
    resistances = specimen.winding_resistance.tolist()
    now = Condition(specimen.static, specimen.dynamic, resistances, open_lines)
    for fault, progress in faults:
        severity = fault.severity or 0.0
        match fault.kind:
            case "winding_short" | "phase_short":
                now.shorts.append(_short(nameplate, fault, severity * progress))
            case "high_resistance":
                now.winding_resistance[phase_of(fault)] *= 1 + severity * progress
            case "broken_bar":
                now.broken_bars = severity * progress
            case "eccentricity":
                static, dynamic = eccentricity_parts(fault)
                static, dynamic = max(static, abs(now.static)), max(dynamic, abs(now.dynamic))
                now.static += progress * (static * specimen.static_direction - now.static)
                now.dynamic += progress * (dynamic * specimen.dynamic_direction - now.dynamic)
    return now


def _short(nameplate: Nameplate, fault: Fault, share: float) -> Mesh:
    winding, resistance = phase_of(fault), contact_resistance(fault, nameplate.winding_impedance)
    if fault.kind == "winding_short":
        return Mesh({winding: (0.0, share)}, resistance=resistance)
    # Two windings are joined, each at `share` of its turns from where they meet.
    second = (0.0, share) if nameplate.connection == "delta" else (1.0, 1 - share)
    return Mesh({winding: (1 - share, 1.0), (winding + 1) % 3: second}, resistance=resistance)
