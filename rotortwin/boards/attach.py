"""Turns what `--board` says into a port that the run loop can open."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from rotortwin.boards.build import BOARD_KINDS, board_command
from rotortwin.boards.process_port import behind_a_port
from rotortwin.boards.program import find_command, program_on_a_port, split_command
from rotortwin.boards.reset import Reset, ResetSection
from rotortwin.boards.virtual_power import VirtualPower
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.agreement import budget
from rotortwin.hil.children import python_module
from rotortwin.hil.observe import Board, Power
from rotortwin.hil.plain.description import Plain
from rotortwin.models.catalogue import find_model, load_model, make_detector
from rotortwin.scenarios.document import Document, Section
from rotortwin.scenarios.units import Count


class BoardFile(Section):
    port: Annotated[str, Field(min_length=1)]
    baud: Annotated[Count, Field(gt=0)] | None = None
    latches: bool = False
    reset: ResetSection | None = None
    plain: Plain | None = None


@dataclass(frozen=True)
class BoardPlan:
    """A board that has been checked, but not started."""

    board: Board
    command: Sequence[str] = ()
    """What to run behind a port, for a virtual board."""
    folder: Path = Path()
    """Where a user's program runs."""
    reset: Reset | None = None

    @contextmanager
    def attach(self) -> Iterator[Board]:
        """Yield the board, for one run. A virtual one is a fresh process, ended afterwards."""
        if self.reset:
            self.reset.before_opening()
        if self.command:
            with closing(VirtualPower(self._process)) as power:
                yield replace(self.board, url=power.url, power=power)
        else:
            yield replace(self.board, power=self.reset or self.board.power)

    @contextmanager
    def _process(self) -> Iterator[tuple[str, Power]]:
        if self.board.kind == "exec":
            with program_on_a_port(self.command, self.folder) as started:
                yield started
        else:
            with behind_a_port(self.command) as url:
                yield url, Power()

    def facts(self) -> Iterator[str]:
        """Yield what was understood of the board, in words."""
        board = self.board
        yield f"a board at {board.url}, {board.baud} baud" + ", which latches" * board.latches
        if self.reset:
            yield f"reset before each run by {self.reset}"
        if plain := board.plain:
            identity = plain.identity(board.name)
            names, share = ", ".join(plain.channels), budget(identity, board.baud, "", plain)[2]
            yield f"it gets {plain.send} of {names} at {plain.rate:g} Hz"
            yield f"up to {share:.0%} of the line, as with {repr(plain.example)[1:100]}"
            yield (
                f"it judges {identity.window} samples every {identity.period}, "
                f"and reports {plain.reports} within {plain.latency:g} s"
            )
            yield "it says " + ", ".join(f"{w} for {label}" for w, label in plain.labels.items())
            if plain.ready:
                yield f"it is ready when it says {plain.ready!r}"


def plan_board(name: str, baud: int | None = None) -> BoardPlan:
    """Read whatever `--board` takes. `baud` outranks a file's."""
    path = Path(name)
    if name.partition(":")[0] in ("exec", "builtin", *BOARD_KINDS) or path.suffix.lower() not in (
        ".yaml",
        ".yml",
    ):
        return _plan(Board(name, "port", name, baud or Board.baud), Path())
    document = Document(path)
    file = document.read(BoardFile)
    baud = baud or file.baud
    board = Board(name, "port", file.port, baud or Board.baud, file.latches, file.plain)
    with document.at("port"):
        plan = _plan(board, path.parent)
    if file.plain:
        with document.at("plain"):
            _check_plain(plan.board, file.plain, baud)
    if file.reset is None:
        return plan
    with document.at("reset"):
        reset = Reset(file.reset, path.parent, plan.board)
    return replace(plan, board=replace(plan.board, resettable=True), reset=reset)


def _check_plain(board: Board, plain: Plain, baud: int | None) -> None:
    if board.kind not in ("port", "exec"):
        raise InputError(f"a {board.kind}: board speaks the wire protocol, not a plain one.")
    if baud is None and board.kind == "port":
        raise InputError("'baud' is missing. Give the one that the firmware sets.")
    try:
        budget(plain.identity(board.name), board.baud, "the board", plain)
    except BenchError as error:
        raise InputError(str(error)) from None


def _plan(board: Board, folder: Path) -> BoardPlan:
    kind, colon, rest = board.url.partition(":")
    if kind == "exec":
        return BoardPlan(
            replace(board, kind=kind), find_command(split_command(rest), folder), folder
        )
    if kind == "builtin":
        model = find_model(rest, folder)
        make_detector(load_model(model))  # what would stop the process is better said here
        command = python_module("rotortwin.boards.builtin", str(model))
        return BoardPlan(replace(board, kind=kind), command)
    if kind in BOARD_KINDS:
        return BoardPlan(replace(board, kind=kind), board_command(kind, find_model(rest, folder)))
    if (colon and kind.isalpha() and not rest.startswith("//")) or Path(board.url).is_file():
        raise InputError(
            f"'{board.url}' is not a board. Give a port, a pyserial URL, a board file (.yaml), "
            "exec:COMMAND, builtin:MODEL, native:MODEL or qemu:MODEL."
        )
    return BoardPlan(board)
