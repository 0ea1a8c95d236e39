"""What every report shares: one HTML file that opens offline, fits a phone and prints on A4.

A template extends `page.html.jinja`, and imports its macros from `parts.html.jinja`.
"""

import re
from collections.abc import Mapping
from typing import Any

from bokeh.util.paths import static_path
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rotortwin import __version__
from rotortwin.files.units import show
from rotortwin.system.text import percent, printable, seconds

_LONGEST_TEXT = 2000


def render_page(
    package: str,
    template: str,
    context: Mapping[str, Any],
    figures: Mapping[str, Any] | None = None,
    filters: Mapping[str, Any] | None = None,
) -> str:
    """Return a template of `package` as a page.

    Each of the bokeh `figures` is drawn where the template has `chart(NAME)`. Give a figure
    `sizing_mode="stretch_width"`, and leave its title and legend to `chart`, where they can wrap.
    """
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(each, ".") for each in (package, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"percent": percent, "seconds": seconds, "show": show, **(filters or {})}
    environment.globals |= {"version": __version__, "script": _bokeh_script}
    items = [_embedded(name, figure) for name, figure in (figures or {}).items()]
    return environment.get_template(template).render({**context, "embedded": items})


def plain(text: str) -> str:
    """Return text that bokeh will not take for TeX: a word joiner splits each delimiter."""
    return re.sub(r"[$\\]", "\\g<0>\u2060", printable(text))


def _as_text(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value, _LONGEST_TEXT)
    return value


def _bokeh_script(name: str) -> Markup:
    return Markup((static_path() / "js" / f"{name}.min.js").read_text("utf-8"))


def _embedded(name: str, figure: Any) -> Any:
    from bokeh.embed import json_item  # which takes a second to import

    return json_item(figure, f"{name}-plot")
