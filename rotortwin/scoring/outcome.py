"""Decides a run's outcome, for a live run and a stored one alike. Nothing else does."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

from rotortwin.scoring.host import excuse_for, helped_by_pauses, resets_in_doubt
from rotortwin.scoring.progress import RunProgress
from rotortwin.scoring.reasons import Blame, Code, Reason
from rotortwin.scoring.rules import failures
from rotortwin.scoring.score import Score
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.trip_rules import burnt_by_reclosing
from rotortwin.scoring.untested import touchdown_in_commissioning, untested

Outcome = Literal["pass", "fail", "error"]


class Disruption(Protocol):
    """A link fault, in the scenario's time."""

    @property
    def label(self) -> str: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


def outcome_of(reasons: Iterable[Reason]) -> Outcome:
    """A failure that is already certain outranks an error."""
    blamed = {reason.blame for reason in reasons}
    return "fail" if Blame.BOARD in blamed else "error" if blamed else "pass"


def decide(
    scorer: Scorer, progress: RunProgress, disruptions: Sequence[Disruption] = ()
) -> tuple[Reason, ...]:
    """Score what is left, and return the board's failures and then the bench's error, if any."""
    total, error, link = progress.total_samples, progress.error, progress.link
    scorer.advance(progress.samples_sent, progress.now)
    finished = error is None or (progress.samples_sent == total and not scorer.owed(total))
    if finished:
        scorer.finish(total)
        error = error or untested(scorer, total) or untested_recovery(scorer, disruptions)
    if touchdown := touchdown_in_commissioning(scorer):
        return (*progress.violations, touchdown)
    stopped = _stopped(scorer, progress, finished)
    resets = _resets(scorer, progress, disruptions)
    found = [*stopped, *progress.violations, *resets, *failures(scorer, total, finished)]
    found.extend(burnt_by_reclosing(scorer, progress.hottest))
    reasons, doubt = excuse_for(found, scorer, progress, finished)
    incomplete = not link.acknowledged or scorer.score().windows.no_answer or stopped
    if reasons and incomplete and progress.second_reader:
        return (progress.second_reader,)
    error = error or doubt or (None if reasons else helped_by_pauses(scorer, progress))
    return (*reasons, error) if error else tuple(reasons)


def certain_so_far(
    scorer: Scorer, score: Score, progress: RunProgress, disruptions: Sequence[Disruption] = ()
) -> tuple[Reason, ...]:
    """Return the reasons that no rest of the run could lift. It scores nothing itself.

    The run will not pass if there is one, though `decide` may yet blame the host for it.
    """
    if touchdown := touchdown_in_commissioning(scorer):
        return (*progress.violations, touchdown)
    found = failures(scorer, progress.total_samples, finished=False, score=score)
    errors = [progress.error] if progress.error else []
    return (*progress.violations, *_resets(scorer, progress, disruptions), *found, *errors)


def _stopped(scorer: Scorer, progress: RunProgress, finished: bool) -> list[Reason]:
    at, silent = progress.gave_up_at, scorer.silence.for_good
    abstains = at is None and silent is not None and scorer.silence.abstains
    silent = scorer.halt.for_good if silent is None else silent
    if at is None and finished and silent is not None and not scorer.recovery.missed:
        at = silent - scorer.truth.zero
    cause = f"The board stopped answering at {at or 0:g} s."
    if abstains:
        cause = f"The board said 'unknown' from {at or 0:g} s to the end, and gave no verdict."
    return [] if at is None else [Reason(Code.STOPPED_ANSWERING, cause)]


def _resets(
    scorer: Scorer, progress: RunProgress, disruptions: Sequence[Disruption]
) -> list[Reason]:
    own = progress.link.resets - sum(fault.label == "reset" for fault in disruptions)
    if own <= (allowed := scorer.expect.resets):
        return []
    if own - resets_in_doubt(scorer, progress) <= allowed:
        cause = "the board reset just after the host had stalled, as a watchdog would make it."
        return [Reason(Code.HOST_LATE, cause)]
    cause = f"{own} that the scenario did not cause, and {allowed} allowed."
    return [Reason(Code.RESETS, f"resets: {cause}")]


def untested_recovery(scorer: Scorer, disruptions: Sequence[Disruption]) -> Reason | None:
    """Return why a board that never recovers could have gone unnoticed."""
    zero = scorer.truth.zero
    for fault in disruptions:
        if scorer.recovery.never_shown(fault.start + zero, fault.end + zero):
            return Reason(
                Code.UNTESTED,
                f"{fault.label} at {fault.start:g} s left no window after it in which a verdict "
                "was due, so the board's recovery was not tested. Move it earlier.",
            )
    return None
