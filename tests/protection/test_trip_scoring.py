"""The scoring of a board's trips, over a real socket. The test set makes each current exact."""

import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.timers import control_of
from rotortwin.scenarios.validation import check_passable
from tests.hil.runs import run_against, write
from tests.protection.relays import WINDOW, ByTheClock, Relay, on_the_test_set

UNTIMED = "{at: 2 s, inject: overload, severity: 300 %, for: 4 s}"


def outcome(folder, text, *plan, **board):
    result = run_against(folder, ByTheClock(plan=plan, **board), text)
    return result.outcome, {reason.code.value for reason in result.reasons}


PASS, UNTESTED = ("pass", set()), ("error", {"untested"})


@pytest.mark.parametrize(
    "time, code",
    [
        (1.9, "nuisance_trip"),
        (2.0, "nuisance_trip"),
        (2.95, "tripped_early"),
        (3.0, None),
        (5.0, None),
        (5.1, "tripped_late"),
        (10.5, "not_tripped"),
        (99, "not_tripped"),
    ],
)
def test_a_trip_must_come_between_its_two_times(tmp_path, time, code):
    result, codes = outcome(tmp_path, on_the_test_set(WINDOW), (time, "trip"))
    assert (result, codes - {"untested"}) == (("fail", {code}) if code else PASS)


class Mute(ByTheClock):
    def say(self, first, label):
        if label != "nothing":
            super().say(first, label)


@pytest.mark.parametrize(
    "keys", ["expect: {control: false}", "until: trip\nexpect: {control: false}"]
)
@pytest.mark.parametrize(
    "after, latches, codes",
    [
        ([(4.1, "nothing")], False, {"stopped_answering"}),
        ([(4.1, "nothing")], True, set()),
        ([(4.1, "unknown")], False, set()),
        ([(4.1, "nothing"), (5.5, "healthy")], False, set()),
    ],
)
def test_only_a_latching_board_may_fall_silent_for_good_after_its_trip(
    tmp_path, keys, after, latches, codes
):
    board = Mute(plan=[(4, "trip"), *after], labels=["healthy", "unknown"])
    result = run_against(tmp_path, board, on_the_test_set(WINDOW, keys=keys), latches)
    assert {reason.code.value for reason in result.reasons} == codes


@pytest.mark.parametrize(
    "restart, plan",
    [
        (["{at: 12 s, running: 1}"], [(4.1, "nothing"), (8, "healthy"), (19.2, "nothing")]),
        ([], [(1.5, "unknown")]),
    ],
)
def test_the_time_after_a_trip_excuses_no_other_silence(tmp_path, restart, plan):
    board = Mute(plan=[(4, "trip"), *plan], labels=["healthy", "unknown"])
    text = on_the_test_set(WINDOW, *restart, keys="expect: {control: false, no_answer: 90 %}")
    reasons = run_against(tmp_path, board, text).reasons
    assert "stopped_answering" in {reason.code.value for reason in reasons}


def test_a_trip_in_time_identifies_the_fault_and_the_stop_is_not_scored(tmp_path):
    result = run_against(tmp_path, Relay(limit=5, delay=2.0), on_the_test_set(WINDOW))
    (episode,), (trip,) = result.score.episodes, result.score.trips
    assert result.outcome == "pass"
    assert (episode.delay, episode.in_time, trip.finding, trip.time) == (2, True, "in time", 4)
    assert result.score.windows.unscored == 160
    assert result.score.windows.confusion == {("healthy", "healthy"): 20}


def test_a_name_does_not_stand_in_for_a_trip(tmp_path):
    plan = (2.1, "overload"), (10.1, "healthy")
    assert outcome(tmp_path, on_the_test_set(WINDOW), *plan) == ("fail", {"not_tripped"})


def test_a_board_cannot_date_its_trip_back_into_the_allowed_time(tmp_path):
    slow = {"window": 1000, "period": 1000, "claims": 3.5}
    late = WINDOW.replace("3 s}", "2.5 s}")
    assert outcome(tmp_path, on_the_test_set(late), (5, "trip"), **slow) == UNTESTED
    assert outcome(tmp_path, on_the_test_set(late), (6, "trip"), **slow) == (
        "fail",
        {"tripped_late"},
    )


def test_a_trip_of_samples_not_yet_sent_breaks_the_protocol(tmp_path):
    assert outcome(tmp_path, on_the_test_set(WINDOW), (4, "trip"), claims=4.5) == (
        "fail",
        {"protocol"},
    )


