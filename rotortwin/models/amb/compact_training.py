"""Trains `amb` on the rated dictionary and on one with varied speed and unbalance."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import show
from rotortwin.models.amb import compact, features
from rotortwin.models.amb import dictionary as faults
from rotortwin.models.amb.compact import SPEED_POWERS, TERMS, Estimator
from rotortwin.models.amb.dictionary import ALL_LABELS, HEALTHY, Dictionary, PlannedRun
from rotortwin.models.amb.features import AMPLIFIER, AMPLITUDE, HOLDING, NOISE, ORBIT, Extractor
from rotortwin.models.amb.further_faults import (
    describe_further,
    evaluate_further,
    further_ranges,
    plan_further_runs,
)
from rotortwin.models.amb.results import SHARED_LIMITS, describe_data, evaluate_split
from rotortwin.models.card import with_card
from rotortwin.models.dense import DenseNetwork
from rotortwin.models.fitting import (
    TEST,
    TRAIN,
    VALIDATION,
    Examples,
    Schedule,
    fit_standardised,
    healthy_margin,
    joined,
    require_torch,
)
from rotortwin.models.model import Model, ModelSpec
from rotortwin.models.scope import Scope
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.scoring.labels import kind_of
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.twin.amb import AmbMachine
from rotortwin.twin.amb.condition import (
    ACTUATOR_GAIN,
    FORCE_GAIN,
    SENSOR_BIAS,
    SENSOR_GAIN,
    SENSOR_NOISE,
    UNBALANCE,
)
from rotortwin.twin.amb.parts import AXES
from rotortwin.twin.machine import Floats

FALSE_ALARM_SHARE = 2.5e-7
"""For each kind of fault: of healthy windows, of which an hour has 14,400."""

_SPARE_MARGIN = 2.0  # their tail is heavier than a normal one, above all at a low unbalance
_UNBALANCED = 1 + UNBALANCE
_SIZES = (64, 32, len(ALL_LABELS) - 1)
# The estimates are fitted where they must be sharp: on faults within this many tolerances.
_MILD = 6
_RIDGE = 1e-4
_UNBALANCE_UNIT = 0.7
# Each kind's estimates read only the features that it affects. Weights fitted to the others
# would be chance, and a large fault would multiply them.
_HOLDING = range(HOLDING, HOLDING + AXES)
_AMPLIFIERS = range(AMPLIFIER, AMPLIFIER + AXES)
_ORBITS = [*range(AMPLITUDE, NOISE), *_AMPLIFIERS]
_ESTIMATES = (
    (range(SENSOR_BIAS, SENSOR_GAIN), _HOLDING),
    (range(SENSOR_GAIN, SENSOR_NOISE), _ORBITS),
    (range(SENSOR_NOISE, ACTUATOR_GAIN), range(NOISE, NOISE + AXES)),
    (range(ACTUATOR_GAIN, FORCE_GAIN), _AMPLIFIERS),
    (range(FORCE_GAIN, UNBALANCE), [*_ORBITS, *_HOLDING]),
    (range(UNBALANCE, UNBALANCE + 1), [ORBIT, *_ORBITS]),
    # A bias moves a holding current too, but it leaves the orbits as they are.
    (range(FORCE_GAIN, UNBALANCE), _ORBITS),
)
"""The entries of the twin's condition that are estimated, and the features that they read."""
# Kinds that are lowered together, so that the margin does not favour one of two that look alike.
_ALIKE = (
    ("sensor_bias", "force_gain"),
    ("sensor_gain",),
    ("sensor_noise",),
    ("actuator_gain",),
)


