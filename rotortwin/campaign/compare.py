"""Whether new firmware is worse than old beyond chance.

Runs with one key are paired. If the firmware is the same, a pair that differs is as likely to
favour either, whatever the seeds. So each measure is a sign test, and they share the 5 % risk.
Two searches part at the first step that they disagree on, so that step has a sharper test too.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from scipy.special import betainc, betaln

from rotortwin.campaign.causes import REPLAY
from rotortwin.campaign.curve.changes import CurveChanges
from rotortwin.campaign.outcome import Json
from rotortwin.campaign.plan import CURVE
from rotortwin.campaign.studies import MOST_PROBES
from rotortwin.campaign.trials import TrialResult
from rotortwin.errors import InputError
from rotortwin.scoring.bounds import CONFIDENCE
from rotortwin.scoring.labels import kind_of
from rotortwin.scoring.reasons import Code

Pair = tuple[TrialResult, TrialResult]
Measure = Callable[[TrialResult], float | None]
"""More is worse. None leaves the pair out."""

_MISSED: Measure = lambda f: None if f.caught is None else not f.caught  # noqa: E731
_DELAY: Measure = lambda f: f.delay if f.caught else None  # noqa: E731
_COST_OF_AN_ALARM = 1.0
"""In seconds of alarmed time."""
_OF_FALSE_ALARMS: dict[str, Measure] = {
    "false alarms a run": lambda result: result.false_alarms,
    "alarmed time (s) a run": lambda result: result.alarmed_time + result.time_lost,
}


@dataclass(frozen=True)
class Difference:
    what: str
    pairs: int
    old: float
    new: float
    """The means over the pairs."""
    worse: int
    better: int
    chance: float
    """At most the probability of so many worse pairs from equal firmware, in any of the tests."""

    @property
    def flagged(self) -> bool:
        return self.chance <= 1 - CONFIDENCE


@dataclass(frozen=True)
class Comparison:
    summaries: tuple[Json, Json]
    """The old campaign's and the new one's."""
    differences: list[Difference]
    new_misconduct: list[str]
    left_out: list[str]
    """What the two did not both measure."""
    spans_releases: bool = False
    """One of them was run by release 0.1.0."""
    curves: CurveChanges = field(default_factory=CurveChanges)


def without_replays(results: Mapping[str, TrialResult]) -> dict[str, TrialResult]:
    """They repeat alarms that are counted already."""
    return {key: result for key, result in results.items() if _parts(key)[3] != REPLAY}


def without_curves(results: Mapping[str, TrialResult]) -> dict[str, TrialResult]:
    """A later trip is not a worse one, so those are compared by what they protect."""
    return {key: result for key, result in results.items() if _parts(key)[3] != CURVE}


def on_common_rules(*sides: Mapping[str, TrialResult]) -> tuple[Mapping[str, TrialResult], ...]:
    """Leave resets out if a campaign never counted them, or equal firmware would look worse."""
    if all(result.resets is not None for side in sides for result in side.values()):
        return sides
    return tuple({key: _without_resets(result) for key, result in side.items()} for side in sides)


def _without_resets(result: TrialResult) -> TrialResult:
    if Code.RESETS not in result.rules_broken:
        return result
    kept = {code: text for code, text in result.rules_broken.items() if code != Code.RESETS}
    return replace(result, misconduct=tuple(kept.values()), misconduct_codes=tuple(kept))


def new_misconduct(old: Mapping[str, TrialResult], new: Mapping[str, TrialResult]) -> list[str]:
    """Return each way of breaking a rule that only the new firmware has shown. Once is enough."""
    known = {code for result in old.values() for code in result.rules_broken}
    found: dict[str, list[str]] = {}
    for key in sorted(new):
        for code, sentence in new[key].rules_broken.items():
            if code not in known:
                found.setdefault(code, []).append(f"{sentence} (in {key}")
    return [f"{runs[0]}; {len(runs)} of {len(new)} runs)" for runs in found.values()]


def compare(old: Mapping[str, TrialResult], new: Mapping[str, TrialResult]) -> list[Difference]:
    pairs = [(old[key], new[key]) for key in sorted(old.keys() & new.keys())]
    if not pairs:
        raise InputError("the two campaigns have no run in common. Run one file on both boards.")
    tests = [test for test in _tests(pairs) if any(test[2](old) is not None for old, _ in test[1])]
    found = [*(_test(*test) for test in tests), *_partings(pairs)]
    return [replace(each, chance=min(1, len(found) * each.chance)) for each in found]


def unpaired(old: Mapping[str, TrialResult], new: Mapping[str, TrialResult]) -> list[str]:
    """Return the studies of either campaign that have no run in the other."""
    paired = set(map(_study, old.keys() & new.keys()))
    return sorted(set(map(_study, old.keys() | new.keys())) - paired)


def _parts(key: str) -> tuple[str, str, str, str]:
    """Return the condition, the fault, the severity and the phase of a run's key."""
    condition, fault, severity, name = key.rsplit(" | ", 3)
    return condition, fault, severity, name.split()[0]