def test_reclosing_at_once_does_not_begin_the_time_anew(tmp_path):
    plan = (4, "trip"), (4.1, "reclose"), (6.5, "trip")
    assert outcome(tmp_path, on_the_test_set(WINDOW), *plan) == ("fail", {"tripped_late"})
    assert outcome(tmp_path, on_the_test_set(WINDOW), *plan[:2]) == ("fail", {"not_tripped"})


def test_a_board_that_waits_may_reclose_and_need_not_wait_for_its_second_trip(tmp_path):
    plan = (4, "trip"), (7, "reclose"), (7.3, "trip"), (12, "reclose")
    result = run_against(tmp_path, ByTheClock(plan=plan), on_the_test_set(WINDOW))
    assert result.outcome == "pass"
    assert [trip.seconds for trip in result.score.trips] == approx([2, 0.3])
    assert result.score.false_alarms.healthy_time == approx(2 + 7)


def test_a_trip_that_is_taken_back_at_once_still_cuts_the_current(tmp_path):
    board = ByTheClock(plan=[(4, "trip"), (4, "reclose")])
    run_against(tmp_path, board, on_the_test_set(WINDOW))
    assert max(abs(x) for row in board.taken[4030:4050] for x in row) < 0.1
    assert max(abs(x) for row in board.taken[4100:4120] for x in row) > 10


@pytest.mark.parametrize("later", ["trip_within: 3 s", "decoy: true", "for: 3 s"])
def test_a_fault_that_the_tripped_machine_never_played_prevents_a_pass(tmp_path, later):
    second = f"{{at: 14 s, inject: open_phase/a, {later}}}"
    result = run_against(tmp_path, ByTheClock(plan=[(4, "trip")]), on_the_test_set(WINDOW, second))
    assert result.outcome == "error"
    assert "open_phase/a at 14 s was not tested" in result.reasons[0]


def test_the_operator_starts_a_tripped_machine_again(tmp_path):
    text = on_the_test_set(
        WINDOW, "{at: 12 s, running: 1}", "{at: 14 s, inject: open_phase/a, trip_within: 3 s}"
    )
    assert outcome(tmp_path, text, (4, "trip"), (15, "trip")) == PASS
    assert "nuisance_trip" in outcome(tmp_path, text, (4, "trip"), (13.5, "trip"))[1]


def test_a_machine_that_stands_cannot_be_tripped(tmp_path):
    text = on_the_test_set("{at: 3 s, running: 0}", "{at: 6 s, running: 1}")
    assert outcome(tmp_path, text, (4, "trip")) == PASS


def test_the_clock_of_a_fault_begins_when_it_is_fed(tmp_path):
    text = on_the_test_set("{at: 1 s, running: 0}", WINDOW, "{at: 5 s, running: 1}")
    assert outcome(tmp_path, text, (7.5, "trip")) == PASS
    assert outcome(tmp_path, text, (5.5, "trip")) == ("fail", {"tripped_early"})


def test_a_fault_with_only_an_earliest_time_must_be_ridden_through(tmp_path):
    text = on_the_test_set(
        "{at: 2 s, inject: overload, severity: 150 %, for: 4 s, trip_after: 10 s}"
    )
    assert outcome(tmp_path, text) == PASS
    assert outcome(tmp_path, text, (5, "trip")) == ("fail", {"tripped_early"})
    assert outcome(tmp_path, text, (6.3, "trip")) == ("fail", {"tripped_early"})


@pytest.mark.parametrize(
    "identify, plan, expected",
    [
        ("fault", [(2.3, "trip")], PASS),
        ("fault", [(4.5, "trip")], ("fail", {"identified_late", "accuracy"})),
        ("kind", [(2.3, "overload"), (2.3, "trip")], PASS),
        ("kind", [(2.25, "trip"), (2.3, "overload")], PASS),
        ("kind", [(2.3, "trip")], ("fail", {"not_identified"})),
        ("kind", [(2.3, "open_phase"), (2.3, "trip")], ("fail", {"not_identified"})),
        ("kind", [(2.3, "trip"), (2.6, "overload")], ("fail", {"not_identified"})),
    ],
)
def test_with_no_trip_times_a_trip_is_an_alarm_and_excuses_no_name(
    tmp_path, identify, plan, expected
):
    text = on_the_test_set(UNTIMED, keys=f"expect: {{control: false, identify: {identify}}}")
    assert outcome(tmp_path, text, *plan) == expected


