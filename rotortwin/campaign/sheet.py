"""What a campaign and a comparison say, in the terminal and on their pages."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rotortwin import __version__
from rotortwin.campaign import tables
from rotortwin.campaign.compare import Comparison
from rotortwin.campaign.curve import changes, words
from rotortwin.campaign.outcome import Json, row_name
from rotortwin.files.units import show, show_range
from rotortwin.report.sheet import Section, Sheet, TextTable, date_text, now
from rotortwin.system.text import percent

_MOST_NAMED = 8
_IDENTIFIED = {
    "fault": "raises an alarm",
    "kind": "reports its kind",
    "place": "reports its kind and its place",
}


def campaign_sheet(summary: Json) -> Sheet:
    outcome = summary["outcome"]
    demands = [
        (each["name"], each["required"], each["found"], "met" if each["met"] else "NOT MET")
        for each in summary["demands"]
    ]
    unasked = "No figure was demanded, so the outcome is no approval of the board."
    sections = [
        Section(
            "Demands",
            [unasked] if outcome == "measured" else [],
            [TextTable("", ("demand", "required", "found", "result"), demands)],
        ),
        Section("Results", list(_remarks(summary)), list(tables.tables(summary))),
        Section("How far to trust it", list(trust(summary))),
    ]
    return Sheet(
        summary["campaign"],
        list(facts(summary)),
        list(_warnings(summary)),
        sections,
        outcome,
        outcome,
        summary["reasons"],
        summary["description"],
    )


def facts(summary: Json) -> Iterator[tuple[str, str]]:
    yield "firmware", summary["firmware"]
    yield "board", board_text(summary)
    yield from _subjects(summary)
    yield "runs", f"{summary['runs']:,}, {summary['clock']}, seed {summary['seed']}"
    yield "date", when(summary)


def board_text(summary: Json) -> str:
    board = summary["board"]
    kind = "a virtual board" if board["virtual"] else "a board on a port"
    kind = "an OPC UA client" if board["kind"] == "opcua" else kind
    return f"{', '.join(board['names'])} ({kind})"


def _subjects(summary: Json) -> Iterator[tuple[str, str]]:
    """Older campaigns, which `compare` reads too, did not store these."""
    for machine in summary.get("machines", ()):
        plate = f": {machine['nameplate']}" if machine["nameplate"] else ""
        yield "machine", f"{machine['name']} ({machine['kind']}, simulated){plate}"
    if points := summary.get("operating_points"):
        yield "settings", _some(points, "; ")
        bands = ", ".join(f"{name} {band}" for name, band in summary["site_bands"].items())
        yield "site", f"{summary['site']}: {bands or 'nothing changes during a run'}"
        time = summary["commission_s"]
        yield "commissioning", f"{time:g} s of healthy time in each run" if time else "none"
    if names := summary.get("recordings"):
        yield "recordings", _some(names, ", ")


def when(summary: Json) -> str:
    written = f"rotortwin {summary['rotortwin']}"
    written = f"{date_text(summary['date'])}, {written}" if "date" in summary else written
    if not (begun := summary.get("begun")):
        return f"{written}; the date of the first run was not stored"
    first = f"{date_text(begun['date'])}, rotortwin {begun['rotortwin']}"
    return first if first == written else f"{written}; begun {first}"


def _some(names: Sequence[str], separator: str) -> str:
    more = f", and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return separator.join(names[:_MOST_NAMED]) + more


def _warnings(summary: Json) -> Iterator[str]:
    for curve in summary["trip_curves"]:
        yield from words.warnings(curve)
    yield from weaknesses(summary)
    healthy, recorded = summary["healthy"], summary["recorded"]
    if not (healthy and healthy["shown_s"]):
        yield "No healthy time was scored, so the rate of false alarms is not known."
    yield from tables.trip_remarks(summary)
    if recorded and recorded["failed"]:
        yield f"A fault was missed, or an alarm was false, in: {_some(recorded['failed'], ', ')}."
    if count := summary["false_alarms_before_faults"]:
        yield f"False alarms in the healthy time before a fault: {count}."
    if count := summary["runs_by_older_rules"]:
        yield f"{count} runs were scored by release 0.1.0, which did not count resets."
    if summary["not_reached"]:
        yield f"The budget did not reach {'; '.join(summary['not_reached'])}."
    yield from summary["cautions"]


def weaknesses(summary: Json) -> Iterator[str]:
    """Yield what a user of the board must know, though no demand may cover it."""
    never = [row for row in summary["samples"] if row["runs"] and not row["caught"]]
    unproved: list[Json] = []
    for row in summary["limits"]:
        if row["limit"] is None and not row["unconfirmed"]:
            searched = show_range(row["searched"][0], row["searched"][1], row["unit"])
            (unproved if tables.caught_in(row)[0] else never).append(row | {"severity": searched})
    if never:
        yield f"The board never caught {_some([*map(row_name, never)], '; ')}."
    if unproved:
        yield f"The board did not reliably catch {_some([*map(row_name, unproved)], '; ')}."
    if missed := [
        row_name(row | {"severity": show(row["missed_above"][0], row["unit"])})
        for row in summary["limits"]
        if row["missed_above"]
    ]:
        yield f"The board missed faults above its detection limit: {_some(missed, '; ')}."
    if (healthy := summary["healthy"]) and healthy["false_alarms"]:
        yield (
            f"False alarms in the healthy runs: {healthy['false_alarms']}. The board was in alarm "
            f"for {percent(healthy['alarmed_share'])} of the healthy time."
        )
    if short := {row["disturbance"]: 0 for row in summary["immunity"] if tables.is_short(row)}:
        yield f"The board tolerates less than a plant has of: {', '.join(short)}."
    if count := summary["board_resets"]:
        yield f"The board reset itself {count} times."


def catching_rule(expect: Json) -> str:
    return (
        f"A fault is caught if the board {_IDENTIFIED[expect['identify']]} within "
        f"{expect['within']:g} s."
    )


def _remarks(summary: Json) -> Iterator[str]:
    for curve in summary["trip_curves"]:
        yield from words.notes(curve, summary["board"]["virtual"])
    if (healthy := summary["healthy"]) and healthy["shown_s"]:
        yield (
            f"False alarms: {healthy['false_alarms']} in {healthy['shown_s'] / 60:.1f} min of "
            f"healthy time, in {healthy['runs_with_false_alarms']} of {healthy['runs']} runs. "
            f"That proves under {show(healthy['per_hour_at_most'], '', 3)} an hour."
        )
    if recorded := summary["recorded"]:
        healthy = recorded["healthy"]
        yield (
            f"The {recorded['runs']} recordings account for {healthy['false_alarms']} false alarms "
            f"in {healthy['shown_s']:.1f} s of healthy time."
        )
    faults = summary["samples"] + summary["limits"]
    if faults or recorded:
        yield catching_rule(summary["expect"])
    if any(row["ramp_s"] for row in faults):
        yield (
            "For a fault with a ramp, that time begins at the end of the ramp. The delay counts "
            "from the start of the ramp, so it may be longer."
        )
    if any(row["trip_within_s"] for row in faults):
        yield "A fault with trip times is caught only by a trip in those times, with any label."
    if summary["samples"] or recorded:
        yield "'Proves' is the lower bound of the recall: the share of such faults that are caught."
    if summary["limits"]:
        yield (
            "At a detection limit, at least 90 % of the faults are caught. Only a demand for a "
            "detection_limit can fail such a search."
        )
    if summary["immunity"]:
        yield (
            "'Tolerates' is the largest disturbance at which at least 90 % of short runs have no "
            "alarm. Each disturbance is tested alone, in the lab."
        )


def trust(summary: Json) -> Iterator[str]:
    recordings = summary["recorded"]["runs"] if summary["recorded"] else 0
    points = sum(len(curve["points"]) for curve in summary["trip_curves"])
    simulated = summary["runs"] - recordings - points
    counts = {"simulated runs": simulated, "recordings": recordings, "runs of the test set": points}
    sources = " and ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    bounds = " Bounds are at 95 % confidence." if simulated or recordings else ""
    yield f"The figures come from {sources}.{bounds}"
    healthy = summary["healthy"]
    if healthy and healthy["false_alarms"] > healthy["runs_with_false_alarms"]:
        yield "Some runs had several false alarms, so the bound of their rate may be too low."
    if simulated or points:
        yield "The machine is a model, and a real machine may differ from it."
    yield from _limits_of_the_bench(summary)


def _limits_of_the_bench(summary: Json) -> Iterator[str]:
    if summary["board"]["virtual"] or summary["board"]["kind"] == "opcua":
        yield "No real hardware was tested."
    if summary["clock"] == "lockstep":
        yield "In lockstep the bench waits for the board, so the delays leave out its compute time."


def comparison_sheet(found: Comparison, folders: Sequence[Path]) -> Sheet:
    worse = [each.what for each in found.differences if each.flagged]
    reasons = [f"WORSE beyond chance: {'; '.join(worse)}."] if worse else []
    rule = "WORSE, by breaking a rule that the old firmware kept"
    reasons += [f"{rule}: {each}" for each in found.new_misconduct]
    reasons += [f"WORSE, by its trip curve: {each}" for each in found.curves.worse]
    warnings = [f"Not compared, since only one campaign has it: {s}." for s in found.left_out]
    if found.spans_releases:
        warnings.append(
            "Release 0.1.0 simulated the machines otherwise. Run the old firmware again to be sure."
        )
    shown = [TextTable(f"Trip times: {m}", changes.HEADER, r) for m, r in found.curves.rows.items()]
    sentences = []
    if found.differences:
        shown.insert(0, tables.comparison(found.differences))
        sentences.append(
            "'Old' and 'new' are means over the pairs of runs. 'Worse' and 'better' count pairs. "
            "'Chance' is how often equal firmware would look as bad, and up to 0.05 means worse."
        )
        if not reasons:
            warnings.append("A small loss may take more runs to show.")
    sides, outcomes = [], []
    for which, folder, summary in zip(("old", "new"), folders, found.summaries, strict=True):
        text = f"{summary['firmware']} on {board_text(summary)}; in {folder}; {when(summary)}"
        sides.append((which, text))
        outcomes += [f"The {which} campaign: {summary['outcome'].upper()}", *summary["reasons"]]
        warnings += (each for each in summary.get("cautions", ()) if each not in warnings)
    limits = dict.fromkeys(line for each in found.summaries for line in _limits_of_the_bench(each))
    date = "compared", f"{date_text(now())}, rotortwin {__version__}"
    return Sheet(
        f"({folders[1].name} against {folders[0].name})",
        [*sides, *_subjects(found.summaries[1]), date],
        warnings,
        [
            Section("Differences", sentences, shown),
            Section("Each campaign alone", outcomes),
            Section("How far to trust it", list(limits)),
        ],
        "worse" if reasons else "not shown to be worse",
        "fail" if reasons else "",
        reasons,
    )
