"""A run says that it can no longer pass as soon as that is certain, and never when it is not."""

import random
from dataclasses import replace

import pytest

from rotortwin.hil import publisher
from rotortwin.hil.conclusion import conclude
from rotortwin.hil.observe import Snapshot
from rotortwin.hil.outlook import Outlook
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scoring.control import Control
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.progress import LinkCounts, RunProgress
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import FalseAlarms
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.timing import Timing
from rotortwin.scoring.windows import Verdict
from tests.hil.runs import run_against
from tests.opcua.parts import run_info
from tests.protection.relays import WINDOW, ByTheClock, on_the_test_set
from tests.scoring.generated import Oracle, scenario_of
from tests.scoring.given_verdicts import TENTHS, fault, saying, truth_of


def watch(truth, say, seconds, expect, grid=TENTHS, resets=0, **facts):
    """Return when each code was first foreseen, and the result."""
    info, scorer = replace(run_info(), expect=expect, **facts), Scorer(truth, expect, grid)
    outlook, total, foreseen = Outlook(info, scorer), round(seconds * grid.rate), {}
    progress = RunProgress(total, total, seconds, Timing(), LinkCounts(resets=resets), error=None)
    for end in range(grid.window, total + 1, grid.period):
        now = end / grid.rate
        if label := say(now):
            scorer.add(Verdict(end - grid.window, end, label, now), end)
        scorer.advance(end, now)
        so_far = replace(progress, samples_sent=end, now=now)
        for reason in outlook.reasons(scorer.score(only_open=True), so_far):
            foreseen.setdefault(reason.code, now)
    return foreseen, conclude(info, scorer, progress)


def overload():
    return truth_of((0,), (5, fault("overload", 5)), (15,))


RIGHT = (0, "healthy"), (5, "overload"), (15, "healthy")
ONCE_WRONG = (0, "healthy"), (2, "overload"), (2.1, "healthy"), *RIGHT[1:]


# Verdicts come each 0.1 s, and each time here is that of the first one past the limit.
@pytest.mark.parametrize(
    ("said", "keys", "code", "time"),
    [
        (RIGHT[:1], {"within": "0.3 s", "accuracy": 0}, Code.NOT_DETECTED, 5.4),
        (((0, "healthy"), (5, "open_phase"), RIGHT[2]), {"accuracy": 0}, Code.NOT_IDENTIFIED, 7.1),
        (((0, "healthy"), (7, "overload"), RIGHT[2]), {}, Code.IDENTIFIED_LATE, 7.1),
        (ONCE_WRONG, {}, Code.FALSE_ALARMS, 2.1),
        (ONCE_WRONG, {"false_alarms": 1, "accuracy": "100 %"}, Code.ACCURACY, 2.1),
        (RIGHT, {"max_window": "50 ms"}, Code.MAX_WINDOW, 0.1),
        # 2 of the 200 verdicts may be missing. The third is due at 1.3 s, and has 1 s to come.
        (((0, "healthy"), (1, None), (2, "healthy"), *RIGHT[1:]), {}, Code.NO_ANSWER, 2.4),
    ],
)
def test_a_broken_rule_is_told_at_the_first_verdict_that_makes_it_certain(said, keys, code, time):
    foreseen, result = watch(overload(), saying(*said), 20, Expect(**keys))
    assert foreseen == {code: pytest.approx(time)}
    assert [reason.code for reason in result.reasons] == [code]


def test_an_accuracy_that_is_too_low_so_far_is_no_reason_while_it_can_recover():
    early = saying((0, "overload"), (1, "healthy"), *RIGHT[1:])
    foreseen, result = watch(overload(), early, 20, Expect(false_alarms=1))
    assert (foreseen, result.outcome, result.score.windows.correct) == ({}, "pass", 170)


def test_a_reset_and_a_failed_control_run_are_told_but_not_a_rule_that_a_control_run_lifts():
    assert watch(overload(), saying(*RIGHT), 20, Expect(), resets=1)[0] == {Code.RESETS: 0.1}
    control = Control((Reason(Code.FALSE_ALARMS, "It cried wolf."),), FalseAlarms(1), (), None)
    foreseen, _ = watch(overload(), saying(*RIGHT), 20, Expect(), control=control)
    assert foreseen == {Code.FALSE_ALARMS: 0.1}
    strict, alarm = Expect(false_alarms=1, accuracy="100 %"), saying(*ONCE_WRONG[:3])
    foreseen, result = watch(truth_of((0,)), alarm, 20, strict, is_control=True)
    assert (foreseen, result.outcome) == ({}, "pass")


def test_no_run_that_passes_is_ever_given_up_and_most_that_fail_are():
    passes, told = 0, []
    for number in range(12):
        scenario, dice = scenario_of(number)[1], random.Random(number)
        expect, truth = scenario.expect, truth_of_seed(scenario, number)
        for noise in (0, 0.01, 0.03):
            # Near the limits, where a hasty rule would err.
            oracle = Oracle(dice.uniform(0.4, 1.1) * expect.within, dice.random() * expect.settle)

            def say(time, right=oracle.of(truth), noise=noise, dice=dice):  # noqa: B008
                is_wrong = dice.random() < noise
                return dice.choice([None, "healthy", "overload"]) if is_wrong else right(time)

            foreseen, result = watch(truth, say, scenario.duration, expect, oracle.grid)
            if result.outcome == "pass":
                passes += 1
                assert not foreseen, (number, noise)
            else:
                told.append(bool(foreseen))
    assert passes >= 8 and len(told) >= 8 and sum(told) >= 0.8 * len(told)


@pytest.mark.parametrize(
    ("plan", "code", "time"),
    [
        ([(1, "trip")], Code.NUISANCE_TRIP, 1),
        ([(2.5, "trip")], Code.TRIPPED_EARLY, 2.5),
        ([], Code.NOT_TRIPPED, 5),
        ([(4.9, "trip")], None, None),
    ],
)
def test_a_real_runs_snapshots_tell_of_a_wrong_trip(tmp_path, monkeypatch, plan, code, time):
    monkeypatch.setattr(publisher, "SNAPSHOT_INTERVAL", 0)
    updates, text = [], on_the_test_set(WINDOW).replace("20 s", "11 s")
    result = run_against(tmp_path, ByTheClock(plan=plan), text, observers=[updates.append])
    told = [each for each in updates if isinstance(each, Snapshot) and each.cannot_pass]
    assert (result.outcome == "pass") == (code is None) == (not told)
    if code:
        assert told[0].cannot_pass[0].code is code
        assert told[0].time == pytest.approx(time, abs=0.11)
