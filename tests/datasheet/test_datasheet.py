"""`rotortwin datasheet`, with a detector that passes in the lab and fails in the plant."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from rotortwin import api
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.plan import Soak
from rotortwin.campaign.trials import TrialRunner
from rotortwin.datasheet.campaign_text import Terms, campaign_text
from rotortwin.errors import InputError
from rotortwin.hil.link.messages import Identity
from rotortwin.scenarios.machines import builtin_machines
from rotortwin.scenarios.site import PLANT
from tests.browser import chromium
from tests.campaign.on_paper import on_paper
from tests.campaign.test_boards_on_ports import always_listening
from tests.cli.command import rotortwin
from tests.hil.page_board import Honest
from tests.hil.runs import write
from tests.sheets import open_whole, rows_of

THRESHOLD = f"python:{Path(__file__).parents[2] / 'examples' / 'negative_sequence.py'}::Threshold"
SHORT = """
machine: induction-1.1kw
duration: 8 s
timeline:
  - {at: 0 s, load: 80 %, commission: 2 s}
  - {at: 5 s, inject: winding_short/a..c, severity: 3 %}
expect: {control: false}
"""


def test_a_threshold_on_the_negative_sequence_passes_in_the_lab_and_fails_in_the_plant(tmp_path):
    def broken_rules(site, seeds):
        file = write(tmp_path, f"{SHORT}site: {site}")
        results = (api.run(file, THRESHOLD, clock="lockstep", seed=seed) for seed in range(seeds))
        return [{reason.code for reason in result.reasons} for result in results]

    assert broken_rules("lab", 3) == [set()] * 3
    assert sum("false_alarms" in codes for codes in broken_rules("plant", 6)) >= 3


def test_its_false_alarms_are_put_down_to_the_supplys_unbalance(tmp_path):
    text = "machine: induction-1.1kw\ncommission: 1 s\nhealthy: 4 s\nimmunity: frequency"
    campaign = read_campaign(write(tmp_path, text))
    soak = replace(campaign, studies=[each for each in campaign.studies if isinstance(each, Soak)])
    summary, _ = on_paper(soak, TrialRunner(THRESHOLD, None, "lockstep", Path()), 2)
    assert {cause["cause"] for cause in summary["causes"]} == {"supply_unbalance"}


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    """A board on a port, whose name is hostile, with too little time."""
    folder = tmp_path_factory.mktemp("datasheet")
    board = Honest(name="<script>x</script>", labels=("healthy", "overload", "open_phase", "rust"))
    with always_listening(board) as (url, _):
        arguments = ("--machine", "induction-1.1kw", "--board", url, "--out", "sheet")
        done = rotortwin(folder, "datasheet", *arguments, "--budget", "12 s", "--seed", 1)
    assert done.returncode == 0, done.stderr
    figures = json.loads((folder / "sheet" / "datasheet.json").read_text("utf-8"))
    return folder / "sheet", figures, done.stdout


def test_it_tests_the_boards_own_labels_and_says_what_the_budget_did_not_reach(sheet):
    _, figures, _ = sheet
    assert [row["kind"] for row in figures["limits"] + figures["samples"]] == [
        "overload",
        "open_phase",
    ]
    assert figures["labels_left_out"] == ["rust"] and len(figures["immunity"]) == 9
    assert " ".join(figures["not_reached"]).count("healthy time") == 1
    # No size is claimed that was not proved.
    assert all(row["bears"] is None and row["unconfirmed"] for row in figures["immunity"])
    assert figures["timing"]["longest_compute_s"] == pytest.approx(40e-6)


def test_it_prints_on_one_page_and_the_boards_name_stays_text(sheet):
    with chromium() as browser:
        pdf = open_whole(browser, sheet[0] / "datasheet.html")
        assert browser.text("h1") == "Datasheet: <script>x</script> 1.0"
        warnings = browser.texts("h1 + #warnings li")
        assert "did not reach" in warnings[-1]
        assert warnings == sheet[2].partition("Compute time: ")[2].splitlines()[1:-2]
        facts = rows_of(browser, ".facts")
        assert "1100 W" in facts["machine"][0] and " UTC, rotortwin " in facts["date"][0]
        assert facts["board"][0].endswith("(a board on a port)")
    assert len(re.findall(rb"/Type\s*/Page\b", pdf)) == 1


def identity(*labels, channel="ia"):
    return Identity("board", "1", ((channel, 0.0),), labels, 1000, 200, 100)


@pytest.mark.parametrize("name", builtin_machines())
def test_a_board_that_only_alarms_gets_every_fault_of_the_machine(name, tmp_path):
    machine = api.load_machine(name)
    every = {kind.name for kind in machine.faults if not kind.needs_heat}
    mechanical = {"bearing", "bearing_wear", "unbalance", "misalignment", "looseness"}
    wanted = {"ia": every - mechanical, "accel_v": every} if "bearing" in every else {"x1": every}
    for channel, faults in wanted.items():
        board = identity("healthy", "fault", channel=channel)
        campaign = read_campaign(write(tmp_path, campaign_text(board, Terms(name, machine, PLANT))))
        kinds = {study.subject.kind for study in campaign.studies if hasattr(study, "subject")}
        assert (kinds, campaign.expect.identify) == (faults, "fault")


def test_places_are_asked_for_only_where_the_board_has_them():
    terms = Terms("induction-4kw", api.load_machine("induction-4kw"), PLANT)
    placed = campaign_text(identity("healthy", "winding_short/a", "winding_short/c"), terms)
    assert re.findall(r"inject: ([\w/.]+)", placed) == ["winding_short/a", "winding_short/c"]
    assert "identify: place" in placed
    assert "identify: kind" in campaign_text(identity("healthy", "open_phase"), terms)
    with pytest.raises(InputError, match="no label for a fault"):
        campaign_text(identity("healthy", "unknown"), terms)


def test_a_refusal_leaves_the_page_that_is_there(sheet):
    arguments = ("--machine", "induction-1.1kw", "--out", "sheet", "--budget", "10 s", "--seed", 2)
    board = Honest(name="<script>x</script>", labels=("healthy", "overload", "open_phase", "rust"))
    with always_listening(board) as (url, _):
        done = rotortwin(sheet[0].parent, "datasheet", *arguments, "--board", url)
    assert done.returncode == 2 and "another seed" in done.stderr
    assert (sheet[0] / "datasheet.html").exists()
