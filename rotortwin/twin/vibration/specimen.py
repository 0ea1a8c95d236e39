"""Draws one motor's bearing, shaft, housing, mounting and neighbour into the kernel's record.

The ranges are assumed. docs/evidence/vibration.md sets what they give beside measured rigs.
"""

import cmath
import math

import numpy as np

from rotortwin.files.units import GRAVITY
from rotortwin.twin.filters import butterworth, high_pass, low_pass
from rotortwin.twin.records import Record
from rotortwin.twin.vibration import state
from rotortwin.twin.vibration.mechanics import ALIGNMENT, Mechanics
from rotortwin.twin.vibration.state import FINE_RATE

SLIP = (-0.015, 0.01)
"""The cage's mean speed, against that of pure rolling."""
_STREAM = 0x56494252
_STEEL = 7800.0
_RING_BAND = (700.0, 11_000.0)
_KNOCK_TIME = 1e-5  # an impulse of this many seconds times the modal mass peaks at about 1 m/s²
_SENSOR_ORDER = 4


def _smoothing(hertz: float) -> float:
    """Return the gain of a first-order lag with this corner."""
    return -math.expm1(-math.tau * hertz / FINE_RATE)


class Specimen:
    def __init__(self, mechanics: Mechanics, seed: int, record: Record) -> None:
        self._parts, self._record = mechanics, record
        self._random = np.random.default_rng([seed, _STREAM])
        self._critical = max(
            2.5 * mechanics.speed, math.tau * self._between(200, 400) * (16 / mechanics.mass) ** 0.3
        )
        key, counter = self._random.integers(2**63, size=2)
        record.put(key=key, random=counter, slots=mechanics.slots)
        self._draw_bearing()
        self._draw_shaft()

    def draw_housing(self) -> None:
        self._draw_background()
        self._draw_body()
        self._draw_modes()
        self._draw_neighbour()
        sensor = self._parts.fittings.accelerometer
        # From a magnet on paint, to a stud.
        mounting = low_pass(self._between(5e3, 20e3) / FINE_RATE, self._between(0.15, 0.4))
        sections = [mounting, *butterworth(_SENSOR_ORDER, sensor.bandwidth / FINE_RATE)]
        self._record.put(sections=sections, range=sensor.range)

    def _between(self, low: float, high: float) -> float:
        """Every factor within the range is as likely."""
        return low * (high / low) ** self._random.random()

    def _each(self, low: float, high: float, count: int = 3) -> list[float]:
        return [self._between(low, high) for _ in range(count)]

    def _phasor(self, size: float = 1.0) -> complex:
        return cmath.rect(size, self._random.uniform(0, math.tau))

    def _draw_bearing(self) -> None:
        parts, bearing, random = self._parts, self._parts.bearing, self._random
        slip, radius = random.uniform(*SLIP), bearing.ball_diameter / 2
        belt = random.uniform(0, 2) * parts.torque / parts.shaft_height
        load = 5 / bearing.balls * (GRAVITY * parts.rotor_mass / 2 + belt)  # after Stribeck
        # Palmgren's deflection, for both contacts of a ball.
        compliance = 4.4e-7 / (1000 * bearing.ball_diameter) ** (1 / 3)
        load_angle = -math.pi / 2 + random.uniform(-0.7, 0.7)
        self._record.put(
            cage_order=bearing.cage_order * (1 + slip),
            order=list(bearing.orders(slip).values()),
            track=bearing.track,
            ball_radius=radius,
            ball_mass=_STEEL * 4 / 3 * math.pi * radius**3,
            compliance=compliance,
            bearing_stiffness=bearing.balls / 4 * 1.5 * load ** (1 / 3) / compliance,
            ball_load=load,
            load_angle=load_angle,
            load_zone=self._between(0.4, 2.0),
            load_swing=random.uniform(0, 0.5),
            slip_wander=self._between(0.0005, 0.015),
            spall_angle=[load_angle + random.uniform(-1.4, 1.4), *random.uniform(0, math.tau, 2)],
            phase=random.random(3),
            # The cage keeps the balls apart, but nothing holds their spin.
            jitter=[*self._each(0.001, 0.05, 2), self._between(0.05, 0.5)],
            scatter=self._each(0.03, 0.9),
            # Most spalls lie in the track. On measured rigs, one in six hardly shows.
            bite=[*np.exp(-np.array([4, 5]) * random.random(2) ** 2), self._between(0.01, 0.3)],
            edge=[_smoothing(hertz) for hertz in self._each(2500, 15_000)],
        )

    def _draw_shaft(self) -> None:
        parts, random = self._parts, self._random
        healthy = np.zeros(len(state.LABELS))
        healthy[state.UNBALANCE] = parts.residual_unbalance * random.uniform(0.2, 1)
        healthy[state.MISALIGNMENT] = ALIGNMENT * random.uniform(0.1, 1)
        twice = random.uniform(0.06, 0.14)
        radial = twice * np.array([self._between(0.1, 0.4), 1, *self._each(0.05, 0.3, 2)])
        axial = twice * np.array([*self._each(0.3, 0.8, 2), *self._each(0.02, 0.2, 2)])
        self._record.put(
            healthy=healthy,
            target=healthy,
            rotor_mass=parts.rotor_mass,
            shaft_stiffness=parts.rotor_mass * self._critical**2,
            air_gap=parts.air_gap,
            shaft_height=parts.shaft_height,
            rated_torque=parts.torque,
            coupling_stiffness=parts.coupling_stiffness,
            coupling_radial=[self._phasor(size) for size in radial],
            coupling_axial=[self._phasor(size) for size in axial],
            axial_share=self._between(0.03, 0.2),
            heavy_side=self._phasor(),
            offset_side=self._phasor(),
            loose_side=cmath.rect(1, math.pi / 2 + random.uniform(-0.5, 0.5)),
            loose_phase=random.random(),
            flight=random.uniform(0.25, 0.45),
            alternation=random.uniform(0.15, 0.5),
            seat_edge=_smoothing(self._between(600, 2500)),
            rocking_share=self._between(0.15, 0.6) * random.choice([-1, 1]),
        )

    def _draw_background(self) -> None:
        weight, random = GRAVITY * self._parts.mass, self._random
        slot, hum = weight * self._between(0.5e-3, 5e-3), 0.9 * random.random() ** 2
        self._record.put(
            roughness=weight * self._between(0.4e-3, 2.5e-3),
            by_turn=self._phasor(0.4 * random.random() ** 2),
            by_half_turn=self._phasor(0.2 * random.random() ** 2),
            by_ball=[self._phasor(0.13 * random.random() ** 3) for _ in range(2)],
            by_hum=self._phasor(hum),
            by_hum_twice=self._phasor(hum * random.uniform(0, 0.6)),
            slot_force=[
                self._phasor(slot * self._between(0.2, 1) / harmonic**1.5)
                for harmonic in range(1, 1 + state.SLOT_HARMONICS)
            ],
            slot_sidebands=[self._phasor(size) for size in self._each(0.3, 1.5, 2)],
            slot_side=[*random.uniform(0.5, 1, 2), random.uniform(0.05, 0.3)],
        )

    def _draw_body(self) -> None:
        parts, record = self._parts, self._record

        def add(mode: int, hertz: float, damping: float, gain: float) -> None:
            record["body_sections"][mode] = high_pass(hertz / record["rate"], damping)
            record["body_sections"][mode, :3] *= gain

        # Designers keep a mounting's resonance away from the running speed.
        feet = self._between(1.4, 3.5) if self._random.random() < 0.5 else self._between(0.25, 0.45)
        for axis, stiffer in enumerate((1.0, self._between(1.1, 1.5), self._between(1.0, 1.4))):
            hertz = feet * stiffer * parts.speed / math.tau
            add(state.FRAME + axis, hertz, self._between(0.1, 0.25), 1 / parts.mass)
        # The yoke is thinner with more poles. On two, the main wave bends it by about a micron.
        ring, bend = self._between(1000, 2500), self._between(5e-6, 20e-6) * parts.pole_pairs**3
        for axis in range(2):
            critical = self._critical / math.tau * (1 + 0.1 * axis)
            add(state.ROTOR + axis, critical, self._between(0.05, 0.15), 1 / parts.mass)
            add(state.STATOR + axis, ring, 0.1, bend * (math.tau * ring) ** 2)

    def _draw_modes(self) -> None:
        random, record, (low, high) = self._random, self._record, _RING_BAND
        modal_mass = self._parts.mass * self._between(0.035, 0.14)
        damping = self._between(0.012, 0.05)
        for mode in range(state.MODES):
            hertz = low * (high / low) ** ((mode + random.random()) / state.MODES)
            section = high_pass(hertz / FINE_RATE, damping * self._between(0.6, 1.7))
            shape = random.standard_normal(3) * (1, 1, 0.6)
            at_bearing = (shape + 0.5 * random.standard_normal(3)) / math.sqrt(state.MODES)
            record["excitation"][:, mode] = section[0] * at_bearing / modal_mass
            record["mode_shape"][:, mode], record["feedback"][:, mode] = shape, section[4:]
        record.put(knock_impulse=_KNOCK_TIME * modal_mass)

    def _draw_neighbour(self) -> None:
        """It has lines at one and two times its speed, and where its vanes pass."""
        random = self._random
        speed, vanes = math.tau * self._between(12, 50), int(random.integers(3, 12))
        sizes = np.array([self._each(0.3, 1), self._each(0.1, 0.6), self._each(0.05, 0.5)])
        velocities = math.sqrt(2) * sizes / np.linalg.norm(sizes, axis=0)
        phases = np.exp(1j * random.uniform(0, math.tau, (3, 3)))
        self._record.put(
            neighbour_speed=speed,
            vanes=vanes,
            neighbour_lines=velocities * phases * speed * np.array([[1], [2], [vanes]]),
            neighbour_noise=GRAVITY * self._parts.mass * self._between(0.2, 1.6),
            neighbour_throb=random.uniform(0, 0.6),
        )
