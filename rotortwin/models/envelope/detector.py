"""The envelope model at work on a board. The firmware does the same, step for step."""

import math

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.c_source import CSource, ExportableDetector
from rotortwin.models.dense import softmax
from rotortwin.models.envelope import combs, spectrum
from rotortwin.models.model import Input, Judgement, Model
from rotortwin.models.windows import Sampling
from rotortwin.scoring.labels import HEALTHY
from rotortwin.twin.machine import Floats
from rotortwin.twin.vibration.bearings import PLACES

INPUTS = (Input(name="accel_v"), Input(name="speed"))
SAMPLING = Sampling(INPUTS, spectrum.RATE, spectrum.WINDOW, spectrum.PERIOD)
LABELS = (HEALTHY, *(f"bearing/{place}" for place in PLACES))
HOLD = 2.0
"""In dB. An alarm goes on until its score is this far below the threshold."""
_SHAPES = {"orders": (len(PLACES),), "weights": (combs.FEATURES,), "thresholds": (len(PLACES),)}


class EnvelopeDetector(ExportableDetector):
    soft_float_instructions = 45_000_000
    can_abstain = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        spec, self._held = model.spec, 0
        arrays = self._arrays = {name: np.asarray(a, float) for name, a in model.arrays.items()}
        given = {name: array.shape for name, array in arrays.items()}
        shape = spec.rate, len(spec.inputs), spec.window, spec.labels, given
        fits = shape == (spectrum.RATE, len(INPUTS), spectrum.WINDOW, LABELS, _SHAPES)
        finite = all(np.isfinite(array).all() for array in arrays.values())
        if not (fits and finite and (arrays["orders"] > 0).all()):
            raise InputError("the model is damaged: its parts do not fit the envelope method.")

    def margins(self, window: Floats) -> Floats | None:
        """Return by how many dB each place's score is above its threshold."""
        if (found := spectrum.analyse(window)) is None:
            return None
        arrays = self._arrays
        rows = combs.features(found, arrays["orders"].tolist())
        return rows @ arrays["weights"] - arrays["thresholds"]

    def judge(self, window: Floats) -> Judgement:
        if (margins := self.margins(window)) is None:
            self._held = 0
            return self.abstention
        scores = np.r_[0.0, margins]
        if self._held:
            scores[self._held] += HOLD
        self._held = int(np.argmax(scores))
        return Judgement(self._held, float(softmax(scores)[self._held]))

    def write_c(self, c: CSource) -> None:
        c.constants("envelope", vars(spectrum), vars(combs), globals())
        c.define("envelope", hums=len(combs.HUMS))
        for name, array in self._arrays.items():
            c.table(f"envelope_{name}", array)
        half = spectrum.POINTS // 2
        c.table("envelope_hums", combs.HUMS)
        c.table("envelope_filter", spectrum.FILTER, "int16_t")
        c.table("envelope_twiddles", np.exp(-1j * math.pi / half * np.arange(half)), "phasor")
        c.buffer("envelope_points", spectrum.POINTS, c_type="phasor")
        c.buffer("envelope_heights", half)
