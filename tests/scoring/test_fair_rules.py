"""Decoys, several faults, abstaining and stalls, with no twin."""

import pytest

from rotortwin.scoring.expect import Expect
from rotortwin.scoring.outcome import decide
from rotortwin.scoring.progress import LinkCounts, RunProgress
from rotortwin.scoring.timing import Timing
from rotortwin.scoring.truth import Episode
from rotortwin.scoring.windows import Grid
from tests.scoring.given_verdicts import TENTHS, fault, saying, score_board, truth_of


def codes(truth, board, seconds=20, grid=TENTHS, **expect):
    scorer, total = (
        score_board(truth, board, seconds, Expect(**expect), grid, finish=False),
        1000 * seconds,
    )
    progress = RunProgress(total, total, seconds, Timing(), LinkCounts(), error=None)
    return {reason.code for reason in decide(scorer, progress)}


@pytest.mark.parametrize("length, delay, within", [(3, 1.8, "2 s"), (19, 11.2, "12 s")])
def test_a_delay_that_meets_within_costs_no_accuracy(length, delay, within):
    truth = truth_of((0,), (2, fault("bar", 2)), (2 + length,))
    board = saying((0, "healthy"), (2 + delay, "bar"), (2 + length, "healthy"))
    assert codes(truth, board, 24, within=within, accuracy="100 %") == set()
    late = score_board(truth, board, 24, Expect(within=within)).score().windows.late
    assert late == round(10 * (delay - Expect().settle))


def test_healthy_after_within_is_wrong():
    board = saying((0, "healthy"), (2.5, "bar"), (10, "healthy"), (10.5, "bar"))
    assert codes(truth_of((0,), (2, fault("bar", 2))), board, accuracy="100 %") == {"accuracy"}


@pytest.mark.parametrize("named_at, broken", [(3.3, set()), (3.5, {"identified_late"})])
def test_a_fault_just_after_commissioning_has_its_time_from_the_first_clean_window(
    named_at, broken
):
    truth = truth_of((0, "commissioning"), (2, fault("bar", 2)))
    board, grid = saying((0, "healthy"), (named_at, "bar")), Grid(1000, 1000, 100)
    assert codes(truth, board, grid=grid, within="0.5 s") == broken


def with_a_decoy(decoy_until=6):
    decoy = Episode("short/a", 2, 2, decoy=True)
    return truth_of((0,), (2, decoy), (decoy_until,), (10, fault("bar", 10)))


@pytest.mark.parametrize(
    "said, broken",
    [
        *((label, set()) for label in ("healthy", "fault", "short", "short/b")),
        ("bar", {"misnamed_decoy", "accuracy"}),
    ],
)
def test_a_decoy_may_be_missed_but_not_given_another_faults_name(said, broken):
    board = saying((0, "healthy"), (2, said), (6, "healthy"), (10, "bar"))
    assert codes(with_a_decoy(), board) == broken


def test_an_alarm_that_began_in_a_decoy_detects_nothing_else():
    board = saying((0, "healthy"), (2, "fault"))
    assert codes(with_a_decoy(decoy_until=9.5), board, identify="fault") == {"not_detected"}


@pytest.mark.parametrize("second, onset", [("sag", 2), ("bar/b", 8)])
def test_faults_of_one_onset_or_one_kind_are_one_episode_and_either_name_is_right(second, onset):
    first, later = fault("bar/a", 2), fault(second, onset)
    truth = truth_of((0,), *[(2, first)] * (onset > 2), (onset, first, later))
    board = saying((0, "healthy"), (2, "bar/a"), (onset, second))
    assert (codes(truth, board, identify="place"), len(truth.episodes)) == (set(), 1)


def test_a_fault_that_is_masked_all_its_life_earns_no_pass():
    first = fault("bar", 2)
    truth = truth_of((0,), (2, first), (8, first, fault("sag", 8)))
    assert codes(truth, saying((0, "healthy"), (2, "bar"))) == {"untested"}


@pytest.mark.parametrize(
    "since, until, motions, broken",
    [
        (0, 0.4, [], set()),
        (0, 2, [], set()),
        (0, 3, [], {"no_answer"}),
        (5, 6, [], {"no_answer"}),
        (5, 8, [(5, "changing speed"), (6, "running")], set()),
        (5, 15, [(5, "stopped"), (14, "running")], set()),
    ],
)
def test_unknown_is_free_only_after_a_start_or_a_change_of_speed(since, until, motions, broken):
    truth = truth_of((0,))
    truth.motions = motions
    board = saying((0, "healthy"), (since, "unknown"), (until, "healthy"))
    assert codes(truth, board) == broken
    alarms = score_board(truth, board, 20).score().false_alarms
    assert (alarms.count, alarms.healthy_time) == (0, pytest.approx(20 - (until - since)))


@pytest.mark.parametrize("motions, passes", [([(2.3, "stalled")], True), ([], False)])
def test_stall_names_the_fault_that_stalled_the_motor(motions, passes):
    truth = truth_of((0,), (2, fault("overload", 2)))
    truth.motions = motions
    assert (not codes(truth, saying((0, "healthy"), (2.5, "stall")))) == passes


def test_a_detector_that_dies_in_the_last_percent_of_a_run_has_stopped_answering():
    dies = saying((0, "healthy"), (99.5, None))
    assert codes(truth_of((0,)), dies, 100) == {"stopped_answering"}
    abstains = saying((0, "healthy"), (99.5, "unknown"))
    assert codes(truth_of((0,)), abstains, 100) == {"stopped_answering"}
    assert codes(truth_of((0,)), saying((0, "healthy"), (99.9, None)), 100) == set()
    stumbles = saying((0, "healthy"), (50, None), (50.5, "healthy"))
    assert codes(truth_of((0,)), stumbles, 100) == set()
