"""The page of a fit: its sheet, with plots of the intervals and of how it follows the recording."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rotortwin.files.units import SHARE
from rotortwin.identify.comparison import Comparison
from rotortwin.identify.fit import Fit
from rotortwin.identify.intervals import PINNED_DOWN, scaled
from rotortwin.identify.measured_start import BLOCKS_PER_CYCLE, LEAD_IN
from rotortwin.identify.unknowns import quantities
from rotortwin.report.html.sheet import plain_figure, write_sheet
from rotortwin.report.sheet import Chart, Sheet

_VERDICT_COLOURS = {"pinned down": "#1b7837", "rough": "#c77c00", "not pinned down": "#808080"}
_MEASURED, _SIMULATED, _FITTED, _BEFORE = "#222222", "#d95f02", "#2c7fb8", "#e2e2e2"
_LONGEST_WAVEFORM = 20_000  # points
_WIDEST_SHOWN = 60.0  # per cent


def write_fit_page(sheet: Sheet, fit: Fit, comparison: Comparison, path: Path) -> None:
    values, recording = sheet.sections
    sections = [
        replace(values, charts=[_intervals(fit)]),
        replace(recording, charts=_currents(fit, comparison) if fit.measured else ()),
    ]
    write_sheet(replace(sheet, sections=sections), path)


def _intervals(fit: Fit) -> Chart:
    names = list(fit.estimates)
    plot = plain_figure(
        280,
        y_range=names[::-1],
        x_range=(-_WIDEST_SHOWN, _WIDEST_SHOWN),
        x_axis_label="from the fitted value (%)",
    )

    def per_cent(name: str, distance: float) -> float:
        return 100 * (distance if fit.estimates[name].unit == SHARE else math.expm1(distance))

    def bar(name: str, below: float, above: float, colour: str) -> None:
        sides = {"left": per_cent(name, -below), "right": per_cent(name, above)}
        plot.hbar(y=[name], height=0.7, color=colour, **sides)

    for name, each in fit.estimates.items():
        bar(name, each.uncertainty_before, each.uncertainty_before, _BEFORE)
        bar(name, each.below, each.above, _VERDICT_COLOURS[each.verdict])
    for other in fit.others:
        distances = dict(zip(quantities(other), scaled(other) - scaled(fit.best), strict=True))
        shown = [name for name in names if name != "load"]
        across = [per_cent(name, distances[name]) for name in shown]
        plot.scatter(across, shown, color=_MEASURED, size=4)
    plot.vspan([-100 * PINNED_DOWN, 100 * PINNED_DOWN], color=_MEASURED, line_dash="dashed")
    verdicts = {each.verdict for each in fit.estimates.values()}
    keys: list[tuple[str, str, str]] = [
        (text, colour, "bar") for text, colour in _VERDICT_COLOURS.items() if text in verdicts
    ]
    keys += [("before the fit", _BEFORE, "bar"), ("other fits", _MEASURED, "dot")]
    keys.append((f"within {100 * PINNED_DOWN:g} %", _MEASURED, "dashed"))
    return Chart("The 95 % intervals", plot, keys)


def _currents(fit: Fit, comparison: Comparison) -> list[Chart]:
    start = fit.measured.start if fit.measured else None
    unit = "as recorded" if fit.known.uncalibrated else "A"

    def chart(title: str, quantity: str, lines: list[tuple[str, str, Any, Any]]) -> Chart:
        time = "time since switch-on (s)" if start else "time (s)"
        plot = plain_figure(220, x_axis_label=time, y_axis_label=quantity)
        for number, (_, colour, x, y) in enumerate(lines):
            plot.line(x, y, color=colour, line_width=1.3 if number else 2.2)
        return Chart(title, plot, [(name, colour, "line") for name, colour, _, _ in lines])

    traces = (
        ("measured", _MEASURED, comparison.measured),
        ("the twin, from the machine file", _SIMULATED, comparison.simulated),
    )
    first, cycle = comparison.measured.times[0], comparison.cycles[1] - comparison.cycles[0]
    last = first + (1.5 * start.run_up if start else 0) + 4 * cycle
    levels, waves, residuals = [], [], []
    for name, colour, trace in traces:
        end = int(np.searchsorted(trace.times, last))
        shown = slice(0, end, 1 + end // _LONGEST_WAVEFORM)
        waves.append((name, colour, trace.times[shown], trace.vector.real[shown]))
        levels.append((name, colour, comparison.cycles, trace.levels))
    if start and fit.replay:
        blocks = fit.replay.current[LEAD_IN:]
        cycles = blocks[: len(blocks) // BLOCKS_PER_CYCLE * BLOCKS_PER_CYCLE]
        fitted = np.abs(cycles.reshape(-1, BLOCKS_PER_CYCLE).mean(axis=1)) / math.sqrt(2)
        levels.append(("the fit", _FITTED, (np.arange(len(fitted)) + 0.5) * cycle, fitted))
        errors = 100 * fit.replay.errors * np.exp(-1j * np.angle(start.current))
        lines = [
            ("in size", _FITTED, start.edges[1:], errors.real),
            ("in angle", _MEASURED, start.edges[1:], errors.imag),
        ]
        title = "The fit less the measurement. A good fit leaves only noise"
        residuals.append(chart(title, "of the current (%)", lines))
    level = chart("Fundamental, cycle by cycle", f"rms current ({unit})", levels)
    level.figure.y_range.start = 0
    return [level, *residuals, chart("Current in line a", f"current ({unit})", waves)]
