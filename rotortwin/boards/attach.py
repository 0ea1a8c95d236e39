"""Turns what `--board` says into a port that the run loop can open."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from rotortwin.boards import client
from rotortwin.boards.detector_section import NetworkSection
from rotortwin.boards.network import network_command
from rotortwin.boards.program import Program, find_command, split_command
from rotortwin.boards.python import detector_command
from rotortwin.boards.reset import Reset, ResetSection
from rotortwin.boards.runtimes import RUNTIMES
from rotortwin.errors import BenchError, InputError
from rotortwin.files.document import Document, Section
from rotortwin.files.misplaced import refuse_misplaced
from rotortwin.files.units import Count, Seconds
from rotortwin.firmware.build import board_command
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.negotiation import budget
from rotortwin.hil.link.plain_section import Plain
from rotortwin.models.catalogue import detector_class, find_model, load_model, make_detector
from rotortwin.models.model import ModelSpec
from rotortwin.models.scope import Scope, scope_of
from rotortwin.recordings.machine import RecordedMachine
from rotortwin.scoring.labels import Label, is_alarm, is_listed
from rotortwin.system.children import python_module
from rotortwin.twin.machine import Machine

# A virtual board that dies closes its port, so this only has to outlast a slow start.
_VIRTUAL_HELLO_TIMEOUT = 120.0
OPCUA = "opcua"


class BoardFile(Section):
    port: Annotated[str, Field(min_length=1)]
    baud: Annotated[Count, Field(gt=0)] | None = None
    stop_bits: Annotated[Count, Field(ge=1, le=2)] = 1
    hello_timeout: Annotated[Seconds, Field(ge=0, le=3600)] = 0.0
    emulator: bool = False
    latches: bool = False
    trips: list[Label] | None = None
    recloses: list[Label] | None = None
    reset: ResetSection | None = None
    plain: Plain | None = None
    detector: NetworkSection | None = None


@dataclass(frozen=True)
class BoardPlan:
    """A board that has been checked, but not started."""

    board: Board
    command: Sequence[str] = ()
    """What to run behind a port, for a virtual board."""
    folder: Path = Path()
    """Where the command runs."""
    reset: Reset | None = None
    scope: Scope | None = None
    """The machines that its model was trained on, if it runs one that says."""
    adopts_a_reference: bool = False
    """Its model is known to choose a reference for itself, if it is given none."""

    def cautions(self, machine: Machine) -> Iterator[str]:
        if not self.scope or (self.scope.kind and isinstance(machine, RecordedMachine)):
            return
        if how := self.scope.departure(machine):
            yield (
                f"This machine lies outside the model's training, which was on {how}. "
                "Train it again with 'rotortwin train', and give it --machine."
            )

    def at(self, url: str, hello_timeout: float = math.inf) -> "BoardPlan":
        """Return the plan of an OPC UA client whose gateway listens at `url`.

        Each run waits for the client for `hello_timeout`, unless its board file gives a time.
        """
        timeout = self.board.hello_timeout or hello_timeout
        return replace(self, board=replace(self.board, url=url, hello_timeout=timeout))

    @contextmanager
    def attach(self) -> Iterator[Board]:
        """Yield the board, for one run. A virtual one is a fresh process, ended afterwards."""
        if self.board.url == OPCUA:
            raise InputError(
                "an OPC UA client is a board only for run, serve, campaign, datasheet and doctor."
            )
        if self.reset:
            self.reset.before_opening()
        if self.board.is_client:
            with closing(client.GatewayControl(self.board.url)) as gateway:
                yield replace(self.board, control=gateway)
        elif self.command:
            with closing(Program(self.command, self.folder, self.board.is_ours)) as control:
                yield replace(self.board, url=control.url, control=control)
        else:
            yield replace(self.board, control=self.reset or self.board.control)

    def facts(self) -> Iterator[str]:
        """Yield what was understood of the board, in words."""
        board = self.board
        what = "an emulator" if board.kind == "emulator" else "a board"
        stop_bits = " with two stop bits" if board.stop_bits == 2 else ""
        latches = ", which latches" if board.latches else ""
        on_a_line = f"{what} at {board.url}, {board.baud} baud{stop_bits}"
        yield f"{'an OPC UA client' if board.is_client else on_a_line}{latches}"
        if board.hello_timeout and (board.is_client or not board.is_process):
            yield f"it has at least {board.hello_timeout:g} s to answer the hello"
        if board.trips:
            closes = (
                f"recloses on {', '.join(board.recloses)}" if board.recloses else "never recloses"
            )
            yield f"it trips on {', '.join(board.trips)}, and {closes}"
        if self.reset:
            yield f"reset before each run by {self.reset}"
        if plain := board.plain:
            identity = plain.identity(board.name)
            names, share = ", ".join(plain.channels), budget(identity, board)[2]
            yield f"it gets {plain.send} of {names} at {plain.rate:g} Hz"
            yield f"up to {share:.0%} of the line, as with {repr(plain.example)[1:100]}"
            yield (
                f"it judges {identity.window} samples every {identity.period}, "
                f"and reports {plain.reports} within {plain.latency:g} s"
            )
            yield "it says " + ", ".join(f"{w} for {label}" for w, label in plain.labels.items())
            if plain.ready:
                yield f"it is ready when it says {plain.ready!r}"


Reach = Callable[[BoardPlan, Machine | None], BoardPlan]
"""Returns a plan that is ready to attach. For an OPC UA client, that takes a server."""


def directly(plan: BoardPlan, _: Machine | None) -> BoardPlan:
    return plan


def _builtin_command(name: str, folder: Path) -> list[str]:
    model = find_model(name, folder)
    make_detector(load_model(model))  # what would stop the process is better said here
    return python_module("rotortwin.boards.builtin", str(model.absolute()))


SCHEMES: dict[str, Callable[[str, Path], list[str]]] = {
    "exec": lambda line, folder: find_command(split_command(line), folder),
    "python": detector_command,
    "builtin": _builtin_command,
    "native": lambda name, folder: board_command("native", find_model(name, folder)),
    "qemu": lambda name, folder: board_command("qemu", find_model(name, folder)),
}
"""For each kind of board that is a process: its command, from what follows the colon."""


def is_board_file(name: str) -> bool:
    is_process = name.partition(":")[0] in (*SCHEMES, *RUNTIMES)
    return not is_process and Path(name).suffix.lower() in (".yaml", ".yml")


def declared_detector(name: str) -> ModelSpec | None:
    """Return what a board file's `detector` asks for. Its model need not exist yet."""
    if not is_board_file(name):
        return None
    document = Document(Path(name))
    section = document.read(BoardFile).detector
    with document.at("detector"):
        return section.spec() if section else None


