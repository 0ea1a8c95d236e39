"""Trains the stator model on the twin, and writes its card."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE, show
from rotortwin.models.card import as_code, with_card
from rotortwin.models.dense import DenseNetwork
from rotortwin.models.evaluation import Evaluation, evaluate, run_numbers
from rotortwin.models.fitting import (
    Examples,
    Schedule,
    fit_standardised,
    healthy_margin,
    require_torch,
)
from rotortwin.models.model import Input, Model
from rotortwin.models.motors import check_loads
from rotortwin.models.recordings import is_scenario_file
from rotortwin.models.scope import Scope
from rotortwin.models.stator.detector import LABELS
from rotortwin.models.stator.examples import (
    ANY_MOTOR,
    INSTALLATIONS,
    NO_REFERENCE,
    OTHER_LOAD,
    SAME_LOAD,
    TrainingMotors,
)
from rotortwin.models.stator.reading import PERIOD, RATE, WINDOW
from rotortwin.models.stator.severity import MeasuredShort, ShortedTwin, measure_shorts
from rotortwin.models.stator.simulation import (
    LEAST_CURRENT,
    LEAST_TURNS,
    MOST_RESISTANCE,
)
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.scenario import Scenario
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.system.workers import parallel_map
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.three_phase.faults import MAX_SHORT

SAMPLING = Sampling(tuple(Input(name=f"i{line}") for line in "abc"), RATE, WINDOW, PERIOD)
TYPICAL_MOTOR = "induction-2.2kw"
"""Gives the severity curve of a model that is for any motor."""

_SIZES = (48, 32, len(LABELS))
_ALARMED_SHARE = 0.001
_BANDS = {"winding_short": (SHARE, (0.02, 0.05, 0.1, 0.2, 0.5))}
_METHOD = (
    "A window gives the supply's frequency, the phase order and the ratio of negative to positive "
    "sequence. The healthy reference nearest in current is subtracted, and a dense network "
    "identifies the winding from what is left. Its threshold against false alarms is set on the "
    "healthy windows of the validation motors."
)
_LIMITS = [
    "An unbalance beyond that of its site, a poor joint, an open phase, a short between phases or "
    "a failed sensor also makes a negative sequence, and is reported as a winding short.",
    "A small short is easier to find and to place at a load that commissioning saw.",
    "A motor at rest is `unknown`.",
    "The severity holds for one fault resistance and one commissioning load. There is none "
    "without commissioning.",
]
_EITHER = (
    "Currents do not show whether a motor is in star or in delta, and the two place a short 60° "
    "apart. Train with `--connection` or `--machine` to identify the winding more surely. With "
    "the phase order a, c, b, windings are reported as in star."
)


def train_stator(
    motors: TrainingMotors,
    count: int,
    epochs: int,
    load: float = 1.0,
    shorts: Sequence[MeasuredShort] = (),
    workers: int | None = None,
    progress: OnProgress = quiet,
) -> Model:
    """`load` and `shorts` shape the severity curve alone: the network never sees a measurement."""
    require_torch()
    motor = motors.motor or load_machine(TYPICAL_MOTOR)
    assert isinstance(motor, InductionMotor)
    check_loads(motor)
    twin = ShortedTwin(motor, load)
    short_model = twin.calibrate(shorts) if shorts else twin.default
    curve = twin.curve(short_model)

    rows = parallel_map(motors.examples, range(count), "Simulating", progress, workers)
    held_out = math.ceil(0.15 * count)
    parts = rows[:held_out], rows[held_out : 2 * held_out], rows[2 * held_out :]
    test, validation, train = map(np.concatenate, parts)
    schedule = Schedule(epochs, batch=256, rate=1e-2, seed=motors.seed)
    network = fit_standardised(_examples(train), _examples(validation), _SIZES, schedule, progress)
    # Favour `healthy` until few enough healthy windows raise an alarm.
    logits = network.logits(validation["features"][validation["label"] == 0])
    network.layers[-1][1][0] += healthy_margin(logits, _ALARMED_SHARE)

    files = ", ".join(
        f"{as_code(Path(each.name).name)} ({show(each.turns, SHARE)})" for each in shorts
    )
    source = f"fitted to these recordings: {files}" if files else "the twin's default"
    settings = {"connection": motors.connection or "either"}
    return with_card(
        Model(SAMPLING.spec("stator", LABELS, preprocessing=settings), network.to_arrays() | curve),
        title="Stator: which winding is shorted",
        summary="Says `healthy`, or which winding of an induction motor has shorted turns and "
        "how many, from three line currents in any unit.",
        data=_describe_data(motors, count, held_out),
        method=f"{_METHOD} The severity is read from the twin's curves of both sequences against "
        f"turns, for {'this' if motors.motor else 'a typical'} motor commissioned at "
        f"{show(load, SHARE)} load, with {short_model}, {source}.",
        limits=_LIMITS if motors.connection else [_EITHER, *_LIMITS],
        scope=Scope.of([motors.motor]) if motors.motor else ANY_MOTOR,
        evaluations=_evaluations(network, test, run_numbers(parts[0])),
        curves={"the network": network.curves},
    )


def measure_recordings(
    scenarios: Sequence[Scenario], severities: Sequence[float]
) -> list[MeasuredShort]:
    """Return the shorts in a user's recordings. `severities` are those of the CSV files."""
    tables = [each.path for each in scenarios if not is_scenario_file(Path(each.path))]
    if len(severities) != len(tables):
        raise InputError(
            f"give one --severity for each CSV file: there are {len(tables)}, and "
            f"{len(severities)} severities. A scenario file has its own, in its 'truth'."
        )
    turns = dict(zip(tables, severities, strict=True))
    runs = (play(scenario, SAMPLING, settle=0.0) for scenario in scenarios)
    return [short for run in runs for short in measure_shorts(run, turns.get(run.name))]


