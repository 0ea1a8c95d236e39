"""The vibration on its way to a board, a file, a page and a client."""

import json
import math

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.cli.app import app
from rotortwin.hil.observe import LinkCounts, Timing
from rotortwin.hil.publisher import RunPublisher
from rotortwin.report.signals import velocity_rms
from rotortwin.scenarios.player import Player
from rotortwin.scoring.score import Score
from rotortwin.service.page.view import as_json, view
from rotortwin.store.stored_run import StoredRun
from tests.browser import chromium
from tests.hil.page_board import Honest
from tests.hil.runs import write
from tests.report.kept import keep
from tests.service.page_parts import played, serving, state_after

SPALL = """
machine: induction-1.1kw
duration: 4 s
timeline: [{at: 1.5 s, inject: bearing/outer, severity: 1.5 mm}]
expect: {settle: 0.1 s}
"""
HEALTHY = "machine: induction-1.1kw\nduration: 0.6 s\n"


class Listener(Honest):
    channels, labels = ("accel_v",), ("healthy", "bearing")
    rate, window, period, max_rows, bits, full_scale = 25_600, 2560, 2560, 120, 16, 500.0

    def detect(self, rows):
        return "healthy"


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_one_axis_at_25600_hz_fits_921600_baud_and_is_what_simulate_gives(tmp_path, clock):
    result = keep(tmp_path, Listener(), HEALTHY, clock)
    assert (result.outcome, result.info.board.baud) == ("pass", 921_600)
    assert result.link.frames_lost == 0 and result.link.line_share < 0.8
    sent = StoredRun(tmp_path / "run").samples(0, 10**6)
    simulated = api.simulate(write(tmp_path, HEALTHY), seed=1, channels=["accel_v"])
    assert (simulated.rate, len(sent)) == (25_600, 15_360)
    assert np.abs(sent - simulated.samples).max() < 500 / 2**15


def test_three_axes_fit_at_12_khz_and_a_current_alone_stays_at_10(tmp_path):
    three = Listener(channels=("accel_h", "ACCEL_V", "accel_a"), rate=12_000, max_rows=40)
    assert keep(tmp_path, three, HEALTHY).outcome == "pass"
    (other := tmp_path / "other").mkdir()
    assert "has only 10000 Hz" in keep(other, Listener(channels=("ia",)), HEALTHY).reasons[0]


def test_simulate_keeps_its_columns_and_their_samples_unless_asked_for_more(tmp_path):
    scenario = write(tmp_path, SPALL.replace("4 s", "3.6 s"))
    usual = api.simulate(scenario, seed=1)
    both = api.simulate(scenario, seed=1, channels=["accel_v", "ia", "IA"], rate="10 kHz")
    assert (len(usual.names), usual.rate, both.names) == (8, 10_000, ("accel_v", "ia"))
    assert np.array_equal(both["ia"], usual["ia"]) and np.array_equal(both.labels, usual.labels)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"channels": ["accel_z"]}, "no channel 'accel_z'"),
        ({"channels": ["accel_v"], "rate": "48 kHz"}, "up to 25600 Hz"),
        ({"rate": 12_000}, "up to 10000 Hz"),
        ({"rate": 0}, "at least 1 Hz"),
        ({"channels": "accel_v"}, "a list of names"),
        ({"channels": [3]}, "a list of names"),
    ],
)
def test_simulate_refuses_what_the_machine_cannot_give(keys, cause):
    with pytest.raises(api.InputError, match=cause):
        api.simulate("envelope-tour", **keys)


def test_a_simulated_file_plays_as_a_recording_with_its_bearing(tmp_path):
    options = ["--channels", "accel_v,speed", "--seed", "1", "-o", str(tmp_path / "spall.csv")]
    assert (
        CliRunner().invoke(app, ["simulate", str(write(tmp_path, SPALL)), *options]).exit_code == 0
    )
    text = "recording: {file: spall.csv, bearings: {drive_end: 6205}}\nexpect: {identify: place}"
    result = api.run(write(tmp_path, text), "builtin:envelope", clock="lockstep")
    assert (result.outcome, result.info.machine.rate) == ("pass", approx(25_600))
    assert result.info.machine.facts["bearing"] == ("6205", "")


def test_a_script_cannot_wait_for_the_vibration():
    @api.scenario(machine="dc-motor", duration="1 s")
    def waits(rig):
        yield rig.signal("accel_v", above="5 g")

    with pytest.raises(api.InputError, match="cannot wait for 'accel_v'"):
        api.simulate(waits)


@pytest.fixture(scope="module")
def updates(tmp_path_factory):
    return played(tmp_path_factory.mktemp("spall"), SPALL, vibrates=True)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def test_the_pages_envelope_peaks_on_the_mark_of_the_outer_race(updates, browser):
    state = state_after(updates)
    plot = json.loads(as_json(view(state)))["plots"][3]
    levels = np.array(plot["series"][0]["values"])
    turns = updates[-1].signals[:, 3].mean() / math.tau
    marks = {mark["name"]: mark["every"] / turns for mark in plot["marks"]}
    assert marks == approx({"outer": 3.585, "inner": 5.415, "ball": 4.714}, rel=0.003)
    assert np.linspace(*plot["x"], len(levels))[levels.argmax()] / turns == approx(3.585, rel=0.02)
    with serving(updates) as (_, url):
        browser.open(url)
        browser.wait_for_text("#plots", "Envelope spectrum of accel_v")
        assert "accel_v, velocity" in browser.texts("dt") and not browser.errors


def test_the_velocity_is_of_the_last_two_seconds(updates, tmp_path):
    state = state_after(updates)
    whole = api.simulate(write(tmp_path, SPALL), seed=1, channels=["accel_h"])["accel_h"]
    last = whole[: math.ceil(25.6 * round(1000 * updates[-1].time))][-51_200:]
    assert state.velocities["accel_h"] == approx(velocity_rms(last, 25_600, {}))
    assert not state_after(updates[:3]).velocities


def test_snapshots_that_do_not_overlap_still_give_a_velocity(tmp_path):
    scenario = api.load_scenario(write(tmp_path, SPALL))
    player, publisher = Player(scenario, 1), RunPublisher([], 0.0)
    player.start_vibration()
    list(player.blocks(3000))
    now = publisher.snapshot(player, Score(), Timing(), LinkCounts())
    whole = api.simulate(scenario, seed=1, channels=["accel_h"])["accel_h"]
    assert np.array_equal(now.vibration[:, 0], whole[51_200:76_800])
    assert velocity_rms(now.vibration[:, 0], 25_600, {})


def test_the_report_draws_the_envelope_with_the_bearings_lines(tmp_path, browser):
    board = Listener(channels=("accel_v", "speed"), rate=12_000, max_rows=60)
    keep(tmp_path, board, SPALL)
    browser.open((tmp_path / "run" / "report.html").as_uri())
    browser.wait_for("document.body.dataset.drawn")
    x, y, marks = (
        browser.evaluate(f"Array.from(model('demodulated {name}').data.{axis})")
        for name, axis in (("fault", "x"), ("fault", "y"), ("outer", "x"))
    )
    assert x[np.argmax(y)] == approx(marks[0], rel=0.025) and len(marks) == 3
    assert browser.evaluate("model('demodulated').inner_width") > 400
    assert max(browser.evaluate("Array.from(model('line fault').data.x)")) > 5900
    assert "mm/s rms" in browser.text("#fault-key") and not browser.errors
