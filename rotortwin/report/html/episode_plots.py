"""What the report draws of the samples: their envelope, and each fault's spectrum and orbits."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from rotortwin.files.units import display_unit, show
from rotortwin.report.html.orbits import OrbitPlots, orbits
from rotortwin.report.html.page import plain
from rotortwin.report.signals import (
    amplitudes,
    bearing_lines,
    envelope_band,
    envelope_spectrum,
    envelope_top,
    rated_speed,
    velocity_rms,
)
from rotortwin.scoring.score import EpisodeScore
from rotortwin.scoring.truth import Episode
from rotortwin.store.stored_run import StoredRun
from rotortwin.system.text import printable
from rotortwin.twin.machine import Floats

_MOST_BINS = 2400
_SHORTEST_BIN = 0.02  # a cycle of the mains, so that the envelope is the amplitude
_BLOCK_WORDS = 1 << 22
_SPECTRUM_SECONDS = 4.0
_TOP_FREQUENCY = 1000.0
_SIDEBANDS = 12.0  # hertz to each side, which holds those of a broken bar
_FEWEST_SAMPLES = 16
_NUMBERS = 400_000
"""In all the episodes' drawings together, at about four bytes each."""


def envelope(run: StoredRun) -> tuple[Floats, Floats, Floats]:
    """Return times, and each channel's lowest and highest value around each. No peak is missed."""
    assert run.format
    rate, total = run.format.rate, run.samples_sent
    size = math.ceil(max(total / _MOST_BINS, _SHORTEST_BIN * rate))
    block = size * max(1, _BLOCK_WORDS // (size * len(run.channels)))
    lows, highs = [], []
    for first in range(0, total, block):
        counts = np.ascontiguousarray(run.counts(first, first + block).T)
        starts = np.arange(0, counts.shape[1], size)
        lows.append(np.minimum.reduceat(counts, starts, axis=1).T)
        highs.append(np.maximum.reduceat(counts, starts, axis=1).T)
    time = np.minimum(np.arange(0, total, size) + size / 2, total) / rate - run.truth.zero
    return time, run.format.to_values(np.vstack(lows)), run.format.to_values(np.vstack(highs))


class EpisodePlots:
    """Each episode's signals against the nearest healthy ones, as the page's script takes them."""

    def __init__(self, run: StoredRun, count: int) -> None:
        assert run.format
        self._run, self._rate, self._channels = run, run.format.rate, run.channels
        self.vibrates = any(channel.quantity == "acceleration" for channel in run.channels)
        self._quick = np.array([channel.quantity != "temperature" for channel in run.channels])
        """The columns that have a spectrum worth drawing."""
        self._floor = run.format.resolution / 1000
        share = _NUMBERS // max(count, 1) // 2
        offered = orbits(run.info.machine.channels, run.channels)
        self.orbits = OrbitPlots(offered, self._rate, min(600, share // 12))
        self._bins = min(700, share // 3)
        steady = [
            (max(span.start, span.steady + run.info.expect.settle), stop)
            for span, stop in run.truth.until(run.duration)
            if not span.faults and span.unscored in (None, "commissioning") and span.power == "on"
        ]
        self._healthy = [(a, b) for a, b in steady if (b - a) * self._rate >= _FEWEST_SAMPLES]
        self._episodes = {
            (episode.label, round(episode.onset - run.truth.zero, 6)): episode
            for episode in run.truth.episodes
        }

    def of(self, score: EpisodeScore) -> dict[str, Any] | None:
        """Return None if there are too few samples of the fault."""
        episode = self._episodes.get((score.label, round(score.onset, 6)))
        if not (episode and self._quick.any() and (fed := self._longest_fed(episode))):
            return None
        start, end = fed
        start = max(start, episode.established) if episode.established < end else start
        # The later part, once the machine has settled into its fault.
        stretches = {"fault": (start + min((end - start) / 4, 0.5), end)}
        if self._healthy:
            later = bisect_left(self._healthy, (episode.onset,))
            stretches["healthy"] = self._healthy[max(later - 1, 0)]
        # Of one length, since the noise in a bin depends on it.
        seconds = min(_SPECTRUM_SECONDS, *(stop - first for first, stop in stretches.values()))
        length = int(seconds * self._rate + 1e-6)
        length -= length % 10 ** max(len(str(length)) - 2, 0)  # a round length transforms fast
        if length < _FEWEST_SAMPLES:
            return None
        ends = {key: self._run.sample_at(stop) for key, (_, stop) in stretches.items()}
        samples = {key: self._run.samples(max(n - length, 0), n) for key, n in ends.items()}
        zero, spectra = self._run.truth.zero, {key: amplitudes(x) for key, x in samples.items()}
        spacing = self._rate / length
        column = self._most_changed(spectra, spacing)
        return {
            "from": {
                key: f"{(n - length) / self._rate - zero:.2f} to {n / self._rate - zero:.2f} s"
                for key, n in ends.items()
            },
            "spectrum": self._spectrum(spectra, column, spacing),
            "orbits": self.orbits.of(samples),
            "envelope": self._envelope(samples, column, spacing) if self.vibrates else None,
        }

    def _longest_fed(self, episode: Episode) -> tuple[float, float] | None:
        """A machine without power shows nothing of its fault, and a restart hides it."""
        end = min(episode.end, self._run.duration)
        spans = self._run.truth.during(episode.onset, end)
        stops = [*(span.start for span in spans[1:]), end]
        stretches = []
        for (power, stands), alike in groupby(
            zip(spans, stops, strict=True), lambda it: (it[0].power, it[0].unscored == "stopped")
        ):
            parts = list(alike)
            start, stop = parts[0][0].start, min(parts[-1][1], end)
            if power == "on":
                stretches.append((not stands, stop - start, start, stop))
        return max(stretches)[2:] if stretches else None

    def _most_changed(self, spectra: dict[str, Floats], spacing: float) -> int:
        """Return the column that the fault changes most, as a share of its rated value."""
        kept = None if self.vibrates else int(_TOP_FREQUENCY / spacing) + 1
        change = np.abs(spectra["fault"] - spectra.get("healthy", 0))[:kept].max(axis=0)
        shares = change / [channel.rated or 1 for channel in self._channels]
        shares[~self._quick] = -1
        # A motor's faults are known by their lines in the current, though the torque moves more.
        quantities = np.array([channel.quantity for channel in self._channels])
        telling = quantities == ("acceleration" if self.vibrates else "current")
        if self.vibrates or (telling.any() and "position" not in quantities):
            shares[~telling] = -1
        return int(shares.argmax())

    def _spectrum(self, spectra: dict[str, Floats], column: int, spacing: float) -> dict[str, Any]:
        factor, unit = display_unit(self._channels[column].unit)
        whole = {
            key: 20 * np.log10(factor * np.maximum(spectrum[:, column], self._floor[column]))
            for key, spectrum in spectra.items()
        }
        lines = {key: line[: int(_TOP_FREQUENCY / spacing) + 1] for key, line in whole.items()}
        # Of either, since a fault may take the strongest line away.
        peak = int(np.max(list(lines.values()), axis=0).argmax())
        reach = max(round(_SIDEBANDS / spacing), 8)
        return {
            "channel": printable(self._channels[column].name),
            "unit": plain(unit),
            "whole": self._part(lines, spacing),
            "line": self._part(whole, spacing)
            if self.vibrates
            else self._part(lines, spacing, max(peak - reach, 0), peak + reach + 1),
        }

    def _envelope(self, samples: dict[str, Floats], column: int, spacing: float) -> dict[str, Any]:
        channel, facts = self._channels[column], self._run.info.machine.facts
        speeds = [n for n, each in enumerate(self._channels) if each.quantity == "speed"]
        speed = samples["fault"][:, speeds[0]].mean() if speeds else rated_speed(facts)
        marks, (low, high) = bearing_lines(facts, float(speed)), envelope_band(self._rate)
        peaks = {key: envelope_spectrum(x[:, column], self._rate) for key, x in samples.items()}
        lines = {key: 20 * np.log10(np.maximum(x, self._floor[column])) for key, x in peaks.items()}
        band = f"{low / 1e3:.2g} to {high / 1e3:.2g} kHz"
        title = f"Envelope spectrum of {printable(channel.name)}, {band}"
        if marks and not speeds:
            title += ". The lines are for the rated speed"
        return {
            "title": title,
            "unit": plain(channel.unit or "m/s^2"),
            "spectrum": self._part(lines, spacing, 2, max(int(envelope_top(marks) / spacing), 4)),
            "marks": marks,
            "velocities": {key: list(self._velocities(each)) for key, each in samples.items()},
        }

    def _velocities(self, samples: Floats) -> Iterator[str]:
        facts = self._run.info.machine.facts
        for channel, values in zip(self._channels, samples.T, strict=True):
            if channel.quantity == "acceleration" and (
                rms := velocity_rms(values, self._rate, facts)
            ):
                yield f"{printable(channel.name)} at {show(rms, 'm/s', 3)} rms"

    def _part(
        self, lines: dict[str, Floats], spacing: float, first: int = 0, end: int | None = None
    ) -> dict[str, Any]:
        """Each point is the highest of some bins, so that no line is lost."""
        parts = {key: line[first:end] for key, line in lines.items()}
        pool = math.ceil(len(parts["fault"]) / max(self._bins, 1))
        starts = np.arange(0, len(parts["fault"]), pool)
        peaks = {key: _whole(np.maximum.reduceat(part, starts)) for key, part in parts.items()}
        return {"first": spacing * (first + (pool - 1) / 2), "spacing": spacing * pool, **peaks}


def _whole(values: Floats) -> Any:
    return np.rint(values).astype(int).tolist()
