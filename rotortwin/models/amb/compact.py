"""`amb`: sixteen linear estimates of what is wrong, and a small network that names the fault."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.models.amb import features as orbit_features
from rotortwin.models.amb.dictionary import CHANNELS, HEALTHY, LABELS, SPEED_SPREAD
from rotortwin.models.amb.features import AMPLITUDE, FEATURES, ORBIT, SPEED, Extractor
from rotortwin.models.c_source import CSource, ExportableDetector, write_network
from rotortwin.models.dense import DenseNetwork, Singles, checked_array, softmax
from rotortwin.models.model import Judgement, Model
from rotortwin.twin.amb.condition import ACTUATOR_GAIN
from rotortwin.twin.amb.parts import AXES
from rotortwin.twin.machine import Floats

ESTIMATES = len(LABELS) - 1
SPEED_POWERS = 3
TERMS = 1 + FEATURES - AMPLITUDE
SYMPTOMS = 2 * ESTIMATES + 2
CHANGES = ESTIMATES + 1
"""The inputs that follow the symptoms, in a network that uses a commissioning."""
CHANGE_KNEE = 0.25
"""In tolerances: about what the sensors drift by."""
ADOPTED_WINDOWS = 4
"""With no commissioning, the first so many windows that seem healthy stand in for one."""
FAILED_AMPLIFIER = 1.5
"""Times the greatest loss of gain that was trained on."""
SEVERITY_POWERS = 4
FAINTEST_ORBIT = -1.5
"""A log amplitude against the healthy one. With all below it, no turn of the shaft was found."""


@dataclass(frozen=True, eq=False)
class Estimator:
    """Estimates each fault's parameter, scaled so that its tolerance ends at about one.

    It ignores the orbits' common size, so it does not need to know the unbalance.
    """

    centre: Singles
    """The mean of the healthy features."""
    weight: Singles
    """By estimate, power of the speed, and term."""
    blur: Singles
    """The rms error of each estimate."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Estimator":
        return cls(
            checked_array(arrays, "estimator.centre", (FEATURES,)),
            checked_array(arrays, "estimator.weight", (ESTIMATES, SPEED_POWERS, TERMS)),
            checked_array(arrays, "estimator.blur", (ESTIMATES,)),
        )

    def to_arrays(self) -> dict[str, Singles]:
        return {f"estimator.{name}": array for name, array in vars(self).items()}

    def estimate(self, features: Floats) -> Floats:
        """Return a row of estimates for each row of features."""
        return regressors(features, self.centre) @ self.weight.reshape(ESTIMATES, -1).T

    def symptoms(self, features: Floats) -> Floats:
        """Return the network's inputs.

        asinh keeps a large fault from drowning the rest. Each estimate comes twice: as it is, and
        as its distance from the edge of the tolerance, where the hard cases lie.
        """
        estimates = self.estimate(features)
        return np.column_stack(
            [
                np.arcsinh(estimates),
                np.arcsinh((np.abs(estimates) - 1) / self.blur),
                _speed(features),
                np.clip(features[:, ORBIT] - self.centre[ORBIT], -1, 1),
            ]
        )


def changes(estimates: Floats, references: Floats | None) -> Floats:
    """Return how far each estimate has moved since commissioning, and whether there was one.

    The current sensors' errors are in both, and so drop out.
    """
    if references is None:
        return np.zeros((len(estimates), CHANGES))
    moved = np.arcsinh((estimates - references) / CHANGE_KNEE)
    return np.column_stack([moved, np.ones(len(estimates))])


def regressors(features: Floats, centre: Singles) -> Floats:
    """Return one and the centred features, each times the powers of the speed."""
    terms = np.column_stack([np.ones(len(features)), (features - centre)[:, AMPLITUDE:]])
    powers = np.vander(_speed(features), SPEED_POWERS, increasing=True)
    return (powers[:, :, None] * terms[:, None, :]).reshape(len(features), -1)


def _speed(features: Floats) -> Floats:
    return np.clip(features[:, SPEED] / SPEED_SPREAD, -1, 1)


def _is_near_rated(features: Floats) -> bool:
    return bool(abs(features[0, SPEED]) <= SPEED_SPREAD)


