"""Counts the rotor's bars from the slot harmonics in the steady current."""

import math
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter
from scipy.signal import welch
from scipy.special import gammainccinv

from rotortwin.errors import InputError
from rotortwin.identify.fit import Fit
from rotortwin.identify.measurement import Measurement
from rotortwin.identify.phases import Vectors
from rotortwin.twin.induction import InductionMotor, Nameplate, operating_point
from rotortwin.twin.induction.state import MAX_BARS
from rotortwin.twin.machine import Floats

_SEGMENT, _LONGEST = 2.0, 12.0  # seconds: in longer ones the speed wanders
_LOBE = 4  # bins to either side, of the Blackman-Harris window
_DRIFT = 1e-3  # of the supply's frequency
_CHANCE = 1e-9  # that noise in one bin passes for a line
_SUPPLY_ORDERS = np.arange(-50, 51)
# An uneven cage or gap draws lines too: beside the 5th and 7th harmonics, and faint ones above.
_LOWEST_ORDER, _HIGHEST_UNEVEN_ORDER = 9, 20
_FAINTEST = 10 ** (-70 / 10)  # of the fundamental's power
_HIGHEST_ORDER = 60  # of bars to a pole pair, and of their multiples
_MISSING = 10 ** (-15 / 10)  # of the strongest line's power
_MULTIPLES = 3


@dataclass(frozen=True)
class BarCount:
    possible: tuple[int, ...]
    """Every number of bars that explains the lines. Empty if the recording does not tell."""
    evidence: str
    """A clause that says what was seen, or why nothing was."""
    slip: float | None = None
    """As the line shows it, if there is one count."""

    @property
    def bars(self) -> int | None:
        return self.possible[0] if len(self.possible) == 1 else None


@dataclass(frozen=True)
class _Line:
    """A slot harmonic in the current's space vector. A negative frequency turns backwards."""

    sequence: int
    order: int
    """That of its wave in the gap, in multiples of the working wave's. It has a sign too."""

    def frequency(self, supply: float, slip: float) -> float:
        return self.sequence * supply * (1 + (self.order - 1) * (1 - slip))


