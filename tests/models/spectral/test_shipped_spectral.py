from dataclasses import replace

import numpy as np
import pytest

from rotortwin.errors import InputError
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.files import write_model
from rotortwin.models.spectral.plans import CATALOGUE
from rotortwin.models.stages import Stage
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.scenario_file import builtin_scenarios, load_scenario
from rotortwin.twin.induction import PERFECT, InductionMotor, Nameplate
from rotortwin.twin.machine import Fault
from tests.firmware.variants import random_network
from tests.models.spectral.currents import labels_between, verdicts
from tests.shipped import model_for

COMMISSION = Stage(2, commission=True)
STEPS = [Stage(1.13, {"load": load}) for load in (0.97, 0.6, 1.2, 0, 1, 0.3, 0.8)]


@pytest.mark.parametrize("first", [COMMISSION, Stage(2)], ids=["commissioned", "not commissioned"])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_load_steps_away_from_the_reference_raise_no_alarm(first, seed):
    assert labels_between(verdicts([first, *STEPS], seed=seed), 0, 99) == {"healthy"}


def test_a_perfect_motors_load_steps_raise_no_alarm():
    motor = InductionMotor(Nameplate(2200, 400, 4.4, 153.4, 50, 0.83), imperfections=PERFECT)
    assert labels_between(verdicts([COMMISSION, *STEPS], motor), 0, 99) == {"healthy"}


def test_with_no_commissioning_the_first_healthy_seconds_are_the_reference():
    said = verdicts([Stage(2), Stage(3, fault=Fault("eccentricity", None, 0.35))])
    assert labels_between(said, 3.4, 5) == {"eccentricity"}


@pytest.mark.parametrize("fault", [Fault("open_phase", "b"), Fault("broken_bar", None, 3)])
def test_a_plain_fault_from_the_start_is_not_adopted_as_healthy(fault):
    said = verdicts([Stage(5, {"load": 0.7}, fault)])
    assert labels_between(said, 1.6, 5) == {fault.label}


def test_a_60_hz_motor_needs_no_other_model():
    motor = InductionMotor(Nameplate(2200, 460, 3.9, 184.3, 60, 0.82))
    said = verdicts([COMMISSION, Stage(2), Stage(3, fault=Fault("broken_bar", None, 1))], motor)
    assert labels_between(said, 2, 4) == {"healthy"}
    assert labels_between(said, 5.4, 7) == {"broken_bar"}


def test_with_two_sensors_swapped_the_place_is_that_of_the_channel():
    stages = [COMMISSION, Stage(3, fault=Fault("winding_short", "b", 0.15))]
    said = verdicts(stages, change=lambda window: window[:, [0, 2, 1]])
    assert labels_between(said, 3.4, 5) == {"winding_short/c"}


def test_a_motor_that_is_off_is_unknown():
    detector = make_detector(load_model("spectral"))
    assert detector.labels[detector.judge(np.zeros((4000, 3))).label] == "unknown"


def test_the_file_holds_only_the_boards_network():
    model = load_model("spectral")
    assert model.arrays.keys() == make_detector(model).network.to_arrays().keys()


def test_a_file_that_also_holds_an_ensemble_gives_the_same_verdicts(tmp_path):
    """Release 0.1.0 saved each member as `ensemble.N`, in half precision."""
    model, path = load_model("spectral"), tmp_path / "old.safetensors"
    inputs, *_, outputs = make_detector(model).network.sizes
    ensemble = {
        name.replace("dense", f"ensemble.{index}"): array.astype(np.float16)
        for name, array in random_network(inputs, 200, 100, 50, outputs).items()
        for index in range(2)
    }
    write_model(replace(model, arrays=model.arrays | ensemble), path)
    stages = [COMMISSION, Stage(1), Stage(2, fault=Fault("broken_bar", None, 2))]
    said = verdicts(stages, model=path)
    assert said == verdicts(stages)
    assert labels_between(said, 2, 5) == {"healthy", "broken_bar"}


def test_the_motor_of_its_scenarios_is_not_among_those_that_it_is_trained_on():
    names = [name for name in builtin_scenarios() if model_for(name) == "spectral"]
    tested = {load_scenario(name).machine.nameplate for name in names}
    assert tested and not tested & {load_machine(name).nameplate for name in CATALOGUE}


@pytest.mark.parametrize("damage", [{"orders": 5}, {"votes": 0}, {"cycles": "many"}])
def test_a_damaged_model_is_refused(damage):
    model = load_model("spectral")
    spec = model.spec.model_copy(update={"preprocessing": {**model.spec.preprocessing, **damage}})
    with pytest.raises(InputError, match="damaged"):
        make_detector(replace(model, spec=spec))
