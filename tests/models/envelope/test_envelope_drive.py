"""The shipped model on the built-in drives, from 30 to 100 % speed."""

import pytest

from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.envelope.detector import SAMPLING
from rotortwin.models.scope import scope_of
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import play
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.machine import Fault

MODEL = load_model("envelope")
BOTH_DRIVES = pytest.mark.parametrize("name", ["drive-2.2kw", "pmsm-2.2kw"])


def said(name, stages):
    values = play(staged(load_machine(name), stages), SAMPLING, seed=1).values
    detector, size = make_detector(MODEL), SAMPLING.window
    starts = range(0, len(values) - size + 1, SAMPLING.period)
    return [detector.labels[detector.judge(values[at : at + size]).label] for at in starts]


@BOTH_DRIVES
def test_its_bearing_is_that_of_the_built_in_drives(name):
    assert scope_of(MODEL).departure(load_machine(name)) is None


@BOTH_DRIVES
def test_ramps_a_stop_and_a_restart_raise_no_alarm_and_only_the_stop_is_unknown(name):
    stages = [Stage(2, {"speed": 1.0}), Stage(4, {"speed": 0.3}), Stage(3, {"speed": 0.65})]
    stages += [Stage(3, {"running": 0}), Stage(4, {"running": 1})]
    labels = said(name, stages)
    assert set(labels[:17]) == set(labels[-3:]) == {"healthy"}
    assert set(labels) == {"healthy", "unknown"}


def down_a_ramp(name, spall):
    return set(said(name, [Stage(1.5, fault=spall), Stage(4, {"speed": 0.5}, spall)]))


@BOTH_DRIVES
def test_it_names_an_outer_spall_all_the_way_down_a_ramp_to_half_speed(name):
    assert down_a_ramp(name, Fault("bearing", "outer", 2e-3)) == {"bearing/outer"}


@BOTH_DRIVES
def test_an_inner_spall_may_fade_at_some_speeds_but_is_found_and_never_misnamed(name):
    assert down_a_ramp(name, Fault("bearing", "inner", 2e-3)) - {"healthy"} == {"bearing/inner"}
