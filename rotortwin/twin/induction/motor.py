"""The induction motor as a `Machine`, and its running twin."""

import cmath
import math
from collections.abc import Mapping, Sequence

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import COUNT, SHARE
from rotortwin.twin.induction import kernel
from rotortwin.twin.induction.circuit import (
    Circuit,
    Drive,
    LoadLaw,
    check_circuit,
    derive_circuit,
    operating_point,
)
from rotortwin.twin.induction.faults import (
    PHASES,
    Condition,
    Imperfections,
    check_faults,
    condition_of,
    draw_specimen,
    fault_kinds,
)
from rotortwin.twin.induction.kernel import CHANNELS, MAX_MESHES, STATE, SUPPLY_ORDERS
from rotortwin.twin.induction.nameplate import Nameplate, typical_inertia
from rotortwin.twin.induction.windings import choose_windings, coil_tables
from rotortwin.twin.induction.wiring import Mesh, rewire, supply_meshes
from rotortwin.twin.machine import (
    STEPS_PER_SECOND,
    Channel,
    Fault,
    FaultKind,
    Floats,
    Machine,
    MachineEvent,
    Parameter,
    SensorFlaws,
    Twin,
)
from rotortwin.twin.motors import MOTOR_SENSORS, load_setting

# Rated torque takes this long to bring the lightest rotor that the step can follow up to speed.
_LEAST_RUN_UP = 0.005
_DRIFT_TIME = 30.0  # seconds for which the frequency remembers its error
_WANDER_TIME = 0.5  # likewise, the load
_BROKEN_CONDUCTANCE = 0.1  # of a sound bar's: in a cast cage, current gets round through the iron
_LAG = np.exp(-1j * math.tau / 3 * np.arange(3))  # of each line behind line a
_ORDERS = np.array(SUPPLY_ORDERS)
_BALANCED = _LAG[:, None] ** _ORDERS
_LONGEST_AT_REST = 0.2  # seconds: a rotor that has not broken away by then has stalled
_RUN_UP_TORQUE = 0.2  # of rated: a rotor with less left to speed it up has run up
_LONGEST_SETTLING = 3.0  # seconds: a slower mode is a flywheel's, and starts at its right speed


