"""What a fit leaves behind: a machine file, a table, and its twin beside the measurement."""

import math
from collections.abc import Container
from dataclasses import dataclass, fields
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import Span
from bokeh.plotting import figure
from rich.table import Table
from ruamel.yaml import YAML

from rotortwin.files.units import SHARE, show
from rotortwin.files.user_files import FORMAT
from rotortwin.identify.fit import Fit
from rotortwin.identify.phases import Vectors, phasors, space_vector
from rotortwin.identify.unknowns import PINNED_DOWN, Estimate
from rotortwin.system.outputs import write_page, written_aside
from rotortwin.twin.induction import PERFECT, Circuit, InductionMotor
from rotortwin.twin.machine import STEPS_PER_SECOND, Floats, Twin

VERDICT_COLOURS = {"pinned down": "#1b7837", "rough": "#c77c00", "not pinned down": "#808080"}
_MEASURED, _SIMULATED = "#222222", "#d95f02"
_LONGEST_WAVEFORM = 20_000  # points
_STEADY_CYCLES = 50
_STEPS_PER_VOLTAGE = 10


@dataclass(frozen=True)
class Trace:
    times: Floats
    vector: Vectors
    levels: Floats
    """The fundamental's rms in each cycle."""


@dataclass(frozen=True)
class Comparison:
    """Line currents, in the recording's unit. With no recording, `measured` is the nameplate's."""

    cycles: Floats
    """The time of the middle of each cycle."""
    measured: Trace
    simulated: Trace

    @property
    def error(self) -> float:
        """The rms of each cycle's difference, as a share of that cycle's measured current."""
        return math.sqrt(np.mean((self.simulated.levels / self.measured.levels - 1) ** 2))


def fitted_motor(guess: InductionMotor, fit: Fit, given: Container[str] = ()) -> InductionMotor:
    """Return the fitted motor with no imperfections: the fit knows nothing of their draw.

    It keeps the guess's `slots` and `bars` if they are among the keys that its file has `given`.
    """
    slots, bars = guess.slots if "slots" in given else None, guess.bars if "bars" in given else None
    circuit, inertia = fit.best.circuit, fit.best.inertia
    return InductionMotor(
        guess.nameplate,
        circuit,
        inertia,
        slots,
        bars,
        fit.load_law,
        PERFECT,
        saturation=guess.saturation,
    )


def compare(motor: InductionMotor, fit: Fit) -> Comparison:
    """Run the fitted motor in the full twin, beside what was measured."""
    plate, measured = motor.nameplate, fit.measured
    start = measured.start if measured else None
    frequency = measured.frequency if measured else plate.frequency
    first = measured.steady.first if measured and measured.steady and not start else 0.0
    last = first + _STEADY_CYCLES / frequency
    if start:
        last = start.edges[-1]
    elif measured and measured.steady:
        last = min(last, measured.steady.last)
    edges = np.arange(first, last, 1 / frequency)

    twin = motor.start(0, {"load": fit.best.load if measured else 1.0}, standstill=bool(start))
    if measured and not start:
        _run_at(twin, fit.voltage, STEPS_PER_SECOND)
    moments = np.arange(0, last - first + 1 / frequency, _STEPS_PER_VOLTAGE / STEPS_PER_SECOND)
    supply = np.full(len(moments), fit.voltage)
    if start and start.voltage is not None:  # a real supply dips during the start
        peaks = np.interp(moments, start.edges[:-1], np.abs(start.voltage))
        supply = peaks * fit.best.voltage_gain * math.sqrt(3 / 2) / plate.voltage
    signals = np.vstack([_run_at(twin, voltage, _STEPS_PER_VOLTAGE) for voltage in supply])
    vector = space_vector(signals[:, :3])
    times = first + np.arange(len(vector)) / motor.rate
    if measured:
        vector *= fit.best.current_gain
        times += fit.best.delay if start else 0.0
        lead = 1 / frequency if start else 0.0
        shown = (measured.times >= first - lead) & (measured.times <= last)
        real_times, real = measured.times[shown], measured.current[shown]
    else:
        real_times = times
        real = math.sqrt(2) * plate.current * np.exp(1j * math.tau * frequency * times)

    ours = phasors(times, vector, frequency, edges)
    theirs = phasors(real_times, real, frequency, edges)
    # The twin's supply starts at another angle.
    vector *= np.exp(1j * np.angle(np.vdot(ours[:4], theirs[:4])))
    return Comparison(
        (edges[1:] + edges[:-1]) / 2,
        Trace(real_times, real, np.abs(theirs) / math.sqrt(2)),
        Trace(times, vector, np.abs(ours) / math.sqrt(2)),
    )


def _run_at(twin: Twin, voltage: float, steps: int) -> Floats:
    twin.set("voltage", voltage)
    return twin.advance(steps)


