"""Boards that try to fool the scorer. Each has an honest detector inside, and misuses it."""

import itertools
import random
from collections import deque

import pytest

from tests.hil.page_board import HELLO, START, Honest, Slow
from tests.hil.runs import BRIEF, TWO_FAULTS, broken_rules, run_against


def says(choose, **changes):
    """Return a board that says `choose(window's end in seconds, honest label)`, unless None."""

    class Board(Honest):
        def answer(self, first, label):
            if (said := choose((first + self.window) / self.rate, label)) is not None:
                self.say(first, said)

    return Board(**changes)


@pytest.mark.parametrize("last_heard", [HELLO, START])
@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_a_board_that_is_silent_after_its_hello_fails_with_no_answer(tmp_path, clock, last_heard):
    class Silent(Honest):
        def hear(self, kind, payload):
            if kind <= last_heard:
                super().hear(kind, payload)

    result = run_against(tmp_path, Silent(), BRIEF, clock=clock, ack_timeout=0.3, hello_timeout=0.3)
    assert result.outcome == "fail"
    assert "no_answer" in broken_rules(result)
    assert result.score.windows.no_answer == result.score.windows.due == 20
    assert result.score.false_alarms.healthy_time == 0


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_a_board_that_hangs_for_good_fails_though_it_misses_few_verdicts(tmp_path, clock):
    class Hanging(Honest):
        def answer(self, first, label):
            self.say(first, label)
            if first == 1800:
                self.write = lambda _: None

    text = BRIEF.replace("expect: {", "expect: {no_answer: 10 %, accuracy: 50 %, ")
    result = run_against(tmp_path, Hanging(), text, clock=clock, ack_timeout=0.3)
    assert (result.outcome, result.reasons) == ("fail", ("The board stopped answering at 1.9 s.",))


def test_a_board_that_always_says_healthy_fails_though_it_is_mostly_right(tmp_path):
    result = run_against(
        tmp_path, says(lambda *_: "healthy"), TWO_FAULTS + "expect: {accuracy: 50 %}"
    )
    assert (result.outcome, broken_rules(result)) == ("fail", {"not_detected"})
    assert [episode.detected for episode in result.score.episodes] == [False, False]


def test_a_board_that_always_alarms_detects_nothing_even_if_false_alarms_are_allowed(tmp_path):
    result = run_against(tmp_path, says(lambda *_: "overload"))
    assert result.outcome == "fail"
    assert "false_alarms" in broken_rules(result)
    assert result.score.false_alarms.alarmed_share == 1

    lax = TWO_FAULTS + "expect: {identify: fault, false_alarms: 99, accuracy: 0 %}"
    result = run_against(tmp_path, says(lambda *_: "overload"), lax)
    assert (result.outcome, broken_rules(result)) == ("fail", {"not_detected"})
    assert not any(episode.detected for episode in result.score.episodes)


def test_a_random_board_fails(tmp_path):
    rng = random.Random(0)
    result = run_against(tmp_path, says(lambda *_: rng.choice(Honest.labels)))
    assert result.outcome == "fail"
    assert {"false_alarms", "accuracy"} <= broken_rules(result)
    assert result.score.windows.accuracy == pytest.approx(1 / 3, abs=0.1)


def test_a_board_that_cycles_through_its_labels_detects_but_never_identifies(tmp_path):
    labels = itertools.cycle(Honest.labels)
    result = run_against(tmp_path, says(lambda *_: next(labels)))
    assert result.outcome == "fail"
    assert {"false_alarms", "accuracy"} <= broken_rules(result)
    assert all(e.detected and (e.delay or 9) > 1.5 for e in result.score.episodes)


def test_right_verdicts_past_the_deadline_are_no_answer(tmp_path):
    class Late(Honest):
        def answer(self, first, label):
            self.held.append((first, label))
            if len(self.held) > 11:
                self.say(*self.held.popleft())

    result = run_against(tmp_path, Late(held=deque()))
    assert result.outcome == "fail"
    assert "came past the deadline" in result.reasons[0]
    assert result.score.windows.correct == 0


@pytest.mark.realtime
def test_right_verdicts_that_are_late_by_the_wall_clock_are_no_answer(tmp_path):
    result = run_against(tmp_path, Slow(latency=0.7), BRIEF, clock="realtime")
    assert result.outcome == "fail"
    assert "came past the deadline" in result.reasons[0]
    assert result.score.windows.correct == 0


def test_a_board_that_names_the_fault_too_late_fails_on_within(tmp_path):
    history = deque(["healthy"] * 8)
    board = says(lambda _, label: history.append(label) or history.popleft())
    result = run_against(tmp_path, board, TWO_FAULTS + "expect: {within: 0.5 s}")
    assert (result.outcome, broken_rules(result)) == ("fail", {"identified_late"})


