"""The drive against another simulator, against a measured drive, and against its own energy."""

import numpy as np
import pytest
from pytest import approx

from tests import open_switch
from tests.twin.drive.references import (
    KINDS,
    POINTS,
    closed_loop,
    each_fault,
    fed_error,
    motor_of,
    power_errors,
)


def test_on_the_same_voltages_the_pmsm_has_motulators_currents():
    assert fed_error() < 0.01


# The two weaken a PMSM's field by different rules: see docs/evidence/drives.md.
@pytest.mark.parametrize(
    ("kind", "speed", "load"),
    [(kind, *point) for kind in KINDS for point in POINTS if kind != "pmsm" or point[0] <= 1],
)
def test_in_closed_loop_current_and_link_are_motulators(kind, speed, load):
    (current, link, _), (peer_current, peer_link, _) = closed_loop(kind, speed, load)
    assert current == approx(peer_current, rel=0.02)
    assert link == approx(peer_link, rel=0.015)  # its choke has no resistance


def test_a_weakened_pmsm_takes_the_least_current_that_its_voltage_allows():
    motor, ((current, link, _), _) = motor_of("pmsm"), closed_loop("pmsm", 1.4, 0.5)
    c, speed = motor.circuit, 1.4 * motor.nameplate.speed
    torque, d = 0.5 * motor.nameplate.torque + motor.friction * speed, np.linspace(0, -6, 6000)
    q = torque / 4.5 / (c.magnet_flux + (c.d_inductance - c.q_inductance) * d)
    flux = c.magnet_flux + c.d_inductance * d + 1j * c.q_inductance * q
    fits = np.abs(c.resistance * (d + 1j * q) + 3j * speed * flux) < 0.97 * link / np.sqrt(3)
    assert current == approx(np.hypot(d, q)[fits].min() / np.sqrt(2), rel=0.005)


@pytest.mark.parametrize(
    ("kind", "control"), [("induction", "vector"), ("induction", "vf"), ("pmsm", "vector")]
)
def test_power_balances_under_every_fault(kind, control):
    motor = motor_of(kind, control=control)
    errors = {}
    for faults in each_fault(motor):
        errors["+".join(fault.label for fault in faults)] = max(power_errors(motor, *faults))
    assert max(errors.values()) < 0.005, errors


@pytest.mark.skipif(not open_switch.folder(), reason=open_switch.MISSING)
@pytest.mark.parametrize(
    ("name", "lost"), [("e11", [{"b+"}, {"b+", "c-"}]), ("e15", [{"b+", "b-"}])]
)
def test_open_switches_take_the_measured_half_waves(name, lost):
    pair = open_switch.beside_the_twin(name)
    assert [pair.lost(stage) for stage in pair.stages()] == [[each, each] for each in lost]
    assert max(map(pair.error, pair.stages())) < 0.25
