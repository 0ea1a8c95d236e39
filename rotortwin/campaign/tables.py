"""A campaign's summary, and a comparison, as rows of text for the terminal and the page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import NamedTuple

from rotortwin.campaign.compare import Difference
from rotortwin.campaign.curve import words
from rotortwin.campaign.summary import Json
from rotortwin.files.units import show, show_range
from rotortwin.scoring.labels import kind_of
from rotortwin.system.text import percent, seconds

_MOST_NAMED = 8
_MEASURE_WIDTH = 22
"""What the figures leave of 80 columns."""


class TextTable(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def tables(summary: Json) -> Iterator[TextTable]:
    header: tuple[str, ...]
    sampled = summary["samples"] + (summary["recorded"] or {}).get("samples", [])
    studies = sampled + summary["limits"] + summary["immunity"]
    for condition in dict.fromkeys(row["condition"] for row in studies):
        if samples := [row for row in sampled if row["condition"] == condition]:
            header = ("fault", "severity", "caught", "proves", "median delay", "longest")
            yield TextTable(
                f"Recall: {condition}", header, [r for s in samples for r in _sample(s)]
            )
        if limits := [row for row in summary["limits"] if row["condition"] == condition]:
            header = ("fault", "searched", "limit", "confirmed by", "median delay")
            yield TextTable(
                f"Detection limits: {condition}", header, [limit_row(row) for row in limits]
            )
        if borne := [row for row in summary["immunity"] if row["condition"] == condition]:
            header = ("disturbance", "bears", "a plant has", "confirmed by")
            yield TextTable(f"Immunity: {condition}", header, [immunity_row(r) for r in borne])
    if causes := cause_rows(summary):
        yield TextTable("False alarms in the healthy runs", ("cause", "alarms", "called"), causes)
    for curve in summary["trip_curves"]:
        yield TextTable(f"Trip times: {curve['machine']}", words.HEADER, list(words.rows(curve)))


def immunity_row(row: Json) -> tuple[str, ...]:
    name, plant = row["disturbance"], row["in_a_plant"] or "-"
    name += f" at {row['rate']}" if row["rate"] else ""
    if row["unconfirmed"]:
        size, runs = _so_far(row["unconfirmed"])
        return name, size, plant, runs
    if not row["bears"]:
        return name, f"not even {row['searched'][0]}", plant, "-"
    most = " (the most tried)" if row["bears"] == row["searched"][1] else ""
    short = ", too little" if row["in_a_plant"] and row["share_of_plant"] < 1 else ""
    return name, row["bears"] + most + short, plant, f"{row['quiet_runs']} of {row['quiet_runs']}"


def cause_rows(summary: Json) -> list[tuple[str, ...]]:
    counts, labels = Counter(each["cause"] for each in summary["causes"]), defaultdict(set)
    for each in summary["causes"]:
        labels[each["cause"]].add(kind_of(each["label"]))
    return [(cause, str(n), ", ".join(sorted(labels[cause]))) for cause, n in counts.most_common()]


def _so_far(unconfirmed: Json) -> tuple[str, str]:
    if not unconfirmed["at"]:
        failed = unconfirmed["failed_at"]
        return f"not {failed}" if failed else "not reached", "-"
    runs = f"{unconfirmed['caught']} of {unconfirmed['runs']}"
    proved = f"{runs}, which proves {percent(unconfirmed['recall_at_least'])}"
    return f"perhaps {unconfirmed['at']}", proved if unconfirmed["runs"] else "not confirmed"


def _fault(row: Json) -> str:
    """Trip times get lines of their own, or they would squeeze the figures."""
    return str(row["fault"]).replace(", trip_", ",\n  trip_")


def _sample(row: Json) -> Iterator[tuple[str, ...]]:
    def figures(part: Json) -> tuple[str, ...]:
        delays = seconds(part["median_delay_s"]), seconds(part["max_delay_s"])
        return f"{part['caught']} of {part['runs']}", percent(part["recall_at_least"]), *delays

    yield _fault(row), row["severity"] or "-", *figures(row)
    for part in row["by_severity"] if len(row["by_severity"]) > 1 else ():
        yield "", "  " + show_range(part["from"], part["to"], row["unit"], 3), *figures(part)


def limit_row(row: Json) -> tuple[str, ...]:
    searched = show_range(row["searched"][0], row["searched"][1], row["unit"])
    if so_far := row["unconfirmed"]:
        return _fault(row), searched, *_so_far(so_far), seconds(so_far["median_delay_s"])
    if not (runs := row["confirmation"]):
        return _fault(row), searched, "none", "-", "-"
    least = " (the least tried)" if row["limit"] == row["searched"][0] else ""
    limit = show(row["limit"], row["unit"]) + least
    if row["missed_above"]:
        limit += f", but missed at {show(row['missed_above'][0], row['unit'])}"
    confirmed = f"{runs['caught']} of {runs['runs']}"
    return _fault(row), searched, limit, confirmed, seconds(runs["median_delay_s"])


def trip_remarks(summary: Json) -> Iterator[str]:
    if (healthy := summary["healthy"]) and healthy["nuisance_trips"]:
        yield (
            f"Nuisance trips in the healthy runs: {healthy['nuisance_trips']}. They count as false "
            f"alarms, and the {healthy['lost_to_trips_s']:.0f} s that they cost count as alarmed."
        )
    if count := summary["nuisance_trips_before_faults"]:
        yield f"Nuisance trips before a fault: {count}. They count as false alarms."
    if count := summary["runs_left_unexamined"]:
        yield (
            f"In {count} runs a trip kept a fault from being played, or came too near to its "
            "limit to tell. Such a fault counts as missed."
        )


def conclusions(summary: Json) -> Iterator[str]:
    for curve in summary["trip_curves"]:
        yield from words.conclusions(curve)


def remarks(summary: Json) -> Iterator[str]:
    for curve in summary["trip_curves"]:
        yield from words.notes(curve, summary["board"]["virtual"])
    healthy = summary["healthy"]
    if healthy and healthy["shown_s"]:
        yield (
            f"False alarms: {healthy['false_alarms']} in {healthy['shown_s'] / 60:.1f} min of "
            f"healthy time, in {healthy['runs_with_false_alarms']} of {healthy['runs']} runs. "
            f"That proves under {show(healthy['per_hour_at_most'], '', 3)} an hour."
        )
    else:
        yield "No healthy runs were shown, so the rate of false alarms is not bounded."
    yield from trip_remarks(summary)
    if recorded := summary["recorded"]:
        healthy = recorded["healthy"]
        yield (
            f"The {recorded['runs']} recordings account for {healthy['false_alarms']} false alarms "
            f"in {healthy['shown_s']:.1f} s of healthy time."
        )
        if failed := recorded["failed"]:
            more = f", and {len(failed) - _MOST_NAMED} more" if failed[_MOST_NAMED:] else ""
            named = ", ".join(failed[:_MOST_NAMED])
            yield f"A fault was missed, or an alarm was false, in: {named}{more}."
    if count := summary["false_alarms_before_faults"]:
        yield f"{count} false alarms were raised in the healthy time before a fault."
    if count := summary["runs_by_older_rules"]:
        yield f"{count} runs were scored by release 0.1.0, which did not count resets."
    if count := summary["board_resets"]:
        yield f"The board reset itself {count} times."
    if summary["not_reached"]:
        yield f"The budget did not reach {'; '.join(summary['not_reached'])}."
    yield from summary["cautions"]
    if summary["immunity"]:
        yield "At what a board bears, at least 90 % of short runs in the lab have no alarm."
    if summary["samples"] or summary["limits"] or summary["recorded"]:
        expect = summary["expect"]
        at_a_limit = " At a detection limit, at least 90 % are." if summary["limits"] else ""
        yield (
            f"A fault is caught if it is identified (identify: {expect['identify']}) "
            f"within {expect['within']:g} s.{at_a_limit}"
        )
    if any(row["trip_within_s"] for row in summary["samples"] + summary["limits"]):
        yield "A fault with trip times is caught only if it is tripped in them, by any name."
    board = "a virtual board" if summary["board"]["virtual"] else "a board on a port"
    board = "an OPC UA client" if summary["board"]["kind"] == "opcua" else board
    recordings = recorded["runs"] if recorded else 0
    sources = [f"{recordings} recordings"] if recordings else []
    if points := sum(len(curve["points"]) for curve in summary["trip_curves"]):
        sources.append(f"{points} runs of the test set")
    if simulated := summary["runs"] - recordings - points:
        sources.insert(0, f"{simulated} simulated runs (site: {summary['site']})")
    bounds = "Bounds are at 95 % confidence. " if simulated or recordings else ""
    yield (
        f"{bounds}From {' and '.join(sources)} on {board} "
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
