"""Tells when an alarm begins, and which seconds around it are to be saved."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rotortwin.monitor.detector import Verdict
from rotortwin.monitor.stretch import Excerpt, Stretch
from rotortwin.scoring.labels import is_alarm

LONGEST_REPEAT = 60.0
"""Seconds for which an alarm that comes and goes lengthens one recording."""


@dataclass(frozen=True)
class Margins:
    """In seconds."""

    settle: float = 1.0
    """The unjudged time after a gap, in which the filter and the detector's memory fill again."""
    before: float = 5.0
    after: float = 5.0
    """The time that is saved before and after an alarm begins."""


@dataclass
class _Clip:
    folder: Path
    first: int
    first_end: int
    end: int
    """It moves on each time that the alarm comes again."""
    is_drafted: bool = False


class AlarmRecorder:
    def __init__(
        self,
        margins: Margins,
        new_folder: Callable[[str, list[Path]], Path],
        save: Callable[[Path, Excerpt, bool], None],
    ) -> None:
        """`save` is told whether the recording is complete."""
        self._margins = margins
        self._new_folder, self._save = new_folder, save
        self._said = ""
        """The latest label. It is kept across a gap, so that an alarm is not saved twice."""
        self._open: dict[str, _Clip] = {}

    def take(self, stretch: Stretch, verdict: Verdict) -> Path | None:
        """Return the folder of the alarm that this verdict begins, if it begins one."""
        label, me = verdict.label, stretch.detector
        is_new, self._said = is_alarm(label) and label != self._said, label
        if not is_new:
            return None
        # A whole period at least, so that the recording holds this window to the millisecond.
        end = verdict.end + max(round(self._margins.after * me.rate), me.period, me.rate // 100)
        if not (clip := self._open.get(label)):
            folder = self._new_folder(label, [each.folder for each in self._open.values()])
            clip = self._open[label] = _Clip(folder, self._start(stretch, verdict.end), end, end)
        clip.end = end
        return clip.folder

    def follow(self, stretch: Stretch, is_over: bool = False) -> None:
        """Save what is due, and let the stretch forget what no alarm can need."""
        now, longest = stretch.counts.end, LONGEST_REPEAT * stretch.detector.rate
        lead_in = round(self._margins.settle * stretch.detector.rate)
        for label, clip in list(self._open.items()):
            is_complete = is_over or now >= min(clip.end, clip.first_end + longest)
            # A fault may take this computer's supply with it, so its beginning is saved at once.
            if is_complete or not clip.is_drafted:
                self._save(clip.folder, stretch.excerpt(clip.first, lead_in), is_complete)
                clip.is_drafted = True
            if is_complete:
                del self._open[label]
        needed = [self._start(stretch, now), *(clip.first for clip in self._open.values())]
        stretch.forget_before(min(needed))

    def _start(self, stretch: Stretch, end: int) -> int:
        """It is a whole number of periods, so that a replay cuts the same windows."""
        me, margins = stretch.detector, self._margins
        rows = me.window + round(margins.before * me.rate) + round(margins.settle * me.rate)
        return max(end - rows, 0) // me.period * me.period
