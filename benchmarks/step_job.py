"""One real-time run, which prints the run loop's CPU microseconds for each step.

It uses only names that 0.1.0 has too, so that `benchmarks.step` can run it on either version.
"""

import sys
import time

from rotortwin.api import scenario
from rotortwin.boards.attach import plan_board
from rotortwin.hil.observe import Event, Result
from rotortwin.hil.run import RunOptions, run


def healthy(seconds):
    @scenario(machine="induction-1.1kw", duration=f"{seconds} s")
    def commissioned(rig):
        yield rig.commission(2)

    return commissioned


class Stopwatch:
    """An observer that counts from the run's first step to its result."""

    def __init__(self, clock):
        self._clock, self._began, self.seconds = clock, None, None

    def __call__(self, update):
        if isinstance(update, Event) and self._began is None:
            self._began = self._clock()
        elif isinstance(update, Result):
            self.seconds = self._clock() - self._began


def observe_run(board, clock, seconds, observer):
    with plan_board(board).attach() as attached:
        result = run(healthy(seconds), attached, RunOptions(clock, 1, observers=[observer]))
    assert result.outcome == "pass", result.reasons


if __name__ == "__main__":
    board, seconds, stopwatch = sys.argv[1], int(sys.argv[2]), Stopwatch(time.process_time)
    observe_run(board, "realtime", seconds, stopwatch)
    print(1e3 * stopwatch.seconds / seconds)
