"""What a motor's nameplate says, and whether it can be true."""

import math
from dataclasses import dataclass
from typing import Literal

from rotortwin.errors import InputError
from rotortwin.files.units import RPM

Connection = Literal["star", "delta"]

MAX_POLES = 12
SMALL_POWER = 550.0
"""Up to here a motor may slip more, and lose more."""
# Nameplates round the current and the power factor to two digits, and state efficiency by class.
_EFFICIENCY_TOLERANCE = 0.06


@dataclass(frozen=True)
class Nameplate:
    """The rated point of a three-phase cage motor. Raises InputError if no motor can have it."""

    power: float
    """At the shaft, in watts."""
    voltage: float
    """Line to line, rms."""
    current: float
    """In a line, rms."""
    speed: float
    """In mechanical rad/s."""
    frequency: float
    power_factor: float
    connection: Connection = "star"
    service_factor: float = 1.2
    poles: int | None = None
    """By default, the most that leave the speed below the synchronous one."""

    def __post_init__(self) -> None:
        for name in ("power", "voltage", "current", "speed", "frequency"):
            if not getattr(self, name) > 0:
                raise InputError(f"the {name} must be above zero.")
        if not 20 <= self.frequency <= 120:
            raise InputError(
                f"a frequency of {self.frequency:g} Hz is outside the twin's 20 to 120 Hz."
            )
        if not 1 <= self.service_factor <= 1.5:
            raise InputError(f"a service factor is 1 to 1.5, not {self.service_factor:g}.")
        self._check_speed()
        self._check_power()

    def _check_speed(self) -> None:
        speed = f"{self.speed * RPM:.5g} rpm at {self.frequency:g} Hz"
        if self.poles is not None and (self.poles < 2 or self.poles % 2):
            raise InputError(f"a motor has an even number of poles, not {self.poles}.")
        if self.pole_pairs < 1:
            raise InputError(
                f"{speed} is above the synchronous speed of any motor, "
                f"{60 * self.frequency:g} rpm. Check the speed and the frequency."
            )
        synchronous = f"{self.synchronous_speed * RPM:.5g} rpm"
        if self.slip < 1e-3:
            raise InputError(
                f"{speed} leaves no slip below the synchronous {synchronous}, so the motor could "
                "make no torque. Give the speed at full load."
            )
        if 2 * self.pole_pairs > MAX_POLES:
            raise InputError(
                f"{speed} takes {2 * self.pole_pairs} poles. The twin has 2 to {MAX_POLES}. "
                "If the motor has fewer and slips much, give its 'poles'."
            )
        if self.slip > (most := 0.2 if self.power <= SMALL_POWER else 0.15):
            raise InputError(
                f"{speed} is a slip of {self.slip:.0%} below the synchronous {synchronous}; a cage "
                f"motor of this size has at most {most:.0%}. Are speed and frequency from one row?"
            )

    def _check_power(self) -> None:
        supply = f"{self.voltage:g} V and {self.current:g} A"
        if self.power >= self.apparent_power:
            raise InputError(
                f"{supply} are {self.apparent_power:.0f} VA, too little for {self.power:.0f} W at "
                "the shaft. Are voltage and current for the same connection?"
            )
        if not 0.3 <= self.power_factor <= 0.96:
            raise InputError(
                f"a power factor of {self.power_factor:.3g} is outside the 0.3 to 0.96 of a cage "
                f"motor. Check it against the power and {supply}."
            )
        drawn = (
            f"{supply} at a power factor of {self.power_factor:.3g} draw {self.input_power:.0f} W"
        )
        if self.efficiency >= 1:
            raise InputError(f"{drawn}, less than the {self.power:.0f} W at the shaft.")
        if self.efficiency > 1 - 1.1 * self.slip:
            raise InputError(
                f"{drawn}, an efficiency of {self.efficiency:.1%}. But a slip of {self.slip:.1%} "
                "loses that share in the rotor alone, and the stator loses more. Check the speed."
            )
        if self.efficiency < (0.3 if self.power <= SMALL_POWER / 3 else 0.4):
            raise InputError(
                f"{drawn}, an efficiency of only {self.efficiency:.0%}. Check the power, and that "
                "voltage and current are for the same connection."
            )

    def check_efficiency(self, stated: float) -> None:
        """Raise InputError unless the other figures imply this efficiency."""
        if abs(self.efficiency - stated) > _EFFICIENCY_TOLERANCE * stated:
            raise InputError(
                f"{self.voltage:g} V, {self.current:g} A and a power factor of "
                f"{self.power_factor:.3g} give {self.power:.0f} W an efficiency of "
                f"{self.efficiency:.1%}, not {stated:.1%}. Are all from the same row?"
            )

    @property
    def pole_pairs(self) -> int:
        most = math.floor(math.tau * self.frequency / self.speed + 1e-6)
        return most if self.poles is None else self.poles // 2

    @property
    def synchronous_speed(self) -> float:
        return math.tau * self.frequency / self.pole_pairs

    @property
    def slip(self) -> float:
        return 1 - self.speed / self.synchronous_speed

    @property
    def torque(self) -> float:
        return self.power / self.speed

    @property
    def apparent_power(self) -> float:
        return math.sqrt(3) * self.voltage * self.current

    @property
    def input_power(self) -> float:
        return self.apparent_power * self.power_factor

    @property
    def efficiency(self) -> float:
        return self.power / self.input_power

    @property
    def winding_voltage(self) -> float:
        return self.voltage if self.connection == "delta" else self.voltage / math.sqrt(3)

    @property
    def winding_current(self) -> float:
        return self.current / math.sqrt(3) if self.connection == "delta" else self.current

    @property
    def winding_impedance(self) -> float:
        """The per-unit base of a winding's resistances and reactances, in ohms."""
        return self.winding_voltage / self.winding_current


def typical_efficiency(power: float) -> float:
    """Return a guess for a plate that gives neither efficiency nor power factor."""
    return 1 - min(0.45, 0.21 * (power / 1000) ** -0.27)