def write_results(original: dict[str, Any], fit: Fit, comparison: Comparison, path: Path) -> None:
    """Write the machine file, and the plots beside it."""
    with written_aside(path) as draft:
        draft.write_text(_machine_file(original, fit), encoding="utf-8")
    write_page(
        _plots(fit, comparison), f"Motor identified from {fit.mode}", path.with_suffix(".html")
    )


def _machine_file(original: dict[str, Any], fit: Fit) -> str:
    """Return the user's machine file with the fitted values in it, each with its verdict."""
    kept = {key: value for key, value in original.items() if key not in ("circuit", "inertia")}
    text, yaml = StringIO(), YAML(pure=True)
    yaml.dump({"format": FORMAT, "kind": "induction", **kept, "load_law": fit.load_law}, text)

    def line(name: str, indent: str = "") -> str:
        estimate = fit.estimates[name]
        entry = f"{indent}{name}: {show(estimate.value, estimate.unit, 5)}"
        return f"{entry:<44} # {estimate.verdict}: within {_uncertainty(estimate)}\n"

    heading = f"# Fitted by rotortwin identify, from {fit.mode}.\n"
    notes = "".join(f"# {note}\n" for note in fit.notes)
    circuit = "".join(line(field.name, "  ") for field in fields(Circuit))
    return f"{heading}{notes}{text.getvalue()}{line('inertia')}circuit:\n{circuit}"


def _uncertainty(estimate: Estimate) -> str:
    if estimate.unit == SHARE:
        return f"{100 * estimate.uncertainty:.1f} points"
    if estimate.uncertainty > 0.5:
        return f"a factor of {math.exp(estimate.uncertainty):.1f}"
    return f"{100 * estimate.uncertainty:.1f} %"


def table(fit: Fit) -> Table:
    rows = Table("parameter", "value", "95 % within", "verdict", title=f"From {fit.mode}", box=None)
    for name, estimate in fit.estimates.items():
        verdict = f"[{VERDICT_COLOURS[estimate.verdict]}]{estimate.verdict}"
        rows.add_row(name, show(estimate.value, estimate.unit), _uncertainty(estimate), verdict)
    return rows


def _plots(fit: Fit, comparison: Comparison) -> Any:
    start = fit.measured.start if fit.measured else None
    source = "measured" if fit.measured else "nameplate"
    axis = "time since switch-on (s)" if start else "time (s)"
    size = {"sizing_mode": "stretch_width", "height": 290, "x_axis_label": axis}
    wave = figure(title="Current in line a", y_axis_label="current", **size)
    level = figure(
        title=f"Fundamental, cycle by cycle: the twin is {comparison.error:.1%} off (rms)",
        y_axis_label="rms current",
        **size,
    )
    first, cycle = comparison.measured.times[0], comparison.cycles[1] - comparison.cycles[0]
    wave.x_range.update(start=first, end=first + (1.5 * start.run_up if start else 0) + 4 * cycle)
    for name, trace, colour, width in (
        (source, comparison.measured, _MEASURED, 2.5),
        ("simulated", comparison.simulated, _SIMULATED, 1.3),
    ):
        style = {"legend_label": name, "color": colour, "line_width": width}
        stride = 1 + len(trace.times) // _LONGEST_WAVEFORM
        wave.line(trace.times[::stride], trace.vector.real[::stride], **style)
        level.line(comparison.cycles, trace.levels, **style)
    level.y_range.start = 0
    for plot in (wave, level):
        plot.legend.click_policy = "hide"
        plot.add_layout(plot.legend[0], "right")
    return column(wave, level, _uncertainty_plot(fit), sizing_mode="stretch_width")


def _uncertainty_plot(fit: Fit) -> Any:
    plot = figure(
        title="How far each parameter is pinned down",
        y_range=list(fit.estimates)[::-1],
        x_range=(0.5, 200),
        x_axis_type="log",
        x_axis_label="half-width of the 95 % interval (%)",
        sizing_mode="stretch_width",
        height=320,
    )
    plot.xaxis.ticker = [1, 2, 5, 10, 20, 50, 100]
    plot.xaxis.major_label_overrides = {tick: str(tick) for tick in (1, 10, 100)}
    for name, estimate in fit.estimates.items():
        bar = {"y": [name], "left": 0.1, "height": 0.7}
        before, after = 100 * estimate.uncertainty_before, 100 * estimate.uncertainty
        plot.hbar(right=before, color="#e4e4e4", legend_label="before the fit", **bar)
        plot.hbar(
            right=after,
            color=VERDICT_COLOURS[estimate.verdict],
            legend_label=estimate.verdict,
            **bar,
        )
    plot.add_layout(Span(location=100 * PINNED_DOWN, dimension="height", line_dash="dashed"))
    plot.add_layout(plot.legend[0], "right")
    return plot
