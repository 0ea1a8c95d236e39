"""How long a busy host keeps a virtual board from running."""

from collections.abc import Awaitable, Callable
from time import perf_counter

from rotortwin.errors import BenchError
from rotortwin.hil.link.board import Board
from rotortwin.scoring.reasons import Code, Reason

_INTERVAL = 0.5
_USUAL_WAIT = 0.05
"""In an interval, on an idle host."""
_MOST_EXTENSIONS = 20


class Starvation:
    def __init__(self, board: Board) -> None:
        self.longest = 0.0
        """The most seconds that it has waited for a processor, in intervals that follow on."""
        self._board = board
        self._total = board.control.time_starved()
        self._streak = 0.0
        self._measured_at = perf_counter()

    def follow(self) -> None:
        if perf_counter() > self._measured_at + _INTERVAL:
            self.measure()

    def measure(self) -> float:
        """Return the seconds that it has waited since the last call."""
        total, self._measured_at = self._board.control.time_starved(), perf_counter()
        waited, self._total = max(0.0, total - self._total), total
        self._streak = self._streak + waited if waited > _USUAL_WAIT else 0.0
        self.longest = max(self.longest, self._streak)
        return waited

    async def wait(self, ask: Callable[[float], Awaitable[bool]], timeout: float) -> bool:
        """Return whether the board answered in `timeout` seconds of the time that it could run."""
        self.follow()
        for _ in range(_MOST_EXTENSIONS):
            if await ask(timeout):
                return True
            if (timeout := self.measure()) <= _USUAL_WAIT:
                break
        else:
            raise BenchError(_starved("was kept from running by other programs"))
        if self._board.is_ours:  # a model does not hang
            raise BenchError(_starved("did not answer in time, so the host is too slow or busy"))
        return False


def _starved(cause: str) -> Reason:
    return Reason(Code.STARVED, f"the virtual board {cause}.")
