"""What a control run, which is a run with its faults left out, adds to the outcome."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rotortwin.scoring.labels import is_alarm
from rotortwin.scoring.reasons import Blame, Code, Reason
from rotortwin.scoring.score import FalseAlarms, Score


@dataclass(frozen=True)
class Control:
    reasons: tuple[Reason, ...]
    false_alarms: FalseAlarms
    alarms: tuple[tuple[float, float], ...]
    """When each alarm arrived, and when a verdict ended it."""
    firmware: tuple[str, str] | None
    """The name and version that the board gave."""

    @property
    def told_reasons(self) -> tuple[Reason, ...]:
        """The reasons, as the run that it belongs to gives them."""
        return tuple(
            Reason(each.code, f"{each} That was in the control run, with no fault.")
            if each.blame is Blame.BOARD
            else each
            for each in self.reasons
        )


def alarms_of(changes: Iterable[tuple[float, str]]) -> tuple[tuple[float, float], ...]:
    """Return the stretches of alarm, given the time and the label of each change of verdict."""
    alarms: list[tuple[float, float]] = []
    for time, label in changes:
        stands = bool(alarms) and math.isinf(alarms[-1][1])
        if is_alarm(label) and not stands:
            alarms.append((time, math.inf))
        elif stands and not is_alarm(label):
            alarms[-1] = (alarms[-1][0], time)
    return tuple(alarms)


def for_a_control_run(
    reasons: Iterable[Reason], is_silent_when_healthy: bool
) -> tuple[Reason, ...]:
    """Leave out the rules that only a run with faults can fairly apply."""
    lifted = {Code.ACCURACY}
    if is_silent_when_healthy:
        lifted |= {Code.NO_ANSWER, Code.STOPPED_ANSWERING}
    return tuple(reason for reason in reasons if reason.code not in lifted)


def with_control(
    reasons: Sequence[Reason], score: Score, control: Control, firmware: tuple[str, str] | None
) -> tuple[Reason, ...]:
    """Return a run's reasons with those of its control run. The board's come first."""
    if control.false_alarms.healthy_time:
        reasons = [each for each in reasons if each.code is not Code.HEALTHY_NOT_JUDGED]
    own = {reason.code for reason in reasons}
    found = [*reasons, *(each for each in control.told_reasons if each.code not in own)]
    if not found:
        found.extend(_alarms_without_fault(score, control)[:1])
    if control.firmware not in (None, firmware):
        found.append(Reason(Code.UNTESTED, "the firmware changed after the control run."))
    return tuple(sorted(found, key=lambda reason: reason.blame is Blame.BENCH))


def _alarms_without_fault(score: Score, control: Control) -> list[Reason]:
    """Where `false_alarms` allows some, a timer must not spend them on the faults."""
    return [
        Reason(
            Code.ALARM_WITHOUT_FAULT,
            f"The alarm that identified {episode.title} was also on in the control run, "
            "with no fault.",
        )
        for episode in score.required
        for start, end in control.alarms
        if episode.delay is not None and start <= episode.onset + episode.allowed_delay
        if end > episode.onset + episode.delay
    ]
