"""A running induction motor."""

import cmath
import math
from collections.abc import Mapping

import numpy as np

from rotortwin.twin.induction import kernel
from rotortwin.twin.induction.cage_motor import CageMotor
from rotortwin.twin.induction.circuit import operating_point
from rotortwin.twin.induction.faults import Condition, condition_of
from rotortwin.twin.induction.state import MAX_MESHES, STATE
from rotortwin.twin.induction.stress import FLUXES, fill_motion, stress_waves
from rotortwin.twin.induction.windings import coil_tables
from rotortwin.twin.induction.wiring import Mesh, rewire, supply_meshes
from rotortwin.twin.machine import Floats
from rotortwin.twin.motors import ActiveFaults
from rotortwin.twin.records import Record
from rotortwin.twin.three_phase.mains import LAG
from rotortwin.twin.three_phase.specimen import draw_specimen
from rotortwin.twin.three_phase.twin import ThreePhaseTwin
from rotortwin.twin.vibration.twin import NO_MOTION, NO_SHAKE

_BROKEN_CONDUCTANCE = 0.1  # of a whole bar's: in a cast cage, current gets round through the iron
# Of the leakage factor: how much of a sudden loss of field the windings fail to make up for. It is
# a quarter with all lines closed, and a half across an open one.
_LEAKAGE_SHARE = 0.33
_RUN_UP_TORQUE = 0.2  # of rated: a rotor with less left to speed it up has run up
_LONGEST_SETTLING = 3.0  # seconds: a slower mode is a flywheel's, and starts at its right speed


