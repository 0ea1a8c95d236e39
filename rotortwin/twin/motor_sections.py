"""What the file of any motor may say of its contactor and of its heat."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from rotortwin.errors import InputError
from rotortwin.files.units import CELSIUS, SHARE, show, within
from rotortwin.twin.machine import STEPS_PER_SECOND
from rotortwin.twin.sections import FromFile

_USUAL_DELAY = 0.02
CLASS_LIMITS = {"B": 130.0, "F": 155.0, "H": 180.0}


def _whole_steps(seconds: float) -> float:
    steps = round(seconds * STEPS_PER_SECOND)
    if abs(seconds * STEPS_PER_SECOND - steps) > 1e-6:
        raise ValueError(f"expected a whole number of milliseconds, not {show(seconds, 's')}.")
    return steps / STEPS_PER_SECOND


def _as_a_difference(given: object) -> str:
    """Nameplates write a rise in °C too."""
    return re.sub(r"(?i)([°º]?c|℃)$", "K", str(given))


@dataclass(frozen=True)
class Contactor(FromFile):
    delay: Annotated[float, within(0, 1, "s"), AfterValidator(_whole_steps)] | None = None

    def seconds(self, has_drive: bool) -> float:
        """A drive blocks its gates, so nothing has to move."""
        if self.delay is not None:
            return self.delay
        return 0.0 if has_drive else _USUAL_DELAY


@dataclass(frozen=True)
class Thermal(FromFile):
    """docs/reference/machines/heat.md describes the keys. None is what suits the motor."""

    insulation_class: Annotated[
        Literal["B", "F", "H"], BeforeValidator(lambda letter: str(letter).upper())
    ] = "F"
    rise: Annotated[float, within(20, 150, "K"), BeforeValidator(_as_a_difference)] = 80.0
    ambient: Annotated[float, within(-40, 80, CELSIUS)] = 40.0
    time_constant: Annotated[float, within(10, 36_000, "s")] | None = None
    stall_time: Annotated[float, within(0.5, 3600, "s")] | None = None
    cooling_at_rest: Annotated[float, within(0.05, 1.0, SHARE)] = 0.4

    def __post_init__(self) -> None:
        if self.ambient + self.rise > self.limit:
            raise InputError(
                f"a rise of {self.rise:g} K over {self.ambient:g} °C is beyond the {self.limit:g} "
                f"°C of class {self.insulation_class}. Lower either, or give a higher class."
            )

    @property
    def limit(self) -> float:
        """The °C that the insulation tolerates for its whole life."""
        return CLASS_LIMITS[self.insulation_class]
