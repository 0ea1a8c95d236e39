"""The inverter model at work on a board. The firmware does the same, step for step."""

from collections.abc import Iterator

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.c_source import CSource, ExportableDetector, write_network
from rotortwin.models.dense import DenseNetwork, softmax
from rotortwin.models.inverter import suspects, trail
from rotortwin.models.model import Input, Judgement, Model
from rotortwin.models.windows import Sampling
from rotortwin.scoring.labels import HEALTHY
from rotortwin.twin.machine import Floats
from rotortwin.twin.motors import PHASES

SAMPLING = Sampling(tuple(Input(name=f"i{x}") for x in PHASES), trail.RATE, window=5, period=5)
LABELS = (HEALTHY, *(f"open_switch/{x}_{side}" for x in PHASES for side in ("high", "low")))
LABEL_OF_DIRECTION = (1, 6, 3, 2, 5, 4)
"""The vector passes +a, -c, +b, -a, +c and -b."""
INTACT, OPEN, OFF = range(3)
"""What the network says of a switch. The last is currents that are lost in the noise."""

LEAST_MOTION = 0.3
BRISK_MOTION = 1.5
STALL_CURRENT = 0.05
"""Of the peak at the last brisk motion. While a stalled motor draws this much, an alarm stands."""
LEAST_CHANCE = 1e-6


class InverterDetector(ExportableDetector):
    soft_float_instructions = 6_500_000
    can_abstain = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        spec, network = model.spec, DenseNetwork.from_arrays(model.arrays)
        shape = spec.rate, len(spec.inputs), spec.window, spec.labels
        fits = shape == (trail.RATE, len(PHASES), spec.period, LABELS)
        if not (fits and (network.sizes[0], network.sizes[-1]) == (trail.FEATURES, OFF + 1)):
            raise InputError("the model is damaged: its parts do not fit the inverter method.")
        self._network, self._trail, self._suspects = network, trail.Trail(), suspects.Suspects()
        self._chances = [0.0] * trail.DIRECTIONS
        self._brisk_peak = 0.0

    def commission(self, window: Floats) -> bool:
        """There is nothing to learn, but the trail must have no gap."""
        self._trail.follow(window[None])
        return True

    def judge(self, window: Floats) -> Judgement:
        return next(self._judge_each(window[None]))

    def judge_all(self, currents: Floats) -> list[Judgement]:
        """Return the verdicts on a whole run, which has a row for each sample."""
        size = self.model.spec.window
        whole = currents[: len(currents) // size * size]
        return list(self._judge_each(whole.reshape(-1, size, len(PHASES))))

    def _judge_each(self, windows: Floats) -> Iterator[Judgement]:
        features, progress = self._trail.follow(windows)
        chances = softmax(self._network.logits(features[:, trail.VIEWS]))
        against = chances[..., INTACT] + chances[..., OFF]
        log_odds = np.log((chances[..., OPEN] + LEAST_CHANCE) / (against + LEAST_CHANCE))
        off = chances[..., OFF].mean(axis=1)
        rows = (progress, log_odds, chances[..., OPEN], off)
        for (way, motion, size, peak), odds, opens, is_off in zip(
            *(each.tolist() for each in rows), strict=True
        ):
            if motion > BRISK_MOTION:
                self._brisk_peak = peak
            if motion > LEAST_MOTION:
                self._chances = opens
                for switch, each in enumerate(odds):
                    self._suspects.weigh(switch, each, way)
            elif size <= STALL_CURRENT * self._brisk_peak:
                self._suspects = suspects.Suspects()
            yield self._verdict(can_see=motion > LEAST_MOTION and is_off < 0.5)

    def _verdict(self, can_see: bool) -> Judgement:
        if (named := self._suspects.name()) is not None:
            return Judgement(LABEL_OF_DIRECTION[named], self._chances[named])
        return Judgement(0, 1 - max(self._chances)) if can_see else self.abstention

    def write_c(self, c: CSource) -> None:
        c.constants("inverter", vars(trail), vars(suspects), globals())
        c.table("inverter_axes", trail.AXES, "phasor")
        c.table("inverter_reaches", trail.REACHES)
        c.table("inverter_labels", LABEL_OF_DIRECTION, "uint16_t")
        c.buffer("inverter_sums", trail.STAGES, trail.SUMS)
        c.buffer("inverter_features", trail.STAGES, trail.SUMS)
        write_network(c, self._network)
