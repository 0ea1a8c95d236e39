"""The work of a check is counted, so that no clock decides."""

import pytest
from typer.testing import CliRunner

from rotortwin.cli.app import app
from rotortwin.errors import InputError
from rotortwin.scenarios import dry_run, validation
from rotortwin.scenarios.scenario_file import load_scenario
from tests.hil.runs import BRIEF, write

FIRST_AND_MASKED = ((2, "overload"), (10, "brush_wear"))


@pytest.fixture
def plays(monkeypatch):
    """Gets an item for each time that a timeline is played with no twin."""
    played, truth = [], dry_run._truth
    monkeypatch.setattr(dry_run, "_truth", lambda *terms: played.append(1) or truth(*terms))
    return played


def chain(folder, count, *more):
    """Each range holds the start of the next."""
    faults = (
        "overload, severity: 150 %",
        "brush_wear, severity: 200 %",
        "undervoltage, severity: 20 %",
    )
    entries = [
        f"at: {10 * n}..{10 * n + 11} s, inject: {faults[n % 3]}, for: 5 s" for n in range(count)
    ]
    lines = "".join(f"- {{{entry}}}\n" for entry in (*entries, *more))
    return load_scenario(write(folder, f"machine: dc-motor\nduration: 1 h\ntimeline:\n{lines}"))


def test_more_overlapping_ranges_take_no_more_plays(tmp_path, plays):
    dry_run.dry_run(chain(tmp_path, 10))
    few = len(plays)
    dry_run.dry_run(chain(tmp_path, 40))
    assert len(plays) == 2 * few


def test_a_clash_in_the_middle_of_a_range_is_found_among_many(tmp_path):
    clash = (
        "at: 900..990 s, inject: overload, severity: 150 %, for: 2 s",
        "at: 950 s, commission: 1 s",
    )
    with pytest.raises(InputError, match="would learn it as healthy"):
        dry_run.dry_run(chain(tmp_path, 20, *clash))


def test_run_checks_a_scenario_once(tmp_path, plays):
    words = ["run", write(tmp_path, BRIEF), "--board", "loop://", "--hello-timeout", 0.1]
    CliRunner().invoke(app, list(map(str, [*words, "--out", tmp_path / "run"])))
    assert len(plays) == 1 and (tmp_path / "run" / "result.json").exists()


def test_a_fault_that_is_masked_all_its_life_is_refused_unless_it_is_a_decoy(tmp_path):
    faults = [
        f"at: {n}..{n + 4} s, inject: {kind}, severity: 150 %" for n, kind in FIRST_AND_MASKED
    ]
    text = "machine: dc-motor\nduration: 20 s\ntimeline: [{{{}}}, {{{}, decoy: {}}}]"
    with pytest.raises(InputError, match="brush_wear at 10 s is masked by an earlier fault"):
        validation.check_passable(load_scenario(write(tmp_path, text.format(*faults, False))))
    assert not validation.check_passable(load_scenario(write(tmp_path, text.format(*faults, True))))


def test_a_fault_that_is_shorter_than_within_is_pointed_out(tmp_path):
    scenario = load_scenario(write(tmp_path, BRIEF.replace("within: 0.6 s", "within: 1 s")))
    assert any(
        "as little as 0.8 s, which is less" in n for n in validation.check_passable(scenario)
    )


def test_a_fault_that_only_a_second_label_could_tell_from_a_decoy_is_refused(tmp_path):
    text = """
machine: dc-motor
duration: 12 s
timeline:
  - {at: 2 s, inject: brush_wear, severity: 150 %, for: 3 s, decoy: true}
  - {at: 5.5 s, inject: overload, severity: 150 %}
"""
    validation.check_passable(load_scenario(write(tmp_path, text)))
    with pytest.raises(InputError, match="nothing would tell their alarms apart"):
        validation.check_passable(
            load_scenario(write(tmp_path, text + "expect: {identify: fault}"))
        )
