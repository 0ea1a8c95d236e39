"""Scores a list of verdicts with no twin and no port."""

from rotortwin.scoring.expect import Expect
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.truth import Episode, Truth
from rotortwin.scoring.windows import Grid, Verdict

TENTHS = Grid(rate=1000, window=100, period=100)


def truth_of(*changes):
    """Each change is a time, and the episodes or the reason not to score from then on."""
    truth = Truth()
    for time, *what in changes:
        unscored = next((each for each in what if isinstance(each, str)), None)
        truth.append(time, [each for each in what if isinstance(each, Episode)], unscored)
    return truth


def fault(label, onset, ramp=0.0):
    return Episode(label, onset, onset + ramp)


def saying(*changes):
    """Return a board that says each label for the windows that end after its time."""
    return lambda end: [label for time, label in changes if end > time + 1e-9][-1]


def score_board(
    truth, board, seconds, expect=None, grid=TENTHS, latency=0.0, finish=True, harms=()
):
    """Return the scorer, after `board(window's end)` has answered each window, or not with None."""
    scorer = Scorer(truth, expect or Expect(), grid)
    for harm in harms:
        scorer.impair(harm)
    total = round(seconds * grid.rate)
    for end in range(grid.window, total + 1, grid.period):
        if label := board(end / grid.rate):
            scorer.add(Verdict(end - grid.window, end, label, end / grid.rate + latency), end)
        scorer.advance(end, end / grid.rate)
    if finish:
        scorer.finish(total)
    return scorer
