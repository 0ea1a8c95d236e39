"""What a datasheet says, as rows and sentences for the page and the terminal."""

from collections.abc import Iterator

from rotortwin.campaign.summary import Json
from rotortwin.campaign.tables import TextTable, cause_rows, immunity_row, limit_row, trip_remarks
from rotortwin.files.units import show
from rotortwin.scoring.bounds import binomial_lower
from rotortwin.system.text import percent, seconds

_NAMEPLATE = ("power", "voltage", "current", "set_current", "speed", "frequency", "mass")


def heading(figures: Json) -> Iterator[tuple[str, str]]:
    expect, board, facts = figures["expect"], figures["board"], figures["machine"]["facts"]
    plate = [show(*facts[name]) for name in _NAMEPLATE if name in facts]
    loads = [f"{name} {value}" for name, value in figures["settings"].items()]
    yield "board", f"{board['names'][0]} ({'virtual' if board['virtual'] else 'on a port'})"
    yield (
        "reads",
        f"{', '.join(figures['reads'])} at {figures['rate_hz']} Hz; a window of "
        f"{expect['max_window']:g} s every {expect['max_period']:g} s",
    )
    yield "machine", f"{figures['machine']['name']}, simulated: {', '.join(plate + loads)}"
    yield "site", f"{figures['site']}, after {figures['commission_s']:g} s of commissioning"


def fault_table(figures: Json) -> TextTable:
    header = ("fault", "searched", "smallest caught", "runs caught", "median delay", "longest")
    rows = []
    for row in figures["limits"]:
        runs = row["confirmation"] or row["unconfirmed"] or {}
        rows.append((*limit_row(row), seconds(runs.get("max_delay_s"))))
    for row in figures["samples"]:
        runs = f"{row['caught']} of {row['runs']}, which proves {percent(row['recall_at_least'])}"
        delays = seconds(row["median_delay_s"]), seconds(row["max_delay_s"])
        rows.append(
            (row["fault"], "-", "it has no size", runs if row["runs"] else "not reached", *delays)
        )
    return TextTable("Faults", header, rows)


def fault_note(figures: Json) -> str:
    expect = figures["expect"]
    named = {"fault": "raises an alarm", "kind": "is named", "place": "is named with its place"}
    return (
        f"A fault is caught if it {named[expect['identify']]} within {expect['within']:g} s. At "
        "the smallest size, at least 90 % are caught, and as many within the longest delay. A size "
        "with 'perhaps' was not proved in the time."
    )


def immunity_table(figures: Json) -> TextTable:
    header = ("disturbance", "bears", "a plant has", "quiet runs")
    return TextTable("Immunity", header, [immunity_row(row) for row in figures["immunity"]])


IMMUNITY_NOTE = (
    "Each disturbance is alone in a lab, and changes as far as its band allows between "
    "commissioning and work. At least 90 % of such runs have verdicts and no alarm."
)


def false_alarms(figures: Json) -> Iterator[str]:
    yield from _alarms(figures)
    yield from trip_remarks(figures)


def _alarms(figures: Json) -> Iterator[str]:
    healthy = figures["healthy"]
    if not healthy or not healthy["shown_s"]:
        yield "No healthy time was shown, so their rate is not bounded."
        return
    rate = f"{show(healthy['per_hour'], '', 3)} an hour, and " if healthy["false_alarms"] else ""
    yield (
        f"{healthy['false_alarms']} in {healthy['shown_s'] / 60:.1f} min of healthy time, in "
        f"{healthy['runs_with_false_alarms']} of {healthy['runs']} runs: {rate}"
        f"{show(healthy['per_hour_at_most'], '', 3)} an hour at most."
    )
    yield f"The longest run showed {healthy['longest_run_s']:.0f} s."
    if healthy["false_alarms"]:
        yield f"The board was in alarm for {percent(healthy['alarmed_share'])} of that time."
    if count := figures["false_alarms_before_faults"]:
        yield f"{count} more came in the seconds before a fault."


def cause_table(figures: Json) -> TextTable:
    return TextTable("Causes", ("cause", "alarms", "called"), cause_rows(figures))


def compute_time(figures: Json) -> Iterator[str]:
    timing, period = figures["timing"], figures["expect"]["max_period"]
    if timing["error"] or not timing["due"]:
        yield f"It was not measured: {timing['error'] or 'no verdict was due.'}"
        return
    answered = timing["in_time"]
    proved = percent(binomial_lower(answered, timing["due"]))
    yield (
        f"In real time, {answered} of {timing['due']} verdicts came within "
        f"{figures['expect']['deadline']:g} s, which proves {proved}."
    )
    if longest := timing["longest_compute_s"]:
        where = "on this computer" if figures["board"]["virtual"] else "by the board's own word"
        yield (
            f"The longest took {seconds(longest)} {where}, {percent(longest / period)} of the "
            f"period. At least {percent(binomial_lower(answered, answered))} take no longer."
        )
    else:
        yield "The board does not report how long a verdict takes."
    if count := timing["most_instructions"]:
        yield f"A verdict took at most {count:,} instructions."


def limits(figures: Json) -> Iterator[str]:
    yield from figures["reasons"]
    yield from figures["cautions"]
    if figures["board"]["kind"] == "opcua":
        yield "The board was an OPC UA client: no real hardware was tested."
    if left_out := figures["labels_left_out"]:
        yield f"This machine has no such fault, so these were not tried: {', '.join(left_out)}."
    budget = show(figures["budget_s"], "s")
    if missing := figures["not_reached"]:
        yield f"The budget of {budget} did not reach {'; '.join(missing)}."
    else:
        yield f"The budget of {budget} reached everything."


def source(figures: Json) -> str:
    return (
        f"Bounds are at 95 % confidence. From {figures['runs']:,} simulated runs, "
        f"{figures['clock']}, seed {figures['seed']}, by rotortwin {figures['rotortwin']}."
    )
