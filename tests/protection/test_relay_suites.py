"""The example relay on the built-in suites. Its trip times follow from its one time constant."""

import math
import shutil

import pytest
from pytest import approx

from rotortwin import api
from rotortwin.scenarios.scripts import load_scenarios
from tests.cli.command import rotortwin
from tests.hil.runs import write
from tests.protection.relays import EXAMPLES, build_example

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["cc", "make"])), reason="needs a C compiler and make"
)
LIMIT = 1.125**2
TIME_CONSTANT = 7 / math.log(7.2**2 / (7.2**2 - LIMIT))


def replica_time(current, heat=0.0):
    return TIME_CONSTANT * math.log((current**2 - heat) / (current**2 - LIMIT))


def run_suite(folder, name, settings=""):
    relay = build_example(folder, settings=settings) / "relay"
    return [
        api.run(each, f"exec:{relay}", clock="lockstep", seed=1) for each in load_scenarios(name)
    ]


def codes(results):
    return {reason.code.value for result in results for reason in result.reasons}


def test_the_example_passes_class_10_in_the_times_of_its_replica(tmp_path):
    results = run_suite(tmp_path, "relay-class-10")
    assert [result.outcome for result in results] == ["pass"] * 4
    times = [trip.seconds for result in results for trip in result.score.trips]
    after_the_pause = math.exp(-15 / (3 * TIME_CONSTANT))
    tests = [(7.2, 0), (1.5, 1), (7.2, 0), (7.2, after_the_pause), (1.2, 1.05**2)]
    assert times == approx([replica_time(*test) for test in tests], rel=0.02, abs=0.15)


@pytest.mark.parametrize(
    "settings, name, code",
    [
        ("-DTRIP_TIME=2.333f", "relay-cold-10", "tripped_early"),
        ("-DTRIP_TIME=21", "relay-cold-10", "tripped_late"),
        ("-DTHERMAL_MEMORY=0", "relay-thermal-memory", "no_thermal_memory"),
    ],
)
def test_a_relay_that_is_off_fails_for_that_reason(tmp_path, settings, name, code):
    assert codes(run_suite(tmp_path, name, settings)) == {code}


@pytest.mark.parametrize(
    "seconds, classes", [(3, ["10a"]), (7, ["10a", "10", "20"]), (14, ["20", "30"]), (25, ["30"])]
)
def test_each_class_takes_the_trip_times_of_its_own_band(tmp_path, seconds, classes):
    relay = build_example(tmp_path, settings=f"-DTRIP_TIME={seconds}") / "relay"
    results = {
        name: api.run(f"relay-cold-{name}", f"exec:{relay}", clock="lockstep")
        for name in ("10a", "10", "20", "30")
    }
    assert [name for name, result in results.items() if result.outcome == "pass"] == classes


def test_the_example_lets_its_motor_start_and_saves_it_from_a_jam(tmp_path):
    (result,) = run_suite(tmp_path, EXAMPLES / "relay/motor.yaml")
    assert result.outcome == "pass" and result.hottest.temperature < result.hottest.limit


def test_another_set_current_is_given_as_a_machine(tmp_path):
    relay = build_example(tmp_path, settings="-DSET_CURRENT=40") / "relay"
    machine = write(tmp_path, "kind: test_set\nset_current: 40 A\nfrequency: 60 Hz")
    run = "run", "relay-cold-10", "--board", f"exec:{relay}", "--clock", "lockstep"
    assert rotortwin(tmp_path, *run, "--machine", machine).returncode == 0
    assert rotortwin(tmp_path, *run).returncode == 1


@pytest.mark.skipif(
    not all(map(shutil.which, ["qemu-system-arm", "arm-none-eabi-gcc"])),
    reason="needs qemu and the Arm toolchain",
)
def test_the_example_passes_the_test_from_cold_on_an_emulated_chip(tmp_path):
    board = build_example(tmp_path, "relay.elf") / "qemu.yaml"
    result = api.run("relay-cold-10", board, clock="lockstep", seed=1)
    assert result.outcome == "pass"
    assert result.score.trips[0].seconds == approx(replica_time(7.2), abs=0.15)
