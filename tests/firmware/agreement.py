"""Puts the same windows to a model's C and to its Python, and compares their verdicts."""

import math
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rotortwin.boards.builtin import ModelBoard
from rotortwin.firmware.build import board_command
from rotortwin.hil.link.messages import Decoder, Samples, Start, VerdictMessage
from rotortwin.models.amb import dictionary
from rotortwin.models.amb.further_faults import further_ranges, plan_further_runs
from rotortwin.models.catalogue import find_model, load_model, make_detector
from rotortwin.models.envelope.examples import TrainingMotors
from rotortwin.models.inverter.evaluation import at_verdicts
from rotortwin.models.inverter.examples import TrainingDrives
from rotortwin.models.motors import draw_motor, motors_of
from rotortwin.models.power.plans import to_test_on
from rotortwin.models.som.training_plan import plan_for
from rotortwin.models.spectral import plans
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import LabelledRun, Sampling, play
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.site import PLANT
from rotortwin.twin.machine import Fault

MACHINES = {
    "som": "induction-1.1kw",
    "som-dc": "dc-motor",
    "power": "induction-1.1kw",
    "spectral": "induction-1.1kw",
    "stator": "induction-1.1kw",
    "envelope": "induction-1.1kw",
    "inverter": "drive-2.2kw",
    "amb": "amb-compressor",
}
SEED = 4242  # no shipped model was trained with it
ROWS = 7  # to a frame: the link library takes as many of 16 channels


class Inputs(NamedTuple):
    stream: bytes
    truth: dict[tuple[int, int], str]
    """By session and first sample."""


def som_runs(machine, spec, size) -> Iterator[LabelledRun]:
    plan = replace(plan_for(machine), runs=size)
    return (plan.simulate(Sampling.of(spec), run) for run in plan.draw_runs(SEED)[0])


def long_runs(machine, spec, size) -> Iterator[LabelledRun]:
    """Long runs of several faults each, until every class has been in a quarter of `size`."""
    wanted = dict.fromkeys(spec.labels[1:], math.ceil(size / 4))
    random = np.random.default_rng(SEED)
    while max(wanted.values()) > 0:
        if spec.method == "power":
            scenario = to_test_on(draw_motor(motors_of(250, 11e3, 8), None, random), PLANT, random)
        else:
            scenario = plans.plan(plans.variant(machine, PLANT, random), PLANT, random)
        labels = {episode.label for episode in truth_of_seed(scenario, 0).episodes}
        if any(wanted[label] > 0 for label in labels):
            wanted = {label: count - (label in labels) for label, count in wanted.items()}
            yield play(scenario, Sampling.of(spec), int(random.integers(2**31)), plans.SETTLE)


def stator_runs(machine, spec, size) -> Iterator[LabelledRun]:
    random = np.random.default_rng(SEED)
    for index in range(3 * size):
        loads = [{"load": load} for load in random.uniform(0, 1.1, 3)]
        short = Fault("winding_short", "abc"[index % 3], 10 ** random.uniform(-1.7, -0.5))
        stages = [Stage(0.7, load, commission=True) for load in loads[: random.integers(3)]]
        stages += [Stage(1.2, loads[random.integers(3)]), Stage(1.5, fault=short)]
        yield play(staged(machine, stages), Sampling.of(spec), SEED + index, settle=0.1)


def envelope_runs(machine, spec, size) -> Iterator[LabelledRun]:
    """Any fault but a spall counts as healthy."""
    for index in range(4 * size):
        run = TrainingMotors(None, seed=SEED).play(index, True)
        labels = (label if label in spec.labels else "healthy" for label in run.labels)
        yield replace(run, labels=tuple(labels))


def inverter_runs(machine, spec, size) -> Iterator[LabelledRun]:
    """A window of two open switches has no one label, nor has one of a drive that is off."""
    for index in range(4 * size):
        run = TrainingDrives(None, seed=SEED).play(index, True)
        _, is_open, is_off, _ = at_verdicts(run)
        kept = np.flatnonzero((is_open.sum(axis=1) < 2) & ~is_off)
        labels = tuple(spec.labels[row @ np.arange(1, 7)] for row in is_open[kept])
        none = np.zeros(0, int)
        yield LabelledRun("", run.currents, spec.window, kept * spec.period, labels, none, none)