def _study(key: str) -> str:
    condition, fault, severity, phase = _parts(key)
    size = severity if phase == "run" else "negative limit" if severity.startswith("-") else "limit"
    return f"{' '.join([fault, *size.split()])} ({condition})"


def _partings(pairs: Sequence[Pair]) -> Iterator[Difference]:
    """Yield, for each search, the step on which the new firmware did worst against the old."""
    searches: dict[str, dict[str, list[Pair]]] = {}
    for pair in pairs:
        *_, severity, phase = _parts(key := pair[0].key)
        if phase == "search":
            searches.setdefault(_study(key), {}).setdefault(severity, []).append(pair)
    for steps in searches.values():
        severity, step = min(steps.items(), key=lambda item: _fisher_chance(item[1]))
        condition, fault, *_ = _parts(step[0][0].key)
        what = f"{'alarmed' if step[0][0].caught is None else 'missed'}, {fault} at {severity}"
        counted = _test(f"{what} ({condition})", step, lambda result: not result.succeeded)
        yield replace(counted, chance=MOST_PROBES * _fisher_chance(step))


def _fisher_chance(pairs: Sequence[Pair]) -> float:
    """Return the chance that so many of all the misses fall to the new firmware's runs."""
    old, new = (sum(not pair[side].succeeded for pair in pairs) for side in (0, 1))
    runs, misses = len(pairs), old + new
    ways = (math.comb(runs, n) * math.comb(runs, misses - n) for n in range(new, misses + 1))
    return sum(ways) / math.comb(2 * runs, misses)


def _tests(pairs: Sequence[Pair]) -> Iterator[tuple[str, Sequence[Pair], Measure]]:
    by_kind: dict[str, list[Pair]] = {}
    for pair in pairs:
        if pair[0].label:
            by_kind.setdefault(kind_of(pair[0].label), []).append(pair)
    if len(by_kind) > 1:
        yield "missed, all faults", pairs, _MISSED
    for kind, some in by_kind.items():
        yield f"missed, {kind}", some, _MISSED
        yield f"delay (s), {kind}", some, _DELAY
    for what, measure in _OF_FALSE_ALARMS.items():
        yield what, pairs, measure
    yield "no answer a run", pairs, lambda result: result.no_answer
    if any(result.misconduct for pair in pairs for result in pair):
        yield "runs that broke a rule", pairs, lambda result: bool(result.misconduct)


def _cost(result: TrialResult) -> float:
    return result.alarmed_time + result.time_lost + _COST_OF_AN_ALARM * result.false_alarms


def _test(what: str, pairs: Sequence[Pair], measure: Measure) -> Difference:
    measured = ((measure(old), measure(new)) for old, new in pairs)
    values = [(old, new) for old, new in measured if old is not None and new is not None]
    changes = [new - old for old, new in values]
    if what in _OF_FALSE_ALARMS:
        # One alarm that never ends is not better than three short ones, though it is fewer.
        costs = (_cost(new) - _cost(old) for old, new in pairs)
        changes = [change for change, cost in zip(changes, costs, strict=True) if change * cost > 0]
    worse, better = sum(change > 0 for change in changes), sum(change < 0 for change in changes)
    adaptive = any(_parts(old.key)[3] != "run" for old, _ in pairs)
    chance = (_sequential_chance if adaptive else _fixed_chance)(worse, better)
    old_mean, new_mean = (
        sum(pair[side] for pair in values) / len(values) if values else math.nan for side in (0, 1)
    )
    return Difference(what, len(values), old_mean, new_mean, worse, better, chance)


def _fixed_chance(worse: int, better: int) -> float:
    """Return the binomial tail of a fair coin."""
    return float(betainc(worse, better + 1, 0.5)) if worse else 1.0


def _sequential_chance(worse: int, better: int) -> float:
    """Return a bound that holds though a search chose its runs by what it had found.

    It is one over the likelihood ratio of a coin whose bias is uniform from a half to one.
    """
    above_a_half = betainc(better + 1, worse + 1, 0.5)
    if not above_a_half:
        return 1.0
    log_ratio = (worse + better + 1) * math.log(2) + betaln(worse + 1, better + 1)
    return math.exp(-max(0.0, log_ratio + math.log(above_a_half)))
