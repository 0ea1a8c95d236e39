"""What a datasheet says, as rows and sentences for the page and the terminal."""

from collections.abc import Iterator

from rotortwin.campaign.outcome import Json
from rotortwin.campaign.sheet import board_text, catching_rule, trust, weaknesses, when
from rotortwin.campaign.tables import cause_rows, immunity_row, limit_row, trip_remarks
from rotortwin.files.units import show
from rotortwin.report.sheet import TextTable, nameplate_text
from rotortwin.scoring.bounds import binomial_lower
from rotortwin.system.text import percent, seconds


def heading(figures: Json) -> Iterator[tuple[str, str]]:
    expect, plate = figures["expect"], nameplate_text(figures["machine"]["facts"])
    loads = [f"{name} {value}" for name, value in figures["settings"].items()]
    yield "board", board_text(figures)
    yield (
        "reads",
        f"{', '.join(figures['reads'])} at {figures['rate_hz']} Hz; a window of "
        f"{expect['max_window']:g} s every {expect['max_period']:g} s",
    )
    yield (
        "machine",
        f"{figures['machine']['name']}, simulated: {', '.join(filter(None, [plate, *loads]))}",
    )
    yield "site", f"{figures['site']}, after {figures['commission_s']:g} s of commissioning"
    yield "date", when(figures)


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
            (row["fault"], "-", "(no severity)", runs if row["runs"] else "not reached", *delays)
        )
    return TextTable("Faults", header, rows)


def fault_note(figures: Json) -> str:
    return (
        f"{catching_rule(figures['expect'])} At a proved size, at least 90 % of the faults are "
        "caught within the longest delay, and a blue bar shows the sizes from there up. A size "
        "with 'perhaps' passed its first runs, but the budget ended before its proof. 'Proves' "
        "gives the lowest likely share of successes."
    )


def immunity_table(figures: Json) -> TextTable:
    header = ("disturbance", "tolerates", "a plant has", "runs with no alarm")
    return TextTable("Immunity", header, [immunity_row(row) for row in figures["immunity"]])


IMMUNITY_NOTE = (
    "Each disturbance is tested alone, in the lab. After the commissioning, it makes the largest "
    "change that its range allows. At a proved figure, at least 90 % of such runs have verdicts "
    "and no alarm. A bar then shows that figure, and a black line shows what a plant has."
)


def false_alarms(figures: Json) -> Iterator[str]:
    healthy = figures["healthy"]
    if not healthy or not healthy["shown_s"]:
        yield "No healthy time was scored, so their rate is not known."
        return
    rate = f"{show(healthy['per_hour'], '', 3)} an hour, and " if healthy["false_alarms"] else ""
    yield (
        f"{healthy['false_alarms']} in {healthy['shown_s'] / 60:.1f} min of healthy time, in "
        f"{healthy['runs_with_false_alarms']} of {healthy['runs']} runs: {rate}"
        f"{show(healthy['per_hour_at_most'], '', 3)} an hour at most."
    )
    yield f"The longest run had {healthy['longest_run_s']:.0f} s of healthy time."
    if count := figures["false_alarms_before_faults"]:
        yield f"False alarms in the healthy time before a fault: {count} more."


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
        where = "on this computer" if figures["board"]["virtual"] else "by the board's own report"
        yield (
            f"The longest took {seconds(longest)} {where}, {percent(longest / period)} of the "
            f"period. At least {percent(binomial_lower(answered, answered))} take no longer."
        )
    else:
        yield "The board does not report how long a verdict takes."
    if count := timing["most_instructions"]:
        yield f"A verdict took at most {count:,} instructions."


def warnings(figures: Json) -> Iterator[str]:
    yield from figures["reasons"]
    yield from weaknesses(figures)
    yield from trip_remarks(figures)
    timing = figures["timing"]
    if not timing["error"] and (late := timing["due"] - timing["in_time"]):
        yield f"In real time, {late} of {timing['due']} verdicts came late or not at all."
    yield from figures["cautions"]
    if left_out := figures["labels_left_out"]:
        yield f"This machine has no such fault, so these were not tried: {', '.join(left_out)}."
    if missing := figures["not_reached"]:
        yield f"The budget of {show(figures['budget_s'], 's')} did not reach {'; '.join(missing)}."


def source(figures: Json) -> Iterator[str]:
    yield "A datasheet only measures. It has no pass mark, so it is no approval of the board."
    yield "Starts, stops, other loads and several faults at once were not tested."
    yield from trust(figures)
    yield f"The clock was {figures['clock']}, and the seed {figures['seed']}."
