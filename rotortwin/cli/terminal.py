"""What a command prints, its exit codes, and what Ctrl-C and SIGTERM do to it."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from rotortwin.system.text import printable


def say(*lines: str, err: bool = False) -> None:
    """Print lines that may hold text from a user or a board, which must not steer the terminal."""
    typer.echo("\n".join(map(printable, lines)), err=err)


def command_line(*arguments: str) -> str:
    """Return a command of ours that works in this folder, even with no environment activated."""
    program, options = sys.argv[0], []
    if Path(program).stem != "rotortwin":
        program, options = sys.executable, ["-m", "rotortwin"]
    path = Path(program).absolute()
    if (found := shutil.which(path.name)) and Path(found).parent == path.parent:
        program = path.name
    elif Path.cwd() in path.parent.parents:  # shorter, and with no space of a user's name in it
        program = str(path.relative_to(Path.cwd()))
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([program, *options, *arguments])


PASSED, FAILED, BAD_INPUT, BENCH_ERROR = range(4)
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


def exit_code(outcomes: Iterable[str]) -> int:
    """A board that certainly failed outranks a bench error in another run."""
    seen = set(outcomes)
    return FAILED if "fail" in seen else PASSED if seen == {"pass"} else BENCH_ERROR


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """Yield an event that Ctrl-C, Ctrl-Break, SIGTERM or a hang-up sets, so a run can end whole.

    A second signal ends the process at once. Its children then see their input close.
    """
    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            os._exit(BENCH_ERROR)
        stop.set()

    numbers = [getattr(signal, n) for n in _STOP_SIGNALS if hasattr(signal, n)]
    # Under nohup a hang-up is ignored, and must stay so.
    numbers = [n for n in numbers if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN]
    before = [signal.signal(number, handle) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    others = (Column(name, overflow="fold") for name in header[1:])
    table = Table(Column(header[0], no_wrap=True), *others, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text("\n".join(map(printable, cell.split("\n")))) for cell in row))
    Console().print(table)
