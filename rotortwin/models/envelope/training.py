"""Fits the envelope model's weights and thresholds, tests it, and writes its card."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from rotortwin.errors import InputError
from rotortwin.files.units import show
from rotortwin.models.card import with_card
from rotortwin.models.envelope import combs, spectrum
from rotortwin.models.envelope.detector import LABELS, SAMPLING, EnvelopeDetector
from rotortwin.models.envelope.examples import LEAST_SPALL, TrainingMotors, with_hum
from rotortwin.models.evaluation import evaluate, run_numbers
from rotortwin.models.fitting import joined
from rotortwin.models.model import Model
from rotortwin.models.scope import Scope
from rotortwin.scoring.labels import HEALTHY
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.system.workers import parallel_map
from rotortwin.twin.machine import Floats
from rotortwin.twin.vibration.bearings import ORDER_FACTS, PLACES

MARGIN = 0.5
"""In dB, from the highest score of any healthy window to the threshold."""
_SHOWS = 10.0
"""In dB. A spall whose second line is lower does not show, and would teach only guessing."""
_DECAY = 0.02
_FALSE_ALARM_COST = 200.0
"""Against a miss. The threshold is set by the rarest healthy windows, so the fit must mind them."""
_HUM_EVERY = 8
_METHOD = (
    "The acceleration from 2 to 5.6 kHz is demodulated in step with the shaft. For each part of "
    "the bearing, the model finds the slip at which four harmonics stand highest above the floor. "
    "The score is a weighted mean of those heights in dB, in which lines of the mains and of the "
    "turn count less. The weights are fitted, and none is negative. The thresholds lie just above "
    "the highest score of any healthy window in the training."
)
_LIMITS = [
    "It is for one geometry of bearing. On another it misses spalls, or reports the wrong part.",
    "The speed must be right within about 1 %. Under 420 rpm it says `unknown`.",
    "Where a part's line meets 100 or 120 Hz, its spall must be stronger to be told from a hum.",
    "A spall on a ball often shows no line, in the twin as on measured rigs.",
    "It has no label for wear, unbalance, misalignment or looseness. The figures count those, and "
    "faults of the windings, as healthy.",
]


class Examples(NamedTuple):
    features: Floats
    """By window, place and feature."""
    labels: NDArray[np.intp]
    """Into `LABELS`. Any fault but a spall is healthy here."""
    faultless: NDArray[np.bool_]


def _index(label: str) -> int:
    return LABELS.index(label) if label in LABELS else 0


def examples_of(motors: TrainingMotors, index: int) -> Examples:
    run, orders = motors.play(index, False), list(motors.bearing.orders().values())
    hums: tuple[float, ...] = combs.HUMS
    if index % _HUM_EVERY == 0:
        run, hertz = with_hum(run, motors.bearing, np.random.default_rng([motors.seed, index, 2]))
        hums = (hertz,)
    seen = [
        (combs.features(found, orders, hums), _index(label), label == HEALTHY)
        for window, label in zip(run.windows, run.labels, strict=True)
        if (found := spectrum.analyse(window))
    ]
    if not seen:
        raise InputError(f"the model needs at least {60 * spectrum.FEWEST_TURNS:g} rpm.")
    return Examples(*map(np.array, zip(*seen, strict=True)))


def fit(examples: Examples) -> dict[str, Floats]:
    """Fit a multinomial logistic model. The places share its weights."""
    features, labels = examples.features, examples.labels
    second = features[np.arange(len(labels)), np.maximum(labels - 1, 0), 1]
    kept = (labels == 0) | (second > _SHOWS)
    x, wanted = features[kept], np.eye(len(LABELS))[labels[kept]]
    cost = np.where(wanted[:, :1], _FALSE_ALARM_COST, 1.0) / len(x)

    def loss(values: Floats) -> tuple[float, Floats]:
        weights, biases = np.split(values, [combs.FEATURES])
        logs = log_softmax(np.c_[np.zeros(len(x)), x @ weights - biases], axis=1)
        errors = cost * (np.exp(logs) - wanted)[:, 1:]
        slope = np.r_[np.einsum("np,npf->f", errors, x) + 2 * _DECAY * weights, -errors.sum(axis=0)]
        return -(cost * logs * wanted).sum() + _DECAY * weights @ weights, slope

    start = np.r_[np.full(combs.FEATURES, 0.1), np.full(len(PLACES), 10.0)]
    best = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x
    weights, biases = np.split(best / best[: combs.FEATURES].sum(), [combs.FEATURES])  # in dB
    highest = (features[examples.faultless] @ weights - biases).max()
    return {"weights": weights, "thresholds": biases + highest + MARGIN}


def verdicts(motors: TrainingMotors, model: Model, index: int) -> list[tuple[int, int, float]]:
    """Return the truth, the verdict and the severity of each window that has an answer."""
    run = motors.play(index, True)
    # The windows of a change are left out, so no alarm is held from one to the next.
    said = (EnvelopeDetector(model).judge(window).label for window in run.windows)
    rows = zip(map(_index, run.labels), said, run.severities.tolist(), strict=True)
    return [row for row in rows if row[1] < len(LABELS)]


def train_envelope(
    motors: TrainingMotors, runs: int, workers: int | None = None, progress: OnProgress = quiet
) -> Model:
    parts = parallel_map(partial(examples_of, motors), range(runs), "Simulating", progress, workers)
    examples = joined(parts)
    arrays = fit(examples) | {"orders": np.array(list(motors.bearing.orders().values()))}
    singles = {name: array.astype(np.float32) for name, array in arrays.items()}
    model = Model(SAMPLING.spec("envelope", LABELS), singles)

    tests = range(max(runs // 4, 1))
    rows = parallel_map(partial(verdicts, motors, model), tests, "Testing", progress, workers)
    actual, said, severities = zip(*(row for run in rows for row in run), strict=True)
    title = f"Single windows of {len(tests)} simulated motors that it was not trained on"
    longest = motors.bearing.longest_spall
    edges = [size for size in (LEAST_SPALL, 0.2e-3, 0.4e-3, 1e-3) if size < longest]
    bands = {"bearing": ("m", (*edges, longest))}
    facts = motors.bearing.facts()
    subjects = "motors of 0.37 to 4 kW, with 2 to 8 poles, at 50 and 60 Hz"
    if motors.subject:
        subjects = "individuals of one motor type"
    return with_card(
        model,
        title=f"Spalls in a rolling bearing ({facts['bearing'][0]}), from one accelerometer",
        summary="Identifies the part of the bearing that has a spall. It needs no commissioning, "
        "and no calibrated scale.",
        data=f"Simulation only: {runs} {subjects}, in the {motors.site.name}, at any load. Each "
        f"has its own housing, a spall of {show(LEAST_SPALL, 'm')} or more on each part in turn, "
        f"and one other fault. The thresholds rest on {examples.faultless.sum():,} windows.",
        method=_METHOD,
        limits=_LIMITS,
        evaluations=[
            evaluate(title, LABELS, actual, said, severities, bands, runs=run_numbers(rows))
        ],
        scope=Scope(facts={name: (float(facts[name][0]),) * 2 for name in ORDER_FACTS.values()}),
    )
