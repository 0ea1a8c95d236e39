"""What the terminal shows when a run is over."""

from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from rotortwin.files.units import SHARE, show
from rotortwin.hil.observe import Result
from rotortwin.scoring.score import EpisodeScore, Score
from rotortwin.store.log import headline
from rotortwin.system.text import percent, printable, seconds

_STYLES = {"pass": "bold green", "fail": "bold red", "error": "bold yellow"}
_MOST_LINK_FAULTS = 8


def closing_table(result: Result) -> RenderableType:
    score = result.score
    parts: list[RenderableType] = [Text(headline(result.info), "bold")]
    if score.episodes:
        parts.append(_episodes(score))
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


def _episodes(score: Score) -> Table:
    table = Table("fault", "onset", "severity", "detected", "identified", box=box.SIMPLE_HEAD)
    for episode in score.episodes:
        missing = "no" if episode.over else "not yet"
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
    resets = f"; {link.resets} board resets" if link.resets else ""
    yield "link", f"{losses}; {link.clipped_samples} samples clipped; {load}{resets}"
    if faults := result.info.link_faults:
        more = len(faults) - _MOST_LINK_FAULTS
        listed = "; ".join(map(str, faults[:_MOST_LINK_FAULTS]))
        yield "link faults", f"{listed}; and {more} more" if more > 0 else listed
