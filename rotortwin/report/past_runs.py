"""The runs that a machine has ended, in a list that does not grow with time."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from rotortwin.hil.observe import Result
from rotortwin.scoring.reasons import Code
from rotortwin.store.run_folder import REPORT

MOST_OF_AN_ENDING = 20
"""A run gives way only to later runs that ended as it did, so passes never push a failure out."""
MOST_REASONS = 8
FAILURES = ("fail", "error")
"""The endings that must not be overlooked, the worse first."""


@dataclass(frozen=True)
class Filed:
    """Follows a result, once the run's folder is complete. Writing it may have added a reason."""

    result: Result
    report: Path
    is_temporary: bool = False
    """Its folder is removed when the run leaves the list."""

    @classmethod
    def of(cls, result: Result, folder: Path, is_temporary: bool = False) -> "Filed":
        if is_temporary:  # nobody asked for this folder, so its loss is no error
            reasons = (each for each in result.reasons if each.code is not Code.NOT_STORED)
            result = replace(result, reasons=tuple(reasons))
        return cls(result, folder / REPORT, is_temporary)


@dataclass(frozen=True)
class PastRun:
    number: int
    scenario: str
    seed: int
    ending: str
    reasons: tuple[str, ...]
    reason_count: int
    wall_time: float
    report: Path | None = None
    is_temporary: bool = False


@dataclass(frozen=True)
class PastRuns:
    """A control run is not listed: its reasons are among those of the run that it belongs to."""

    planned: int | None = None
    """How many runs there will be. None under `serve`."""
    runs: tuple[PastRun, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    """By ending, of all the runs, listed or not."""
    is_filed: bool = False
    """The latest run's folder is complete."""

    @property
    def ended(self) -> int:
        return sum(self.counts.values())

    @property
    def is_over(self) -> bool:
        return self.ended == self.planned and self.is_filed

    @property
    def worst(self) -> str | None:
        """The worst of `FAILURES` that a run has ended in."""
        return next((ending for ending in FAILURES if self.counts.get(ending)), None)

    def latest(self, ending: str | None) -> PastRun | None:
        return next((run for run in reversed(self.runs) if run.ending == ending), None)

    def after(self, update: Result | Filed) -> "PastRuns":
        if isinstance(update, Result):
            return self if update.info.is_control else self._with(_past(update, self.ended + 1))
        if not self.runs:
            return self
        last = self.runs[-1]
        counts = {**self.counts, last.ending: self.counts[last.ending] - 1}
        run = _past(update.result, last.number)
        run = replace(run, report=update.report, is_temporary=update.is_temporary)
        return replace(replace(self, runs=self.runs[:-1], counts=counts)._with(run), is_filed=True)

    def _with(self, run: PastRun) -> "PastRuns":
        alike = [each for each in self.runs if each.ending == run.ending]
        kept = (each for each in self.runs if each not in alike[: 1 - MOST_OF_AN_ENDING])
        counts = {**self.counts, run.ending: self.counts.get(run.ending, 0) + 1}
        return PastRuns(self.planned, (*kept, run), counts)


def _past(result: Result, number: int) -> PastRun:
    info, reasons = result.info, result.reasons
    first = tuple(map(str, reasons[:MOST_REASONS]))
    return PastRun(
        number, info.scenario, info.seed, result.ending, first, len(reasons), time.time()
    )
