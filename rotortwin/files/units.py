"""Numbers with units, as people write them, to SI floats and back."""

import math
import re
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator

from rotortwin.errors import InputError

SHARE = "%"
"""The unit of a value that users write in percent and that the code holds as a fraction."""
COUNT = ""
"""The unit of a whole number."""
CELSIUS = "°C"
GRAVITY = 9.80665
RPM = 60 / math.tau
"""Revolutions a minute in one rad/s."""


if TYPE_CHECKING:
    from pint import UnitRegistry

NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_SPACED = r"\d{1,3}(?: \d{3})+(?!\d)(?:[.,]\d+)?"
WRITTEN_NUMBER = rf"[+-]?(?:{_SPACED}|\d+,\d+|\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
"""As people write one, with a decimal comma or with spaces between thousands."""
COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_QUANTITY = re.compile(rf"({WRITTEN_NUMBER}) ?(.*)")
# Only names and small powers reach pint, which would otherwise evaluate arithmetic.
_FACTOR = r"(?:[^\W\d_]|[%°])+(?:(?:\^|\*\*)?-?[1-4]|⁻?[¹²³⁴])?"
_UNIT = re.compile(rf"(?:1?/)?{_FACTOR}(?:\s*[*·/ ]\s*{_FACTOR}){{0,4}}")
# Spellings on nameplates that pint does not know, or takes for something else.
_SPELLINGS = {
    "Nm": "N m", "NM": "N m", "kNm": "kN m", "mNm": "mN m", "kgm": "kg m", "gmm": "g mm",
    "Kg": "kg", "KG": "kg", "r/min": "rpm", "rev/min": "rpm", "U/min": "rpm", "tr/min": "rpm",
    "HP": "hp", "Ohm": "ohm", "Ohms": "ohm", "VAC": "V", "VDC": "V", "Vrms": "V", "Arms": "A",
    "mOhm": "mohm", "kOhm": "kohm", "mil": "thou", "mils": "thou", "Min": "min",
    "Vs": "V s", "mVs": "mV s", "Nms": "N m s", "kRPM": "krpm", "kgcm": "kg cm", "gcm": "g cm",
}  # fmt: skip
_PER_THOUSAND_RPM = re.compile(r" ?/ ?1000 ?(rpm|RPM|r/min|min\^?-1|min⁻¹)$")
# Only where a power is asked for: in a recording they are picoseconds, channels and peaks.
_METRIC_HORSEPOWER = ("ps", "cv", "ch", "pk")
_METRIC_HORSEPOWER_WATTS = 75 * GRAVITY
_SPELLING = re.compile(rf"(?<![^\W\d])({'|'.join(_SPELLINGS)})(?![A-Za-z])")
# These are written in any case, and nobody means megaamperes or years.
_ANY_CASE = {
    unit.casefold(): unit
    for unit in ("A", "mA", "uA", "kA", "V", "mV", "uV", "kV", "W", "kW", "Hz", "kHz", "s", "ms",
                 "us", "mm", "um", "rpm", "µA", "µV", "µs", "µm")
} | {
    word + plural: unit
    for word, unit in (("amp", "A"), ("ampere", "A"), ("volt", "V"), ("watt", "W"), ("sec", "s"),
                       ("second", "s"), ("msec", "ms"), ("usec", "us"), ("newton", "N"),
                       ("pascal", "Pa"), ("meter", "m"), ("metre", "m"))
    for plural in ("", "s")
}  # fmt: skip
# pint takes half a second to start, which the usual units need not wait for.
_PREFIXES = {"µ": 1e-6, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
_USUAL = {
    ("min", "s"): 60.0,
    ("rpm", "rad/s"): math.tau / 60,
    ("deg", "rad"): math.pi / 180,
    **{
        (prefix + unit, unit): size
        for prefix, size in _PREFIXES.items()
        for unit in ("s", "Hz", "W", "V", "A", "m", "H", "ohm", "Pa", "N/m", "A/m", "m/s")
    },
}
_SHARES = {"%": 1e-2, "percent": 1e-2, "‰": 1e-3, "ppm": 1e-6}
_CELSIUS = {"°c", "ºc", "℃", "c", "degc", "celsius"}
_FAHRENHEIT = {"°f", "ºf", "℉", "degf", "fahrenheit"}

_SI_OF_SIGNALS = ("A", "V", "s", "m", "N m", "rad/s", "W", "N", "Pa", "m/s", "m/s^2", "rad", SHARE)
ARBITRARY = {"", "-", "a.u.", "a.u", "arb.", "arb. u.", "arb. units"}
UNSCALED = {"count", "counts", "raw", "lsb", "pu", "p.u."}
"""These say that the numbers are not yet in a physical unit."""
_AS_WRITTEN = {*ARBITRARY, *UNSCALED, "hz", "°c", "degc"}
_GRAVITIES = {"g": 1.0, "G": 1.0, "mg": 1e-3, "mG": 1e-3}


@cache
def _registry() -> "UnitRegistry[float]":
    from pint import UnitRegistry

    return UnitRegistry()


@cache
def _factor(written: str, unit: str) -> float | None:
    """Return the size of one `written` in `unit`, or None if it measures something else."""
    if unit == SHARE:
        return _SHARES.get(written.lower())
    if unit == CELSIUS:  # no factor makes it of kelvins
        return 1.0 if written.lower().replace(" ", "") in _CELSIUS else None
    if unit == "m/s^2" and written in _GRAVITIES:
        return GRAVITY * _GRAVITIES[written]
    written = _PER_THOUSAND_RPM.sub("/krpm", written)
    written = _ANY_CASE.get(written.casefold(), written)
    return 1.0 if written == unit else _USUAL.get((written, unit)) or _ask_pint(written, unit)


def _spelt(written: str) -> str:
    spelt = _SPELLING.sub(lambda word: _SPELLINGS[word[0]], written)
    return re.sub(r"(?<=[A-Za-z])(-?[1-4])", r"^\1", re.sub("^/", "1/", spelt))


def _ask_pint(written: str, unit: str) -> float | None:
    from pint import PintError

    if len(written) > 40 or not _UNIT.fullmatch(written):
        return None
    try:
        one = _registry().Quantity(1.0, _spelt(written))
        factor = float(one.to(unit).magnitude)
    except (PintError, ValueError):
        return None
    # pint takes a radian for the number one, but `1445 1/min` counts turns.
    written_has_angle = "radian" in str(one.to_root_units().units)
    if unit == "rad/s" and not written_has_angle:
        return factor * math.tau
    return factor if written_has_angle == ("rad" in unit) else None


def _could_be_thousands(digits: str, written: str) -> bool:
    """`1.445 H` and `1.500 s` are usual, but `1.500 Hz` and `1.445 rpm` may well be German."""
    if not COULD_BE_THOUSANDS.fullmatch(digits):
        return False
    if "," in digits or not written:
        return "," in digits or digits.endswith("000")
    is_padded = digits.endswith("0") and written not in ("s", SHARE)
    return is_padded or bool(re.search(r"(?i)rpm|/min|min(\^?-1|⁻¹)", written))


def split_quantity(value: object, expected: str = "a number") -> tuple[float, str]:
    """Return the number in a value, and the unit after it."""
    text = " ".join(str(value).replace("−", "-").split())
    if (match := _QUANTITY.fullmatch(text)) is None:
        raise InputError(f"expected {expected}, not {value!r:.60}.")
    digits, written = match.groups()
    if _could_be_thousands(digits, written):
        mark = "comma" if "," in digits else "point"
        small = float(digits.replace(",", "."))
        raise InputError(
            f"the {mark} in {text!r} could mark decimals or thousands. "
            f"Write {1000 * small:.0f}, or a decimal point with other than three decimals."
        )
    if re.match(r"\.\.? ?\d", written) and ".." in text:
        raise InputError(f"{text!r} is a range. Give one value here.")
    if re.match(r"[,.'’]\d", written):
        raise InputError(f"{text!r} has a thousands mark. Write it without.")
    if re.match(r"(\d+ )?\d/(2|3|4|6|8|16)(?!\d)", text):
        raise InputError(f"{text!r} has a fraction. Write it as a decimal.")
    if re.match(r"[/–-] ?\d", written):
        raise InputError(f"{text!r} is more than one number. Give the one that holds here.")
    if not abs(number := float(digits.replace(" ", "").replace(",", "."))) < 1e100:
        raise InputError(f"expected {expected}, not {value!r:.60}.")
    return number, written


def parse(value: object, unit: str) -> float:
    """Return `value`, such as "1.1 kW", in `unit`. A share comes back as a fraction.

    A bare number is refused unless it is zero: `severity: 5` could be 5 % or 500 %.
    """
    number, written = split_quantity(value, _example(unit))
    text = str(value).strip()
    if unit == COUNT:
        if written or number != round(number):
            raise InputError(f"expected {_example(unit)}, not {text!r}.")
        return number
    if not written:
        if number == 0:
            return 0.0
        raise InputError(f"{text} has no unit. Write {_example(unit)}.")
    is_horsepower = unit == "W" and written.lower() in _METRIC_HORSEPOWER
    factor = _METRIC_HORSEPOWER_WATTS if is_horsepower else _factor(written, unit)
    if factor is None or written.endswith("VA"):  # pint takes apparent power for power
        raise InputError(f"{text!r:.60} has the wrong unit. Write {_example(unit)}.")
    # Rounded, so that 95 % is 0.95 and not its neighbour.
    return float(f"{number * factor:.15g}")


def parse_ratio(value: object) -> float:
    number, written = split_quantity(value)
    return parse(value, SHARE) if written else number


def range_ends(value: object) -> tuple[str, str]:
    """Return both ends of `3..5 %`, each with its unit. A single value is both."""
    first, dots, last = (part.strip() for part in str(value).partition(".."))
    if last.startswith("."):
        raise InputError(f"write the range {value!r} as low..high.")
    if dots and re.fullmatch(WRITTEN_NUMBER, first):
        first += re.sub(WRITTEN_NUMBER, "", last, count=1)
    return first, last if dots else first


@cache
def to_si(unit: str) -> tuple[float, str] | None:
    """Return the size of a signal's unit in SI and that SI unit, or None if it is not known."""
    if unit.lower() in _AS_WRITTEN or (unit in _SI_OF_SIGNALS and unit != SHARE):
        return 1.0, unit
    if unit.lower() == "khz":
        return 1e3, "Hz"
    sizes = ((_factor(unit, si), si) for si in _SI_OF_SIGNALS)
    return next(((float(f"{size:.15g}"), si) for size, si in sizes if size), None)


def conversion(written: str, unit: str) -> tuple[float, float] | None:
    """Return the gain and offset from one unit to another, or None if they differ in kind."""
    if written == unit:
        return 1.0, 0.0
    if written.lower().replace(" ", "") in _FAHRENHEIT and (then := conversion(CELSIUS, unit)):
        return 5 / 9, then[1] - 32 * 5 / 9
    zeros = [
        273.15 if u != "C" and _factor(u, CELSIUS) else 0.0 if u == "K" else None
        for u in (written, unit)
    ]
    if zeros[0] is not None and zeros[1] is not None:
        return 1.0, zeros[0] - zeros[1]
    if (one := to_si(written)) and (other := to_si(unit)) and one[1] == other[1]:
        return one[0] / other[0], 0.0
    size = None if zeros != [None, None] else _factor(written, _spelt(unit))
    return (size, 0.0) if size else None


def _example(unit: str) -> str:
    if unit == COUNT:
        return "a whole number"
    if unit == SHARE:
        return "a share, such as '5 %'"
    usual = {"rad/s": "rpm", "m/s^2": "g"}.get(unit, unit)
    return f"a number with its unit, such as '2 {usual}'"


def display_unit(unit: str) -> tuple[float, str]:
    """Return the factor from an SI unit to the one that people read a signal in, and that unit."""
    return {"m": (1e6, "µm"), "rad/s": (RPM, "rpm")}.get(unit, (1.0, unit))


def show(value: float, unit: str, digits: int = 4) -> str:
    """Return an SI value as text that `parse` reads back."""
    if unit == SHARE:
        value *= 100
    elif unit in ("m", "m/s") and (1e-3 if unit == "m" else 1e-9) <= abs(value) < 0.1:
        value, unit = 1000 * value, f"m{unit}"
    elif unit != "m" or 0 < abs(value) < 1e-3:
        factor, unit = display_unit(unit)
        value *= factor
    return f"{float(f'{value:.{digits}g}'):.15g} {unit}".rstrip()


def show_range(low: float, high: float, unit: str, digits: int = 4) -> str:
    """Return a range as a scenario writes it: `3..5 %`."""
    first, last = show(low, unit, digits), show(high, unit, digits)
    if first == last:
        return last
    number, _, first_unit = first.partition(" ")
    return f"{number if not low or first_unit == last.partition(' ')[2] else first}..{last}"


def in_unit(unit: str) -> Any:
    """Return the annotation of a pydantic field that holds a float in `unit`."""
    return BeforeValidator(partial(parse, unit=unit))


def within(low: float, high: float, unit: str) -> Any:
    """As `in_unit`, with limits that the error shows in their unit."""

    def checked(value: object) -> float:
        if not low <= (number := parse(value, unit)) <= high * (1 + 1e-9):
            raise InputError(f"{value} is outside {show(low, unit)} to {show(high, unit)}.")
        return number

    return BeforeValidator(checked)


Seconds = Annotated[float, in_unit("s")]
Hertz = Annotated[float, in_unit("Hz")]
Ohms = Annotated[float, in_unit("ohm")]
Henries = Annotated[float, in_unit("H")]
Inertia = Annotated[float, in_unit("kg m^2")]
Share = Annotated[float, in_unit(SHARE)]
Count = Annotated[int, in_unit(COUNT)]
Ratio = Annotated[float, BeforeValidator(parse_ratio)]
"""A number that nameplates print bare, such as 0.75, or as 75 %."""
