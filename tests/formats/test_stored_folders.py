"""Folders of format 1 must open for ever. They were made in `1/made`, by

    rotortwin run run.yaml --board builtin:som-dc --clock lockstep --out run
    rotortwin campaign campaign.yaml --board builtin:som-dc --workers 1 --out campaign

less the files that nothing reads back: the pages, metrics, log and the board's raw bytes. Those in
`1/made/ended` did not pass, and have no samples either.
"""

import json
import shutil

import pytest
from pytest import approx
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.campaign.folder import compare_folders
from rotortwin.campaign.trial_log import read_trials
from rotortwin.cli.app import app
from rotortwin.errors import InputError
from rotortwin.scenarios.recording_file import read_recording
from rotortwin.store.stored_run import StoredRun
from tests.formats.stored import STORED, leaves

RUN, CAMPAIGN = STORED / "made" / "run", STORED / "made" / "campaign"


def command(*words):
    done = CliRunner().invoke(app, list(map(str, words)))
    assert done.exit_code == 0, (done.output, done.exception)


def test_a_run_scores_again_to_every_figure_that_it_had(tmp_path):
    command("rescore", RUN, "--out", tmp_path)
    then, now = (json.loads((each / "result.json").read_bytes()) for each in (RUN, tmp_path))
    assert then["windows"]["excused"] and then["link"]["frames_destroyed"]
    del then["rotortwin"], then["notes"]
    then, now = leaves(then), leaves(now)
    assert {keys: now[keys] for keys in then} == then


@pytest.mark.parametrize(
    "name, codes",
    [
        ("crashed", ["stopped_answering", "crashed", "no_answer", "accuracy"]),
        ("script", ["script"]),
        ("port", ["port"]),
        ("interrupted", ["interrupted"]),
    ],
)
def test_the_sentences_of_a_run_that_did_not_pass_get_their_codes(name, codes):
    folder = STORED / "made" / "ended" / name
    then, now = json.loads((folder / "result.json").read_bytes()), api.rescore(folder)
    assert (now.outcome, list(now.reasons)) == (then["outcome"], then["reasons"])
    assert [reason.code for reason in now.reasons] == codes


def test_the_channels_of_a_run_say_what_they_are():
    stored = StoredRun(STORED / "made" / "ended" / "script")
    assert stored.info.machine.channels == api.load_machine("induction-1.1kw").channels


def test_a_run_gives_back_its_samples_and_their_truth(tmp_path):
    command("extract", RUN, "-o", tmp_path / "run.csv")
    recording = read_recording(tmp_path / "run.csv", channels=["torque"])
    assert (recording.rate, recording.labels) == (1000, ("healthy",) * 2500 + ("overload",) * 2500)
    before, after = recording.samples[:2500].mean(), recording.samples[4000:].mean()
    assert after / before == approx(1.7, rel=0.05)


def test_a_campaign_can_be_compared():
    terms, results, _ = read_trials(CAMPAIGN)
    assert (terms.seed, terms.clock) == (1, "lockstep")
    caught = [(each.label, each.severity) for each in results.values() if each.caught]
    assert (len(results), caught) == (4, [("overload", 1.7)] * 3)
    found = compare_folders(CAMPAIGN, CAMPAIGN)
    assert found.differences and not any(each.worse for each in found.differences)
    assert not (found.left_out or found.new_misconduct)


@pytest.mark.parametrize(
    "folder, name, read, newest",
    [(RUN, "journal.jsonl", StoredRun, 2), (CAMPAIGN, "trials.jsonl", read_trials, 1)],
)
def test_a_later_folder_is_refused(tmp_path, folder, name, read, newest):
    path = shutil.copytree(folder, tmp_path / "later") / name
    path.write_bytes(path.read_bytes().replace(b'"format": 1', b'"format": 9'))
    with pytest.raises(InputError, match=rf"reads format {newest}, not 9\. A later release wrote"):
        read(path.parent)
