"""Puts the report together, from a result and the folder that holds its run."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from rotortwin.errors import BenchError, InputError
from rotortwin.hil.observe import Result
from rotortwin.report import trips
from rotortwin.report.heat import against_class
from rotortwin.report.html import about, charts
from rotortwin.report.html.episode_plots import EpisodePlots
from rotortwin.report.html.lanes import Lanes
from rotortwin.report.html.page import render_page
from rotortwin.report.metrics import metrics_text
from rotortwin.report.terminal.closing_table import figure_rows, severity_text
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.labels import label_order
from rotortwin.scoring.score import EpisodeScore
from rotortwin.scoring.truth import Setting
from rotortwin.store.log import event_line
from rotortwin.store.run_folder import METRICS, REPORT, Pages
from rotortwin.store.stored_run import StoredRun

MOST_EPISODES = 300
MOST_TRIPS = 100
_MOST_EVENTS = 200
_MOST_COLUMNS = 40
_IN_TILES = ("accuracy", "no answer", "site", "recall", "false alarms", "trips", "hottest winding")
"""Those of the terminal's figures that the page shows in a form of its own."""


@dataclass
class _Drawn:
    """What comes from the stored run. A run that sent no samples has none of it."""

    plots: dict[str, Any] = field(default_factory=dict)
    lanes: Lanes | None = None
    portraits: list[Any] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    version: str = ""
    run_id: str = ""
    extract: str = ""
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
    in_tiles = _IN_TILES if result.score.windows.due else ()
    context = {
        "result": result,
        "notes": [*_remarks(result, drawn.trouble), *result.notes],
        "about": about,
        "episodes": [(each, severity_text(each), _finding(each)) for each in episodes],
        "timed": [(fault, severity_text(fault.episode), _gauge(fault)) for fault in timed],
        "trips": trips.listed_trips(result.score.trips, MOST_TRIPS),
        "trip_counts": trips.counts_text(result.score.trip_counts),
        "wrong_findings": trips.WRONG,
        "against_class": against_class,
        "confusion": _confusion(result),
        "figures": [row for row in figure_rows(result) if row[0] not in in_tiles],
        "colours": charts.COLOURS,
        "drawn": drawn,
        "most_events": _MOST_EVENTS,
    }
    filters = {"cause": trips.cause_text, "allowed": trips.allowed_text}
    return render_page(__package__, "report.html.jinja", context, filters=filters)


def _remarks(result: Result, trouble: str) -> Iterator[str]:
    """Yield what the page must say besides the result's notes, which the terminal shows too."""
    if result.outcome == "error":
        yield "An error is the bench's, and says nothing against the board."
    if result.info.is_control:
        yield (
            "This is a control run: the scenario with its faults left out. Its accuracy is not "
            "judged. The outcome of the test is in the report of the folder above."
        )
    if trouble:
        yield f"The signals cannot be drawn: {trouble}"


def _extract_command(run: StoredRun, expect: Expect) -> str:
    """Return the start of a command that reads this very run, and scores it as the page does."""
    own, words = run.info.expect.shown(digits=15), [run.folder.as_posix(), "--run", run.run_id]
    for key, value in expect.shown(digits=15).items():
        if value != own[key]:
            words += ["--expect", f"{key}={value.replace(' ', '')}"]
    return shlex.join(["rotortwin", "extract", *words])


def _draw(
    drawn: _Drawn,
    result: Result,
    run: StoredRun,
    episodes: list[EpisodeScore],
    timed: list[trips.TimedFault],
) -> None:
    drawn.settings, drawn.version, drawn.run_id = run.played_settings, run.version, run.run_id
    drawn.extract = _extract_command(run, result.info.expect)
    told = (event for event in run.events() if event.kind not in ("truth", "verdict"))
    drawn.events = [event_line(event) for event in islice(told, _MOST_EVENTS)]
    if not (run.format and run.samples_sent):
        return
    drawn.lanes = lanes = Lanes(run)
    run.score(result.info.expect, lanes.on_window)
    lanes.add_windows(timed, result.score.trips, run)
    lanes.add_trips(result.score.trips)
    drawn.plots["timeline"] = charts.timeline(run, lanes)
    portraits = EpisodePlots(run, len(episodes))
    drawn.portraits = [portraits.of(episode) for episode in episodes]
    if any(drawn.portraits):
        names = charts.episode_plot_names(portraits.orbits, portraits.vibrates)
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
    if episode.identified or not episode.detected:
        return "late" if episode.identified else "missed", "bad"
    if episode.called and not episode.was_ever_named:
        return f"called {' or '.join(episode.called)}", "bad"
    return "not identified", "bad"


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
