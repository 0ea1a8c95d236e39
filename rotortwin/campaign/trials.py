"""Runs one trial against a board, and keeps what a campaign needs of its result."""

import atexit
import threading
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from rotortwin.boards.attach import BoardPlan, plan_board
from rotortwin.campaign.nuisance import time_lost, verdict_period, with_nuisance_trips
from rotortwin.campaign.plan import Trial
from rotortwin.errors import BenchError
from rotortwin.hil.link.board import Board
from rotortwin.hil.observe import Clock, Result
from rotortwin.hil.run import RunOptions, describe, run
from rotortwin.scoring.reasons import Blame, Code, Reason
from rotortwin.store.format1 import misconduct_of

_MOST_SILENCE = 0.05
"""Of the verdicts of a run that counts as quiet."""
_MISSED_TRIP = {Code.TRIPPED_EARLY, Code.TRIPPED_LATE, Code.NOT_TRIPPED, Code.UNTESTED}
_NO_MISCONDUCT = {
    # A campaign measures these over all its runs.
    *(Code.NOT_DETECTED, Code.NOT_IDENTIFIED, Code.IDENTIFIED_LATE),
    *(Code.ACCURACY, Code.FALSE_ALARMS, Code.NO_ANSWER),
    *_MISSED_TRIP,
    # A fault may come before a long window has passed. The healthy runs test that board's quiet.
    Code.HEALTHY_NOT_JUDGED,
}


@dataclass(frozen=True)
class TrialResult:
    key: str
    seed: int
    firmware: str
    caught: bool | None
    """Identified within the allowed time. None for a healthy run."""
    label: str | None
    severity: float | None
    delay: float | None
    false_alarms: int
    """Nuisance trips among them."""
    healthy_time: float
    alarmed_time: float
    due: int
    no_answer: int
    misconduct: tuple[str, ...]
    """The reasons that fail a campaign even once."""
    misconduct_codes: tuple[str, ...] = ()
    resets: int | None = None
    """Release 0.1.0 did not count them."""
    alarms: tuple[tuple[float, float, str], ...] = ()
    """As `FalseAlarms.spans`."""
    episodes: tuple[tuple[str, float | None, float | None], ...] = ()
    """If it has several: each one's label, severity, and delay if it was caught."""
    nuisance_trips: int = 0
    time_lost: float = 0.0
    """The healthy time that they kept from being shown. It counts as alarmed."""
    tripped_after: float | None = None
    """The seconds for which its fault had been fed at the first trip."""
    trip_doubt: float = 0.0
    """How much later that may have been: in lockstep, only the board's word places a trip."""
    unexamined: bool = False
    """A trip kept a fault from being played, or came too near to its limit to tell."""

    @property
    def succeeded(self) -> bool:
        """Its faults were caught or, if it has none, the board answered and raised no alarm."""
        if self.caught is not None:
            return self.caught
        return (
            self.healthy_time > 0
            and not self.false_alarms
            and self.no_answer <= _MOST_SILENCE * self.due
        )

    def by_episode(self) -> "list[TrialResult]":
        if not self.episodes:
            return [] if self.caught is None else [self]
        return [
            replace(self, label=label, severity=severity, delay=delay, caught=delay is not None)
            for label, severity, delay in self.episodes
        ]

    @property
    def rules_broken(self) -> dict[str, str]:
        """Each of `misconduct`, by its code."""
        codes = self.misconduct_codes or [misconduct_of(each).code for each in self.misconduct]
        return dict(zip(codes, self.misconduct, strict=False))

    @classmethod
    def of(cls, trial: Trial, result: Result) -> "TrialResult":
        score, identity = result.score, result.info.identity
        sought = [each for each in score.episodes if not each.role]
        episode = sought[0] if sought else None
        several = [(e.label, e.severity, e.delay if e.in_time else None) for e in sought]
        firmware = f"{identity.name} {identity.firmware}" if identity else ""
        measured = _NO_MISCONDUCT | ({Code.NUISANCE_TRIP} if trial.beyond_the_site else set())
        broken = [each for each in result.reasons if each.code not in measured]
        codes, alarms = {each.code for each in result.reasons}, with_nuisance_trips(result)
        caught = all(each.in_time for each in sought) and not codes & _MISSED_TRIP
        tripped_after = episode.tripped_after if episode else None
        is_placed = tripped_after is not None and result.info.clock == "lockstep"
        return cls(
            key=trial.key,
            seed=trial.seed,
            # A plain board has no identity, and is named after its file.
            firmware="plain protocol" if result.info.board.plain else firmware,
            caught=caught if episode else None,
            label=episode.label if episode else None,
            severity=episode.severity if episode else None,
            delay=episode.delay if episode else None,
            false_alarms=alarms.count,
            healthy_time=round(alarms.healthy_time, 6),
            alarmed_time=round(alarms.alarmed_time, 6),
            due=score.windows.due,
            no_answer=score.windows.no_answer,
            misconduct=tuple(map(str, broken)),
            misconduct_codes=tuple(each.code.value for each in broken),
            resets=result.link.resets,
            alarms=alarms.spans,
            episodes=tuple(several) if len(several) > 1 else (),
            nuisance_trips=score.trip_counts.get("nuisance", 0),
            time_lost=round(time_lost(trial, result), 6),
            tripped_after=tripped_after,
            trip_doubt=verdict_period(result) if is_placed else 0.0,
            unexamined=Code.UNTESTED in codes,
        )


