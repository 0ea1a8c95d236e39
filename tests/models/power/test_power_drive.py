"""The power model on a drive, commissioned at one speed and judging at others."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.models.card import render_card
from rotortwin.models.catalogue import make_detector
from rotortwin.models.power.detector import SAMPLING
from rotortwin.models.power.examples import TrainingMotors
from rotortwin.models.power.impedance import Impedance, ImpedanceMeter
from rotortwin.models.power.reading import read_drive
from rotortwin.models.power.training import train_power
from rotortwin.models.scope import scope_of
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.site import LAB
from rotortwin.twin.machine import Fault
from tests.models.power.judging import MODEL, motor, on_a_drive, verdicts

BOTH_CONTROLS = pytest.mark.parametrize("control", ["vector", "vf"])
QUIET = {"healthy", "unknown"}
BACKWARD = [0, 2, 1, 3, 5, 4]
MAINS_ONLY = replace(MODEL, arrays={n: a for n, a in MODEL.arrays.items() if "drive" not in n})


def commission(speed, load=0.9):
    return Stage(2, {"speed": speed, "load": load}, commission=True)


def supply(hertz, unbalance=0.0):
    angles = math.tau * hertz * np.arange(SAMPLING.window)[:, None] / SAMPLING.rate
    lags = math.tau / 3 * np.arange(3)
    return (
        np.c_[4 * np.cos(angles - lags - 0.6), 100 * np.cos(angles - lags)]
        + np.c_[np.zeros((len(angles), 3)), 100 * unbalance * np.cos(angles + lags)]
    )


@pytest.mark.parametrize("hertz", [12.5, 14.0, 31.3, 50.0, 69.0])
def test_it_reads_a_supply_of_any_frequency_in_its_range(hertz):
    found = read_drive(supply(hertz, unbalance=0.1))
    assert found.frequency == approx(hertz, abs=0.01)
    assert found.admittance == approx(0.04 * np.exp(-0.6j), rel=0.002)
    assert abs(found.negative[0]) == approx(0.1, abs=0.001)


@pytest.mark.parametrize("hertz", [0.0, 3.0, 11.0, 72.0, 200.0, 450.0])
def test_outside_that_range_it_says_unknown(hertz):
    detector = make_detector(MODEL)
    assert {detector.labels[detector.judge(supply(hertz)).label] for _ in range(6)} == {"unknown"}


@pytest.mark.parametrize("speed", [0.3, 0.6, 0.9])
def test_the_dead_times_harmonics_give_the_leakage_inductance_at_any_speed(speed):
    machine, meter = on_a_drive("vector"), ImpedanceMeter()
    run = play(staged(machine, [Stage(3, {"speed": speed})], site=LAB), SAMPLING, 1)
    for reading in map(read_drive, run.windows):
        meter.add(reading)
    found, circuit = meter.refine(Impedance.usual(reading.admittance)), machine.circuit
    assert found.reactance / (math.tau * reading.frequency) == approx(
        circuit.leakage_factor * circuit.stator_inductance, rel=0.07
    )


@BOTH_CONTROLS
@pytest.mark.parametrize("name", ["0.37kw", "2.2kw", "55kw"])
def test_speeds_loads_and_a_restart_raise_no_alarm(control, name):
    stages = [commission(1.0), Stage(3, {"speed": 0.3}), Stage(2, {"load": 0.1})]
    stages += [Stage(3, {"speed": 0.7, "load": 1.0}), Stage(3, {"running": 0})]
    stages += [Stage(6, {"running": 1, "speed": 0.5}), Stage(4, {"load_cycle": 0.2})]
    _, slowing, light, faster, stopping, restarted, swinging = verdicts(
        stages, on_a_drive(control, name)
    )
    assert (slowing[0], set(stopping)) == ("unknown", {"unknown"})
    assert {slowing[-1], faster[-1], restarted[-1], *light, *swinging} == {"healthy"}
    assert {*slowing, *faster, *restarted} <= QUIET


@BOTH_CONTROLS
@pytest.mark.parametrize(("first", "then"), [(1.0, 0.3), (0.3, 1.0), (0.8, 0.55)])
def test_it_names_each_fault_at_another_speed_than_the_commissioned_one(control, first, then):
    faults = [
        Fault("winding_short", "b", 0.1),
        Fault("phase_short", "ca", 0.07),
        Fault("high_resistance", "c", 0.6),
        Fault("broken_bar", None, 2),
        Fault("open_phase", "a"),
    ]
    if then > 0.4:  # below, the rotor's frequency is too near the fundamental for a window
        faults.insert(0, Fault("eccentricity", None, 0.6))
    stages = [commission(first), Stage(2, {"speed": then, "load": 0.7})]
    for fault in faults:
        stages += [Stage(2.4), Stage(2.4, fault=fault)]
    said = [each[-1] for each in verdicts(stages, on_a_drive(control))[2:]]
    assert said == [label for fault in faults for label in ("healthy", fault.label)]


def test_a_fault_keeps_its_name_through_a_change_of_speed():
    fault = Fault("high_resistance", "a", 1.0)
    stages = [commission(0.9), Stage(2), Stage(2, fault=fault), Stage(4, {"speed": 0.35}, fault)]
    assert set(verdicts(stages, on_a_drive("vector"))[3]) == {"unknown", "high_resistance/a"}


@pytest.mark.parametrize("speed", [0.3, 1.0])
@pytest.mark.parametrize(
    "fault",
    [
        Fault("current_sensor", "b", 0.4),
        Fault("undervoltage", None, 0.2),
        Fault("open_switch", "a_high"),
    ],
    ids=lambda fault: fault.kind,
)
def test_what_the_drive_does_to_the_voltage_is_no_fault_of_the_motor_or_the_mains(fault, speed):
    """At full speed the frequency is that of the mains, and only the dead time shows the drive."""
    stages = [commission(speed, 0.8), Stage(2), Stage(3, fault=fault)]
    assert set(verdicts(stages, on_a_drive("vector"))[2]) == {"healthy"}


def test_with_no_commissioning_and_turning_backwards_it_names_places_by_channel():
    stages = [Stage(3, {"speed": 0.4}), Stage(2, fault=Fault("high_resistance", "b", 1.0))]
    stages += [Stage(1.4), Stage(2, fault=Fault("open_phase", "c"))]
    said = verdicts(stages, on_a_drive("vector"), change=lambda w: w[:, BACKWARD])
    assert [each[-1] for each in said] == [
        "healthy",
        "high_resistance/c",
        "healthy",
        "open_phase/b",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_it_is_quiet_on_a_motor_with_magnets(seed):
    stages = [commission(0.8), Stage(3, {"speed": 0.3, "load": 0.1}), Stage(3, {"speed": 0.6})]
    stages += [Stage(3, {"speed": 1.0, "load": 1.0}), Stage(3, {"running": 0})]
    said = verdicts(stages, load_machine("pmsm-2.2kw"), seed)
    assert {label for stage in said for label in stage} == QUIET


def test_a_file_with_no_network_for_drives_takes_every_supply_for_the_mains():
    stages = [commission(1.0), Stage(4, {"speed": 0.5})]
    assert set(verdicts(stages, on_a_drive("vector"), model=MAINS_ONLY)[1]) == {"unknown"}


def test_the_network_for_drives_changes_no_verdict_on_the_mains():
    for index in range(2):
        motors = TrainingMotors(None, seed=7)
        said = [[row[1] for row in motors.verdicts(m, False, index)] for m in (MODEL, MAINS_ONLY)]
        assert said[0] == said[1] and len(set(said[0])) > 5


def test_a_damaged_network_for_drives_is_refused():
    arrays = {name: a for name, a in MODEL.arrays.items() if name != "drive.dense.2.weight"}
    with pytest.raises(InputError, match="damaged"):
        make_detector(replace(MODEL, arrays=arrays))


def test_the_shipped_card_covers_drives_and_no_other_kind_of_motor():
    scope = scope_of(MODEL)
    assert scope.departure(on_a_drive("vf")) is None and scope.departure(motor()) is None
    assert "pmsm" in scope.departure(load_machine("pmsm-2.2kw"))


def test_a_model_that_is_trained_for_one_drive_never_reports_the_voltage():
    pytest.importorskip("torch", reason="needs the train extra")
    motors = TrainingMotors(on_a_drive("vf"))
    model = train_power(motors, runs=10, epochs=40, workers=1)
    stages = [commission(1.0), Stage(2), Stage(2, fault=Fault("undervoltage", None, 0.2))]
    stages += [Stage(3, {"speed": 0.5}), Stage(2, fault=Fault("high_resistance", "b", 1.0))]
    _, _, low, _, resistance = verdicts(stages, motors.motor, model=model)
    assert (set(low), resistance[-1]) == ({"healthy"}, "high_resistance/b")
    assert "never reports the voltage" in render_card(model) and scope_of(model).drives
    with pytest.raises(InputError, match="Leave out --voltage"):
        train_power(motors, runs=10, epochs=1, voltage=400)
