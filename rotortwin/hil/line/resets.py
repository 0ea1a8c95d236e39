"""Whether each reset reached the board, and whether one hid what an earlier link fault had done."""

import math

from rotortwin.scenarios.link_faults import LinkFault
from rotortwin.scenarios.truth import TICK


class ResetWatch:
    """A reset revives a wedged board, so the board must have recovered before it comes.

    Times are the scenario's, and those of samples rather than of their arrival.
    """

    def __init__(self) -> None:
        self.unanswered: LinkFault | None = None
        """The latest reset, until an IDENTITY comes."""
        self.missed: LinkFault | None = None
        """The first that the board judged on through. No later IDENTITY makes up for it."""
        self.too_soon: str | None = None
        self.harmed_until = -math.inf
        self._answered_from = self._sent_at_reset = -math.inf
        self._lasts_longest: LinkFault | None = None

    def begin(self, fault: LinkFault, sent_until: float) -> None:
        """Take the faults in order, and a reset before any that begins with it."""
        earlier = self._lasts_longest
        if fault.kind == "reset":
            # Up to its end, whether or not it struck a sample: a damaged SYNC can wedge a board.
            if earlier and self._answered_from < max(earlier.end, self.harmed_until) - TICK:
                self.too_soon = self.too_soon or (
                    f"{earlier.label} at {earlier.start:g} s left no window answered before the "
                    f"reset at {fault.start:g} s, so the board may owe its recovery to that reset. "
                    "Move them further apart."
                )
            self.unanswered, self._sent_at_reset = fault, sent_until
        if fault.harms and (earlier is None or fault.end >= earlier.end):
            self._lasts_longest = fault

    def harmed(self, until: float) -> None:
        self.harmed_until = max(self.harmed_until, until)

    def answered(self, start: float, end: float) -> None:
        self._answered_from = max(self._answered_from, start)
        if end > self._sent_at_reset + TICK:
            self.missed = self.missed or self.unanswered
