"""Files of format 1 must open for ever. Add to `1/`, but never change what is there."""

import math
from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from rotortwin.boards.attach import plan_board
from rotortwin.errors import InputError
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.site import LAB
from rotortwin.twin.machine import Fault, SensorFlaws
from tests.formats.stored import STORED, YAML_FILES, copy_with, holds, meaning, text_of
from tests.twin.amb.compressor import varied

RPM = math.tau / 60


def test_an_induction_motor():
    motor = load_machine(STORED / "induction.yaml")
    holds(motor, inertia=0.012, slots=36, bars=28, load_law="fan")
    holds(motor.nameplate, power=1100, voltage=400, current=2.5, speed=1445 * RPM, frequency=50)
    holds(motor.nameplate, power_factor=0.75, connection="delta", service_factor=1.15)
    holds(motor.circuit, stator_resistance=18.5, rotor_resistance=12.5, starting_resistance=15)
    holds(motor.circuit, stator_leakage=0.055, rotor_leakage=0.065, magnetizing_inductance=1.4)
    holds(motor.circuit, friction=5e-4)
    flaws = motor.imperfections
    holds(flaws, cage_asymmetry=0.01, winding_asymmetry=0.002, eccentricity=0.03)
    holds(flaws, supply_tolerance=0.004, supply_unbalance=0.005, supply_harmonics=0.006)
    holds(flaws, supply_noise=0.007, frequency_drift=8e-4, load_ripple=0.009, load_wander=0.011)
    holds(motor.sensors["current"], noise=0.003, gain=0.015, offset=0.002)
    holds(motor.sensors["voltage"], noise=0, gain=0, offset=0)


def test_a_dc_motor():
    motor = load_machine(STORED / "dc.yaml")
    holds(motor.nameplate, power=400, voltage=48, current=9.8, speed=3000 * RPM, service_factor=1.1)
    holds(motor.armature, R=0.35, L=9e-4, J=8e-4, segments=16)
    assert motor.voltage_range == (0.8, 1.05)
    flaws = motor.imperfections
    holds(flaws, resistance_tolerance=0.04, magnet_tolerance=0.015, commutator_asymmetry=0.02)
    holds(flaws, supply_ripple=0.005, supply_wander=0.003, load_ripple=0.01)
    assert not any(any(astuple(sensor)) for sensor in motor.sensors.values())


def test_a_rotor_on_magnetic_bearings():
    design = load_machine(STORED / "amb.yaml").design
    holds(design, speed=6000 * RPM, max_speed=7500 * RPM, run_up=8, gravity=0)
    holds(design, axis_angle=math.pi / 6)
    rotor, (first, second) = design.rotor, design.bearings
    holds(rotor, element_length=0.1, bending_modes=0, damping=0.004)
    holds(rotor.material, density=7800, youngs_modulus=205e9, shear_modulus=79.5e9)
    assert [(s.length, s.diameter, s.bore) for s in rotor.shaft] == [
        (0.2, 0.08, 0),
        (0.4, 0.1, 0.02),
    ]
    holds(*rotor.disks, at=0.3, mass=12, polar_inertia=0.1, diametral_inertia=0.06)
    holds(design.unbalance, amount=6e-5, at=0.3, tolerance=0.4)
    holds(first, at=0.1, sensor_at=0.05, current_gain=100, negative_stiffness=5e5, clearance=25e-5)
    holds(second, at=0.5, sensor_at=0.55, current_gain=110, negative_stiffness=6e5, clearance=3e-4)
    common, own = first.controller, second.controller
    holds(common, gain=15e3, integral_time=0.2, derivative_time=0.0022, derivative_corner=1800)
    holds(own, gain=16e3, integral_time=0.3, derivative_time=0.002, derivative_corner=2000)
    holds(*common.filters, zero=1500, zero_damping=0.1, pole=1600, pole_damping=0.2)
    holds(design.amplifier, bandwidth=2500, current_limit=8, gain_tolerance=0.03)
    holds(design.sensor, bandwidth=5000, gain_tolerance=0.01, bias_tolerance=2e-6, noise=5e-7)
    holds(design.current_flaws, noise=0.001, gain=0.002, offset=0.003)


def test_a_scenario():
    scenario = load_scenario(STORED / "scenario.yaml")
    holds(scenario, description="every kind of entry", duration=40, seed=7, standstill=True)
    holds(scenario.expect, identify="place", within=1.5, settle=0.8, accuracy=0.95, false_alarms=1)
    holds(scenario.expect, no_answer=0.025, max_window=0.6, max_period=0.3, deadline=0.4)
    holds(scenario.timing, max_stall=0.1, late_steps=0.005)
    load, commission, _, short, *_ = scenario.entries
    assert (load.settings["load"].low, commission.at.low, commission.commission.low) == (
        0.625,
        5,
        2.5,
    )
    assert (short.at.low, short.at.high, short.inject.places) == (16.5, 18.5, ("a", "b", "c"))
    holds(short.inject.severity, low=0.03, high=0.055)
    holds(short.inject.options["resistance"], low=0.5, high=0.5)
    bars, drawn, phase = truth_of_seed(scenario, 7).episodes
    holds(bars, label="broken_bar", onset=10, end=14, severity=2)
    holds(drawn, established=drawn.onset + 0.5, end=drawn.onset + 4)
    holds(phase, label="open_phase/b", onset=30, end=34)
    assert [(c.kind, c.direction, c.at.high, c.length.low, c.size.low) for c in scenario.link] == [
        ("bit_errors", "to_board", 1, 1.5, 2e-5),
        ("dropped_bytes", "both", 3, 1, 1e-4),
        ("repeated_bytes", "from_board", 4, 1, 2e-4),
        ("unplug", "both", 8.5, 0.2, 0),
        ("overrun", "to_board", 9, 0.05, 64),
        ("boot_text", "from_board", 24, 0.001, 0),
        ("latency", "from_board", 25, 2, 0.012),
        ("pacing", "to_board", 27, 2, 0),
        ("hang", "to_board", 36, 0.3, 0),
    ]


