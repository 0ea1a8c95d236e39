"""The lockstep clock: as fast as the board acknowledges, with the same score on every run."""

from functools import partial

from rotortwin.errors import BenchError
from rotortwin.hil.link.messages import Message, Stop
from rotortwin.hil.link.plain_protocol import PlainReply
from rotortwin.hil.session import Arrived, Session
from rotortwin.twin.machine import STEPS_PER_SECOND

_MAX_EXCHANGE_BYTES = 1 << 16
_SPARE_WORDS, _SPARE_SHARE = 3, 0.01


class Lockstep:
    """An exchange runs up to the next due verdict and no further, so a board cannot look ahead."""

    def __init__(self, session: Session, ack_timeout: float, byte_rate: float) -> None:
        self._session = session
        self._ack_timeout = ack_timeout
        self._seconds_per_row = session.stream.row_size / byte_rate

    async def run(self) -> None:
        session, stream, rate = self._session, self._session.stream, self._session.grid.rate
        most = max(1, min(rate, _MAX_EXCHANGE_BYTES // stream.row_size))
        session.link.on_message = partial(
            session.handle, arrival=lambda _: Arrived(stream.sent / rate)
        )
        while stream.sent < session.total_samples:
            due = session.next_due
            up_to = session.exchange_end(min(due, stream.sent + most, session.total_samples))
            rows = up_to - stream.sent
            # To the window's end, and not just to its last sample: its truth must be whole.
            steps = min(-(-up_to * STEPS_PER_SECOND // rate), session.scenario.steps)
            session.play(steps - session.step)
            if not stream.sent:
                await session.link.read_what_waits()
            session.send(up_to)
            if not await self._exchange(rows, up_to == due):
                return session.give_up()
            session.scorer.advance(up_to, up_to / rate)
            session.publish()
        session.play(session.scenario.steps - session.step)
        session.link.send(Stop())
        await self._close()
        return None

    async def _exchange(self, rows: int, verdict_is_due: bool) -> bool:
        """Return whether the board is still there."""
        session, timeout = self._session, self._ack_timeout + rows * self._seconds_per_row
        work_ahead = partial(self._work_ahead, rows * STEPS_PER_SECOND // session.grid.rate)
        synchronise = partial(session.link.synchronise, meanwhile=work_ahead)
        return await session.starvation.wait(synchronise, timeout)

    def _work_ahead(self, steps: int) -> None:
        # An exchange may not fit into the port at once, and the board would wait for the rest.
        self._session.link.connection.flush()
        self._session.work_ahead(steps)

    async def _close(self) -> None:
        await self._exchange(0, False)


class PlainLockstep(Lockstep):
    """A plain board acknowledges nothing, so its verdict of each period lets the next one go."""

    _is_silent = False
    _waited_for = 0

    async def _exchange(self, rows: int, verdict_is_due: bool) -> bool:
        session = self._session
        # Where no verdict is expected, the board gets the time that the real clock would give it.
        timeout = rows / session.grid.rate + verdict_is_due * session.scorer.answers.latency
        if verdict_is_due and not self._is_silent:
            timeout = max(timeout, self._ack_timeout + rows * self._seconds_per_row)
        answered = await session.starvation.wait(self._hear_a_verdict, timeout)
        self._is_silent = not answered if verdict_is_due else self._is_silent
        # A moving average speaks before its first window is full.
        spare = _SPARE_WORDS + session.grid.window / session.grid.period
        if session.scorer.answers.discarded.extra > spare + _SPARE_SHARE * self._waited_for:
            raise BenchError(
                "the board gives more than one verdict a period, so its answers cannot pace its "
                "samples. Correct 'period' in its file, or use the real-time clock."
            )
        self._waited_for += verdict_is_due
        return True

    async def _hear_a_verdict(self, timeout: float) -> bool:
        link = self._session.link
        verdict = await link.ask(None, _is_a_verdict, timeout)
        if verdict:
            link.on_message(verdict)
            link.hand_on()
        return verdict is not None

    async def _close(self) -> None:
        pass


def _is_a_verdict(message: Message) -> bool:
    return isinstance(message, PlainReply) and message.label is not None
