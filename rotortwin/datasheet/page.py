"""A datasheet as one page to print. It has no script."""

import math
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from rotortwin.campaign.disturbances import SCALES
from rotortwin.campaign.outcome import Json
from rotortwin.datasheet import sheet
from rotortwin.system.outputs import written_aside
from rotortwin.system.text import printable

_LONGEST_TEXT = 2000
_MOST_CAUSES = 5


def write_datasheet(figures: Json, path: Path) -> None:
    environment = Environment(
        loader=PackageLoader("rotortwin.datasheet", "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value, _LONGEST_TEXT) if type(value) is str else value,
    )
    page = environment.get_template("datasheet.html.jinja").render(
        figures=figures,
        sheet=sheet,
        caught=[_caught_span(row) for row in figures["limits"]],
        widest=max(SCALES),
        most_causes=_MOST_CAUSES,
    )
    with written_aside(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _caught_span(row: Json) -> float | None:
    """Return the share of the searched range, by ratio, that lies above the limit."""
    low, high = row["searched"]
    if row["limit"] is None:
        return None
    return math.log(high / row["limit"]) / math.log(high / low) if high != low else 1.0
