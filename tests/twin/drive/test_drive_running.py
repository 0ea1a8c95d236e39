"""A healthy drive: its ramps and limits, its dead time, and its file."""

import math

import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.drive.drive import Drive
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.machine import Fault
from tests.twin.drive.references import (
    CLARKE,
    LINK,
    VOLTAGES,
    line_at,
    motor_of,
    output_frequency,
    settled,
)

EACH_DRIVE = pytest.mark.parametrize(
    ("kind", "control"), [("induction", "vector"), ("induction", "vf"), ("pmsm", "vector")]
)
PLATE = """kind: induction
nameplate: {power: 2.2 kW, voltage: 400 V, current: 4.4 A, speed: 1465 rpm, frequency: 50 Hz}
"""


@EACH_DRIVE
def test_a_new_speed_is_reached_along_the_ramp(kind, control):
    motor = motor_of(kind, control=control)
    twin = motor.start(0, {"speed": 0.3, "load": 0.5})
    twin.set("speed", 0.9)
    assert twin.is_ramping()
    speeds = twin.advance(1150)[:, 3] / motor.nameplate.speed
    assert (speeds[10_000] - speeds[5000]) / 0.5 == approx(1 / 2.0, rel=0.02)
    assert twin.is_ramping()
    assert twin.advance(800)[-1, 3] / motor.nameplate.speed == approx(0.9, abs=0.005)
    assert not twin.is_ramping() and not twin.take_events()


@EACH_DRIVE
def test_it_stops_along_the_ramp_and_starts_again_within_its_startup_time(kind, control):
    motor, settings = motor_of(kind, control=control), {"speed": 0.6, "load": 1.0}
    twin = motor.start(0, settings)
    twin.set("running", 0)
    assert twin.advance(600)[-1, 3] / motor.nameplate.speed == approx(0.3, abs=0.01)
    assert np.abs(twin.advance(1400)[-1000:, :5]).max() < 1e-4 and not twin.is_ramping()
    twin.set("running", 1)
    run = twin.advance(round(1000 * motor.startup_time(settings)))
    assert run[-1, 3] / motor.nameplate.speed == approx(0.6, abs=0.005)
    assert np.abs(run[:, :3]).max() < 1.05 * motor.drive.current_limit and not twin.take_events()


@EACH_DRIVE
def test_an_overload_stalls_it_at_its_current_limit(kind, control):
    motor = motor_of(kind, control=control)
    twin = motor.start(0, {"speed": 0.5})
    twin.inject(Fault("overload", None, 2.5))
    run = twin.advance(2000)
    assert np.abs(run[-5000:, :3] @ CLARKE).mean() == approx(
        1.6 * motor.channels[0].rated, rel=0.04
    )
    assert [event.name for event in twin.take_events()] == ["stall"] and twin.is_stalled()


@EACH_DRIVE
def test_above_rated_speed_the_field_is_weakened_to_the_links_voltage(kind, control):
    motor = motor_of(kind, control=control, dead_time=0)
    run = settled(motor, speed=1.7, load=0.3)
    assert run[:, 3].mean() / motor.nameplate.speed == approx(1.7, rel=0.005)
    most = run[:, LINK].mean() / math.sqrt(3)
    assert 0.96 < np.abs(run[:, VOLTAGES] @ CLARKE).mean() / most < 1.001


def test_a_step_of_load_that_halts_a_slow_rotor_for_a_moment_is_no_stall():
    twin = motor_of("pmsm").start(0, {"speed": 0.08, "load": 0.0})
    twin.set("load", 1.0)
    assert twin.advance(1500)[:, 3].min() < 0.02 * 50 * math.pi and not twin.take_events()


def test_volts_follow_hertz_under_vf():
    for speed in (0.3, 0.8):
        run = settled(motor_of("induction", control="vf"), speed=speed, load=0.0)
        per_hertz = np.abs(run[:, VOLTAGES] @ CLARKE).mean() / output_frequency(run)
        assert per_hertz == approx(math.sqrt(2 / 3) * 400 / 50, rel=0.06)


def test_braking_lifts_the_link_to_the_chopper():
    twin = motor_of("pmsm", inertia=0.2, ramp=1.0).start(0, {"load": 0.0})
    twin.set("running", 0)
    assert twin.advance(500)[:, LINK].max() == approx(1.35 * 560)