def amb_runs(machine, spec, size) -> Iterator[LabelledRun]:
    """Every other run is commissioned first."""
    zero = np.zeros(1, int)
    runs = dictionary.plan_runs(machine, 4 * size, SEED, varied=True)
    runs += plan_further_runs(machine, further_ranges(machine), 4 * size, SEED, varied=True)
    for index, run in enumerate(runs):
        days = [dictionary.commissioning_of(machine, run, True), run][1 - index % 2 :]
        values = np.vstack([dictionary.measure(machine, spec, *day.state)[0] for day in days])
        start, label = zero + len(values) - spec.window, (spec.labels[run.label],)
        yield LabelledRun("", values, spec.window, start, label, zero, zero[: index % 2])


RUNS = {
    "som": som_runs,
    "power": long_runs,
    "spectral": long_runs,
    "stator": stator_runs,
    "envelope": envelope_runs,
    "inverter": inverter_runs,
    "amb": amb_runs,
}


def session(number, spec, full_scales, values, commissioning) -> bytes:
    """Return a START and the frames of `values`. `commissioning` has a flag for each sample."""
    resolution = np.array(full_scales, np.float32).astype(float) / 2 ** (spec.bits - 1)
    counts = np.rint(values / resolution).clip(-(2**15), 2**15 - 1).astype("<i2")
    cuts = sorted({*range(0, len(counts), ROWS), *(1 + np.flatnonzero(np.diff(commissioning)))})
    frames = [
        Samples(int(first), bool(commissioning[first]), counts[first:end].tobytes())
        for first, end in zip(cuts, [*cuts[1:], len(counts)], strict=True)
    ]
    return b"".join(each.encode() for each in [Start(number, spec.window, full_scales), *frames])


def make_inputs(name: str, size: int) -> Inputs:
    spec, machine = load_model(name).spec, load_machine(MACHINES[name])
    sessions, truth = [], {}
    for number, run in enumerate(RUNS[spec.method](machine, spec, size)):
        peaks = np.abs(run.values).max(axis=0).tolist()
        # A variant of the motor has another range, which the run does not tell.
        full_scales = tuple(
            each.full_scale or 2 * peak for each, peak in zip(spec.inputs, peaks, strict=True)
        )
        commissioning = np.zeros(len(run.values), bool)
        for start in run.reference_starts:
            commissioning[start : start + spec.window] = True
        sessions.append(session(number, spec, full_scales, run.values, commissioning))
        truth |= {(number, int(s)): label for s, label in zip(run.starts, run.labels, strict=True)}
    return Inputs(b"".join(sessions), truth)


def verdicts_in(replies: bytes) -> dict[tuple[int, int], VerdictMessage]:
    found, number = {}, None
    for message in Decoder().messages(replies):
        number = getattr(message, "session", number)
        if isinstance(message, VerdictMessage):
            found[number, message.first] = message
    return found


def python_verdicts(model, stream: bytes):
    return verdicts_in(b"".join(ModelBoard(model, "python").feed(stream)))


class Comparison(NamedTuple):
    windows: int
    same: int
    classes: set[str]
    python_accuracy: float
    c_accuracy: float


def compare(name: str, size: int, board: str = "native") -> Comparison:
    model, inputs = load_model(name), make_inputs(name, size)
    command = board_command(board, find_model(name))
    replies = subprocess.run(command, input=inputs.stream, capture_output=True, check=True).stdout
    python, c = python_verdicts(model, inputs.stream), verdicts_in(replies)
    assert python.keys() == c.keys()

    labels = make_detector(model).labels

    def accuracy(verdicts):
        said = {window: labels[verdicts[window].label] for window in inputs.truth}
        return np.mean([said[window] == label for window, label in inputs.truth.items()])

    same = sum(python[window].label == c[window].label for window in python)
    return Comparison(len(python), same, set(inputs.truth.values()), accuracy(python), accuracy(c))
