"""Writes a sheet as a page."""

from itertools import count
from pathlib import Path
from typing import Any

from bokeh.plotting import figure

from rotortwin.report.html.page import render_page
from rotortwin.report.sheet import Sheet, TextTable
from rotortwin.system.outputs import written_aside

_PHONE_WIDTH = 46  # letters


def write_sheet(sheet: Sheet, path: Path) -> None:
    charts = [chart for section in sheet.sections for chart in section.charts]
    figures = {f"chart{number}": chart.figure for number, chart in enumerate(charts)}
    context = {"sheet": sheet, "numbers": count(), "phone_columns": _phone_columns}
    page = render_page("rotortwin.report.html", "sheet.html.jinja", context, figures)
    with written_aside(path) as draft:
        draft.write_text(page, encoding="utf-8")


def plain_figure(height: int, **options: Any) -> Any:
    """Return a figure that fills its place. It has no tools, so a finger on it scrolls the page."""
    plot = figure(
        height=height, sizing_mode="stretch_width", tools="", toolbar_location=None, **options
    )
    plot.min_border_right = 16
    plot.axis.axis_label_text_font_style = "normal"
    plot.axis.minor_tick_line_color = None
    return plot


def _phone_columns(table: TextTable) -> str:
    """Return the widths of all columns but the first, if the table is too wide for a phone."""
    columns = list(zip(table.header, *table.rows, strict=True))
    words = [max(map(len, " ".join(cells).split()), default=0) for cells in columns]
    if sum(letters + 2 for letters in words) <= _PHONE_WIDTH:
        return ""
    # Long sentences get more room than their longest word.
    shares = (word + max(map(len, cells)) // 5 for word, cells in zip(words, columns, strict=True))
    return " ".join(f"minmax(0, {share}fr)" for share in list(shares)[1:])
