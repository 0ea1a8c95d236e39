"""What a scenario demands of the board, and of the bench."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError

from rotortwin.errors import InputError
from rotortwin.files.document import Section, explain, read_flag
from rotortwin.files.units import COUNT, SHARE, Count, Seconds, Share, show
from rotortwin.scoring.labels import Exactness

HOST_SLACK = 0.25
"""How long a window is kept open past its time, in case its lateness is the host's."""

_Positive = Annotated[Seconds, Field(gt=0)]
_Fraction = Annotated[Share, Field(ge=0, le=1)]


def _read_control(value: object) -> bool | str:
    return "auto" if str(value).lower() == "auto" else read_flag(value)


class Expect(Section):
    """The demands, in seconds and fractions. docs/reference/scoring.md explains each key."""

    identify: Exactness = "kind"
    within: _Positive = 2.0
    settle: Annotated[Seconds, Field(ge=0)] = 1.0
    accuracy: _Fraction = 0.9
    false_alarms: Annotated[Count, Field(ge=0)] = 0
    no_answer: _Fraction = 0.01
    max_window: _Positive = 1.0
    max_period: _Positive = 1.0
    deadline: _Positive = 1.0
    resets: Annotated[Count, Field(ge=0)] = 0
    control: Annotated[Literal["auto"] | bool, BeforeValidator(_read_control)] = "auto"

    def shown(self, digits: int = 4) -> dict[str, str]:
        """Return each key's value as a scenario would write it."""
        units = {"accuracy": SHARE, "no_answer": SHARE, "false_alarms": COUNT, "resets": COUNT}
        return {
            key: str(value).lower()
            if isinstance(value, str | bool)
            else show(value, units.get(key, "s"), digits)
            for key, value in self
        }

    def replaced(self, changes: Mapping[str, object]) -> "Expect":
        """Return these expectations with some keys replaced, by values as a scenario has them."""
        try:
            return Expect.model_validate({**self.shown(digits=15), **changes})
        except ValidationError as error:
            raise InputError(f"expect: {explain(error.errors()[0])[1]}") from None


class TimingLimits(Section):
    """How badly the host may keep real time before the run is a bench error."""

    max_stall: _Positive = 10.0
    late_steps: _Fraction = 1.0
