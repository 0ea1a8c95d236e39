"""A board's channels under the detector's names, and their samples as the detector wants them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rotortwin.boards.capture_file import column_names
from rotortwin.boards.captures import count_range
from rotortwin.errors import InputError
from rotortwin.files.units import parse
from rotortwin.hil.link.messages import Identity, Source
from rotortwin.hil.link.negotiation import adc_format
from rotortwin.hil.observe import MachineInfo
from rotortwin.recordings.machine import MOST_STRETCH
from rotortwin.twin.adc import Adc, Counts
from rotortwin.twin.adc_format import AdcFormat
from rotortwin.twin.conventions import FAULT_CATEGORIES, by_convention, unit_of
from rotortwin.twin.machine import STEPS_PER_SECOND, Channel, Floats, samples_before
from rotortwin.twin.resampler import Resampler

Origins = Mapping[str, str | float]
"""For a detector's channel: the board's name for it, or its constant value."""


def read_origins(texts: Sequence[str]) -> Origins:
    origins: dict[str, str | float] = {}
    for text in texts:
        name, _, origin = (part.strip() for part in text.partition("="))
        (column,), (source,) = column_names([name]), column_names([origin])
        is_a_name = origin[:1].isalpha()
        is_repeated = column in origins or (is_a_name and source in origins.values())
        if is_repeated or not (name.isidentifier() and origin):
            raise InputError(
                f"--channel {text}: give each channel once, as in ia=ch1 or 'speed=1797 rpm'."
            )
        try:
            origins[column] = source if is_a_name else parse(origin, unit_of(name) or "")
        except InputError as error:
            raise InputError(f"--channel {text}: {error}") from None
    return origins


@dataclass(frozen=True)
class Inputs:
    """All of a board's channels, and then the constants."""

    source: Source
    channels: tuple[Channel, ...]
    constants: tuple[float, ...]

    @classmethod
    def of(cls, source: Source, origins: Origins) -> "Inputs":
        own = column_names(name for name, *_ in source.channels)
        renamed = {origin: name for name, origin in origins.items() if isinstance(origin, str)}
        for origin in renamed.keys() - own:
            raise InputError(f"--channel: the board has no '{origin}'. It has {', '.join(own)}.")
        constants = {name: x for name, x in origins.items() if not isinstance(x, str)}
        named = (renamed.get(name, name) for name in own)
        names = [*(f"board_{name}" if name in constants else name for name in named), *constants]
        for name in {name for name in names if names.count(name) > 1}:
            raise InputError(f"--channel: the board has a channel '{name}' already.")
        counts = count_range(source)
        ranges = [
            abs(scale) * max(abs(counts.start - zero), abs(counts.stop - zero))
            for _, scale, zero in source.channels
        ]
        ranges += [2 * abs(value) or 1.0 for value in constants.values()]
        channels = (
            by_convention(Channel(name, unit_of(name) or "", "measured", top, top))
            for name, top in zip(names, ranges, strict=True)
        )
        return cls(source, tuple(channels), tuple(constants.values()))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)

    @property
    def scales(self) -> dict[str, float]:
        named = zip(self.names, self.source.channels, strict=False)
        return {name: scale for name, (_, scale, _) in named}

    @property
    def machine(self) -> MachineInfo:
        return MachineInfo("real", self.source.rate, self.channels, (), (), {}, FAULT_CATEGORIES)

    def with_constants(self, values: Floats) -> Floats:
        return np.hstack([values, np.tile(self.constants, (len(values), 1))])

    def format_for(self, detector: Identity) -> AdcFormat:
        """A detector that leaves its range to the host gets that of the board's ADC."""
        columns = columns_for(detector, self.names, self.source.rate, "the board")
        return adc_format(detector, [self.channels[column] for column in columns])


def names_of(detector: Identity) -> list[str]:
    """Return its channels' names as a recording's columns."""
    return column_names(name for name, _ in detector.channels)


def columns_for(detector: Identity, names: Sequence[str], rate: float, owner: str) -> list[int]:
    """Raise InputError unless `owner` has what the detector reads."""
    for name in names_of(detector):
        if name not in names:
            raise InputError(
                f"the detector reads '{name}', but {owner} has only {', '.join(names)}. If one "
                f"of those is it, write --channel {name}=THAT. A constant may stand there too."
            )
    if detector.rate > MOST_STRETCH * rate:
        raise InputError(f"the detector needs {detector.rate} Hz, but {owner} has {rate:g} Hz.")
    return [names.index(name) for name in names_of(detector)]


class Converter:
    """Filters, resamples and quantises one unbroken stretch, as the bench does a recording."""

    def __init__(self, columns: Sequence[int], rate: float, format: AdcFormat) -> None:
        self._columns, self._rate = list(columns), rate
        self._resampler = Resampler(len(columns), rate, format.rate, format.anti_alias)
        self._adc = Adc(format)
        self._steps = 0
        self._left: Floats = np.empty((0, len(columns)))
        """Less than a step."""

    def convert(self, values: Floats) -> Counts:
        rows = np.concatenate([self._left, values[:, self._columns]])
        done = samples_before(self._steps, self._rate)
        steps = math.floor((done + len(rows)) * STEPS_PER_SECOND / self._rate)
        steps -= samples_before(steps, self._rate) > done + len(rows)  # by rounding, after weeks
        used, self._left = np.split(rows, [samples_before(steps, self._rate) - done])
        new_steps, self._steps = steps - self._steps, steps
        return self._adc.convert(self._resampler.resample(used, new_steps))
