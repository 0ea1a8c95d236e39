"""How verdicts that name no samples are scored, in machine time alone."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotortwin.scoring.expect import Expect
from rotortwin.scoring.plain import SIGN_OF_LIFE, PeriodicAnswers, StandingAnswers
from rotortwin.scoring.rules import failures
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.truth import Episode, Truth
from rotortwin.scoring.windows import Grid, Verdict

ONSET, END, TOTAL = 4037, 7011, 10_000
RESET = None


def honest(end):
    """What a perfect detector says at once, on the samples up to `end`."""
    return "overload" if ONSET < end <= END else "healthy"


def score(said, window=100, period=100, latency=50, on_change=False, fault=True, **expect):
    """Score (arrival, label) pairs at 1 kHz, so that a sample is a millisecond."""
    truth = Truth()
    truth.append(0, [], "commissioning")
    truth.append(1, [], None)
    if fault:
        truth.append(ONSET / 1e3, [Episode("overload", ONSET / 1e3, ONSET / 1e3)], None)
        truth.append(END / 1e3, [], None)
    rules = Expect().model_copy(update={"settle": 0, "no_answer": 0, "accuracy": 1} | expect)
    grid = Grid(1000, window, period)
    answers = StandingAnswers if on_change else PeriodicAnswers
    scorer = Scorer(truth, rules, grid, False, answers(grid, truth, rules, latency / 1e3, TOTAL))
    for time, label in said:
        sent = min(time, TOTAL)
        scorer.advance(sent, time / 1e3)
        if label is RESET:
            scorer.board_was_reset(time / 1e3)
        else:
            scorer.add(Verdict(sent - window - latency, sent, label, time / 1e3), sent)
    scorer.finish(TOTAL)
    reasons = failures(scorer, TOTAL, finished=True)
    return scorer.score(), {reason.split()[0].rstrip(":") for reason in reasons}


def every(period, first=100):
    return [(end, honest(end)) for end in range(first, TOTAL + 1, period)]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    window=st.integers(1, 500),
    period=st.integers(20, 500),
    latency=st.integers(1, 600),
    seed=st.integers(0, 999),
    on_change=st.booleans(),
    quiet_while_learning=st.booleans(),
)
def test_a_perfect_board_passes_the_strictest_demands_at_any_phase_and_jitter(
    window, period, latency, seed, on_change, quiet_while_learning
):
    rng, said, arrival = random.Random(seed), [], 0
    first = window + rng.randrange(period)
    for end in range(first, TOTAL + 1, period):
        # It may be as quick as the newest sample, or as slow as the oldest.
        label = honest(end - (window - 1) * (seed % 2))
        arrival = max(arrival, end + rng.choice([0, latency, rng.randint(0, latency)]))
        if not (quiet_while_learning and end <= 1000):
            said.append((arrival, label))
    if on_change:
        said = [word for n, word in enumerate(said) if not n or word[1] != said[n - 1][1]]
        said.append((TOTAL + 2000, SIGN_OF_LIFE))
    # A standing word may be a whole period old, which `settle` must allow for.
    found, broken = score(said, window, period, latency, on_change, settle=on_change * period / 1e3)
    assert not broken
    first_alarm = next(time for time, label in said if label == "overload")
    assert found.episodes[0].delay == pytest.approx((first_alarm - ONSET) / 1e3)


@pytest.mark.parametrize("latency", [1, 300, 1000])
def test_a_longer_declared_latency_makes_no_verdict_earlier(latency):
    late = [(time + 600, label) for time, label in every(100)]
    found, broken = score(late, latency=latency, within=0.5, settle=1)
    assert found.episodes[0].delay == pytest.approx(0.663)
    assert "within" in broken


@pytest.mark.parametrize("latency", [1, 50, 1000])
def test_half_the_verdicts_answer_half_the_windows(latency):
    found, broken = score(every(200), latency=latency)
    assert "no_answer" in broken
    assert found.windows.no_answer == pytest.approx(found.windows.due / 2, abs=6)


def test_a_burst_cannot_make_up_for_silence():
    bursts = [word for word in every(1000) for _ in range(10)]
    found, broken = score(bursts)
    assert "no_answer" in broken
    assert found.windows.due - found.windows.no_answer <= 2 * 9
    assert found.false_alarms.healthy_time <= 2 * 0.1 * 6 + 1e-9


def test_verdicts_cannot_be_given_in_advance():
    found, broken = score([(1100, "healthy")] * 200, fault=False)
    assert "no_answer" in broken
    assert found.false_alarms.healthy_time <= 0.1


def test_a_brief_false_alarm_cannot_hide_between_two_due_verdicts():
    chatter = [(time, "overload" if time == 2550 else label) for time, label in every(10)]
    found, broken = score(chatter, period=1000)
    assert found.false_alarms.count == 1 and "false_alarms" in broken


def test_an_alarm_now_and_then_among_healthy_verdicts_does_not_identify_a_fault():
    chatter = [(time, label if time % 100 == 0 else "healthy") for time, label in every(10)]
    found, broken = score(chatter)
    assert "accuracy" in broken
    assert ("overload", "overload") not in found.windows.confusion


def test_saying_more_earns_no_more_healthy_time():
    once, often = (score(every(period))[0].false_alarms.healthy_time for period in (100, 5))
    assert often <= once + 0.2 <= (ONSET - 1000 + TOTAL - END) / 1e3 + 0.2


@pytest.mark.parametrize("said", [[], [(100, "healthy")]])
def test_a_dead_board_that_reports_on_change_shows_no_healthy_time_and_fails(said):
    found, broken = score(said, on_change=True, fault=False)
    assert "no_answer" in broken
    assert found.false_alarms.healthy_time == found.windows.correct == 0


def test_a_board_that_dies_after_its_last_change_fails_and_earns_nothing_after_it():
    changes = [(4100, "overload"), (7100, "healthy")]
    found, broken = score(changes, on_change=True, settle=0.1)
    assert "no_answer" in broken
    assert found.false_alarms.healthy_time == pytest.approx(2.9, abs=0.11)
    alive, broken = score([*changes, (TOTAL + 900, SIGN_OF_LIFE)], on_change=True, settle=0.1)
    assert not broken
    assert alive.false_alarms.healthy_time == pytest.approx(2.9 + 2.7, abs=0.21)


def test_a_word_after_a_reset_does_not_vouch_for_the_silence_before_it():
    said = [(100, "healthy"), (9000, RESET), (9100, "healthy"), (TOTAL, SIGN_OF_LIFE)]
    found, broken = score(said, on_change=True, fault=False)
    assert "no_answer" in broken
    assert found.false_alarms.healthy_time <= 1.01


def test_silence_before_a_first_word_of_healthy_was_no_answer():
    found, broken = score([(9000, "healthy"), (TOTAL, SIGN_OF_LIFE)], on_change=True, fault=False)
    assert "no_answer" in broken
    assert found.false_alarms.healthy_time <= 1.21


def test_an_alarm_of_one_millisecond_on_change_is_a_false_alarm():
    said = [(2530, "overload"), (2531, "healthy"), (TOTAL, SIGN_OF_LIFE)]
    assert score(said, on_change=True, fault=False)[0].false_alarms.count == 1


def test_an_alarm_that_stands_after_its_fault_is_false():
    assert "false_alarms" in score([(4100, "overload")], on_change=True, settle=0.1)[1]


def test_a_long_silence_is_settled_a_few_windows_at_a_step():
    truth = Truth()
    truth.append(0, [], None)
    total = 360_000
    grid = Grid(1000, 100, 100)
    scorer = Scorer(
        truth, Expect(), grid, answers=StandingAnswers(grid, truth, Expect(), 0.05, total)
    )
    scorer.answers.most_at_once = 10
    scorer.add(Verdict(total - 150, total, SIGN_OF_LIFE, 360), total)
    scorer.advance(total, 360)
    assert 0 < scorer.score().windows.due < 100
    scorer.advance(total, math.inf)
    assert scorer.score().false_alarms.healthy_time == pytest.approx(360)
