"""Each fault shows its textbook signature, and grows with its severity."""

import cmath
import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.twin.induction import PERFECT, Imperfections, InductionMotor, operating_point
from rotortwin.twin.machine import Fault
from tests.twin.induction.references import bench_motor, level, line, sequences, settled

MOTOR = bench_motor()
STAR = bench_motor("star")
PLATE = MOTOR.nameplate
PEAK_VOLTAGE = 400 * math.sqrt(2 / 3)


def turns_per_second(run):
    return run[:, 3].mean() / math.tau


def slip_of(run):
    return 1 - turns_per_second(run) / 25


def peak_frequency(signal, low, high):
    spectrum = np.abs(np.fft.rfft(signal * np.blackman(len(signal)), 100 * InductionMotor.rate))
    return low + spectrum[round(100 * low) : round(100 * high)].argmax() / 100


def unbalance(run):
    positive, negative = sequences(run[:, :3], 50)
    return negative / positive


def degrees(phasor):
    return math.degrees(cmath.phase(phasor))


def rises(values):
    return bool(np.all(np.diff(values) > 0))


def test_a_perfect_motor_is_balanced_and_has_its_slot_harmonic():
    run = settled(MOTOR)
    assert abs(unbalance(run)) < 1e-6
    assert peak_frequency(run[:, 0], 400, 1000) == approx(28 * turns_per_second(run) - 50, abs=0.1)


def test_a_broken_bar_raises_sidebands_at_twice_the_slip_frequency():
    run = settled(MOTOR, Fault("broken_bar", None, 1), steps=4000)
    assert peak_frequency(run[:, 0], 40, 48.5) == approx((1 - 2 * slip_of(run)) * 50, abs=0.05)
    assert peak_frequency(run[:, 0], 51.5, 60) == approx((1 + 2 * slip_of(run)) * 50, abs=0.05)


def test_at_constant_speed_the_sideband_is_about_the_share_of_broken_bars():
    flywheel, levels = bench_motor(inertia=1.0), []
    for bars in (1, 2, 3):
        run = settled(flywheel, Fault("broken_bar", None, bars), steps=3000)
        levels.append(level(run[:, 0], (1 - 2 * slip_of(run)) * 50, 50))
        # The rule is for the load current, of which a motor like this draws about 0.7.
        assert levels[-1] == approx(20 * math.log10(0.7 * bars / 28), abs=3)
    assert rises(levels)


def test_mixed_eccentricity_raises_lines_at_the_rotor_frequency_as_its_square():
    levels = []
    for share in (0.2, 0.4):
        run = settled(MOTOR, Fault("eccentricity", None, share), steps=2000)
        turning = turns_per_second(run)
        assert peak_frequency(run[:, 0], 10, 45) == approx(50 - turning, abs=0.1)
        assert peak_frequency(run[:, 0], 55, 95) == approx(50 + turning, abs=0.1)
        levels.append(level(run[:, 0], 50 - turning, 50))
    assert levels[1] - levels[0] == approx(40 * math.log10(2), abs=1.5)


@pytest.mark.parametrize("part", ["static", "dynamic"])
def test_one_kind_of_eccentricity_shows_only_through_the_residue_of_the_other(part):
    def sideband(motor, share):
        run = settled(motor, Fault("eccentricity", options={part: share}), steps=2000)
        return level(run[:, 0], 50 - turns_per_second(run), 50)

    assert sideband(MOTOR, 0.4) < -90
    real = bench_motor(imperfections=replace(PERFECT, eccentricity=0.1))
    assert sideband(real, 0.4) > -55
    # The line goes with the product of the two, while both are small.
    assert sideband(real, 0.24) - sideband(real, 0.12) == approx(20 * math.log10(2), abs=1.5)


@pytest.mark.parametrize("motor", [MOTOR, STAR], ids=["delta", "star"])
@pytest.mark.parametrize(
    ("kind", "places", "severities"),
    [
        ("winding_short", ("a", "b", "c"), (0.01, 0.03, 0.1)),
        ("phase_short", ("ab", "bc", "ca"), (0.01, 0.03, 0.1)),
        ("high_resistance", ("a", "b", "c"), (0.1, 0.5, 2.0)),
        ("voltage_sag", ("a", "b", "c"), (0.05, 0.1, 0.2)),
    ],
)
def test_a_fault_of_one_phase_draws_a_negative_sequence_that_points_to_it(
    motor, kind, places, severities
):
    sizes = [abs(unbalance(settled(motor, Fault(kind, places[0], s)))) for s in severities]
    assert sizes[0] > 1e-3
    assert rises(sizes)
    a, b, c = (unbalance(settled(motor, Fault(kind, place, severities[1]))) for place in places)
    assert degrees(b / a) == approx(120, abs=0.5)
    assert degrees(c / a) == approx(-120, abs=0.5)


def test_a_resistive_short_draws_what_an_autotransformer_would():
    share, ohms = 0.25, 500.0  # a whole pole, whose voltage is in phase with the winding's
    run = settled(STAR, Fault("winding_short", "a", share, {"resistance": ohms}))
    _, negative = sequences(run[:, :3], 50)
    assert abs(negative) == approx(share**2 * PEAK_VOLTAGE / ohms / 3, rel=0.05)


def test_a_resistive_short_between_phases_sees_its_share_of_the_line_voltage():
    share, ohms = 0.25, 500.0  # a whole pole, whose voltage is in phase with the winding's
    run = settled(STAR, Fault("phase_short", "ab", share, {"resistance": ohms}))
    _, negative = sequences(run[:, :3], 50)
    assert abs(negative) == approx(share**2 * PEAK_VOLTAGE / ohms, rel=0.05)


