"""How a motor, its supply and its load depart from the ideal: when healthy, and with each fault."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Annotated

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import COUNT, SHARE, Share
from rotortwin.twin.induction.nameplate import Nameplate
from rotortwin.twin.induction.wiring import Mesh
from rotortwin.twin.machine import Fault, FaultKind, Floats, Parameter
from rotortwin.twin.motors import overload_fault
from rotortwin.twin.sections import FlawsSection, FromFile, up_to

PHASES = ("a", "b", "c")
PAIRS = ("ab", "bc", "ca")
SHORTS = ("winding_short", "phase_short")
MAX_SHORT = 0.5
MAX_ECCENTRICITY = 0.8
_FAULT_RESISTANCE = 0.01  # of a winding's rated impedance
_LEAST_RESISTANCE = 1e-7  # likewise: it keeps two dead shorts across the same turns solvable
# The usual proportions of the 5th, 7th, 11th and 13th harmonics on a low-voltage network.
HARMONIC_MIX = np.array([6.0, 5.0, 3.5, 3.0]) / math.hypot(6.0, 5.0, 3.5, 3.0)


@dataclass(frozen=True)
class Imperfections(FromFile):
    """Shares. Each seed draws one specimen within the bounds; deviations are standard ones."""

    section_base = FlawsSection

    cage_asymmetry: Annotated[Share, up_to(0.2)] = 0.08
    """Bound of each bar's resistance, plus or minus."""
    winding_asymmetry: Annotated[Share, up_to(0.1)] = 0.01
    """Bound of each winding's resistance, plus or minus."""
    eccentricity: Annotated[Share, up_to(0.3)] = 0.10
    """Bound of static and dynamic eccentricity together, as a share of the gap."""
    supply_tolerance: Annotated[Share, up_to(0.1)] = 0.01
    """Bound of the voltage, plus or minus."""
    supply_unbalance: Annotated[Share, up_to(0.05)] = 0.005
    """Bound of the negative sequence."""
    supply_harmonics: Annotated[Share, up_to(0.15)] = 0.02
    """Bound of the total harmonic distortion."""
    supply_noise: Annotated[Share, up_to(0.1)] = 0.005
    """Deviation of white noise on each line, as a share of the peak voltage."""
    frequency_drift: Annotated[Share, up_to(0.01)] = 0.0004
    """Deviation of the frequency."""
    load_ripple: Annotated[Share, up_to(0.5)] = 0.005
    """Bound of a load that varies once a turn, as a share of the load."""
    load_wander: Annotated[Share, up_to(0.1)] = 0.003
    """Deviation of the load."""
    supply_impedance: Annotated[Share, up_to(0.1)] = 0.0
    """Of each line, as a share of the motor's rated impedance."""


PERFECT = Imperfections(*(0.0 for _ in fields(Imperfections)))


@dataclass(frozen=True)
class Specimen:
    """One motor on one supply. A complex value has a size and a direction or phase."""

    bar_resistance: Floats
    winding_resistance: Floats
    static: complex
    dynamic: complex
    voltage: float
    unbalance: complex
    harmonics: tuple[complex, ...]
    load_ripple: complex
    supply_angle: float
    rotor_angle: float
    drift: float
    wander: float
    first_broken_bar: int
    static_direction: complex
    dynamic_direction: complex
    unbalance_direction: complex


def draw_specimen(flaws: Imperfections, bars: int, random: np.random.Generator) -> Specimen:
    """Draw the same numbers whatever the bounds, so that one bound changes one thing."""
    widest_angle = 0.0 if flaws == PERFECT else math.tau

    def angle() -> float:
        return random.uniform(0, widest_angle)

    def size(bound: float) -> float:
        return bound * random.uniform(0.3, 1.0)

    static, dynamic, unbalance = (cmath.rect(1, angle()) for _ in range(3))
    return Specimen(
        static=size(flaws.eccentricity / 2) * static,
        dynamic=size(flaws.eccentricity / 2) * dynamic,
        voltage=1 + flaws.supply_tolerance * random.uniform(-1, 1),
        unbalance=size(flaws.supply_unbalance) * unbalance,
        harmonics=tuple(
            cmath.rect(size(flaws.supply_harmonics * share), angle()) for share in HARMONIC_MIX
        ),
        load_ripple=cmath.rect(size(flaws.load_ripple), angle()),
        supply_angle=angle(),
        rotor_angle=angle(),
        drift=flaws.frequency_drift * random.standard_normal(),
        wander=flaws.load_wander * random.standard_normal(),
        first_broken_bar=int(angle() / math.tau * bars),
        static_direction=static,
        dynamic_direction=dynamic,
        unbalance_direction=unbalance,
        winding_resistance=1 + flaws.winding_asymmetry * random.uniform(-1, 1, 3),
        bar_resistance=1 + flaws.cage_asymmetry * random.uniform(-1, 1, bars),
    )


