"""What the terminal shows when a run is over."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from rotortwin.files.units import SHARE, show
from rotortwin.hil.observe import Result
from rotortwin.report import trips
from rotortwin.report.heat import hottest_text
from rotortwin.scoring.score import EpisodeScore, Score, TripScore
from rotortwin.store.log import headline
from rotortwin.system.text import percent, printable, seconds

_STYLES = {"pass": "bold green", "fail": "bold red", "error": "bold yellow"}
_MOST_LINK_FAULTS = 8
_MOST_TRIPS = 10


def closing_table(result: Result) -> RenderableType:
    score = result.score
    parts: list[RenderableType] = [Text(headline(result.info), "bold")]
    if named := [episode for episode in score.episodes if not episode.trip]:
        parts.append(_episodes(named))
    if timed := trips.timed_faults(score):
        parts.append(_timed_faults(timed))
    if score.trips:
        parts.append(_trips(score.trips))
    if score.windows.confusion:
        parts.append(_confusion(score))
    if result.link.frames_sent:
        figures = Table.grid(padding=(0, 2))
        for name, value in figure_rows(result):
            figures.add_row(Text(name, "dim"), Text(value))
        parts.append(figures)
    parts += [Text(printable(note), "dim") for note in result.notes]
    return Group(*parts)


def outcome_line(result: Result) -> Text:
    """The outcome, with its reasons on the lines below."""
    reasons = (f"\n  {printable(reason)}" for reason in result.reasons)
    outcome = (result.outcome.upper(), _STYLES[result.outcome])
    return Text.assemble(outcome, " ", printable(result.info.scenario), *reasons)


def _episodes(episodes: Sequence[EpisodeScore]) -> Table:
    table = Table("fault", "onset", "severity", "detected", "identified", box=box.SIMPLE_HEAD)
    for episode in episodes:
        missing = "no" if episode.over else "not yet"
        missing = "not tested" if trips.was_not_examined(episode) else missing
        table.add_row(
            f"{episode.name} ({episode.role})" if episode.role else episode.name,
            seconds(episode.onset),
            severity_text(episode),
            *(
                missing if delay is None else f"after {seconds(delay)}"
                for delay in (episode.detection_delay, episode.delay)
            ),
        )
    return table


def _timed_faults(faults: Sequence[trips.TimedFault]) -> Table:
    names = "fault", "onset", "severity", "may trip", "tripped", "finding"
    table = Table(*names, box=box.SIMPLE_HEAD)
    for fault in faults:
        episode, fed = fault.episode, fault.tripped_after
        table.add_row(
            episode.name,
            seconds(episode.onset),
            severity_text(episode),
            fault.allowed,
            "no" if fed is None else f"after {seconds(fed)}",
            Text(fault.finding, "red" if fault.tone == "bad" else ""),
        )
    return table


def _trips(scores: Sequence[TripScore]) -> Table:
    table = Table("trip at", "finding", "cause", "may trip", box=box.SIMPLE_HEAD)
    for trip in trips.listed_trips(scores, _MOST_TRIPS):
        finding = Text(trip.finding, "red" if trip.finding in trips.WRONG else "")
        cause = Text(trips.cause_text(trip))
        table.add_row(seconds(trip.time), finding, cause, trips.allowed_text(trip.times))
    if len(scores) > _MOST_TRIPS:
        table.caption = f"and {len(scores) - _MOST_TRIPS} more; wrong ones are listed by preference"
    return table


def severity_text(episode: EpisodeScore) -> str:
    unit = SHARE if episode.severity_unit is None else episode.severity_unit
    actual = "-" if episode.severity is None else show(episode.severity, unit, 3)
    if episode.severity_estimate is None:
        return actual
    return f"{actual} (board: {show(episode.severity_estimate, unit, 3)})"


def _confusion(score: Score) -> Table:
    table = Table("actual", "judged", "the board said", box=box.SIMPLE_HEAD)
    for actual, row in score.windows.confusion_rows().items():
        said = ", ".join(f"{label} {count}" for label, count in Counter(row).most_common())
        table.add_row(actual, str(sum(row.values())), said)
    return table


def figure_rows(result: Result) -> Iterator[tuple[str, str]]:
    score, timing, link = result.score, result.timing, result.link
    windows, alarms = score.windows, score.false_alarms
    yield (
        "accuracy",
        f"{percent(windows.accuracy)}: {windows.correct} of {windows.judged} judged windows "
        f"({windows.transitional} more were transitional)",
    )
    yield "no answer", f"{windows.no_answer} of {windows.due} due verdicts"
    if result.info.site.bands or result.info.site.steady:
        yield "site", result.info.site.title()
    if score.recall is not None:
        yield (
            "recall",
            f"{sum(episode.detected for episode in score.required)} of {len(score.required)} "
            f"faults, which proves {percent(score.recall_bound)} at 95 % confidence",
        )
    if alarms.per_hour_bound is not None:
        alarmed = f", {percent(alarms.alarmed_share)} of it alarmed" if alarms.count else ""
        yield (
            "false alarms",
            f"{alarms.count} in {alarms.healthy_time:.1f} s of healthy time{alarmed}, "
            f"which proves under {show(alarms.per_hour_bound, '', 3)} an hour",
        )
    if score.trip_counts:
        yield "trips", trips.counts_text(score.trip_counts)
    if result.hottest:
        yield "hottest winding", hottest_text(result.hottest)
    if timing.late_steps is not None:
        yield (
            "timing",
            f"{timing.late_steps} of {timing.steps} steps over 1 ms late; "
            f"p99 {seconds(timing.quantile(0.99))}, worst {seconds(timing.max_lateness)}",
        )
    if link.most_instructions is not None:
        yield (
            "instructions",
            f"at most {link.most_instructions:,} a verdict, "
            f"and {link.most_link_instructions:,} to receive its samples",
        )
    losses = f"{link.frames_lost} of {link.frames_sent} frames lost"
    if not link.acknowledged:
        losses = f"losses not known; {link.other_replies} replies were no verdict"
    load = f"{percent(link.line_share)} of {result.info.board.baud} baud"
    load = "by OPC UA" if result.info.board.is_client else load
    resets = f"; {link.resets} board resets" if link.resets else ""
    yield "link", f"{losses}; {link.clipped_samples} samples clipped; {load}{resets}"
    if faults := result.info.link_faults:
        more = len(faults) - _MOST_LINK_FAULTS
        listed = "; ".join(map(str, faults[:_MOST_LINK_FAULTS]))
        yield "link faults", f"{listed}; and {more} more" if more > 0 else listed
