"""A campaign's summary, and a comparison, as rows of text for the terminal and the page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rotortwin.campaign.compare import Difference
from rotortwin.campaign.curve import words
from rotortwin.campaign.outcome import Json
from rotortwin.files.units import show, show_range
from rotortwin.report.sheet import TextTable
from rotortwin.scoring.labels import kind_of
from rotortwin.system.text import percent, seconds


def tables(summary: Json) -> Iterator[TextTable]:
    header: tuple[str, ...]
    sampled = summary["samples"] + (summary["recorded"] or {}).get("samples", [])
    studies = sampled + summary["limits"] + summary["immunity"]
    for condition in dict.fromkeys(row["condition"] for row in studies):
        if samples := [row for row in sampled if row["condition"] == condition]:
            header = ("fault", "caught", "proves", "median delay", "longest", "allowed")
            rows = [row for sample in samples for row in _sample(sample, summary["expect"])]
            yield TextTable(f"Recall: {condition}", header, rows)
        if limits := [row for row in summary["limits"] if row["condition"] == condition]:
            header = ("fault", "searched", "limit", "runs caught", "median delay", "allowed")
            rows = [(*limit_row(row), _allowed(row, summary["expect"])) for row in limits]
            yield TextTable(f"Detection limits: {condition}", header, rows)
        if tolerated := [row for row in summary["immunity"] if row["condition"] == condition]:
            header = ("disturbance", "tolerates", "a plant has", "runs with no alarm")
            yield TextTable(f"Immunity: {condition}", header, [immunity_row(r) for r in tolerated])
    if causes := cause_rows(summary):
        yield TextTable("False alarms in the healthy runs", ("cause", "alarms", "called"), causes)
    for curve in summary["trip_curves"]:
        yield TextTable(f"Trip times: {curve['machine']}", words.HEADER, list(words.rows(curve)))


def immunity_row(row: Json) -> tuple[str, ...]:
    name, plant = row["disturbance"], row["in_a_plant"] or "-"
    name += f" at {row['rate']}" if row["rate"] else ""
    if row["unconfirmed"]:
        size, runs = _so_far(row["unconfirmed"], "more")
        return name, size, plant, runs
    if not row["bears"]:
        return name, f"not even {row['searched'][0]}", plant, "-"
    most = " (the most tried)" if row["bears"] == row["searched"][1] else ""
    short = ", too little" if is_short(row) else ""
    return name, row["bears"] + most + short, plant, f"{row['quiet_runs']} of {row['quiet_runs']}"


def is_short(immunity: Json) -> bool:
    """Whether the search ended at less than a plant has."""
    is_known = immunity["in_a_plant"] and not immunity["unconfirmed"]
    return bool(is_known and (immunity["share_of_plant"] or 0) < 1)


def allowed_delay(row: Json, expect: Json) -> float:
    """Return the seconds from the onset in which a fault is caught, with its longest ramp."""
    return float(row.get("trip_within_s") or row.get("ramp_s", 0) + expect["within"])


def _allowed(row: Json, expect: Json) -> str:
    return f"{allowed_delay(row, expect):g} s"


def caught_in(search: Json) -> tuple[int, int]:
    """Return how many of a search's runs were caught, and how many there were."""
    levels = search["by_severity"]
    return sum(level["caught"] for level in levels), sum(level["runs"] for level in levels)


def cause_rows(summary: Json) -> list[tuple[str, ...]]:
    counts, labels = Counter(each["cause"] for each in summary["causes"]), defaultdict(set)
    for each in summary["causes"]:
        labels[each["cause"]].add(kind_of(each["label"]))
    return [(cause, str(n), ", ".join(sorted(labels[cause]))) for cause, n in counts.most_common()]


def _so_far(unconfirmed: Json, harder: str) -> tuple[str, str]:
    if not unconfirmed["at"]:
        failed = unconfirmed["failed_at"]
        return f"not {failed}" if failed else "not reached", "-"
    runs = f"{unconfirmed['caught']} of {unconfirmed['runs']}"
    proved = f"{runs}, which proves {percent(unconfirmed['recall_at_least'])}"
    size = f"perhaps {unconfirmed['at']}"
    size += f" or {harder}" if unconfirmed["found_no_failure"] else ""
    return size, proved if unconfirmed["runs"] else "no proof yet"


def _sample(row: Json, expect: Json) -> Iterator[tuple[str, ...]]:
    def figures(part: Json) -> tuple[str, ...]:
        delays = seconds(part["median_delay_s"]), seconds(part["max_delay_s"])
        return f"{part['caught']} of {part['runs']}", percent(part["recall_at_least"]), *delays

    severity = f" at {row['severity']}" if row["severity"] else ""
    yield row["fault"] + severity, *figures(row), _allowed(row, expect)
    for part in row["by_severity"] if len(row["by_severity"]) > 1 else ():
        yield "- at " + show_range(part["from"], part["to"], row["unit"], 3), *figures(part), ""


def limit_row(row: Json) -> tuple[str, ...]:
    searched = show_range(row["searched"][0], row["searched"][1], row["unit"])
    if so_far := row["unconfirmed"]:
        return row["fault"], searched, *_so_far(so_far, "less"), seconds(so_far["median_delay_s"])
    if not (runs := row["confirmation"]):
        caught, tried = caught_in(row)
        found = "not reliable at any size" if caught else "never caught"
        return row["fault"], searched, found, f"{caught} of {tried}", "-"
    least = " (the least tried)" if row["limit"] == row["searched"][0] else ""
    limit = show(row["limit"], row["unit"]) + least
    if row["missed_above"]:
        limit += f", but missed at {show(row['missed_above'][0], row['unit'])}"
    confirmed = f"{runs['caught']} of {runs['runs']}"
    return row["fault"], searched, limit, confirmed, seconds(runs["median_delay_s"])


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
            f"In {count} runs a trip kept a fault from being simulated, or came too near to its "
            "limit to tell. Such a fault counts as missed."
        )


def comparison(differences: Sequence[Difference]) -> TextTable:
    header = ("measure", "pairs", "old", "new", "worse", "better", "chance")
    rows = [
        (
            f"{each.what}: WORSE" if each.flagged else each.what,
            str(each.pairs),
            *(f"{mean:.3g}" if each.pairs else "-" for mean in (each.old, each.new)),
            str(each.worse),
            str(each.better),
            "<0.001" if each.chance < 0.001 else f"{each.chance:.2g}",
        )
        for each in differences
    ]
    return TextTable("Paired runs", header, list(rows))
