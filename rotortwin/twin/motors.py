"""What motors share: their sensors, their temperature, and a load that may swing."""

from collections.abc import Mapping, Sequence
from typing import Literal

from rotortwin.files.units import CELSIUS, COUNT, SHARE
from rotortwin.twin.machine import Fault, FaultKind, Parameter, SensorFlaws

LoadLaw = Literal["constant", "fan"]
ActiveFaults = Sequence[tuple[Fault, float]]
"""Each with the share of its ramp that has passed."""

PHASES = ("a", "b", "c")

MOTOR_SENSORS = {
    "current": SensorFlaws(noise=0.002, gain=0.01, offset=0.005),
    "voltage": SensorFlaws(noise=0.001, gain=0.005, offset=0.002),
    "speed": SensorFlaws(noise=0.0005),
    "torque": SensorFlaws(noise=0.005, gain=0.005, offset=0.005),
    "acceleration": SensorFlaws(noise=0.004, gain=0.05, offset=0.005),
    "temperature": SensorFlaws(noise=0.0005, gain=0.005, offset=0.005),
}

REFERENCE_TEMPERATURE = 95.0
"""Of the windings, in °C, when they have their stated resistances: a class B motor at full load."""
COPPER, ALUMINIUM = 235.0, 225.0
"""A resistance is in proportion to the temperature in °C, plus this."""
CYCLE_RATE = 3.0

RUNNING = Parameter("running", COUNT, "1 starts the motor, and 0 stops it", 0, 1, 1.0)
TEMPERATURE = Parameter("temperature", CELSIUS, "of the windings", -40, 180, REFERENCE_TEMPERATURE)
LOAD_CYCLE = Parameter("load_cycle", SHARE, "the load's swing, as a share of the load", 0, 1, 0.0)
LOAD_CYCLE_RATE = Parameter(
    "load_cycle_rate", "Hz", "how often the load swings", 0.01, 100, CYCLE_RATE
)

LOCKED_ROTOR = FaultKind(
    "locked_rotor", "the shaft jammed", can_ramp=False, category="load", needs_heat=True
)
JAM_TIME = 0.05
"""Seconds in which a jam stops a shaft from its rated speed."""


def phase_of(fault: Fault) -> int:
    """Return the first phase that a fault's place names."""
    return PHASES.index(fault.place[0]) if fault.place else 0


def warmed(metal: float, temperature: float) -> float:
    """Return a resistance at `temperature`, over the stated one."""
    return (metal + temperature) / (metal + REFERENCE_TEMPERATURE)


def temperature_settings(windings: Sequence[float], rotor: float) -> dict[str, float]:
    """Return the windings' mean as the setting, and each winding and the rotor as its parts."""
    parts = {f"temperature.{x}": each for x, each in zip(PHASES, windings, strict=False)}
    return {"temperature": sum(windings) / len(windings), "temperature.rotor": rotor, **parts}


def temperature_of(settings: Mapping[str, float], part: str = "") -> float:
    """`part` is a phase or `rotor`. Unless it is given, it has the windings' mean."""
    return settings.get(f"temperature.{part}", settings.get("temperature", REFERENCE_TEMPERATURE))


def winding_warmth(settings: Mapping[str, float]) -> tuple[float, ...]:
    """Return each winding's resistance, over that at their mean temperature."""
    mean = warmed(COPPER, temperature_of(settings))
    return tuple(warmed(COPPER, temperature_of(settings, x)) / mean for x in PHASES)


def load_setting(rated_torque: float, service_factor: float) -> Parameter:
    return Parameter(
        "load",
        SHARE,
        "the load, as a share of rated torque",
        low=0.0,
        high=service_factor,
        default=1.0,
        whole=(rated_torque, "N m"),
        advice="For a load above the service factor, inject the fault 'overload'.",
    )


def overload_fault(rated_torque: float, service_factor: float) -> FaultKind:
    severity = Parameter(
        "severity",
        SHARE,
        "the whole load, as a share of rated torque",
        low=0.0,
        high=5.0,
        healthy=(0.0, service_factor),
        whole=(rated_torque, "N m"),
        advice="Give the whole load, such as 150 %. Within the service factor, write 'load'.",
    )
    meaning, usual = "a load above the service factor", (service_factor, 1.8)
    return FaultKind("overload", meaning, (), severity, category="load", usual=usual)
