"""The closed loop's frequencies, and the speeds at which it is unstable."""

import math
import re

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from rotortwin.cli.summaries import summarise
from rotortwin.errors import InputError
from rotortwin.scenarios.entries import DrawnEntry
from rotortwin.scenarios.machines import load_machine
from rotortwin.service.history import OperatorHistory
from rotortwin.twin.amb.stability import unstable_bands
from rotortwin.twin.machine import Fault
from tests.hil.runs import write
from tests.twin.amb.compressor import RPM
from tests.twin.amb.rigs import RIG, write_band

BAND = r"unstable ones: 107\d to 816\d rpm"


def scenario(folder, rest):
    write_band(folder)
    return write(folder, f"machine: band.yaml\nduration: 12 s\n{rest}")


def printed(lines, name):
    (line,) = (line for line in lines if line.startswith(f"{name}:"))
    return np.array(re.findall(r"([\d.]+) Hz \(([\d.]+) % damping", line), float)


def test_check_prints_the_closed_loops_frequencies_which_are_near_the_measured_ones():
    lines = list(summarise(str(RIG)))
    frequencies = printed(lines, "closed_loop_at_rest")[:, 0]
    assert frequencies.tolist() == [16.2, 63.3, 65.2, 103.0, 163.5, 195.4]
    assert frequencies[[0, 3, 4, 5]] == approx([16.5, 100, 163, 204.5], rel=0.05)
    assert "bending_1_at_rest: 21.61 Hz" in lines and "unstable_speeds: none" in lines
    backward, forward = (printed(lines, f"closed_loop_{way}") for way in ("backward", "forward"))
    assert backward[3, 0] < 103.0 < forward[3, 0]


def test_the_twin_rings_at_the_printed_frequencies_and_dies_away_at_their_damping():
    machine = load_machine(RIG)
    modes = printed(list(summarise(str(RIG))), "closed_loop_at_rest")
    struck, left = (machine.start(1, {"speed": 0}) for _ in range(2))
    struck.inject(Fault("sensor_bias", "1", 2e-6))
    struck.advance(300), left.advance(300)
    # One seed gives both the same noise.
    ringing = struck.advance(3000)[:, 0] - left.advance(3000)[:, 0]
    early, late = (
        np.abs(np.fft.rfft(part * np.blackman(10_000), 200_000))
        for part in (ringing[:10_000], ringing[2000:12_000])
    )
    for frequency, damping in modes[modes[:, 1] < 5]:
        near = np.arange(round(20 * frequency) - 40, round(20 * frequency) + 40)
        peak = near[early[near].argmax()]
        assert peak / 20 == approx(frequency, rel=0.005)
        decay = math.log(early[peak] / late[peak]) / 0.2
        assert 100 * decay / (math.tau * frequency) == approx(damping, rel=0.1)


def test_the_twins_motion_grows_in_the_band_as_the_pole_says_and_not_beside_it(tmp_path):
    machine = load_machine(write_band(tmp_path))
    (band,) = machine.unstable_speeds
    for speed in (band.low - 200 * RPM, band.high + 200 * RPM):
        twin = machine.start(1, {"speed": speed})
        twin.advance(10_000)
        assert not twin.touchdowns()
    twin = machine.start(1, {"speed": 5000 * RPM, "residual_unbalance": 0})
    twin.inject(Fault("sensor_bias", "1", 30e-6))
    radii = np.hypot(*np.diff(twin.advance(1000)[::20, :2], axis=0).T)
    growth = math.log(radii[-50:].mean() / radii[-150:-100].mean()) / 0.2
    assert growth == approx(machine.loop({"speed": 5000 * RPM}).least_stable_pole().growth, rel=0.1)
    twin.advance(2000)
    assert twin.touchdowns()


def test_a_band_of_under_a_hundredth_of_the_speed_is_found(tmp_path):
    machine = load_machine(write_band(tmp_path, offset=6.305))
    (band,) = machine.unstable_speeds
    assert band.high - band.low < 100 * RPM
    for speed, is_stable in ((band.low, True), (band.worst, False), (band.high, True)):
        loops = (machine.loop({"speed": speed}, error, error) for error in (-0.02, 0, 0.02))
        assert all(loop.least_stable_pole().growth < 0 for loop in loops) == is_stable


@pytest.mark.parametrize("meeting", [123.4, 500.0, 876.5])
def test_two_modes_that_flutter_only_where_they_cross_are_found(meeting):
    """s = -1 + j (ω ± sqrt(d² - 4)) for a detuning d, which grows while |d| < sqrt(3)."""

    def sampled(speed):
        detuning = speed - meeting
        rates = np.array([[1j * detuning, 2], [2, -1j * detuning]]) + (300j - 1) * np.eye(2)
        values, vectors = np.linalg.eig(rates)
        return vectors * np.exp(1e-4 * values) @ np.linalg.inv(vectors)

    (band,) = unstable_bands(sampled, 1000.0)
    assert band[:2] == approx((meeting - math.sqrt(3), meeting + math.sqrt(3)), abs=0.06)


@pytest.mark.parametrize(
    "rest",
    [
        "timeline: [{at: 1 s, speed: 0 rpm}]",
        "timeline: [{at: 0 s, speed: 500..9000 rpm}]",
        "timeline: [{at: 0 s, speed: 500 rpm}, {at: 2 s, speed: 9000..10000 rpm}]",
        "start: standstill",
    ],
)
def test_a_run_through_the_band_is_refused_with_its_speeds(tmp_path, rest):
    with pytest.raises(InputError, match=BAND):
        list(summarise(str(scenario(tmp_path, rest))))


def test_a_run_on_one_side_of_the_band_is_played_and_a_clients_setpoint_is_not(tmp_path):
    path = scenario(tmp_path, "timeline: [{at: 1 s, speed: 9000 rpm}]")
    assert list(summarise(str(path)))
    assert "unstable_speeds: 1075 to 8166 rpm" in summarise(str(tmp_path / "band.yaml"))

    def order(rpm):
        entry = DrawnEntry("the order", 5.0, {"speed": rpm * RPM}, None, None, None, None)
        OperatorHistory().check(api.load_scenario(path), 1, entry)

    order(8500)
    with pytest.raises(InputError, match=BAND):
        order(500)


def test_simulate_and_a_campaign_refuse_the_band_too(tmp_path):
    with pytest.raises(InputError, match=BAND):
        api.simulate(scenario(tmp_path, "timeline: [{at: 0.1 s, speed: 0 rpm}]"), seed=1)
    campaign = "machine: band.yaml\nsettings: {speed: 500..9000 rpm}\nhealthy: 1 min"
    with pytest.raises(InputError, match=BAND):
        list(summarise(str(write(tmp_path, campaign, "campaign.yaml"))))
