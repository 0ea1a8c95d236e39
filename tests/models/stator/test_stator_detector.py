import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.stages import Stage, staged
from rotortwin.models.stator.detector import LABELS
from rotortwin.models.stator.training import SAMPLING
from rotortwin.models.windows import play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.player import Player
from rotortwin.twin.induction import InductionMotor, Nameplate
from rotortwin.twin.machine import Fault

MODEL = load_model("stator")
VERDICTS = (*LABELS, "unknown")
STAR, DELTA = load_machine("induction-2.2kw"), load_machine("induction-1.1kw")
SIXTY_HERTZ = InductionMotor(Nameplate(3730, 460, 6.5, 1750 * math.tau / 60, 60, 0.81))


@cache
def shorts(motor, load=1.0, turns=0.2, commissioned_at=None):
    first = load if commissioned_at is None else commissioned_at
    stages = [Stage(1.0, {"load": first}, commission=True), Stage(0.4), Stage(1.0, {"load": load})]
    stages += [Stage(0.7, fault=Fault("winding_short", place, turns)) for place in "abc"]
    return play(staged(motor, stages), SAMPLING, seed=3, settle=0.2)


def judge(references, windows, model=MODEL):
    detector = make_detector(model)
    for window in references:
        detector.commission(window)
    return [detector.judge(window) for window in windows]


def labels(references, windows, model=MODEL):
    return tuple(VERDICTS[verdict.label] for verdict in judge(references, windows, model))


@pytest.mark.parametrize("load", [0.0, 1.0])
@pytest.mark.parametrize("motor", [STAR, DELTA, SIXTY_HERTZ], ids=["star", "delta", "60 Hz"])
def test_each_shorted_winding_is_named(motor, load):
    played = shorts(motor, load)
    assert set(played.labels) == set(LABELS)
    assert labels(played.references, played.windows) == played.labels


@pytest.mark.parametrize(("first", "load"), [(1.0, 0.0), (0.0, 1.2), (1.0, 0.5)])
def test_a_load_that_commissioning_never_saw_is_judged_too(first, load):
    played = shorts(DELTA, load, 0.2, commissioned_at=first)
    assert labels(played.references, played.windows) == played.labels


@pytest.mark.parametrize("turns", [0.1, 0.2, 0.3])
def test_the_severity_is_the_share_of_turns_on_another_motor(turns):
    played = shorts(DELTA, turns=turns)
    estimates = [each.severity for each in judge(played.references, played.windows) if each.label]
    assert estimates == approx([turns] * 6, rel=0.2)


def test_with_no_commissioning_a_large_short_is_named_with_no_severity():
    played = shorts(STAR, turns=0.25)
    assert labels([], played.windows) == played.labels
    assert {verdict.severity for verdict in judge([], played.windows)} == {None}


def test_the_verdicts_are_the_same_in_any_unit():
    played = shorts(STAR)
    assert labels(played.references * 3e4 + 512, played.windows * 3e4 + 512) == played.labels


@pytest.mark.parametrize(
    ("motor", "connection", "swap"), [(STAR, "either", "acb"), (DELTA, "delta", "cba")]
)
def test_the_reversed_phase_order_names_the_winding_by_its_lines(motor, connection, swap):
    # With lines b and c swapped, a delta's winding from a to b lies between a and c: it is c.
    spec = MODEL.spec.model_copy(update={"preprocessing": {"connection": connection}})
    played, order = shorts(motor), [0, 2, 1]
    renamed = dict(zip(LABELS, ["healthy", *(f"winding_short/{x}" for x in swap)], strict=True))
    said = labels(
        played.references[..., order], played.windows[..., order], replace(MODEL, spec=spec)
    )
    assert said == tuple(renamed[label] for label in played.labels)


def test_a_motor_that_is_switched_off_raises_no_alarm_at_any_instant():
    played = shorts(DELTA)
    hum = 0.02 * np.outer(np.sin(math.tau * 0.05 * np.arange(600)), [1, 0, 0.3])
    stopping = np.concatenate([played.values[500:1100], hum])
    windows = [stopping[start : start + 400] for start in range(200, 800, 3)]
    verdicts = judge(played.references, windows)
    assert {VERDICTS[verdict.label] for verdict in verdicts} == {"healthy", "unknown"}
    assert VERDICTS[verdicts[-1].label] == "unknown"


@pytest.mark.parametrize("motor", [STAR, DELTA])
def test_a_start_from_standstill_raises_no_alarm_at_any_instant(motor):
    scenario = replace(staged(motor, [Stage(1.0, {"load": 1.0})]), standstill=True)
    start = Player(scenario, 3).twin.advance(1000)[::10, :3]
    starting = np.concatenate([np.zeros((400, 3)), start])
    windows = [starting[first : first + 400] for first in range(0, 1000, 3)]
    assert set(labels(shorts(motor).references, windows)) == {"healthy", "unknown"}


@pytest.mark.parametrize(
    "fault",
    [
        Fault("broken_bar", None, 2),
        Fault("eccentricity", None, 0.4),
        Fault("overload", None, 1.5),
        Fault("undervoltage", None, 0.1),
    ],
    ids=lambda fault: fault.kind,
)
def test_a_fault_that_leaves_the_lines_balanced_is_no_short(fault):
    stages = [Stage(1.0, {"load": 1.0}, commission=True), Stage(1.5, fault=fault)]
    played = play(staged(DELTA, stages), SAMPLING, settle=0.0)
    assert set(labels(played.references, played.windows)) == {"healthy"}


def test_a_damaged_model_is_refused():
    arrays = {**MODEL.arrays, "severity.turns": np.zeros(2, np.float32)}
    for model in (
        replace(MODEL, arrays=arrays),
        replace(MODEL, spec=MODEL.spec.model_copy(update={"window": 200})),
        replace(MODEL, spec=MODEL.spec.model_copy(update={"preprocessing": {}})),
    ):
        with pytest.raises(InputError, match="damaged"):
            make_detector(model)
