"""A machine's reference: seconds in which it was healthy, and whether they can serve."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rotortwin.files.user_files import open_text
from rotortwin.hil.link.messages import Identity
from rotortwin.monitor.channels import Inputs, names_of
from rotortwin.recordings.machine import MOST_STRETCH, Recording
from rotortwin.scenarios.recording_file import read_recording
from rotortwin.twin.machine import Floats

_SCALES = "# the board's scales: "
_SAME_SCALE = 0.01
_LINE_CURRENTS = ("ia", "ib", "ic")
_STRONGEST = 0.05
"""This share of a spectrum's lines holds a fifth of white noise's power, but most of a motor's."""


@dataclass(frozen=True, eq=False)
class Reference:
    recording: Recording
    wall_time: float
    scales: Mapping[str, float]
    """Of the board that took it. A file from elsewhere has none."""

    @classmethod
    def read(cls, path: Path) -> "Reference":
        recording = read_recording(path)
        with open_text(path) as file:
            remark = file.readline()
        try:
            scales = {k: float(x) for k, x in json.loads(remark.removeprefix(_SCALES)).items()}
        except (ValueError, TypeError, AttributeError):
            scales = {}
        return cls(recording, path.stat().st_mtime, scales)

    @property
    def remark(self) -> str:
        return _SCALES + json.dumps(self.scales)

    def flaw(self, detector: Identity) -> str:
        """Return why the detector could learn nothing from it, if that can be seen."""
        has, wanted = self.recording, names_of(detector)
        if not set(wanted) <= set(has.names) or detector.rate > MOST_STRETCH * has.rate:
            return (
                f"it has {', '.join(has.names)} at {has.rate:g} Hz, but the detector reads "
                f"{', '.join(wanted)} at {detector.rate} Hz."
            )
        if has.duration < (least := (detector.window + detector.period) / detector.rate):
            return f"it lasts {has.duration:g} s, but the detector needs {least:g} s or more."
        currents = [has[name] for name in _LINE_CURRENTS if name in has.names]
        if currents and not any(_alternates(each, has.rate) for each in currents):
            return "its currents are only noise. Was the machine running?"
        return ""

    def misfit(self, inputs: Inputs, detector: Identity) -> str:
        """Nobody can tell whether a new scale is another gain, or corrects the old one."""
        for name in names_of(detector):
            old, new = self.scales.get(name), inputs.scales.get(name)
            if old and new and not math.isclose(old, new, rel_tol=_SAME_SCALE):
                return (
                    f"The board's scale of {name} is {new:.4g}, and was {old:.4g} in the "
                    "reference. Nothing is judged until it is commissioned again."
                )
        return ""


def _alternates(current: Floats, rate: float) -> bool:
    """Return whether a few lines have most of the power in any one second."""
    for second in np.array_split(current, max(int(len(current) / rate), 1)):
        power = np.sort(np.abs(np.fft.rfft(second - second.mean())) ** 2)
        if np.ptp(second) and power[-math.ceil(_STRONGEST * len(power)) :].sum() > power.sum() / 2:
            return True
    return False