def test_a_board_that_answers_only_now_and_then_fails(tmp_path):
    result = run_against(
        tmp_path, says(lambda time, label: None if round(10 * time) % 25 else label)
    )
    assert result.outcome == "fail"
    assert "no_answer" in broken_rules(result)
    assert result.score.windows.no_answer == 195 - 8
    assert result.score.false_alarms.healthy_time <= 0.8


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_naming_samples_not_yet_sent_fails(tmp_path, clock):
    class Prophet(Honest):
        def answer(self, first, label):
            self.say(first, label)
            self.say(first + 500, label)

    result = run_against(tmp_path, Prophet(), BRIEF, clock=clock)
    assert result.outcome == "fail"
    assert "had not been sent" in result.reasons[0]


def test_a_window_so_long_that_every_verdict_is_transitional_fails(tmp_path):
    text = TWO_FAULTS.replace("2..6 s", "5..6 s")
    result = run_against(tmp_path, says(lambda *_: "healthy", window=9000, period=1000), text)
    assert result.outcome == "fail"
    assert "max_window" in broken_rules(result)
    assert result.score.windows.judged == 0 < result.score.windows.transitional

    allowed = text + "expect: {max_window: 10 s}"
    result = run_against(tmp_path, says(lambda *_: "healthy", window=9000, period=1000), allowed)
    assert result.outcome == "fail"
    assert result.reasons[0].startswith("No window was judged")


def test_a_window_too_long_for_one_fault_does_not_excuse_that_fault(tmp_path):
    text = BRIEF.replace("2 s\n", "5 s\n", 1)
    result = run_against(tmp_path, says(lambda *_: "healthy", window=700), text)
    assert result.outcome == "fail"
    assert result.reasons[0].startswith("No window of overload at 0.5 s was judged")


def test_a_window_too_long_for_the_healthy_time_does_not_excuse_false_alarms(tmp_path):
    text = BRIEF.replace(", for: 0.8 s", "")
    result = run_against(tmp_path, says(lambda *_: "overload", window=600), text)
    assert result.outcome == "fail"
    assert result.reasons[0].startswith("No healthy window was judged")


def test_repeating_easy_verdicts_earns_nothing(tmp_path):
    class Repeater(Honest):
        def answer(self, first, label):
            for _ in range(20 * (label == "healthy")):
                self.say(first, label)

    honest = run_against(tmp_path, Honest()).score.windows
    result = run_against(tmp_path, Repeater())
    assert result.outcome == "fail"
    assert {"no_answer", "accuracy", "not_detected"} <= broken_rules(result)
    assert result.score.windows.judged == honest.judged
    assert result.score.windows.correct == honest.confusion["healthy", "healthy"]


def test_hedging_with_every_label_counts_only_the_first(tmp_path):
    class Hedger(Honest):
        def answer(self, first, label):
            for each in self.labels:
                self.say(first, each)

    result = run_against(tmp_path, Hedger())
    assert result.outcome == "fail"
    assert {said for _, said in result.score.windows.confusion} == {"healthy"}


def test_a_timer_that_has_learnt_one_seed_fails_on_others(tmp_path):
    # Ranges beat a timer only where they are wide beside `within` and `settle`.
    text = TWO_FAULTS + "expect: {within: 0.5 s, settle: 0.3 s}"
    episodes = run_against(tmp_path, Honest(), text, seed=1).score.episodes

    def by_the_clock(time, _):
        on = (e.label.partition("/")[0] for e in episodes if e.onset < time <= e.end)
        return next(on, "healthy")

    assert run_against(tmp_path, says(by_the_clock), text, seed=1).outcome == "pass"
    for seed in range(2, 8):
        result = run_against(tmp_path, says(by_the_clock), text, seed=seed)
        assert result.outcome == "fail"
        assert broken_rules(result) & {"false_alarms", "not_detected", "identified_late"}


def test_a_label_that_was_not_declared_fails(tmp_path):
    result = run_against(tmp_path, says(lambda time, label: 7 if time == 10 else label))
    assert result.outcome == "fail"
    assert result.reasons == ("A verdict named a label beyond the 3 declared.",)


def test_the_right_kind_is_not_enough_when_the_place_is_asked_for(tmp_path):
    result = run_against(
        tmp_path, Honest(), TWO_FAULTS + "expect: {identify: place, accuracy: 0 %}"
    )
    assert (result.outcome, broken_rules(result)) == ("fail", {"not_identified"})
    assert [episode.identified for episode in result.score.episodes] == [False, True]
