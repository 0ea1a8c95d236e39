"""A curve's figures as rows and sentences, for the terminal and the page."""

from collections.abc import Iterator

from rotortwin.campaign.curve.findings import SAFE, Finding, Json, named, point_at, trips_a_start
from rotortwin.files.units import SHARE, show

HEADER = ("from", "current", "trip after", "motor's limit", "finding")
FINDINGS = {
    Finding.PROTECTED: "protected",
    Finding.NO_LIMIT: "never at its limit",
    Finding.TOO_LATE: "NOT PROTECTED",
    Finding.NO_TRIP: "NOT PROTECTED",
    Finding.TOO_NEAR: "too near to tell",
    Finding.WAIT_TOO_SHORT: "not known",
    Finding.NUISANCE_TRIP: "NUISANCE TRIP",
}


def rows(figures: Json) -> Iterator[tuple[str, ...]]:
    for point in figures["points"]:
        limit = "none" if point["limit_s"] is None else _time(point["limit_s"])
        where = point["from"], show(point["current"], SHARE)
        yield *where, trip_time(figures, point), limit, FINDINGS[point["finding"]]


def trip_time(figures: Json, point: Json) -> str:
    if point["finding"] == Finding.NUISANCE_TRIP:
        return "before the overload"
    if point["trip_s"] is None:
        return f"no trip in {_time(figures['longest_wait_s'])}"
    return _time(point["trip_s"])


def warnings(figures: Json) -> Iterator[str]:
    """Yield where the board is not shown to protect the motor, or trips it without need."""
    motor, points = figures["machine"], figures["points"]

    def those(*findings: Finding) -> list[Json]:
        return [point for point in points if point["finding"] in findings]

    if burnt := those(Finding.TOO_LATE, Finding.NO_TRIP):
        yield f"The board does not protect {motor} at {named(burnt)}."
    nuisance = {point["from"] for point in those(Finding.NUISANCE_TRIP)}
    if "cold" in nuisance:
        yield "The board trips while no current flows, before the overload."
    if "hot" in nuisance:
        yield (
            f"The board trips a healthy {motor}: it tripped in the warm-up, at the rated "
            f"{show(figures['rated_current_a'], 'A')}."
        )
    if near := those(Finding.TOO_NEAR):
        yield f"At {named(near)}, the trip is within one verdict period of the motor's limit."
    if unknown := those(Finding.WAIT_TOO_SHORT):
        yield f"At {named(unknown)}, the wait ended before the limit. Lengthen 'longest_wait'."
    if states := [state for state in ("cold", "hot") if trips_a_start(figures, state)]:
        yield (
            f"The board may trip a healthy start from {' or '.join(states)}, which draws "
            f"{show(figures['start']['current'], SHARE)} for up to "
            f"{_time(figures['start']['time_s'])}."
        )


def notes(figures: Json, is_virtual: bool) -> Iterator[str]:
    motor, points = figures["machine"], figures["points"]
    if points and all(point["finding"] in SAFE for point in points):
        tried = " and ".join(dict.fromkeys(f"from {point['from']}" for point in points))
        yield f"The board protects {motor} at every current that was tried, {tried}."
    for limit in figures["class_limits"]:
        least = f"{limit['after_s']:g} to " if limit["after_s"] else "up to "
        point = point_at(figures, limit["from"], limit["current"])
        measured = f" Measured: {trip_time(figures, point)}." if point else ""
        yield (
            f"Class {figures['class']}, set to {show(figures['set_current_a'], 'A')}, allows "
            f"{least}{limit['within_s']:g} s at {named([limit])}.{measured}"
        )
    yield (
        f"The curve's currents are shares of the rated {show(figures['rated_current_a'], 'A')}, "
        f"from a test set. Hot is after {_time(figures['warm_up_s'])} at that current. The "
        f"contactor needs {figures['contactor_delay_s']:g} s more. The motor's limit is the "
        "short-time one of its thermal model, and insulation ages below it too. This is no "
        "certification."
    )
    if not is_virtual:
        yield "A board on a port must forget its heat as each run starts, or it trips too soon."


def _time(seconds: float) -> str:
    return show(seconds, "s", 5 if seconds >= 1000 else 4 if seconds >= 100 else 3)
