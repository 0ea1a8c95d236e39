"""What the plots remember of a run: its levels of the last minute, and its last healthy state.

Most faults move a level by a few percent, or raise one line among many. Neither can be seen in a
plot of the present alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import Literal, NamedTuple

import numpy as np

from rotortwin.files.units import display_unit
from rotortwin.hil.observe import MachineInfo, Snapshot
from rotortwin.report.record import RECORD_SECONDS
from rotortwin.report.state import RunState
from rotortwin.scoring.labels import HEALTHY
from rotortwin.service.page.plots import Plot, is_orbit, link_voltages, signal_plots
from rotortwin.system.text import printable
from rotortwin.twin.machine import Channel, Floats

SECONDS = 60.0
MOST_TRENDS = 8
_INTERVAL = 0.25
_LEAST_SECONDS = 0.1
"""A run's first snapshot holds less than a cycle, and so has no level."""
_MOST_POINTS = round(SECONDS / _INTERVAL)
_MOST_SERIES = 4
"""As many as have a colour."""
_LEAST_SPAN = 0.01
"""Of the rated value, so that a sensor's noise does not fill the axis."""
_LEAST_SPAN_OF_SWING = 0.3
"""Of the swing itself, which wavers much more than a mean."""

Measure = Literal["mean", "rms", "swing", "change"]
_NOTES = {"mean": "mean", "rms": "rms", "swing": "rms about the mean", "change": "change of mean"}


class _Point(NamedTuple):
    time: float
    is_faulty: bool
    levels: Floats
    """The mean and the mean square of each of `all_channels`. NaN for one that nobody takes."""


@dataclass(frozen=True)
class _Healthy:
    state: RunState
    points: Sequence[_Point]
    """Those of its record."""

    @cached_property
    def plots(self) -> dict[str, Plot]:
        assert self.state.info
        return {plot["title"]: plot for plot in signal_plots(self.state.info, self.state)}


class Trends:
    """`show` and `added_to` may be called from different threads."""

    def __init__(self) -> None:
        self._kept: tuple[int, tuple[_Point, ...], _Healthy | None] = 0, (), None
        self._latest: Snapshot | None = None
        self._fresh: list[Floats] = []
        """The levels since the last point. One alone would alias a swing into a slow wave."""

    def show(self, state: RunState) -> None:
        number, points, healthy = self._kept
        now = state.snapshot
        if not (state.info and now) or now is self._latest:
            return
        if len(now.signals) < max(1, int(_LEAST_SECONDS * state.info.machine.rate)):
            return
        if number != state.number or (points and now.time < points[-1].time):
            points, healthy, self._fresh = (), None, []
        self._latest = now
        self._fresh.append(_levels(state, state.info.machine))
        if points and now.time < points[-1].time + _INTERVAL:
            return
        point = _Point(now.time, now.truth not in ("", HEALTHY), np.mean(self._fresh, axis=0))
        self._fresh = []
        points = (*points[1 - _MOST_POINTS :], point)
        since = now.time - RECORD_SECONDS - _INTERVAL
        in_record = list(takewhile(lambda each: each.time > since, reversed(points)))
        # After a stall the record begins anew, and a short one has a coarse spectrum.
        kept = healthy.state.record if healthy else None
        is_worse = kept and kept.time > since and len(kept.blocks) > len(state.record.blocks) + 1
        if not (is_worse or any(each.is_faulty for each in in_record)):
            healthy = _Healthy(state, in_record)
        self._kept = state.number, points, healthy

    def added_to(self, plots: Sequence[Plot], state: RunState) -> list[Plot]:
        """Return the plots with what they were before the fault, and then the trends."""
        number, points, healthy = self._kept
        if number != state.number or not (points and plots and state.info):
            return list(plots)
        before = healthy if points[-1].is_faulty else None
        earlier = before.plots if before else {}
        trends = _trends(state.info.machine, points, before.points if before else ())
        return [
            *(_beside(plot, earlier.get(plot["title"])) for plot in plots),
            *islice(trends, MOST_TRENDS),
        ]


