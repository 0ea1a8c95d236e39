"""Trains the networks that name a stator's fault, tests the whole model, and writes its card."""

from functools import partial

from rotortwin.errors import InputError
from rotortwin.files.units import COUNT, SHARE, show
from rotortwin.models.card import with_card
from rotortwin.models.dense import DenseNetwork
from rotortwin.models.evaluation import Evaluation, evaluate, run_numbers
from rotortwin.models.fitting import Schedule, fit_standardised, joined, require_torch
from rotortwin.models.model import Model
from rotortwin.models.motors import USUAL_VOLTAGE, check_loads
from rotortwin.models.power import plans
from rotortwin.models.power.detector import LABELS, SAMPLING
from rotortwin.models.power.examples import ANY_MOTOR, TrainingMotors
from rotortwin.models.power.networks import STATOR_LABELS, Networks
from rotortwin.models.power.reading import FREQUENCY_REACH, MID_FREQUENCY
from rotortwin.models.scope import Scope
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.system.workers import parallel_map

_SIZES = (64, 48, len(STATOR_LABELS))
_DRIVE_SIZES = (48, 32, len(STATOR_LABELS))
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
    "works out what the supply and the load do to a healthy motor's currents, and compares the "
    "rest with the commissioning: the negative sequence for the stator, a swing at twice the slip "
    "frequency for the cage, and a ripple once a turn for the air gap. Its limits are fixed. Only "
    "the kind and the place of a fault of the stator come from a network."
)
_LIMITS = [
    "It has seen no measured current, and its figures are from simulation.",
    "A large motor slips little, so its bars take up to ten seconds to show, and as long to clear. "
    "The figures count those windows as wrong.",
    "It has no label for an overload, which looks like a load.",
]
_DRIVE_METHOD = (
    " On a drive the harmonics are those of the inverter's dead time, and the impedance is scaled "
    "to the frequency, so one commissioning serves every speed."
)
_ON_MAINS = "On the mains, a sag in one line is an unbalance."
_ON_A_DRIVE = (
    "On a drive it serves 12 to 70 Hz, and says `unknown` outside them and during a ramp. The "
    "figures leave those windows out. It has no label for a fault of the drive or of its mains."
)
_MAINS_ONLY = "It is for a motor on 50 or 60 Hz mains, not on an inverter."
_DRIVE_ONLY = "It takes every supply for a drive, so it never reports the voltage."
_EITHER = (
    "It takes the supply for the mains until the frequency leaves 50 or 60 Hz by over 5.5 %, or "
    "the voltage shows the dead time of a drive with vector control."
)
_ANY_VOLTAGE = (
    "It does not know the rated voltage, and takes the commissioned one for it. So it finds only a "
    "large undervoltage or overvoltage. Train with `--voltage` or `--machine` to find smaller ones."
)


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
        if not motor.drive:
            check_loads(motor)
        elif voltage:
            raise InputError("a drive sets the motor's voltage itself. Leave out --voltage.")
        if abs(motor.nameplate.frequency - MID_FREQUENCY) >= FREQUENCY_REACH:
            raise InputError(f"the model is for 50 or 60 Hz, not {motor.nameplate.frequency:g} Hz.")
        voltage = voltage or motor.nameplate.voltage
    # A drive at full speed gives less than the rated voltage, and may pass for the mains.
    supplies = [bool(motor and motor.drive)] if voltage else [False, True]
    fitted = {each: _fit(motors, each, runs, epochs, workers, progress) for each in supplies}
    networks = Networks(fitted.get(False), fitted.get(True))
    spec = SAMPLING.spec("power", LABELS, preprocessing={"voltage": voltage or 0.0})
    model = Model(spec, networks.to_arrays())

    # The drawn motors all have one voltage.
    tested = model if motor or not voltage else _at_voltage(model, USUAL_VOLTAGE)
    tests = max(runs // 5, 1)
    scope = Scope.of([motor]) if motor else ANY_MOTOR
    facts = scope.facts | ({"voltage": (voltage, voltage)} if voltage else {})
    return with_card(
        model,
        title="Power: an induction motor's faults, from currents and voltages",
        summary="Identifies the fault of an induction motor that it never saw. It allows for "
        "changes of the supply, the temperature and the load.",
        data=_describe_data(motors, networks, runs, tests),
        method=_METHOD + (_DRIVE_METHOD if networks.drive else ""),
        limits=[*([] if voltage else [_ANY_VOLTAGE]), *_LIMITS, *_limits_of(networks)],
        evaluations=[_test(motors, tested, each, tests, workers, progress) for each in supplies],
        curves={f"the network {_where(each)}": fitted[each].curves for each in supplies},
        scope=Scope(kind=scope.kind, facts=facts, drives=bool(networks.drive)),
    )


def _fit(
    motors: TrainingMotors,
    on_drive: bool,
    runs: int,
    epochs: int,
    workers: int | None,
    progress: OnProgress,
) -> DenseNetwork:
    stage = f"Simulating {_where(on_drive)}"
    parts = parallel_map(partial(motors.examples, on_drive), range(runs), stage, progress, workers)
    held_out = max(runs // 10, 1)
    train, validation = joined(parts[held_out:]), joined(parts[:held_out])
    schedule = Schedule(epochs, batch=128, rate=1e-2, weight_decay=0.1, seed=motors.seed)
    sizes = _DRIVE_SIZES if on_drive else _SIZES
    return fit_standardised(train, validation, sizes, schedule, progress)


def _test(
    motors: TrainingMotors,
    model: Model,
    on_drive: bool,
    runs: int,
    workers: int | None,
    progress: OnProgress,
) -> Evaluation:
    judge, where = partial(motors.verdicts, model, on_drive), _where(on_drive)
    rows = parallel_map(judge, range(runs), f"Testing {where}", progress, workers)
    actual, said, severities = zip(*(row for run in rows for row in run), strict=True)
    title = f"Verdicts on {runs} simulated runs {where} that it was not trained on"
    return evaluate(title, LABELS, actual, said, severities, _BANDS, runs=run_numbers(rows))


def _where(on_drive: bool) -> str:
    return "on a drive" if on_drive else "on the mains"


def _limits_of(networks: Networks) -> list[str]:
    if not networks.drive:
        return [_ON_MAINS, _MAINS_ONLY]
    return [_ON_MAINS, _EITHER, _ON_A_DRIVE] if networks.mains else [_DRIVE_ONLY, _ON_A_DRIVE]


def _at_voltage(model: Model, voltage: float) -> Model:
    return Model(
        model.spec.model_copy(update={"preprocessing": {"voltage": voltage}}), model.arrays
    )


def _describe_data(motors: TrainingMotors, networks: Networks, runs: int, tests: int) -> str:
    subjects = "motors of 0.25 to 250 kW, with 2 to 8 poles, at 50 and 60 Hz, in star and in delta"
    drives = "drives with vector control or V/f, at 4 to 16 kHz with 0.5 to 3 µs of dead time"
    if motors.motor:
        subjects = f"individuals of one motor type of {show(motors.motor.nameplate.power, 'W')}"
        drives = "its own drive"
    parts = [f"Simulation only: {subjects}, in the {motors.site.name}."]
    if networks.mains:
        parts += [f"{runs} ran on the mains, each with twelve faults of the stator."]
    if networks.drive:
        parts += [
            f"{runs} ran on {drives}, each with twelve or more faults of the stator at three "
            "speeds from 30 to 100 %, none of them the commissioned one."
        ]
    parts += [
        f"Each table is from {tests} more, at 60 to 100 % load, which is not the commissioned one. "
        "Each has every kind of fault that the model can report there, and a load that swings by "
        f"up to 30 % at 0.5 to 10 Hz. Windows count from {show(plans.SETTLE, 's')} after a change."
    ]
    if networks.drive:
        parts += ["A test on a drive also changes the speed, stops and starts again."]
    return " ".join(parts)