def test_a_scenario_of_a_recording():
    scenario = load_scenario(STORED / "recorded.yaml")
    holds(scenario, duration=0.006, zero=0.002)
    assert [channel.name for channel in scenario.machine.channels] == ["ib", "ia"]
    truth = [astuple(stretch) for stretch in scenario.scripts[0].stretches]
    assert truth == [(0, 1, (), None), (2, 4, ("winding_short/a",), 0.055)]
    player = Player(scenario, 0)
    played = np.concatenate([player.advance(1)[0] for _ in range(6)])
    assert (
        approx(np.array([[0.2, 0.4, -2.25, 3, 0.125, 4], [0.1, 0.3, 1.5, 0.5, -1, 2]])) == played.T
    )


def test_a_campaign():
    studies, expect, demands, commission, seed = meaning(STORED / "campaign.yaml")
    at_each_load = [
        ("overload", 1.5, 1.5, 0.5, 40),
        ("overload", 1.725, 1.725, 0.5, 40),
        ("brush_wear", 0.5, 4, 0, "search"),
        ("healthy", 60, 5),
    ]
    assert studies == [(*load, *rest) for load in ((0.5, 0.5), (0.625, 1)) for rest in at_each_load]
    assert astuple(demands) == (0.9, {"brush_wear": 2}, 22.5)
    assert (expect.identify, expect.within, commission, seed) == ("kind", 1.5, 1.5, 3)


def test_a_board_that_speaks_text():
    plan = plan_board(str(STORED / "text-board.yaml"))
    holds(plan.board, url="COM5", baud=460_800, latches=True)
    assert "DTR" in str(plan.reset)
    plain = plan.board.plain
    holds(plain, anti_alias=False, rate=500, window=0.2, period=0.1, latency=0.05, on_change=True)
    holds(plain, ready="READY", alive="Tick", boot=3, start=b"GO")
    holds(plain.commission, begin=b"LEARN", end=b"RUN")
    assert plain.pack(np.array([16384, -8192], "<i2").tobytes()) == [b"S 6.25;-3125.00\r\n"]
    words = [plain.format.read(b"state: " + word)[1] for word in (b"OK", b"a", b"A")]
    assert list(map(plain.label_of, words)) == ["healthy", "open_phase/a", "overload"]


def test_a_board_that_speaks_binary():
    board = plan_board(str(STORED / "binary-board.yaml")).board
    holds(board, url="/dev/ttyUSB0", baud=921_600, latches=False)
    plain = board.plain
    holds(plain.identity(""), rate=2000, window=1000, period=1000, bits=12, signed=False)
    assert (plain.identity("").channels, plain.binary.layout) == ((("ia", 20),), "by channel")
    assert plain.pack(np.full(10, 0x0102, "<u2").tobytes()) == [b"SS" + b"\1\2" * 10 + b"EE"]
    holds(plain.binary.reply, type="single", header=b"\xaa", terminator=b"\x55", words=2, verdict=2)
    assert (plain.label_of("0.4"), plain.label_of("0.5")) == ("healthy", "fault")


@pytest.mark.parametrize(
    "name, machine, fault",
    [
        ("som-dc", "dc-motor", Fault("overload", None, 1.6)),
        ("stator", "induction-1.1kw", Fault("winding_short", "b", 0.15)),
        ("amb", "amb-compressor", Fault("sensor_gain", "2", 0.3)),
    ],
)
def test_a_model_tells_a_fault_of_its_machine_from_health(name, machine, fault):
    model = load_model(STORED / f"{name}.safetensors")
    stages = [Stage(2, commission=True), Stage(2), Stage(2, fault=fault)]
    # The world of 0.1.0, in which the bearing's current sensors had no error.
    subject = varied(current_flaws=SensorFlaws()) if name == "amb" else load_machine(machine)
    run = play(staged(subject, stages, site=LAB), Sampling.of(model.spec), seed=1)
    detector = make_detector(model)
    for window in run.references:
        detector.commission(window)
    said = [model.spec.labels[detector.judge(window).label] for window in run.windows]
    assert (said[0], said[-1]) == ("healthy", fault.label)


LATER = "reads format 1, not 2. A later release wrote this file: upgrade"


@pytest.mark.parametrize("name", YAML_FILES)
def test_a_later_format_is_refused_before_its_new_keys_are(tmp_path, name):
    later = "colour: red\n" + text_of(name).replace("format: 1", "format: 2")
    with pytest.raises(InputError, match=f"{name}:2: this rotortwin {LATER}"):
        meaning(copy_with(tmp_path, name, later))


def test_a_later_model_is_refused(tmp_path):
    stored = (STORED / "som-dc.safetensors").read_bytes()
    later = stored.replace(rb"\"format\": 1", rb"\"format\": 2")
    with pytest.raises(InputError, match=LATER):
        load_model(copy_with(tmp_path, "later.safetensors", later))