def test_a_timer_cannot_wait_out_a_drawn_onset_with_the_contactor_open(tmp_path):
    second = "{at: 8..15 s, inject: open_phase/a}"
    text = on_the_test_set(UNTIMED, second, keys="expect: {identify: fault}")
    plan = (2.3, "trip"), (15.5, "overload"), (16, "reclose")
    result = run_against(tmp_path, ByTheClock(plan=plan), text)
    assert result.outcome == "error" and "began while the machine was tripped" in result.reasons[0]


def test_trip_times_bring_a_control_run(tmp_path):
    wide = "{at: 1..3000 s, inject: overload, severity: 300 %, trip_within: 1 s}"
    text = on_the_test_set(wide, keys="").replace("20 s", "1 h")
    assert control_of(load_scenario(write(tmp_path, text)))


@pytest.mark.parametrize("second, codes", [(15.5, set()), (15.9, {"no_thermal_memory"})])
def test_a_second_trip_must_be_sooner_by_its_share(tmp_path, second, codes):
    again = "{at: 14 s, inject: overload, severity: 300 %, trip_within: 3 s, trip_sooner_by: 10 %}"
    text = on_the_test_set(WINDOW, "{at: 12 s, running: 1}", again)
    assert outcome(tmp_path, text, (4, "trip"), (second, "trip"))[1] == codes


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_a_run_until_the_trip_ends_soon_after_it(tmp_path, clock):
    fault = "{at: 0.5 s, inject: overload, severity: 300 %, trip_within: 15 s}"
    text = on_the_test_set(fault, keys="until: trip\nexpect: {control: false}")
    result = run_against(tmp_path, Relay(limit=5), text, clock=clock)
    assert result.outcome == "pass" and 3000 <= result.timing.steps < 4000


def test_a_run_until_the_trip_does_not_end_before_its_last_fault(tmp_path):
    second = "{at: 14 s, inject: open_phase/a, trip_within: 3 s}"
    text = on_the_test_set(WINDOW, second, keys="until: trip\nexpect: {control: false}")
    assert outcome(tmp_path, text, (4, "trip")) == UNTESTED


@pytest.mark.parametrize(
    "keys, cause",
    [
        ("trip_after: 3 s, trip_within: 2 s", "must exceed 'trip_after'"),
        ("trip_within: 4..10 s", "single values"),
        ("trip_within: 5", "unit"),
        ("trip_within: 5 s, for: 4 s", "fed for less than its 'trip_within'"),
        ("trip_within: 19 s", "fed for less than its 'trip_within'"),
        ("trip_within: 5 s, running: 0", "never on while the motor runs"),
        ("trip_within: 5 s, decoy: true", "a decoy need not be found"),
        ("trip_sooner_by: 10 %", "needs a 'trip_within'"),
        ("trip_within: 5 s, trip_sooner_by: 10 %", "no overload with a 'trip_within' comes"),
        ("trip_whithin: 5 s", "Did you mean 'trip_within'"),
    ],
)
def test_trip_times_that_make_no_test_are_refused(tmp_path, keys, cause):
    text = on_the_test_set(f"{{at: 2 s, inject: overload, severity: 300 %, {keys}}}")
    with pytest.raises(InputError, match=cause):
        check_passable(load_scenario(write(tmp_path, text)))


@pytest.mark.parametrize("time, expected", [(6.5, PASS), (7.5, ("fail", {"tripped_late"}))])
def test_the_scenarios_own_stop_only_holds_the_clock(tmp_path, time, expected):
    text = on_the_test_set(WINDOW, "{at: 4 s, running: 0}", "{at: 6 s, running: 1}")
    assert outcome(tmp_path, text, (time, "trip")) == expected


def test_a_run_until_the_trip_goes_on_if_the_board_recloses_at_once(tmp_path):
    fault = WINDOW.replace("within: 3 s", "within: 6 s")
    text = on_the_test_set(fault, keys="until: trip\nexpect: {control: false}")
    assert outcome(tmp_path, text, (3, "trip"), (3.1, "reclose")) == ("fail", {"not_tripped"})


@pytest.mark.parametrize("time, expected", [(6.9, PASS), (7.2, ("fail", {"tripped_late"}))])
def test_samples_that_the_bench_withheld_lengthen_the_time(tmp_path, time, expected):
    keys = "link: [{at: 2.5 s, inject: unplug, for: 2 s}]\nexpect: {control: false}"
    assert outcome(tmp_path, on_the_test_set(WINDOW, keys=keys), (time, "trip")) == expected
