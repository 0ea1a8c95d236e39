"""Whether the host, and not the board, may have decided the outcome."""

from collections.abc import Sequence
from functools import partial

from rotortwin.scoring.progress import RunProgress
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.rules import failures
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.truth import TICK

_ADVICE = "Close other programs, or use the lockstep clock."
_STARVED = Reason(
    Code.STARVED,
    f"the virtual board got too little of the processor's time, and missed verdicts. {_ADVICE}",
)
_LONG_STALL = 0.1
"""No watchdog on a stream of samples is quicker."""
_OF_MISSING_VERDICTS = {
    *(Code.NO_ANSWER, Code.STOPPED_ANSWERING, Code.SLOW_RECOVERY, Code.NO_RECOVERY),
    *(Code.NOT_DETECTED, Code.NOT_IDENTIFIED, Code.IDENTIFIED_LATE, Code.ACCURACY),
    *(Code.NOT_TRIPPED, Code.TRIPPED_LATE),
}
# A late plain verdict is scored on samples that it never saw.
_OF_MISPLACED_VERDICTS = {*_OF_MISSING_VERDICTS, Code.FALSE_ALARMS, Code.MISNAMED_DECOY}


def excuse_for(
    reasons: Sequence[Reason], scorer: Scorer, progress: RunProgress, finished: bool
) -> tuple[list[Reason], Reason | None]:
    """Return the board's failures that the host cannot have caused, and its error for the rest."""
    if explained := _explained_by_starvation(scorer, progress):
        certain = [reason for reason in reasons if reason.code not in explained]
        if len(certain) < len(reasons):
            return certain, _STARVED
    link, timing, windows = progress.link, progress.timing, scorer.score().windows
    failures_if = partial(failures, scorer, progress.total_samples, finished)
    scored = set(failures_if())
    others = [reason for reason in reasons if reason not in scored]
    # A board with no right verdict at all may have made the host late itself, by a flood.
    upset = timing.stalls or not link.acknowledged or link.frames_lost > link.frames_destroyed
    missed = windows.correct and scorer.after_stalls.no_answer and upset
    if scored and missed and not failures_if(excuse_stalls=True):
        cause = "the board missed verdicts just after the host had stalled, and may otherwise have"
        return others, Reason(Code.HOST_LATE, f"{cause} met the scenario. {_ADVICE}")
    # A plain verdict cannot show that it waited for a late host.
    lost = progress.starved + (0 if link.acknowledged else timing.longest_catch_up)
    if scored and lost and not others and not failures_if(extra_time=lost):
        cause = "the board acted too late, by less than the host once held it up."
        return [], Reason(Code.HOST_LATE, f"{cause} {_ADVICE}")
    return list(reasons), None


def resets_in_doubt(scorer: Scorer, progress: RunProgress) -> int:
    """Return how many resets may be a watchdog's answer to a stall of the host."""
    return scorer.resets_after_stalls if (progress.timing.max_lateness or 0) > _LONG_STALL else 0


def helped_by_pauses(scorer: Scorer, progress: RunProgress) -> Reason | None:
    """A board computes on while machine time stands still. Return why it may owe its pass to it."""
    score, expect = scorer.score(), scorer.expect
    if not progress.timing.stalls:
        return None
    alone = [tracker.score(True, scorer.truth.zero) for tracker in scorer.unmasked.values()]
    late = [
        f"{episode.title} might have been identified too late"
        for episode in (*score.required, *alone)
        if episode.in_time and (episode.delay or 0) + episode.paused > episode.allowed_delay + TICK
    ]
    missing = score.windows.no_answer + scorer.timely_by_pauses
    if scorer.timely_by_pauses and missing > expect.no_answer * score.windows.due + TICK:
        late.append(f"{scorer.timely_by_pauses} verdicts might have missed their deadline")
    if not late:
        return None
    cause = f"the host stalled while the board was at work. Without that pause, {late[0]}."
    return Reason(Code.HOST_LATE, f"{cause} {_ADVICE}")


def _explained_by_starvation(scorer: Scorer, progress: RunProgress) -> set[Code]:
    if not progress.link.acknowledged:
        return _OF_MISPLACED_VERDICTS if progress.starved > scorer.answers.latency / 2 else set()
    windows = scorer.score().windows
    missing = windows.no_answer > windows.abstained or progress.gave_up_at is not None
    is_starved = missing and progress.starved > scorer.expect.deadline / 2
    return _OF_MISSING_VERDICTS if is_starved else set()
