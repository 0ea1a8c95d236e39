"""The report's drawings."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.layouts import gridplot
from bokeh.models import ColumnDataSource, FixedTicker, HoverTool, Range1d
from bokeh.plotting import figure

from rotortwin.hil.lateness import EDGES, LATE, Timing
from rotortwin.report.html.lanes import Bars, Lanes
from rotortwin.report.html.signals import envelope, shown_unit
from rotortwin.report.stored_run import StoredRun
from rotortwin.report.words import printable

COLOURS = {
    "truth": "#c9d8ec",
    "unscored": "#9aa4b1",
    "transitional": "#e0a030",
    "excused": "#8e55b5",
    "right": "#17794a",
    "wrong": "#d92b1c",
    "healthy": "#9aa4b1",
    "fault": "#1f5fbf",
}
_CHANNEL_COLOURS = ("#1f5fbf", "#e07b20", "#1a9c8c", "#8e55b5")
_MOST_PANELS = 6
_INK = "#5d6978"


def plain(text: str) -> str:
    """Return text that bokeh will not take for TeX: a word joiner splits each delimiter."""
    return re.sub(r"[$\\]", "\\g<0>\u2060", printable(text))


def _figure(height: int, **options: Any) -> Any:
    plot = figure(frame_height=height, outline_line_color="#e0e5eb", **options)
    plot.toolbar.logo = None
    plot.grid.grid_line_color = "#edf0f4"
    for axis in plot.axis:
        axis.update(
            axis_line_color=None,
            minor_tick_line_color=None,
            major_tick_line_color="#c5ccd6",
            major_label_text_color=_INK,
            axis_label_text_color=_INK,
            axis_label_text_font_style="normal",
            axis_label_text_font_size="12px",
        )
    return plot


def _bar_source(bars: Bars, kinds: Sequence[str], rows: dict[str, int]) -> Any:
    chosen = [
        (bar.start, bar.end, bar.count, rows.get(label, 0))
        for (label, kind), each in bars.by_key.items()
        if kind in kinds
        for bar in each
    ]
    start, end, count, lane = np.array(chosen).reshape(-1, 4).T
    return ColumnDataSource({"start": start, "end": end, "count": count, "lane": lane})


def timeline(run: StoredRun, lanes: Lanes) -> Any:
    """Return truth and verdicts above the signals, on one axis of time."""
    start, end = run.info.start, run.info.start + run.duration
    time = Range1d(start, end, bounds=(start, end), name="time")
    shared = {"x_range": time, "sizing_mode": "stretch_width", "tools": "xpan,xbox_zoom,reset"}
    rows = {label: -n for n, label in enumerate(lanes.labels)}
    top = _figure(20 * len(rows) + 8, y_range=(0.3 - len(rows), 0.7), name="lanes", **shared)
    top.yaxis.ticker = FixedTicker(ticks=list(rows.values()))
    top.yaxis.major_label_overrides = {lane: plain(label) for label, lane in rows.items()}
    panels = [top, *_signal_panels(run, shared)]
    unscored = _bar_source(lanes.truth, ("commissioning", "start-up", "unlabelled"), rows)
    for panel in panels:
        hatch = {"hatch_pattern": "/", "hatch_color": "#c5ccd6", "level": "underlay"}
        panel.vstrip(x0="start", x1="end", source=unscored, color=None, **hatch)
        panel.min_border_left = 24 + 7 * max(map(len, ["no_answer", *rows]))
        panel.xaxis.visible = panel is panels[-1]
        panel.toolbar.active_drag = panel.tools[1]
    panels[-1].xaxis.axis_label = "time (s)"

    def draw(bars: Bars, kind: str, height: float, line_width: float) -> Any:
        source = _bar_source(bars, [kind], rows)
        style = {"color": COLOURS[kind], "line_width": line_width, "name": kind}
        return top.hbar(y="lane", left="start", right="end", height=height, source=source, **style)

    draw(lanes.truth, "truth", 0.9, 1)
    # The wrong ones go on top, with an outline that no zoom makes thinner.
    drawn = [
        draw(lanes.verdicts, kind, 0.35, 1)
        for kind in ("unscored", "excused", "transitional", "right")
    ]
    drawn.append(draw(lanes.verdicts, "wrong", 0.55, 3))
    tips = "@count{0} $name, from @start{0.000} s to @end{0.000} s"
    top.add_tools(HoverTool(renderers=drawn, tooltips=tips, visible=False))
    return gridplot(
        [[panel] for panel in panels],
        sizing_mode="stretch_width",
        toolbar_location="right",
        toolbar_options={"logo": None},
    )


def _signal_panels(run: StoredRun, shared: dict[str, Any]) -> list[Any]:
    """Return a panel for each family of channels, such as ia, ib and ic."""
    time, lows, highs = envelope(run)
    channels = run.channels
    families: dict[tuple[str, str], list[int]] = {}
    for column, channel in enumerate(channels):
        stem = re.sub(r"(?<=^.)[abc]$|\d+$", "", channel.name)
        families.setdefault((stem, channel.unit), []).append(column)
    source = ColumnDataSource({"t": time}, name="envelope")
    panels = []
    for columns in list(families.values())[:_MOST_PANELS]:
        factor, unit = shown_unit(channels[columns[0]])
        panel = _figure(84, y_axis_label=plain(unit), **shared)
        panel.yaxis.ticker.desired_num_ticks = 4
        for column, colour in zip(columns, _CHANNEL_COLOURS, strict=False):
            low, high = f"low{column}", f"high{column}"
            source.data[low] = (factor * lows[:, column]).astype(np.float32)
            source.data[high] = (factor * highs[:, column]).astype(np.float32)
            name = plain(channels[column].name)
            panel.varea(x="t", y1=low, y2=high, source=source, color=colour, alpha=0.07)
            panel.line(x="t", y=low, source=source, color=colour, alpha=0.85)
            panel.line(x="t", y=high, source=source, color=colour, alpha=0.85, legend_label=name)
        panel.legend[0].update(
            label_text_font_size="11px",
            label_text_color=_INK,
            border_line_color=None,
            label_height=14,
            glyph_height=14,
            glyph_width=14,
            spacing=0,
            padding=2,
            margin=4,
        )
        panel.add_layout(panel.legend[0], "right")
        panels.append(panel)
    return panels


def portrait(orbits: int) -> dict[str, Any]:
    """Return empty plots by name, which the page's script fills with the chosen episode."""
    spectra = ["spectrum", "line"] if orbits < 2 else ["spectrum"]
    plots = {}
    for name in spectra:
        options = {"tools": "box_zoom,reset", "x_axis_label": "frequency (Hz)"}
        plots[name] = _figure(240, name=name, sizing_mode="stretch_width", **options)
        plots[name].x_range.range_padding = 0
    for name in (f"orbit{number}" for number in range(orbits)):
        square = {"frame_width": 240, "x_range": (-1, 1), "y_range": (-1, 1)}
        plots[name] = _figure(240, name=name, tools="", toolbar_location=None, **square)
    for name, plot in plots.items():
        # Room for the words that the script will add.
        plot.update(min_border_left=60, min_border_bottom=50, min_border_top=28)
        plot.title.update(text_font_size="12px", text_color=_INK)
        for key, width in (("healthy", 1), ("fault", 1.2)):
            source = ColumnDataSource({"x": [], "y": []}, name=f"{name} {key}")
            plot.line("x", "y", source=source, color=COLOURS[key], line_width=width, alpha=0.85)
    return plots


def lateness(timing: Timing) -> Any:
    """Return how many steps began later than each time."""
    later = sum(timing.histogram) - np.cumsum(timing.histogram)[:-1]
    labels = {"x_axis_label": "lateness (µs)", "y_axis_label": "steps that began later"}
    scales = {"x_axis_type": "log", "y_axis_type": "log", "x_range": (1, 1e6)}
    top = 2 * max(sum(timing.histogram), 10)
    plot = _figure(
        150, sizing_mode="stretch_width", tools="", y_range=(0.5, top), **labels, **scales
    )
    plot.step(1e6 * np.array(EDGES), np.maximum(later, 0.1), mode="after", color=COLOURS["fault"])
    plot.vspan(x=[1e6 * LATE], color=COLOURS["wrong"], line_dash="dashed")
    return plot
