"""Keeps a board and a detector at work together, whatever becomes of either."""

import asyncio
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from queue import SimpleQueue

import numpy as np

from rotortwin.boards.attach import BoardPlan
from rotortwin.errors import BenchError, InputError
from rotortwin.files.units import parse
from rotortwin.hil.link.messages import Identity, Log, Source
from rotortwin.hil.monitor_status import COMMISSIONING_SECONDS, Activity
from rotortwin.hil.observe import BLOCKS_A_SECOND, Block, Update
from rotortwin.monitor.alarms import Margins
from rotortwin.monitor.channels import Inputs, Origins
from rotortwin.monitor.commissioning import BEGUN, CANCEL, REFUSED, Commissioning
from rotortwin.monitor.detector import Detector, started
from rotortwin.monitor.folder import MonitorFolder, local_time
from rotortwin.monitor.judge import Arrived, Judge
from rotortwin.monitor.reporter import STALE_AFTER, Reporter
from rotortwin.monitor.sampler import Jump, Lost, News, Rows, Sampler

MOST_DELAY = 60.0
"""Seconds of samples that may wait for a slow detector. Past this they are dropped, as a gap."""
_TICK = 1 / BLOCKS_A_SECOND
_POLL = 0.02
_PAUSES = 1.0, 30.0
"""Before a detector that has failed is started again: the first, and the longest."""


@dataclass(frozen=True)
class MonitorConfig:
    folder: MonitorFolder
    board: BoardPlan
    detector: BoardPlan
    origins: Origins = field(default_factory=dict)
    margins: Margins = field(default_factory=Margins)
    commission: float | None = None
    """Seconds to take as the reference at the first start. A later one may be unattended."""
    timeout: float = 5.0
    """For the board's answer, and for any silence after it."""


_Work = Arrived | Callable[[], None]
"""Samples for the detector, or what must happen between them."""