def fault_kinds(nameplate: Nameplate, bars: int, flaws: Imperfections) -> tuple[FaultKind, ...]:
    def severity(meaning: str, high: float, healthy: float) -> Parameter:
        advice = "A healthy motor has this much: see 'imperfections' in the machine file."
        band = (0.0, healthy)
        return Parameter(
            "severity", SHARE, meaning, 0.0, high, healthy=band, advice=advice if healthy else ""
        )

    def part(name: str, meaning: str) -> Parameter:
        return Parameter(name, SHARE, meaning, 0.0, MAX_ECCENTRICITY)

    base = nameplate.winding_impedance
    resistance = Parameter(
        "resistance", "ohm", "of the short's contact", 0.0, 10 * base, _FAULT_RESISTANCE * base
    )
    turns = Parameter("severity", SHARE, "the share of a winding's turns", 0.001, MAX_SHORT)
    rise = severity("the rise of its resistance", 10.0, 2 * flaws.winding_asymmetry)
    broken = Parameter("severity", COUNT, "adjacent bars", 1, bars // 4)
    offset = severity("the share of the gap", MAX_ECCENTRICITY, flaws.eccentricity)
    parts = part("static", "fixed in the stator"), part("dynamic", "turning with the rotor")
    negative = severity("negative over positive sequence", 0.3, flaws.supply_unbalance)
    angle = Parameter("angle", "rad", "of the negative sequence in line a", -math.tau, math.tau)
    # A drop in one line makes a third as much negative sequence.
    sag = severity("the drop", 1.0, max(flaws.supply_tolerance, 3 * flaws.supply_unbalance))
    drop = severity("the drop", 1.0, flaws.supply_tolerance)
    excess = severity("the rise", 0.3, flaws.supply_tolerance)
    supply = partial(FaultKind, category="supply")
    return (
        FaultKind(
            "winding_short",
            "turns of one winding shorted",
            PHASES,
            turns,
            (resistance,),
            usual=(0.005, 0.3),
        ),
        FaultKind(
            "phase_short",
            "a short between two windings",
            PAIRS,
            turns,
            (resistance,),
            usual=(0.005, 0.2),
        ),
        FaultKind(
            "high_resistance", "a winding's resistance raised", PHASES, rise, usual=(0.05, 5.0)
        ),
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
        supply(
            "undervoltage",
            "all three lines low",
            (),
            drop,
            displaces=("voltage", -1),
            usual=(0.01, 0.3),
        ),
        supply(
            "overvoltage",
            "all three lines high",
            (),
            excess,
            displaces=("voltage", 1),
            usual=(0.01, 0.25),
        ),
        supply(
            "voltage_unbalance",
            "a negative sequence in the supply",
            (),
            negative,
            (angle,),
            displaces=("supply_unbalance", 1),
            usual=(0.005, 0.1),
        ),
        supply(
            "voltage_sag",
            "one line low",
            PHASES,
            sag,
            displaces=("supply_unbalance", 1 / 3),
            usual=(0.015, 0.5),
        ),
        FaultKind("open_phase", "one line cut", PHASES, can_ramp=False, category="failure"),
        overload_fault(nameplate.torque, nameplate.service_factor),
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
    if {"undervoltage", "overvoltage"} <= {fault.kind for fault in faults}:
        raise InputError("the supply cannot have undervoltage and overvoltage at once.")
    for fault in faults:
        if fault.kind == "eccentricity" and (fault.options or fault.severity is not None):
            total = sum(eccentricity_parts(fault))
            if not flaws.eccentricity < total <= MAX_ECCENTRICITY + 1e-9:
                raise InputError(
                    f"static and dynamic eccentricity add up to {100 * total:g} %. A fault is more "
                    f"than a healthy motor's {100 * flaws.eccentricity:g} %, and at most "
                    f"{100 * MAX_ECCENTRICITY:g} %."
                )
        elif fault.severity is None and fault.kind != "open_phase":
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
    """The machine with its faults, at one instant. Resistances and voltages are per unit."""

    load: float
    voltage: float
    unbalance: complex
    static: complex
    dynamic: complex
    winding_resistance: list[float]
    line_voltage: list[float] = field(default_factory=lambda: [1.0, 1.0, 1.0])
    broken_bars: float = 0.0
    """A fraction is a bar that has cracked that far."""
    shorts: list[Mesh] = field(default_factory=list)
    open_lines: list[int] = field(default_factory=list)

    @property
    def supply(self) -> tuple[object, ...]:
        return self.voltage, self.unbalance, self.line_voltage

    @property
    def stator(self) -> tuple[object, ...]:
        return self.winding_resistance, self.shorts, self.open_lines


def condition_of(
    nameplate: Nameplate,
    specimen: Specimen,
    load: float,
    supply: tuple[float, complex],
    faults: Sequence[tuple[Fault, float]],
) -> Condition:
    """Return what these faults, each that share of the way up its ramp, make of the specimen.

    `supply` is the healthy voltage and unbalance.
    """
    now = Condition(
        load, *supply, specimen.static, specimen.dynamic, specimen.winding_resistance.tolist()
    )
    # A sag is measured from rated, so the site's errors must not hide it or add to it.
    if sag := max((p for fault, p in faults if fault.kind == "voltage_sag"), default=0.0):
        now.voltage += sag * (specimen.voltage - now.voltage)
        now.unbalance += sag * (specimen.unbalance - now.unbalance)
    for fault, progress in faults:
        severity = fault.severity or 0.0
        place = _first_phase(fault)
        match fault.kind:
            case "winding_short" | "phase_short":
                now.shorts.append(_short(nameplate, fault, severity * progress))
            case "high_resistance":
                now.winding_resistance[place] *= 1 + severity * progress
            case "broken_bar":
                now.broken_bars = severity * progress
            case "eccentricity":
                static, dynamic = eccentricity_parts(fault)
                static, dynamic = max(static, abs(now.static)), max(dynamic, abs(now.dynamic))
                now.static += progress * (static * specimen.static_direction - now.static)
                now.dynamic += progress * (dynamic * specimen.dynamic_direction - now.dynamic)
            case "undervoltage":
                now.voltage += progress * (1 - severity - now.voltage)
            case "overvoltage":
                now.voltage += progress * (1 + severity - now.voltage)
            case "voltage_unbalance":
                angle = fault.options.get("angle", cmath.phase(specimen.unbalance_direction))
                now.unbalance += progress * (cmath.rect(severity, angle) - now.unbalance)
            case "voltage_sag":
                now.line_voltage[place] = 1 - severity * progress
            case "open_phase":
                now.open_lines.append(place)
            case "overload":
                now.load += progress * (severity - now.load)
            case _:
                raise InputError(f"an induction motor has no fault '{fault.kind}'.")
    return now


def _first_phase(fault: Fault) -> int:
    return PHASES.index(fault.place[0]) if fault.place else 0


def _short(nameplate: Nameplate, fault: Fault, share: float) -> Mesh:
    base, winding = nameplate.winding_impedance, _first_phase(fault)
    resistance = fault.options.get("resistance", _FAULT_RESISTANCE * base)
    resistance = max(resistance, _LEAST_RESISTANCE * base)
    if fault.kind == "winding_short":
        return Mesh({winding: (0.0, share)}, resistance=resistance)
    # Two windings are joined, each at `share` of its turns from where they meet.
    second = (0.0, share) if nameplate.connection == "delta" else (1.0, 1 - share)
    return Mesh({winding: (1 - share, 1.0), (winding + 1) % 3: second}, resistance=resistance)
