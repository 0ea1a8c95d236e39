"""The shipped model on simulated drives. There is a verdict every 5 ms, and a step is 1 ms."""

from itertools import combinations, groupby

import numpy as np
import pytest

from rotortwin.errors import InputError
from rotortwin.models.catalogue import make_detector
from rotortwin.models.inverter.plans import Stretch, rated_frequency
from rotortwin.models.inverter.suspects import TURN, Suspects
from rotortwin.twin.drive.drive import SWITCHES
from rotortwin.twin.machine import Fault
from tests.firmware.variants import changed
from tests.models.inverter.driven import MOTORS, currents_of, motor_named, said_of, shipped

USUAL = {"speed": 0.6, "load": 0.4}


def with_open(switches, motor="vector", settings=USUAL):
    return currents_of(motor, Stretch(100, settings), Stretch(400, switches=switches))


@pytest.mark.parametrize("motor", MOTORS)
@pytest.mark.parametrize("switch", SWITCHES)
def test_an_open_switch_is_named_within_two_cycles_until_it_conducts_again(motor, switch):
    stretches = Stretch(100, USUAL), Stretch(300, switches=(switch,)), Stretch(300)
    said = said_of(currents_of(motor, *stretches))[2:]
    assert [label for label, _ in groupby(said)] == ["healthy", switch, "healthy"]
    cycle = 200 / (USUAL["speed"] * rated_frequency(motor_named(motor)))
    assert 18 <= said.index(switch) < 18 + 2 * cycle
    assert said[77] == switch and said[78 + round(3 * cycle)] == "healthy"


@pytest.mark.parametrize("motor", MOTORS)
def test_of_any_two_open_switches_both_are_named_in_turn_and_no_third(motor):
    for pair in combinations(SWITCHES, 2):
        said = said_of(with_open(pair, motor, {"speed": 0.8, "load": 0.3}))
        assert set(said[20:]) - {"healthy"} == set(said[-2 * TURN :]) == set(pair)


@pytest.mark.parametrize("speed", [0.06, 0.2, 1.0, 1.8])
def test_the_speed_does_not_matter(speed):
    cycle = round(20 / speed)
    stretches = Stretch(2 * cycle, {"speed": speed, "load": 0}), Stretch(8 * cycle, {}, ("b_low",))
    said = said_of(currents_of("vector", *stretches))
    assert said[-1] == "b_low" and set(said) <= {"unknown", "healthy", "b_low"}


def test_the_scale_does_not_matter():
    currents = with_open(("a_high",))
    assert said_of(currents * 1e-4) == said_of(currents) == said_of(currents * 3e3)


@pytest.mark.parametrize(
    ("wiring", "named"),
    [([1, 2, 0], "c_high"), ([1, 0, 2], "b_high"), ([0, 2, 1], "a_high")],
)
def test_the_name_follows_the_line_in_either_phase_order(wiring, named):
    assert set(said_of(with_open(("a_high",))[:, wiring])[40:]) == {named}


def test_two_noisy_sensors_with_offsets_and_wrong_gains_are_enough():
    currents = with_open(("c_low",))
    peak = currents[:100].max()
    noise = np.random.default_rng(0).normal(0, 0.02 * peak, (len(currents), 2))
    two = currents[:, :2] * [1.04, 0.97] + [0.04 * peak, -0.02 * peak] + noise
    said = said_of(np.c_[two, -two.sum(axis=1)])
    assert set(said[2:20]) == {"healthy"} and set(said[40:]) == {"c_low"}


@pytest.mark.parametrize("motor", MOTORS)
def test_starts_stops_steps_braking_and_dips_raise_no_alarm(motor):
    currents = currents_of(
        motor,
        Stretch(200, {"running": 0, "speed": 1.0, "load": 0.8}),
        Stretch(2600, {"running": 1}),
        Stretch(300, {"load": 0.0}),
        Stretch(1000, {"speed": 0.6}),
        Stretch(300, {"load": 1.0}),
        Stretch(150, other=Fault("undervoltage", None, 0.8)),
        Stretch(1500, {"load": 0.3}),
        Stretch(2500, {"running": 0}),
    )
    said = said_of(currents)
    assert set(said) == {"healthy", "unknown"}
    assert set(said[10:40] + said[-40:]) == {"unknown"} and set(said[300:560]) == {"healthy"}


@pytest.mark.parametrize("motor", MOTORS)
@pytest.mark.parametrize(
    "fault",
    [
        Fault("winding_short", "a", 0.15),
        Fault("high_resistance", "b", 3.0),
        Fault("current_sensor", "c", -0.3),
        Fault("dc_link_capacitor", None, 0.8),
    ],
    ids=lambda fault: fault.kind,
)
def test_another_fault_is_not_taken_for_an_open_switch(motor, fault):
    currents = currents_of(motor, Stretch(100, USUAL), Stretch(400, other=fault), Stretch(200))
    assert set(said_of(currents)[2:]) == {"healthy"}


def test_an_alarm_stands_while_the_fault_stalls_the_motor_and_ends_with_the_current():
    turning = with_open(("a_high",))
    held = turning[: np.argmax(turning[400:, 1] - turning[400:, 2]) + 401]
    stalled = np.vstack([held, np.tile(held[-1], (2000, 1))])
    assert said_of(stalled)[-1] == "a_high"
    assert said_of(np.vstack([stalled, np.zeros((1000, 3))]))[-1] == "unknown"


@pytest.mark.parametrize("level", [0.0, 0.01, 5.0])
def test_noise_or_a_direct_current_is_unknown(level):
    noise = np.random.default_rng(0).normal(0, 0.005, (3000, 3))
    said = said_of(noise + level * np.array([0, 1, -1]))
    assert set(said) <= {"unknown", "healthy"} and said.count("unknown") > 0.95 * len(said)


def test_window_by_window_it_says_what_it_says_of_a_whole_run():
    currents, detector = with_open(("a_low", "b_high")), make_detector(shipped())
    one_by_one = [detector.judge(window).label for window in currents.reshape(-1, 5, 3)]
    assert one_by_one == [each.label for each in make_detector(shipped()).judge_all(currents)]


def test_a_new_switch_is_named_at_once_and_then_they_take_turns():
    suspects = Suspects()
    suspects.weigh(4, log_odds=10, way=2)
    assert [suspects.name() for _ in range(3)] == [4] * 3
    suspects.weigh(1, log_odds=10, way=2)
    assert [suspects.name() for _ in range(2 * TURN + 1)] == [1] * TURN + [4] * TURN + [1]
    suspects.weigh(1, log_odds=-10, way=2)
    assert suspects.name() == 4


@pytest.mark.parametrize("damage", [{"rate": 2000}, {"period": 1}, {"arrays": {}}])
def test_a_damaged_model_is_refused(damage):
    with pytest.raises(InputError, match="damaged"):
        make_detector(changed(shipped(), **damage))
