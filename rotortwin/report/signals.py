"""What every view shows of a block of samples: levels and spectra."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rotortwin.files.units import show
from rotortwin.twin.machine import Channel, Floats
from rotortwin.twin.vibration.bearings import ORDER_FACTS

Facts = Mapping[str, tuple[float | str, str]]

_SLOW = 20 * math.pi  # 600 rpm
_STANDING = 1.0  # rad/s, as a noisy sensor may read of a stalled shaft
_HANN_WIDTH = 1.5  # bins over which a sine's power is spread


@dataclass(frozen=True)
class Level:
    mean: float
    rms: float
    peak_to_peak: float

    def reading(self, channel: Channel) -> str:
        """Return what a meter would show. Of a part of an orbit, the swing matters too."""
        if channel.alternating:
            return f"{show(self.rms, channel.unit)} rms"
        swing = f" ± {show(self.peak_to_peak / 2, channel.unit, 2)}" if channel.group else ""
        return show(self.mean, channel.unit) + swing


@lru_cache(maxsize=8)
def _hann(length: int, periodic: bool) -> Floats:
    """Return weights that add up to one. To work them out takes longer than the FFT."""
    taper = np.hanning(length + 1)[:-1] if periodic else np.hanning(length + 2)[1:-1]
    return taper / taper.sum()


def amplitudes(samples: Floats) -> Floats:
    """Return each column's spectrum less its mean, scaled so that a sine reads its amplitude."""
    return 2 * np.abs(_spectra(samples)).T


def _spectra(samples: Floats) -> NDArray[np.complex128]:
    """Return a row for each column."""
    taper, rows = _hann(len(samples), True), np.array(samples.T, float, order="C")
    rows -= (rows @ taper)[:, None]
    rows *= taper
    return np.fft.rfft(rows)


def velocity_rms(acceleration: Floats, rate: float, facts: Facts) -> float | None:
    """Return the RMS velocity by which ISO 20816 judges a machine: from 10 Hz to 1 kHz, or from
    2 Hz if it is rated under 600 rpm.

    Return None if the record is too short for the band's lower end, or too slow for its upper.
    """
    is_slow = 0 < rated_speed(facts) < _SLOW
    low, high, seconds = (2, 1000, 1.0) if is_slow else (10, 1000, 0.5)
    if len(acceleration) < seconds * rate or rate < 2 * high:
        return None
    length = len(acceleration) / rate
    bins = np.arange(math.ceil(low * length), math.floor(high * length) + 1)
    peaks = 2 * np.abs(_spectra(acceleration[:, None])[0, bins]) / (math.tau * bins / length)
    return math.sqrt(peaks @ peaks / 2 / _HANN_WIDTH)


def rated_speed(facts: Facts) -> float:
    """Return 0 if the machine states none."""
    speed, unit = facts.get("speed", (0.0, ""))
    return float(speed) if unit == "rad/s" else 0.0


def envelope_spectrum(acceleration: Floats, rate: float) -> Floats:
    """Return the amplitudes in the envelope of `envelope_band`, as `amplitudes` does."""
    (low, high), frequencies = envelope_band(rate), np.fft.fftfreq(len(acceleration), 1 / rate)
    in_band = np.fft.fft(acceleration) * ((low <= frequencies) & (frequencies <= high))
    return amplitudes(2 * np.abs(np.fft.ifft(in_band))[:, None])[:, 0]


def envelope_band(rate: float) -> tuple[float, float]:
    """Return where a housing rings, as far as the rate shows it."""
    return min(2000.0, rate / 4), min(5600.0, rate / 2)


def bearing_lines(facts: Facts, speed: float) -> dict[str, float]:
    """Return each place's frequency at a speed in rad/s, if the machine's bearing is known."""
    return {
        place: float(facts[name][0]) * abs(speed) / math.tau
        for place, name in ORDER_FACTS.items()
        if name in facts and abs(speed) > _STANDING
    }


def envelope_top(lines: Mapping[str, float]) -> float:
    """Return a round frequency up to which to draw, past the third harmonic of every line."""
    return 100.0 * math.ceil(3.3 * max(lines.values(), default=150) / 100)


def levels(signals: Floats) -> list[Level]:
    """Return each column's level, or none for no rows.

    The averages have Hann weights: a block holds no whole number of cycles, and a plain RMS of
    128 ms at 50 Hz would waver by over 1 %.
    """
    if not len(signals):
        return []
    weights, rows = _hann(len(signals), False), np.ascontiguousarray(signals.T)
    features = rows @ weights, np.sqrt(rows**2 @ weights), rows.max(axis=1) - rows.min(axis=1)
    return list(map(Level, *(feature.tolist() for feature in features)))
