"""The lines that `serve` prints."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rotortwin.hil.feed import fed_process
from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.observe import Event, Result, RunInfo
from rotortwin.service.names import is_plant
from rotortwin.store.log import log_lines
from rotortwin.system.text import printable


def lines(update: object, watched: bool) -> Iterator[str]:
    match update:
        case RunInfo(board=board) if board == NO_BOARD:
            yield printable(f"{update.scenario} with no board, seed {update.seed}")
        case Result():
            word = update.ending
            yield printable(f"{update.info.scenario}: {word}")
            if word == update.outcome:
                yield from (f"  {printable(reason)}" for reason in update.reasons)
        case Event(kind="verdict" | "log") if not watched:
            pass  # a restless board would fill a log file in days
        case _:
            yield from log_lines(update)


@contextmanager
def console(names: Sequence[str]) -> Iterator[Callable[[str, object], None]]:
    """Yield what takes a machine's name and an update, from any thread, and never waits."""
    watched, width = sys.stdout.isatty(), max(map(len, names))
    starts = {name: f"{name:<{width}} | " if is_plant(names) else "" for name in names}
    with fed_process("rotortwin.service.console_log") as (feed, _):

        def write_down(name: str, update: object) -> None:
            for line in lines(update, watched):
                feed(starts[name] + line)

        yield write_down
