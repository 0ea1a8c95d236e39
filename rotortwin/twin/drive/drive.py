"""A drive as a machine file gives it, and as it is tuned for one motor."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import BeforeValidator

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE, in_unit, show, within
from rotortwin.twin.drive.control import VOLTAGE_MARGIN
from rotortwin.twin.drive.model import MotorModel, SteadyState
from rotortwin.twin.machine import Channel, FaultKind, Parameter, SensorFlaws
from rotortwin.twin.motors import PHASES
from rotortwin.twin.sections import FromFile

SWITCHES = tuple(f"{phase}_{side}" for phase in PHASES for side in ("high", "low"))
_CONTROLS = {"v/f": "vf", "u/f": "vf", "v/hz": "vf", "scalar": "vf", "foc": "vector"}
_LINK_ENERGY = 0.017  # joules for each watt of the motor: 235 µF for 2.2 kW at 560 V
_FASTEST_CONTROL = 10e3
_PERIODS_IN_A_CYCLE = 16  # at least
_CURRENT_LOOP, _FASTEST_LOOP = 0.04, 0.08  # of the controller's rate
_LOOPS_APART = 5
_SPEED_LOOPS = (4.0, 25.0)  # hertz: the usual one, and the fastest, which a light rotor gets
_MOST_DROOP = 0.12  # of rated speed, at a step of rated torque
_MOST_DEAD = 0.1  # of a switching period
_LOADED_LINK = 0.95  # of its idle voltage: a bridge's mean is 3/π of the peak, less the drops
_LOW_MAINS = 0.95
_CURRENT_IN_HAND = 0.05  # of the limit, for a motor that is colder or warmer than its model
_SETTLING = 0.5  # seconds, of the speed loop
_SPARE_TORQUES = (2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03)  # of rated


def _control(value: object) -> object:
    return _CONTROLS.get(str(value).lower(), str(value).lower())


@dataclass(frozen=True)
class Drive(FromFile):
    """docs/reference/machines/drives.md describes the keys. None is what suits the motor."""

    control: Annotated[Literal["vector", "vf"], BeforeValidator(_control)] = "vector"
    dc_link: Annotated[float, in_unit("V")] | None = None
    switching: Annotated[float, within(2e3, 100e3, "Hz")] = 10e3
    dead_time: Annotated[float, within(0, 20e-6, "s")] = 2e-6
    ramp: Annotated[float, within(0.01, 600, "s")] = 2.0
    current_limit: Annotated[float, within(1.0, 4.0, SHARE)] = 1.6
    current_loop: Annotated[float, within(50, 800, "Hz")] | None = None
    speed_loop: Annotated[float, within(0.5, _SPEED_LOOPS[1], "Hz")] | None = None
    flux: Annotated[float, within(0.5, 1.1, SHARE)] = 1.0
    capacitance: Annotated[float, in_unit("F")] | None = None
    mains_frequency: Annotated[float, within(45, 65, "Hz")] | None = None


class TunedDrive:
    """Raises InputError if the drive does not suit the motor."""

    def __init__(self, drive: Drive, motor: MotorModel, mains_frequency: float = 50.0) -> None:
        if not motor.magnetizing and drive.control == "vf":
            raise InputError("a motor with no cage needs 'control: vector' to stay in step.")
        if not motor.magnetizing and drive.flux != 1:
            raise InputError("the magnets set this motor's flux, so leave 'flux' out.")
        self.given, self.ramp = drive, drive.ramp
        self.motor = replace(motor, flux_current=drive.flux * motor.flux_current)
        self.mains_frequency = drive.mains_frequency or mains_frequency
        self.current_limit = drive.current_limit * math.sqrt(2) * motor.current
        """A peak."""
        self.dc_link, self.capacitance = _link(drive, motor)
        self.dead = drive.dead_time * drive.switching
        if self.dead > _MOST_DEAD:
            raise InputError(
                f"a dead_time of {show(drive.dead_time, 's')} is {100 * self.dead:.3g} % of the "
                f"switching period. It can be {100 * _MOST_DEAD:g} % at most."
            )
        self.period = max(round(_FASTEST_CONTROL / drive.switching), 1) / _FASTEST_CONTROL
        """Of the controller."""
        self.top_speed = _top_speed(drive, motor, self.period)
        self.current_loop, self.speed_loop = _loops(drive, motor, self.period)

    def speed_setting(self) -> Parameter:
        return Parameter(
            "speed",
            SHARE,
            "what the drive is set to, as a share of rated speed",
            low=0.05 if self.given.control == "vector" else 0.1,
            high=self.top_speed,
            default=1.0,
            whole=(self.motor.speed, "rad/s"),
            advice="For a speed of zero, set 'running' to false.",
        )

    def channel(self, flaws: SensorFlaws) -> Channel:
        link = self.dc_link
        return Channel("vdc", "V", "voltage of the DC link", link, 2 * link, flaws, "voltage")

    def faults(self, sensor_tolerance: float) -> tuple[FaultKind, ...]:
        lost = Parameter("severity", SHARE, "the capacitance that is lost", 0, 0.8, None, (0, 0))
        gain = Parameter(
            "severity",
            SHARE,
            "the gain error, of either sign",
            low=-1.0,
            high=1.0,
            healthy=(-2 * sensor_tolerance, 2 * sensor_tolerance),
            advice="A healthy drive has this much: see 'imperfections' in the machine file.",
        )
        return (
            FaultKind(
                "open_switch",
                "a transistor of the inverter that no longer conducts",
                SWITCHES,
                can_ramp=False,
                category="failure",
            ),
            FaultKind(
                "dc_link_capacitor", "the link's capacitor aged", (), lost, usual=(0.05, 0.8)
            ),
            FaultKind(
                "current_sensor",
                "a gain error of the drive's own sensor",
                PHASES,
                gain,
                usual=(max(0.02, 3 * sensor_tolerance), 0.5),
            ),
        )

    def facts(self) -> dict[str, tuple[float | str, str]]:
        given = self.given
        return {
            "control": (given.control, ""),
            "dc_link": (self.dc_link, "V"),
            "switching": (given.switching, "Hz"),
            "dead_time": (given.dead_time, "s"),
            "ramp": (given.ramp, "s"),
            "current_limit": (given.current_limit, SHARE),
            "capacitance": (self.capacitance, "F"),
        }

    def steady_state(self, settings: Mapping[str, float], spare: float = 0.0) -> SteadyState | None:
        """`spare` is a torque beyond the load's. With no `voltage`, the mains are low."""
        motor, speed = self.motor, settings["speed"] * self.motor.speed
        link = _LOADED_LINK * settings.get("voltage", _LOW_MAINS) * self.dc_link
        voltage = link * (VOLTAGE_MARGIN / math.sqrt(3) - 4 / math.pi * self.dead)
        torque = motor.load_torque(speed, settings["load"]) + spare
        return motor.steady_state(speed, torque, voltage, self.current_limit)

    def check(self, settings: Mapping[str, float]) -> None:
        """Raise InputError unless the drive holds this speed at this load."""
        state = self.steady_state(settings)
        if state is None or abs(state.current) > (1 - _CURRENT_IN_HAND) * self.current_limit:
            raise InputError(
                f"this drive cannot carry {show(settings['load'], SHARE)} load at "
                f"{show(settings['speed'], SHARE)} speed: it would run out of voltage or of "
                "current. Lower either, or raise the drive's 'dc_link' or 'current_limit'."
            )

    def startup_time(self, settings: Mapping[str, float]) -> float:
        self.check(settings)
        motor, rated = self.motor, self.motor.power / self.motor.speed
        spares = (s for s in _SPARE_TORQUES if self.steady_state(settings, s * rated))
        at_the_limit = motor.inertia * motor.speed / (next(spares, _SPARE_TORQUES[-1]) * rated)
        return motor.magnetizing_time + settings["speed"] * max(self.ramp, at_the_limit) + _SETTLING


