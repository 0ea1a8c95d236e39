"""The twin against another simulator, against measured motors, and against its own energy."""

import cmath
import math

import numpy as np
import pytest

from rotortwin.twin.induction import Imperfections
from tests.twin.induction import references as validation

FAULTS = [pytest.param([fault], id=fault.label) for fault in validation.EVERY_FAULT]
FAULTS += [pytest.param([], id="healthy"), pytest.param(validation.EVERY_FAULT[:7], id="seven")]


def test_the_fundamental_wave_follows_motulator_through_a_start_and_a_load_step():
    currents, speed = validation.motulator_errors(space_harmonics=False)
    assert currents < 0.01
    assert speed < 0.002


def test_space_harmonics_leave_the_motor_with_the_circuit_it_was_given():
    currents, speed = validation.motulator_errors(space_harmonics=True)
    assert currents < 0.01
    assert speed < 0.002


def test_saturation_follows_motulator_at_115_and_85_percent_of_the_voltage():
    errors = validation.saturated_errors()
    assert errors.pop("start") < 0.1 and max(errors.values()) < 0.04
    assert validation.saturated_errors(saturation=0)["idle"] > 0.2


@pytest.mark.parametrize("connection", ["star", "delta"])
@pytest.mark.parametrize("faults", FAULTS)
def test_power_balances(connection, faults):
    motor = validation.bench_motor(connection, imperfections=Imperfections())
    assert validation.power_error(motor, *faults) < 0.005


@pytest.mark.parametrize("connection", ["star", "delta"])
@pytest.mark.parametrize("faults", FAULTS)
def test_half_the_step_hardly_moves_the_currents(connection, faults):
    assert max(validation.step_error(connection, *faults)) < 0.005


@pytest.mark.parametrize("torque", validation.MEASURED_SIDEBANDS)
def test_broken_bars_give_the_measured_sidebands(torque):
    _, levels = validation.sidebands(0.004, torque)
    misses = levels - validation.MEASURED_SIDEBANDS[torque][2:]
    assert np.abs(misses).max() < 6
    assert np.abs(misses - misses[0]).max() < 4


@pytest.mark.parametrize("phase", "abc")
def test_shorts_give_the_measured_negative_sequence(phase):
    sizes = []
    for share in validation.MEASURED_SHORTS:
        twin, _ = validation.simulated_short(share, phase, validation.fitted_resistance())
        miss = twin / validation.measured_short(share, phase)
        assert abs(math.degrees(cmath.phase(miss))) < 25
        assert 1 / 2.5 < abs(miss) < 2.5
        sizes.append(abs(twin))
    assert np.all(np.diff(sizes) > 0)
