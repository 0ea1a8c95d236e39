"""Reads a recording's times, and finds its rate and any gap in them or in its sample numbers."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal, InvalidOperation

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.files.units import show
from rotortwin.recordings.columns import BLOCK_VALUES, INFERRED_TIME, Column, Header, Roles
from rotortwin.recordings.spool import Spool
from rotortwin.twin.machine import Floats

_RATE_TOLERANCE = 1e-3
_SLOWEST_UNITLESS_RATE = 1000.0
"""Below this the times may as well be milliseconds, of an instrument at up to 1 MHz."""
_STRETCH_SECONDS, _STRETCH_ROWS = 0.25, 64
"""Rough times are judged by their mean over this long, and over this many at least."""
_TWO_ROWS = (
    "each time has two rows, as when an oscilloscope saves the least and the greatest value in "
    "peak-detect or envelope mode. Save it in sample mode. If the times are only rounded, give "
    "the true 'rate'."
)
CLOCK = re.compile(
    r"(?:(?P<date>[\d./-]+|\d\d?[ -][a-z]{3}[ -]\d+)[T ]+)?"
    r"(?P<hour>\d\d?)(?P<rest>:\d\d:\d\d[\d.,:+Z-]*)(?: ?(?P<half>[AP]M))?",
    re.IGNORECASE,
)
_MILLISECONDS_AFTER_A_COLON = re.compile(r"(:\d\d){2}:")


class TimeOfDay:
    """Turns the dates and times of day that data loggers write into seconds.

    A date only tells one day from the next, so 01/02/2024 needs no guess.
    """

    def __init__(self) -> None:
        self._first: datetime | None = None
        self._date: str | None = None
        self._days = self._hour = 0

    def seconds(self, text: str) -> float:
        """Return the time since the first that was read. Raises ValueError if it is none."""
        match = CLOCK.fullmatch(text)
        if match is None or _MILLISECONDS_AFTER_A_COLON.match(match["rest"]):
            raise ValueError(text)
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"].upper() == "PM")
        if self._first and (match["date"] != self._date or (self._hour, hour) == (23, 0)):
            self._days += 1
        self._date, self._hour = match["date"], hour
        instant = datetime.fromisoformat(f"2000-01-01T{hour:02}{match['rest']}")
        instant += timedelta(self._days)
        self._first = self._first or instant
        return (instant - self._first).total_seconds()


def _advice_on_inferred(roles: Roles) -> str:
    return INFERRED_TIME if roles.is_time_inferred else ""


class SampleNumbers:
    def __init__(self, header: Header, roles: Roles) -> None:
        self._header, self._advice = header, _advice_on_inferred(roles)
        self._last: float | None = None

    def add(self, numbers: Floats, lines: Sequence[int]) -> None:
        numbers = np.append(numbers[0] - 1 if self._last is None else self._last, numbers)
        self._last = numbers[-1]
        for row in np.flatnonzero(np.diff(numbers) != 1)[:1]:
            jump = f"from {numbers[row]:.15g} to {numbers[row + 1]:.15g}"
            cause = f"the sample number goes {jump}: there is a gap.{self._advice}"
            raise self._header.error(cause, lines[row])


class Times:
    """Times must be evenly spaced or, if the rate is given, rough all along and even on average."""

    def __init__(self, header: Header, roles: Roles, given: float | None) -> None:
        column = roles.times[0]
        if column.position in header.clocks:
            column = replace(column, unit="s")
        if column.si_unit not in ("s", "", None):
            cause = f"the time column '{column.name}' is in {column.unit!r}: no unit of time."
            raise header.error(cause)
        self._header, self._column, self._scale = header, column, header.scale(column)
        self._given, self._advice = given, _advice_on_inferred(roles)
        self._all = Spool(1)
        self._first = self._last = 0.0
        self._usual: float | None = None
        self._uneven: InputError | None = None
        self._has_two_rows = False
        self._ticks = 0

    def add(self, columns: Floats, lines: Sequence[int]) -> None:
        """Take the next times, with a column for each that the file has."""
        times = columns[:, 0]
        if self._all.length:
            times = np.append(self._last, times)
        else:
            self._first = float(times[0])
        self._all.append(columns[:, 0])
        self._last = float(times[-1])
        if not len(steps := np.diff(times)):
            return
        usual = self._usual = self._usual or float(np.median(steps))
        self._ticks += int(np.count_nonzero(steps))
        # Times are rounded when they are written, so half a period is the only sure sign of a gap.
        odd = np.flatnonzero((steps <= 0.5 * max(usual, 0)) | (steps > 1.5 * usual))
        if len(odd) and not self._uneven:
            is_a_gap, self._has_two_rows = _has_gaps(steps, usual), _has_two_rows(steps)
            cause = self._why_uneven(times, odd, usual, is_a_gap) + self._advice
            self._uneven = self._header.error(cause, lines[odd[0] - len(steps)])
            if is_a_gap or not self._given:
                raise self._uneven
        for row in np.flatnonzero(np.ptp(columns, axis=1) > 0.99 * max(usual, 0))[:1]:
            cause = "the time columns differ. Save signals that have other times apart."
            raise self._header.error(cause, lines[row])

    def _why_uneven(
        self, times: Floats, odd: NDArray[np.intp], usual: float, is_a_gap: bool
    ) -> str:
        if self._has_two_rows:
            return _TWO_ROWS
        before, after = times[odd[0] : odd[0] + 2]
        cause = f"the time goes from {before:.12g} to {after:.12g}"
        if after > before and usual > 0:
            cause += f", but the usual step is {usual:.6g}. Samples must be evenly spaced."
        else:
            cause += ". It must rise with every sample."
        if len(odd) > 2 and not (is_a_gap or self._given):
            cause += " If the times are only rounded, or are a computer's, give the 'rate'."
        return cause

    def rate(self) -> float:
        given, span = self._given, self._last - self._first
        period = span / (self._all.length - 1)
        drift = 0.0 if self._uneven else self._drift(period)
        if self._uneven and not (given and span > 0):
            raise self._uneven
        found, name = 1 / (period * self._scale), self._column.name
        if not self._column.unit and given:
            found *= min((1, 1e3, 1e6, 1e9), key=lambda scale: abs(scale * found / given - 1))
        if self._uneven and given:
            self._check_rough(self._uneven, given, found * period)
            return given
        doubt = max(2 * drift / span, 1e-9)
        # The roundest rate that the written times allow.
        roundings = (float(f"{found:.{digits}g}") for digits in range(1, 18))
        found = next(rounded for rounded in roundings if abs(rounded / found - 1) <= doubt)
        if not (self._column.unit or given) and found < _SLOWEST_UNITLESS_RATE:
            raise self._header.error(
                f"column '{name}' has no unit, and in seconds it gives {found:.4g} Hz. Write its "
                f"unit, as in '{name} (s)' or '{name} (ms)', or give the rate.{self._advice}"
            )
        return _agreed(self._header, found, 2 * doubt, given, self._advice)

    def _drift(self, period: float) -> float:
        """Return how far the times stray from even spacing, which is under half a period."""
        worst, at, done = 0.0, 0.0, 0
        for block in self._all.blocks():
            drift = np.abs(block[:, 0] - self._first - period * (done + np.arange(len(block))))
            worst, at = max((worst, at), (float(drift.max()), block[drift.argmax(), 0]))
            done += len(block)
        if worst > 0.5 * period:
            cause = f"the sampling rate changes at about time {at:.12g}."
            advice = self._advice or " If the times are a computer's, give the 'rate'."
            self._uneven = self._header.error(
                f"{cause} Samples must be evenly spaced.{'' if self._given else advice}"
            )
        return worst

    def _check_rough(self, uneven: InputError, rate: float, ticks_a_second: float) -> None:
        """A lost sample makes all later times late, where rounding and jitter cancel out."""
        length = self._all.length
        rows = max(_STRETCH_ROWS, round(_STRETCH_SECONDS * rate), 4 * length // self._ticks)
        rows = max(min(rows, length // 4, BLOCK_VALUES), 2)
        starts = np.linspace(0, length - rows, -(-length // rows)).round().astype(int)
        lateness, scatters = np.empty((2, len(starts)))
        for n, start in enumerate(starts):
            times = self._all.read(start, rows)[:, 0] - self._first
            late = np.sort(times * (rate / ticks_a_second) - (start + np.arange(rows)))
            lateness[n], scatters[n] = late[rows // 4 : rows - rows // 4].mean(), np.ptp(late)
        scatter = float(np.quantile(scatters, 0.5, method="lower"))  # in samples, as all here
        if len(starts) < 3 or scatter < 0.1:
            raise uneven
        slack = 0.5 + scatter**2 / rows + 2 * scatter / math.sqrt(rows)
        slope = float(np.median(np.diff(lateness) / np.diff(starts)))
        if abs(slope) > _RATE_TOLERANCE + min(slack / starts[-1], 0.2):
            if self._has_two_rows or slope <= -1:
                raise uneven
            raise self._header.error(
                f"its times give {show(rate / (1 + slope), 'Hz', 6)} on average, but the rate says "
                f"{show(rate, 'Hz', 6)}. If that is the instrument's rate, samples were lost."
                f"{self._advice}"
            )
        level = lateness - slope * starts
        jumps = np.abs(level[2:] - level[:-2]) > slack
        stalls = scatters > 3 * scatter + _STRETCH_SECONDS * rate
        for n in np.flatnonzero(stalls | np.pad(jumps, 1))[:1]:
            time = self._all.read(starts[n] + rows // 2, 1)[0, 0]
            raise self._header.error(
                f"near time {time:.12g} the times jump by more than they scatter, so samples were "
                "lost. Cut the file there, or write 'time: none' to take the rows as evenly spaced."
            )


def _has_two_rows(steps: Floats) -> bool:
    """Return whether the time stands still at every other step."""
    stands = steps == 0
    return len(stands) > 3 and bool((stands[1:] != stands[:-1]).all())


def _has_gaps(steps: Floats, usual: float) -> bool:
    """Return whether the steps are too exact for rounding or jitter to explain the long ones."""
    if usual <= 0 or steps.min() < 0.95 * usual or np.mean(steps < 1.05 * usual) < 0.5:
        return False
    is_the_last_digit = abs(math.log10(usual) - round(math.log10(usual))) < 0.01
    return not is_the_last_digit or steps.max() > 2.5 * usual


def rate_of_interval(header: Header, signals: list[Column], given: float | None) -> float | None:
    """Return the rate that the header states, if it does, or else the given one."""
    stated, *others = {column.interval for column in signals} - {None} or {None}
    if others:
        raise header.error("the channels are not sampled at the same rate. Pick some that are.")
    try:
        interval = Decimal((stated or "").replace(",", "."))
    except InvalidOperation:
        return given
    if not interval.is_finite() or not 1e-30 < interval < 1e30:
        return given
    found = float(f"{1 / interval:.9g}")
    doubt = 0.5 * 10.0 ** int(interval.as_tuple().exponent) / float(interval)
    if found == float(f"{found:.4g}"):
        doubt = 0.0
    if given is None and doubt > _RATE_TOLERANCE:
        cause = f"the interval {stated} has too few digits to tell the rate. Give the rate."
        raise header.error(cause)
    return _agreed(header, found, doubt, given)


def _agreed(
    header: Header, found: float, doubt: float, given: float | None, advice: str = ""
) -> float:
    if given is not None and abs(given / found - 1) > _RATE_TOLERANCE + doubt:
        cause = f"its times give {show(found, 'Hz', 6)}, but the rate says {show(given, 'Hz', 6)}."
        raise header.error(f"{cause} Correct the rate, or leave it out.{advice}")
    return given or found