class InductionMotor(Machine):
    """A three-phase cage motor on the mains. What is left out follows from the nameplate.

    Without `space_harmonics` the windings are sinusoidal, and the motor is its T circuit.
    `substeps` divides the integration step, to test convergence.
    """

    kind = "induction"
    rate: int = 10_000
    """A whole number of samples in each step."""

    def __init__(
        self,
        nameplate: Nameplate,
        circuit: Circuit | None = None,
        inertia: float | None = None,
        slots: int | None = None,
        bars: int | None = None,
        load_law: LoadLaw = "constant",
        imperfections: Imperfections = Imperfections(),  # noqa: B008
        space_harmonics: bool = True,
        sensors: Mapping[str, SensorFlaws] = MOTOR_SENSORS,
        substeps: int = 1,
    ) -> None:
        self.nameplate, self.load_law = nameplate, load_law
        self.imperfections, self.sensors, self.substeps = imperfections, dict(sensors), substeps
        if circuit is not None:
            check_circuit(nameplate, circuit)
        self.circuit = circuit or derive_circuit(nameplate)
        self.inertia = typical_inertia(nameplate) if inertia is None else inertia
        least = _LEAST_RUN_UP * nameplate.torque / nameplate.speed
        if inertia is not None and not inertia >= least:
            raise InputError(
                f"an inertia of {inertia:g} kg m^2 is less than any rotor of this torque has. "
                f"Give at least {least * 1.05:.2g} kg m^2, or leave it out."
            )
        self.windings = choose_windings(self.circuit, nameplate, slots, bars, space_harmonics)
        self.slots, self.bars = self.windings.layout.slots, self.windings.layout.bars
        self.drive = Drive(nameplate, self.circuit, self.inertia, load_law)

    @property
    def channels(self) -> tuple[Channel, ...]:
        plate = self.nameplate
        current, voltage = math.sqrt(2) * plate.current, math.sqrt(2 / 3) * plate.voltage

        def phases(
            symbol: str, quantity: str, unit: str, meaning: str, peak: float, top: float
        ) -> list[Channel]:
            flaws, group = self.sensors[quantity], f"line {quantity}s"
            return [
                Channel(symbol + x, unit, meaning % x, peak, top, flaws, quantity, True, group)
                for x in PHASES
            ]

        def steady(quantity: str, unit: str, meaning: str, rated: float, top: float) -> Channel:
            return Channel(quantity, unit, meaning, rated, top, self.sensors[quantity], quantity)

        return (
            *phases("i", "current", "A", "current in line %s", current, 10 * current),
            steady("speed", "rad/s", "speed of the shaft", plate.speed, 1.5 * plate.speed),
            steady("torque", "N m", "torque in the air gap", plate.torque, 10 * plate.torque),
            *phases("v", "voltage", "V", "line %s to neutral", voltage, 2 * voltage),
        )

    @property
    def settings(self) -> tuple[Parameter, ...]:
        return (load_setting(self.nameplate.torque, self.nameplate.service_factor),)

    @property
    def faults(self) -> tuple[FaultKind, ...]:
        return fault_kinds(self.nameplate, self.bars, self.imperfections)

    def facts(self) -> dict[str, tuple[float | str, str]]:
        plate, circuit = self.nameplate, self.circuit
        locked = operating_point(plate, circuit, 1.0)
        return {
            "power": (plate.power, "W"),
            "voltage": (plate.voltage, "V"),
            "current": (plate.current, "A"),
            "speed": (plate.speed, "rad/s"),
            "frequency": (plate.frequency, "Hz"),
            "power_factor": (plate.power_factor, COUNT),
            "efficiency": (plate.efficiency, SHARE),
            "connection": (plate.connection, ""),
            "service_factor": (plate.service_factor, COUNT),
            "torque": (plate.torque, "N m"),
            "slip": (plate.slip, SHARE),
            "poles": (2 * plate.pole_pairs, COUNT),
            "slots": (self.slots, COUNT),
            "bars": (self.bars, COUNT),
            "inertia": (self.inertia, "kg m^2"),
            "load_law": (self.load_law, ""),
            "stator_resistance": (circuit.stator_resistance, "ohm"),
            "rotor_resistance": (circuit.rotor_resistance, "ohm"),
            "starting_resistance": (circuit.rotor_resistance_at(1.0), "ohm"),
            "stator_leakage": (circuit.stator_leakage, "H"),
            "rotor_leakage": (circuit.rotor_leakage, "H"),
            "magnetizing_inductance": (circuit.magnetizing_inductance, "H"),
            "friction": (circuit.friction, "N m s"),
            "starting_current": (abs(locked.current) / plate.winding_current, SHARE),
            "starting_torque": (locked.torque / plate.torque, SHARE),
        }

    def start(
        self, seed: int, settings: Mapping[str, float] | None = None, standstill: bool = False
    ) -> "InductionTwin":
        return InductionTwin(self, seed, self._load(settings or {}), standstill)

    def startup_time(self, settings: Mapping[str, float]) -> float:
        load, drive = self._load(settings), self.drive
        run_up = drive.run_up_time(load, self._lowest_voltage)
        # The margins cover the harmonics' drag, and the swing past synchronous speed.
        return float(1.2 * run_up + 1.5 * drive.settling_time(drive.slip(load)))

    def check(self, settings: Mapping[str, float], faults: Sequence[Fault]) -> None:
        check_faults(faults, self.nameplate, self.imperfections)
        # Each raises if the healthy motor has no steady state at this load.
        self.drive.settling_time(self.drive.slip(self._load(settings), self._lowest_voltage))

    def _load(self, settings: Mapping[str, float]) -> float:
        return {**self.default_settings(), **settings}["load"]

    @property
    def _lowest_voltage(self) -> float:
        return 1 - self.imperfections.supply_tolerance