class InductionTwin(ThreePhaseTwin):
    def __init__(
        self, motor: CageMotor, seed: int, settings: Mapping[str, float], standstill: bool
    ) -> None:
        random, flaws = np.random.default_rng(seed), motor.imperfections
        specimen = draw_specimen(flaws, random)
        self._bar_resistance = 1 + flaws.cage_asymmetry * random.uniform(-1, 1, motor.bars)
        super().__init__(motor, seed, settings, specimen, random)
        self._motor, self._around = motor, motor.surroundings(settings)
        self._coil_table, self._coil_products = coil_tables(motor.windings.layout)
        self._coil_waves, self._loop_waves = motor.windings.layout.main_waves()
        self._tables = np.zeros((MAX_MESHES, *self._coil_table.shape[1:]))
        self._state = Record(STATE)
        self._records = self._state.array, self._outside.array, self._drive_state.array
        self._condition: Condition | None = None

        self._build()
        if standstill or not settings["running"]:
            # Compiles. The supply is switched on by the first step, with any faults of time zero.
            self._wire([], [1.0] * 3)
            self._run(NO_SHAKE, NO_MOTION, np.empty((0, self._columns)))
        else:
            self._apply_changes()
            self._lead_in(self._settle_on_drive() if self._drive else self._settle_on_mains())

    def start_vibration(self) -> None:
        super().start_vibration()
        motor, plate = self._motor, self._motor.nameplate
        point = operating_point(plate, motor.circuit, plate.slip)
        # The gap's energy is the sum of each loop's flux squared, over twice its permeance.
        energy = 1.5 * motor.circuit.magnetizing_inductance
        energy *= abs(point.current + point.rotor_current) ** 2
        per_square = motor.bars / (2 * math.tau * motor.windings.permeance * energy)
        waves = stress_waves(motor.bars, plate.pole_pairs)
        self._stress = waves, per_square, energy / motor.mechanics.air_gap
        fill_motion(NO_MOTION, *self._stress, NO_MOTION)  # compiles

    def turn(self, steps: int, shake: Floats, motion: Floats) -> Floats:
        if not len(motion):
            return super().turn(steps, shake, motion)
        gap = np.empty((len(motion), FLUXES + self._motor.bars))
        out = super().turn(steps, shake, gap)
        fill_motion(gap, *self._stress, motion)
        return out

    def run_kernel(self, shake: Floats, motion: Floats, out: Floats, first: int) -> int:
        return kernel.run(*self._records, self._tables, shake, motion, out, first)

    def take_heat(self) -> Floats:
        joules = self._state["heat"].copy()
        self._state.put(heated=1, heat=0.0)
        return joules

    def line_currents(self) -> Floats:
        return self._state["line_current"]

    def is_stalled(self) -> bool:
        if self._drive:
            return super().is_stalled()
        return self._is_fed and self._slip > self._motor.loaded.breakdown_slip

    def has_run_up(self) -> bool:
        if self._drive or not self._is_fed:
            return super().has_run_up()
        loaded = self._motor.loaded_in(self._around)
        spare = loaded.spare_torque(self._slip, self._settings["load"], self._healthy_source)
        return not self.is_stalled() and spare < _RUN_UP_TORQUE * self._motor.nameplate.torque

    @property
    def _slip(self) -> float:
        synchronous = self._motor.nameplate.synchronous_speed * self._around.frequency
        return 1 - self.shaft_speed() / synchronous

    @property
    def _healthy_source(self) -> float:
        voltage = self._settings.get("voltage", self._specimen.voltage)
        return voltage * self._motor.mains.source_voltage(self._around.impedance)

    def _build(self) -> None:
        motor = self._motor
        plate, windings, bars = motor.nameplate, motor.windings, motor.bars
        centres = math.tau / bars * np.arange(bars)
        self._state["loop_cos"][:bars] = np.cos(centres)
        self._state["loop_sin"][:bars] = np.sin(centres)
        self._state["loop_wave"][:, :bars] = self._loop_waves
        self._state.put(
            bars=bars,
            step=self._outside["step"],
            pole_pairs=plate.pole_pairs,
            permeance=windings.permeance,
            bar_leakage=windings.bar_leakage,
            ring_leakage=windings.ring_leakage,
            saturation=motor.saturation,
            rated_field=windings.rated_field(plate, motor.circuit),
            leakage_share=_LEAKAGE_SHARE * motor.circuit.leakage_factor,
            bar_resistance_rise=windings.bar_resistance_rise,
            slip_base=math.tau * plate.frequency,
        )

    def change_windings(self, faults: ActiveFaults, open_lines: list[int]) -> None:
        plate, old, was = self._motor.nameplate, self._condition, self._around
        self._condition = new = condition_of(plate, self._specimen, faults, open_lines)
        self._around = self._motor.surroundings(self._settings)
        turn = math.tau * plate.frequency * self._around.frequency * float(self._state["step"])
        self._state.put(
            on_mains=len(self._poles.open) < 3 and not self._drive,
            field_turn=cmath.rect(1, -turn),
            static=(new.static.real, new.static.imag),
            dynamic=(new.dynamic.real, new.dynamic.imag),
        )
        moved = was != self._around
        if broke := old is None or old.broken_bars != new.broken_bars:
            self._conductance = self._conductance_left(new.broken_bars)
        if broke or moved:
            self._set_cage()
        arc = self._poles.arc * plate.voltage / (math.sqrt(3) * plate.current)
        if old is None or moved or old.stator != new.stator or arc != self._state["arc_resistance"]:
            self._state.put(arc_resistance=arc)
            self._set_stator(new, old.shorts if old else [])
        if old and old.open_lines != new.open_lines:
            self._state.put(free_field=-1)

    def follow_mains(self, jump: Floats) -> None:
        """BDF2 takes the jump half a step late, unless the fluxes' past has their new slope."""
        if not self._drive:
            self._state["mesh_flux"][1] -= self._state["step"] * (self._state["lines"] @ jump)

    def _conductance_left(self, broken_bars: float) -> Floats:
        """A broken bar keeps its loops and gets a large resistance, so the state keeps its size."""
        bars = self._motor.bars
        turn_to_break = (np.arange(bars) - int(self._specimen.weak_spot * bars)) % bars
        return 1 - (1 - _BROKEN_CONDUCTANCE) * (broken_bars - turn_to_break).clip(0, 1)

    def _set_cage(self) -> None:
        windings, warmth = self._motor.windings, self._around.aluminium
        unbroken = warmth * windings.bar_resistance * self._bar_resistance
        self._state["bar_resistance"][: self._motor.bars] = unbroken / self._conductance
        self._state.put(ring_resistance=warmth * windings.ring_resistance)

    def _set_stator(self, now: Condition, earlier_shorts: list[Mesh]) -> None:
        fed = supply_meshes(self._motor.nameplate.connection, tuple(now.open_lines))
        self._wire(fed + now.shorts, now.winding_resistance)
        flux, earlier = self._state["mesh_flux"], [short.spans.keys() for short in earlier_shorts]
        for mesh, short in enumerate(now.shorts, len(fed)):
            if short.spans.keys() not in earlier:
                flux[1, mesh] = flux[0, mesh]  # as for a jump of the supply: its voltage is gone

    def _wire(self, meshes: list[Mesh], winding_resistance: list[float]) -> None:
        ohms = self._around.copper * self._motor.circuit.stator_resistance
        line_resistance, line_inductance = self._motor.mains.line(self._around.impedance)
        self._state.put(supply_resistance=line_resistance)
        rewire(
            self._state.array,
            self._tables,
            np.array([mesh.row() for mesh in meshes]).reshape(-1, 10),
            ohms * np.array(winding_resistance) * self._around.windings,
            self._motor.windings.coil_leakage,
            self._coil_table,
            self._coil_products,
            self._coil_waves,
            line_inductance,
            self._outside["angle"],
        )

    def _settle_on_mains(self) -> float:
        """Take the T circuit's steady state. Return the seconds until the harmonics join it."""
        loaded, specimen = self._motor.loaded_in(self._around), self._specimen
        plate, circuit = loaded.nameplate, loaded.circuit
        slip = loaded.slip(self._settings["load"] * (1 + specimen.wander), self._healthy_source)
        point = operating_point(plate, circuit, slip)
        ω = float(self._outside["supply_speed"]) * (1 + specimen.drift)
        size = self._healthy_source / self._around.frequency
        peak = cmath.rect(math.sqrt(2) * size, specimen.supply_angle + self._winding_lead)
        gap = circuit.magnetizing_inductance * (point.current + point.rotor_current)
        stator = peak * (gap + circuit.stator_leakage * point.current)
        rotor = peak * (gap + circuit.rotor_leakage * point.rotor_current)
        self._place(stator, rotor, ω, (1 - slip) * ω / plate.pole_pairs)
        return min(max(loaded.settling_time(slip), 0.1), _LONGEST_SETTLING)

    def _settle_on_drive(self) -> float:
        assert self._drive
        plate, circuit, angle = (
            self._motor.nameplate,
            self._motor.circuit,
            self._specimen.rotor_angle,
        )
        steady = self._drive.settle(self._settings, angle)
        of_the_star = plate.winding_voltage * math.sqrt(3) / plate.voltage
        frame = cmath.rect(of_the_star, plate.pole_pairs * angle + self._winding_lead)
        rotor = steady.rotor_flux * circuit.rotor_inductance / circuit.magnetizing_inductance
        speed = self._settings["speed"] * plate.speed
        self._place(frame * steady.stator_flux, frame * rotor, steady.frequency, speed)
        return self._drive.lead_in

    @property
    def _winding_lead(self) -> float:
        """Of a winding's voltage over its line's."""
        return math.pi / 6 if self._motor.nameplate.connection == "delta" else 0.0

    def _place(self, stator: complex, rotor: complex, ω: float, speed: float) -> None:
        """Give the last two steps these peak flux linkages of the T circuit, turning at ω."""
        s, motor, angles = self._state, self._motor, self._outside["angle"]
        through = s["turns"][:, : len(self._coil_table)].reshape(MAX_MESHES, 3, -1).mean(axis=2)
        centres = math.tau / motor.bars * np.arange(motor.bars)
        for age, time in enumerate((0.0, -s["step"])):
            angles[age] = (self._specimen.rotor_angle + speed * time) % math.tau
            loops = motor.nameplate.pole_pairs * (angles[age] + centres)
            s["mesh_flux"][age] = through @ (stator * np.exp(1j * ω * time) * LAG).real
            linked = (rotor * np.exp(1j * (ω * time - loops))).real
            s["loop_flux"][age, : motor.bars] = motor.windings.loop_flux * linked
        self._outside.put(speed=speed)
