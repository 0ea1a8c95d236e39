"""The files that a user wrote for 0.2.0, its models and its messages. See 0.2.0/README.md."""

import math
import shutil
import struct
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from rotortwin.boards.attach import plan_board
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.hil.link import messages as wire
from rotortwin.models.catalogue import make_detector
from rotortwin.models.stages import Stage, staged
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.site import LAB
from tests.formats.stored import OF_0_2_0, holds

WRITTEN = OF_0_2_0 / "written"
RPM = math.tau / 60


def machine(name):
    return api.load_machine(WRITTEN / f"{name}.yaml")


def ends(band):
    return approx((band.low, band.high))


def test_an_induction_motor_on_a_drive():
    motor = machine("drive")
    drive, fittings = motor.drive.given, motor.mechanics.fittings
    holds(drive, control="vf", dc_link=580, switching=5000, dead_time=3e-6, ramp=1.5, flux=0.95)
    holds(drive, current_limit=1.5, current_loop=180, speed_loop=3)
    holds(drive, capacitance=330e-6, mains_frequency=60)
    holds(fittings.thermal, insulation_class="H", rise=70, ambient=30)
    holds(fittings.thermal, time_constant=1500, cooling_at_rest=1)
    holds(fittings.bearing, balls=8, pitch_diameter=0.052)
    holds(fittings.accelerometer, bandwidth=6000, range=16 * 9.80665)
    holds(motor.sensors["acceleration"], noise=0.006, gain=0.04, offset=0.002)
    assert not any(astuple(motor.sensors["temperature"]))
    assert (motor.saturation, motor.imperfections.drive_sensors) == approx((0.2, 0.003))
    assert fittings.contactor.delay == approx(0.005)


def test_an_induction_motor_with_other_fits():
    motor = machine("fitted")
    (other,) = motor.other_fits
    holds(motor.circuit, stator_resistance=6.5, magnetizing_inductance=0.45)
    holds(other.circuit, stator_resistance=6.8, magnetizing_inductance=0.44)
    assert (other.inertia, motor.imperfections.supply_impedance) == approx((0.012, 0.015))
    assert motor.mechanics.fittings.thermal.stall_time == 15


def test_a_pmsm():
    motor = machine("pmsm")
    holds(motor, inertia=0.015, friction=0.002, load_law="fan")
    holds(motor.nameplate, power=14 * 1500 * RPM, voltage=370, current=4.3, speed=1500 * RPM)
    holds(motor.nameplate, poles=6, service_factor=1.1)
    # It holds the warm winding, and copper's resistance would vanish at -235 °C.
    holds(motor.circuit, temperature=95, resistance=3.6 * (235 + 95) / (235 + 25))
    holds(motor.circuit, d_inductance=0.036, q_inductance=0.051, magnet_flux=0.5073906)
    holds(motor.imperfections, magnet_tolerance=0.01, emf_harmonics=0.03)
    assert astuple(motor.mechanics.fittings.bearing) == approx((9, 0.008, 0.039, math.pi / 12))


def test_the_new_keys_of_a_dc_motor_and_of_a_rotor_on_magnetic_bearings():
    rotor = machine("amb")
    assert machine("dc").armature.U_b == 1.2
    assert (rotor.design.run_down, rotor.contactor_delay) == approx((12, 0.035))


def test_a_test_set():
    holds(machine("test-set"), set_current=16, frequency=60)


def test_a_machine_in_python_still_runs():
    pump = machine("pump")
    holds(pump, pressure=4e5, flow=0.015)
    assert pump.start(seed=1).advance(100)[-1] == approx([4e5, 0.015], rel=0.03)


def test_an_fmu(tmp_path):
    pytest.importorskip("fmpy", reason="needs the fmu extra")
    pytest.importorskip("pythonfmu3", reason="needs pythonfmu3, which .ci/run installs")
    source = Path(__file__).parents[1] / "twin" / "fmu" / "tank.py"
    build = [sys.executable, "-m", "pythonfmu3", "build", "-f", source]
    subprocess.run(build, cwd=tmp_path, check=True)
    tank = api.load_machine(shutil.copy(WRITTEN / "fmu.yaml", tmp_path))
    (water, echo), (leak, burst) = tank.channels, tank.faults
    holds(tank, rate=100, settling=0.5)
    holds(water, name="water", unit="°C", meaning="in the tank", rated=100, full_scale=150)
    holds(echo, unit="V", alternating=True, group="probe")
    holds(*tank.settings, name="air", low=0, high=40, default=25)
    assert (water.flaws.noise, tank.seed_variable.name) == (0.002, "seed")
    assert [*tank.start_values.values()] == [(0, 1e-6)]
    assert (leak.places, leak.severity.high, burst.category) == (("top",), 3, "failure")


def test_a_scenario_of_protection():
    scenario = api.load_scenario(WRITTEN / "protection.yaml")
    stop, start, dip, decoy, jam, _, second_jam = scenario.entries
    holds(scenario, heat="hot", ends_at_a_trip=True)
    holds(scenario.expect, resets=2, control=False)
    bands = {name: ends(band) for name, band in scenario.site.bands.items()}
    assert bands == {"supply_unbalance": (0, 0.008), "load_cycle": (0, 0.15)}
    assert [each.settings["running"].low for each in (stop, start)] == [0, 1]
    assert (dip.settings["voltage"].low, decoy.decoy, jam.decoy) == (0.96, True, False)
    assert (astuple(jam.trip), astuple(second_jam.trip)) == ((0.5, 10, None), (0, 8, 0.2))