def _is_bench_error(reason: Reason, result: Result) -> bool:
    """What the board's own trip left unexamined counts as missed."""
    is_left_by_a_trip = reason.code is Code.UNTESTED and bool(result.score.trips)
    return reason.blame is Blame.BENCH and not is_left_by_a_trip


@dataclass(frozen=True)
class TrialRunner:
    """A board, as a worker finds it."""

    board: str
    baud: int | None
    clock: Clock
    folder: Path
    """Where the campaign was started, since a worker may start elsewhere."""
    fingerprint: str = ""
    """A cluster's worker outlives a campaign, and must not keep a model that has since changed."""
    gateway: tuple[str, float] | None = None
    """For an OPC UA client: what `BoardPlan.at` takes."""

    def __call__(self, trial: Trial) -> TrialResult:
        """Raises BenchError if the run says nothing of the board."""
        with ExitStack() as stack:
            board = self._attach(stack)
            info = describe(trial.scenario, board, self.clock, trial.seed)  # checked as it was read
            result = run(trial.scenario, board, RunOptions(self.clock), info)
        # Not the outcome: that is `fail` if the board had failed before the bench did.
        errors = [reason for reason in result.reasons if _is_bench_error(reason, result)]
        if errors or result.timing.steps < trial.scenario.steps:
            _kept.let_go()
        if errors:
            raise BenchError(f"{self.board}: {errors[0]} (in {trial.key})")
        return TrialResult.of(trial, result)

    def _attach(self, this_run: ExitStack) -> Board:
        if _kept.runner != self:
            _kept.let_go()
            folder = self.folder if self.folder.is_dir() else Path()
            plan = plan_board(self.board, self.baud, folder)
            _kept.plan, _kept.runner = plan.at(*self.gateway) if self.gateway else plan, self
        # The others are kept, since they take longer to start than a run lasts.
        if not _kept.plan.board.forgets_at_the_start:
            return this_run.enter_context(_kept.plan.attach())
        _kept.board = _kept.board or _kept.stack.enter_context(_kept.plan.attach())
        return _kept.board


class _Kept(threading.local):
    """The virtual board of this worker. It ends with the worker."""

    plan: BoardPlan

    def __init__(self) -> None:
        self.stack = ExitStack()
        atexit.register(self.stack.close)  # the collector would close its parts in any order
        self.runner: TrialRunner | None = None
        self.board: Board | None = None

    def let_go(self) -> None:
        self.stack.close()
        self.board = None


_kept = _Kept()
