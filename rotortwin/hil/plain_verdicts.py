"""Makes verdicts of a plain board's words, and finds out whether a silent one still runs."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice, takewhile

from rotortwin.hil.link.link import Link
from rotortwin.hil.observe import RunInfo
from rotortwin.hil.pacing import STEP
from rotortwin.scoring.labels import HEALTHY, is_alarm
from rotortwin.scoring.plain import SIGN_OF_LIFE
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.timing import Lateness
from rotortwin.scoring.truth import Span
from rotortwin.scoring.windows import Verdict

Frames = list[bytes]
"""Those of one step."""

_WINDOWS_A_STEP = 10
_LONGEST_PROBE = 10_000
_WHOLE_CYCLES = 100
"""Steps that hold whole cycles of either mains, so that they can be repeated with no jump."""


class PlainVerdicts:
    def __init__(self, info: RunInfo, link: Link, scorer: Scorer, lateness: Lateness) -> None:
        assert info.board.plain
        self.locked_up_at: float | None = None
        """When the board last spoke, if it was then shown to have hung."""
        self.untested: Reason | None = None
        self._plain, self._link, self._lateness = info.board.plain, link, lateness
        self._grid, self._answers, self._zero = scorer.grid, scorer.answers, scorer.truth.zero
        self._answers.most_at_once = _WINDOWS_A_STEP
        self._latches = info.board.latches
        # Paced by its answers, a board may have finished its window anywhere in the last period.
        self._least_latency = self._grid.period / self._grid.rate * (info.clock == "lockstep")
        self._label: str | None = None
        self._heard_at = 0.0
        self._words = 0
        self._probing = False
        """The scenario is over, and whatever the board says only shows that it lives."""
        lead = math.ceil((self._plain.window + self._plain.latency + info.expect.within) / STEP)
        release = self._plain.window + info.expect.settle
        self._least_probe = max(_LONGEST_PROBE, math.ceil(release / STEP))
        self._recent: deque[Frames] = deque(maxlen=min(lead, _LONGEST_PROBE))
        self._alarming: list[Frames] = []
        self._calm: deque[Frames] = deque(maxlen=_LONGEST_PROBE)
        self._was_commissioning = False

    @property
    def _latency(self) -> float:
        """Late samples go out in a rush, and the board is not to blame for its lag."""
        return max(self._plain.latency + self._lateness.longest_catch_up, self._least_latency)

    def remember(self, frames: Frames, span: Span) -> None:
        commissioning = span.unscored == "commissioning"
        has_a_command = commissioning != self._was_commissioning
        self._was_commissioning = commissioning
        if not self._plain.on_change or has_a_command:
            return
        if span.label == HEALTHY and span.unscored != "start-up" and not is_alarm(self._label):
            self._calm.append(frames)
        if not commissioning:
            self._recent.append(frames)
            if is_alarm(self._label) and len(self._alarming) < 2 * _LONGEST_PROBE:
                self._alarming.append(frames)

    def verdict(self, label: str | None, sent: int, arrival: float, paused: float) -> Verdict:
        self._words, self._heard_at = self._words + 1, arrival
        if self._probing or not label:
            label = SIGN_OF_LIFE
        else:
            if is_alarm(label) and not is_alarm(self._label):
                self._alarming = list(self._recent)
            self._label = label
        first = sent - self._grid.window - math.floor(self._latency * self._grid.rate)
        return Verdict(first, sent, label, arrival, paused=paused)

    def closing_steps(self) -> Iterator[Frames]:
        """Wait for the last word, and then make a living board speak if its silence is in doubt.

        That takes the samples of its last alarm or, if it is in alarm, healthy ones. Any samples
        will do for one with an `alive` word.
        """
        words, alive = self._words, self._plain.alive
        yield from self._last_wait
        if self._answers.in_doubt:
            steps = self._repeated(self._alarming or self._recent) if alive else self._alarming
            yield from self._probe(steps, lambda: self._answers.in_doubt)
            if alive and self._answers.in_doubt:
                self.locked_up_at = self._heard_at - self._zero
        elif self._plain.on_change and is_alarm(self._label) and self._words == words:
            yield from self._probe_an_alarm()

    def _probe_an_alarm(self) -> Iterator[Frames]:
        words, alive = self._words, self._plain.alive
        if self._latches and not alive:
            return  # it has nothing more to say until a reset
        calm = list(self._calm)[len(self._calm) % _WHOLE_CYCLES :]
        if steps := self._repeated(calm or (self._recent if alive else ())):
            yield from self._probe(steps, lambda: self._words == words)
            self.locked_up_at = self._heard_at - self._zero if self._words == words else None
        else:
            self.untested = Reason(
                Code.UNTESTED,
                "the run had no healthy samples to end the board's alarm with, so nothing showed "
                "that it still ran. Begin the scenario healthy, or give the board an 'alive' word.",
            )

    def _probe(self, steps: list[Frames], in_doubt: Callable[[], bool]) -> Iterator[Frames]:
        self._probing = True
        return takewhile(lambda _: in_doubt(), steps + self._last_wait if steps else [])

    @property
    def _last_wait(self) -> list[Frames]:
        return [[]] * math.ceil((self._latency + self._grid.period / self._grid.rate) / STEP)

    def notes(self, finished: bool) -> Iterator[str]:
        counts = self._link.counts()
        yield (
            "The board speaks a plain protocol. Its window and latency are as its file says, and "
            "lost samples, damaged bytes and compute time are not known."
        )
        if not self._link.connection.bytes_read:
            yield "Nothing at all came from the board. Check the port and the firmware."
        elif self._label is None and (counts.other_replies or counts.stray_bytes):
            yield (
                "Nothing that the board said was a verdict. Compare its log with its 'labels', "
                "and check the baud rate."
            )
        if counts.echoes:
            yield "The board echoes its input, which was not taken for verdicts."
        if not self._plain.ready:
            yield "The board has no ready word, so a reset would not have been seen."
        if self._plain.on_change:
            yield "The board reports on change: a hang that it woke from would not show."
        if finished and self._answers.in_doubt:
            yield (
                "After its last word its silence was no answer, since nothing showed that it "
                "still ran. That takes an alarm that it will raise again, or an 'alive' word."
            )
        if self.locked_up_at is not None and is_alarm(self._label):
            yield (
                f"After the run the board got {self._least_probe * STEP:g} s of healthy samples, "
                "and its alarm did not end. If it is meant to hold an alarm, lengthen 'settle', "
                "or write 'latches: true' in its file."
            )

    def _repeated(self, steps: Sequence[Frames]) -> list[Frames]:
        return list(islice(cycle(steps), max(len(steps), self._least_probe)))