def _levels(state: RunState, machine: MachineInfo) -> Floats:
    levels = np.full((len(machine.all_channels), 2), np.nan)
    for row, level in zip(levels, state.levels, strict=False):
        row[:] = level.mean, level.rms * level.rms
    for channel, temperature in state.temperatures:
        levels[machine.all_channels.index(channel)] = temperature, temperature**2
    return levels


def _beside(plot: Plot, earlier: Plot | None) -> Plot:
    if not earlier or plot["kind"] == "trace":
        return plot
    if plot["kind"] == "orbit":
        return plot | {"before": {"series": earlier["series"][2:]}}
    if plot["resolution"] > 2 * earlier["resolution"]:
        return plot  # after a stall: wider bins hold more noise, which would look like a rise
    return plot | {"before": {"x": earlier["x"], "series": earlier["series"]}}


def _sets(machine: MachineInfo) -> Iterator[tuple[str, Measure, list[Channel]]]:
    """Return what shares a trend: the channels of one quantity, unless they differ in kind."""
    links, alike = link_voltages(machine.channels), dict[tuple[object, ...], list[Channel]]()
    for each in machine.all_channels:
        key = each.quantity or each.name, each.unit, each.alternating, bool(each.group)
        alike.setdefault(key, []).append(each)
    for whole in alike.values():
        for start in range(0, len(whole), _MOST_SERIES):
            lead, *others = channels = whole[start : start + _MOST_SERIES]
            title = lead.quantity if others else lead.name
            if lead.alternating:
                yield title, "rms", channels
            elif is_orbit([each for each in whole if each.group == lead.group]):
                yield title, "swing", channels  # the orbit itself shows the mean
            else:
                # Their means differ, as a bearing's loads do, and that would dwarf a change.
                yield title, "change" if others else "mean", channels
            if lead in links:
                yield f"{title} ripple", "swing", channels


def _trends(
    machine: MachineInfo, points: Sequence[_Point], before: Sequence[_Point]
) -> Iterator[Plot]:
    ago = np.array([each.time - points[-1].time for each in points]).round(2)
    # In lockstep the points lie far apart, and a minute would hold too few.
    length = SECONDS if -ago[0] < 2 * _INTERVAL * len(ago) else max(SECONDS, -ago[0])
    shown = [each for each, time in zip(points, ago, strict=True) if time >= -length]
    first = np.mean([each.levels for each in before or shown[:1]], axis=0)
    levels = np.array([first, *(each.levels for each in shown)])
    axis = {
        "x": [-length, 0],
        "xUnit": "s",
        "times": ago[-len(shown) :].tolist(),
        "faulty": [int(each.is_faulty) for each in shown],
    }
    for title, measure, channels in _sets(machine):
        own = levels[:, [machine.all_channels.index(each) for each in channels]]
        if not np.isnan(own[-1]).any():
            yield axis | _trend(title, measure, channels, np.nan_to_num(own), bool(before))


def _trend(
    title: str, measure: Measure, channels: Sequence[Channel], levels: Floats, has_before: bool
) -> Plot:
    """The first of the `levels` is the one before the fault, or else the oldest again."""
    factor, unit = display_unit(channels[0].unit)
    mean, rms = factor * levels[..., 0], factor * np.sqrt(levels[..., 1])
    swing = np.sqrt(np.maximum(rms**2 - mean**2, 0))
    values = {"mean": mean, "rms": rms, "swing": swing, "change": mean - mean[0]}[measure]
    least = _LEAST_SPAN * channels[0].rated * factor
    if measure == "swing" or channels[0].quantity == "acceleration":
        least = max(least / 5, _LEAST_SPAN_OF_SWING * values.max())
    low, high = float(values.min()), float(values.max())
    margin = max(least - (high - low), 0.2 * (high - low)) / 2
    first, *rest = values.round(3 - int(np.floor(np.log10(least))))

    def series(rows: Floats) -> list[dict[str, object]]:
        named = zip(channels, rows.T.tolist(), strict=True)
        return [{"name": printable(each.name), "values": column} for each, column in named]

    plot = {
        "kind": "trend",
        "title": printable(f"Trend of {title}"),
        "unit": unit,
        "note": _NOTES[measure],
        "y": [low - margin, high + margin],
        "series": series(np.array(rest)),
    }
    return plot | ({"before": {"series": series(first[None])}} if has_before else {})
