import json

import pytest

from rotortwin.campaign.plan import Search
from rotortwin.errors import InputError
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario_file import load_scenario
from tests.campaign.on_paper import planned

HEAD = "machine: induction-1.1kw\nfaults:\n"


def test_lists_are_swept_and_ranges_are_drawn():
    campaign = planned("""
machine: [induction-1.1kw, induction-4kw]
settings: {load: [50 %, 80..100 %]}
faults:
  - {inject: broken_bar, severity: [1, 2, 3], runs: 5}
  - {inject: winding_short/a..c, severity: 2..9 %, resistance: 1 ohm}
healthy: 150 s
""")
    assert len(campaign.studies) == 4 * (3 + 1 + 1)
    assert [study.runs for study in campaign.studies[:5]] == [5, 5, 5, 30, 3]
    assert campaign.studies[-1].condition.name == "induction-4kw, load 80..100 %"


def test_a_search_takes_each_sign_from_just_outside_the_healthy_band():
    up, down = planned(
        "machine: amb-compressor\nfaults: [{inject: sensor_gain/1..4, search: -50..50 %}]"
    ).studies
    assert (up.levels[0], up.levels[-1], len(up.levels)) == ("2.04 %", "50 %", 32)
    assert (down.levels[0], down.levels[-1], down.negative) == ("-2.04 %", "-50 %", True)
    (bars,) = planned(HEAD + "- {inject: broken_bar, search: 1..4}").studies
    assert isinstance(bars, Search) and bars.levels == ("1", "2", "3", "4")


def test_a_trial_is_repeated_by_the_scenario_that_is_kept_with_it(tmp_path):
    campaign = planned(
        "commission: 1 s\nsettings: {load: 50..90 %}\n"
        + HEAD
        + "- {inject: voltage_sag/a..c, severity: 20..40 %, ramp: 1 s}"
    )
    sample = campaign.studies[0]
    trial = campaign.fault_trial(sample.subject, sample.severity, "run 0", 7)
    (tmp_path / "again.yaml").write_text(json.dumps(trial.written))
    again = load_scenario(tmp_path / "again.yaml")
    players = Player(trial.scenario, trial.seed), Player(again, again.seed)
    assert (again.duration, again.expect) == (1 + 5 + 1 + 3, trial.scenario.expect)
    while players[0].step < 6000:
        first, second = (player.advance(1000)[0] for player in players)
        assert (first == second).all()


@pytest.mark.parametrize(
    "text, line, cause",
    [
        (HEAD, 2, "'faults' is empty"),
        (HEAD.replace("faults:", ""), 1, "nothing would run"),
        (HEAD + "- {inject: broken_bars, severity: 1}", 3, "Did you mean 'broken_bar'?"),
        (HEAD + "- {inject: broken_bar, severity: 1, run: 3}", 3, "Did you mean 'runs'?"),
        (HEAD + "- {inject: broken_bar, severity: 1, runs: 0}", 3, "runs"),
        (HEAD + "- {inject: broken_bar, severity: []}", 3, "at least one"),
        (HEAD + "- {inject: broken_bar, severity: [1, 1]}", 3, "repeats"),
        (HEAD + "- {inject: winding_short/a, severity: [5 %, 7]}", 3, "no unit"),
        (HEAD + "- {inject: open_phase/a, search: all}", 3, "with a severity"),
        (HEAD + "- {inject: winding_short/a, search: 5 %}", 3, "a range"),
        (HEAD + "- {inject: open_phase/a}\nsettings: {lod: 5 %}", 4, "Did you mean 'load'?"),
        (HEAD + "- {inject: open_phase/a}\nexpect: {accuracy: 9 %}", 4, "Demand 'recall'"),
        (HEAD + "- {inject: open_phase/a}\nexpect: {recall: 95 %}", 4, "takes 59 runs"),
        (HEAD + "- {inject: open_phase/a}\nexpect: {recall: }", 4, "is empty"),
        (HEAD + "- {inject: open_phase/a}\nexpect: {false_alarms_per_hour: 1}", 4, "186 min"),
        (
            HEAD
            + "- {inject: broken_bar, search: 2..4}\nexpect: {detection_limit: {broken_bar: 1}}",
            4,
            "begins at 2",
        ),
        (
            HEAD + "- {inject: open_phase/a}\nexpect: {detection_limit: {overload: 2 %}}",
            4,
            "search",
        ),
    ],
)
def test_a_bad_campaign_names_its_line_and_cause(text, line, cause):
    with pytest.raises(InputError) as raised:
        planned(text)
    assert f"paper.yaml:{line}: " in str(raised.value) and cause in str(raised.value)


def test_spelling_changes_no_run_of_a_campaign():
    def first_run(machine, load, entry):
        campaign = planned(f"machine: {machine}\nsettings: {{load: {load}}}\nfaults: [{{{entry}}}]")
        study = campaign.studies[0]
        trial = campaign.fault_trial(study.subject, study.severity, "run 0", 1)
        return trial.key, trial.seed

    clean = "inject: winding_short/a, severity: 2.5..5 %, ramp: 0.5 s"
    typed = "inject: Winding_Short/A, severity: 2,5% .. 5%, ramp: 500ms"
    key, seed = first_run("induction-1.1kw", "4.5 N m", clean)
    assert key == "induction-1.1kw, load 4.5 N m | winding_short/a, ramp 0.5 s | 2.5..5 % | run 0"
    assert first_run("Induction-1.1kW", "4,5Nm", typed) == (key, seed)
