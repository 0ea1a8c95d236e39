import numpy as np
import pytest

from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.som.plots import plane_correlations
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.machine import Fault

MACHINES = {"som": "induction-1.1kw", "som-dc": "dc-motor"}


def verdicts(name, stages, seed):
    model = load_model(name)
    scenario = staged(load_machine(MACHINES[name]), stages)
    windows = play(scenario, Sampling.of(model.spec), seed, settle=0.25).windows
    detector = make_detector(model)
    return [model.spec.labels[detector.judge(window).label] for window in windows]


@pytest.mark.parametrize("name", MACHINES)
def test_no_load_rated_load_and_the_greatest_steps_are_healthy(name):
    stages = [Stage(0.43, {"load": load}) for load in (0.0, 1.0, 0.0, 1.2, 0.0)]
    assert {said for seed in range(10) for said in verdicts(name, stages, seed)} == {"healthy"}


@pytest.mark.parametrize("line", "abc")
def test_a_line_that_sags_by_99_percent_is_named(line):
    stages = [Stage(0.1), Stage(0.8, fault=Fault("voltage_sag", line, 0.99))]
    assert set(verdicts("som", stages, seed=5)) == {f"voltage_sag/{line}"}


@pytest.mark.parametrize("name", MACHINES)
def test_dead_sensors_are_a_fault_with_no_name(name):
    model = load_model(name)
    silence = np.zeros((model.spec.window, len(model.spec.inputs)))
    assert model.spec.labels[make_detector(model).judge(silence).label] == "fault"


def test_current_goes_with_torque_and_voltage_with_speed():
    current, voltage, speed, torque = range(4)
    correlations = plane_correlations(load_model("som-dc"))
    np.fill_diagonal(correlations, 0)
    assert np.abs(correlations).argmax(axis=1).tolist() == [torque, speed, voltage, current]
    assert correlations[current, torque] > 0.9
    assert correlations[voltage, speed] > 0.7
