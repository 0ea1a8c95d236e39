import numpy as np
import pytest

from rotortwin import api
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.validation import check_passable
from rotortwin.scoring.rules import failures
from tests.hil.page_board import Honest, listening
from tests.scoring.given_verdicts import score_board
from tests.shipped import FOR_A_DETECTOR


@pytest.mark.parametrize("name", FOR_A_DETECTOR)
def test_a_built_in_scenario_is_not_passed_by_a_timer(name):
    scenario = load_scenario(name)
    assert scenario.seed is None and scenario.description
    assert not any("could pass" in note for note in check_passable(scenario))
    truths = [truth_of_seed(scenario, seed) for seed in range(101)]

    def passes(learnt, truth):
        def by_the_clock(end):
            return learnt.during(end - 0.001, end)[0].label.partition("+")[0]

        scorer = score_board(truth, by_the_clock, scenario.duration, scenario.expect)
        return not failures(scorer, scenario.steps, finished=True)

    assert passes(truths[0], truths[0])
    if truths[0].episodes:
        assert sum(map(passes, truths, truths[1:])) <= 1


@pytest.mark.parametrize("name", FOR_A_DETECTOR)
def test_a_scenario_of_one_fault_has_a_decoy_and_steps_that_can_fall_into_any_fault(name):
    entries = load_scenario(name).entries
    faults = [entry for entry in entries if entry.inject]
    if len({entry.inject.kind for entry in faults if not entry.decoy}) == 1 and "link" not in name:
        assert any(entry.decoy for entry in faults)
        steps = [entry.at for entry in entries if entry.settings]
        assert any(at.low <= faults[0].at.low and faults[-1].at.high <= at.high for at in steps)


class OnAnyChange(Honest):
    """Knows when the steps of load cannot be, and gives one label to every other change."""

    rate, window, period = 250, 50, 50
    baseline = None

    def detect(self, rows):
        rms, time = np.std(rows, axis=0), self.index / self.rate
        if self.baseline is None or time < 7:
            self.baseline = rms
        return self.labels[int(np.abs(rms / self.baseline - 1).max() > 0.015)]


def test_a_board_that_gives_one_label_to_any_change_of_current_fails():
    with listening(OnAnyChange(labels=("healthy", "overvoltage"))) as url:
        result = api.run("induction-overvoltage", url, clock="lockstep", seed=1)
    assert {"false_alarms", "misnamed_decoy"} <= {reason.code for reason in result.reasons}
