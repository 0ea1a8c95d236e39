"""Values that a scenario gives for a machine's parameters, each a number or a range."""

import math
from dataclasses import dataclass
from typing import Protocol

from rotortwin.errors import InputError
from rotortwin.files.document import read_flag
from rotortwin.files.units import COUNT, parse, range_ends, show, show_range
from rotortwin.twin.machine import STEPS_PER_SECOND, Parameter


class Rng(Protocol):
    def random(self) -> float:
        """Return a number from 0 to 1."""


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    whole_numbers: bool = False

    def draw(self, rng: Rng) -> float:
        if self.low == self.high:
            return self.low
        if self.whole_numbers:
            return min(self.high, self.low + int(rng.random() * (self.high - self.low + 1)))
        return self.low + rng.random() * (self.high - self.low)


def read_range(value: object, parameter: Parameter) -> Range:
    """Return `5 %`, `3..5 %` or `500 ms..2 s`, checked against the parameter's limits."""
    try:
        first, last = range_ends(value)
        low, high = _number(first, parameter), _number(last, parameter)
        if low > high:
            raise InputError(f"write the range {value!r} as low..high.")
        check_limits(low, high, parameter)
    except InputError as error:
        raise InputError(f"{parameter.name}: {error}") from None
    return Range(low, high, parameter.unit == COUNT)


def usual_spelling(value: object, parameter: Parameter) -> str:
    """Return the same text for `0,5s` and `500 ms`. A torque stays a torque."""
    span, size, unit = read_range(value, parameter), 1.0, parameter.unit
    if parameter.whole and span.high and "%" not in str(value):
        size, unit = parameter.whole
    return show_range(size * span.low, size * span.high, unit, 12)


def _number(value: object, parameter: Parameter) -> float:
    if (parameter.unit, parameter.low, parameter.high) == (COUNT, 0, 1) and str(value).isalpha():
        return float(read_flag(value))
    try:
        return parse(value, parameter.unit)
    except InputError as as_a_share:
        if parameter.whole is None:
            raise
        size, unit = parameter.whole
        if unit == "rad/s" and "hz" in str(value).lower():
            raise InputError("hertz could be the shaft's or the drive's. Write rpm or %.") from None
        try:
            return parse(value, unit) / size
        except InputError:
            raise InputError(f"{as_a_share} A value in {unit} will do too.") from None


def check_limits(low: float, high: float, parameter: Parameter) -> None:
    """Raise InputError unless every value from `low` to `high` is one that `parameter` takes."""
    unit = parameter.unit
    given = show_range(low, high, unit)
    slack = 1e-9 * max(abs(low), abs(high))
    if low < parameter.low - slack and parameter.high == math.inf:
        cause = f"{given} is less than {show(parameter.low, unit)}."
    elif low < parameter.low - slack or high > parameter.high + slack:
        cause = f"{given} is outside {show(parameter.low, unit)} to {show(parameter.high, unit)}."
    elif (band := parameter.healthy) and low <= band[1] + slack and high >= band[0] - slack:
        healthy = f"{show(band[0], unit)} to {show(band[1], unit)}"
        cause = f"{given} is no fault: a healthy machine has {healthy if any(band) else 'none'}."
    else:
        return
    raise InputError(f"{cause} {parameter.advice}".rstrip())


AT = Parameter("at", "s", "when", 0, math.inf)
FOR = Parameter("for", "s", "how long", 1 / STEPS_PER_SECOND, math.inf)