def test_dead_time_takes_a_square_wave_against_the_current():
    """Its fundamental is 4/π of the link's voltage, times the dead share of a period."""
    twin = motor_of("pmsm", dead_time=3e-6).start(0, {"speed": 0.4, "load": 1.0})
    drive, rows = twin._drive_state, []
    for _ in range(1000):
        twin.advance(1)
        error = (drive["leg"] - drive["duty"] * drive["link_voltage"]) @ CLARKE
        current = drive["current"] @ CLARKE
        rows.append(error / drive["link_voltage"] * abs(current) / current)
    assert np.mean(rows) == approx(-4 / math.pi * 3e-6 * 10e3, rel=0.05)


def test_the_links_mean_and_ripple_are_a_six_pulse_bridges():
    link = settled(motor_of("induction"), speed=1.0, load=1.0)[:, LINK]
    assert link.mean() == approx(3 / math.pi * 560, rel=0.01)
    sizes = [abs(line_at(link - link.mean(), hertz)) for hertz in range(50, 1000, 50)]
    assert 50 * (1 + np.argmax(sizes)) == 300


@pytest.mark.parametrize("name", ["drive-2.2kw", "pmsm-2.2kw"])
def test_the_samples_do_not_depend_on_the_blocks(name):
    def run(block):
        twin = load_machine(name).start(3, {"speed": 0.5})
        twin.start_vibration()
        twin.set("speed", 0.6)
        twin.inject(Fault("open_switch", "b_low"))
        twin.inject(Fault("current_sensor", "a", 0.2, ramp=0.05))
        twin.inject(Fault("bearing", "outer", 1e-3))
        return np.vstack([twin.advance(block) for _ in range(120 // block)]), twin.take_vibration()

    for one, other in zip(run(1), run(40), strict=True):
        np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("control", ["vector", "vf"])
@pytest.mark.parametrize("switching", [2e3, 16e3])
@pytest.mark.parametrize("size", ["0.37kw", "160kw"])
@pytest.mark.parametrize("temperature", [20, 110])
def test_the_tuning_suits_small_and_large_motors(control, switching, size, temperature):
    plate = load_machine(f"benchmarks/motors/{size}.yaml").nameplate
    motor = InductionMotor(plate, drive=Drive(control, switching=switching))
    settings = {"speed": 0.6, "load": 0.8, "temperature": temperature}
    twin = motor.start(1, settings, standstill=True)
    twin.advance(round(1000 * motor.startup_time(settings)))
    assert twin.advance(500)[:, 3] / plate.speed == approx(0.6, abs=0.025)
    assert not twin.take_events()


@pytest.mark.parametrize(
    ("drive", "said"),
    [
        ("{dc_link: 56 V}", "does not suit a motor of 400 V"),
        ("{dead_time: 2 ms}", "outside"),
        ("{dead_time: 8 µs, switching: 16 kHz}", "12.8 % of the switching period"),
        ("{capacitance: 235 mF}", "outside the 47 to"),
        ("{control: dtc}", "vector"),
        ("{switching: 2 kHz, current_loop: 400 Hz}", "would ring"),
        ("{current_loop: 50 Hz, speed_loop: 20 Hz}", "10 Hz at most"),
    ],
)
def test_a_drive_that_cannot_be_is_refused_at_its_line(tmp_path, drive, said):
    (file := tmp_path / "m.yaml").write_text(f"{PLATE}drive: {drive}\n", encoding="utf-8")
    with pytest.raises(InputError, match=rf"m.yaml:3: .*{said}"):
        load_machine(file)


def test_a_speed_that_the_drive_cannot_hold_at_its_load_is_refused():
    motor = motor_of("induction", ramp=0.2)
    with pytest.raises(InputError, match="cannot carry 100 % load at 160 % speed"):
        motor.check({"speed": 1.6, "load": 1.0}, ())
    twin = motor.start(0, {"speed": 1.0, "load": 1.0})
    twin.set("speed", 1.6)
    assert twin.advance(3000)[-1, 3] < 1.5 * motor.nameplate.speed
