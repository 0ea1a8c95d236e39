"""The runs that `amb` learns from beside the dictionary's: force gains, unbalance, large biases."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE, show
from rotortwin.models.amb.dictionary import (
    ALL_LABELS,
    HEALTHY,
    LARGEST_GAIN_ERROR,
    LARGEST_MULTIPLE,
    SPEED_SPREAD,
    Dictionary,
    PlannedRun,
    plan_runs,
)
from rotortwin.models.evaluation import Evaluation, evaluate
from rotortwin.scoring.labels import kind_of
from rotortwin.twin.amb import AmbMachine
from rotortwin.twin.machine import Fault, Floats

Ranges = dict[str, tuple[str, float, float]]
"""By kind of fault, its unit and its least and greatest size."""

# A bias moves the holding current as a force gain does. Were only small ones learnt, every large
# one would be taken for a force gain.
_BIAS_RUNS_SHARE = 1 / 4
# Of the amplifiers' current and of the clearance. The rest is left for noise and tolerances.
_MOST_USED = 0.85
_SHRINK = 0.8
# Edges of the card's bands, as shares of the way through a range's logarithm.
_BANDS = np.array([0, 0.07, 0.14, 0.3, 0.5, 1])


def further_ranges(machine: AmbMachine) -> Ranges:
    """Return the sizes to train on. Each range ends where this machine still levitates."""
    design = machine.design
    clearance = min(bearing.clearance for bearing in design.bearings)
    wanted = {
        "sensor_bias": ("m", LARGEST_MULTIPLE * design.sensor.bias_tolerance, clearance / 2),
        "force_gain": (SHARE, design.amplifier.gain_tolerance, LARGEST_GAIN_ERROR),
        "unbalance": ("kg m", design.unbalance.limit, LARGEST_MULTIPLE * design.unbalance.limit),
    }
    ranges = {}
    for kind, (unit, least, size) in wanted.items():
        while size > least and not _levitates(machine, kind, size):
            size *= _SHRINK
        if size <= least and kind != "sensor_bias":
            raise InputError(
                f"training needs a rotor that still levitates with a {kind} of over "
                f"{show(least, unit)}. Give the bearings more current, clearance or margin."
            )
        ranges[kind] = unit, least, max(size, least)
    return ranges


def _levitates(machine: AmbMachine, kind: str, size: float) -> bool:
    design = machine.design
    places = machine.fault_kind(kind).places or (None,)
    for place, sign, change in product(places, _signs(kind), (-SPEED_SPREAD, 0, SPEED_SPREAD)):
        faults = [Fault(kind, place, sign * size)]
        speed = design.speed * (1 + change)
        settings = {"speed": speed, "residual_unbalance": design.unbalance.limit}
        errors = sign * design.sensor.gain_tolerance, sign * design.amplifier.gain_tolerance
        if machine.loop(settings, *errors, faults).least_stable_pole().growth >= 0:
            return False
        try:
            machine.check_limits(settings, faults, _MOST_USED)
        except InputError:
            return False
    return True


def _signs(kind: str) -> tuple[int, ...]:
    return (1,) if kind == "unbalance" else (-1, 1)


def plan_further_runs(
    machine: AmbMachine, ranges: Ranges, per_fault: int, seed: int = 0, varied: bool = False
) -> Iterator[PlannedRun]:
    """Draw them on the dictionary's specimens. The logarithm of a size is uniform."""
    specimens = [run for run in plan_runs(machine, per_fault, seed, varied) if run.label == HEALTHY]
    for label, name in enumerate(ALL_LABELS):
        if (kind := kind_of(name)) not in ranges:
            continue
        _, least, greatest = ranges[kind]
        day = 1 + len(ALL_LABELS) + label
        random = np.random.default_rng([seed, varied, day])
        count = math.ceil(per_fault * (_BIAS_RUNS_SHARE if kind == "sensor_bias" else 1))
        for healthy in specimens[:count]:
            size = greatest * (least / greatest) ** random.random()
            severity = size * int(random.choice(_signs(kind)))
            yield healthy._replace(label=label, severity=severity, day=day)


def describe_further(ranges: Ranges, further: Dictionary) -> str:
    sizes = "\n".join(
        f"- `{kind}`: {show(least, unit)} to {show(greatest, unit)}"
        + (", of either sign" if len(_signs(kind)) > 1 else "")
        for kind, (unit, least, greatest) in ranges.items()
    )
    return (
        f"The machines of each set have {len(further.labels):,} runs of further faults too. "
        f"There the logarithm of a size is uniform, so that small faults are many:\n\n{sizes}"
    )


def evaluate_further(title: str, ranges: Ranges, part: Dictionary, logits: Floats) -> Evaluation:
    bands = {
        kind: (unit, (least * (greatest / least) ** _BANDS).tolist())
        for kind, (unit, least, greatest) in ranges.items()
    }
    said, runs = logits.argmax(axis=1), np.arange(len(logits))
    return evaluate(title, ALL_LABELS, part.labels, said, part.severities, bands, runs=runs)
