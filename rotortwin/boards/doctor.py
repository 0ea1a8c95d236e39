"""Tests the link to a board with no scenario: its hello, the line's budget, round trip and loss."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from rotortwin.boards.captures import answers_a_hello
from rotortwin.errors import BenchError
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.connection import open_connection
from rotortwin.hil.link.link import Link, protocol_of
from rotortwin.hil.link.messages import (
    Hello,
    Identity,
    Log,
    Message,
    Source,
    Stop,
    VerdictMessage,
)
from rotortwin.hil.link.negotiation import budget, check_identity
from rotortwin.hil.link.plain_protocol import PlainReply
from rotortwin.hil.link.plain_section import Plain
from rotortwin.hil.link.protocol import FramedProtocol
from rotortwin.hil.link.usb import product_at
from rotortwin.hil.pacing import STEP, wait_until
from rotortwin.scoring.reasons import Reason
from rotortwin.system.scheduling import realtime_scheduling
from rotortwin.twin.machine import STEPS_PER_SECOND, samples_before

USUAL_BAUDS = (115_200, 230_400, 460_800, 921_600, 1_000_000, 2_000_000, 3_000_000)
_BAUD_TIMEOUT = 0.3
_FURTHER_TIMEOUTS = 3
"""How much longer a silent board is listened to."""
_ROUND_TRIPS = 20
_LOG_LINES_SHOWN = 5
_HELD_BACK = 0.014
"""An FTDI bridge's latency timer is 16 ms."""
_PLAIN_SILENCE = "Check the port and the baud rate, and give a slow starter a longer 'boot'."


async def _answers_at(link: Link, baud: int) -> bool:
    try:
        if baud != link.connection.port.baudrate:
            link.connection.port.baudrate = baud
    except (OSError, ValueError):  # a rate that this bridge cannot make
        return False
    return await link.ask(Hello(), answers_a_hello, _BAUD_TIMEOUT) is not None


def _test_signal(identity: Identity, first: int, end: int) -> bytes:
    """Return the words of a three-phase 50 Hz sine, at a tenth of the range."""
    turns = 50 * np.arange(first, end)[:, None] / identity.rate
    phases = np.arange(len(identity.channels)) / 3
    wave = 0.1 * np.sin(2 * np.pi * (turns - phases)) + (not identity.signed)
    return np.rint(wave * (1 << (identity.bits - 1))).astype(int).astype("<u2").tobytes()


