"""Has the detector judge each unbroken stretch of samples, or learn from one."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rotortwin.errors import BenchError, InputError
from rotortwin.hil.link.messages import Identity
from rotortwin.monitor.alarms import AlarmRecorder, Margins
from rotortwin.monitor.channels import Inputs
from rotortwin.monitor.commissioning import ATTEMPTS, BEGUN, DONE, REFUSED, Commissioning
from rotortwin.monitor.detector import Detector
from rotortwin.monitor.folder import MonitorFolder
from rotortwin.monitor.reference import Reference
from rotortwin.monitor.reporter import Reporter
from rotortwin.monitor.saved_alarm import save_alarm
from rotortwin.monitor.stretch import Excerpt, Stretch, Tail
from rotortwin.recordings.machine import Recording
from rotortwin.twin.machine import Floats


class Arrived(NamedTuple):
    inputs: Inputs
    values: Floats
    wall_time: float
    """Of the last. A slow detector may get to them much later."""


class Judge:
    def __init__(
        self,
        folder: MonitorFolder,
        reference: Reference | None,
        margins: Margins,
        reporter: Reporter,
        disk: Executor,
        needs_reference: bool,
    ) -> None:
        """`disk` writes in the order given, and off the loop.

        A detector that would adopt a reference of its own `needs_reference`. It would adopt another
        after each gap, however worn the machine, and yet another from a saved alarm.
        """
        self.reference = reference
        self._needs_reference = needs_reference
        self._rejected: Reference | None = None
        self.commissioning: Commissioning | None = None
        self.last_verdict = 0.0
        """When it came, by the monotonic clock."""
        self._folder, self._reporter, self._disk = folder, reporter, disk
        self._settle = margins.settle
        self._alarms = AlarmRecorder(margins, self._new_folder, self._save)
        self._stretch: Stretch | None = None
        self._sent = 0
        self._verdict_time = 0.0
        """Of the latest verdict's last sample, by the wall clock."""

    async def take(self, detector: Detector, arrived: Arrived) -> None:
        if self.commissioning and self.commissioning.is_cancelled:
            self.refuse("it was cancelled.")
        if self.commissioning:
            if recording := self.commissioning.add(arrived.inputs, arrived.values):
                await self._learn(detector, arrived.inputs, recording)
        elif not self.obstacle(arrived.inputs, detector.identity):
            await self._judge(detector, *arrived)

    def obstacle(self, inputs: Inputs, detector: Identity) -> str:
        """Return why nothing is judged until the next commissioning, if that is so."""
        if self.reference and self.reference is not self._rejected:
            return self.reference.misfit(inputs, detector)
        if not self._needs_reference:
            return ""
        cause = "can learn nothing from the reference" if self.reference else "needs a reference"
        return (
            f"The detector {cause}. Nothing is judged until 'rotortwin commission "
            f"{self._folder.path}' has taken one from the healthy machine."
        )

    def commission(self, commissioning: Commissioning) -> None:
        self.end_stretch()
        self.commissioning = commissioning

    def gap(self) -> None:
        self.end_stretch()
        if not (broken := self.commissioning) or not broken.rows.end:
            return
        if broken.attempt == ATTEMPTS:
            self.refuse(f"the samples had a gap in each of {ATTEMPTS} attempts.")
        else:
            broken.attempt, broken.rows = broken.attempt + 1, Tail()
            self._reporter.say(BEGUN, "The samples had a gap, so it begins again.")

    def refuse(self, cause: str) -> None:
        self.commissioning = None
        kept = "The old one is kept." if self.reference else "There is still none."
        self._reporter.say(REFUSED, f"No reference was taken: {cause} {kept}")

    def end_stretch(self) -> None:
        if self._stretch:
            self._alarms.follow(self._stretch, is_over=True)
        self._stretch = None
        self._reporter.verdict(None)

    async def _judge(
        self, detector: Detector, inputs: Inputs, values: Floats, wall_time: float
    ) -> None:
        me = detector.identity
        if not (stretch := self._stretch):
            reference = self.reference.recording if self.reference else None
            stretch = self._stretch = Stretch(inputs, me, reference)
            self._sent = 0
        stretch.add(values)
        # On a bad line most stretches end sooner, and the reference is not sent for those.
        if stretch.counts.end < (first_end := me.window + round(self._settle * me.rate)):
            return
        if not self._sent:
            await detector.begin(stretch.format, stretch.reference)
        counts, self._sent = stretch.counts.since(self._sent), stretch.counts.end
        verdicts = await detector.judge(counts)
        if self._needs_reference and detector.has_rejected:
            self._rejected = self.reference
            self._reporter.say("no reference", self.obstacle(inputs, me))
            self.end_stretch()
            return
        for verdict in verdicts:
            if verdict.end >= first_end:
                stretch.verdicts.append(verdict)
                self.last_verdict = time.monotonic()
                self._verdict_time = wall_time - (self._sent - verdict.end) / me.rate
                self._reporter.verdict(verdict)
                if folder := self._alarms.take(stretch, verdict):
                    self._reporter.alarm(self._verdict_time, verdict.label, folder)
        self._alarms.follow(stretch)

    async def _learn(self, detector: Detector, inputs: Inputs, recording: Recording) -> None:
        reference = Reference(recording, time.time(), inputs.scales)
        if flaw := reference.flaw(detector.identity):
            return self.refuse(flaw)
        trial = Stretch(inputs, detector.identity, recording)
        assert trial.reference is not None and self.commissioning
        if not await detector.can_learn(trial.format, trial.reference):
            return self.refuse("the detector found nothing to learn. Was the machine running?")
        if self.commissioning.is_cancelled:
            return self.refuse("it was cancelled.")
        try:
            written = self._disk.submit(self._folder.write_reference, reference)
            self.reference = await asyncio.wrap_future(written)
        except (BenchError, InputError) as error:
            return self.refuse(str(error))
        self.commissioning = None
        return self._reporter.say(DONE, f"The reference is in {self._folder.reference}.")

    def _new_folder(self, label: str, taken: list[Path]) -> Path:
        return self._folder.new_alarm(self._verdict_time, label, taken)

    def _save(self, folder: Path, excerpt: Excerpt, is_complete: bool) -> None:
        saving = self._disk.submit(save_alarm, folder, excerpt)
        if is_complete:
            on_the_loop: Callable[..., object] = asyncio.get_running_loop().call_soon_threadsafe
            saving.add_done_callback(partial(on_the_loop, self._tell_saved, folder))

    def _tell_saved(self, folder: Path, saving: Future[None]) -> None:
        if error := saving.exception():
            self._reporter.not_saved(folder, str(error))
        else:
            self._reporter.say("saved", str(folder / "alarm.yaml"))
