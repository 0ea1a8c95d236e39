"""The curves from a short's currents to its share of turns, and their calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE, show
from rotortwin.models.stator.reading import read
from rotortwin.models.stator.reference import ReferenceReadings
from rotortwin.models.stator.simulation import MotorRun
from rotortwin.models.windows import LabelledRun
from rotortwin.scoring.labels import HEALTHY, kind_of
from rotortwin.twin.induction import PERFECT, InductionMotor
from rotortwin.twin.machine import Floats
from rotortwin.twin.three_phase.faults import MAX_SHORT

_KNOTS = np.array([0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, MAX_SHORT])
_KIND = "winding_short"
_WORST_FIT = 2.0  # twin over measurement, or the reverse
_SIZE_ERROR = 0.08  # of the logarithm: windings and sensors differ
_RISE_ERROR = 0.02  # the supply's voltage moves between recordings
_MOST_LOST = 0.5


@dataclass(frozen=True)
class ShortModel:
    """How the twin makes a short: what calibration finds."""

    resistance: float
    """Of the short, in ohms."""
    resistance_per_share: float = 0.0
    """More of it, times the share of turns. The twin's winding is one path: where a real one has
    parallel paths, the shorted turns have more resistance than their share."""
    share_in_lines: float = 1.0
    """Of the short's negative sequence. On a weak supply the rest returns through the motor."""

    def __str__(self) -> str:
        text = f"a fault resistance of {show(self.resistance, 'ohm', 2)}"
        if self.resistance_per_share > 0.01 * self.resistance:
            text += f" plus {show(self.resistance_per_share / 10, 'ohm', 2)} per 10 % of turns"
        if self.share_in_lines < 0.99:
            text += f", and {show(self.share_in_lines, SHARE, 2)} of its unbalance in the lines"
        return text


@dataclass(frozen=True)
class MeasuredShort:
    """`size` and `rise` are as a `Departure` has them."""

    name: str
    turns: float
    size: float
    rise: float


class ShortedTwin:
    """A flawless specimen of a motor, at the load at which it is commissioned."""

    def __init__(self, motor: InductionMotor, load: float) -> None:
        plate = motor.nameplate
        flawless = InductionMotor(
            plate,
            motor.circuit,
            motor.inertia,
            motor.slots,
            motor.bars,
            motor.load_law,
            PERFECT,
            saturation=motor.saturation,
        )
        flawless.check({"load": load}, [])
        self._run = MotorRun(flawless, 0, load)
        self._level = abs(self._run.record().positive)
        self._base = plate.winding_impedance
        self.default = ShortModel(motor.fault_kind(_KIND).options[0].default or 0.0)

    def respond(self, turns: Floats, model: ShortModel) -> tuple[Floats, Floats]:
        """Return the size and the rise of each short, as a `Departure` has them."""
        ohms = model.resistance + model.resistance_per_share * turns
        shorted = [self._run.record_short(0, *short) for short in zip(turns, ohms, strict=True)]
        negative, positive = np.abs([(each.negative, each.positive) for each in shorted]).T
        return model.share_in_lines * negative / self._level, positive / self._level - 1

    def curve(self, model: ShortModel) -> dict[str, NDArray[Any]]:
        """Return the arrays for a model file. Each rises strictly from zero."""
        sizes, rises = self.respond(_KNOTS, model)
        return {
            f"severity.{name}": _rising(values)
            for name, values in (("size", sizes), ("rise", rises), ("turns", _KNOTS))
        }

    def calibrate(self, shorts: Sequence[MeasuredShort], in_full: bool = True) -> ShortModel:
        """Return the model with which the twin's shorts are as large as the measured ones.

        Without `in_full`, only one constant resistance is fitted.
        """
        turns, index = np.unique([short.turns for short in shorts], return_inverse=True)
        sizes, rises = np.array([(short.size, short.rise) for short in shorts]).T
        free = np.array([True, in_full and len(turns) > 1, in_full])

        def model_of(shifted: Floats) -> ShortModel:
            unknowns = np.zeros(3)
            unknowns[free] = shifted - 1
            fixed, per_share, lost = unknowns.tolist()
            return ShortModel(fixed * self._base, per_share * self._base, 1 - lost)

        def misfit(shifted: Floats) -> Floats:
            model = model_of(shifted)
            twin_sizes, twin_rises = self.respond(turns, model)
            return np.r_[
                np.log(twin_sizes[index] / sizes) / _SIZE_ERROR,
                (twin_rises[index] - rises) / _RISE_ERROR,
                # A stiff supply, unless they show otherwise.
                (1 - model.share_in_lines) / _MOST_LOST,
            ]

        # The unknowns are shifted from zero so that their relative steps are wide: a running twin
        # never repeats itself to the last digit.
        fit = least_squares(
            misfit,
            1 + np.array([0.03, 0.1, 0.1])[free],
            bounds=(1, 1 + np.array([5, 5, _MOST_LOST])[free]),
            loss="soft_l1",
            diff_step=1e-3,
            xtol=1e-4,
            ftol=1e-3,
            max_nfev=25,
        )
        errors = _SIZE_ERROR * fit.fun[: len(shorts)]
        worst = int(np.abs(errors).argmax())
        if abs(errors[worst]) > np.log(_WORST_FIT):
            short = shorts[worst]
            raise InputError(
                f"{short.name}: no fault resistance fits its short of {show(short.turns, SHARE)}: "
                f"at best the twin's is {np.exp(errors[worst]):.2g} times as large. Check its "
                "severity and times, the machine file, and --load."
            )
        return model_of(fit.x)


def _rising(values: Floats) -> NDArray[np.float32]:
    least_step = 1e-5 * np.arange(len(values) + 1)
    return (np.maximum.accumulate(np.r_[0, values]) + least_step).astype(np.float32)


def measure_shorts(run: LabelledRun, turns: float | None = None) -> list[MeasuredShort]:
    """Return a run's shorts, against its reference or else its own healthy time.

    `turns` is the severity of those that have none.
    """
    references, windows, labels = ReferenceReadings(), run.windows, np.array(run.labels, str)
    for window in run.references if len(run.reference_starts) else windows[labels == HEALTHY]:
        references.learn(read(window))
    shorted = np.array([kind_of(label) == _KIND for label in run.labels], bool)
    if not shorted.any():
        raise InputError(f"{run.name} has no 0.4 s that are labelled {_KIND}.")
    if not references.known:
        raise InputError(
            f"{run.name} shows no healthy running motor to compare its short with. Give it a "
            "'reference', or label 0.4 s or more of it healthy."
        )
    severities = np.where(np.isnan(run.severities), turns or np.nan, run.severities)
    shorts = []
    for share in np.unique(severities[shorted]).tolist():
        if not 0 < share <= MAX_SHORT:
            raise InputError(
                f"{run.name}: calibration needs the share of turns that are shorted, up to "
                f"{show(MAX_SHORT, SHARE)}. Give it as 'severity' in the truth, or with --severity."
            )
        readings = [read(window) for window in windows[shorted & (severities == share)]]
        departures = [references.compare(reading) for reading in readings if reading]
        pairs = [(found.size, found.rise) for found in departures if found and found.size]
        if not pairs:
            raise InputError(f"{run.name}: the motor is not running during its short.")
        shorts.append(MeasuredShort(run.name, share, *np.median(np.array(pairs), axis=0).tolist()))
    return shorts
