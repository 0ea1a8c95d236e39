"""The power model's meters against the motor's own circuit, and its verdicts in the plant."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from benchmarks.campaigns import MOTORS
from rotortwin.errors import InputError
from rotortwin.models.card import render_card
from rotortwin.models.catalogue import make_detector
from rotortwin.models.power.detector import SAMPLING
from rotortwin.models.power.examples import TrainingMotors
from rotortwin.models.power.impedance import Impedance, ImpedanceMeter
from rotortwin.models.power.reading import read
from rotortwin.models.power.training import train_power
from rotortwin.models.scope import scope_of
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import play
from rotortwin.scenarios.site import LAB
from rotortwin.twin.induction import PERFECT, InductionMotor
from rotortwin.twin.machine import Fault
from tests.models.power.judging import MODEL, motor, verdicts

COMMISSION = Stage(2, {"load": 0.9}, commission=True)
EVERY_MOTOR = ["1.1kw", *sorted(MOTORS)]


@pytest.mark.parametrize("name", EVERY_MOTOR)
def test_the_harmonics_give_the_circuits_leakage_impedance(name):
    machine, meter = motor(name), ImpedanceMeter()
    stages = [Stage(3, {"supply_harmonics": 0.02})]
    readings = list(map(read, play(staged(machine, stages, site=LAB), SAMPLING, 1).windows))
    for reading in readings:
        meter.add(reading)
    found, c, plate = (
        meter.refine(Impedance.usual(readings[0].admittance)),
        machine.circuit,
        machine.nameplate,
    )
    star, share = (
        1 / 3 if plate.connection == "delta" else 1,
        c.magnetizing_inductance / c.rotor_inductance,
    )
    assert readings[0].frequency == approx(plate.frequency, rel=0.002)
    assert found.reactance == approx(
        star * 2 * np.pi * plate.frequency * c.leakage_factor * c.stator_inductance, rel=0.07
    )
    assert found.resistance == approx(
        star * (c.stator_resistance + share**2 * c.rotor_resistance), rel=0.2
    )


@pytest.mark.parametrize("name", EVERY_MOTOR)
def test_it_names_a_small_short_and_two_bars_on_a_motor_that_it_never_saw(name):
    slow = 6 if motor(name).nameplate.power > 5e3 else 2
    stages = [
        COMMISSION,
        Stage(2, {"load": 0.7}),
        Stage(2, fault=Fault("winding_short", "c", 0.03)),
    ]
    stages += [Stage(2), Stage(slow, fault=Fault("broken_bar", None, 2))]
    _, healthy, short, again, bars = verdicts(stages, motor(name))
    assert set(healthy + again) == {"healthy"}
    assert (set(short), bars[-1]) == ({"winding_short/c"}, "broken_bar")


@pytest.mark.parametrize("rate", [0.7, 3.0, 6.0])
def test_it_tells_a_swinging_load_from_broken_bars(rate):
    """This motor's bars show at 2.9 Hz."""
    swing = {"load": 0.8, "load_cycle": 0.2, "load_cycle_rate": rate}
    _, swinging, broken = verdicts(
        [COMMISSION, Stage(6, swing), Stage(4, fault=Fault("broken_bar", None, 2))]
    )
    assert (set(swinging), broken[-1]) == ({"healthy"}, "broken_bar")


def test_the_worst_change_of_an_ordinary_supply_raises_no_alarm():
    first = {"voltage": 1.05, "supply_unbalance": 0.01, "supply_harmonics": 0.05, "temperature": 20}
    then = {"voltage": 0.95, "supply_harmonics": 0.005, "temperature": 110, "load": 1.2}
    stages = [Stage(2, first | {"load": 0.2}, commission=True), Stage(4, then)]
    assert {label for seed in range(6) for label in verdicts(stages, seed=seed)[1]} == {"healthy"}