def _link(drive: Drive, motor: MotorModel) -> tuple[float, float]:
    """Return the DC link's voltage and its capacitance."""
    peak = math.sqrt(2) * motor.voltage
    voltage = peak if drive.dc_link is None else drive.dc_link
    if not 0.8 * peak <= voltage <= 3 * peak:
        raise InputError(
            f"a dc_link of {show(voltage, 'V')} does not suit a motor of "
            f"{show(motor.voltage, 'V')}, which takes {0.8 * peak:.3g} to {3 * peak:.4g} V. "
            "It is about √2 times the motor's rms voltage, such as 560 V for 400 V. A PMSM that is "
            "rated by its link has a voltage such as '48 VDC'."
        )
    usual = 2 * _LINK_ENERGY * motor.power / voltage**2
    capacitance = usual if drive.capacitance is None else drive.capacitance
    if not usual / 5 <= capacitance <= 50 * usual:
        raise InputError(
            f"a capacitance of {1e6 * capacitance:.4g} µF is outside the "
            f"{2e5 * usual:.0f} to {5e7 * usual:.0f} µF that the twin takes for this drive."
        )
    return voltage, capacitance


def _top_speed(drive: Drive, motor: MotorModel, period: float) -> float:
    """Return a share of rated speed."""
    rated = motor.pole_pairs * motor.speed / math.tau
    if (most := 1 / (_PERIODS_IN_A_CYCLE * period * rated)) < 1:
        raise InputError(
            f"switching at {show(drive.switching, 'Hz')} is too slow for this motor's "
            f"{show(rated, 'Hz')}. The controller needs {_PERIODS_IN_A_CYCLE} periods in a cycle."
        )
    return min(math.floor(100 * most) / 100, 2.0)


def _loops(drive: Drive, motor: MotorModel, period: float) -> tuple[float, float]:
    """Return the bandwidths of the current loops and of the speed loop, in hertz."""
    current = drive.current_loop or _CURRENT_LOOP / period
    if current * period > _FASTEST_LOOP * (1 + 1e-9):
        raise InputError(
            "at this switching frequency, a current_loop of more than "
            f"{show(_FASTEST_LOOP / period, 'Hz')} would ring."
        )
    fastest = min(current / _LOOPS_APART, _SPEED_LOOPS[1])
    if drive.speed_loop and drive.speed_loop > fastest:
        raise InputError(
            f"the speed_loop can be {show(fastest, 'Hz')} at most, with a current_loop of "
            f"{show(current, 'Hz')}."
        )
    run_up = motor.inertia * motor.speed**2 / motor.power
    stiff_enough = 1 / (math.tau * math.e * _MOST_DROOP * run_up)
    return current, drive.speed_loop or min(max(stiff_enough, _SPEED_LOOPS[0]), fastest)