@dataclass
class Doctor:
    board: Board
    show: Callable[[str, str], None]
    """Takes each finding's name and value."""
    seconds: float = 2.0
    timeout: float = 5.0
    problems: list[str] = field(default_factory=list)
    """The board's. What is wrong with the bench is raised, as a BenchError."""
    _verdicts: list[float] = field(default_factory=list)
    _log_lines: int = 0
    _resets: int = 0
    _alive: bool = False

    async def test_link(self) -> None:
        board, began = self.board, perf_counter()
        timeout = board.time_for_hello(self.timeout)
        with open_connection(board, self.timeout) as connection, realtime_scheduling():
            framed = FramedProtocol()
            link = Link(connection, protocol_of(board) if board.plain else framed)
            link.on_message = self._hear
            if product := product_at(connection.port.port):
                self.show("port", product.title)
            if board.plain:
                return await self._plain(link, board.plain, timeout)
            hello = await link.ask(Hello(), answers_a_hello, timeout)
            if isinstance(hello, Source):
                return self._recorder(hello)
            if isinstance(hello, Identity):
                return await self._detector(link, hello)
            silence, link.on_message = framed.no_hello(connection, timeout), lambda _: None
            has_a_uart = product is None or product.has_a_uart
            cause = not board.is_process and await self._look_further(link, began, has_a_uart)
        if cause:
            raise BenchError(f"no answer to the hello: {cause}")
        raise BenchError(board.control.explain(Reason.of(silence)))

    async def _look_further(self, link: Link, began: float, has_a_uart: bool) -> str | None:
        """Ask for longer, and at other baud rates. Opening the port again would restart a board."""
        own = link.connection.port.baudrate
        has_a_baud = has_a_uart and not self.board.url.startswith(("socket://", "loop://"))
        others = [baud for baud in USUAL_BAUDS if baud != own] if has_a_baud else []
        also = ", at the usual other baud rates too" if others else ""
        self.show("hello", f"none so far, so asking for longer{also}")
        rounds = math.ceil(_FURTHER_TIMEOUTS * self.timeout / (_BAUD_TIMEOUT * (1 + len(others))))
        for baud in [own, *others] * rounds:
            if not await _answers_at(link, baud):
                continue
            took = perf_counter() - began
            # An emulator or a USB device answers at any rate, once it has booted.
            if baud != own and not await _answers_at(link, own):
                return f"it answers at {baud} baud. Give --baud {baud}."
            enough = math.ceil(1.5 * took)
            return (
                f"it boots slowly, and had answered after {took:.1f} s. Give `run "
                f"--hello-timeout {enough}`, or 'hello_timeout: {enough} s' in a board file."
            )
        return None

    def _hear(self, message: Message) -> None:
        match message:
            case VerdictMessage() | PlainReply(label=str()):
                self._verdicts.append(perf_counter())
            case PlainReply():
                self._alive = True
            case Identity():
                self._resets += 1
            case Log(text):
                self._log_lines += 1
                if self._log_lines <= _LOG_LINES_SHOWN:
                    self.show("log", text)

    def _recorder(self, source: Source) -> None:
        self.show("board", f"{source.name}, firmware {source.firmware}")
        names = ", ".join(name for name, *_ in source.channels)
        self.show("records", f"{names} at {source.rate:g} Hz, {source.bits} bits")
        self.show("judges", "nothing: it is for `rotortwin record`")
        if (needed := 20 * len(source.channels) * source.rate) > self.board.baud:
            self.problems.append(f"Its samples alone need {needed:.0f} baud, so it will lose some.")

    def _declare(self, identity: Identity) -> None:
        check_identity(identity)
        board, rate = self.board, identity.rate
        self.show("board", f"{identity.name}, firmware {identity.firmware}")
        names = ", ".join(name for name, _ in identity.channels)
        self.show("wants", f"{names} at {rate} Hz, {identity.bits} bits")
        self.show("judges", f"{identity.window / rate:g} s, every {identity.period / rate:g} s")
        self.show("labels", ", ".join(identity.labels))
        share = budget(identity, board)[2]
        if not board.is_client:
            self.show("budget", f"{share:.0%} of {board.baud} baud")

    async def _detector(self, link: Link, identity: Identity) -> None:
        self._declare(identity)
        if not await self._start(link, identity):
            return self.problems.append("It answers the hello, but not the START after it.")
        trips: list[float] = []
        while len(trips) < _ROUND_TRIPS and await link.synchronise(self.timeout):
            trips.append(link.counts().round_trip or 0.0)
        if len(trips) < _ROUND_TRIPS:
            return self.problems.append("It does not acknowledge a SYNC.")
        usual = statistics.median(trips)
        if not self.board.is_client:  # whose gateway answers these itself
            worst = f"{1e3 * max(trips):.2f} ms at worst"
            self.show("round trip", f"{1e3 * usual:.2f} ms, and {worst}")
        if usual > _HELD_BACK and not self.board.virtual:
            self.show("", "An FTDI bridge holds replies for 16 ms: set its latency timer to 1 ms.")

        due, _ = await self._stream(link, identity)
        link.send(Stop())
        if not await link.synchronise(self.timeout):
            self.problems.append("It stopped answering while samples came.")
        counts = link.counts()
        damaged = counts.frames_damaged_at_board
        self.show("loss", f"{counts.frames_lost} of {counts.frames_sent} frames, {damaged} damaged")
        self.show("backlog", f"it had caught up {1e3 * (counts.round_trip or 0):.1f} ms after them")
        if counts.frames_lost or damaged:
            self.problems.append(
                "Frames were lost. Its receive buffer overruns while it computes, or the two "
                "baud rates are a little apart, or the cable is poor."
            )
        return self._count_verdicts(due, spare=0)

    async def _plain(self, link: Link, plain: Plain, timeout: float) -> None:
        identity = await link.greet(timeout)
        self._declare(identity)
        await self._start(link, identity)
        due, begin = await self._stream(link, identity)
        await link.ask(None, lambda _: False, plain.latency)
        counts = link.counts()
        others = f"{counts.other_replies} other replies, {counts.stray_bytes} stray bytes"
        self.show("also", f"{others}, {counts.echoes} echoes")
        self.show("loss", "not known, since a plain protocol acknowledges nothing")
        if not link.connection.bytes_read:
            unchanged = "It may have had no change to report. " if plain.on_change else ""
            cause = unchanged + _PLAIN_SILENCE
            raise BenchError(f"nothing came from the board, so the link is not proven.\n{cause}")
        understood = self._verdicts or (plain.on_change and (plain.ready or self._alive))
        if not understood and (self._log_lines or counts.stray_bytes or plain.on_change):
            self.problems.append("Nothing that it says is in its 'labels', or the baud is wrong.")
        if plain.on_change:
            self.show("verdicts", f"{len(self._verdicts)}, and it reports on change")
            return self._check_resets()
        # Only a board that counts samples from the first has its windows where the grid's are.
        if len(self._verdicts) == due:
            ends = (identity.window + identity.period * np.arange(due)) / identity.rate
            worst = max(np.array(self._verdicts) - begin - ends)
            self.show("latency", f"at most {max(0, 1e3 * worst):.1f} ms, if it counts samples")
        return self._count_verdicts(due, spare=1)

    async def _start(self, link: Link, identity: Identity) -> bool:
        full_scales = tuple(scale or 10.0 for _, scale in identity.channels)
        start = link.new_session(identity.window, full_scales)
        ready = await link.start(start, self.timeout)
        self._verdicts, self._resets = [], 0
        return ready

    async def _stream(self, link: Link, identity: Identity) -> tuple[int, float]:
        """Send samples at the board's rate. Return the verdicts that are due, and when it began."""
        max_rows, steps_per_frame, _ = budget(identity, self.board)
        seconds = max(self.seconds, (identity.window + 2 * identity.period) / identity.rate)
        begin, sent = perf_counter(), 0
        link.streaming = True
        for step in range(0, round(seconds * STEPS_PER_SECOND), steps_per_frame):
            await wait_until(begin + (step + steps_per_frame) * STEP)
            link.connection.check()
            while sent < (up_to := samples_before(step + steps_per_frame, identity.rate)):
                first, sent = sent, min(up_to, sent + max_rows)
                words = _test_signal(identity, first, sent)
                link.send_samples([link.protocol.encode_samples(first, False, words)])
        link.streaming = False
        return (sent - identity.window) // identity.period + 1, begin

    def _count_verdicts(self, due: int, spare: int) -> None:
        self.show("verdicts", f"{len(self._verdicts)} of {due} due, on a test signal")
        self._check_resets()
        if len(self._verdicts) < due - spare:
            self.problems.append("Verdicts are missing.")

    def _check_resets(self) -> None:
        if self._resets:
            self.problems.append("It reset while samples came: a watchdog, a crash or its supply.")
