"""Saves a drawing as one HTML file that opens offline."""

from pathlib import Path
from typing import Any

from bokeh.embed import file_html
from bokeh.resources import INLINE

from rotortwin.outputs import written_aside


def write_page(layout: Any, title: str, path: Path) -> None:
    """Write a bokeh figure or layout, with its JavaScript inside."""
    with written_aside(path) as draft:
        draft.write_text(file_html(layout, INLINE, title), encoding="utf-8")
