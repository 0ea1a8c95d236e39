"""benchmarks/fair_scoring.py repeats these over more scenarios and seeds."""

import random
from dataclasses import replace

import pytest

from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.timers import control_of
from tests.scoring.generated import (
    failures_of_oracles,
    passes_of_timers,
    results,
    scenario_of,
    timers_for,
)


@pytest.mark.parametrize("number", range(6))
def test_no_timer_passes_more_than_one_seed_in_100(number):
    assert max(passes_of_timers(number, seeds=100)) <= 1


def test_those_scenarios_are_of_both_sorts_and_their_timers_pass_with_no_control_run():
    scenarios = [scenario_of(number)[1] for number in range(6)]
    assert {bool(control_of(scenario)) for scenario in scenarios} == {True, False}
    lax = replace(scenarios[5], expect=scenarios[5].expect.replaced({"control": False}))
    timer, truths = timers_for(lax, random.Random(0))[0], [truth_of_seed(lax, n) for n in range(9)]
    assert {result.outcome for result in results(lax, timer, truths)} == {"pass"}


def test_an_oracle_with_any_delay_inside_the_limits_passes():
    assert not [each for number in range(40) for each in failures_of_oracles(number, seeds=4)]
