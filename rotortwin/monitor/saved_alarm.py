"""Writes the seconds around an alarm as a recording, with a scenario that plays it back."""

import json
import math
import shutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from rotortwin.errors import BenchError
from rotortwin.monitor.folder import write_recording
from rotortwin.monitor.stretch import Excerpt
from rotortwin.scenarios.recorded_labels import is_known
from rotortwin.scoring.labels import HEALTHY, is_alarm
from rotortwin.system.outputs import written_aside
from rotortwin.twin.machine import STEPS_PER_SECOND

LEAST_FREE = 500 << 20
"""Bytes. A detector with many alarms must not fill the disk of the computer that it runs on."""
_REMARK = """\
# Saved by 'rotortwin monitor'. Nobody knew the truth, so 'truth' is what the detector said.
# A pass shows only that a board says the same. Correct the labels once you know the truth.
"""


def save_alarm(folder: Path, excerpt: Excerpt) -> None:
    """It may be called again with more of the same. The scenario is written last."""
    try:
        if shutil.disk_usage(folder.parent.parent).free < LEAST_FREE:
            raise BenchError(f"the disk has less than {LEAST_FREE >> 20} MB free.")
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BenchError(f"cannot write {folder}: {error.strerror}.") from None
    judged, measured = excerpt.judged, excerpt.measured
    write_recording(folder / "samples.csv", judged)
    if (measured.names, measured.rate) != (judged.names, judged.rate):
        write_recording(folder / "board.csv", measured)
    if excerpt.reference and not (folder / "reference.csv").exists():
        write_recording(folder / "reference.csv", excerpt.reference)
    for name, lines in (("verdicts.csv", _verdicts(excerpt)), ("alarm.yaml", _scenario(excerpt))):
        with written_aside(folder / name) as draft:
            draft.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _verdicts(excerpt: Excerpt) -> Iterator[str]:
    me = excerpt.detector
    yield "from (s),to (s),verdict,confidence,severity"
    for end, label, confidence, severity in excerpt.verdicts:
        times = f"{(end - me.window) / me.rate:.9g},{end / me.rate:.9g}"
        yield f"{times},{label},{confidence:.7g},{'' if severity is None else f'{severity:.7g}'}"


def _scenario(excerpt: Excerpt) -> Iterator[str]:
    me, labelled = excerpt.detector, _labelled(excerpt)
    yield _REMARK
    yield f"recording:\n  file: samples.csv\n  rate: {me.rate} Hz\n  time: 1"
    if excerpt.reference:
        yield "  reference: reference.csv"
    names = tuple(name.lower() for name, _ in me.channels)
    if names != excerpt.judged.names:
        yield f"  channels: {json.dumps(dict(zip(names, excerpt.judged.names, strict=True)))}"
    ranges = dict(zip(names, excerpt.format.full_scales, strict=True))
    yield f"  full_scale: {json.dumps(ranges)}"
    if own := {
        label: "fault" for *_, label in labelled if label != HEALTHY and not is_known(label)
    }:
        yield f"  labels: {json.dumps(own)}"
    yield "truth:"
    for start, end, label in labelled:
        start_time, end_time = start / STEPS_PER_SECOND, end / STEPS_PER_SECOND
        yield f"  - {{from: {start_time:g} s, to: {end_time:g} s, label: '{label}'}}"
    window, period = (math.ceil(rows / me.rate) for rows in (me.window, me.period))
    yield "expect:\n  identify: place\n  settle: 0 s\n  accuracy: 100 %"
    yield f"  within: {window + period} s\n  max_window: {window} s\n  max_period: {period} s"


def _labelled(excerpt: Excerpt) -> list[tuple[int, int, str]]:
    """Return stretches, in steps, in which every whole window got the stretch's label.

    Windows overlap and stretches may not, so alarms go first, and the longest of them first of all.
    """
    me, steps_a_row = excerpt.detector, STEPS_PER_SECOND / excerpt.detector.rate
    last_step = math.floor(len(excerpt.judged.samples) * steps_a_row + 1e-6)

    def window(end: int) -> tuple[int, int]:
        # The recording begins up to a step after the last whole step of the reference.
        slack = steps_a_row != round(steps_a_row)
        return max(math.floor((end - me.window) * steps_a_row), 0), math.ceil(
            end * steps_a_row
        ) + slack

    runs = [
        (label, [window(each.end) for each in verdicts])
        for label, verdicts in groupby(excerpt.verdicts, lambda each: each.label)
        if label == HEALTHY or is_alarm(label)
    ]
    labelled: list[tuple[int, int, str]] = []
    for label, windows in sorted(runs, key=lambda run: (run[0] == HEALTHY, -len(run[1]))):
        near = [(a, b) for a, b, _ in labelled if a < windows[-1][1] and windows[0][0] < b]
        free = [
            (start, end)
            for start, end in windows
            if end <= last_step and not any(a < end and start < b for a, b in near)
        ]
        if free:
            labelled.append((free[0][0], free[-1][1], label))
    return sorted(labelled)
