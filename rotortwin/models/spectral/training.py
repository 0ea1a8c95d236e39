"""Trains a spectral model, on simulated motors or on labelled recordings."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rotortwin.errors import InputError
from rotortwin.models.card import with_card
from rotortwin.models.dense import softmax
from rotortwin.models.evaluation import Evaluation, evaluate, run_numbers
from rotortwin.models.fits import check_fits, draw_fit
from rotortwin.models.fitting import TEST, TRAIN, VALIDATION, Examples, joined, require_torch
from rotortwin.models.model import Input, Model
from rotortwin.models.places import choose, same_kind
from rotortwin.models.scope import Scope
from rotortwin.models.spectral import card_text, examples, networks, plans
from rotortwin.models.spectral.detector import Preprocessing, SpectralDetector
from rotortwin.models.spectral.examples import AnalysedRun
from rotortwin.models.spectral.references import ReferenceSpectra
from rotortwin.models.spectral.spectrum import Analysis
from rotortwin.models.stages import training_seed
from rotortwin.models.windows import (
    LabelledRun,
    Sampling,
    has_false_alarm,
    labels_of,
    play,
    play_all,
    split_runs,
    whole_rate,
)
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.scoring.labels import HEALTHY
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.system.workers import parallel_map
from rotortwin.twin.induction import InductionMotor

WINDOW = 0.4
PERIOD = 0.2
CURRENTS = ("ia", "ib", "ic")
MAINS = 50.0
_TENTHS = 10  # of the runs, one stops the training and one is tested on


@dataclass(frozen=True)
class SpectralOptions:
    band: float = 1000.0
    """The top of the spectrum in hertz, on a 50 Hz supply. It scales with the supply."""
    networks: int = 10
    epochs: int = 250
    seed: int = 0
    site: Site = PLANT


class _HeldOut(NamedTuple):
    runs: Sequence[Examples]
    alarms: Callable[[Model], Sequence[bool]]
    """Tells of each run whether a board with this model raises a false alarm."""


def sampling_at(rate: int = InductionMotor.rate) -> Sampling:
    inputs = tuple(Input(name=name) for name in CURRENTS)
    return Sampling(inputs, rate, round(WINDOW * rate), round(PERIOD * rate))


def train_on_motors(
    motors: Mapping[str, InductionMotor],
    runs: int,
    vary: bool,
    options: SpectralOptions,
    workers: int | None = None,
    progress: OnProgress = quiet,
) -> Model:
    """Train on `runs` specimens of these motors and, if `vary`, of variants of them."""
    require_torch()
    if runs < (least := 3 * len(motors)):
        raise InputError(f"training, stopping and testing need {least} runs at least, not {runs}.")
    for name, motor in motors.items():
        try:
            check_fits(motor, {"load": motor.nameplate.service_factor})
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    analysis = _analysis(options.band, min(m.nameplate.frequency for m in motors.values()))
    job = partial(_simulate, tuple(motors.values()), vary, analysis, options)
    parts: list[list[Examples]] = [[], [], []]
    for index, each in enumerate(parallel_map(job, range(runs), "Simulating", progress, workers)):
        parts[_part(index, len(motors))].append(each)
    text = card_text.of_motors(list(motors), vary, [len(part) for part in parts], options.site)
    text["scope"] = Scope.of(list(motors.values()), ("power", "poles"))
    tested = [index for index in range(runs) if _part(index, len(motors)) == TEST]

    def alarms(model: Model) -> list[bool]:
        # The samples of these runs would not fit the memory, so they are played again.
        again = partial(_alarms_again, tuple(motors.values()), vary, options, model)
        return parallel_map(again, tested, "Testing", progress, workers)

    split, held_out = [joined(part) for part in parts[:TEST]], _HeldOut(parts[TEST], alarms)
    del parts  # hundreds of megabytes
    labels = plans.labels_at(options.site)
    return _train(split, held_out, labels, sampling_at(), analysis, options, text, progress)


def _part(index: int, motors: int) -> int:
    return {1: VALIDATION, 2: TEST}.get(index // motors % _TENTHS, TRAIN)


def _play(
    motors: Sequence[InductionMotor], vary: bool, options: SpectralOptions, index: int
) -> LabelledRun:
    random, given = np.random.default_rng([options.seed, index]), motors[index % len(motors)]
    motor = draw_fit(given, random)
    if vary:
        motor = plans.variant(motor, options.site, random, keeps_circuit=bool(given.other_fits))
    scenario = plans.plan(motor, options.site, random)
    return play(scenario, sampling_at(), training_seed(random), plans.SETTLE)


def _simulate(
    motors: Sequence[InductionMotor],
    vary: bool,
    analysis: Analysis,
    options: SpectralOptions,
    index: int,
) -> Examples:
    labels = plans.labels_at(options.site)
    run = examples.analyse_run(_play(motors, vary, options, index), analysis)
    if _part(index, len(motors)) == TEST:
        return examples.as_on_a_board(run, labels, analysis)
    random = np.random.default_rng([options.seed, index, 1])
    return examples.to_learn_from(run, labels, analysis, random)


def _alarms_again(
    motors: Sequence[InductionMotor], vary: bool, options: SpectralOptions, model: Model, index: int
) -> bool:
    return has_false_alarm(SpectralDetector(model), _play(motors, vary, options, index))


def _alarms_on(run: LabelledRun, references: ReferenceSpectra, model: Model) -> bool:
    detector = SpectralDetector(model)
    detector.references = references  # until the run's own commissioning, if it has one
    return has_false_alarm(detector, run)


def train_on_recordings(
    scenarios: Sequence[Scenario],
    options: SpectralOptions,
    supply: float = MAINS,
    progress: OnProgress = quiet,
) -> Model:
    """Train on one motor's labelled recordings, whose supply is `supply` hertz or above."""
    require_torch()
    slowest = min(scenarios, key=lambda scenario: scenario.machine.rate)
    sampling = sampling_at(min(whole_rate(slowest.machine), InductionMotor.rate))
    if sampling.rate < (least := 2.5 * options.band * max(supply / MAINS, 1)):
        raise InputError(
            f"{slowest.path or slowest.name} is sampled at {sampling.rate} Hz, and a band of "
            f"{options.band:g} Hz needs {least:g} Hz. Choose a narrower band, from 250 Hz."
        )
    analysis = _analysis(options.band, supply)
    runs = play_all(scenarios, sampling, options.seed, progress)
    analysed = {run: examples.analyse_run(run, analysis) for run in runs}
    if silent := [run.name for run in runs if not analysed[run].windows]:
        raise InputError(
            f"{silent[0]} has no current at {supply:g} Hz or above. Check its rate, its channels "
            "and the supply's frequency."
        )
    labels = labels_of(runs)
    if len(labels) < 2 or labels[0] != HEALTHY:
        raise InputError(
            f"training needs healthy time and a fault, and these have only: {', '.join(labels)}."
        )
    rest, test = split_runs(runs, options.seed, 0.2)
    train, validation = split_runs(rest, options.seed, 0.2)
    shared = examples.healthy_references(analysed[run] for run in train)
    for run, its in analysed.items():
        if not its.references.spectra:
            if not shared.spectra:
                raise InputError("no healthy window has a steady load, to be the reference.")
            analysed[run] = AnalysedRun(its.windows, shared)
    random = np.random.default_rng(options.seed)
    split = [
        joined([examples.to_learn_from(analysed[run], labels, analysis, random) for run in part])
        for part in (train, validation or train)
    ]
    held_out = _HeldOut(
        [examples.as_on_a_board(analysed[run], labels, analysis) for run in test],
        lambda model: [_alarms_on(run, analysed[run].references, model) for run in test],
    )
    text = card_text.of_recordings(train, validation, test)
    return _train(split, held_out, labels, sampling, analysis, options, text, progress)