class CompactDetector(ExportableDetector):
    soft_float_instructions = 54_000_000
    can_be_blind = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        spec, arrays = model.spec, model.arrays
        self._estimator = Estimator.from_arrays(arrays)
        self._network = DenseNetwork.from_arrays(arrays)
        self._severity = checked_array(arrays, "severity", (ESTIMATES, SEVERITY_POWERS))
        self._severity_range = checked_array(arrays, "severity_range", (ESTIMATES, 2))
        high_pass = checked_array(arrays, "high_pass", (None, 6)).astype(np.float64)
        step, hop = spec.preprocessing.get("rated_step"), spec.preprocessing.get("hop")
        sizes = self._network.sizes
        if not (
            isinstance(step, float)
            and isinstance(hop, int)
            and 0 < 3 * hop <= spec.window
            and (len(spec.inputs), len(spec.labels)) == (CHANNELS, len(LABELS))
            and sizes[0] in (SYMPTOMS, SYMPTOMS + CHANGES)
            and sizes[-1] == len(LABELS)
        ):
            raise InputError("the model is damaged: its settings and its arrays do not agree.")
        self._extract = Extractor(step, hop, high_pass)
        self._learns = sizes[0] > SYMPTOMS
        self._reference, self._windows, self._commissioned = np.zeros(ESTIMATES), 0, False

    def commission(self, window: Floats) -> bool:
        features = self._extract(window)[None]
        if self._is_blind(features[0]) or not _is_near_rated(features):
            return False
        if not self._commissioned:
            self._windows, self._commissioned = 0, True
        self._learn(self._estimator.estimate(features)[0])
        return True

    def judge(self, window: Floats) -> Judgement:
        features = self._extract(window)[None]
        if self._is_blind(features[0]):
            return self.blind
        estimates, inputs = self._estimator.estimate(features), self._estimator.symptoms(features)
        known = self._commissioned or self._windows >= ADOPTED_WINDOWS
        if self._learns:
            inputs = np.hstack([inputs, changes(estimates, self._reference if known else None)])
        # It reads nothing but its own amplifier, so it holds when the rotor has come down.
        weakest = ACTUATOR_GAIN + int(estimates[0, ACTUATOR_GAIN:].argmin())
        if estimates[0, weakest] < FAILED_AMPLIFIER * self._severity_range[weakest, 0]:
            return Judgement(
                1 + weakest, 1.0, max(self._size_of(weakest, estimates[0, weakest]), -1)
            )
        shares = softmax(self._network.logits(inputs)[0])
        if (label := int(shares.argmax())) == HEALTHY:
            if not known and _is_near_rated(features):
                self._learn(estimates[0])
            return Judgement(label, float(shares[label]))
        size = self._size_of(label - 1, estimates[0, label - 1])
        return Judgement(label, float(shares[label]), size)

    def _is_blind(self, features: Floats) -> bool:
        """The rotor is at rest, or far from the rated speed."""
        change = features - self._estimator.centre
        return bool(change[ORBIT] + change[AMPLITUDE : AMPLITUDE + AXES].max() < FAINTEST_ORBIT)

    def _learn(self, estimates: Floats) -> None:
        self._windows += 1
        self._reference += (estimates - self._reference) / self._windows

    def write_c(self, c: CSource) -> None:
        extractor, estimator = self._extract, self._estimator
        hop, blocks = extractor.hop, self.model.spec.window // extractor.hop - 1
        c.constants("amb", vars(orbit_features), globals())
        c.define("amb", hop=hop, rated_step=extractor.rated_step, sections=len(extractor.high_pass))
        c.define("amb", learns=self._learns)
        c.table("amb_hann", extractor.hann)
        c.table("amb_high_pass", extractor.high_pass)
        for name, array in vars(estimator).items():
            c.table(f"amb_{name}", array)
        c.table("amb_severity", self._severity)
        c.table("amb_severity_range", self._severity_range)
        c.buffer("amb_carrier", 2 * hop, c_type="phasor")
        c.buffer("amb_phasors", blocks, AXES, c_type="phasor")
        write_network(c, self._network)

    def _size_of(self, fault: int, estimate: float) -> float:
        """Return the severity: a cubic in the estimate, or its tangent beyond the trained range."""
        inside = np.clip(estimate, *self._severity_range[fault])
        cubic = np.polynomial.Polynomial(self._severity[fault])
        return float(cubic(inside) + cubic.deriv()(inside) * (estimate - inside))
