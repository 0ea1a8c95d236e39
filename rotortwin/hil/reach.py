"""Opens the link to a board, for a run or for any other use."""

import signal
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from rotortwin.errors import BenchError
from rotortwin.hil.line.link import FaultyLink
from rotortwin.hil.link import Link, PortVanished
from rotortwin.hil.observe import Board, RunInfo
from rotortwin.hil.plain.link import PlainLink
from rotortwin.hil.transport import open_port

# A virtual board that dies closes its port, so this only has to outlast a slow start.
_VIRTUAL_HELLO_TIMEOUT = 120.0


class ProgramEnded(BenchError):
    """The user's program, which was the board, has ended."""

    def __init__(self, status: int) -> None:
        self.status = status
        how = f"exit code {status}"
        if status < 0:
            how = f"signal {-status} ({signal.strsignal(-status)})"
        super().__init__(f"the board's program ended with {how}.")


def hello_patience(board: Board, asked: float) -> float:
    return _VIRTUAL_HELLO_TIMEOUT if board.virtual and board.kind != "exec" else asked


@contextmanager
def reach(
    board: Board, check_stop: Callable[[], None] = lambda: None, run: RunInfo | None = None
) -> Iterator[Link]:
    """Yield the link to a board that has just been started or reset. Needs a running loop."""
    with open_port(board.url, board.baud) as port:
        board.power.switch_on(port)
        link: Link
        if board.plain:
            link = PlainLink(port, check_stop, board.plain, board.name)
        elif run and run.link_faults:
            link = FaultyLink(port, check_stop, run, hello_patience(board, 0))
        else:
            link = Link(port, check_stop)
        try:
            with closing(link):
                yield link
        except PortVanished:
            if (status := board.power.exit_status()) is None:
                raise
            raise ProgramEnded(status) from None