def test_in_delta_winding_a_lies_between_lines_a_and_b():
    fault = Fault("winding_short", "a", 0.25, {"resistance": 1500.0})
    extra = np.abs(line(settled(MOTOR, fault)[:, :3], 50) - line(settled(MOTOR)[:, :3], 50))
    assert extra[0] == approx(extra[1], rel=0.05)
    assert extra[2] < 0.05 * extra[0]


def test_the_winding_with_high_resistance_carries_the_least_current():
    assert settled(STAR, Fault("high_resistance", "b", 1.0))[:, :3].std(axis=0).argmin() == 1


@pytest.mark.parametrize(("kind", "sign"), [("undervoltage", -1), ("overvoltage", 1)])
@pytest.mark.parametrize("severity", [0.05, 0.15])
def test_off_voltage_moves_the_motor_along_its_circuit(kind, sign, severity):
    run, voltage = (
        settled(bench_motor(saturation=0), Fault(kind, None, severity)),
        1 + sign * severity,
    )
    assert abs(line(run[:, 5], 50)) == approx(voltage * PEAK_VOLTAGE, rel=1e-3)
    assert slip_of(run) == approx(PLATE.slip / voltage**2, rel=0.12)
    point = operating_point(PLATE, MOTOR.circuit, slip_of(run))
    assert run[:, 0].std() == approx(voltage * math.sqrt(3) * abs(point.current), rel=0.005)
    assert abs(unbalance(run)) < 1e-6


@pytest.mark.parametrize("severity", [0.02, 0.05])
def test_voltage_unbalance_meets_the_impedance_of_the_backward_field(severity):
    run = settled(bench_motor("star", inertia=1.0), Fault("voltage_unbalance", None, severity))
    positive, negative = sequences(run[:, 5:], 50)
    assert abs(negative / positive) == approx(severity, rel=1e-3)
    c = STAR.circuit
    reactance = math.tau * 50 * c.leakage_factor * c.stator_inductance
    impedance = abs(complex(c.stator_resistance + c.rotor_resistance / 2, reactance))
    assert abs(sequences(run[:, :3], 50)[1]) == approx(abs(negative) / impedance, rel=0.05)
    assert peak_frequency(run[:, 4] - run[:, 4].mean(), 5, 500) == approx(100, abs=0.1)


def test_the_angle_of_an_unbalance_can_be_given():
    run = settled(MOTOR, Fault("voltage_unbalance", None, 0.05, {"angle": math.radians(40)}))
    positive, negative = sequences(run[:, 5:], 50)
    assert degrees(negative / positive) == approx(40, abs=0.1)


def test_a_sag_lowers_its_line_alone():
    voltages = np.abs(line(settled(MOTOR, Fault("voltage_sag", "b", 0.3))[:, 5:], 50))
    assert voltages / PEAK_VOLTAGE == approx([1, 0.7, 1], abs=1e-3)


@pytest.mark.parametrize("motor", [MOTOR, STAR], ids=["delta", "star"])
@pytest.mark.parametrize("cut", range(3))
def test_an_open_line_leaves_a_single_phase_motor(motor, cut):
    run = settled(motor, Fault("open_phase", "abc"[cut]), load=0.5)
    assert not run[:, cut].any()
    assert abs(unbalance(run)) == approx(1, abs=1e-6)
    assert 1.5 < run[:, (cut + 1) % 3].std() / settled(motor, load=0.5)[:, 0].std() < 2
    assert peak_frequency(run[:, 4] - run[:, 4].mean(), 5, 500) == approx(100, abs=0.1)


def test_overload_is_the_whole_load():
    runs = [settled(MOTOR, Fault("overload", None, load), load=0.3) for load in (1.3, 1.6, 2.0)]
    for run, load in zip(runs, (1.3, 1.6, 2.0), strict=True):
        shaft = run[:, 4].mean() - MOTOR.circuit.friction * run[:, 3].mean()
        assert shaft == approx(load * PLATE.torque, rel=1e-3)
    assert rises([slip_of(run) for run in runs])
    assert rises([run[:, 0].std() for run in runs])


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ([Fault("undervoltage", None, 0.1), Fault("overvoltage", None, 0.1)], "at once"),
        ([Fault("eccentricity", None, 0.4, {"static": 0.5})], "add up to the severity"),
        ([Fault("eccentricity", None, 0.4, {"static": 0.1, "dynamic": 0.1})], "add up to the"),
        ([Fault("eccentricity", options={"static": 0.5, "dynamic": 0.5})], "at most 80 %"),
        ([Fault("eccentricity", options={"static": 0.05})], "healthy motor's 10 %"),
        ([Fault("phase_short", "ab", 0.4), Fault("winding_short", "a", 0.2)], "60 % of winding a"),
        ([Fault("winding_short", "a", options={"resistance": 1.0})], "needs a severity"),
    ],
)
def test_faults_that_cannot_be_are_refused(faults, cause):
    with pytest.raises(InputError, match=cause):
        bench_motor(imperfections=Imperfections()).check({}, faults)


def test_a_severity_inside_the_imperfections_is_no_fault():
    motor = bench_motor(imperfections=Imperfections(supply_unbalance=0.02, eccentricity=0.2))
    bands = {kind.name: kind.severity.healthy for kind in motor.faults if kind.severity}
    assert bands["voltage_unbalance"] == (0, 0.02)
    assert bands["eccentricity"] == (0, 0.2)
    assert bands["overload"] == (0, 1.2)
