"""What a service that starts again in the middle of a run must be told of one machine."""

import shutil
from collections import defaultdict, deque
from functools import partial
from itertools import chain, count

from rotortwin.hil.observe import Event, Result, RunInfo
from rotortwin.report.past_runs import Filed, PastRuns
from rotortwin.report.state import CHANGES_KEPT
from rotortwin.scoring.score import EpisodeScore
from rotortwin.service.messages import Earlier, NextRun, Steerable, Told


class Recap:
    """It lives in the run's process, so `take` does next to nothing while a run goes on."""

    def __init__(self) -> None:
        self._past = PastRuns()
        self._context: list[Told] = []
        self._events: dict[str, deque[tuple[int, Event]]]
        self._events = defaultdict(partial(deque, maxlen=CHANGES_KEPT))
        """By kind, so that a restless verdict cannot push out the truth."""
        self._order = count()

    def take(self, message: Told) -> None:
        match message:
            case Event():
                self._events[message.kind].append((next(self._order), message))
            case Steerable() | NextRun() | RunInfo() | EpisodeScore():
                self._context.append(message)
            case PastRuns():
                self._past = message
            case Result() | Filed():
                self._context.clear()
                self._events.clear()
                self._list(self._past.after(message))

    def messages(self) -> list[Told]:
        events = tuple(event for _, event in sorted(chain(*self._events.values())))
        return [self._past, *self._context, Earlier(events)]

    def _list(self, past: PastRuns) -> None:
        for run in self._past.runs:
            if run.is_temporary and run.report and run not in past.runs:
                shutil.rmtree(run.report.parent, ignore_errors=True)
        self._past = past