def _analysis(band: float, supply: float) -> Analysis:
    """A window holds as many cycles as fit at 50 Hz, or at a lower supply frequency."""
    if not 250 <= band <= 2000:
        raise InputError(f"the band is 250 to 2000 Hz, not {band:g} Hz.")
    if not 20 <= supply <= 120:
        raise InputError(f"the supply is 20 to 120 Hz, not {supply:g} Hz.")
    return Analysis(cycles=math.floor(WINDOW * min(supply, MAINS)), orders=int(band // MAINS))


def _train(
    split: Sequence[Examples],
    held_out: _HeldOut,
    labels: Sequence[str],
    sampling: Sampling,
    analysis: Analysis,
    options: SpectralOptions,
    text: dict[str, object],
    progress: OnProgress,
) -> Model:
    """`split` holds the examples to train on, and those to stop by."""
    train, validation = split
    ensemble = networks.fit_ensemble(
        train, validation, len(labels), options.networks, options.epochs, options.seed, progress
    )
    network = networks.distil(ensemble, train, validation, options.epochs, options.seed, progress)
    settings = Preprocessing(**analysis.model_dump()).model_dump()
    model = Model(sampling.spec("spectral", labels, preprocessing=settings), network.to_arrays())
    return with_card(
        model,
        title=card_text.TITLE,
        summary=card_text.SUMMARY,
        method=card_text.method(analysis, network, len(ensemble), len(train.labels)),
        evaluations=[_test(model, held_out)] if held_out.runs else [],
        curves={"the board's network": network.curves},
        **text,
    )


def _test(model: Model, held_out: _HeldOut) -> Evaluation:
    labels, (inputs, actual, severities) = model.spec.labels, joined(held_out.runs)
    said = choose(softmax(SpectralDetector(model).network.logits(inputs)), same_kind(labels))
    return evaluate(
        "Single windows of held-out runs, by the board's network",
        labels,
        actual,
        said,
        severities,
        card_text.BANDS,
        runs=run_numbers([run.labels for run in held_out.runs]),
        alarmed=np.flatnonzero(held_out.alarms(model)),
    )
