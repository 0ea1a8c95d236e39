"""`amb`: linear estimates of what is wrong, and a small network that names the fault."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.models.amb import features as orbit_features
from rotortwin.models.amb.dictionary import ALL_LABELS, CHANNELS, HEALTHY, LABELS, SPEED_SPREAD
from rotortwin.models.amb.features import AMPLITUDE, FEATURES, HOLDING, ORBIT, SPEED, Extractor
from rotortwin.models.c_source import CSource, ExportableDetector, write_network
from rotortwin.models.dense import DenseNetwork, Singles, checked_array, softmax
from rotortwin.models.model import Judgement, Model
from rotortwin.twin.amb.condition import ACTUATOR_GAIN, FORCE_GAIN, SENSOR_BIAS, UNBALANCE
from rotortwin.twin.amb.parts import AXES
from rotortwin.twin.machine import Floats

SPEED_POWERS = 3
TERMS = 1 + FEATURES - ORBIT
CHANGE_KNEE = 0.25
"""In tolerances: about what the sensors drift by."""
ADOPTED_WINDOWS = 4
"""With no commissioning, the first so many windows that seem healthy stand in for one."""
FAILED_AMPLIFIER = 1.5
"""Times the greatest loss of gain that was trained on."""
SURE_UNBALANCE = 6.0
"""How far its estimate must be above the tolerance, in that estimate's rms errors."""
HUGE_ORBIT = 2.0
"""A log amplitude against the healthy one, which only an unbalance gives."""
AT_LIMIT = 0.95
"""Of the amplifiers' current limit."""
EVEN_ODDS = 0.5
SEVERITY_POWERS = 4
FAINTEST_ORBIT = -1.5
"""A log amplitude against the healthy one. With all below it, no turn of the shaft was found."""


