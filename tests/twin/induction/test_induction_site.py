"""Each healthy disturbance against the equivalent circuit, which is worked out here by hand."""

import cmath
import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

from tests.twin.induction.references import bench_motor, line, sequences

MOTOR = bench_motor("star", space_harmonics=False, saturation=0)
PLATE, CIRCUIT = MOTOR.nameplate, MOTOR.circuit
PEAK = math.sqrt(2 / 3) * PLATE.voltage


def run_at(motor=MOTOR, steps=1000, **settings):
    twin = motor.start(0, {"load": 0.8, **settings})
    twin.advance(500)
    return twin.advance(steps)


def slip_of(run, frequency=50):
    return 1 - run[:, 3].mean() * PLATE.pole_pairs / (math.tau * frequency)


def impedance(slip, frequency=50, copper=1.0, aluminium=1.0, magnetizing=1.0):
    ω = math.tau * frequency
    rotor = aluminium * CIRCUIT.rotor_resistance / slip + 1j * ω * CIRCUIT.rotor_leakage
    gap = 1 / (1 / rotor + 1 / (1j * ω * magnetizing * CIRCUIT.magnetizing_inductance))
    return copper * CIRCUIT.stator_resistance + 1j * ω * CIRCUIT.stator_leakage + gap


def measured_impedance(run, frequency=50, sequence=0):
    return sequences(run[:, 5:], frequency)[sequence] / sequences(run[:, :3], frequency)[sequence]


@pytest.mark.parametrize("voltage", [0.95, 1.05])
def test_the_slip_goes_with_the_inverse_square_of_the_voltage(voltage):
    run = run_at(voltage=voltage)
    assert abs(sequences(run[:, 5:], 50)[0]) == approx(voltage * PEAK, rel=1e-3)
    assert slip_of(run) == approx(slip_of(run_at()) / voltage**2, rel=0.02)
    assert measured_impedance(run) == approx(impedance(slip_of(run)), rel=0.005)


def test_unbalance_drives_a_negative_sequence_at_a_slip_of_nearly_two():
    heavy = bench_motor("star", space_harmonics=False, saturation=0, inertia=1.0)
    run = run_at(heavy, supply_unbalance=0.01, **{"supply_unbalance.angle": 1.0})
    positive, negative = sequences(run[:, 5:], 50)
    assert negative / positive == approx(cmath.rect(0.01, 1.0), rel=0.01)
    assert measured_impedance(run, sequence=1) == approx(impedance(2 - slip_of(run)), rel=0.01)


@pytest.mark.parametrize("order", [-5, 7, -11, 13])
def test_a_harmonic_meets_the_circuit_at_its_own_slip(order):
    run = run_at(supply_harmonics=0.04)
    sizes = [abs(line(run[:, 5], 50 * each)) for each in (5, 7, 11, 13)]
    assert math.hypot(*sizes) == approx(0.04 * PEAK, rel=0.01)
    expected = impedance(1 - (1 - slip_of(run)) / order, 50 * abs(order))
    # A step of 0.1 ms overstates a reactance by (ω h)² / 3, which is 5 % at the 13th.
    assert measured_impedance(run, 50 * abs(order), int(order < 0)) == approx(expected, rel=0.06)


@pytest.mark.parametrize("frequency", [0.995, 1.005])
def test_the_speed_and_the_reactances_follow_the_frequency(frequency):
    run, hertz = run_at(frequency=frequency), 50 * frequency
    turning = np.unwrap(np.angle(run[:, 5:] @ np.exp(2j * np.pi / 3 * np.arange(3))))
    assert (turning[-1] - turning[0]) / math.tau * 10_000 / 9999 == approx(hertz, rel=1e-5)
    assert measured_impedance(run, hertz) == approx(
        impedance(slip_of(run, hertz), hertz), rel=0.005
    )


@pytest.mark.parametrize("celsius", [20, 110])
def test_the_resistances_follow_the_temperature_as_iec_60034_has_it(celsius):
    copper, aluminium = (235 + celsius) / 330, (225 + celsius) / 320
    run = run_at(temperature=celsius)
    assert slip_of(run) == approx(aluminium * slip_of(run_at()), rel=0.04)
    assert measured_impedance(run) == approx(
        impedance(slip_of(run), 50, copper, aluminium), rel=0.005
    )


def test_the_supplys_impedance_drops_the_voltage_in_proportion_to_the_current():
    settings = {"supply_impedance": 0.02, "supply_impedance.angle": 1.0}
    ohms = cmath.rect(0.02 * PLATE.voltage / (math.sqrt(3) * PLATE.current), 1.0)
    sources, terminals = [], []
    for load in (0.0, 1.0):
        run = run_at(load=load, **settings)
        voltage, current = sequences(run[:, 5:], 50)[0], sequences(run[:, :3], 50)[0]
        sources.append(abs(voltage + ohms * current))
        terminals.append(abs(voltage))
    assert sources[0] == approx(sources[1], rel=2e-4)
    assert terminals[1] == approx(PEAK, rel=1e-3) and terminals[0] > 1.005 * PEAK


def test_a_swinging_load_moves_the_speed_by_newtons_law():
    run = run_at(steps=2000, load_cycle=0.2, load_cycle_rate=4.0)
    torque, speed = line(run[:, 4], 4), line(run[:, 3], 4)
    load = torque - (1j * math.tau * 4 * MOTOR.inertia + CIRCUIT.friction) * speed
    assert abs(load) == approx(0.2 * 0.8 * PLATE.torque, rel=0.01)


@pytest.mark.parametrize("voltage", [0.85, 1.0, 1.1])
def test_the_magnetizing_inductance_falls_along_its_curve(voltage):
    run = run_at(bench_motor("star", space_harmonics=False), voltage=voltage, load=0.3)
    slip = slip_of(run)

    def main_flux(volts, slip, share):
        stator = impedance(1e-12, magnetizing=1e-12)
        return volts * abs(1 - stator / impedance(slip, magnetizing=share))

    def misfit(share):
        flux = main_flux(voltage, slip, share) / main_flux(1.0, PLATE.slip, 1.0)
        return share - 1.3 / (1 + 0.3 * flux**7)

    share = brentq(misfit, 0.2, 1.4)
    assert abs(share - 1) > 0.04
    assert measured_impedance(run) == approx(impedance(slip, magnetizing=share), rel=0.015)


@pytest.mark.parametrize("angle", [0, 1.5, 3, 4.5])
def test_saturation_gives_the_harmonics_no_power(angle):
    """It passes power between the 5th and the 7th. By Manley and Rowe, P5 / 5 + P7 / 7 stays."""

    def resistance(saturation):
        motor = bench_motor("star", space_harmonics=False, saturation=saturation)
        run = run_at(motor, supply_harmonics=0.03, **{"supply_harmonics.5.angle": angle})
        orders = np.array([5, 7])
        voltages, currents = (
            np.array([sequences(run[:, first : first + 3], 50 * h)[h == 5] for h in (5, 7)])
            for first in (5, 0)
        )
        return np.sum((voltages * currents.conj()).real / orders) / np.sum(
            abs(currents) ** 2 / orders
        )

    assert resistance(0.3) == approx(resistance(0), rel=0.1)
