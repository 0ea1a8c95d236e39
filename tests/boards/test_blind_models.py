"""A shipped model that has nothing to go by must not show healthy time."""

import shutil

import pytest

from rotortwin.boards.attach import plan_board
from rotortwin.boards.builtin import REJECTED
from rotortwin.hil.observe import Event
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from tests.hil.runs import broken_rules, write

SLOW_MOTOR = """
kind: induction
nameplate: {power: 660 W, voltage: 240 V, current: 2.5 A, speed: 850 rpm, frequency: 30 Hz,
            power_factor: 0.8}
"""
NEEDS_CC = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
KINDS = ["builtin", pytest.param("native", marks=NEEDS_CC)]


def run_model(folder, board, text):
    seen, scenario = [], load_scenario(write(folder, text))
    with plan_board(board).attach() as attached:
        result = run(scenario, attached, RunOptions("lockstep", 1, observers=[seen.append]))
    return result, [each.text for each in seen if isinstance(each, Event) and each.kind == "log"]


@pytest.mark.parametrize("kind", KINDS)
def test_spectral_on_a_30_hz_motor_rejects_its_commissioning_and_abstains(tmp_path, kind):
    write(tmp_path, SLOW_MOTOR, "slow.yaml")
    text = "machine: slow.yaml\nduration: 5 s\ntimeline: [{at: 0 s, commission: 1 s}]"
    result, log = run_model(tmp_path, f"{kind}:spectral", text)
    assert "no_answer" in broken_rules(result) and "said 'unknown'" in result.reasons[0]
    assert "said 'unknown'" in next(each for each in result.reasons if each.code == "no_answer")
    assert (result.score.false_alarms.healthy_time, log) == (0, [REJECTED])


@pytest.mark.parametrize("kind", KINDS)
def test_amb_abstains_while_the_rotor_is_at_rest(tmp_path, kind):
    text = "machine: amb-compressor\nduration: 2 s\ntimeline: [{at: 0 s, speed: 0 rpm}]"
    windows = (result := run_model(tmp_path, f"{kind}:amb", text)[0]).score.windows
    assert result.outcome == "fail" and windows.judged == 0 < windows.transitional
