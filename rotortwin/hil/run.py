"""One run: a scenario against a board, from the hello to the result."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from rotortwin.errors import BenchError, InputError
from rotortwin.hil.conclusion import conclude, never_begun
from rotortwin.hil.journal import Journal, JournalChunk
from rotortwin.hil.link.board import NO_BOARD, Board, ResetControl
from rotortwin.hil.link.connection import Connection, ProgramEnded, open_connection
from rotortwin.hil.link.injector import FaultInjector
from rotortwin.hil.link.link import Link, protocol_of
from rotortwin.hil.link.messages import Log, Message
from rotortwin.hil.link.negotiation import negotiate
from rotortwin.hil.link.port_errors import second_reader
from rotortwin.hil.lockstep import Lockstep, PlainLockstep
from rotortwin.hil.observe import Block, Clock, MachineInfo, Observer, Result, RunInfo
from rotortwin.hil.pacing import run_on_fine_loop
from rotortwin.hil.publisher import RunPublisher
from rotortwin.hil.realtime import RealTime
from rotortwin.hil.session import Session
from rotortwin.hil.starvation import Starvation
from rotortwin.scenarios.link_faults import draw_link_faults
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.timers import control_of
from rotortwin.scenarios.validation import check_passable
from rotortwin.scoring.reasons import STOPPED, Code, Reason
from rotortwin.twin.machine import check_pace

HELLO_TIMEOUT = 5.0
ACK_TIMEOUT = 5.0
_SEED_GIVEN = (
    "The seed was given, so its draws can be known in advance. "
    "A gate that keeps one seed needs 'expect: {control: true}'."
)


@dataclass(frozen=True)
class RunOptions:
    clock: Clock = "realtime"
    seed: int | None = None
    hello_timeout: float = HELLO_TIMEOUT
    ack_timeout: float = ACK_TIMEOUT
    """In lockstep. Infinite for a board that may stop at a breakpoint."""
    observers: Sequence[Observer] = ()
    stop: threading.Event = field(default_factory=threading.Event)
    """Set it, from any thread or a signal handler, to interrupt the run."""
    keep: Callable[[JournalChunk], None] | None = None
    """Takes the run's journal, and must return at once."""
    steer: Callable[[Player], bool] | None = None
    """Called before each block of steps, if an operator steers the run. It may then have no end.

    It returns whether it has more for the next step, which a longer advance would pass by.
    Such a run goes on after a stall beyond `max_stall`, though it can then no longer pass.
    """

    blocks: Callable[[Block], None] | None = None
    """Takes every sample that the machine's sensors measure, and must return at once."""
    heat: bool = False
    """Have the temperatures follow the losses, whatever the scenario says."""

    def check_stop(self) -> None:
        if self.stop.is_set():
            interrupted = Reason(Code.INTERRUPTED, "the run was interrupted.")
            raise BenchError(STOPPED if self.steer else interrupted)


def run(
    scenario: Scenario, board: Board, options: RunOptions | None = None, info: RunInfo | None = None
) -> Result:
    """Play a scenario once, with no control run. `info` is from `plan_run`, by default."""
    options = options or RunOptions()
    info = info or plan_run(scenario, board, options)
    return run_on_fine_loop(_Run(_for_board(scenario, board), board, options, info).result())


def plan_run(scenario: Scenario, board: Board, options: RunOptions) -> RunInfo:
    """Choose the seed, and check the scenario. Raises InputError if it is no fair test."""
    info = describe(scenario, board, options.clock, scenario.choose_seed(options.seed))
    cautions = check_passable(_for_board(scenario, board), info.seed, board.latches)
    if options.clock == "realtime":
        check_pace(scenario.machine)
    if options.steer:
        cautions.append("A served run gets no control run.")
    elif options.seed is not None and scenario.expect.control and not control_of(scenario):
        cautions.extend(_SEED_GIVEN for entry in scenario.entries if entry.inject)
    if board.latches and any(entry.decoy for entry in scenario.entries):
        cautions.append("The board latches, so the scenario's decoys were left out.")
    return replace(info, cautions=tuple(dict.fromkeys(cautions)))


def _for_board(scenario: Scenario, board: Board) -> Scenario:
    """A latching board that rightly names a decoy could show nothing after it."""
    spares_decoys = board.latches and scenario.left_out == "nothing"
    return replace(scenario, left_out="decoys") if spares_decoys else scenario


def describe(scenario: Scenario, board: Board, clock: Clock, seed: int) -> RunInfo:
    """Return what observers are told of a run. Raises InputError if it cannot be made."""
    if board.plain and board.plain.on_change and clock != "realtime":
        raise InputError(
            f"{board.name} reports on change, so its answers cannot pace its samples. "
            "It runs in real time only."
        )
    check_link_faults(scenario, board)
    faults = draw_link_faults(scenario.link, seed) if board is not NO_BOARD else ()
    board = replace(board, control=ResetControl())  # a process cannot be sent to an observer
    machine = MachineInfo.of(scenario.machine)
    start, end = 0.0 - scenario.zero, scenario.duration - scenario.zero
    info = RunInfo(scenario.name, machine, start, end, seed, clock, scenario.expect, board)
    return replace(
        info, scenario_digest=scenario.digest, link_faults=faults, site=scenario.stated_site
    )


