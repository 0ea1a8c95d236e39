"""Draws a board's trip times over the motor's thermal limits, on log-log axes."""

import math
from typing import Any

from bokeh.models import FixedTicker

from rotortwin.campaign.curve.findings import Finding, Json
from rotortwin.report.html.sheet import plain_figure
from rotortwin.report.sheet import Chart

_COLOURS = {"cold": "#0969da", "hot": "#bc4c00"}
_INK, _RED = "#1f2328", "#cf222e"
_CURRENTS = (100, 150, 200, 300, 400, 600, 800, 1200)
_TIMES = {0.001: "1 ms", 0.01: "10 ms", 0.1: "0.1 s", 1: "1 s", 10: "10 s", 60: "1 min"}
_TIMES |= {600: "10 min", 3600: "1 h", 36000: "10 h"}
_SHORTEST = 0.001
"""Seconds. A log axis has no place for a trip at once."""
_SHAPES = {"circle": "dot", "triangle": "up", "inverted_triangle": "triangle", "dash": "line"}
_Keys = dict[str, tuple[str, str]]
"""The colour and the shape of each entry of the legend."""


def curve_chart(figures: Json) -> Chart:
    points, limit, start = figures["points"], figures["thermal_limit"], figures["start"]
    times = [_height(figures, point) for point in points if point["trip_s"] is not None]
    times += [each for each in limit["hot_s"] if each] + ([start["time_s"]] if start else [])
    times += [each["after_s"] for each in figures["class_limits"] if each["after_s"]]
    floor = min(times, default=1.0) / 2
    keys: _Keys = {}
    plot = plain_figure(
        420,
        x_axis_type="log",
        y_axis_type="log",
        outline_line_color=None,
        x_range=(100, 100 * limit["currents"][-1]),
        y_range=(floor, 2 * max(figures["longest_wait_s"], 3600)),
        x_axis_label=f"current, in % of the rated {figures['rated_current_a']:.4g} A",
        y_axis_label="time",
    )
    plot.xaxis.ticker = plot.xgrid.ticker = FixedTicker(ticks=list(_CURRENTS))
    plot.yaxis.ticker = plot.ygrid.ticker = FixedTicker(ticks=list(_TIMES))
    plot.xaxis.major_label_overrides = {each: str(each) for each in _CURRENTS}
    plot.yaxis.major_label_overrides = dict(_TIMES)
    for state, colour in _COLOURS.items():
        seconds = [math.nan if each is None else each for each in limit[f"{state}_s"]]
        style = {"color": colour, "line_width": 5, "alpha": 0.35}
        currents = [100 * each for each in limit["currents"]]
        plot.line(currents, seconds, **style)
        keys[f"motor's limit from {state}"] = f"{colour}59", "bar"
    for state in _COLOURS:
        _draw_trips(plot, keys, figures, state, floor)
    burnt = [p for p in points if p["finding"] in (Finding.TOO_LATE, Finding.NO_TRIP)]
    ring = {"size": 19, "fill_color": None, "color": _RED, "line_width": 2}
    _mark(plot, keys, burnt, [_height(figures, point) for point in burnt], "not protected", **ring)
    for each in figures["class_limits"]:
        ends = [end for end in (each["after_s"], each["within_s"]) if end]
        bar = {"marker": "dash", "size": 18, "color": _COLOURS[each["from"]], "line_width": 3}
        label = f"class {figures['class']} from {each['from']}"
        _mark(plot, keys, [each] * len(ends), ends, label, **bar)
    if start:
        star = {"marker": "star", "size": 13, "color": _INK}
        _mark(plot, keys, [start], [start["time_s"]], "motor's start, at its longest", **star)
    legend = [(text, *looks) for text, looks in keys.items()]
    return Chart(f"Time-current curve: {figures['machine']}", plot, legend)


def _draw_trips(plot: Any, keys: _Keys, figures: Json, state: str, floor: float) -> None:
    own, colour = [p for p in figures["points"] if p["from"] == state], _COLOURS[state]
    if tripped := [point for point in own if point["trip_s"] is not None]:
        label = f"board's trip from {state}"
        # A gap, since a line across a point with no trip would claim one.
        heights = [math.nan if p["trip_s"] is None else _height(figures, p) for p in own]
        plot.line([100 * p["current"] for p in own], heights, color=colour)
        _mark(
            plot, keys, tripped, [_height(figures, p) for p in tripped], label, size=7, color=colour
        )
    early = [point for point in own if point["finding"] == Finding.NUISANCE_TRIP]
    never = [point for point in own if point["trip_s"] is None and point not in early]
    # Cold and hot ones share a place, so one lies inside the other.
    style = {"size": 13 if state == "cold" else 7, "color": colour}
    waits = [figures["longest_wait_s"]] * len(never)
    _mark(plot, keys, never, waits, f"no trip from {state} by then", marker="triangle", **style)
    label = f"tripped beforehand, {state}"
    _mark(
        plot, keys, early, [1.25 * floor] * len(early), label, marker="inverted_triangle", **style
    )


def _height(figures: Json, point: Json) -> float:
    seconds = figures["longest_wait_s"] if point["trip_s"] is None else point["trip_s"]
    return float(max(seconds, _SHORTEST))


def _mark(
    plot: Any, keys: _Keys, points: list[Json], times: list[float], label: str, **style: Any
) -> None:
    if points:
        plot.scatter([100 * p["current"] for p in points], times, **style)
        marker = "ring" if "fill_color" in style else style.get("marker", "circle")
        keys[label] = style["color"], _SHAPES.get(marker, marker)