class Monitor:
    """`commission` may be called from any thread. Neither observer may wait."""

    def __init__(self, config: MonitorConfig, stop: threading.Event) -> None:
        self._config, self._stop = config, stop
        self._news: SimpleQueue[News | float] = SimpleQueue()
        self._sampler = Sampler(config.board, config.timeout, self._news.put)
        self._reference = config.folder.read_reference()
        is_new = not (self._reference or config.folder.attempted.exists())
        self._to_commission = config.commission if is_new else None
        self._asked: Commissioning | None = None
        self._work: deque[_Work] = deque()
        self._identity: Identity | None = None
        self._inputs: Inputs | None = None
        self._has_had_a_board = False
        self._no_board = "Waiting for the board."
        self._no_detector = "The detector is starting."

    def commission(self, seconds: float) -> None:
        self._news.put(seconds)

    def run(
        self, observe: Callable[[Update | Block], None], print_line: Callable[[str], None]
    ) -> None:
        """Run until stopped. Raises InputError if the first board does not suit the detector."""
        config = self._config
        boards = config.board.board, config.detector.board
        self._reporter = Reporter(config.folder, *boards, observe, print_line)
        with ThreadPoolExecutor(1) as self._disk, ThreadPoolExecutor(1) as self._port:
            parts = config.folder, self._reference, config.margins, self._reporter, self._disk
            self._judge = Judge(*parts, config.detector.adopts_a_reference)
            try:
                asyncio.run(self._run())
            finally:
                self._sampler.stop.set()

    async def _run(self) -> None:
        self._tell_of_the_reference()
        tasks = [asyncio.create_task(self._keep_detector())]
        try:
            while not self._stop.is_set():
                if self._identity and len(tasks) == 1:  # the board waits for the detector
                    listening = asyncio.wrap_future(self._port.submit(self._sampler.run))
                    tasks.append(asyncio.ensure_future(listening))
                self._tick()
                for ended in (await asyncio.wait(tasks, timeout=_TICK))[0]:
                    ended.result()
        finally:
            tasks[0].cancel()
            await asyncio.wait(tasks[:1])
            self._judge.end_stretch()
            await asyncio.wrap_future(self._disk.submit(int))  # all before it has been written
            self._reporter.say("stopped", "The monitor has stopped.")

    def _tell_of_the_reference(self) -> None:
        again = f"'rotortwin commission {self._config.folder.path}'"
        if reference := self._reference:
            taken = f"{reference.recording.duration:.4g} s from {local_time(reference.wall_time)}"
            words = f"The reference is {taken}. {again} replaces it."
        else:
            words = f"There is no reference yet. While the machine is healthy, {again} takes one."
        self._reporter.say("started", words)

    async def _keep_detector(self) -> None:
        pause = _PAUSES[0]
        while True:
            began = time.monotonic()
            try:
                async with started(self._config.detector, self._log) as detector:
                    self._admit(detector.identity)
                    await self._work_with(detector)
            except BenchError as error:
                if not self._identity:
                    raise BenchError(f"the detector did not start: {error}") from None
                self._no_detector = f"The detector has failed: {error}"
            self._reporter.counts.detector_failures += 1
            self._reporter.say("no detector", self._no_detector)
            self._give_up("the detector failed.")
            pause = _PAUSES[0] if time.monotonic() - began > _PAUSES[1] else pause
            await asyncio.sleep(pause)
            pause = min(2 * pause, _PAUSES[1])

    def _log(self, text: str) -> None:
        self._reporter.say("detector says", text)

    def _admit(self, identity: Identity) -> None:
        """Its file may have been changed, and it may ask for other samples than before."""
        try:
            if flaw := self._judge.reference and self._judge.reference.flaw(identity):
                advice = "Rename that file, and commission again."
                raise InputError(f"{self._config.folder.reference} cannot serve: {flaw} {advice}")
            if self._inputs:
                self._inputs.format_for(identity)
                self._reporter.describe(self._inputs, identity)
        except InputError as error:
            raise BenchError(str(error)) if self._identity else error from None
        self._identity, self._no_detector = identity, ""

    async def _work_with(self, detector: Detector) -> None:
        while True:
            if not self._work:
                detector.check()
                await asyncio.sleep(_POLL)
            elif isinstance(work := self._work.popleft(), Arrived):
                await self._judge.take(detector, work)
                await asyncio.sleep(0)  # judging yields nowhere until a window is complete
            else:
                work()

    def _give_up(self, cause: str) -> None:
        """End a commissioning too: the machine may no longer be healthy when samples return."""
        self._judge.end_stretch()
        if self._judge.commissioning:
            self._judge.refuse(cause)

    def _tick(self) -> None:
        if (request := self._config.folder.take_request()) is not None:
            self._take_request(request)
        for are_rows, group in groupby(self._arrived(), lambda news: isinstance(news, Rows)):
            if are_rows:
                self._take_rows([each for each in group if isinstance(each, Rows)])
            else:
                for news in group:
                    self._take(news)
        delay = sum(
            len(w.values) / w.inputs.source.rate for w in self._work if isinstance(w, Arrived)
        )
        if self._no_detector or delay > MOST_DELAY:
            self._drop_samples(delay)
        self._publish(delay)

    def _take_request(self, request: str) -> None:
        if request != CANCEL:
            try:
                self._news.put(parse(request, "s"))
            except InputError as error:
                self._reporter.say(REFUSED, f"{self._config.folder.request.name}: {error}")
        elif self._asked:
            self._asked.is_cancelled = True

    def _arrived(self) -> Iterator[News | float]:
        return (self._news.get() for _ in range(self._news.qsize()))

    def _take(self, news: News | float) -> None:
        reporter, counts = self._reporter, self._reporter.counts
        match news:
            case Source():
                self._meet(news)
            case Jump(lost):
                counts.gaps += 1
                counts.resets += lost is None
                words = f"Samples were lost: {lost}." if lost else "The board has reset."
                reporter.say("gap", words)
                reporter.gap(lost)
                self._work.append(self._judge.gap)
            case Lost(cause):
                self._lose(cause)
            case Log(text):
                reporter.say("board says", text)
            case float() | int():
                self._commission(news)

    def _meet(self, source: Source) -> None:
        assert self._identity
        try:
            inputs = Inputs.of(source, self._config.origins)
            inputs.format_for(self._identity)
        except InputError as error:
            if not self._has_had_a_board:
                raise
            self._lose(str(error))
            return
        self._inputs, self._no_board, self._has_had_a_board = inputs, "", True
        self._reporter.gap()
        self._reporter.describe(inputs, self._identity)
        self._work.append(self._judge.gap)
        sends = f"{', '.join(inputs.names[: len(source.channels)])} at {source.rate:g} Hz"
        self._reporter.say("connected", f"{source.name} {source.firmware} sends {sends}.")
        if not self._to_commission and (obstacle := self._obstacle()):
            self._reporter.say("no reference", obstacle)

    def _obstacle(self) -> str:
        inputs, detector = self._inputs, self._identity
        return self._judge.obstacle(inputs, detector) if inputs and detector else ""

    def _lose(self, cause: str) -> None:
        if self._inputs:
            self._reporter.counts.disconnections += 1
            self._work.append(lambda: self._give_up("the board was lost."))
        # A cause that differs only in its counts of bytes and seconds is not logged again.
        if re.sub(r"\d", "", cause) != re.sub(r"\d", "", self._no_board):
            self._reporter.say("no board", f"{cause} The monitor keeps trying.")
        self._inputs, self._no_board = None, cause

    def _take_rows(self, pieces: list[Rows]) -> None:
        if not self._inputs:
            return
        if seconds := self._to_commission:
            self._to_commission = None
            with suppress(OSError):  # then no reference can be written either
                self._config.folder.attempted.touch()
            self._commission(seconds)
        values = self._inputs.with_constants(np.concatenate([each.values for each in pieces]))
        self._reporter.counts.samples += len(values)
        self._reporter.counts.clipped += sum(each.clipped for each in pieces)
        self._reporter.samples(values)
        self._work.append(Arrived(self._inputs, values, time.time()))

    def _commission(self, seconds: float) -> None:
        low, high = COMMISSIONING_SECONDS
        if not low <= seconds <= high:
            self._reporter.say(REFUSED, f"A reference lasts from {low:g} to {high:g} s.")
        elif trouble := self._no_board or self._no_detector:
            self._reporter.say(REFUSED, f"No reference can be taken now: {trouble}")
        else:
            self._asked = Commissioning(seconds)
            self._work.append(partial(self._judge.commission, self._asked))
            self._reporter.say(BEGUN, f"The next {seconds:g} s are taken as healthy.")

    def _drop_samples(self, delay: float) -> None:
        if not self._no_detector:
            self._reporter.counts.gaps += 1
            self._reporter.say("gap", f"The detector is too slow. {delay:.0f} s were dropped.")
        between = [work for work in self._work if not isinstance(work, Arrived)]
        self._work.clear()
        self._work.extend(dict.fromkeys([*between, self._judge.gap]))

    def _publish(self, delay: float) -> None:
        judge, now = self._judge, time.monotonic()
        period = self._identity.period / self._identity.rate if self._identity else 0
        if self._no_board or now - judge.last_verdict > period + STALE_AFTER:
            self._reporter.verdict(None)
        commissioned = judge.reference.wall_time if judge.reference else None
        self._reporter.status(*self._activity(delay), delay, commissioned)

    def _activity(self, delay: float) -> tuple[Activity, str]:
        if self._no_detector:
            return "no_detector", self._no_detector
        if not self._inputs:
            return "no_board", self._no_board
        if not self._reporter.has_samples:
            return "no_samples", "The board sends no samples."
        if taking := self._judge.commissioning:
            done = min(taking.rows.end / self._inputs.source.rate, taking.seconds)
            return "commissioning", f"{done:.0f} s of {taking.seconds:g} s"
        if obstacle := self._obstacle():
            return "no_reference", obstacle
        is_behind = delay > STALE_AFTER
        if self._reporter.latest:
            return "judging", f"The detector is {delay:.0f} s behind." if is_behind else ""
        if is_behind:
            return "no_detector", "The detector is slow to answer."
        return "settling", "Waiting for a verdict on samples that have no gap."
