"""Tells a detector that has died from one that misses a verdict now and then."""

import math

from rotortwin.scoring.windows import Grid, Window


class Silence:
    """Follows the windows whose verdict is due."""

    def __init__(self, grid: Grid, deadline: float) -> None:
        self._grid = grid
        self._most_usual = math.floor(deadline * grid.rate / grid.period)
        self._usual = 0
        """The most verdicts that the board has been behind by, or has left out and gone on."""
        self._missed = 0
        self._since = 0.0

    @property
    def for_good(self) -> float | None:
        """At the end of a run: when the board fell silent, if it has never been silent as long."""
        return self._since if self._missed > min(self._usual, self._most_usual) else None

    def answered_behind(self, samples: int) -> None:
        """A board that answers only when later samples come cannot answer a run's last windows."""
        self._usual = max(self._usual, -(-samples // self._grid.period))

    def follow(self, window: Window) -> None:
        if window.verdict:
            self._usual, self._missed = max(self._usual, self._missed), 0
        else:
            self._since = self._since if self._missed else window.end
            self._missed += 1
