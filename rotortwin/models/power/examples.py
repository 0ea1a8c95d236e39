"""The power model's simulated motors: what a network learns from them, and the model's verdicts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rotortwin.models.fits import draw_fit
from rotortwin.models.fitting import Examples
from rotortwin.models.model import Model
from rotortwin.models.motors import draw_motor, motors_of, on_any_drive
from rotortwin.models.power import drive_plans, plans
from rotortwin.models.power.detector import LABELS, SAMPLING, PowerDetector
from rotortwin.models.power.drive_monitor import DriveMonitor
from rotortwin.models.power.drive_winding import DRIVE_FEATURES
from rotortwin.models.power.monitor import STATOR, Monitor
from rotortwin.models.power.networks import STATOR_LABELS
from rotortwin.models.power.reading import PERIOD, WINDOW, read, read_drive
from rotortwin.models.power.winding import FEATURES
from rotortwin.models.stages import training_seed
from rotortwin.models.windows import LabelledRun, play
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.machine import Floats

ANY_MOTOR = motors_of(250, 250e3, 8)


@dataclass(frozen=True)
class TrainingMotors:
    """Specimens of `motor`, or else all sorts."""

    motor: InductionMotor | None
    site: Site = PLANT
    seed: int = 0

    def examples(self, on_drive: bool, index: int) -> Examples:
        run, inputs, outputs = self.play(on_drive, index, False), [], []
        monitor = DriveMonitor() if on_drive else Monitor()
        for window, is_commissioning, row in _in_order(run):
            if (reading := read_drive(window) if on_drive else read(window)) is None:
                if isinstance(monitor, DriveMonitor):
                    monitor.interrupt()
                continue
            if is_commissioning:
                monitor.commission(reading)
                continue
            found, label = monitor.assess(reading), "" if row is None else run.labels[row]
            if found and found.asymmetry and found.part == STATOR and label in STATOR_LABELS:
                kind, place = divmod(STATOR_LABELS.index(label), 3)
                inputs.append(found.asymmetry.features)
                outputs.append(3 * kind + (place - found.asymmetry.sector) % 3)
        width = DRIVE_FEATURES if on_drive else FEATURES
        return Examples(np.reshape(inputs, (-1, width)), np.array(outputs, np.intp))

    def verdicts(self, model: Model, on_drive: bool, index: int) -> list[tuple[int, int, float]]:
        """Return the truth, the verdict and the severity of each window that has an answer."""
        run, detector, rows = self.play(on_drive, index, True), PowerDetector(model), []
        for window, is_commissioning, row in _in_order(run):
            if is_commissioning:
                detector.commission(window)
            elif (said := detector.judge(window).label) < len(LABELS) and row is not None:
                rows.append((LABELS.index(run.labels[row]), said, run.severities[row]))
        return rows

    def play(self, on_drive: bool, index: int, is_a_test: bool) -> LabelledRun:
        random = np.random.default_rng([self.seed, index, is_a_test + 2 * on_drive])
        motor = draw_fit(self.motor or draw_motor(ANY_MOTOR, None, random), random)
        if on_drive and not motor.drive:
            motor = on_any_drive(motor, random)
        kind = drive_plans if on_drive else plans
        scenario = (kind.to_test_on if is_a_test else kind.to_learn_from)(motor, self.site, random)
        return play(scenario, SAMPLING, training_seed(random))


def _in_order(run: LabelledRun) -> Iterator[tuple[Floats, bool, int | None]]:
    """Yield every window, whether it is of commissioning, and its row among the labelled ones."""
    rows = {start: row for row, start in enumerate(run.starts.tolist())}
    for start in range(0, len(run.values) - WINDOW + 1, PERIOD):
        yield run.values[start : start + WINDOW], start in run.reference_starts, rows.get(start)
