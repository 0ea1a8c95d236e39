"""On the paper detector of benchmarks/campaign_bounds.py, which repeats this over more seeds."""

import math
from collections import namedtuple

import pytest
from pytest import approx
from scipy import stats

from rotortwin.campaign import compare
from rotortwin.campaign.studies import hits_needed
from rotortwin.campaign.tables import comparison
from rotortwin.cli.sheets import print_rows
from rotortwin.errors import InputError
from tests.campaign.on_paper import CAMPAIGN, Threshold, flagged, on_paper, planned, wrong_bounds

SEEDS = 40
QUIET = Threshold(alarm_chance=0)
Caught = namedtuple("Caught", "succeeded")


@pytest.fixture(scope="module")
def campaigns():
    campaign = planned()
    return [on_paper(campaign, Threshold(), seed) for seed in range(SEEDS)]


def test_the_bounds_hold_and_are_not_idle(campaigns):
    detector, summaries = Threshold(), [summary for summary, _ in campaigns]
    assert max(wrong_bounds(detector, summaries).values()) <= stats.binom.ppf(0.99, SEEDS, 0.05)
    least_bound = 3600 * stats.gamma.ppf(0.95, 1) / summaries[0]["healthy"]["shown_s"]
    assert least_bound < detector.false_alarms_per_hour, "the bound could not be wrong"
    limits = sorted(summary["limits"][0]["limit"] or 1 for summary in summaries)
    assert detector.limit < limits[SEEDS // 2] < 1.25 * detector.limit
    caught = sum(summary["samples"][0]["caught"] for summary in summaries)
    assert caught / (40 * SEEDS) == approx(detector.recall(0.09), abs=0.035)
    rate = sum(summary["healthy"]["per_hour"] for summary in summaries) / SEEDS
    assert rate == approx(detector.false_alarms_per_hour, rel=0.25)


@pytest.mark.parametrize("risk", [0.025, 0.003125])
def test_a_recall_of_90_percent_is_confirmed_no_more_often_than_the_risk(risk):
    clean, with_a_miss = hits_needed(0, risk), hits_needed(1, risk)
    assert risk / 2 < 0.9**clean + clean * 0.1 * 0.9**with_a_miss <= risk


def test_a_limit_is_confirmed_on_seeds_that_the_search_did_not_use(campaigns):
    _, results = campaigns[0]
    assert len({result.seed for result in results.values()}) == len(results)
    assert sum("confirm" in key for key in results) >= 39


def test_a_detector_is_seldom_flagged_against_itself(campaigns):
    results = [found for _, found in campaigns]
    assert sum(map(flagged, results[::2], results[1::2])) <= stats.binom.ppf(0.99, SEEDS / 2, 0.05)


@pytest.mark.parametrize(
    "degraded, what",
    [
        (Threshold(threshold=0.14), {"missed"}),
        (Threshold(lag=0.5), {"delay (s)"}),
        (Threshold(alarm_chance=0.06), {"false alarms a run", "alarmed time (s) a run"}),
    ],
)
def test_each_way_of_being_worse_is_flagged_and_the_reverse_is_not(campaigns, degraded, what):
    old, new = campaigns[0][1], on_paper(planned(), degraded, 1000)[1]
    assert {each.what.split(",")[0] for each in compare.compare(old, new) if each.flagged} == what
    assert not flagged(new, old)


def test_a_fault_that_is_lost_is_flagged_among_many_searches(capsys, monkeypatch):
    campaign = planned("""
machine: dc-motor
faults:
  - {inject: armature_short, search: 2..25 %}
  - {inject: brush_wear, search: 10..200 %}
  - {inject: undervoltage, search: 11..40 %}
  - {inject: overload, search: 130..190 %}
expect: {identify: fault}
""")
    good, blind = Threshold(0.01, 0.001, 0), Threshold(10, alarm_chance=0)
    old = on_paper(campaign, good, 1)[1]
    new = on_paper(campaign, lambda t: (blind if "brush" in t.key else good)(t), 2)[1]
    (worse,) = [each for each in compare.compare(old, new) if each.flagged]
    assert worse.what.startswith("missed, brush_wear at") and (worse.worse, worse.pairs) == (10, 10)
    monkeypatch.setenv("COLUMNS", "80")
    print_rows(comparison(compare.compare(old, new)))
    assert "10 0 1 10 0 <0.001" in " ".join(capsys.readouterr().out.split())
    without = {key: result for key, result in new.items() if "brush" not in key}
    assert compare.unpaired(old, new) == []
    assert compare.unpaired(old, without) == ["brush_wear limit (dc-motor)"]


def test_the_chances_are_those_of_a_fair_coin():
    assert compare._fixed_chance(8, 2) == approx(
        stats.binomtest(8, 10, alternative="greater").pvalue
    )
    # Twice the integral of (2q)^10 from a half to one.
    assert compare._sequential_chance(10, 0) == approx(11 / (2**11 - 1))
    assert compare._sequential_chance(0, 0) == compare._sequential_chance(3, 5000) == 1
    assert math.isfinite(compare._sequential_chance(5000, 3))
    pairs = [(Caught(n >= 2), Caught(n >= 7)) for n in range(10)]
    fisher = stats.fisher_exact([[7, 3], [2, 8]], alternative="greater")
    assert compare._fisher_chance(pairs) == approx(fisher.pvalue)


@pytest.mark.parametrize(
    "demand, detector, broken",
    [
        ("", Threshold(), None),
        ("detection_limit: {armature_short: 20 %}", QUIET, []),
        ("detection_limit: {armature_short: 8 %}", QUIET, ["detection_limit"]),
        (
            "detection_limit: {armature_short: 25 %}",
            Threshold(1, alarm_chance=0),
            ["detection_limit"],
        ),
        ("recall: 90 %", Threshold(0.02, alarm_chance=0), []),
        ("recall: 90 %", QUIET, ["recall"]),
        ("detection_limit: {armature_short: 20 %}", Threshold(), ["false_alarms"]),
        ("detection_limit: {armature_short: 20 %}, false_alarms_per_hour: 300", Threshold(), []),
        ("false_alarms_per_hour: 40", QUIET, []),
        ("false_alarms_per_hour: 40", Threshold(alarm_chance=0.02), ["false_alarms_per_hour"]),
        ("false_alarms_per_hour: 400", Threshold(alarm_chance=1), ["false_alarms_per_hour"]),
    ],
)
def test_demands_decide_the_outcome(demand, detector, broken):
    summary, _ = on_paper(planned(f"{CAMPAIGN}expect: {{{demand}}}"), detector, 0)
    assert summary["outcome"] == ("measured" if broken is None else "fail" if broken else "pass")
    assert [reason.partition(":")[0] for reason in summary["reasons"]] == (broken or [])


def test_the_least_healthy_time_that_is_asked_for_is_enough_for_a_quiet_board():
    text = "machine: dc-motor\nhealthy: {} s\nexpect: {{false_alarms_per_hour: 90}}"
    with pytest.raises(InputError, match="takes 3 min"):
        planned(text.format(120))  # 119.8 s would prove it, but no verdict covers a run's ends
    assert on_paper(planned(text.format(180)), QUIET, 0)[0]["outcome"] == "pass"


def test_a_window_beyond_the_limit_fails_a_campaign_with_no_demand():
    summary, _ = on_paper(planned(CAMPAIGN + "expect: {max_window: 0.4 s}"), Threshold(), 0)
    assert summary["outcome"] == "fail" and summary["reasons"][0].startswith("max_window")