def _slot_lines(bars: int, pole_pairs: int) -> list[_Line]:
    """Return the lines of the first multiples of `bars` that have any.

    A cage of R bars makes waves of p ± kR pole pairs. A three-phase winding on three wires links
    only those of (6m ± 1)p, and the sign decides the sequence of the current that they induce.
    """
    spacings = (k * bars // pole_pairs for k in count(1) if k * bars % (2 * pole_pairs) == 0)
    return [
        _Line(1 if order % 6 == 1 else -1, order)
        for n in islice(spacings, _MULTIPLES)
        for order in (1 + n, 1 - n)
        if order % 3 and n <= _HIGHEST_ORDER
    ]


class _Spectrum:
    def __init__(self, current: Vectors, rate: float, supply: float) -> None:
        length = min(len(current), round(_SEGMENT * rate))
        self.rate, self.supply, self.resolution = rate, supply, rate / length
        self.frequencies, power = welch(
            current, rate, "blackmanharris", length, nfft=2 * length, return_onesided=False
        )
        self.power = power / power.max()
        segments = 2 * len(current) // length - 1
        above_median = gammainccinv(segments, _CHANCE) / gammainccinv(segments, 0.5)
        noise = median_filter(self.power, 50 * _LOBE + 1, mode="wrap")
        self.tops = maximum_filter1d(self.power, 2 * _LOBE + 1, mode="wrap")
        peaks = (self.power == self.tops) & (self.power > above_median * noise)
        found = np.flatnonzero(peaks & (np.abs(self.frequencies) > _LOWEST_ORDER * supply))
        found = found[np.argsort(-self.power[found])]
        self.lines = [f for f in self.frequencies[found].tolist() if self.shows(f)]
        """The frequencies that stand out of the noise, strongest first."""

    def folded(self, frequency: float | Floats) -> Floats:
        return np.subtract(np.add(frequency, self.rate / 2) % self.rate, self.rate / 2)

    def shows(self, frequency: float) -> bool:
        """Whether a line there passes the recorder's filter and clears the supply's harmonics."""
        harmonics = self.supply * np.append(_SUPPLY_ORDERS, round(frequency / self.supply))
        gaps = np.abs(self.folded(frequency - harmonics)) - _DRIFT * np.abs(harmonics)
        return abs(frequency) < 0.45 * self.rate and gaps.min() > _LOBE * self.resolution

    def at(self, frequency: float) -> float:
        return float(self.tops[round(2 * frequency / self.resolution) % len(self.tops)])


@dataclass(frozen=True)
class _Cage:
    """One way to explain the strongest line."""

    bars: int
    slip: float
    folded: bool
    explains: frozenset[float]


def with_bars(guess: InductionMotor, keys: dict[str, Any], fit: Fit) -> tuple[dict[str, Any], Fit]:
    """Return the machine file's keys with the counted bars, and the fit with a note on them."""
    if fit.measured is None:
        return keys, fit
    plate, stated = guess.nameplate, keys.get("bars") is not None
    counted = count_bars(fit.measured, plate, _fitted_slip(plate, fit))
    if not counted.possible:
        note = f"The bars were not counted: {counted.evidence}."
    elif stated and guess.bars in counted.possible:
        note = f"The slot harmonics agree with 'bars: {guess.bars}': {counted.evidence}."
    elif stated:
        warning = f"Check 'bars: {guess.bars}', which was kept: {counted.evidence}."
        return keys, replace(fit, warnings=(*fit.warnings, warning))
    elif counted.bars is None:
        note = f"The bars were not counted: {counted.evidence}. If you know which, give 'bars'."
    else:
        slots = None if keys.get("slots") is None else guess.slots
        try:
            for motor in (fit.best, *fit.others):
                InductionMotor(plate, motor.circuit, slots=slots, bars=counted.bars)
        except InputError as error:
            note = f"The twin keeps its usual bars, although {counted.evidence}: {error}"
        else:
            keys = {**keys, "bars": counted.bars}
            note = f"The bars were counted from the slot harmonics: {counted.evidence}."
    return keys, replace(fit, notes=(*fit.notes, note))


def _fitted_slip(plate: Nameplate, fit: Fit) -> float:
    """Return it roughly: up to rated load, the torque is in proportion to it."""
    circuit = fit.best.circuit
    needed = fit.best.load * plate.torque + circuit.friction * plate.speed
    at_rated_slip = operating_point(plate, circuit, plate.slip).torque * fit.voltage[-1] ** 2
    return float(plate.slip * needed / at_rated_slip)


def count_bars(measured: Measurement, plate: Nameplate, slip: float) -> BarCount:
    """Count from the steady part. `slip` is the fit's, and a measured speed outranks it."""
    if (steady := measured.steady) is None:
        return BarCount((), "the recording has no steady part")
    times = measured.times
    inside = (times >= steady.first) & (times <= min(steady.last, steady.first + _LONGEST))
    slip = slip if steady.slip is None else steady.slip
    rate = float(1 / (times[1] - times[0]))
    return read_slot_harmonics(measured.current[inside], rate, measured.frequency, plate, slip)


def read_slot_harmonics(
    current: Vectors, rate: float, supply: float, plate: Nameplate, slip: float
) -> BarCount:
    """Return the cages that explain the strongest line of a steady current's space vector."""
    spectrum = _Spectrum(current, rate, supply)
    if not spectrum.lines or spectrum.at(spectrum.lines[0]) < _FAINTEST:
        return BarCount((), _why_none(spectrum, plate, slip))
    # The slip need only tell one order from the next, so its range can be generous.
    slips = 0.6 * slip - 0.1 * plate.slip, 1.5 * slip + 0.1 * plate.slip
    cages = [
        cage
        for bars in range(max(12, 8 * plate.pole_pairs), _most_bars(plate.pole_pairs) + 1)
        for cage in _explanations(spectrum, bars, plate.pole_pairs, slips)
    ]
    cages = [cage for cage in cages if not any(cage.explains < other.explains for other in cages)]
    line = f"the line at {abs(spectrum.lines[0]):.1f} Hz"
    if not cages:
        return BarCount((), f"{line} is no cage's slot harmonic near a slip of {slip:.1%}")
    if all(cage.folded for cage in cages):
        return BarCount((), f"{line} may be folded down from above {rate / 2:g} Hz. Record faster")
    if any(_may_be_uneven(spectrum, cage.slip) for cage in cages if not cage.folded):
        return BarCount((), f"{line} cannot be told from one that an uneven cage draws")
    possible = tuple(sorted({cage.bars for cage in cages}))
    if len(possible) > 1:
        return BarCount(possible, f"{line} suits {' or '.join(map(str, possible))} bars")
    refined = next(cage.slip for cage in cages if not cage.folded)
    return BarCount(
        possible, f"{line} shows {possible[0]} bars, at a slip of {refined:.2%}", refined
    )


def _most_bars(pole_pairs: int) -> int:
    return min(30 * (pole_pairs + 1), MAX_BARS)


def _explanations(
    spectrum: _Spectrum, bars: int, pole_pairs: int, slips: tuple[float, float]
) -> list[_Cage]:
    """Return each slip at which this cage draws the strongest line, and lacks none that is due."""
    supply, strongest, cages = spectrum.supply, spectrum.lines[0], []
    least = _MISSING * spectrum.at(strongest)
    lines = _slot_lines(bars, pole_pairs)
    for line in lines:
        idle = line.frequency(supply, 0)
        slip = float(spectrum.folded(strongest - idle)) / (line.frequency(supply, 1) - idle)
        if not max(slips[0], 0) < slip < slips[1]:
            continue
        drawn = np.array([each.frequency(supply, slip) for each in lines])
        # The two lines of a pair are about equally strong, and a higher multiple is no stronger.
        due = drawn[[abs(each.order - 1) <= abs(line.order - 1) for each in lines]]
        if any(spectrum.at(f) < least and spectrum.shows(f) for f in due):
            continue
        explains = frozenset(
            seen
            for seen in spectrum.lines
            if spectrum.at(seen) > least
            and np.abs(spectrum.folded(drawn - seen)).min() < 2 * spectrum.resolution
        )
        folded = not math.isclose(line.frequency(supply, slip), strongest)
        cages.append(_Cage(bars, slip, folded, explains))
    return cages


def _may_be_uneven(spectrum: _Spectrum, slip: float) -> bool:
    """A broken bar draws lines beside every supply harmonic, the strongest by the 5th and 7th."""
    strongest = spectrum.lines[0]
    if abs(strongest) > _HIGHEST_UNEVEN_ORDER * spectrum.supply:
        return False
    lines = _Line(-1, 5), _Line(1, -5), _Line(1, 7), _Line(-1, -7)
    low = [line.frequency(spectrum.supply, slip) for line in lines]
    powers = [spectrum.at(f) for f in low if spectrum.shows(f)]
    return not powers or max(powers) > spectrum.at(strongest) / 2


def _why_none(spectrum: _Spectrum, plate: Nameplate, slip: float) -> str:
    usual = 20  # an order in the middle of the common ones
    if spectrum.rate < 2.2 * usual * spectrum.supply:
        return f"at {spectrum.rate:g} Hz most slot harmonics are out of reach. Record faster"
    if slip < 0.2 * plate.slip or not spectrum.shows((1 + usual * (1 - slip)) * spectrum.supply):
        return "so small a slip hides slot harmonics under the supply's. Record longer, under load"
    return "the current shows no slot harmonic"
