"""Puts the report together, from a result and the folder that holds its run."""

import shlex
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rotortwin import __version__
from rotortwin.errors import BenchError, InputError
from rotortwin.files.units import show
from rotortwin.hil.observe import Result
from rotortwin.report import trips
from rotortwin.report.heat import against_class
from rotortwin.report.html import charts
from rotortwin.report.html.episode_plots import EpisodePlots
from rotortwin.report.html.lanes import Lanes
from rotortwin.report.metrics import metrics_text
from rotortwin.report.terminal.closing_table import figure_rows, severity_text
from rotortwin.scoring.labels import label_order
from rotortwin.scoring.score import EpisodeScore
from rotortwin.store.log import event_line
from rotortwin.store.run_folder import METRICS, REPORT, Pages
from rotortwin.store.stored_run import StoredRun
from rotortwin.system.text import percent, printable, seconds

MOST_EPISODES = 300
MOST_TRIPS = 100
_MOST_EVENTS = 200
_MOST_REASONS = 200
_MOST_COLUMNS = 40
_LONGEST_TEXT = 600


@dataclass
class _Drawn:
    """What comes from the stored run. A run that sent no samples has none of it."""

    plots: dict[str, Any] = field(default_factory=dict)
    lanes: Lanes | None = None
    portraits: list[Any] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    trouble: str = ""


def folder_pages(stored: Path) -> Pages:
    """Return what a run folder gets besides its result. `stored` holds the run's journal."""
    return {REPORT: partial(report_html, folder=stored), METRICS: metrics_text}


def report_html(result: Result, folder: Path) -> str:
    """Return the page. It gives the result even if the folder cannot be read."""
    all_timed = trips.timed_faults(result.score)
    episodes, timed = _listed(result, all_timed)
    drawn = _Drawn()
    try:
        listed = [*episodes, *(fault.episode for fault in timed)]
        _draw(drawn, result, StoredRun(folder), listed, all_timed)
    except (BenchError, InputError, OSError) as error:
        drawn.trouble = str(error)
    if any(result.timing.histogram):
        drawn.plots["lateness"] = charts.lateness(result.timing)
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"percent": percent, "seconds": seconds, "show": show}
    environment.filters |= {"cause": trips.cause_text, "allowed": trips.allowed_text}
    return environment.get_template("report.html.jinja").render(
        result=result,
        reasons=result.reasons[:_MOST_REASONS],
        version=__version__,
        episodes=[(episode, severity_text(episode), _finding(episode)) for episode in episodes],
        timed=[(fault, severity_text(fault.episode), _gauge(fault)) for fault in timed],
        trips=trips.listed_trips(result.score.trips, MOST_TRIPS),
        trip_counts=trips.counts_text(result.score.trip_counts),
        wrong_findings=trips.WRONG,
        against_class=against_class,
        confusion=_confusion(result),
        figures=[
            row
            for row in figure_rows(result)
            if row[0] in ("timing", "instructions", "link", "link faults")
        ],
        folder=shlex.quote(folder.as_posix()),
        colours=charts.COLOURS,
        drawn=drawn,
        most_events=_MOST_EVENTS,
        library=[Markup(script) for script in charts.library()] if drawn.plots else [],
    )


def _as_text(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value, _LONGEST_TEXT)
    return value


def _draw(
    drawn: _Drawn,
    result: Result,
    run: StoredRun,
    episodes: list[EpisodeScore],
    timed: list[trips.TimedFault],
) -> None:
    told = (event for event in run.events() if event.kind not in ("truth", "verdict"))
    drawn.events = [event_line(event) for event in islice(told, _MOST_EVENTS)]
    if not (run.format and run.samples_sent):
        return
    drawn.lanes = lanes = Lanes(run)
    run.score(result.info.expect, lanes.on_window)
    lanes.add_windows(timed, run)
    lanes.add_trips(result.score.trips)
    drawn.plots["timeline"] = charts.timeline(run, lanes)
    portraits = EpisodePlots(run, len(episodes))
    drawn.portraits = [portraits.of(episode) for episode in episodes]
    if any(drawn.portraits):
        names = charts.episode_plot_names(portraits.orbit_count, portraits.vibrates)
        drawn.plots |= dict.fromkeys(names)


def _finding(episode: EpisodeScore) -> tuple[str, str]:
    """Return what became of a fault, and the tone to say it in."""
    if episode.misnamed:
        return f"decoy, called {episode.misnamed[0]}", "bad"
    if episode.decoy:
        return "decoy", "faint"
    if episode.in_time:
        return "in time", "good"
    if episode.masked:
        return "masked", "faint"
    if trips.was_not_examined(episode):
        return "not tested", "faint"
    if not episode.over:
        return "cut short", "faint"
    return "late" if episode.identified else "not named" if episode.detected else "missed", "bad"


def _listed(
    result: Result, timed: list[trips.TimedFault]
) -> tuple[list[EpisodeScore], list[trips.TimedFault]]:
    """Return the faults to name and those to trip. Of too many, those that went well give way."""
    named = [episode for episode in result.score.episodes if not episode.trip]
    tones = [*(_finding(episode)[1] for episode in named), *(fault.tone for fault in timed)]
    kept = set(sorted(range(len(tones)), key=lambda n: tones[n] != "bad")[:MOST_EPISODES])
    return (
        [episode for n, episode in enumerate(named) if n in kept],
        [fault for n, fault in enumerate(timed, len(named)) if n in kept],
    )


def _gauge(fault: trips.TimedFault) -> tuple[float, float, float | None]:
    """Return where the allowed times begin and end, and where the trip came, in % of a bar."""
    after, fed = fault.times.after, fault.tripped_after
    whole = 1.2 * max(after, fault.latest or 0.0, fed or 0.0) or 1.0
    last = whole if fault.latest is None else max(fault.latest, after)
    return (
        round(100 * after / whole, 1),
        round(100 * last / whole, 1),
        None if fed is None else round(100 * fed / whole, 1),
    )


@dataclass(frozen=True)
class _Matrix:
    said: list[str]
    rows: dict[str, list[tuple[int, float, bool]]]
    """Each cell's count, its share of the row, and whether it is right."""
    left_out: int


def _confusion(result: Result) -> _Matrix:
    windows = result.score.windows
    counts = dict(islice(windows.confusion_rows().items(), _MOST_COLUMNS))
    heard = sorted({said for _, said in windows.confusion} - {*counts}, key=label_order)
    said = sorted({*counts, *heard[:_MOST_COLUMNS]}, key=label_order)
    rows = {
        actual: [
            (row.get(x, 0), row.get(x, 0) / sum(row.values()), (actual, x) not in windows.mistakes)
            for x in said
        ]
        for actual, row in counts.items()
    }
    shown = sum(count for row in rows.values() for count, _, _ in row)
    return _Matrix(said, rows, sum(windows.confusion.values()) - shown)