def check_link_faults(scenario: Scenario, board: Board) -> None:
    for entry in scenario.link:
        if board.is_client:
            raise InputError(
                f"{entry.where}: link faults are those of a serial line, and an OPC UA client has "
                "none. Remove the 'link' section."
            )
        if board.plain:
            raise InputError(
                f"{entry.where}: link faults need the wire protocol. {board.name} speaks a plain "
                "one, in which nothing shows which samples a verdict was about."
            )
        if entry.kind == "reset" and not (board.is_process or board.resettable):
            raise InputError(
                f"{entry.where}: the bench cannot reset {board.name}. "
                "Give it a board file with a 'reset'."
            )


def _abandon(session: Session) -> Reason | None:
    """End a run that the board has left by its own fault."""
    if session.steer:
        return STOPPED
    session.give_up()
    return None


class _Run:
    def __init__(
        self, scenario: Scenario, board: Board, options: RunOptions, info: RunInfo
    ) -> None:
        self._scenario = scenario
        self._board = board
        self._options = options
        self._info = info
        self._publisher = RunPublisher(
            options.observers, scenario.zero, Journal(options.keep), options.blocks
        )
        self._session: Session | None = None

    async def result(self) -> Result:
        options, error = self._options, None
        self._publisher.publish(self._info)
        try:
            options.check_stop()
            with (
                open_connection(self._board, options.hello_timeout, options.check_stop) as opened,
                closing(Player(self._scenario, self._info.seed)) as player,
            ):
                if options.steer:  # its clients take the vibration
                    player.start_vibration()
                if options.heat or self._board.trips:
                    player.start_heat()
                self._publisher.watch(player)
                await self._play(self._link(opened), player)
        except ProgramEnded as ended:
            error = self._blame(ended)
        except BenchError as raised:
            error = self._board.control.explain(Reason.of(raised))
            # Or a board could have a campaign play a run again that was going badly.
            if error.code is Code.PORT and self._session and self._session.is_replaced:
                error = _abandon(self._session)
        if self._session:
            result = self._conclude(self._session, error)
        else:
            assert error
            result = never_begun(self._info, error)
            self._publisher.journal.flush()
        self._publisher.publish(result)
        return result

    def _link(self, connection: Connection) -> Link:
        info, board, injector = self._info, self._board, None
        lockstep = info.clock == "lockstep"
        connection.rationed = not lockstep
        connection.listen(self._publisher.journal.received)
        if info.link_faults:
            injector = FaultInjector(connection, board, info.link_faults, info.seed, lockstep)
        return Link(connection, protocol_of(board), injector)

    def _blame(self, ended: ProgramEnded) -> Reason | None:
        """Hold a crash after the hello against the board, or else return it as the error."""
        if not (session := self._session):
            return Reason(Code.NO_HELLO, f"no answer to the hello: {ended}")
        if ended.status or session.stream.sent < session.total_samples:
            last = self._publisher.last_log and f" It last logged: {self._publisher.last_log}"
            cause = f"The board's program ended with {ended.how}.{last}"
            session.violations.add(Code.CRASHED, cause)
            return _abandon(session)
        return None

    async def _play(self, link: Link, player: Player) -> None:
        scenario, board, options = self._scenario, self._board, self._options

        def before_the_start(message: Message) -> None:
            if isinstance(message, Log):
                self._publisher.board_log(0, message.text)

        link.on_message = before_the_start
        identity = await link.greet(board.time_for_hello(options.hello_timeout))
        self._info = info = replace(self._info, identity=identity)
        config = negotiate(identity, scenario.machine, board)
        self._publisher.publish(info)
        starvation, publisher = Starvation(board), self._publisher
        session = Session(
            scenario, info, player, link, config, publisher, options.steer, starvation
        )
        self._session = session
        timeout = options.ack_timeout if options.clock == "lockstep" else options.hello_timeout
        if not await starvation.wait(partial(link.start, session.start_message()), timeout):
            if options.steer:
                raise BenchError("the board answered the hello, but never said that it was ready.")
            session.give_up()
        elif options.clock == "realtime":
            await RealTime(
                session, 0.0 if board.is_process or board.plain else config.line_share
            ).run()
        else:
            clock = PlainLockstep if board.plain else Lockstep
            await clock(session, options.ack_timeout, board.byte_rate).run()
        session.finish()

    def _conclude(self, session: Session, error: Reason | None) -> Result:
        progress = session.progress(error)
        if error and error.code is Code.SECOND_READER:
            progress = replace(progress, second_reader=error)
        elif not self._board.is_process:
            progress = replace(
                progress, second_reader=second_reader(session.link.connection.port.port)
            )
        result = conclude(self._info, session.scorer, progress)
        session.emit_snapshot()
        self._publisher.journal.flush(session.player.truth, progress)
        return result
