"""A touchdown is never in healthy time, and a board is not blamed for what it makes of one."""

import math

import numpy as np
import pytest

from rotortwin import api
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.recorded_labels import faults_of
from rotortwin.scoring.rules import failures
from rotortwin.scoring.trips import Trip, TripScorer
from rotortwin.scoring.truth import Episode, TripTimes
from tests.hil.page_board import Honest, listening
from tests.hil.runs import run_against, write
from tests.protection.relays import TRIP
from tests.scoring.given_verdicts import fault, saying, score_board, truth_of
from tests.twin.amb.rigs import RIG

CLEARANCE = 100e-6
# It is stable at every speed, but its unbalance is too much for the critical speed of 975 rpm.
CRITICAL = """
machine: rig.yaml
duration: 6 s
timeline:
  - {at: 0 s, speed: 1300 rpm}
  - {at: 0.5 s, speed: 600 rpm}
"""
DROPPED = """
machine: amb-compressor
duration: 4 s
timeline:
  - {at: 1 s, inject: actuator_gain/1, severity: -100 %, for: 1 s}
"""


@pytest.fixture
def folder(tmp_path):
    text = RIG.read_text(encoding="utf-8").replace("20 g mm", "200 g mm")
    write(tmp_path, text.replace("0.4 mm", "0.1 mm"), "rig.yaml")
    return tmp_path


class Proximity(Honest):
    channels, labels, full_scale = ("x1", "x2", "x3", "x4"), ("healthy", "touchdown"), 1e-3
    bits, limit = 16, CLEARANCE

    def detect(self, rows):
        radius = max(max(math.hypot(*row[:2]), math.hypot(*row[2:])) for row in rows)
        return "touchdown" if radius > self.limit else "healthy"


def radii(signals):
    return np.maximum(*(np.hypot(signals[f"x{n}"], signals[f"x{n + 1}"]) for n in (1, 3)))


@pytest.mark.parametrize("rate", [None, 2000])
def test_a_critical_speed_that_uses_up_the_clearance_is_labelled_touchdown(folder, rate):
    signals = api.simulate(write(folder, CRITICAL), seed=1, rate=rate)
    down = signals.labels == "touchdown"
    assert set(signals.labels[~down]) == {"healthy"} and not down[-1]
    assert signals.t[down][0] == pytest.approx(signals.events[0].time)
    # The sensors err by 2 %, and by their noise.
    assert radii(signals)[~down].max() < 1.06 * CLEARANCE
    assert radii(signals)[down].max() > CLEARANCE


@pytest.mark.parametrize("steps", [7, 5000])
def test_the_truth_does_not_depend_on_the_length_of_the_blocks(folder, steps):
    def truth(steps):
        player = Player(api.load_scenario(write(folder, CRITICAL)), 1)
        while player.step < 6000:
            player.advance(steps)
        return [(span.start, span.label) for span in player.truth.spans]

    assert truth(steps) == truth(500) and len(truth(500)) == 3


def test_a_rotor_that_is_still_down_after_its_fault_is_not_healthy(tmp_path):
    signals = api.simulate(write(tmp_path, DROPPED), seed=1)
    changes = np.flatnonzero(signals.labels[1:] != signals.labels[:-1]) + 1
    assert signals.labels[changes].tolist() == ["actuator_gain/1", "touchdown", "healthy"]
    assert radii(signals)[signals.labels == "healthy"].max() < 50e-6


def test_a_touchdown_in_a_recording_is_not_scored_unless_it_is_declared():
    assert faults_of("touchdown", {}) is None
    assert faults_of("touchdown", {"touchdown": "fault"}) == ("touchdown",)


def test_a_decoy_that_drops_the_rotor_is_not_scored(tmp_path):
    player = Player(api.load_scenario(write(tmp_path, DROPPED.replace("s}", "s, decoy: true}"))), 1)
    list(player.blocks(1500))
    span = player.truth.spans[-1]
    assert (span.label, span.unscored) == ("actuator_gain/1", "touchdown")


@pytest.mark.parametrize("latches", [False, True])
def test_a_board_that_alarms_on_a_touchdown_passes(folder, latches):
    class Latching(Proximity):
        def detect(self, rows):
            self.limit = 0.0 if super().detect(rows) == "touchdown" else self.limit
            return super().detect(rows)

    board = Latching(limit=1.02 * CLEARANCE) if latches else Proximity(limit=1.02 * CLEARANCE)
    result = run_against(folder, board, CRITICAL, latches)
    assert (result.outcome, result.reasons) == ("pass", ())
    assert result.score.windows.unscored > 5 and result.score.false_alarms.healthy_time > 0.5


def test_a_touchdown_in_commissioning_is_the_benchs_error_and_rescore_agrees(folder):
    path = write(folder, CRITICAL + "  - {at: 1 s, commission: 3 s}")
    with listening(Proximity(limit=0.0)) as url:
        result = api.run(path, url, clock="lockstep", seed=1, out=folder / "run")
    assert api.rescore(folder / "run").reasons == result.reasons
    assert (result.outcome, [reason.code for reason in result.reasons]) == ("error", ["untested"])
    assert "during commissioning" in result.reasons[0]


def test_a_board_whose_own_trip_spoils_the_commissioning_fails(folder):
    class Tripping(Proximity):
        def answer(self, first, label):
            self.say(first, "healthy")
            if first == 200:
                self.send(TRIP, first.to_bytes(4, "little"))

    write(folder, (folder / "rig.yaml").read_text("utf-8") + "run_down: 2 s\n", "rig.yaml")
    text = CRITICAL.replace("speed: 600 rpm", "commission: 2 s").replace("6 s", "3 s")
    result = run_against(folder, Tripping(), text)
    assert any("had a touchdown at 1." in note for note in result.notes)
    assert (result.outcome, result.reasons[0].code) == ("fail", "nuisance_trip")


def test_touchdown_is_a_right_name_of_the_fault_that_caused_it(tmp_path):
    text = DROPPED + "expect: {control: false, settle: 0.2 s, within: 0.5 s}"
    result = run_against(tmp_path, Proximity(limit=250e-6), text)
    assert (result.outcome, result.score.episodes[0].in_time) == ("pass", True)


def test_an_alarm_has_settle_to_end_after_the_lift_off_and_no_more():
    truth = truth_of((0,), (2, "touchdown"), (3,))
    for until, codes in ((3.5, []), (4.5, ["false_alarms"])):
        scorer = score_board(truth, saying((0, "healthy"), (2, "fault"), (until, "healthy")), 6)
        assert [reason.code for reason in failures(scorer, 6000, True)][:1] == codes


def test_a_fault_that_begins_in_a_touchdown_has_its_time_from_the_lift_off():
    bias = fault("sensor_bias/1", 2.5)
    truth = truth_of((0,), (2, "touchdown"), (2.5, bias, "touchdown"), (8, bias))
    scorer = score_board(truth, saying((0, "healthy"), (2, "unknown"), (8.5, "sensor_bias/1")), 12)
    assert failures(scorer, 12_000, True) == []


def test_a_trip_on_a_touchdown_is_neither_a_nuisance_nor_early():
    slow = Episode("unbalance", 5, 5, trip=TripTimes(after=10))
    truth = truth_of((0,), (2, "touchdown"), (3,), (5, slow), (6, slow, "touchdown"))
    trips = TripScorer(truth, settle=0.5)
    findings = [trips.add(Trip(time)).finding for time in (1.5, 2.5, 3.3, 4.5, 5.5, 6.5)]
    assert findings == ["nuisance", "allowed", "allowed", "nuisance", "early", "allowed"]
