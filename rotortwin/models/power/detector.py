"""The power model at work on a board. The firmware does the same, step for step."""

import math

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.c_source import CSource, ExportableDetector, write_network
from rotortwin.models.dense import DenseNetwork, softmax
from rotortwin.models.model import Input, Judgement, Model
from rotortwin.models.places import PLACES, choose, labels_for, mirror_of, same_kind
from rotortwin.models.power import cage, gap, impedance, monitor, reading, winding
from rotortwin.models.power.monitor import OPEN_LINE, SOUND, STATOR, Finding, Monitor
from rotortwin.models.power.reading import PERIOD, RATE, WINDOW, read
from rotortwin.models.windows import Sampling
from rotortwin.scoring.labels import HEALTHY
from rotortwin.twin.machine import Floats

SAMPLING = Sampling(
    tuple(Input(name=x + line) for x in "iv" for line in "abc"), RATE, WINDOW, PERIOD
)
LABELS = (HEALTHY, *labels_for(PLACES))
STATOR_KINDS = ("winding_short", "phase_short", "high_resistance")
STATOR_LABELS = labels_for(STATOR_KINDS)
"""The network's outputs."""
WINDOWS_TO_ALARM = 3
"""In a row. A step of load or of voltage disturbs two."""
WINDOWS_TO_CLEAR = 2
_NAMING_MEMORY = 8

# The first label of each of the monitor's parts.
_FIRST_LABELS = [
    LABELS.index(label)
    for label in (
        *(HEALTHY, STATOR_LABELS[0], "broken_bar", "eccentricity"),
        *("undervoltage", "overvoltage", "voltage_unbalance", "open_phase/a"),
    )
]
_MIRROR, _STATOR_KINDS = mirror_of(LABELS), same_kind(STATOR_LABELS)


class PowerDetector(ExportableDetector):
    soft_float_instructions = 126_000_000
    can_be_blind = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        spec = model.spec
        self._network = DenseNetwork.from_arrays(model.arrays)
        inputs, *_, outputs = self._network.sizes
        volts = spec.preprocessing.get("voltage", 0.0)
        shape = spec.rate, spec.window, spec.period, len(spec.inputs), spec.labels, inputs, outputs
        expected = RATE, WINDOW, PERIOD, 6, LABELS, winding.FEATURES, len(STATOR_LABELS)
        if shape != expected or not (isinstance(volts, int | float) and 0 <= volts < math.inf):
            raise InputError("the model is damaged: its parts do not fit the power method.")
        self._rated_peak = math.sqrt(2 / 3) * volts
        self._monitor = Monitor(self._rated_peak)
        self._shares = np.zeros(len(STATOR_LABELS))
        self._part, self._streak, self._verdict = SOUND, 0, Judgement(0, 1.0)

    def commission(self, window: Floats) -> bool:
        self._say_healthy()
        return (found := read(window)) is not None and self._monitor.commission(found)

    def judge(self, window: Floats) -> Judgement:
        if (found := read(window)) is None or self._monitor.is_stopped(found):
            self._say_healthy()
            return self.blind
        if finding := self._monitor.examine(found):
            self._count(finding)
        label = self._verdict.label
        return self._verdict._replace(label=_MIRROR[label] if found.backward else label)

    def _count(self, finding: Finding) -> None:
        part, asymmetry = finding.part, finding.asymmetry
        self._streak = min(self._streak + 1, _NAMING_MEMORY) if part == self._part else 1
        self._part, place, confidence = part, finding.line * (part == OPEN_LINE), 1.0
        if part == STATOR:
            shares = softmax(self._network.logits(np.array(asymmetry.features)))
            shares = np.roll(shares.reshape(-1, 3), asymmetry.sector, axis=1).ravel()
            # The first window holds only the beginning of the fault, and the second replaces it.
            self._shares += (shares - self._shares) / max(self._streak - 1, 1)
            place = int(choose(self._shares, _STATOR_KINDS))
            confidence = min(float(self._shares[place]), 1.0)
        if self._streak >= (WINDOWS_TO_CLEAR if part == SOUND else WINDOWS_TO_ALARM):
            self._verdict = Judgement(_FIRST_LABELS[part] + place, confidence)

    def _say_healthy(self) -> None:
        self._part, self._streak, self._verdict = SOUND, 0, Judgement(0, 1.0)

    def write_c(self, c: CSource) -> None:
        modules = reading, impedance, cage, gap, winding, monitor
        c.constants("power", *map(vars, modules), globals())
        c.define("power", rated_peak=self._rated_peak, lines=len(cage.LINES))
        c.define("power", first_ripple=reading.RIPPLES[0], ripples=len(reading.RIPPLES))
        c.define("power", harmonics=len(reading.HARMONICS), stator_labels=len(STATOR_LABELS))
        c.table("power_taper", reading.TAPER)
        c.table("power_block_taper", reading.BLOCK_TAPER)
        c.table("power_orders", reading.HARMONICS, "int16_t")
        c.table("power_lines", cage.LINES)
        c.table("power_halves", cage.HALVES, "int16_t")
        c.table("power_first_labels", _FIRST_LABELS, "int16_t")
        c.table("power_mirror", _MIRROR, "int16_t")
        c.buffer("power_vectors", WINDOW, 2, c_type="phasor")
        c.buffer("power_admittances", cage.HISTORY, c_type="phasor")
        c.buffer("power_voltages", cage.HISTORY)
        c.buffer("power_swings", cage.HISTORY, 2)
        write_network(c, self._network)
