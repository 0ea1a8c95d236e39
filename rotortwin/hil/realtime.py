"""The real-time clock: steps on absolute deadlines that, like an ADC, never wait for the board."""

import math
from collections import deque
from time import perf_counter

from rotortwin.errors import BenchError
from rotortwin.hil.link.messages import Message
from rotortwin.hil.pacing import STEP, Pacer
from rotortwin.hil.session import Arrived, Session
from rotortwin.scoring.expect import HOST_SLACK
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.timing import LATE
from rotortwin.twin.machine import STEPS_PER_SECOND, samples_before

_SYNC_STEPS = 500
_LAST_SYNC_TIMEOUT = 0.5
_REMEMBERED_STEPS = 1 << 14
_MOST_AHEAD = 25
"""Steps. An operator's command waits for their end."""
_TIME_FOR_A_BLOCK = 0.7 * STEP


class RealTime:
    def __init__(self, session: Session, line_share: float = 0.0) -> None:
        """`line_share` is for a real line, which needs time to catch up after a stall."""
        self._line_time = line_share * STEP
        self._session = session
        self._pacer = Pacer(
            session.scenario, session.lateness, session.link.connection.check, session.tell_stall
        )
        self._last_heard = self._busy_until = self._on_the_line = 0.0
        self._ticks = 0
        self._block_steps = 1
        self._prepared: deque[list[bytes]] = deque()
        """The frames of each coming step."""
        self._sent_at = [0.0] * _REMEMBERED_STEPS
        session.host_error = self._host_error

    async def run(self) -> None:
        session, link = self._session, self._session.link
        link.on_message, link.streaming = self._hear, True
        try:
            with self._pacer.running():
                await link.read_what_waits()
                self._pacer.begin()
                await self._stream()
                heard = link.connection.bytes_read
                for frames in session.closing_steps():
                    await self._pacer.wait_for(self._ticks)
                    self._ticks += 1
                    link.send_samples(frames)
                    self._keep_books()
        finally:
            link.on_message, link.streaming = lambda _: None, False
        await link.synchronise(_LAST_SYNC_TIMEOUT)
        session.starvation.measure()
        if link.connection.bytes_read == heard:
            session.check_for_a_hang()
        if error := self._host_error():
            raise BenchError(error)

    async def _stream(self) -> None:
        session, pacer = self._session, self._pacer
        while session.step < session.scenario.steps:
            if not self._send_prepared():
                late = 0.0 if pacer.sleep_for(session.step) else await pacer.wait_for(session.step)
                if pacer.too_long and not session.steer:
                    raise pacer.too_long
                self._take_a_step(late)
            if session.step % _SYNC_STEPS == 0:
                session.link.send(session.link.next_sync())
            if session.player.step == session.step:
                self._keep_books()
                self._work_ahead()

    def _take_a_step(self, late: float) -> None:
        session = self._session
        session.play(1)
        if late > LATE:
            session.catch_up(late)
        self._ticks = step = session.step
        last, taken = step == session.scenario.steps, session.samples_taken
        if step % session.config.steps_per_frame == 0 or last or taken >= session.next_due:
            session.send(taken)
        if self._prepared:
            self._prepared.popleft()
        self._on_the_line = max(perf_counter(), self._on_the_line + self._line_time)
        self._sent_at[step % _REMEMBERED_STEPS] = self._on_the_line

    def _work_ahead(self) -> None:
        """Simulate as many steps as fit before the next one is due, and cut their frames."""
        session, began = self._session, perf_counter()
        until_sync = _SYNC_STEPS - session.step % _SYNC_STEPS
        session.work_ahead(min(self._block_steps, until_sync))
        # A plain protocol takes the making of a packet for its sending.
        if session.config.steps_per_frame == 1 and session.link.protocol.acknowledges:
            for step in range(session.step + 1, session.player.step + 1):
                up_to = samples_before(step, session.grid.rate)
                self._prepared.append(session.stream.prepare(up_to))
        fitted = perf_counter() - began < _TIME_FOR_A_BLOCK
        self._block_steps = min(max(1, self._block_steps + (1 if fitted else -2)), _MOST_AHEAD)

    def _send_prepared(self) -> bool:
        """Only send each step's frames, until something else happens. Return whether any passed.

        After each sleep the processor's caches are cold, and Python is several times slower.
        """
        session, prepared, step = self._session, self._prepared, self._ticks
        while prepared and (now := self._pacer.sleep_for(step)):
            session.link.send_samples(prepared.popleft())
            step += 1
            self._on_the_line = max(now, self._on_the_line + self._line_time)
            self._sent_at[step % _REMEMBERED_STEPS] = self._on_the_line
        if step == self._ticks:
            return False
        session.play(step - self._ticks)
        session.stream.frames(session.samples_taken)  # to count them as sent
        self._ticks = step
        return True

    def _hear(self, message: Message) -> None:
        self._score()
        self._session.handle(message, self._arrival)

    def _keep_books(self) -> None:
        self._session.link.connection.check()
        self._session.lateness.sort_in()
        self._score()
        self._session.publish()
        self._session.starvation.follow()

    def _score(self) -> None:
        session = self._session
        with_whole_truth = self._ticks * session.grid.rate // STEPS_PER_SECOND
        # A window is kept open a little longer, in case its lateness turns out to be the bench's.
        now = self._ticks * STEP - HOST_SLACK
        session.scorer.advance(min(session.stream.sent, with_whole_truth), now)

    def _arrival(self, end: int) -> Arrived:
        """Return the machine time now, less what the host ran ahead to catch up."""
        step = math.ceil(end * STEPS_PER_SECOND / self._session.grid.rate)
        now, wall = self._ticks * STEP, perf_counter()
        if not 0 <= self._ticks - step < _REMEMBERED_STEPS or step > self._session.scenario.steps:
            return Arrived(now)
        sent_at = self._sent_at[step % _REMEMBERED_STEPS]
        time = min(now, step * STEP + max(0.0, wall - sent_at))
        if not self._session.link.protocol.acknowledges:
            return Arrived(time, self._paused_lately(wall))
        # With no pause, the board would have taken as long over each window, one after another.
        work = max(0.0, wall - max(sent_at, self._last_heard))
        self._last_heard, self._busy_until = wall, max(step * STEP, self._busy_until) + work
        return Arrived(time, round(max(0.0, self._busy_until - time), 6))

    def _paused_lately(self, wall: float) -> float:
        """A plain verdict may have been in the making for as long as its latency."""
        latency = min(round(self._session.scorer.answers.latency / STEP), _REMEMBERED_STEPS - 1)
        step = min(max(1, self._ticks - latency), self._session.scenario.steps)
        elapsed = wall - self._sent_at[step % _REMEMBERED_STEPS]
        return round(max(0.0, elapsed - (self._ticks - step) * STEP), 6) if self._ticks else 0.0

    def _host_error(self) -> Reason | None:
        if self._pacer.too_long:
            return Reason.of(self._pacer.too_long)
        scenario = self._session.scenario
        late = self._session.lateness.timing(scenario.steps).late_steps or 0
        if late > scenario.timing.late_steps * scenario.steps:
            cause = f"{late} of {scenario.steps} steps were over {1e3 * LATE:g} ms late"
            limit = f"{100 * scenario.timing.late_steps:g} % is allowed"
            return Reason(Code.HOST_LATE, f"{cause}, and {limit}.")
        return None