def test_a_scenario_of_an_instruments_recording():
    scenario = api.load_scenario(WRITTEN / "recorded.yaml")
    truth = [each.labels for each in scenario.scripts[0].stretches]
    assert truth == [(), ("cavitation",)]
    player = Player(scenario, 0)
    va, ia, speed = np.concatenate([player.advance(1)[0] for _ in range(8)]).T
    assert va == approx([150, -50, 25, 100, 300, -100, 50, 200])
    assert ia == approx([3, -1, 0.5, 2, 1, -1, 2.5, 0])
    assert speed / RPM == approx([1200] * 4 + [1500] * 4)


def test_a_campaign():
    campaign = read_campaign(WRITTEN / "campaign.yaml")
    jam, search, short, long, *immunities, curve = campaign.studies
    assert (jam.runs, jam.subject.trip_within, search.levels[-1]) == (12, 20, "50 %")
    assert [(each.seconds, each.runs) for each in (short, long)] == [(20, 6), (120, 1)]
    assert [each.disturbance for each in immunities] == ["supply_unbalance", "voltage"]
    assert short.condition.steps == {"load": "60..90 %"}
    assert ends(short.condition.site.bands["load_cycle"]) == (0, 0.1)
    assert (campaign.search_runs, campaign.expect.resets) == (6, 1)
    holds(curve, trip_class="10A", set_current=2.4, warm_up=600, longest_wait=3600)
    assert {(state, x) for state in ("cold", "hot") for x in (1.5, 4)} <= {*curve.points}
    assert ends(curve.must_protect) == (1.5, 4)


def test_an_opc_ua_client_that_trips():
    board = plan_board(str(WRITTEN / "client-board.yaml")).board
    assert (board.is_client, board.hello_timeout) == (True, 600)
    assert (board.trips, board.recloses) == (("open_phase", "overload"), ("healthy",))


def test_an_onnx_board_still_judges():
    pytest.importorskip("onnxruntime", reason="needs the onnx extra")

    @api.scenario(machine="induction-1.1kw", duration="3 s", expect={"control": False})
    def overload(rig):
        yield rig.wait(1.5)
        rig.inject("overload", severity="180 %")

    result = api.run(overload, WRITTEN / "onnx-board.yaml", clock="lockstep", seed=1)
    holds(result.info.identity, rate=100, window=20, period=10, bits=12, anti_alias=False)
    assert (result.outcome, result.score.recall) == ("pass", 1)


@pytest.mark.parametrize(
    "name, subject, fault",
    [
        ("som-dc", "dc-motor", api.Fault("overload", None, 1.6)),
        ("stator", "induction-1.1kw", api.Fault("winding_short", "b", 0.15)),
        ("spectral", "induction-1.1kw", api.Fault("winding_short", "c", 0.1)),
        ("power", "induction-1.1kw", api.Fault("winding_short", "a", 0.05)),
        ("envelope", "induction-1.1kw", api.Fault("bearing", "outer", 0.003)),
        ("inverter", "drive-2.2kw", api.Fault("open_switch", "b_low")),
        ("amb", "amb-compressor", api.Fault("sensor_gain", "2", 0.3)),
        ("amb-cnn", "amb-compressor", api.Fault("sensor_gain", "2", 0.3)),
    ],
)
def test_a_model_tells_a_fault_of_its_machine_from_health(name, subject, fault):
    if name == "amb-cnn":
        pytest.importorskip("torch", reason="needs the train extra")
    model = api.load_model(OF_0_2_0 / "models" / f"{name}.safetensors")
    stages = [Stage(2, commission=True), Stage(2), Stage(3, fault=fault)]
    scenario = staged(api.load_machine(subject), stages, site=LAB)
    run, detector = api.play(scenario, api.Sampling.of(model.spec), seed=1), make_detector(model)
    for window in run.references:
        detector.commission(window)
    said = [detector.labels[detector.judge(window).label] for window in run.windows]
    assert (said[list(run.labels).index(fault.label) // 2], said[-1]) == ("healthy", fault.label)
    assert fault.kind in api.render_card(model)


def test_every_message_keeps_its_bytes():
    counts, labels = struct.pack("<3H", 2048, 3072, 0), ("healthy", "fault")
    messages = [
        wire.Hello(),
        wire.Identity("rms", "1.0", (("ia", 10),), labels, 1000, 100, 50, 16, 12, signed=False),
        wire.Start(0x01020304, 100, (10,)),
        wire.Ready(0x01020304),
        wire.Samples(0, True, counts),
        wire.VerdictMessage(50, 100, 1, 0.75, 0.25, 120),
        wire.Sync(7),
        wire.Ack(7, 150, 1),
        wire.Log("hi"),
        wire.Stop(),
        wire.Record(),
        wire.Source("clamp", "1.0", (("ia", 0.0078125, 2048),), 1000, 12, signed=False),
        wire.Capture(5, counts),
        wire.Cost(12_500, 3_000),
        wire.Trip(150),
        wire.Reclose(),
    ]
    stored = (OF_0_2_0 / "made" / "wire.bin").read_bytes()
    assert list(wire.Decoder().messages(stored)) == messages
    assert b"".join(message.encode() for message in messages) == stored
