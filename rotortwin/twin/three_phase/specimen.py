"""How a healthy motor, its mains and its load depart from the ideal."""

import cmath
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from rotortwin.files.units import Share
from rotortwin.twin.machine import Floats
from rotortwin.twin.sections import FlawsSection, FromFile, up_to

# The usual proportions of the 5th, 7th, 11th and 13th harmonics on a low-voltage network.
HARMONIC_MIX = np.array([6.0, 5.0, 3.5, 3.0]) / math.hypot(6.0, 5.0, 3.5, 3.0)


@dataclass(frozen=True)
class CommonImperfections(FromFile):
    """Shares. Each seed draws one specimen within the bounds; deviations are standard ones."""

    section_base = FlawsSection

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
    drive_sensors: Annotated[Share, up_to(0.05)] = 0.005
    """Bound of the gain error of each of a drive's own current sensors, plus or minus."""


@dataclass(frozen=True)
class Specimen:
    """One motor on one supply. A complex value has a size and a direction or phase."""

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
    weak_spot: float
    """Where a fault of the rotor begins, as a share of a turn."""
    static_direction: complex
    dynamic_direction: complex
    unbalance_direction: complex


def draw_specimen(flaws: CommonImperfections, random: np.random.Generator) -> Specimen:
    """Draw the same numbers whatever the bounds, so that one bound changes one thing."""
    widest_angle = math.tau if any(vars(flaws).values()) else 0.0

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
        weak_spot=angle() / math.tau,
        static_direction=static,
        dynamic_direction=dynamic,
        unbalance_direction=unbalance,
        winding_resistance=1 + flaws.winding_asymmetry * random.uniform(-1, 1, 3),
    )