@dataclass(frozen=True, eq=False)
class Estimator:
    """Estimates each fault's parameter, scaled so that its tolerance ends at about one.

    Estimate n belongs to label n + 1. Any further ones only help the network.
    """

    centre: Singles
    """The mean of the healthy features."""
    weight: Singles
    """By estimate, power of the speed, and term."""
    blur: Singles
    """The rms error of each estimate."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Estimator":
        blur = checked_array(arrays, "estimator.blur", (None,))
        # A model with no label for the unbalance has no term for the orbits' common size.
        lacking = int(len(blur) < len(ALL_LABELS) - 1)
        shape = (len(blur), SPEED_POWERS, TERMS - lacking)
        weight = np.insert(checked_array(arrays, "estimator.weight", shape), [1] * lacking, 0, 2)
        return cls(checked_array(arrays, "estimator.centre", (FEATURES,)), weight, blur)

    def to_arrays(self) -> dict[str, Singles]:
        return {f"estimator.{name}": array for name, array in vars(self).items()}

    def estimate(self, features: Floats) -> Floats:
        """Return a row of estimates for each row of features."""
        return regressors(features, self.centre) @ self.weight.reshape(len(self.blur), -1).T

    def shows_unbalance(self, features: Floats) -> NDArray[np.bool_]:
        """One estimate tells this, so the network is not asked, and learns to ignore it."""
        excess = self.estimate(features)[:, UNBALANCE] - 1
        is_near_rated = np.abs(features[:, SPEED]) <= SPEED_SPREAD
        return np.asarray(is_near_rated & (excess > SURE_UNBALANCE * self.blur[UNBALANCE]))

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
        return np.zeros((len(estimates), estimates.shape[1] + 1))
    moved = np.arcsinh((estimates - references) / CHANGE_KNEE)
    return np.column_stack([moved, np.ones(len(estimates))])


def regressors(features: Floats, centre: Singles) -> Floats:
    """Return one and the centred features, each times the powers of the speed."""
    terms = np.column_stack([np.ones(len(features)), (features - centre)[:, ORBIT:]])
    powers = np.vander(_speed(features), SPEED_POWERS, increasing=True)
    return (powers[:, :, None] * terms[:, None, :]).reshape(len(features), -1)


def _speed(features: Floats) -> Floats:
    return np.clip(features[:, SPEED] / SPEED_SPREAD, -1, 1)


def _is_near_rated(features: Floats) -> bool:
    return bool(abs(features[0, SPEED]) <= SPEED_SPREAD)


class CompactDetector(ExportableDetector):
    soft_float_instructions = 54_000_000
    can_abstain = True
    adopts_a_reference = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        spec, arrays = model.spec, model.arrays
        self._estimator = Estimator.from_arrays(arrays)
        self._network = DenseNetwork.from_arrays(arrays)
        faults, estimates = len(spec.labels) - 1, len(self._estimator.blur)
        self._severity = checked_array(arrays, "severity", (faults, SEVERITY_POWERS))
        self._severity_range = checked_array(arrays, "severity_range", (faults, 2))
        high_pass = checked_array(arrays, "high_pass", (None, 6)).astype(np.float64)
        step, hop = spec.preprocessing.get("rated_step"), spec.preprocessing.get("hop")
        self._knows_unbalance = faults > UNBALANCE
        limit = spec.preprocessing.get("current_limit", 0.0)
        sizes, self._symptoms = self._network.sizes, 2 * estimates + 2
        if not (
            isinstance(step, float)
            and isinstance(hop, int)
            and isinstance(limit, float)
            and (limit > 0) == self._knows_unbalance
            and 0 < 3 * hop <= spec.window
            and len(spec.inputs) == CHANNELS
            and len(spec.labels) in (len(LABELS), len(ALL_LABELS))
            and faults <= estimates
            and sizes[0] in (self._symptoms, self._symptoms + estimates + 1)
            and sizes[-1] == len(spec.labels) - self._knows_unbalance
        ):
            raise InputError("the model is damaged: its settings and its arrays do not agree.")
        self._extract, self._current_limit = Extractor(step, hop, high_pass), limit
        self._learns = sizes[0] > self._symptoms
        self._reference, self._windows, self._commissioned = np.zeros(estimates), 0, False

    def commission(self, window: Floats) -> bool:
        features = self._extract(window)[None]
        if self._cannot_judge(features[0]) or not _is_near_rated(features):
            return False
        if not self._commissioned:
            self._windows, self._commissioned = 0, True
        self._learn(self._estimator.estimate(features)[0])
        return True

    def judge(self, window: Floats) -> Judgement:
        features = self._extract(window)[None]
        if self._cannot_judge(features[0]):
            return self.abstention
        estimates, inputs = self._estimator.estimate(features), self._estimator.symptoms(features)
        known = self._commissioned or self._windows >= ADOPTED_WINDOWS
        if self._learns:
            inputs = np.hstack([inputs, changes(estimates, self._reference if known else None)])
        if gross := self._gross_fault(features[0], estimates[0]):
            return gross
        shares = softmax(self._network.logits(inputs)[0])
        label, confidence = int(shares.argmax()), float(shares.max())
        if label == HEALTHY and self._knows_unbalance:
            label = 1 + UNBALANCE if self._estimator.shows_unbalance(features)[0] else HEALTHY
        if label == HEALTHY:
            if not known and _is_near_rated(features):
                self._learn(estimates[0])
            return Judgement(label, confidence)
        return Judgement(label, confidence, self._size_of(label - 1, estimates[0, label - 1]))

    def _gross_fault(self, features: Floats, estimates: Floats) -> Judgement | None:
        """Name what saturates an amplifier or drops the rotor. The network has seen neither."""
        centre = self._estimator.centre
        if self._knows_unbalance:
            if features[ORBIT] - centre[ORBIT] > HUGE_ORBIT:
                return Judgement(1 + UNBALANCE, 1.0)
            axis = int(np.abs(features[HOLDING : HOLDING + AXES]).argmax())
            if abs(current := features[HOLDING + axis]) > AT_LIMIT * self._current_limit:
                # A magnet that cannot lift the rotor looks just like a bias beyond the clearance.
                lifts = current * centre[HOLDING + axis] > 0
                return Judgement(1 + (FORCE_GAIN if lifts else SENSOR_BIAS) + axis, EVEN_ODDS)
        weakest = ACTUATOR_GAIN + int(estimates[ACTUATOR_GAIN:FORCE_GAIN].argmin())
        if estimates[weakest] < FAILED_AMPLIFIER * self._severity_range[weakest, 0]:
            return Judgement(1 + weakest, 1.0, max(self._size_of(weakest, estimates[weakest]), -1))
        return None

    def _cannot_judge(self, features: Floats) -> bool:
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
        c.define("amb", learns=self._learns, estimates=len(estimator.blur), symptoms=self._symptoms)
        c.define("amb", knows_unbalance=self._knows_unbalance, current_limit=self._current_limit)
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
