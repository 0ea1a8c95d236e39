from dataclasses import replace

import pytest

from rotortwin.scoring.expect import Expect
from rotortwin.scoring.impairment import ImpairedSamples
from rotortwin.scoring.outcome import decide, outcome_of
from rotortwin.scoring.progress import LinkCounts, RunProgress
from rotortwin.scoring.timing import Timing
from tests.scoring.given_verdicts import fault, saying, score_board, truth_of


@pytest.mark.parametrize(
    "plain, stall, outcome", [(True, 0.15, "error"), (True, 0.05, "fail"), (False, 0.15, "fail")]
)
def test_a_plain_board_is_not_blamed_for_a_delay_that_a_stall_may_explain(plain, stall, outcome):
    a_tenth_late = saying((0, "healthy"), (5.5, "bar"))
    expect = Expect(within="0.5 s")
    scorer = score_board(
        truth_of((0,), (5, fault("bar", 5))), a_tenth_late, 10, expect, finish=False
    )
    progress = RunProgress(
        10_000, 10_000, 10, Timing(10_000, 1, stall), LinkCounts(acknowledged=not plain), error=None
    )
    assert outcome_of(decide(scorer, progress)) == outcome


OWN_LOSS = LinkCounts(frames_sent=100, frames_confirmed=100, frames_received=90)


@pytest.mark.parametrize(
    "link, silent_until, outcome",
    [
        (OWN_LOSS, 2.3, "error"),
        (OWN_LOSS, 2.5, "fail"),
        (LinkCounts(acknowledged=False), 2.3, "error"),
        (LinkCounts(), 2.3, "fail"),
        (replace(OWN_LOSS, frames_destroyed=10), 2.3, "fail"),
    ],
)
def test_only_what_catching_up_after_a_stall_may_have_cost_is_the_benchs(
    link, silent_until, outcome
):
    board = saying((0, "healthy"), (2, None), (silent_until, "healthy"))
    scorer = score_board(
        truth_of((0,)), board, 10, finish=False, harms=[ImpairedSamples("stall", 2000, 2300)]
    )
    progress = RunProgress(10_000, 10_000, 10, Timing(10_000, 200, 0.2), link, error=None)
    assert outcome_of(decide(scorer, progress)) == outcome


def test_a_host_that_is_late_throughout_does_not_save_a_board_that_never_answers():
    scorer = score_board(
        truth_of((0,)), lambda _: None, 10, harms=[ImpairedSamples("stall", 0, 10_000)]
    )
    progress = RunProgress(10_000, 10_000, 10, Timing(10_000, 9000, 0.2), OWN_LOSS, error=None)
    assert outcome_of(decide(scorer, progress)) == "fail"
