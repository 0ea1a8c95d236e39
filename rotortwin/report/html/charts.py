"""The numbers behind the report's drawings.

charts.js makes the plots of them, in the browser: bokeh's Python would take seconds for each run.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, get_args

import numpy as np

from rotortwin.files.units import SHARE, display_unit
from rotortwin.report.heat import insulation
from rotortwin.report.html.about import by_name
from rotortwin.report.html.episode_plots import envelope
from rotortwin.report.html.lanes import Bars, Lanes
from rotortwin.report.html.orbits import OrbitPlots
from rotortwin.report.html.page import plain
from rotortwin.scoring.timing import EDGES, LATE, Timing
from rotortwin.scoring.truth import Unscored
from rotortwin.store.stored_run import StoredRun

COLOURS: dict[str, Any] = {
    "truth": "#c9d8ec",
    "unscored": "#9aa4b1",
    "not_scored": "#ebe9e4",
    "transitional": "#e0a030",
    "excused": "#8e55b5",
    "right": "#17794a",
    "wrong": "#d92b1c",
    "may_trip": "#b5e2c6",
    "tripped": "#3a4656",
    "right_trip": "#17794a",
    "wrong_trip": "#d92b1c",
    "healthy": "#9aa4b1",
    "fault": "#1f5fbf",
    "outer": "#e07b20",
    "inner": "#1a9c8c",
    "ball": "#8e55b5",
    "chosen": "#18212d",
    "lines": ("#1f5fbf", "#e07b20", "#1a9c8c", "#8e55b5"),
}
_MARKS = ("unscored", "excused", "transitional", "right", "wrong")
_PROTECTION = ("may_trip", "tripped", "right_trip", "wrong_trip")
_MOST_PANELS = 6
_MOST_SETTING_PANELS = 3
_MOST_IN_A_PANEL = 4
_MOST_STEPS = 2400


def timeline(run: StoredRun, lanes: Lanes) -> dict[str, Any]:
    """Return truth and verdicts on a lane per label, and the signals to go below them."""
    rows = {label: -n for n, label in enumerate(lanes.labels)}
    # A run may end with its trip, whose mark the frame would cut.
    length = run.duration * (1.01 if lanes.protection.by_key else 1)
    return {
        "time": (run.info.start, run.info.start + length),
        "labels": [plain(label) for label in rows],
        "not_scored": _columns(lanes.truth, get_args(Unscored), rows),
        "truth": _columns(lanes.truth, ["truth"], rows),
        "verdicts": {mark: _columns(lanes.verdicts, [mark], rows) for mark in _MARKS},
        "protection": {kind: _columns(lanes.protection, [kind], rows) for kind in _PROTECTION},
        **_signals(run),
    }


def _columns(bars: Bars, kinds: Sequence[str], rows: dict[str, int]) -> dict[str, list[float]]:
    chosen = [
        (bar.start, bar.end, bar.count, rows.get(label, 0))
        for (label, kind), each in bars.by_key.items()
        if kind in kinds
        for bar in each
    ]
    columns = np.array(chosen).reshape(-1, 4).T.round(6).tolist()
    return dict(zip(("start", "end", "count", "lane"), columns, strict=True))


def _signals(run: StoredRun) -> dict[str, Any]:
    """Return the envelope, a panel for each quantity, and those of the settings."""
    assert run.format
    time, lows, highs = envelope(run)
    channels, machine = run.channels, run.info.machine
    families: dict[tuple[str, str], list[int]] = {}
    for column, channel in enumerate(channels):
        families.setdefault((channel.quantity or channel.name, channel.unit), []).append(column)
    extremes, panels = {"t": time.round(6).tolist()}, []
    for family in list(families.values())[:_MOST_PANELS]:
        factor, unit = display_unit(channels[family[0]].unit)
        shown = family[:_MOST_IN_A_PANEL]
        for column in shown:
            # To a hundredth of a count: more digits would only swell the page.
            decimals = 2 - math.floor(math.log10(factor * run.format.resolution[column]))
            for name, values in (("low", lows), ("high", highs)):
                extremes[f"{name}{column}"] = (factor * values[:, column]).round(decimals).tolist()
        keys, limit = _keys(channels[column].name for column in shown), None
        if channels[family[0]] in machine.thermal_channels and (rating := insulation(machine)):
            letter, limit = rating
            keys.append((f"limit of the winding's class {letter}", COLOURS["wrong"], "dashed"))
        panels.append({"unit": plain(unit), "columns": shown, "limit": limit, "keys": keys})
    return {"envelope": extremes, "panels": [*panels, *_settings(run)]}


def _settings(run: StoredRun) -> list[dict[str, Any]]:
    """Return a panel for each unit in which a setting changed."""
    units: dict[str, list[Any]] = {}
    for name, changes in by_name(run.played_settings).items():
        if len(changes) > 1:
            factor, unit = (100, "%") if changes[0].unit == SHARE else display_unit(changes[0].unit)
            shown = [*changes[: -1 : math.ceil(len(changes) / _MOST_STEPS)], changes[-1]]
            starts = [*(each.start for each in shown), run.duration]
            steps = {
                "x": [round(start - run.truth.zero, 6) for start in starts],
                "y": [float(f"{factor * each.value:.5g}") for each in (*shown, shown[-1])],
            }
            units.setdefault(unit, []).append((name, steps))
    return [
        {"unit": plain(unit), "settings": dict(each[:_MOST_IN_A_PANEL]), "keys": _keys(dict(each))}
        for unit, each in list(units.items())[:_MOST_SETTING_PANELS]
    ]


def _keys(names: Iterable[str]) -> list[tuple[str, str, str]]:
    return [(name, colour, "line") for name, colour in zip(names, COLOURS["lines"], strict=False)]


def episode_plot_names(orbits: OrbitPlots, vibrates: bool) -> list[str]:
    """Return the plots that the page's script fills with the chosen episode."""
    spectra = ["spectrum", "line"] if orbits.count < 2 else ["spectrum"]
    spectra = ["demodulated", "spectrum", "line"] if vibrates else spectra
    whole = ["clearance"] if orbits.has_clearance else []
    return [*spectra, *whole, *(f"orbit{number}" for number in range(orbits.count))]


def lateness(timing: Timing) -> dict[str, Any]:
    """Return how many steps began later than each time, in microseconds."""
    steps = sum(timing.histogram)
    later = steps - np.cumsum(timing.histogram)[:-1]
    times = [1e6 * edge for edge in EDGES]
    return {"steps": steps, "times": times, "later": later.tolist(), "late": 1e6 * LATE}