def train_compact(
    machine: AmbMachine,
    per_fault: int = faults.RUNS_PER_FAULT,
    rate: int = faults.RATE,
    epochs: int = 60,
    seed: int = 0,
    workers: int | None = None,
    progress: OnProgress = quiet,
    site: Site = PLANT,
) -> Model:
    require_torch()
    spec = faults.board_spec(machine, "amb", rate).model_copy(update={"labels": ALL_LABELS})
    _check_speed(machine.design.speed, spec)
    faults.check_survival(machine, varied=True)
    extractor, ranges = Extractor.for_speed(machine.design.speed, rate), further_ranges(machine)

    def simulate(runs: Iterable[PlannedRun], what: str) -> Dictionary:
        return faults.build_dictionary(
            machine, spec, list(runs), extractor, progress, workers, f"Simulating {what}", site
        )

    sets = {False: "at the rated point", True: "at varied speed and unbalance"}
    rated, varied = (
        simulate(faults.plan_runs(machine, per_fault, seed, vary), where)
        for vary, where in sets.items()
    )
    further = [
        simulate(plan_further_runs(machine, ranges, per_fault, seed, vary), f"more faults {where}")
        for vary, where in sets.items()
    ]
    train, validation = (joined([rated, varied, *further]).part(s) for s in (TRAIN, VALIDATION))
    estimator = _fit_estimator(machine, train)

    def inputs(part: Dictionary, known: bool) -> Floats:
        references = estimator.estimate(part.references) if known else None
        moved = compact.changes(estimator.estimate(part.signatures), references)
        return np.hstack([estimator.symptoms(part.signatures), moved])

    def examples(part: Dictionary) -> Examples:
        labels = np.where(part.labels == _UNBALANCED, HEALTHY, part.labels)
        return Examples(np.vstack([inputs(part, True), inputs(part, False)]), np.tile(labels, 2))

    def logits(part: Dictionary, known: bool) -> Floats:
        """The last is the unbalance's, which takes the place of a healthy verdict."""
        outputs = network.logits(inputs(part, known)).astype(np.float64)
        is_healthy = outputs.argmax(axis=1) == HEALTHY
        is_unbalanced = is_healthy & estimator.shows_unbalance(part.signatures)
        return np.column_stack([outputs, np.where(is_unbalanced, math.inf, -math.inf)])

    schedule = Schedule(epochs, batch=256, rate=1e-2, weight_decay=0.2, seed=seed)
    network = fit_standardised(examples(train), examples(validation), _SIZES, schedule, progress)
    seen = joined([train, validation])
    after, before = (_margins(logits(seen, k)[seen.labels == HEALTHY]) for k in (True, False))
    network = _lowered(network, np.maximum(before, after), after)
    tests = {
        "rated speed and unbalance": (rated.part(TEST), True),
        "varied speed and unbalance": (varied.part(TEST), True),
        "rated, before any commissioning": (rated.part(TEST), False),
    }
    evaluations = [
        evaluate_split(f"Test split, {name}", machine, test, logits(test, known))
        for name, (test, known) in tests.items()
    ]
    test, title = joined(further).part(TEST), "Test split, further faults, rated and varied"
    evaluations.append(evaluate_further(title, ranges, test, logits(test, True)))
    settings = {"rated_step": extractor.rated_step, "hop": extractor.hop}
    settings["current_limit"] = float(machine.design.amplifier.current_limit)
    arrays = estimator.to_arrays() | network.to_arrays() | _fit_severities(estimator, train)
    arrays["high_pass"] = extractor.high_pass.astype(np.float32)
    data = describe_data(machine, site, rated, varied), describe_further(ranges, further[0])
    return with_card(
        Model(spec.model_copy(update={"preprocessing": settings}), arrays),
        title="Model card: `amb`",
        summary="Identifies the faulty sensor, amplifier or magnet of a rotor on magnetic "
        "bearings, or its unbalance, and estimates the fault's size. It runs without torch and "
        "needs no speed signal.",
        data="\n\n".join(data),
        method="From each window it takes the speed, the positions' once-per-turn amplitudes and "
        "phases, their noise above that line, the mean coil currents and each amplifier's gain. A "
        "least-squares map, quadratic in the speed, turns these into estimates of each fault's "
        f"parameter. A {'-'.join(map(str, network.sizes))} ReLU network, trained for "
        f"{epochs} epochs, identifies the fault from the estimates and from their change since "
        "commissioning. Each kind's outputs are then lowered well below those of the worst "
        "healthy training run, by more before a commissioning than after one. That costs some of "
        "the smallest faults. Where it finds nothing, `unbalance` is reported if its estimate "
        "lies well above the tolerance.",
        scope=Scope.of([machine]),
        curves={"the network": network.curves},
        limits=[
            f"It holds within {show(faults.SPEED_SPREAD, '%')} of "
            f"{show(machine.design.speed, 'rad/s')}, and within "
            f"{show(faults.UNBALANCE_SPREAD, '%')} of the rated unbalance.",
            "With no commissioning its first windows become the reference. A small fault in "
            "them is then taken for the sensors' own error.",
            "Far beyond these ranges a fault may be given the wrong label, and its estimated size "
            "is rough.",
            "A small `force_gain` and a `sensor_bias` move one holding current alike, so either "
            "may get the other's label. A coil that stays at its limit to lift the rotor is called "
            "`force_gain` with a confidence of one half, because a bias beyond the clearance "
            "looks the same.",
            *SHARED_LIMITS,
        ],
        evaluations=evaluations,
    )


def _margins(healthy_logits: Floats) -> Floats:
    """Return how far each output must be lowered to keep these healthy windows from alarming."""
    margins = np.zeros(_SIZES[-1])
    for kinds in _ALIKE:
        kind = [label for label, name in enumerate(ALL_LABELS) if kind_of(name) in kinds]
        margin = healthy_margin(healthy_logits[:, [HEALTHY, *kind]], FALSE_ALARM_SHARE)
        margins[kind] = margin + _SPARE_MARGIN
    return margins


