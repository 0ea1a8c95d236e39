"""What a link fault excuses, with no twin: windows of 0.1 s, and a fault from 5 s to 8 s."""

import pytest

from rotortwin.scenarios.link_faults import LinkFault
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.impairment import ImpairedSamples
from rotortwin.scoring.outcome import untested_recovery
from rotortwin.scoring.rules import failures
from rotortwin.scoring.untested import untested_for_link_faults
from rotortwin.scoring.windows import Grid
from tests.scoring.given_verdicts import fault, saying, score_board, truth_of

RIGHT = ((0, "healthy"), (5, "bar"), (8, "healthy"))


def judged(says, *lost, truth=None, **expect):
    """Return the scorer and its reasons to fail, with these stretches of seconds lost."""
    harms = [ImpairedSamples("link", round(1000 * start), round(1000 * end)) for start, end in lost]
    truth = truth or truth_of((0,), (5, fault("bar", 5)), (8,))
    scorer = score_board(truth, saying(*says), 12, Expect(within="0.5 s", **expect), harms=harms)
    return scorer, failures(scorer, 12_000, True)


def silent(start, end):
    return sorted([*RIGHT, (start, None), (end, saying(*RIGHT)(end + 0.01))], key=lambda c: c[0])


@pytest.mark.parametrize("lost, excused", [((2, 2.3), 3), ((1.999, 2.301), 5), ((2, 2.001), 1)])
def test_exactly_the_windows_that_hold_a_lost_sample_are_excused(lost, excused):
    scorer, _ = judged(RIGHT, lost)
    assert scorer.score().windows.excused == excused
    assert scorer.score().windows.due == 120 - excused


def test_silence_is_excused_for_the_loss_and_not_a_window_longer():
    assert judged(silent(2, 2.5), (2, 2.5), no_answer="0 %")[1] == []
    (reason,) = judged(silent(2, 2.6), (2, 2.5), no_answer="0 %")[1]
    assert reason.startswith("no_answer: 1 of 115")


def test_a_right_verdict_on_lost_samples_earns_nothing_and_a_wrong_one_counts():
    scorer, _ = judged(RIGHT, (2, 2.5), (5, 5.3))
    # Five are lost, and three more go to a `settle` that ends 0.3 s later.
    assert scorer.score().windows.correct == judged(RIGHT)[0].score().windows.correct - 5 - 3
    assert scorer.score().episodes[0].delay == pytest.approx(0.4)
    startled = [RIGHT[0], (2, "bar"), (2.1, "healthy"), *RIGHT[1:]]
    assert judged(startled, (2, 2.5))[1][0].startswith("false_alarms: 1")


@pytest.mark.parametrize("meanwhile", [None, "healthy"])
@pytest.mark.parametrize("found, passes", [(6.2, True), (6.3, False)])
def test_the_clock_of_within_stands_still_for_the_loss(meanwhile, found, passes):
    says = [RIGHT[0], (5.1, meanwhile), (5.9, "healthy"), (found, "bar"), RIGHT[2]]
    scorer, reasons = judged(says, (5.1, 5.9))
    assert scorer.score().episodes[0].allowed_delay == pytest.approx(0.5 + 0.8)
    assert (not reasons) == passes


@pytest.mark.parametrize("cleared, passes", [(10.5, True), (10.7, False)])
def test_the_clock_of_settle_stands_still_for_the_loss(cleared, passes):
    """The fault ends at 8 s, unseen until 9.5 s. A board may take `settle` to let go of it."""
    says = [*RIGHT[:2], (7.9, None), (9.5, "bar"), (cleared, "healthy")]
    _, reasons = judged(says, (7.9, 9.5), accuracy="100 %")
    assert (not reasons) == passes


def test_a_loss_that_comes_when_settle_has_run_out_saves_no_board():
    _, reasons = judged([*RIGHT[:2], (9, None), (9.5, "bar"), (9.6, "healthy")], (9, 9.5))
    assert reasons[0].startswith("false_alarms: 1")


def test_a_loss_that_comes_when_within_has_run_out_saves_no_board():
    _, reasons = judged([RIGHT[0], (5.6, None), (6.6, "bar"), RIGHT[2]], (5.6, 6.6))
    assert reasons[0].startswith("within: bar at 5 s was identified after 1.7 s")


def test_a_board_that_does_not_recover_fails_whatever_no_answer_allows():
    lax = {"no_answer": "100 %", "accuracy": "0 %"}
    (reason,) = judged([*RIGHT, (11.5, None)], (11.5, 11.7), **lax)[1]
    assert reason == "The board did not recover from a link fault: no verdict came from 11.8 s on."
    assert judged(silent(1, 2), (1, 1.5), **lax)[1] == []
    (reason,) = judged(silent(1, 2.1), (1, 1.5), **lax)[1]
    assert reason.startswith("within: after a link fault the board gave no verdict for 0.6 s")


def test_a_loss_between_two_windows_excuses_none_and_must_be_recovered_from():
    truth, lax = truth_of((0,)), Expect(no_answer="100 %", accuracy="0 %")
    board, sparse = saying(RIGHT[0], (11.2, None)), Grid(1000, 100, 500)
    scorer = score_board(
        truth, board, 12, lax, sparse, harms=[ImpairedSamples("link", 11_200, 11_300)]
    )
    assert scorer.score().windows.excused == 0
    assert failures(scorer, 12_000, True) == [
        "The board did not recover from a link fault: no verdict came from 11.6 s on."
    ]


@pytest.mark.parametrize(
    "lost, hidden",
    [
        ([(6, 8)], "bar at 5 s"),
        ([(5, 7)], "bar at 5 s"),
        ([(0, 5), (9, 12)], "healthy time"),
        ([(0, 12)], "bar at 5 s"),
    ],
)
def test_what_the_loss_hides_altogether_is_neither_passed_nor_failed(lost, hidden):
    scorer, reasons = judged(RIGHT, *lost)
    assert reasons == []
    assert f"no window of {hidden} to judge" in untested_for_link_faults(scorer)


@pytest.mark.parametrize(
    "noise_from, lost, tested",
    [
        (11, [(11, 12)], False),
        (10.99, [(11, 12)], False),
        (11, [(11, 11.9)], True),
        (11, [(11, 11.1), (11.2, 12)], True),
        (11, [(2, 3), (11, 12)], False),
        (0, [(11.95, 12)], True),
    ],
)
def test_noise_up_to_the_end_must_leave_a_window_to_recover_in(noise_from, lost, tested):
    scorer, _ = judged(RIGHT, *lost)
    noise = LinkFault("bit_errors", "both", noise_from, 12, 1e-3)
    assert (untested_recovery(scorer, [noise]) is None) == tested


def test_a_masked_fault_is_not_passed_if_the_loss_hides_its_time_alone():
    bar, short = fault("bar", 2), fault("short", 3)
    truth = truth_of((0,), (2, bar), (3, bar, short), (6, short), (9,))
    scorer, reasons = judged([RIGHT[0], (2, "bar"), (6, None), (9, "healthy")], (6, 9), truth=truth)
    assert reasons == []
    assert "short, unmasked at 6 s" in untested_for_link_faults(scorer)
