"""What a model's held-out runs prove, in words. No other part of a card claims a rate."""

import math
from collections.abc import Iterable, Mapping, Sequence

from rotortwin.files.units import SHARE, show
from rotortwin.models.evaluation import Evaluation, RunCount
from rotortwin.models.model import ModelSpec
from rotortwin.scoring.bounds import CONFIDENCE, binomial_lower
from rotortwin.scoring.labels import ANY_FAULT, HEALTHY
from rotortwin.system.text import percent

MOST_ALARMED = 0.05
"""A card warns unless it proves a false alarm in at most this share of the runs."""
LEAST_IDENTIFIED = 0.8
"""It warns of a fault identified in a smaller share of runs, or with too few runs to prove it."""
RULE = (
    f"Each bound is exact (Clopper-Pearson), at {show(CONFIDENCE, SHARE)} confidence. It counts "
    "runs, because the windows of one run are alike, and holds only for runs of the test's kind "
    "and length. A fault counts as identified if most of its windows in the run were right."
)

# Their test has always taken one window from each specimen, so older files prove as much.
_ONE_WINDOW_A_RUN = ("amb", "amb-cnn")
_MOST_LISTED = 4


def counts_by_label(spec: ModelSpec, evaluation: Evaluation) -> dict[str, RunCount]:
    """Return the runs of each label that was tested, or nothing if the file does not hold them."""
    counts = evaluation.by_run
    if not counts and spec.method in _ONE_WINDOW_A_RUN:
        rows = enumerate(evaluation.confusion)
        counts = [RunCount(runs=sum(row), right=row[index]) for index, row in rows]
    return {label: n for label, n in zip(spec.labels, counts, strict=False) if n.runs}


def at_least(count: RunCount) -> str:
    """Return the proved share of right runs, rounded down."""
    return f"{_proved_permille(count) / 10:.1f} %"


def headline(spec: ModelSpec, evaluation: Evaluation) -> str:
    counts = counts_by_label(spec, evaluation)
    parts = [
        f"{evaluation.title}: {percent(evaluation.accuracy)} of {evaluation.examples:,} windows "
        "were right."
    ]
    if healthy := counts.pop(HEALTHY, None):
        windows = sum(evaluation.confusion[spec.labels.index(HEALTHY)]) / healthy.runs
        length = "one healthy window" if windows < 1.5 else f"about {windows:.0f} healthy windows"
        parts.append(
            f"{_alarms(healthy)}, which proves at most {_at_most(healthy)} for runs of {length}."
        )
    if counts:
        label, count = min(counts.items(), key=lambda item: _proved_permille(item[1]))
        parts.append(
            f"The least proved fault is `{label}`: identified in {count.right:,} of "
            f"{count.runs:,} runs, which proves at least {at_least(count)}."
        )
    return " ".join(parts)


def warnings(spec: ModelSpec, evaluations: Sequence[Evaluation]) -> list[str]:
    """Return what the reader must know first: where it did badly, or was tested on too little."""
    if not evaluations:
        return ["It is not tested, so nothing is known of its false alarms or of what it finds."]
    tests = [counts_by_label(spec, each) for each in evaluations]
    if not all(tests):
        return [
            "This file counts only windows, and those of one run are alike. So its figures prove "
            "no rate. Train it again to have its runs counted."
        ]
    found = []
    if failed := [index for index, counts in enumerate(tests) if _failures(counts)]:
        worst = max(failed, key=lambda index: _badness(tests[index]))
        where = f' in the test "{evaluations[worst].title}"' if len(tests) > 1 else ""
        others = f", and in {len(failed) - 1} more" if len(failed) > 1 else ""
        found.append(f"It did badly{where}{others}. {' '.join(_failures(tests[worst]))}")
    if gaps := _gaps(spec.labels, tests):
        found.append(f"It was tested on too little. {' '.join(gaps)}")
    return found


def _failures(counts: Mapping[str, RunCount]) -> list[str]:
    found = []
    if (healthy := counts.get(HEALTHY)) and _is_noisy(healthy):
        found.append(f"{_alarms(healthy)}.")
    weak = sorted(
        (count.right / count.runs, f"`{label}` ({count.right:,} of {count.runs:,})")
        for label, count in counts.items()
        if label != HEALTHY and count.right < LEAST_IDENTIFIED * count.runs
    )
    if weak:
        faults = _some(fault for _, fault in weak)
        found.append(f"Under {show(LEAST_IDENTIFIED, SHARE)} of the runs identified {faults}.")
    return found


def _badness(counts: Mapping[str, RunCount]) -> tuple[bool, float]:
    """False alarms outrank misses."""
    is_noisy = HEALTHY in counts and _is_noisy(counts[HEALTHY])
    return is_noisy, max(1 - count.right / count.runs for count in counts.values())


def _gaps(labels: Sequence[str], tests: Sequence[Mapping[str, RunCount]]) -> list[str]:
    found = []
    healthy = [counts[HEALTHY] for counts in tests if HEALTHY in counts]
    if healthy:
        least = min(healthy, key=_proved_permille)
        too_few = least.runs < _runs_to_prove(1 - MOST_ALARMED)
        if _proved(least) < 1 - MOST_ALARMED and (too_few or not _is_noisy(least)):
            found.append(f"False alarms may come in up to {_at_most(least)} of healthy runs.")
    # Beside named faults, `fault` is for what no test holds.
    tested = [label for label in labels if label != ANY_FAULT or len(labels) <= 2]
    runs = {
        label: max((counts[label].runs for counts in tests if label in counts), default=0)
        for label in tested
    }
    if never := [f"`{label}`" for label, count in runs.items() if not count]:
        found.append(f"No run had {_some(never)}.")
    needed = _runs_to_prove(LEAST_IDENTIFIED)
    if few := [f"`{label}`" for label, n in runs.items() if label != HEALTHY and 0 < n < needed]:
        found.append(
            f"Fewer than {needed} runs had {_some(few)}. It takes {needed} to prove "
            f"{show(LEAST_IDENTIFIED, SHARE)}."
        )
    return found


def _is_noisy(healthy: RunCount) -> bool:
    return healthy.runs - healthy.right > MOST_ALARMED * healthy.runs


def _alarms(healthy: RunCount) -> str:
    return f"{healthy.runs - healthy.right:,} of {healthy.runs:,} runs had a false alarm"


def _at_most(healthy: RunCount) -> str:
    return f"{(1000 - _proved_permille(healthy)) / 10:.1f} %"


def _proved(count: RunCount) -> float:
    return binomial_lower(count.right, count.runs)


def _proved_permille(count: RunCount) -> int:
    return math.floor(1000 * _proved(count))


def _runs_to_prove(share: float) -> int:
    """Return how many runs prove this share, if all of them are right."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(share))


def _some(names: Iterable[str]) -> str:
    every = list(names)
    if len(every) <= _MOST_LISTED:
        return ", ".join(every)
    return f"{', '.join(every[: _MOST_LISTED - 1])} and {len(every) - _MOST_LISTED + 1} more"
