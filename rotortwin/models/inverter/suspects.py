"""Weighs the evidence against each switch, and chooses the one that a verdict names."""

from rotortwin.models.inverter.trail import DIRECTIONS

RAISE_ABOVE, CLEAR_BELOW = 2.5, -2.0
"""Log odds of an open switch. Beyond them, evidence gathers for it or against it."""
MOST_WEIGHT = 4.0
"""However sure the network is, a proof takes some way."""
PROOF = 6.0
"""Log odds times way."""
TURN = 20
"""The verdicts for which one of several open switches is named."""


class Suspects:
    """Switches go by their direction."""

    def __init__(self) -> None:
        self.is_open = [False] * DIRECTIONS
        self._evidence = [0.0] * DIRECTIONS
        self._is_new = [False] * DIRECTIONS
        self._named, self._verdicts_left = 0, 0

    def weigh(self, switch: int, log_odds: float, way: float) -> None:
        was_open = self.is_open[switch]
        weight = log_odds - (CLEAR_BELOW if was_open else RAISE_ABOVE)
        evidence = self._evidence[switch] + way * min(max(weight, -MOST_WEIGHT), MOST_WEIGHT)
        self._evidence[switch] = min(max(evidence, 0.0), PROOF)
        self.is_open[switch] = evidence > 0 if was_open else evidence >= PROOF
        self._is_new[switch] = self.is_open[switch] and (self._is_new[switch] or not was_open)

    def name(self) -> int | None:
        """Return a switch that has not been named yet, or else the open one whose turn it is."""
        if any(self._is_new):
            self._named, self._verdicts_left = self._is_new.index(True), TURN
            self._is_new[self._named] = False
        elif not any(self.is_open):
            return None
        elif not (self._verdicts_left and self.is_open[self._named]):
            following = ((self._named + step) % DIRECTIONS for step in range(1, DIRECTIONS + 1))
            self._named = next(switch for switch in following if self.is_open[switch])
            self._verdicts_left = TURN
        self._verdicts_left -= 1
        return self._named
