"""What a curve's runs show: its part of `campaign.json`, and the demand that it may fail."""

import math
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from rotortwin.campaign.plan import State, TripCurve
from rotortwin.campaign.trials import TrialResult

Json = dict[str, Any]
_LIMIT_POINTS = 120


class Finding(StrEnum):
    PROTECTED = "protected"
    NO_LIMIT = "no_limit"
    """At this current the motor never reaches its short-time limit, though it may age."""
    TOO_LATE = "too_late"
    NO_TRIP = "no_trip"
    TOO_NEAR = "too_near"
    WAIT_TOO_SHORT = "wait_too_short"
    NUISANCE_TRIP = "nuisance_trip"


SAFE = (Finding.PROTECTED, Finding.NO_LIMIT)


def curve_figures(curve: TripCurve, results: Sequence[TrialResult]) -> Json:
    motor, demand = curve.motor, curve.must_protect
    points = [_point(curve, *at, run) for at, run in zip(curve.points, results, strict=False)]
    top = 1.15 * max(current for _, current in curve.points)
    # The limit falls most steeply just above the rated current.
    currents = {*(1 + np.geomspace(0.02, top - 1, _LIMIT_POINTS)).round(4).tolist()}
    drawn = sorted(currents | {current for _, current in curve.points})
    start = curve.starting_current and {
        "current": curve.starting_current,
        "time_s": round(motor.startup_time(motor.default_settings()), 3),
    }
    return {
        "machine": curve.machine_name,
        "rated_current_a": motor.nameplate.current,
        "set_current_a": round(curve.set_current, 9),
        "contactor_delay_s": motor.contactor_delay,
        "warm_up_s": curve.warm_up,
        "longest_wait_s": curve.longest_wait,
        "must_protect": [demand.low, demand.high] if demand else None,
        "points": points,
        "start": start,
        "class": curve.trip_class,
        "class_limits": [
            {"from": c.state, "current": c.current, "after_s": c.after, "within_s": c.within}
            for c in curve.class_limits
        ],
        "thermal_limit": {
            "currents": drawn,
            "cold_s": [_limit(curve, "cold", current) for current in drawn],
            "hot_s": [_limit(curve, "hot", current) for current in drawn],
        },
    }


def _limit(curve: TripCurve, state: State, current: float) -> float | None:
    seconds = curve.limit(state, current)
    return round(seconds, 3) if math.isfinite(seconds) else None


def _point(curve: TripCurve, state: State, current: float, run: TrialResult) -> Json:
    limit = _limit(curve, state, current)
    seconds = None if run.nuisance_trips else run.tripped_after
    if run.nuisance_trips:
        finding = Finding.NUISANCE_TRIP
    elif limit is None:
        finding = Finding.NO_LIMIT
    elif seconds is None:
        finding = Finding.NO_TRIP if limit <= curve.longest_wait else Finding.WAIT_TOO_SHORT
    elif (cut := seconds + curve.motor.contactor_delay) > limit:
        finding = Finding.TOO_LATE
    else:
        finding = Finding.TOO_NEAR if cut + run.trip_doubt > limit else Finding.PROTECTED
    where = {"from": state, "current": current}
    return {**where, "trip_s": seconds, "limit_s": limit, "finding": finding.value}


def point_at(figures: Json, state: str, current: float) -> Json | None:
    alike = (p for p in figures["points"] if (p["from"], p["current"]) == (state, current))
    return next(alike, None)


def trips_a_start(figures: Json, state: str) -> bool:
    """Return whether it trips at the starting current before a start is surely over."""
    point = (start := figures["start"]) and point_at(figures, state, start["current"])
    return bool(point and point["trip_s"] is not None and point["trip_s"] < start["time_s"])


def named(points: Sequence[Json]) -> str:
    """Return `150, 200 % from cold and 200 % from hot`."""
    states: dict[str, list[str]] = {}
    for point in points:
        states.setdefault(point["from"], []).append(f"{100 * point['current']:.5g}")
    return " and ".join(f"{', '.join(sizes)} % from {state}" for state, sizes in states.items())


def demanded_points(figures: Json) -> list[Json]:
    low, high = figures["must_protect"]
    return [point for point in figures["points"] if low <= point["current"] <= high]


def unmet(figures: Json) -> Iterator[str]:
    motor, demanded = figures["machine"], demanded_points(figures)
    if unsafe := [point for point in demanded if point["finding"] not in SAFE]:
        yield f"protects: the board is not shown to protect {motor} at {named(unsafe)}."
    # Or else a board that trips at once on any overload would pass.
    if trips_a_start(figures, "cold"):
        yield f"protects: the board trips too soon at the starting current to let {motor} start."
