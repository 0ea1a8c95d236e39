"""Finds link faults that would leave a board no way to pass, or test nothing."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from rotortwin.errors import InputError
from rotortwin.scenarios.link_faults import LinkEntry, LinkFault, draw_link_faults
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scoring.truth import TICK, Truth

Stretch = tuple[float, float, float]
"""When `settle` begins, and the start and the end of the judged time on a healthy link."""


def check_link(scenario: Scenario, truth: Truth, seed: int | None) -> None:
    """Raise InputError for this seed's link faults or, given none, for the most extreme ones."""
    _check_latency(scenario)
    cuts = [entry for entry in scenario.link if entry.reach.cuts]
    _check_resets(cuts)
    harmful = [entry for entry in scenario.link if entry.reach.harms]
    _check_commissioning(harmful, truth, scenario.duration)
    judged: dict[str, list[Stretch]] = {}
    for span, length in truth.judgeable(scenario.expect.settle, scenario.duration):
        start = max(span.start, span.steady + scenario.expect.settle) - truth.zero
        names = [f"{fault.label} at {fault.onset - truth.zero:g} s" for fault in span.faults]
        for name in names or ["healthy time"]:
            judged.setdefault(name, []).append((span.steady - truth.zero, start, start + length))
    drawn = None if seed is None else [f for f in draw_link_faults(scenario.link, seed) if f.cuts]
    near = _overlapping([entry.reach for entry in cuts] if drawn is None else drawn)
    for name, stretches in judged.items():

        def faults(stretch: Stretch, first: float = stretches[0][1]) -> list[LinkFault]:
            return [
                drawn[n] if drawn else _nearest(cuts[n], first)
                for n in near(stretch[0], stretch[2])
            ]

        if all(_covered(stretch, scenario.expect.settle, faults(stretch)) for stretch in stretches):
            raise InputError(
                f"{scenario.path}: the link can be down for all that is judged of {name}, so no "
                "board could pass. Move the link fault, or shorten it."
            )
    _check_ends(cuts, scenario.duration - truth.zero)
    _check_overlaps_with_resets(harmful)


def _overlapping(faults: Sequence[LinkFault]) -> Callable[[float, float], list[int]]:
    """Return a quick search for the indices of those that may touch a stretch of time."""
    order = sorted(range(len(faults)), key=lambda index: faults[index].start)
    starts = [faults[index].start for index in order]
    ends = list(accumulate((faults[index].end for index in order), max))
    return lambda start, end: order[
        bisect_left(ends, start - TICK) : bisect_right(starts, end + TICK)
    ]


def _nearest(entry: LinkEntry, time: float) -> LinkFault:
    return entry.placed(min(max(time, entry.at.low), entry.at.high), entry.length.high)


def _covered(stretch: Stretch, settle: float, faults: Sequence[LinkFault]) -> bool:
    down_until, reached, end = stretch
    settled = down_until + settle
    for fault in sorted(faults, key=lambda fault: fault.start):
        if fault.start < settled and fault.end > down_until:  # the clock of `settle` stops
            settled += fault.end - max(fault.start, down_until)
            down_until, reached = fault.end, max(reached, settled)
        if fault.start <= reached + TICK:
            reached = max(reached, fault.end)
    return reached >= end - TICK


def _check_latency(scenario: Scenario) -> None:
    allowed = min(scenario.expect.deadline, scenario.expect.within)
    for entry in scenario.link:
        if entry.kind == "latency" and entry.size.high >= allowed:
            raise InputError(
                f"{entry.where}: a delay of {entry.size.high:g} s leaves the board no time: "
                f"'deadline' and 'within' allow {allowed:g} s."
            )


def _check_resets(entries: Sequence[LinkEntry]) -> None:
    resets = sorted(
        (entry for entry in entries if entry.kind == "reset"), key=lambda entry: entry.at.low
    )
    for before, entry in pairwise(resets):
        if entry.at.low < before.reach.end:
            raise InputError(f"{entry.where}: this reset can come while the last one is still on.")


def _check_overlaps_with_resets(entries: Sequence[LinkEntry]) -> None:
    near = _overlapping([entry.reach for entry in entries])
    resets = (entry for entry in entries if entry.kind == "reset")
    for reset, entry in ((r, entries[n]) for r in resets for n in near(r.at.low, r.at.high)):
        if entry.at.high < reset.at.low and reset.at.high < entry.at.low + entry.length.low + TICK:
            raise InputError(
                f"{entry.where}: {entry.kind} is still on when the reset comes, which would hide a "
                "board that it had wedged. End it a few windows before the reset."
            )


def _check_ends(cuts: Sequence[LinkEntry], end: float) -> None:
    for entry in cuts:
        if entry.reach.end >= end - TICK:
            raise InputError(
                f"{entry.where}: {entry.kind} can last to the end of the scenario, so a board that "
                "never recovers would not be found out. End it sooner."
            )


def _check_commissioning(entries: Sequence[LinkEntry], truth: Truth, duration: float) -> None:
    for span, stop in truth.until(duration):
        for entry in entries if span.unscored == "commissioning" else ():
            reach = entry.reach
            if (
                span.start - truth.zero < reach.end - TICK
                and reach.start < stop - truth.zero - TICK
            ):
                raise InputError(
                    f"{entry.where}: {entry.kind} can fall into commissioning, "
                    "and the board would miss what it has to learn."
                )