def plan_board(name: str, baud: int | None = None, folder: Path = Path()) -> BoardPlan:
    """Read whatever `--board` takes. `baud` outranks a file's, and paths begin at `folder`."""
    path = folder / name
    if not is_board_file(name):
        return _plan(Board(name, "port", name, baud or Board.baud), folder)
    document = Document(path)
    file = document.read(BoardFile)
    baud = baud or file.baud
    board = Board(
        name,
        "emulator" if file.emulator else "port",
        file.port,
        baud or Board.baud,
        file.latches,
        file.plain,
        stop_bits=file.stop_bits,
        hello_timeout=file.hello_timeout,
        trips=tuple(file.trips or ()),
        recloses=tuple(file.recloses or ()),
    )
    _check_trips(board, document)
    with document.at("port"):
        plan = _plan(board, path.parent, file.detector)
    if file.detector and plan.board.kind not in RUNTIMES:
        cause = "'detector' is for an onnx: or tflite: port. Any other board says what it reads."
        raise document.error(["detector"], cause)
    if file.plain:
        with document.at("plain"):
            _check_plain(plan.board, file.plain, baud)
    if file.reset is None:
        return plan
    with document.at("reset"):
        reset = Reset(file.reset, path.parent, plan.board)
    return replace(plan, board=replace(plan.board, resettable=True), reset=reset)


def _check_trips(board: Board, document: Document) -> None:
    for label in board.trips:
        if not is_alarm(label):
            raise document.error(["trips"], f"'{label}' is no alarm, so it cannot trip.")
    if board.recloses and not board.trips:
        raise document.error(["recloses"], "give 'trips' too: the labels that open the contactor.")
    for label in board.recloses:
        if is_listed(label, board.trips):
            raise document.error(["recloses"], f"'{label}' cannot both trip and reclose.")


def _check_plain(board: Board, plain: Plain, baud: int | None) -> None:
    if board.is_client:
        raise InputError("an OPC UA client calls methods, and speaks no plain protocol.")
    if board.is_process and board.kind != "exec":
        raise InputError(f"a {board.kind}: board speaks the wire protocol, not a plain one.")
    if baud is None and not board.is_process:
        raise InputError("'baud' is missing. Give the one that the firmware sets.")
    try:
        budget(plain.identity(board.name), replace(board, name="the board"))
    except BenchError as error:
        raise InputError(str(error)) from None


def _plan(board: Board, folder: Path, detector: NetworkSection | None = None) -> BoardPlan:
    kind, colon, rest = board.url.partition(":")
    if board.url.lower() == OPCUA:
        if (board.baud, board.stop_bits) != (Board.baud, Board.stop_bits):
            raise InputError("an OPC UA client has no serial line, so no baud rate or stop bits.")
        return BoardPlan(replace(board, kind=OPCUA, url=OPCUA, baud=client.BAUD))
    if kind.lower() in (OPCUA, "opc.tcp"):
        raise InputError(
            f"'{board.url}' is not a board. Give 'opcua' alone: the bench is the server, and your "
            "client connects to it. --host and --opcua-port say where it listens."
        )
    if kind in (*SCHEMES, *RUNTIMES):
        if kind != "exec":
            board = replace(board, hello_timeout=board.time_for_hello(_VIRTUAL_HELLO_TIMEOUT))
        start = SCHEMES.get(kind) or partial(network_command, kind, section=detector)
        plan = BoardPlan(replace(board, kind=kind), start(rest, folder), folder)
        if plan.board.is_ours:
            model = load_model(find_model(rest, folder))
            adopts = detector_class(model.spec.method).adopts_a_reference
            return replace(plan, scope=scope_of(model), adopts_a_reference=adopts)
        return plan
    if not rest.startswith("//"):
        refuse_misplaced(board.url)
    is_a_file = os.access(board.url, os.F_OK) and Path(board.url).is_file()
    if (colon and kind.isalpha() and not rest.startswith("//")) or is_a_file:
        raise InputError(
            f"'{board.url}' is not a board. Give a port, a pyserial URL, a board file (.yaml), "
            "opcua, exec:COMMAND, python:FILE.py::NAME, builtin:MODEL, native:MODEL or qemu:MODEL. "
            "If it is a firmware image, flash it and give the board's port."
        )
    return BoardPlan(board)
