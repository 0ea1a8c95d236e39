"""Finds link faults that would leave a board no way to pass, or test nothing."""

from collections.abc import Sequence
from itertools import pairwise, product

from rotortwin.errors import InputError
from rotortwin.scenarios.link_faults import LinkCue, LinkFault, draw_link_faults
from rotortwin.scenarios.ranges import Range
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.truth import TICK, Truth

Stretch = tuple[float, float, float]
"""When `settle` begins, and the start and the end of the judged time on a sound link."""


def check_link(scenario: Scenario, truth: Truth, seed: int | None) -> None:
    """Raise InputError for this seed's link faults or, given none, for the most awkward ones."""
    _check_latency(scenario)
    cuts = [cue for cue in scenario.link if cue.reach.cuts]
    _check_resets(cuts)
    harmful = [cue for cue in scenario.link if cue.reach.harms]
    _check_commissioning(harmful, truth, scenario.duration)
    judged: dict[str, list[Stretch]] = {}
    for span, length in truth.judgeable(scenario.expect.settle, scenario.duration):
        start = max(span.start, span.steady + scenario.expect.settle) - truth.zero
        names = [f"{fault.label} at {fault.onset - truth.zero:g} s" for fault in span.faults]
        for name in names or ["healthy time"]:
            judged.setdefault(name, []).append((span.steady - truth.zero, start, start + length))
    drawn = None if seed is None else [f for f in draw_link_faults(scenario.link, seed) if f.cuts]
    for name, stretches in judged.items():
        faults = [_nearest(cue, stretches[0][1]) for cue in cuts] if drawn is None else drawn
        if all(_covered(stretch, scenario.expect.settle, faults) for stretch in stretches):
            raise InputError(
                f"{scenario.path}: the link can be down for all that is judged of {name}, so no "
                "board could pass. Move the link fault, or shorten it."
            )
    _check_ends(cuts, scenario.duration - truth.zero)
    _check_overlaps_with_resets(harmful)


def is_down_throughout(times: Range, link: Sequence[LinkCue]) -> bool:
    """Return whether one fault cuts the link at all of these times, whatever is drawn."""
    return any(
        cue.reach.cuts and cue.at.high <= times.low and times.high <= cue.at.low + cue.length.low
        for cue in link
    )


def _nearest(cue: LinkCue, time: float) -> LinkFault:
    return cue.placed(min(max(time, cue.at.low), cue.at.high), cue.length.high)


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
    for cue in scenario.link:
        if cue.kind == "latency" and cue.size.high >= allowed:
            raise InputError(
                f"{cue.where}: a delay of {cue.size.high:g} s leaves the board no time: "
                f"'deadline' and 'within' allow {allowed:g} s."
            )


def _check_resets(cues: Sequence[LinkCue]) -> None:
    resets = sorted((cue for cue in cues if cue.kind == "reset"), key=lambda cue: cue.at.low)
    for before, cue in pairwise(resets):
        if cue.at.low < before.reach.end:
            raise InputError(f"{cue.where}: this reset can come while the last one is still on.")


def _check_overlaps_with_resets(cues: Sequence[LinkCue]) -> None:
    for reset, cue in product([cue for cue in cues if cue.kind == "reset"], cues):
        if cue.at.high < reset.at.low and reset.at.high < cue.at.low + cue.length.low + TICK:
            raise InputError(
                f"{cue.where}: {cue.kind} is still on when the reset comes, which would hide a "
                "board that it had wedged. End it a few windows before the reset."
            )


def _check_ends(cuts: Sequence[LinkCue], end: float) -> None:
    for cue in cuts:
        if cue.reach.end >= end - TICK:
            raise InputError(
                f"{cue.where}: {cue.kind} can last to the end of the scenario, so a board that "
                "never recovers would not be found out. End it sooner."
            )


def _check_commissioning(cues: Sequence[LinkCue], truth: Truth, duration: float) -> None:
    stops = [*(span.start for span in truth.spans[1:]), duration]
    for span, stop in zip(truth.spans, stops, strict=True):
        for cue in cues if span.unscored == "commissioning" else ():
            reach = cue.reach
            if (
                span.start - truth.zero < reach.end - TICK
                and reach.start < stop - truth.zero - TICK
            ):
                raise InputError(
                    f"{cue.where}: {cue.kind} can fall into commissioning, "
                    "and the board would miss what it has to learn."
                )
