"""Which session is the board. Several may log in as `detector`, and only one is scored."""

import asyncio
import time
from collections import deque

from asyncua import ua

from rotortwin.opcua.commands import NotNow, Refusal

_MOST_DISPLACED = 16
_CLAIM_WAIT = 0.5


class Seat:
    def __init__(self) -> None:
        self._holder: ua.NodeId | None = None
        self._heard = 0.0
        self._displaced: deque[ua.NodeId] = deque(maxlen=_MOST_DISPLACED)

    def is_held(self, patience: float) -> bool:
        """Return whether its holder has called in the last `patience` seconds."""
        return self._holder is not None and time.monotonic() < self._heard + patience

    async def claim(self, session: ua.NodeId, patience: float) -> None:
        """A client that has just been started again need not ask twice."""
        if session != self._holder and self.is_held(patience):
            await asyncio.sleep(_CLAIM_WAIT)
        if session != self._holder and self.is_held(patience):
            raise Refusal(
                ua.StatusCodes.BadResourceUnavailable,
                f"Another session is the board. If it has ended, try again in {patience:g} s.",
            )
        self._give_to(session)

    def admit(self, session: ua.NodeId, knows_the_run: bool) -> None:
        """A client whose link was cut may come back in a new session, and go on with its run."""
        self.check(session)
        if session != self._holder and not knows_the_run:
            raise NotNow("Call Declare first.")
        self._give_to(session)

    def check(self, session: ua.NodeId) -> None:
        if session in self._displaced:
            raise NotNow("Another session has become the board.")

    def _give_to(self, session: ua.NodeId) -> None:
        if session in self._displaced:
            self._displaced.remove(session)
        if self._holder not in (None, session):
            self._displaced.append(self._holder)
        self._holder, self._heard = session, time.monotonic()
