"""The power model at work on a board. The firmware does the same, step for step."""

import math

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.c_source import CSource, ExportableDetector
from rotortwin.models.dense import DenseNetwork, softmax
from rotortwin.models.model import Input, Judgement, Model
from rotortwin.models.places import PLACES, choose, labels_for, mirror_of, same_kind
from rotortwin.models.power import (
    cage,
    drive_cage,
    drive_lines,
    drive_monitor,
    drive_winding,
    gap,
    impedance,
    monitor,
    reading,
    supply,
    winding,
)
from rotortwin.models.power.drive_lines import LineWatch
from rotortwin.models.power.drive_monitor import DriveMonitor
from rotortwin.models.power.monitor import INTACT, OPEN_LINE, STATOR, Finding, Monitor
from rotortwin.models.power.networks import MISFIT, STATOR_LABELS, Networks
from rotortwin.models.power.reading import PERIOD, RATE, WINDOW, Reading, read, read_drive
from rotortwin.models.power.supply import DriveSpotter
from rotortwin.models.windows import Sampling
from rotortwin.scoring.labels import HEALTHY
from rotortwin.twin.machine import Floats

SAMPLING = Sampling(
    tuple(Input(name=x + line) for x in "iv" for line in "abc"), RATE, WINDOW, PERIOD
)
LABELS = (HEALTHY, *labels_for(PLACES))
WINDOWS_TO_ALARM = 3
"""In a row. A step of load or of voltage disturbs two."""
WINDOWS_TO_CLEAR = 2
_NAMING_MEMORY = 8
_HEALTHY = Judgement(0, 1.0)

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
    soft_float_instructions = 137_000_000
    can_abstain = True
    adopts_a_reference = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        spec = model.spec
        self._networks = Networks.from_arrays(model.arrays)
        volts = spec.preprocessing.get("voltage", 0.0)
        shape = spec.rate, spec.window, spec.period, len(spec.inputs), spec.labels
        is_a_voltage = isinstance(volts, int | float) and 0 <= volts < math.inf
        if shape != (RATE, WINDOW, PERIOD, 6, LABELS) or not is_a_voltage:
            raise InputError(MISFIT)
        self._rated_peak = math.sqrt(2 / 3) * volts
        self._monitor, self._drive_monitor = Monitor(self._rated_peak), DriveMonitor()
        self._spotter, self._lines = DriveSpotter(), LineWatch()
        self.on_drive = not self._networks.mains
        """Once a drive has shown itself, it is one until the board is reset."""
        self._shares = np.zeros(len(STATOR_LABELS))
        self._part, self._streak, self._verdict = INTACT, 0, _HEALTHY

    def commission(self, window: Floats) -> bool:
        self._start_again(_HEALTHY)
        if (found := self._read(window)) is None:
            self._drive_monitor.interrupt()
            return False
        # At full speed a drive may pass for the mains, and show itself only after commissioning.
        suits_a_drive = bool(self._networks.drive) and self._drive_monitor.commission(
            found, self.on_drive
        )
        if self.on_drive:
            return suits_a_drive
        return self._monitor.commission(found) if found.suits_mains else suits_a_drive

    def judge(self, window: Floats) -> Judgement:
        found = self._read(window)
        return self._judge_drive(window, found) if self.on_drive else self._judge_mains(found)

    def _read(self, window: Floats) -> Reading | None:
        found = None if self.on_drive else read(window)
        if not self._networks.drive:
            return found
        if found := found or read_drive(window):
            self._lines.follow(found)
            if not self.on_drive and self._spotter.proves_a_drive(found):
                self.on_drive = True
                self._drive_monitor.interrupt()
        return found

    def _judge_mains(self, found: Reading | None) -> Judgement:
        if not (found and found.suits_mains) or self._monitor.is_stopped(found):
            self._start_again(_HEALTHY)
            return self.abstention
        if finding := self._monitor.assess(found):
            self._count(finding, self._networks.mains)
        label = self._verdict.label
        return self._verdict._replace(label=_MIRROR[label] if found.backward else label)

    def _judge_drive(self, window: Floats, found: Reading | None) -> Judgement:
        """A drive can reverse, so a place is turned back as it is found."""
        line = self._lines.open_line(window)
        if line is not None or not found:
            self._drive_monitor.interrupt()
        if line is not None:
            self._count(Finding(OPEN_LINE, None, line), None)
        elif found and (finding := self._drive_monitor.assess(found)):
            self._count(finding, self._networks.drive, found.backward)
        else:
            self._start_again(self.abstention)
        return self._verdict

    def _count(self, finding: Finding, network: DenseNetwork | None, mirror: bool = False) -> None:
        part, asymmetry = finding.part, finding.asymmetry
        self._streak = min(self._streak + 1, _NAMING_MEMORY) if part == self._part else 1
        self._part, place, confidence = part, finding.line * (part == OPEN_LINE), 1.0
        if part == STATOR:
            assert network and asymmetry
            shares = softmax(network.logits(np.array(asymmetry.features)))
            shares = np.roll(shares.reshape(-1, 3), asymmetry.sector, axis=1).ravel()
            # The first window holds only the beginning of the fault, and the second replaces it.
            self._shares += (shares - self._shares) / max(self._streak - 1, 1)
            place = int(choose(self._shares, _STATOR_KINDS))
            confidence = min(float(self._shares[place]), 1.0)
        if self._streak >= (WINDOWS_TO_CLEAR if part == INTACT else WINDOWS_TO_ALARM):
            label = _FIRST_LABELS[part] + place
            self._verdict = Judgement(_MIRROR[label] if mirror else label, confidence)

    def _start_again(self, verdict: Judgement) -> None:
        self._part, self._streak, self._verdict = INTACT, 0, verdict

    def write_c(self, c: CSource) -> None:
        modules = reading, impedance, cage, gap, winding, monitor, supply
        for_drives = drive_cage, drive_lines, drive_monitor, drive_winding
        c.constants("power", *map(vars, modules + for_drives), globals())
        c.define("power", extras=len(reading.EXTRAS))
        c.table("power_extra_orders", reading.EXTRAS, "int16_t")
        c.table("power_edges", supply.EDGES, "phasor")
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
        self._networks.write_c(c)
