"""Each rule of docs/reference/scoring.md, with the counts worked out by hand."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from rotortwin.scoring.bounds import binomial_lower, poisson_upper
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.labels import names
from rotortwin.scoring.rules import failures
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.windows import Grid, Verdict
from tests.scoring.given_verdicts import TENTHS, fault, saying, score_board, truth_of

H = "healthy"


def one_fault(ramp=0.0):
    return truth_of((0,), (5, fault("bar", 5, ramp)), (10,))


def reasons(scorer, seconds, finished=True):
    return failures(scorer, round(seconds * scorer.grid.rate), finished)


@pytest.mark.parametrize(
    "said, actual, right_at",
    [
        ("healthy", "healthy", "fault kind place"),
        ("fault", "healthy", ""),
        ("healthy", "fault", ""),
        ("fault", "short/a", "fault"),
        ("bar", "short/a", "fault"),
        ("short", "short/a", "fault kind"),
        ("short/b", "short/a", "fault kind"),
        ("short/a", "short/a", "fault kind place"),
        ("short/a", "short", "fault kind place"),
        ("bar", "fault", "fault kind place"),
    ],
)
def test_how_exactly_a_label_must_match(said, actual, right_at):
    levels = [level for level in ("fault", "kind", "place") if names(said, actual, level)]
    assert levels == right_at.split()


def test_windows_that_touch_a_change_or_its_settling_are_transitional():
    board = saying((0, H), (5, "bar"), (10, H))
    windows = score_board(one_fault(), board, 15, grid=Grid(1000, 400, 100)).score().windows
    # Of 147, those that begin from 4.7 to 5.9 s and from 9.7 to 10.9 s.
    assert (windows.due, windows.transitional) == (147, 26)
    assert windows.confusion == {(H, H): 47 + 37, ("bar", "bar"): 37}


def test_a_ramp_is_transitional_and_within_counts_from_its_end():
    scorer = score_board(one_fault(ramp=2), saying((0, H), (8.9, "bar"), (10, H)), 15)
    assert scorer.score().windows.transitional == 39 + 10
    assert scorer.score().episodes[0].delay == approx(4.0)
    assert reasons(scorer, 15) == []
    (late,) = reasons(score_board(one_fault(ramp=2), saying((0, H), (9, "bar"), (10, H)), 15), 15)
    assert late == "within: bar at 5 s was identified after 4.1 s, and 4 s is allowed."


def test_commissioning_and_start_up_are_unscored_and_need_no_settling():
    truth = truth_of((0, "start-up"), (1, "commissioning"), (3,))
    score = score_board(truth, saying((0, "bar"), (1, None), (3, H)), 5).score()
    assert (score.windows.unscored, score.windows.judged, score.windows.no_answer) == (30, 20, 0)
    assert score.false_alarms.count == 0


def test_delay_runs_to_the_verdicts_arrival():
    board = saying((0, H), (5.2, "other"), (5.5, "bar"), (10, H))
    (episode,) = score_board(one_fault(), board, 15, latency=0.25).score().episodes
    assert (episode.detection_delay, episode.delay) == approx((0.55, 0.85))


@pytest.mark.parametrize("misses, delay", [(10, 0.1), (11, 1.3)])
def test_a_label_must_hold_for_four_fifths_of_the_remaining_verdicts(misses, delay):
    board = saying((0, H), (5, "bar"), (5.1, None), (5.1 + misses / 10, "bar"), (10, H))
    assert score_board(one_fault(), board, 15).score().episodes[0].delay == approx(delay)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["bar", "bar", "bar", H, None]), min_size=50, max_size=50))
def test_identification_agrees_with_a_direct_reading_of_the_rule(said):
    def board(end):
        return said[round(10 * end) - 51] if 5.05 < end < 10.05 else H

    held = (i for i in range(50) if said[i] == "bar" and 5 * said[i:].count("bar") >= 4 * (50 - i))
    first = next(held, None)
    delay = score_board(one_fault(), board, 11).score().episodes[0].delay
    assert delay == (None if first is None else approx((first + 1) / 10))


def test_a_standing_false_alarm_detects_nothing_even_after_a_silence():
    for pause, detected in ((None, False), (H, True)):
        board = saying((0, H), (4, "bar"), (4.9, pause), (5, "bar"), (10, H))
        score = score_board(one_fault(), board, 15).score()
        assert score.false_alarms.count == 1
        assert score.episodes[0].detected == score.episodes[0].identified == detected


def test_a_run_of_alarms_is_one_false_alarm_and_silence_is_not_healthy_time():
    board = saying((0, H), (1, "a"), (1.5, None), (2, "b"), (2.5, H), (3, "a"), (3.1, H))
    alarms = score_board(truth_of((0,)), board, 10).score().false_alarms
    assert alarms.count == 2
    assert (alarms.healthy_time, alarms.alarmed_time) == approx((9.5, 1.1))


def test_an_alarm_that_outlasts_settle_is_false():
    assert reasons(score_board(one_fault(), saying((0, H), (5, "bar"), (11, H)), 15), 15) == []
    (reason,) = reasons(score_board(one_fault(), saying((0, H), (5, "bar"), (11.1, H)), 15), 15)
    assert reason == "false_alarms: 1 raised, and 0 allowed. The first was bar, at 11.1 s."


@pytest.mark.parametrize("named", ["first", "second"])
def test_under_two_faults_either_name_is_right_and_the_later_is_not_required(named):
    first, second = fault("first", 2), fault("second", 4)
    truth = truth_of((0,), (2, first), (4, first, second), (8,))
    scorer = score_board(truth, saying((0, H), (2, "first"), (4, named), (8, H)), 12)
    assert reasons(scorer, 12) == []
    assert scorer.score().windows.accuracy == 1
    episodes = [(episode.masked, episode.identified) for episode in scorer.score().episodes]
    assert episodes == [(False, True), (True, named == "second")]


@pytest.mark.parametrize(
    "ends, named_from, found",
    [
        (11, 11, ["within: second, unmasked at 6 s, was not detected."]),
        (11, 8.5, ["within: second, unmasked at 6 s, was identified after 2.6 s"]),
        (11, 7.5, []),
        (7.9, 7.9, []),
    ],
)
def test_a_masked_fault_that_outlasts_the_other_must_be_named(ends, named_from, found):
    first, second = fault("first", 2), fault("second", 4)
    truth = truth_of((0,), (2, first), (4, first, second), (6, second), (ends,))
    board = saying((0, H), (2, "first"), (6, H), (named_from, "second"), (ends, H))
    scorer = score_board(truth, board, 60)
    assert [reason.partition(", and")[0] for reason in reasons(scorer, 60)] == found
    assert [episode.masked for episode in scorer.score().episodes] == [False, True]


def test_an_alarm_from_before_the_gap_does_not_detect_a_recorded_fault():
    truth = truth_of((0,), (2, "unlabelled"), (3, fault("bar", 3)), (6, "unlabelled"))
    delays = [
        score_board(truth, saying((0, H), (raised, "bar")), 7).score().episodes[0].detection_delay
        for raised in (1.9, 2.0, 2.9, 3.0)
    ]
    assert delays == [None, 0, 0, approx(0.1)]


def test_a_recorded_fault_that_returns_after_a_gap_has_its_settle():
    truth = truth_of((0, fault("bar", 0)), (3, "unlabelled"), (6, fault("bar", 6)))
    scorer = score_board(truth, saying((0, "bar"), (3, H), (6.9, "bar")), 9)
    assert scorer.score().windows.accuracy == 1


def test_a_verdict_off_the_grid_answers_the_next_window_and_gains_no_time():
    scorer = Scorer(one_fault(), Expect(), TENTHS)
    for end in range(101, 15_000, 100):
        scorer.add(Verdict(end - 100, end, "bar" if 5000 < end < 10_000 else H, end / 1000), end)
    scorer.finish(15_000)
    assert scorer.score().windows.no_answer == 1
    assert scorer.score().episodes[0].delay == approx(0.1)


@pytest.mark.parametrize(
    "board, until, certain",
    [
        (saying((0, H)), 6.9, []),
        (saying((0, H)), 7.2, ["within"]),
        (saying((0, H)), 9.0, ["within", "accuracy"]),
        (saying((0, H), (1, None), (1.1, H)), 4, []),
        (saying((0, H), (1, None), (1.3, H)), 4, ["no_answer"]),
    ],
)
def test_a_run_cut_short_fails_only_on_what_its_rest_could_not_mend(board, until, certain):
    found = reasons(score_board(one_fault(), board, until, finish=False), 20, finished=False)
    assert [reason.partition(":")[0] for reason in found] == certain


def test_ten_detections_prove_74_percent_and_a_clean_minute_180_an_hour():
    assert binomial_lower(10, 10) == approx(0.05**0.1) == approx(0.74, abs=0.002)
    alarms = score_board(truth_of((0,)), saying((0, H)), 60).score().false_alarms
    assert alarms.per_hour_bound == approx(179.7, abs=0.1)


@pytest.mark.parametrize("count, trials", [(0, 5), (3, 7), (95, 100)])
def test_the_bounds_are_the_exact_ones(count, trials):
    exact = stats.binomtest(count, trials, alternative="greater").proportion_ci(0.95).low
    assert binomial_lower(count, trials) == approx(exact)
    assert stats.poisson.cdf(count, poisson_upper(count)) == approx(0.05)
