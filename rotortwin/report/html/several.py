"""The page of a command that made several runs."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from rotortwin.hil.observe import Result
from rotortwin.report.html import about
from rotortwin.report.html.page import render_page
from rotortwin.scoring.outcome import outcome_of
from rotortwin.store.run_folder import REPORT


def summary_html(results: Mapping[Path, Result]) -> str:
    """Return the page that goes beside these run folders."""
    links = [(quote(f"{folder.name}/{REPORT}"), result) for folder, result in results.items()]
    outcome = outcome_of([reason for result in results.values() for reason in result.reasons])
    common = set.intersection(*(set(result.notes) for result in results.values()))
    context = {"runs": links, "outcome": outcome, "common_notes": common, "about": about}
    return render_page(__package__, "several.html.jinja", context)
