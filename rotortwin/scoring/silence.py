"""Tells a detector that has died from one that misses a verdict now and then."""

import math

from rotortwin.scoring.labels import UNKNOWN
from rotortwin.scoring.truth import TICK
from rotortwin.scoring.windows import Grid, Verdict, Window


class Silence:
    """Follows the windows in which a living board would answer."""

    def __init__(self, grid: Grid, deadline: float) -> None:
        self._grid = grid
        self._longest_gap = 0
        self._most_gap = math.floor(deadline * grid.rate / grid.period)
        self._one_stumble = math.ceil(grid.window / grid.period) + 1
        """A living board loses this many verdicts to one bad frame."""
        self._behind = 0
        """A board that answers only when later samples come cannot answer the last windows."""
        self._missed = 0
        self._heard_until = 0
        self._since = self._last_due = 0.0
        self.abstains = False
        """The last window that was due got `unknown`."""

    @property
    def for_good(self) -> float | None:
        """At the end of a run: when the board fell silent, if it has never been silent as long."""
        unheard = (self._last_due * self._grid.rate - self._heard_until) / self._grid.period
        usual = max(self._behind, self._one_stumble, min(self._longest_gap, self._most_gap))
        return self._since if min(self._missed, math.ceil(unheard - TICK)) > usual else None

    def hear(self, verdict: Verdict, samples_sent: int) -> None:
        """Even a verdict that is too late shows that the detector has come so far."""
        if self._heard_until < verdict.end <= samples_sent:
            self._heard_until = self._heard_until if verdict.label == UNKNOWN else verdict.end
            self._behind = max(self._behind, -((verdict.end - samples_sent) // self._grid.period))

    def follow(self, window: Window, answered: bool) -> None:
        self._last_due = window.end
        self.abstains = not answered and window.verdict is not None
        if answered:
            self._longest_gap, self._missed = max(self._longest_gap, self._missed), 0
        else:
            self._since = self._since if self._missed else window.end
            self._missed += 1
