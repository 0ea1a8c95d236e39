"""Hands a campaign's trials to the boards as they come free."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

from rotortwin.campaign.plan import Campaign, Soak, Trial
from rotortwin.campaign.studies import OutOfTime, StudyResult, runs_expected, steps_of
from rotortwin.campaign.trial_log import TrialLog
from rotortwin.campaign.trials import TrialResult
from rotortwin.errors import BenchError
from rotortwin.system.progress import OnProgress, quiet

BoardSlot = Callable[[Trial], TrialResult]
"""Takes one trial at a time."""

_POLL = 0.1
_HEALTHY_CLAIM = 2
"""Healthy runs of one length get as much of a budget as this many searches."""


class _StudyState:
    """A study, and the batch that it waits for."""

    def __init__(self, campaign: Campaign, index: int, seed: int) -> None:
        self.steps = steps_of(campaign, campaign.studies[index], seed)
        self.expected = runs_expected(campaign, campaign.studies[index])
        self.answer: StudyResult | None = None
        self.batch: list[Trial] = []
        self.waiting: deque[Trial] = deque()
        self.outstanding = 0
        self.done = 0
        self.seconds = 0.0
        """Of machine time in the runs that it has begun, weighed by its claim on a budget."""
        self.weight = 1 / _HEALTHY_CLAIM if isinstance(campaign.studies[index], Soak) else 1.0

    def go_on(self, known: dict[str, TrialResult]) -> list[Trial]:
        """Take the batch's results, and return the next trials that have not been run before."""
        try:
            while not (missing := [trial for trial in self.batch if trial.key not in known]):
                results = [known[trial.key] for trial in self.batch]
                self.batch = self.steps.send(results) if results else next(self.steps)
                self.done += sum(trial.key in known for trial in self.batch)
        except StopIteration as finished:
            self.answer, missing = finished.value, []
        self.outstanding, self.waiting = len(missing), deque(missing)
        return missing

    def cut_short(self, known: dict[str, TrialResult]) -> None:
        try:
            self.steps.throw(OutOfTime([known[t.key] for t in self.batch if t.key in known]))
        except StopIteration as finished:
            self.answer = finished.value

    @property
    def total(self) -> int:
        return self.done if self.answer else max(self.expected, self.done + self.outstanding + 1)


def is_complete(campaign: Campaign, seed: int, known: dict[str, TrialResult]) -> bool:
    studies = (_StudyState(campaign, index, seed) for index in range(len(campaign.studies)))
    return not any(study.go_on(known) for study in studies)


def schedule(
    campaign: Campaign,
    seed: int,
    executor: Executor,
    slots: Sequence[BoardSlot],
    log: TrialLog,
    stop: threading.Event,
    progress: OnProgress = quiet,
    deadline: float = math.inf,
) -> list[StudyResult]:
    """Return each study's answer. After an error or a `stop`, the runs in hand are still kept.

    The studies share the time evenly. No run begins that would end after `deadline`, a time of
    `time.monotonic`, and the studies that are then unfinished answer with what they have.
    """
    studies = [_StudyState(campaign, index, seed) for index in range(len(campaign.studies))]
    for study in studies:
        study.go_on(log.results)
    free, began, played = list(slots), time.monotonic(), 0.0
    running: dict[Future[TrialResult], tuple[_StudyState, Trial, BoardSlot]] = {}
    error: BenchError | None = None

    def next_study() -> _StudyState | None:
        if error or stop.is_set():
            return None
        now, in_hand = time.monotonic(), sum(t.scenario.duration for _, t, _ in running.values())
        # Until a run has shown the board's pace, take it for real time.
        pace = (now - began) / played if played else 1.0
        room = (deadline - now) / max(pace, 1e-9) - in_hand
        ready = (s for s in studies if s.waiting and s.waiting[0].scenario.duration < room)
        if not played and not running and now < deadline:
            waiting = (study for study in studies if study.waiting)
            return min(waiting, key=lambda study: study.waiting[0].scenario.duration, default=None)
        return min(ready, key=lambda study: study.seconds, default=None)

    while True:
        while free and (chosen := next_study()):
            trial, slot = chosen.waiting.popleft(), free.pop()
            chosen.seconds += chosen.weight * trial.scenario.duration
            running[executor.submit(slot, trial)] = chosen, trial, slot
        if not running:
            break
        for future in wait(running, _POLL, FIRST_COMPLETED).done:
            study, trial, slot = running.pop(future)
            free.append(slot)
            try:
                log.add(trial, future.result())
            except BenchError as raised:
                error = error or raised
                continue
            played += trial.scenario.duration
            study.done, study.outstanding = study.done + 1, study.outstanding - 1
            if not study.outstanding:
                study.go_on(log.results)
            done = sum(s.done for s in studies) / sum(s.total for s in studies)
            progress("Runs", min(max(done, (time.monotonic() - began) / (deadline - began)), 1))
    unfinished = [study for study in studies if not study.answer]
    if unfinished and (error or stop.is_set()):
        cause = error or "the campaign was interrupted."
        raise BenchError(f"{cause}\n{len(log.results)} runs are kept. The same command goes on.")
    for study in unfinished:
        study.cut_short(log.results)
    return [study.answer for study in studies if study.answer]
