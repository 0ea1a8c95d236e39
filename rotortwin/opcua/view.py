"""What every variable is read from, and the statuses that say why it has no value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from asyncua import ua

from rotortwin.report.state import RunState

WAITING = ua.StatusCode(ua.StatusCodes.BadWaitingForInitialData)
STALE = ua.StatusCode(ua.StatusCodes.BadNoCommunication)
ENDED = ua.StatusCode(ua.StatusCodes.BadOutOfService)
NO_BOARD = ua.StatusCode(ua.StatusCodes.BadNotConnected)
NO_VALUE = ua.StatusCode(ua.StatusCodes.BadNoData)


@dataclass(frozen=True)
class View:
    run: RunState = field(default_factory=RunState)
    stale: bool = False
    """Snapshots have stopped coming in the middle of a run."""

    @property
    def state(self) -> str:
        if self.run.result:
            return "ended"
        if not self.run.snapshot:
            return "starting"
        return "stalled" if self.stale else "running"

    @property
    def not_live(self) -> ua.StatusCode | None:
        """Why there is no present value, if there is none."""
        return {"ended": ENDED, "starting": WAITING, "stalled": STALE}.get(self.state)


Reading = Callable[[View], Any]
"""Returns a value, a StatusCode that says why there is none, or None if it has yet to come."""


def live(read: Callable[[Any], Any]) -> Reading:
    """Return a reading of the `RunState` that has a bad status unless the run is going on."""
    return lambda view: view.not_live or read(view.run)


def always(value: object) -> Reading:
    return lambda _: value
