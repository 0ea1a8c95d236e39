"""The signature of each fault of a drive, and what its controller makes of the motor's."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rotortwin.twin.drive.drive import SWITCHES
from rotortwin.twin.induction import PERFECT, InductionMotor
from rotortwin.twin.machine import Fault
from tests.twin.drive.references import (
    CLARKE,
    KINDS,
    LINK,
    VOLTAGES,
    line_at,
    motor_of,
    output_frequency,
    sequences,
    settled,
)


def half_waves(run):
    """Return the switches whose half-wave is there."""
    peak = np.abs(run[:, :3]).max()
    sizes = np.column_stack([run[:, :3].max(axis=0), -run[:, :3].min(axis=0)]).ravel()
    return {switch for switch, size in zip(SWITCHES, sizes, strict=True) if size > 0.1 * peak}


def opened(*places):
    return [Fault("open_switch", place) for place in places]


@pytest.mark.parametrize(
    ("kind", "control"), [("induction", "vector"), ("induction", "vf"), ("pmsm", "vector")]
)
@pytest.mark.parametrize("switch", SWITCHES)
def test_an_open_switch_takes_its_half_wave(kind, control, switch):
    run = settled(motor_of(kind, control=control), *opened(switch), load=0.3)
    assert half_waves(run) == set(SWITCHES) - {switch}


def test_two_upper_switches_take_the_third_lines_lower_half_wave_too():
    run = settled(motor_of("pmsm"), *opened("a_high", "b_high"), load=0.3)
    assert half_waves(run) == {"a_low", "b_low", "c_high"}


def test_with_all_switches_open_the_diodes_conduct_only_above_the_links_voltage():
    motor = motor_of("pmsm", inertia=1e3)
    plate = motor.nameplate
    at_the_link = 560 / (math.sqrt(3) * motor.circuit.magnet_flux * plate.pole_pairs * plate.speed)
    for share in (0.9, 1.15):
        twin = motor.start(0, {"speed": share * at_the_link, "load": 0.0})
        for fault in opened(*SWITCHES):
            twin.inject(fault)
        run = twin.advance(2000)[-2000:]
        assert np.abs(run[:, 5] - run[:, 6]).max() == approx(share * 560, rel=0.03)
        assert run[:, LINK].mean() == approx(max(share, 1) * 560, rel=0.03)
        assert (np.abs(run[:, :3]).max() > 0.01) == (share > 1)


@pytest.mark.parametrize("lost", [0.2, 0.5])
def test_an_aged_capacitor_raises_the_ripple_as_its_filter_says(lost):
    """The choke conducts all the time, so the bridge's 300 Hz is 2/35 of its mean."""
    motor = motor_of("induction")
    new = motor.start(0)._drive_state
    run = settled(motor, Fault("dc_link_capacitor", None, lost), speed=1.0, load=1.2)
    s = 2j * math.pi * 300
    capacitor = (1 + 5 * lost) * new["series_resistance"] + 1 / (
        s * (1 - lost) * new["capacitance"]
    )
    passed = capacitor / (capacitor + new["feed_resistance"] + s * new["choke"])
    assert abs(line_at(run[:, LINK], 300)) * 2 == approx(
        2 / 35 * 3 / math.pi * 560 * abs(passed), rel=0.15
    )


@pytest.mark.parametrize("phase", "abc")
@pytest.mark.parametrize("error", [-0.2, 0.2])
def test_the_controller_balances_what_a_wrong_sensor_reads(phase, error):
    motor, line = motor_of("pmsm", inertia=10.0, speed_loop=0.5, dead_time=0), "abc".index(phase)
    run = settled(motor, Fault("current_sensor", phase, error))
    positive, negative = sequences(run[:, :3], output_frequency(run))
    # The reading has error / 3 of each sequence in the other, and its negative one is held at zero.
    expected = -error / (3 + error) * np.exp(4j * np.pi / 3 * line)
    assert negative / positive.conjugate() == approx(expected, abs=0.015)


@pytest.mark.parametrize("kind", KINDS)
def test_an_unbalanced_supply_shows_in_the_link_and_not_in_the_motor(kind):
    healthy, run = settled(motor_of(kind)), settled(motor_of(kind), Fault("voltage_sag", "a", 0.3))
    assert abs(line_at(run[:, LINK], 100)) > 5 > 100 * abs(line_at(healthy[:, LINK], 100))
    assert run[:, :3].std() == approx(healthy[:, :3].std(), rel=0.005)


def test_vector_control_moves_a_short_from_the_currents_to_the_voltages():
    def unbalances(motor):
        settings = {"speed": 0.8} if motor.drive else {}
        twin = motor.start(0, {"load": 0.7, **settings})
        twin.inject(Fault("winding_short", "a", 0.1))
        run = twin.advance(2000)[10_000:]
        pairs = (sequences(x, output_frequency(run)) for x in (run[:, :3], run[:, VOLTAGES]))
        return [abs(negative / positive) for positive, negative in pairs]

    vector = motor_of("induction")
    on_mains = unbalances(InductionMotor(vector.nameplate, imperfections=PERFECT))
    by_frequency, by_vector = unbalances(motor_of("induction", control="vf")), unbalances(vector)
    assert 0.002 < by_vector[0] < by_frequency[0] / 2 < on_mains[0]
    assert by_vector[1] > 0.02 > 100 * on_mains[1]


def test_broken_bars_keep_their_line_at_twice_the_slip():
    motor = motor_of("induction")
    healthy, run = (
        settled(motor, *faults, load=1.0, steps=4000)
        for faults in ([], [Fault("broken_bar", None, 3)])
    )
    frequency = output_frequency(run)
    slip = frequency - 2 * run[:, 3].mean() / math.tau
    sizes = [abs(line_at(x[:, VOLTAGES] @ CLARKE, frequency - 2 * slip)) for x in (run, healthy)]
    assert sizes[0] > 20 * sizes[1]


@pytest.mark.parametrize(
    ("kind", "control"), [("induction", "vector"), ("induction", "vf"), ("pmsm", "vector")]
)
def test_after_the_worst_of_any_fault_the_drive_comes_back_to_its_speed(kind, control):
    motor = motor_of(kind, control=control, ramp=0.5)
    for each in (kind for kind in motor.faults if not kind.for_vibration):
        fault = Fault(each.name, next(iter(each.places), None))
        twin = motor.start(0, {"speed": 0.4, "load": 0.3})
        twin.inject(replace(fault, severity=each.severity and each.severity.high))
        assert np.isfinite(twin.advance(700)).all()
        twin.clear(fault.label)
        speed = twin.advance(2000)[-1, 3] / motor.nameplate.speed
        assert speed == approx(0.4, abs=0.01) and twin.has_run_up(), fault.label