def test_a_supply_with_no_harmonics_leaves_it_quiet_and_able_to_find_a_short():
    ideal = InductionMotor(motor().nameplate, imperfections=PERFECT)
    stages = [
        COMMISSION,
        Stage(3, {"load": 0.3}),
        Stage(2, fault=Fault("winding_short", "a", 0.08)),
    ]
    _, healthy, short = verdicts(stages, ideal, site=LAB)
    assert (set(healthy), short[-1][:13]) == ({"healthy"}, "winding_short")


def test_with_no_commissioning_its_first_second_is_one_but_a_plain_fault_is_not_adopted():
    assert set(verdicts([Stage(2), Stage(2, fault=Fault("phase_short", "ab", 0.03))])[1]) == {
        "phase_short/ab"
    }
    assert set(verdicts([Stage(3, fault=Fault("winding_short", "b", 0.1))])[0]) == {
        "winding_short/b"
    }


@pytest.mark.parametrize("name", ["1.1kw", "11kw", "55kw", "160kw"])
@pytest.mark.parametrize("load, commission", [(0.8, False), (0.1, False), (0.8, True)])
def test_a_run_up_is_neither_learnt_nor_alarmed_at(name, load, commission):
    stages = [Stage(3, {"load": load}, commission=commission), Stage(5)]
    stages.append(Stage(2, fault=Fault("winding_short", "a", 0.05)))
    first, later, short = verdicts(stages, motor(name), seed=3, standstill=True)
    assert (set(first + later), short[-1]) == ({"healthy"}, "winding_short/a")


@pytest.mark.parametrize("name", ["1.1kw", "55kw"])
def test_a_stop_and_a_restart_raise_no_alarm_and_leave_it_sensitive(name):
    stages = [COMMISSION, Stage(2), Stage(3, {"running": 0}), Stage(5, {"running": 1})]
    stages.append(Stage(2, fault=Fault("winding_short", "a", 0.04)))
    _, _, stopped, again, short = verdicts(stages, motor(name))
    assert (set(stopped), set(again), short[-1]) == ({"unknown"}, {"healthy"}, "winding_short/a")


@pytest.mark.parametrize("frequency", [0.95, 1.05])
def test_mains_at_the_edge_of_their_frequency_are_not_taken_for_a_drive(frequency):
    stages = [COMMISSION, Stage(3, {"frequency": frequency})]
    stages.append(Stage(2, fault=Fault("voltage_unbalance", None, 0.04)))
    assert set(verdicts(stages)[2]) == {"voltage_unbalance"}


def test_a_motor_that_turns_backwards_is_named_by_its_channels_and_a_stopped_one_is_unknown():
    stages = [COMMISSION, Stage(2), Stage(2, fault=Fault("open_phase", "b"))]
    assert set(verdicts(stages, change=lambda w: w[:, [0, 2, 1, 3, 5, 4]])[2]) == {"open_phase/c"}
    assert set(verdicts([Stage(2)], change=lambda w: w * [0, 0, 0, 1, 1, 1])[0]) == {"unknown"}


def test_a_model_that_is_trained_for_one_motor_knows_its_voltage():
    pytest.importorskip("torch", reason="needs the train extra")
    model = train_power(TrainingMotors(motor()), runs=10, epochs=20, workers=1)
    stages = [COMMISSION, Stage(2), Stage(2, fault=Fault("undervoltage", None, 0.09))]
    assert set(verdicts(stages, model=model)[2]) == {"undervoltage"}
    assert "does not know the rated voltage" not in render_card(model)
    assert scope_of(model).departure(motor()) is None
    assert "11000 W" in scope_of(model).departure(motor("11kw"))


@pytest.mark.parametrize("voltage", [-1, "400 V", float("nan")])
def test_a_damaged_voltage_is_refused(voltage):
    spec = MODEL.spec.model_copy(update={"preprocessing": {"voltage": voltage}})
    with pytest.raises(InputError, match="damaged"):
        make_detector(replace(MODEL, spec=spec))
