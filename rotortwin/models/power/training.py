"""Trains the network that names a stator's fault, tests the whole model, and writes its card."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import COUNT, SHARE, show
from rotortwin.models.card import evaluate, with_card
from rotortwin.models.fitting import Examples, Schedule, fit_standardised, joined, require_torch
from rotortwin.models.model import Model
from rotortwin.models.motors import USUAL_VOLTAGE, check_loads, draw_motor, motors_of
from rotortwin.models.power import plans
from rotortwin.models.power.detector import LABELS, SAMPLING, STATOR_LABELS, PowerDetector
from rotortwin.models.power.monitor import STATOR, Monitor
from rotortwin.models.power.reading import FREQUENCY_REACH, MID_FREQUENCY, PERIOD, WINDOW, read
from rotortwin.models.power.winding import FEATURES
from rotortwin.models.scope import Scope
from rotortwin.models.windows import LabelledRun, play
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.system.workers import parallel_map
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.machine import Floats

ANY_MOTOR = motors_of(250, 250e3, 8)
_SIZES = (64, 48, len(STATOR_LABELS))
_BANDS = {
    "winding_short": (SHARE, (0.015, 0.02, 0.03, 0.05, 0.3)),
    "phase_short": (SHARE, (0.015, 0.02, 0.03, 0.05, 0.2)),
    "high_resistance": (SHARE, (0.1, 0.3, 1.0, 5.0)),
    "broken_bar": (COUNT, (0, 1, 2, 3)),
    "eccentricity": (SHARE, (0.25, 0.35, 0.7)),
    "undervoltage": (SHARE, (0.1, 0.15, 0.25)),
    "overvoltage": (SHARE, (0.1, 0.18, 0.25)),
    "voltage_unbalance": (SHARE, (0.015, 0.02, 0.1)),
}
_METHOD = (
    "The supply's 5th and 7th harmonics give the motor's leakage impedance. With it the model "
    "works out what the supply and the load do to a sound motor's currents, and sets what is left "
    "against the commissioning: the negative sequence for the stator, a swing at twice the slip "
    "frequency for the cage, and a ripple once a turn for the air gap. Its limits are fixed. Only "
    "the kind and the place of a fault of the stator come from a network."
)
_LIMITS = [
    "It has seen no measured current, and its figures are from simulation.",
    "It is for a motor on 50 or 60 Hz mains, not on an inverter.",
    "A large motor slips little, so its bars take up to ten seconds to show, and as long to clear. "
    "The figures count those windows as wrong.",
    "It has no label for an overload, which looks like a load. A sag in one line is an unbalance.",
]
_ANY_VOLTAGE = (
    "It does not know the rated voltage, and takes the commissioned one for it. So it finds only a "
    "large undervoltage or overvoltage. Train with `--voltage` or `--machine` to find smaller ones."
)


@dataclass(frozen=True)
class TrainingMotors:
    """Specimens of `motor`, or else all sorts."""

    motor: InductionMotor | None
    site: Site = PLANT
    seed: int = 0

    def examples(self, index: int) -> Examples:
        run, monitor, inputs, outputs = self._play(index, False), Monitor(), [], []
        for window, is_commissioning, row in _in_order(run):
            if (reading := read(window)) is None:
                continue
            if is_commissioning:
                monitor.commission(reading)
                continue
            found, label = monitor.examine(reading), "" if row is None else run.labels[row]
            if found and found.part == STATOR and label in STATOR_LABELS:
                kind, place = divmod(STATOR_LABELS.index(label), 3)
                inputs.append(found.asymmetry.features)
                outputs.append(3 * kind + (place - found.asymmetry.sector) % 3)
        return Examples(np.reshape(inputs, (-1, FEATURES)), np.array(outputs, np.intp))

    def verdicts(self, model: Model, index: int) -> list[tuple[int, int, float]]:
        """Return the truth, the verdict and the severity of each window that has an answer."""
        run, detector, rows = self._play(index, True), PowerDetector(model), []
        for window, is_commissioning, row in _in_order(run):
            if is_commissioning:
                detector.commission(window)
            elif (said := detector.judge(window).label) < len(LABELS) and row is not None:
                rows.append((LABELS.index(run.labels[row]), said, run.severities[row]))
        return rows

    def _play(self, index: int, is_a_test: bool) -> LabelledRun:
        random = np.random.default_rng([self.seed, index, is_a_test])
        motor = self.motor or draw_motor(ANY_MOTOR, None, random)
        scenario = (plans.to_test_on if is_a_test else plans.to_learn_from)(
            motor, self.site, random
        )
        # The seeds that people type, and so test on, are far below these.
        return play(scenario, SAMPLING, int(random.integers(2**31, 2**32)))


def _in_order(run: LabelledRun) -> Iterator[tuple[Floats, bool, int | None]]:
    """Yield every window, whether it is of commissioning, and its row among the labelled ones."""
    rows = {start: row for row, start in enumerate(run.starts.tolist())}
    for start in range(0, len(run.values) - WINDOW + 1, PERIOD):
        yield run.values[start : start + WINDOW], start in run.reference_starts, rows.get(start)


def train_power(
    motors: TrainingMotors,
    runs: int,
    epochs: int,
    voltage: float | None = None,
    workers: int | None = None,
    progress: OnProgress = quiet,
) -> Model:
    """`voltage` is the rated one, from line to line."""
    require_torch()
    if motor := motors.motor:
        check_loads(motor)
        if abs(motor.nameplate.frequency - MID_FREQUENCY) >= FREQUENCY_REACH:
            raise InputError(f"the model is for 50 or 60 Hz, not {motor.nameplate.frequency:g} Hz.")
        voltage = voltage or motor.nameplate.voltage
    parts = parallel_map(motors.examples, range(runs), "Simulating", progress, workers)
    held_out = max(runs // 10, 1)
    train, validation = joined(parts[held_out:]), joined(parts[:held_out])
    schedule = Schedule(epochs, batch=128, rate=1e-2, weight_decay=0.1, seed=motors.seed)
    arrays = fit_standardised(train, validation, _SIZES, schedule, progress).to_arrays()
    model = Model(SAMPLING.spec("power", LABELS, preprocessing={"voltage": voltage or 0.0}), arrays)

    # The drawn motors all have one voltage.
    tested = model if motor or not voltage else _at_voltage(model, USUAL_VOLTAGE)
    tests = range(max(runs // 5, 1))
    rows = parallel_map(partial(motors.verdicts, tested), tests, "Testing", progress, workers)
    actual, said, severities = zip(*(row for run in rows for row in run), strict=True)
    title = f"Verdicts on {len(tests)} simulated runs that it was not trained on"
    scope = Scope.of([motor]) if motor else ANY_MOTOR
    if voltage:
        scope = Scope(kind=scope.kind, facts=scope.facts | {"voltage": (voltage, voltage)})
    return with_card(
        model,
        title="Power: an induction motor's faults, from currents and voltages",
        summary="Names the fault of an induction motor that it never saw, and stays quiet while "
        "the supply, the temperature and the load change.",
        data=_describe_data(motors, runs, len(tests)),
        method=_METHOD,
        limits=_LIMITS if voltage else [_ANY_VOLTAGE, *_LIMITS],
        evaluations=[evaluate(title, LABELS, actual, said, severities, _BANDS)],
        scope=scope,
    )


def _at_voltage(model: Model, voltage: float) -> Model:
    return Model(
        model.spec.model_copy(update={"preprocessing": {"voltage": voltage}}), model.arrays
    )


def _describe_data(motors: TrainingMotors, runs: int, tests: int) -> str:
    subjects = "motors of 0.25 to 250 kW, with 2 to 8 poles, at 50 and 60 Hz, in star and in delta"
    if motors.motor:
        subjects = f"specimens of one motor of {show(motors.motor.nameplate.power, 'W')}"
    return (
        f"Simulation only: {runs} {subjects}, in the {motors.site.name}, each with twelve faults "
        f"of the stator. The figures are from {tests} more, at 60 to 100 % load, which is not the "
        "commissioned one. Each has every kind of fault, and a load that swings by up to 30 % at "
        f"0.5 to 10 Hz. Windows count from {show(plans.SETTLE, 's')} after a change."
    )
