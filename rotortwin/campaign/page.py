"""A campaign's page: its sheet, with any trip curve, and recall and delay against severity."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from bokeh.models import BasicTickFormatter

from rotortwin.campaign.curve.plot import curve_chart
from rotortwin.campaign.outcome import Json
from rotortwin.campaign.sheet import campaign_sheet
from rotortwin.campaign.studies import RECALL
from rotortwin.campaign.tables import allowed_delay
from rotortwin.files.units import show
from rotortwin.report.html.sheet import plain_figure, write_sheet
from rotortwin.report.sheet import Chart, Section

_BLUE, _ORANGE, _RED, _GREY = "#1f5fbf", "#e07b20", "#c4281c", "#5d6978"
_WIDEST_LINEAR = 20  # the largest severity over the smallest


def write_campaign_page(summary: Json, path: Path) -> None:
    curves: dict[tuple[str, str, bool], list[Json]] = {}
    recorded = (summary["recorded"] or {}).get("samples", [])
    for study in summary["samples"] + summary["limits"] + recorded:
        for point in study["by_severity"]:
            key = study["fault"], study["condition"], point["to"] < 0
            curves.setdefault(key, []).append({**study, **point})
    charts = [
        chart
        for (name, where, _), points in curves.items()
        for chart in _charts(f"{name} ({where})", points, summary["expect"])
    ]
    sheet = campaign_sheet(summary)
    demands, results, trust = sheet.sections
    trips = Section("Trip curves", charts=[*map(curve_chart, summary["trip_curves"])])
    sections = [demands, trips, results, Section("By severity", charts=charts), trust]
    write_sheet(replace(sheet, sections=sections), path)


def _figure(x: list[float], x_label: str, y_label: str, y_range: tuple[float, float]) -> Any:
    is_log = 0 < _WIDEST_LINEAR * x[0] < x[-1]
    axes = {"x_axis_label": x_label, "y_axis_label": y_label, "y_range": y_range}
    plot = plain_figure(200, x_axis_type="log" if is_log else "linear", **axes)
    if is_log:
        plot.xaxis.ticker = [float(f"{digit}e{power}") for power in range(-9, 9) for digit in "13"]
        plot.xaxis.formatter = BasicTickFormatter()
    return plot


def _charts(title: str, points: list[Json], expect: Json) -> Iterator[Chart]:
    points.sort(key=lambda point: abs(point["to"]))
    unit, largest = points[0]["unit"], points[-1]["to"]
    number, _, shown_unit = show(largest, unit, 9).partition(" ")
    scale = float(number) / largest if largest else 1
    x = [scale * (point["from"] + point["to"]) / 2 for point in points]
    label = f"severity ({shown_unit})" if shown_unit else "severity"
    recall = _figure(x, label, "caught (%)", (-4, 104))
    caught = [100 * point["caught"] / point["runs"] for point in points]
    recall.line(x, caught, color=_BLUE)
    recall.scatter(x, caught, color=_BLUE, size=7)
    recall.hspan([100 * RECALL], color=_GREY, line_dash="dotted")
    keys = [("share of the runs", _BLUE, "dot"), (f"{100 * RECALL:g} %", _GREY, "dotted")]
    if limits := {scale * point["limit"] for point in points if point.get("limit")}:
        recall.vspan(sorted(limits), color=_RED)
        keys.append(("detection limit", _RED, "line"))
    yield Chart(f"Caught: {title}", recall, keys, is_half=True)

    if not any(caught):
        return
    allowed = allowed_delay(points[0], expect)
    top = 1.1 * max(allowed, *(point["max_delay_s"] or 0 for point in points))
    delay = _figure(x, label, "delay (s)", (0, top))
    for key, looks in (
        ("max_delay_s", {"marker": "inverted_triangle", "color": _ORANGE, "size": 9}),
        ("median_delay_s", {"color": _BLUE, "size": 7}),
    ):
        # A point with no delay is drawn unseen, so that both plots span the same severities.
        alpha = [float(point[key] is not None) for point in points]
        delay.scatter(x, [point[key] or 0 for point in points], alpha=alpha, **looks)
    delay.hspan([allowed], color=_RED, line_dash="dashed")
    keys = [("median", _BLUE, "dot"), ("longest", _ORANGE, "triangle")]
    keys.append((f"allowed: {allowed:g} s", _RED, "dashed"))
    yield Chart(f"Delay of the caught faults: {title}", delay, keys, is_half=True)
