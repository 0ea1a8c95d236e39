"""The stator model at work."""

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.c_source import CSource, ExportableDetector, write_network
from rotortwin.models.dense import DenseNetwork, checked_array, softmax
from rotortwin.models.model import Judgement, Model
from rotortwin.models.stator import reading, reference
from rotortwin.models.stator.reading import RATE, WINDOW, read
from rotortwin.models.stator.reference import FEATURES, Departure, ReferenceReadings
from rotortwin.twin.machine import Floats

LABELS = ("healthy", "winding_short/a", "winding_short/b", "winding_short/c")

# The true winding of each that is found with lines b and c swapped. In delta, winding a lies
# between lines a and b, so the swap moves it too.
_UNSWAPPED = {"star": (0, 2, 1), "delta": (2, 1, 0), "either": (0, 2, 1)}
_RISE_WEIGHT = 2 / 3
_RISE_DOUBT = 0.6


class StatorDetector(ExportableDetector):
    soft_float_instructions = 33_000_000
    can_abstain = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        spec = model.spec
        self._network = DenseNetwork.from_arrays(model.arrays)
        self._sizes = checked_array(model.arrays, "severity.size", (None,))
        self._rises = checked_array(model.arrays, "severity.rise", (len(self._sizes),))
        self._turns = checked_array(model.arrays, "severity.turns", (len(self._sizes),))
        connection = str(spec.preprocessing.get("connection"))
        sizes = self._network.sizes
        shape = (spec.rate, spec.window, len(spec.inputs), len(spec.labels), sizes[0], sizes[-1])
        expected = (RATE, WINDOW, 3, len(LABELS), FEATURES, len(LABELS))
        if shape != expected or connection not in _UNSWAPPED or not len(self._sizes):
            raise InputError("the model is damaged: its parts do not fit the stator method.")
        self._unswapped = _UNSWAPPED[connection]
        self._references = ReferenceReadings()

    def commission(self, window: Floats) -> bool:
        return self._references.learn(read(window))

    def judge(self, window: Floats) -> Judgement:
        found = read(window)
        if found is None or (departure := self._references.compare(found)) is None:
            return self.abstention
        shares = softmax(self._network.logits(np.array(departure.features)))
        best = int(shares.argmax())
        if best == 0 or not departure.clear:
            return Judgement(0, float(shares[0]))
        winding = (best - 1 + departure.sector) % 3
        if found.reversed:
            winding = self._unswapped[winding]
        return Judgement(1 + winding, float(shares[best]), self._severity(departure))

    def write_c(self, c: CSource) -> None:
        beside = np.rint(np.angle(reading.AROUND[1:, 1]) / reading.TURN[1].imag)
        c.constants("stator", vars(reading), vars(reference), globals())
        c.define("stator", searched=len(reading.SEARCHED), beside=len(beside))
        c.define("stator", sizes=len(self._sizes))
        c.table("stator_taper", reading.TAPER)
        c.table("stator_turns", np.exp(reading.TURN), "phasor")
        c.table("stator_searched", reading.SEARCHED, "int16_t")
        c.table("stator_beside", beside, "int16_t")
        c.table("stator_unswapped", self._unswapped, "int16_t")
        c.table("stator_sizes", self._sizes)
        c.table("stator_rises", self._rises)
        c.table("stator_severities", self._turns)
        c.buffer("stator_vector", WINDOW, c_type="phasor")
        write_network(c, self._network)

    def _severity(self, departure: Departure) -> float | None:
        """A short adds to both sequences, so each tells its size.

        The positive one varies less from winding to winding, but it follows the load too. It counts
        only as far as it agrees, and can move the estimate by 15 % at most.
        """
        if departure.size is None or departure.rise is None:
            return None
        by_size = float(np.interp(departure.size, self._sizes, self._turns))
        gap = float(np.interp(departure.rise, self._rises, self._turns)) - by_size
        if abs(gap) >= (limit := _RISE_DOUBT * by_size):
            return by_size
        return by_size + _RISE_WEIGHT * gap * (1 - (gap / limit) ** 2)
