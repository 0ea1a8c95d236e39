"""A map for each operating condition of a machine, made as the method's paper makes them.

Each is unsupervised, on the per-unit samples themselves, with the plain Euclidean distance.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.optimize import linear_sum_assignment

from rotortwin.errors import InputError
from rotortwin.models.model import Model
from rotortwin.models.scope import scope_of
from rotortwin.models.som.detector import SIDE, SomDetector, squared_distances
from rotortwin.models.som.learning import NODES, organise
from rotortwin.models.som.training_plan import TrainingPlan, plan_for, whole_if_counted
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.machines import builtin_machines, load_machine
from rotortwin.scenarios.site import LAB
from rotortwin.scoring.labels import kind_of
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.twin.machine import Fault, Floats, Machine, Parameter

SECONDS = 2.0
TOGETHER = "all together"
_POINTS = 2000
_STEPS = (0.5, 0.0, 0.25, 1.0, 0.75)  # of the way through a setting's range
_PAPERS_SEVERITIES = {"voltage_sag": 0.99}
_STAGE = "Making a map of each condition"


def builtin_machine_of(model: Model) -> Machine | None:
    """Return the one that a model was trained on. A model file never chooses a user's file."""
    if (scope := scope_of(model)) is None:
        return None
    machines = map(load_machine, builtin_machines())
    return next((each for each in machines if not scope.departure(each)), None)


def condition_maps(
    model: Model, machine: Machine, seed: int = 0, progress: OnProgress = quiet
) -> dict[str, Floats]:
    """Return each condition's weights, a row per node. The first is the usual condition.

    The second is that again, on another specimen: it shows how far chance alone parts two maps.
    """
    plan, bases = plan_for(machine, LAB), SomDetector(model).bases
    (usual, steady), *others = _conditions(plan, model)
    runs = [(usual, steady, seed), ("another individual", steady, seed + 1)]
    runs += [(name, stages, seed) for name, stages in others]
    points = {}
    for index, (name, stages, specimen) in enumerate(runs):
        progress(_STAGE, index / (len(runs) + 1))
        scenario = staged(machine, stages, f"this {machine.kind} machine", LAB)
        points[name] = play(scenario, Sampling.of(model.spec), specimen).values / bases
    points[TOGETHER] = np.concatenate(list(points.values()))
    maps = {name: _map_of(values, seed) for name, values in points.items()}
    progress(_STAGE, 1)
    return {name: _turned_like(maps[usual], nodes) for name, nodes in maps.items()}


def map_distance(one: Floats, other: Floats) -> float:
    """Return the RMS distance of two maps' nodes, per unit, when they are paired at their best.

    Where a node lies on its map is chance, so that does not count.
    """
    squares = squared_distances(one, other)
    return math.sqrt(squares[linear_sum_assignment(squares)].mean())


def _conditions(plan: TrainingPlan, model: Model) -> Iterator[tuple[str, list[Stage]]]:
    machine = plan.machine
    usual = {each.name: machine.default_settings()[each.name] for each in plan.settings}
    yield "rated load" if usual.get("load") == 1 else "healthy", [Stage(SECONDS, usual)]
    wanted = {"no load": [Stage(SECONDS, usual | {"load": 0.0})]} if usual.get("load") else {}
    movable = [each for each in plan.settings if math.isfinite(each.high - each.low)]
    wanted |= {f"{each.name} steps": _steps(usual, [each]) for each in movable}
    if len(movable) > 1:
        wanted["all steps"] = _steps(usual, movable)
    known = [kind for kind in plan.severities if kind in map(kind_of, model.spec.labels)]
    for kind in known or plan.kinds:
        fault = _fault(plan, kind)
        wanted[fault.label] = [Stage(SECONDS, usual, fault)]
    for name, stages in wanted.items():
        with suppress(InputError):  # a condition that this machine cannot be in
            for stage in stages:
                machine.check(stage.settings, [stage.fault] if stage.fault else [])
            yield name, stages


def _steps(usual: dict[str, float], moved: list[Parameter]) -> list[Stage]:
    """Each setting takes its levels in another order. The load stays within the rated one."""
    stages = []
    for step in range(len(_STEPS)):
        settings = dict(usual)
        for index, each in enumerate(moved):
            high = usual["load"] if each.name == "load" else each.high
            share = _STEPS[step * (index + 1) % len(_STEPS)]
            settings[each.name] = whole_if_counted(each, each.low + share * (high - each.low))
        stages.append(Stage(SECONDS / len(_STEPS), settings))
    return stages


def _fault(plan: TrainingPlan, name: str) -> Fault:
    """In its first place, and in the middle of the sizes that a map is trained on."""
    kind, sides = plan.machine.fault_kind(name), plan.severities[name]
    place = kind.labels[0].partition("/")[2] or None
    if not (kind.severity and sides):
        return Fault(name, place)
    middle = _PAPERS_SEVERITIES.get(name, sum(sides[-1]) / 2)
    return Fault(name, place, whole_if_counted(kind.severity, middle))


def _map_of(points: Floats, seed: int) -> Floats:
    return organise(np.random.default_rng(seed).choice(points, _POINTS), seed)


def _turned_like(first: Floats, nodes: Floats) -> Floats:
    """Of the eight ways to turn and mirror a map, return the one that is most like `first`."""
    grid = nodes.reshape(SIDE, SIDE, -1)
    ways = (np.rot90(each, turns) for each in (grid, grid[::-1]) for turns in range(4))
    return min((each.reshape(NODES, -1) for each in ways), key=lambda w: np.sum((w - first) ** 2))
