"""A model's answers on data that it was not trained on, counted by window and by run."""

from collections.abc import Mapping, Sequence, Sized
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict

from rotortwin.scoring.labels import HEALTHY, kind_of

Bands = Mapping[str, tuple[str, Sequence[float]]]
"""By kind of fault, the unit of its severity and the edges of its bands."""


class Record(BaseModel):
    """A part of a card. Later releases may add keys, so unknown ones are ignored."""

    model_config = ConfigDict(frozen=True)


class SeverityBand(Record):
    """The examples of one kind of fault whose severity, less its sign, lies in (low, high]."""

    kind: str
    unit: str
    low: float
    high: float
    examples: int
    correct: int


class RunCount(Record):
    """The runs that had one label. They are independent trials, which their windows are not."""

    runs: int
    right: int
    """Healthy time is right with no false alarm, and a fault if most of its windows name it."""


class Evaluation(Record):
    title: str
    confusion: list[list[int]]
    """Windows: a row per actual label, a column per predicted one, in the spec's order."""
    by_severity: list[SeverityBand] = []
    by_run: list[RunCount] = []
    """For each label. Older files lack it."""

    @property
    def examples(self) -> int:
        return int(np.sum(self.confusion))

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.examples)

    @property
    def recalls(self) -> dict[int, float]:
        """The share of each label's examples that were named right, by the label's index."""
        return {i: row[i] / sum(row) for i, row in enumerate(self.confusion) if sum(row)}


def run_numbers(runs: Sequence[Sized]) -> NDArray[np.intp]:
    """Return the run of each window, given each run's windows."""
    return np.repeat(np.arange(len(runs)), [len(run) for run in runs])


def evaluate(
    title: str,
    labels: Sequence[str],
    actual: ArrayLike,
    predicted: ArrayLike,
    severities: ArrayLike | None = None,
    bands: Bands | None = None,
    truth: Sequence[str] = (),
    *,
    runs: ArrayLike,
    alarmed: ArrayLike | None = None,
) -> Evaluation:
    """Count the answers, which are indices into `labels`. `runs` numbers each one's run.

    The bands go by each example's `truth`, where `labels` have no name for its kind of fault.
    `alarmed` lists the runs with a false alarm, where a board's are not just its wrong windows.
    """
    actual, predicted, runs = np.asarray(actual), np.asarray(predicted), np.asarray(runs)
    right = actual == predicted
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, (actual, predicted), 1)
    kinds = np.array([kind_of(label) for label in truth or np.array(labels)[actual]])
    by_severity = []
    for kind, (unit, edges) in (bands or {}).items():
        size = np.abs(np.asarray(severities, float))
        for low, high in pairwise(edges):
            inside = (kinds == kind) & (low < size) & (size <= high)
            examples, correct = int(inside.sum()), int(np.sum(inside & right))
            by_severity.append(
                SeverityBand(
                    kind=kind, unit=unit, low=low, high=high, examples=examples, correct=correct
                )
            )
    unalarmed = right if alarmed is None else ~np.isin(runs, alarmed)
    by_run = []
    for index, label in enumerate(labels):
        rows = actual == index
        shares = _shares_by_run(runs[rows], (unalarmed if label == HEALTHY else right)[rows])
        passed = shares == 1 if label == HEALTHY else shares > 0.5
        by_run.append(RunCount(runs=len(shares), right=int(passed.sum())))
    return Evaluation(
        title=title, confusion=confusion.tolist(), by_severity=by_severity, by_run=by_run
    )


def _shares_by_run(runs: NDArray[Any], right: NDArray[np.bool_]) -> NDArray[Any]:
    _, run, windows = np.unique(runs, return_inverse=True, return_counts=True)
    return np.bincount(run, right) / windows
