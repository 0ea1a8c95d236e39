"""Reads the `trip_curve` of a campaign file, and the demand `protects`."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from rotortwin.campaign.plan import ClassLimit, State, TripCurve
from rotortwin.errors import InputError, suggest
from rotortwin.files.document import Locate, Section
from rotortwin.files.units import SHARE, show, show_range, within
from rotortwin.scenarios.ranges import Range, read_range
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.suites import TRIP_CLASSES
from rotortwin.twin.machine import Machine, Parameter
from rotortwin.twin.three_phase.motor import ThreePhaseMotor

USUAL_CURRENTS = (1.2, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0)
_LEAST, _MOST = 1.06, 15.0
"""What the test set gives as an overload."""
_MOST_POINTS = 100
_DAY = 86400.0


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _words(value: object) -> list[str]:
    return [str(each).lower() for each in _listed(value)]


def _known_class(value: object) -> str:
    if (name := str(value).lower().replace(" ", "").removeprefix("class")) not in TRIP_CLASSES:
        advice = suggest(name.upper(), [each.upper() for each in TRIP_CLASSES])
        raise InputError(f"there is no trip class {value!r:.40}. {advice}")
    return name.upper()


class CurveSection(Section):
    currents: Annotated[
        list[Any] | None, BeforeValidator(_listed), Field(min_length=1, max_length=_MOST_POINTS)
    ] = None
    states: Annotated[
        list[Literal["cold", "hot"]], BeforeValidator(_words), Field(alias="from", min_length=1)
    ] = ["cold", "hot"]  # noqa: RUF012
    trip_class: Annotated[str | None, BeforeValidator(_known_class), Field(alias="class")] = None
    set_current: Any = None
    warm_up: Annotated[float, within(10, _DAY, "s")] = 1800.0
    longest_wait: Annotated[float, within(1, _DAY, "s")] = 7200.0


def read_curve(section: CurveSection, name: str, motor: Machine, at: Locate) -> TripCurve:
    if not isinstance(motor, ThreePhaseMotor):
        raise InputError(
            f"a trip curve is held against the thermal limit of a three-phase motor, and {name} "
            "is none. Name the motor that the board protects: the bench supplies the test set."
        )
    rated = motor.nameplate.current
    with at("currents"):
        each = Parameter("currents", SHARE, "", _LEAST, _MOST, whole=(rated, "A"))
        given = [_one_value(value, each) for value in section.currents or ()]
    limits: list[ClassLimit] = []
    set_share = 1.0
    with at("set_current"):
        if section.set_current is not None:
            # Between these, the currents of a class are overloads that the test set can give.
            setting = Parameter("set_current", SHARE, "", 0.71, 2.0, whole=(rated, "A"))
            set_share = _one_value(section.set_current, setting)
    if section.trip_class:
        limits = [_class_limit(section.trip_class, state, set_share) for state in ("cold", "hot")]
    starting = None if motor.has_drive() else round(float(motor.facts()["starting_current"][0]), 2)
    if starting and not _LEAST <= starting <= _MOST:
        starting = None
    currents = {*(given or USUAL_CURRENTS), *([starting] if starting else ())}
    points = [
        (state, current)
        for state in sorted(set(section.states))
        for current in sorted(currents | {each.current for each in limits if each.state == state})
    ]
    return TripCurve(
        name,
        motor,
        tuple(points),
        round(section.warm_up, 3),
        round(section.longest_wait, 3),
        set_share * rated,
        starting,
        section.trip_class,
        tuple(limits),
    )


def demanding(curve: TripCurve, protects: object) -> TripCurve:
    """Return the curve with the demand `protects`, which is `all` or a range of currents."""
    span = Range(_LEAST, _MOST)
    if str(protects).strip().lower() not in ("all", "true", "yes"):
        whole = curve.motor.nameplate.current, "A"
        try:
            span = read_range(protects, Parameter("protects", SHARE, "", 0, 100, whole=whole))
        except InputError as error:
            raise InputError(f"{error} Give 'all', or currents such as '150..800 %'.") from None
    demanded = [current for _, current in curve.points if span.low <= current <= span.high]
    if not demanded:
        raise InputError(f"the curve has no current in {show_range(span.low, span.high, SHARE)}.")
    if curve.limit("hot", max(demanded)) > curve.longest_wait:
        raise InputError(
            f"at {show(max(demanded), SHARE)} or less, the motor does not reach its limit within "
            "'longest_wait', so 'protects' would test nothing. Add a greater current."
        )
    if {state for state, _ in curve.points} != {"cold", "hot"}:
        raise InputError(
            "'protects' needs the curve both from cold and from hot. With one alone, a board that "
            "trips by a timer could pass."
        )
    return replace(curve, must_protect=span)


def _one_value(value: object, parameter: Parameter) -> float:
    if (span := read_range(value, parameter)).low != span.high:
        example = show(span.low, SHARE)
        raise InputError(f"{parameter.name}: give single values, such as {example}, not a range.")
    return round(span.low, 4)


def _class_limit(trip_class: str, state: State, set_share: float) -> ClassLimit:
    """The built-in scenarios are where the classes are written down."""
    entry = load_scenario(f"relay-{state}-{trip_class.lower()}").entries[-1]
    assert entry.inject and entry.inject.severity and entry.trip and entry.trip.within
    current = round(entry.inject.severity.low * set_share, 4)
    return ClassLimit(state, current, entry.trip.after, entry.trip.within)
