"""A campaign's summary, and a comparison, as rows of text for the terminal and the page."""

from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import NamedTuple

from rotortwin.campaign.compare import Difference
from rotortwin.campaign.summary import Json
from rotortwin.files.units import show, show_range
from rotortwin.system.text import percent, seconds

_MEASURE_WIDTH = 22
"""What the figures leave of 80 columns."""


class TextTable(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def tables(summary: Json) -> Iterator[TextTable]:
    header: tuple[str, ...]
    for condition in dict.fromkeys(r["condition"] for r in summary["samples"] + summary["limits"]):
        if samples := [row for row in summary["samples"] if row["condition"] == condition]:
            header = ("fault", "severity", "caught", "proves", "median delay", "longest")
            yield TextTable(
                f"Recall: {condition}", header, [r for s in samples for r in _sample(s)]
            )
        if limits := [row for row in summary["limits"] if row["condition"] == condition]:
            header = ("fault", "searched", "limit", "confirmed by", "median delay")
            yield TextTable(
                f"Detection limits: {condition}", header, [_limit(row) for row in limits]
            )


def _sample(row: Json) -> Iterator[tuple[str, ...]]:
    def figures(part: Json) -> tuple[str, ...]:
        delays = seconds(part["median_delay_s"]), seconds(part["max_delay_s"])
        return f"{part['caught']} of {part['runs']}", percent(part["recall_at_least"]), *delays

    yield row["fault"], row["severity"] or "-", *figures(row)
    for part in row["by_severity"] if len(row["by_severity"]) > 1 else ():
        yield "", "  " + show_range(part["from"], part["to"], row["unit"], 3), *figures(part)


def _limit(row: Json) -> tuple[str, ...]:
    searched = show_range(row["searched"][0], row["searched"][1], row["unit"])
    if not (runs := row["confirmation"]):
        return row["fault"], searched, "none", "-", "-"
    least = " (the least tried)" if row["limit"] == row["searched"][0] else ""
    limit = show(row["limit"], row["unit"]) + least
    if row["missed_above"]:
        limit += f", but missed at {show(row['missed_above'][0], row['unit'])}"
    confirmed = f"{runs['caught']} of {runs['runs']}"
    return row["fault"], searched, limit, confirmed, seconds(runs["median_delay_s"])


def remarks(summary: Json) -> Iterator[str]:
    healthy = summary["healthy"]
    if healthy and healthy["shown_s"]:
        yield (
            f"False alarms: {healthy['false_alarms']} in {healthy['shown_s'] / 60:.1f} min of "
            f"healthy time, in {healthy['runs_with_false_alarms']} of {healthy['runs']} runs. "
            f"That proves under {show(healthy['per_hour_at_most'], '', 3)} an hour."
        )
    else:
        yield "No healthy runs were shown, so the rate of false alarms is not bounded."
    if count := summary["false_alarms_before_faults"]:
        yield f"{count} false alarms were raised in the healthy time before a fault."
    if count := summary["runs_by_older_rules"]:
        yield f"{count} runs were scored by release 0.1.0, which did not count resets."
    if count := summary["board_resets"]:
        yield f"The board reset itself {count} times."
    if summary["samples"] or summary["limits"]:
        expect = summary["expect"]
        at_a_limit = " At a detection limit, at least 90 % are." if summary["limits"] else ""
        yield (
            f"A fault is caught if it is identified (identify: {expect['identify']}) "
            f"within {expect['within']:g} s.{at_a_limit}"
        )
    board = "a virtual board" if summary["board"]["virtual"] else "a board on a port"
    yield (
        f"Bounds are at 95 % confidence. From {summary['runs']} simulated runs on {board} "
        f"({summary['firmware']}), {summary['clock']}, seed {summary['seed']}."
    )


def comparison(differences: Sequence[Difference]) -> TextTable:
    header = ("measure", "pairs", "old", "new", "worse", "better", "chance")
    rows = [
        (
            fill(
                f"{each.what}: WORSE" if each.flagged else each.what,
                _MEASURE_WIDTH,
                subsequent_indent="  ",
            ),
            str(each.pairs),
            *(f"{mean:.3g}" if each.pairs else "-" for mean in (each.old, each.new)),
            str(each.worse),
            str(each.better),
            "<0.001" if each.chance < 0.001 else f"{each.chance:.2g}",
        )
        for each in differences
    ]
    return TextTable("Paired runs", header, list(rows))