def _lowered(network: DenseNetwork, before: Floats, after: Floats) -> DenseNetwork:
    """Return it with its outputs lowered by one margin before a commissioning, and another after.

    Each hidden layer gains a unit that hands on the last input, which says which holds.
    """
    *hidden, (last_weight, last_bias) = network.layers
    layers = []
    for depth, (weight, bias) in enumerate(hidden):
        wider = np.pad(weight, [(0, 1), (0, min(depth, 1))])
        wider[-1, -1] = 1
        layers.append((wider, np.pad(bias, (0, 1))))
    last = np.column_stack([last_weight, before - after]), last_bias - before
    layers.append((last[0].astype(np.float32), last[1].astype(np.float32)))
    return replace(network, layers=tuple(layers))


def _fit_estimator(machine: AmbMachine, train: Dictionary) -> Estimator:
    """Fit the estimates, by least squares, to the true parameters that the simulation knows."""
    targets = _in_tolerances(machine, train.conditions)
    centre = train.signatures[train.labels == HEALTHY].mean(axis=0).astype(np.float32)
    mild = np.abs(targets[:, :UNBALANCE]).max(axis=1) < _MILD
    X, Y = compact.regressors(train.signatures[mild], centre), targets[mild]
    has_force_fault = Y[:, FORCE_GAIN:UNBALANCE].any(axis=1)
    weights, blurs = [], []
    for entries, features_read in _ESTIMATES:
        terms = [0, *(1 + feature - ORBIT for feature in features_read)]
        columns = [power * TERMS + term for power in range(SPEED_POWERS) for term in terms]
        # A force gain looks like a sensor's fault, and would blunt that estimate.
        rows = ~has_force_fault | (entries.start >= FORCE_GAIN)
        A, wanted = X[rows][:, columns], Y[rows][:, entries]
        ridge = len(A) * _RIDGE**2 * np.eye(len(columns))
        weight = np.zeros((len(entries), X.shape[1]))
        weight[:, columns] = np.linalg.solve(A.T @ A + ridge, A.T @ wanted).T
        weights.append(weight.reshape(len(entries), SPEED_POWERS, TERMS))
        blurs.append(np.sqrt(np.mean((X[rows] @ weight.T - wanted) ** 2, axis=0)))
    return Estimator(centre, *(np.concatenate(each, dtype=np.float32) for each in (weights, blurs)))


def _in_tolerances(machine: AmbMachine, conditions: Floats) -> Floats:
    sensor, amplifier = machine.design.sensor, machine.design.amplifier
    bias, gain, noise, actuator, force = (
        conditions[:, first : first + AXES]
        for first in (SENSOR_BIAS, SENSOR_GAIN, SENSOR_NOISE, ACTUATOR_GAIN, FORCE_GAIN)
    )
    return np.hstack(
        [
            bias / sensor.bias_tolerance,
            np.log1p(gain) / sensor.gain_tolerance,
            # Healthy noise has no band, so it is put at the edge of one: 10 % more is then two.
            1 + 10 * np.log(noise / sensor.noise),
            np.log1p(actuator) / amplifier.gain_tolerance,
            np.log1p(force) / amplifier.gain_tolerance,
            # No unbalance is too small, so the whole healthy spread lies within one of zero.
            1
            + np.log(conditions[:, [UNBALANCE]] / machine.design.unbalance.limit) / _UNBALANCE_UNIT,
        ]
    )


def _fit_severities(estimator: Estimator, train: Dictionary) -> dict[str, np.ndarray]:
    estimates = estimator.estimate(train.signatures)
    cubics, ranges = [], []
    for fault in range(len(ALL_LABELS) - 1):
        rows = train.labels == fault + 1
        x, severity = estimates[rows, fault], train.severities[rows]
        if SENSOR_BIAS <= fault < SENSOR_BIAS + AXES:
            # It is linear. Fitted the other way round, the sensors' offsets would flatten it.
            zero, slope = np.polynomial.polynomial.polyfit(severity, x, 1)
            cubic = np.array([-zero / slope, 1 / slope, 0, 0])
        else:
            cubic = np.polynomial.polynomial.polyfit(x, severity, compact.SEVERITY_POWERS - 1)
        cubics.append(cubic)
        ranges.append((x.min(), x.max()))
    return {
        "severity": np.array(cubics, np.float32),
        "severity_range": np.array(ranges, np.float32),
    }


def _check_speed(speed: float, spec: ModelSpec) -> None:
    turns = speed / math.tau
    # The noise is measured between the high-pass and the anti-alias filter, at 0.4 of the rate.
    if (least := features.HIGH_PASS_CORNER * turns / 0.25) > spec.rate:
        raise InputError(
            f"at {show(speed, 'rad/s')} the model needs a rate of at least {math.ceil(least)} Hz."
        )
    if turns * spec.window / spec.rate < 5 * features.TURNS_PER_HOP:
        raise InputError(
            f"at {show(speed, 'rad/s')} a window holds too few turns. "
            f"The model needs at least {show(5 * features.TURNS_PER_HOP * math.tau, 'rad/s')}."
        )
