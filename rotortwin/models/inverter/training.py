"""Trains the inverter model's network, tests the whole detector, and writes its card."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotortwin.models import fitting
from rotortwin.models.card import with_card
from rotortwin.models.dense import DenseNetwork, Singles, softmax
from rotortwin.models.evaluation import evaluate, run_numbers
from rotortwin.models.inverter import detector, trail
from rotortwin.models.inverter.detector import INTACT, LABELS, OFF, OPEN, SAMPLING
from rotortwin.models.inverter.drives import POWERS
from rotortwin.models.inverter.evaluation import (
    GRACE,
    Outcome,
    at_verdicts,
    cycles_since,
    outcome_of,
)
from rotortwin.models.inverter.examples import TrainingDrives
from rotortwin.models.model import Model
from rotortwin.models.scope import Scope
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.system.text import percent
from rotortwin.system.workers import parallel_map

SIZES = (32, 24, OFF + 1)
_EITHER = -1  # a switch that has just come back may still look open
_SCHEDULES = (2, 4, 10)  # the epochs of each round
_INPUT_NOISE = 0.05
_KEPT = {INTACT: 0.15, OPEN: 0.35, OFF: 0.3}
_MOST_REPEATS, _REPEATS_PER_CHANCE = 4.0, 30.0
_VALIDATION_EVERY = 100
_METHOD = (
    "The model follows the currents' space vector by the distance that it travels, relative to "
    "its recent peak. For each switch it sums the half-wave that the switch carries, and how long "
    "its line rests at zero while the others carry current. One small network, shared by the six "
    "switches, turns those sums into odds. A switch is reported once its odds have stayed high for "
    "a part of a cycle."
)
_LIMITS = [
    "The sensors must pass direct current, and a positive current must flow into the motor.",
    "A cut line looks like both switches of its leg, and is reported so.",
    "A motor that stalls within a cycle of the fault may not show which switch is open.",
    "A permanent-magnet motor at no load may draw too little current to show a fault.",
    "It was trained on one or two open switches, and on currents of 3 to 125 Hz.",
    "It has no label for any other fault. The figures count those as healthy.",
]


class Examples(NamedTuple):
    features: Singles
    classes: NDArray[np.int8]
    """By window and direction."""


class _Views:
    """Windows as one switch sees them. All six at once would take gigabytes."""

    def __init__(self, features: Singles, chosen: NDArray[np.intp]) -> None:
        self._features, self._chosen = features, chosen
        self.shape = len(chosen), trail.FEATURES

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, rows: NDArray[np.intp]) -> Singles:
        window, direction = np.divmod(self._chosen[rows], trail.DIRECTIONS)
        return self._features.take(trail.FEATURES * window[:, None] + trail.VIEWS[direction])


def examples_of(drives: TrainingDrives, index: int) -> Examples:
    """Windows are kept by the way that they cover, so that a slow cycle counts as a fast one."""
    run = drives.play(index, False)
    _, is_open, is_off, cycles = at_verdicts(run)
    windows = run.currents[: len(cycles) * SAMPLING.window].reshape(
        len(cycles), SAMPLING.window, -1
    )
    features, progress = trail.Trail().follow(windows)
    is_open = is_open[:, np.array(detector.LABEL_OF_DIRECTION) - 1]
    lingers = cycles_since(is_open, cycles) < GRACE
    classes = np.select([is_off[:, None], is_open, lingers], [OFF, OPEN, _EITHER], INTACT)
    chance = np.maximum(progress["way"] * np.where(is_off, 0.4, 1.0), 0.05)
    kept = np.random.default_rng([drives.seed, index, 2]).random(len(chance)) < chance
    kept &= progress["motion"] > detector.LEAST_MOTION
    return Examples(features[kept].astype(np.float32), classes[kept].astype(np.int8))


def fit(examples: Examples, seed: int, progress: OnProgress = quiet) -> DenseNetwork:
    """Each round sees more of the healthy switches that the rounds before it suspected."""
    random, classes = np.random.default_rng(seed), examples.classes.ravel()
    # The six directions share their scaling, as they share the network.
    mean = examples.features.mean(axis=0, dtype=float)[trail.VIEWS].mean(axis=0)
    features = examples.features - mean.astype(np.float32)
    spread = np.sqrt(np.square(features).mean(axis=0, dtype=float)[trail.VIEWS].mean(axis=0))
    features /= spread.astype(np.float32)

    repeats = np.select([classes == each for each in _KEPT], list(_KEPT.values()))
    for number, epochs in enumerate(_SCHEDULES, 1):
        counts = (repeats + random.random(len(repeats))).astype(np.intp)
        chosen = np.repeat(np.arange(len(counts)), counts)
        held_out = chosen // trail.DIRECTIONS % _VALIDATION_EVERY == 0
        train, validation = (
            fitting.Examples(_Views(features, rows), classes[rows])
            for rows in (chosen[~held_out], chosen[held_out])
        )
        schedule = fitting.Schedule(epochs, 1024, 1e-2, input_noise=_INPUT_NOISE, seed=seed)
        stage = f"Training, round {number}"
        network = fitting.fit_dense(train, validation, SIZES, schedule, progress, stage)
        suspected = np.minimum(_REPEATS_PER_CHANCE * _suspicion(network, features), _MOST_REPEATS)
        repeats = np.maximum(repeats, suspected * (classes == INTACT))

    return network.for_raw_inputs(mean, spread)


def _suspicion(network: DenseNetwork, features: Singles) -> Singles:
    parts = np.array_split(features, len(features) // 4096 + 1)
    views = (part[:, trail.VIEWS].reshape(-1, trail.FEATURES) for part in parts)
    return np.concatenate([softmax(network.logits(each))[:, OPEN] for each in views])


def _test(drives: TrainingDrives, model: Model, index: int) -> Outcome:
    return outcome_of(model, drives.play(index, True))


def train_inverter(
    drives: TrainingDrives, runs: int, workers: int | None = None, progress: OnProgress = quiet
) -> Model:
    fitting.require_torch()
    parts = parallel_map(partial(examples_of, drives), range(runs), "Simulating", progress, workers)
    network = fit(fitting.joined(parts), drives.seed, progress)
    model = Model(SAMPLING.spec("inverter", LABELS), network.to_arrays())

    tests = range(max(runs // 5, 3))
    outcomes = parallel_map(partial(_test, drives, model), tests, "Testing", progress, workers)
    title = f"Verdicts on {len(tests)} other simulated drives, from two cycles after each change"
    actual = np.concatenate([each.actual for each in outcomes])
    said = np.concatenate([each.said for each in outcomes])
    numbers = run_numbers([each.actual for each in outcomes])
    alarmed = np.flatnonzero([each.named_a_healthy_switch for each in outcomes])
    subjects = (
        f"induction and permanent-magnet motors of {POWERS[0] / 1e3:g} to {POWERS[1] / 1e3:g} kW, "
        "under vector or V/f control with loops of varied speed"
    )
    return with_card(
        model,
        title="Open switches of an inverter, from three currents",
        summary="Identifies each transistor that no longer conducts. It needs no commissioning, "
        f"no speed and no calibrated scale. {_in_words(outcomes)}",
        data=f"Simulation only: {runs} {'individuals of one drive' if drives.subject else subjects}"
        f", in the {drives.site.name}. Two runs in three have open switches, alone and in pairs. "
        "The others have starts, stops, steps, dips and other faults. Most are measured through "
        "poor sensors.",
        method=_METHOD,
        limits=_LIMITS,
        evaluations=[evaluate(title, LABELS, actual, said, runs=numbers, alarmed=alarmed)],
        curves={"the last round": network.curves},
        scope=Scope.of([drives.subject]) if drives.subject else None,
    )


def _in_words(outcomes: list[Outcome]) -> str:
    delays = np.concatenate([each.delays for each in outcomes])
    healthy, faulty = (
        [each.named_a_healthy_switch for each in outcomes if each.has_open_switches == has]
        for has in (False, True)
    )
    return (
        f"In its test, it identified {percent(np.isfinite(delays).mean())} of {len(delays):,} open "
        f"switches, and {percent((delays <= GRACE).mean())} within two cycles of their opening. "
        f"It reported a healthy switch in {sum(healthy)} of {len(healthy)} runs with no open "
        f"switch, and in {sum(faulty)} of {len(faulty)} runs with some."
    )