def _turned(labels: NDArray[Any], thirds: NDArray[Any]) -> NDArray[np.int64]:
    return np.where(labels > 0, 1 + (labels - 1 + thirds) % 3, 0).astype(np.int64)


def _examples(rows: NDArray[Any]) -> Examples:
    return Examples(rows["features"], _turned(rows["label"], -rows["sector"]))


def _evaluations(
    network: DenseNetwork, test: NDArray[Any], motors: NDArray[Any]
) -> list[Evaluation]:
    said = _turned(network.logits(test["features"]).argmax(axis=1), test["sector"]) * test["clear"]
    case, delta = test["case"], test["delta"]
    parts = {
        "star, at a commissioned load": (case == SAME_LOAD) & ~delta,
        "delta, at a commissioned load": (case == SAME_LOAD) & delta,
        "at any other load": case == OTHER_LOAD,
        "with no commissioning": case == NO_REFERENCE,
    }
    actual, turns = test["label"], test["turns"]
    return [
        evaluate(
            f"Simulated, {title}",
            LABELS,
            actual[rows],
            said[rows],
            turns[rows],
            _BANDS,
            runs=motors[rows],
        )
        for title, rows in parts.items()
        if rows.any()
    ]


def _describe_data(motors: TrainingMotors, count: int, held_out: int) -> str:
    if motors.motor:
        rating = f"{motors.motor.nameplate.power / 1000:.3g} kW"
        subjects = f"individuals of one {rating} motor type in {motors.connection}"
    else:
        wiring = motors.connection or "star and in delta"
        subjects = f"motors of 0.25 to 30 kW, with 2 to 6 poles, at 50 and 60 Hz, in {wiring}"
    return (
        f"The network has seen simulation alone: {count} {subjects}, from no load to the service "
        f"factor. {held_out} of them set the threshold, and {held_out} others give this card's "
        f"figures. Shorts take {show(LEAST_TURNS, SHARE)} to {show(MAX_SHORT, SHARE)} of a "
        f"winding, through up to {show(MOST_RESISTANCE, SHARE)} of its rated impedance, but never "
        "so much that this alone holds their negative sequence under "
        f"{show(LEAST_CURRENT, SHARE)} of rated current. Each motor runs in {INSTALLATIONS} "
        "installations, which differ in supply impedance and in the sensors' gain, phase, noise, "
        f"saturation and aliasing. They are in the {motors.site.name}, and in half of the windows "
        f"the supply's unbalance has moved by {show(motors.supply_drift, SHARE)} rms besides."
    )
