"""How late the steps of a real-time run began."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate

LATE = 1e-3
"""A step counts as late beyond this many seconds."""
LONGEST_CATCH_UP = 0.02
"""A step that is later than this is a stall, through which machine time pauses."""

# Two significant digits from 1 µs to 1 s, so that memory does not grow with the run.
EDGES = tuple(float(f"{digits}e{power}") for power in range(-7, -1) for digits in range(10, 100))


@dataclass(frozen=True)
class Timing:
    """All but `steps` is None or empty in lockstep, which has no deadlines."""

    steps: int = 0
    late_steps: int | None = None
    max_lateness: float | None = None
    total_lateness: float | None = None
    histogram: tuple[int, ...] = ()
    """The steps in each bin, whose upper edge is in `EDGES`. The last bin has none."""
    stalls: int = 0
    paused: float = 0.0
    """The seconds for which machine time stood still, in all."""

    @property
    def longest_catch_up(self) -> float:
        """The most machine time that was caught up at once."""
        return LONGEST_CATCH_UP if self.stalls else self.max_lateness or 0.0

    def steps_within(self, lateness: float) -> int:
        return sum(self.histogram[: bisect_left(EDGES, lateness) + 1])

    def quantile(self, share: float) -> float | None:
        """Return the lateness that this share of steps kept to, rounded up to two digits."""
        if self.max_lateness is None:
            return None
        totals = list(accumulate(self.histogram))
        index = bisect_left(totals, share * totals[-1])
        return min([self.max_lateness, *EDGES[index : index + 1]])


class Lateness:
    def __init__(self) -> None:
        self._fresh: list[float] = []
        self.add = self._fresh.append
        """Take a step's lateness. They are sorted in together, which costs less than one by one."""
        self._histogram = [0] * (len(EDGES) + 1)
        self._late = 0
        self._worst = self._total = 0.0
        self.stalls, self.paused = 0, 0.0

    @property
    def longest_catch_up(self) -> float:
        self.sort_in()
        return min(self._worst, LONGEST_CATCH_UP)

    def sort_in(self) -> None:
        """Call it often enough that it stays brief."""
        for lateness in self._fresh:
            self._histogram[bisect_left(EDGES, lateness)] += 1
            self._late += lateness > LATE
        self._worst = max([self._worst, *self._fresh])
        self._total += sum(self._fresh)
        self._fresh.clear()

    def timing(self, steps: int) -> Timing:
        self.sort_in()
        if not any(self._histogram):
            return Timing(steps)
        counts = (self._late, self._worst, self._total, tuple(self._histogram))
        return Timing(steps, *counts, self.stalls, self.paused)