class InductionTwin(Twin):
    """Keeps the kernel's state in step with the load and the faults.

    Changes are gathered, and made together when the next step begins.
    """

    def __init__(self, motor: InductionMotor, seed: int, load: float, standstill: bool) -> None:
        self._motor, self._drive, self._load = motor, motor.drive, load
        self._rows = motor.rate // STEPS_PER_SECOND
        random = np.random.default_rng(seed)
        self._specimen = draw_specimen(motor.imperfections, motor.bars, random)
        self._coil_table, self._coil_products = coil_tables(motor.windings.layout)
        self._tables = np.zeros((MAX_MESHES, *self._coil_table.shape[1:]))
        self._record = np.zeros(1, STATE)
        self._state = {name: self._record[name][0, ...] for name in STATE.names or ()}
        self._faults: dict[str, tuple[Fault, int]] = {}
        self._condition: Condition | None = None
        self._step, self._changing = 0, True

        self._build()
        self._put(random=random.integers(2**63))
        if standstill:
            # Compiles. The supply is switched on by the first step, with any faults of time zero.
            self._wire([], [1.0] * 3)
            self._run(np.empty((0, CHANNELS)))
        else:
            self._settle()

    def advance(self, steps: int) -> Floats:
        out = np.empty((steps * self._rows, CHANNELS))
        done = 0
        while done < steps:
            if self._changing:
                self._apply_changes()
            block = 1 if self._changing else steps - done
            self._run(out[done * self._rows : (done + block) * self._rows])
            done += block
            self._step += block
        return out

    def set(self, name: str, value: float) -> None:
        if name != "load":
            raise KeyError(name)
        self._load, self._changing = value, True

    def inject(self, fault: Fault) -> None:
        self._faults[fault.label] = fault, self._step
        self._changing = True

    def clear(self, label: str) -> None:
        del self._faults[label]
        self._changing = True

    def shaft_speed(self) -> float:
        return float(self._state["speed"])

    def is_stalled(self) -> bool:
        return self._slip > self._drive.breakdown_slip

    def has_run_up(self) -> bool:
        spare = self._drive.spare_torque(self._slip, self._load, self._specimen.voltage)
        return not self.is_stalled() and spare < _RUN_UP_TORQUE * self._motor.nameplate.torque

    @property
    def _slip(self) -> float:
        return 1 - self.shaft_speed() / self._motor.nameplate.synchronous_speed

    def _run(self, out: Floats) -> None:
        row = 0
        while (row := kernel.run(self._record, self._tables, out, row)) >= 0:
            time = (self._step * self._rows + row) / self._motor.rate
            self.events.append(MachineEvent(time, "stall", "the motor cannot carry its load"))

    def _put(self, **values: object) -> None:
        for name, value in values.items():
            self._state[name][...] = value

    def _build(self) -> None:
        motor, specimen = self._motor, self._specimen
        plate, windings, flaws = motor.nameplate, motor.windings, motor.imperfections
        bars = motor.bars
        centres = math.tau / bars * np.arange(bars)
        self._state["loop_cos"][:bars] = np.cos(centres)
        self._state["loop_sin"][:bars] = np.sin(centres)
        drift_decay = math.exp(-1 / (motor.rate * _DRIFT_TIME))
        wander_decay = math.exp(-1 / (motor.rate * _WANDER_TIME))
        self._put(
            bars=bars,
            substeps=motor.substeps,
            longest_at_rest=round(_LONGEST_AT_REST * motor.rate),
            step=1 / (motor.rate * motor.substeps),
            fan=motor.load_law == "fan",
            pole_pairs=plate.pole_pairs,
            inertia=motor.inertia,
            friction=motor.circuit.friction,
            rated_speed=plate.speed,
            permeance=windings.permeance,
            bar_leakage=windings.bar_leakage,
            ring_leakage=windings.ring_leakage,
            ring_resistance=windings.ring_resistance,
            bar_resistance_rise=windings.bar_resistance_rise,
            supply_speed=math.tau * plate.frequency,
            supply_angle=specimen.supply_angle,
            supply_noise=flaws.supply_noise * math.sqrt(2 / 3) * plate.voltage,
            drift=specimen.drift,
            drift_decay=drift_decay,
            drift_kick=flaws.frequency_drift * math.sqrt(1 - drift_decay**2),
            wander=specimen.wander,
            wander_decay=wander_decay,
            wander_kick=flaws.load_wander * math.sqrt(1 - wander_decay**2),
            load_ripple=(specimen.load_ripple.real, specimen.load_ripple.imag),
            angle=specimen.rotor_angle,
        )

    def _apply_changes(self) -> None:
        faults = [
            (fault, min((self._step + 1 - onset) / max(fault.ramp * STEPS_PER_SECOND, 1), 1.0))
            for _, (fault, onset) in sorted(self._faults.items())
        ]
        self._changing = any(progress < 1 for _, progress in faults)
        plate, old = self._motor.nameplate, self._condition
        self._condition = new = condition_of(plate, self._specimen, self._load, faults)
        self._put(
            load=new.load * plate.torque,
            static=(new.static.real, new.static.imag),
            dynamic=(new.dynamic.real, new.dynamic.imag),
        )
        if old is None or old.broken_bars != new.broken_bars:
            self._set_cage(new)
        if old is None or old.stator != new.stator:
            self._set_stator(new, old.shorts if old else [])
        if old is None or old.supply != new.supply:
            self._set_supply(new)

    def _set_supply(self, now: Condition) -> None:
        peak = math.sqrt(2 / 3) * self._motor.nameplate.voltage * now.voltage
        phasors = _BALANCED * (1, *self._specimen.harmonics)
        phasors[:, 0] += now.unbalance / _LAG
        phasors *= np.multiply(now.line_voltage, peak)[:, None]
        s = self._state
        jump = ((phasors - s["phasors"]) @ np.exp(1j * s["supply_angle"] * _ORDERS)).real
        self._put(phasors=phasors, voltage=s["voltage"] + jump)
        # BDF2 would take the jump half a step late, unless the fluxes' past has their new slope.
        s["mesh_flux"][1] -= s["step"] * (s["lines"] @ jump)

    def _set_cage(self, now: Condition) -> None:
        """A broken bar keeps its loops and gets a large resistance, so the state keeps its size."""
        bars, specimen = self._motor.bars, self._specimen
        turn_to_break = (np.arange(bars) - specimen.first_broken_bar) % bars
        left = 1 - (1 - _BROKEN_CONDUCTANCE) * (now.broken_bars - turn_to_break).clip(0, 1)
        sound = self._motor.windings.bar_resistance * specimen.bar_resistance
        self._state["bar_resistance"][:bars] = sound / left

    def _set_stator(self, now: Condition, earlier_shorts: list[Mesh]) -> None:
        fed = supply_meshes(self._motor.nameplate.connection, tuple(now.open_lines))
        self._wire(fed + now.shorts, now.winding_resistance)
        flux, earlier = self._state["mesh_flux"], [short.spans.keys() for short in earlier_shorts]
        for mesh, short in enumerate(now.shorts, len(fed)):
            if short.spans.keys() not in earlier:
                flux[1, mesh] = flux[0, mesh]  # as for a jump of the supply: its voltage is gone

    def _wire(self, meshes: list[Mesh], winding_resistance: list[float]) -> None:
        ohms = self._motor.circuit.stator_resistance
        rewire(
            self._record,
            self._tables,
            np.array([mesh.row() for mesh in meshes]).reshape(-1, 10),
            np.array([ohms * share for share in winding_resistance]),
            self._motor.windings.coil_leakage,
            self._coil_table,
            self._coil_products,
        )

    def _settle(self) -> None:
        """Start from the T circuit's steady state, and run until the harmonics have joined it."""
        self._apply_changes()
        drive, s, specimen = self._drive, self._state, self._specimen
        plate, circuit, bars = drive.nameplate, drive.circuit, self._motor.bars
        slip = drive.slip(self._load * (1 + specimen.wander), specimen.voltage)
        point, ω = operating_point(plate, circuit, slip), s["supply_speed"] * (1 + specimen.drift)
        speed = (1 - slip) * ω / plate.pole_pairs
        lead = math.pi / 6 if plate.connection == "delta" else 0.0
        peak = cmath.rect(math.sqrt(2) * specimen.voltage, specimen.supply_angle + lead)
        gap = circuit.magnetizing_inductance * (point.current + point.rotor_current)
        stator = peak * (gap + circuit.stator_leakage * point.current)
        rotor = peak * (gap + circuit.rotor_leakage * point.rotor_current)
        through = s["turns"][:, : len(self._coil_table)].reshape(MAX_MESHES, 3, -1).mean(axis=2)
        for age, time in enumerate((0.0, -s["step"])):
            s["angle"][age] = (specimen.rotor_angle + speed * time) % math.tau
            loops = plate.pole_pairs * (s["angle"][age] + math.tau / bars * np.arange(bars))
            s["mesh_flux"][age] = through @ (stator * np.exp(1j * ω * time) * _LAG).real
            linked = (rotor * np.exp(1j * (ω * time - loops))).real
            s["loop_flux"][age, :bars] = self._motor.windings.loop_flux * linked
        self._put(speed=speed)
        seconds = min(max(drive.settling_time(slip), 0.1), _LONGEST_SETTLING)
        self.advance(math.ceil(seconds * STEPS_PER_SECOND))
        self._step = 0
