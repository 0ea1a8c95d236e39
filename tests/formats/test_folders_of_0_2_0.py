"""The folders that 0.2.0 wrote must open for ever. See 0.2.0/README.md."""

import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.boards.attach import plan_board
from rotortwin.campaign.build import Build
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.folder import compare_folders
from rotortwin.campaign.trial_log import read_trials
from rotortwin.cli.app import app
from rotortwin.monitor.folder import MonitorFolder
from rotortwin.report.html.document import report_html
from rotortwin.store.stored_run import StoredRun
from tests.cli.command import result_in
from tests.formats.stored import OF_0_2_0, leaves

MADE = OF_0_2_0 / "made"
RUN = MADE / "run"
MAY_CHANGE = "rotortwin", "date", "notes", "reasons", "cautions"  # a reason keeps its code
PEAK = 4  # amperes, of the sines that the sampling board sent


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def keeps(stored, now, but=()):
    """A later release may add figures, and may change what lies under a key in `but`."""
    now = leaves(json.loads(json.dumps(now)))
    for keys, value in leaves(stored).items():
        if not {*keys} & {*but}:
            assert now[keys] == (approx(value) if isinstance(value, float) else value), keys


def test_the_journal_holds_every_kind_of_record():
    kinds = "run counts truth motion setting verdict trip reset harm event standing end"
    assert {each["record"] for each in lines_of(RUN / "journal.jsonl")} == {*kinds.split()}


@pytest.mark.parametrize("folder", [RUN, RUN / "control"], ids=["run", "control"])
def test_a_run_scores_again_to_every_figure_that_it_had(folder):
    keeps(result_in(folder), api.result_json(api.rescore(folder)), MAY_CHANGE)


def test_a_run_still_says_what_was_tested():
    page = report_html(api.rescore(RUN), RUN)
    for part in ("A decoy, a trip with a reclose", "induction-1.1kw", "60 %, 80 % from 1 s"):
        assert part in page
    assert "A decoy is a fault that" in page and "is a nuisance trip" in page
    assert "2027-01-03" in page and 'id="timeline-plot"' in page


def test_the_command_in_a_runs_report_still_gives_its_samples(tmp_path):
    words = ["extract", str(RUN), "--run", "93e775fa", "-o", str(tmp_path / "run.csv")]
    assert CliRunner().invoke(app, words).exit_code == 0
    recording = api.read_recording(tmp_path / "run.csv", channels=["ia", "ib", "ic"])
    counts = np.fromfile(RUN / "samples.bin", "<i2").reshape(-1, 3)
    step = np.array(StoredRun(RUN).format.full_scales) / 2**15
    assert (recording.rate, recording.labels[2000]) == (500, "voltage_unbalance")
    assert np.allclose(recording.samples, counts * step, atol=1e-4) and counts.any()


@pytest.mark.parametrize("name", ["campaign", "datasheet/campaign"])
def test_a_campaign_gives_back_every_run_and_can_be_compared(name):
    folder = MADE / name
    (head, *trials), (terms, results, _) = lines_of(folder / "trials.jsonl"), read_trials(folder)
    keeps(head, asdict(terms), but=["format"])
    assert len(results) == len(trials) > 1
    for trial in trials:
        keeps(trial, asdict(results[trial["key"]]), but=["scenario"])
    found = compare_folders(folder, folder)
    assert found.differences and not any(each.worse for each in found.differences)
    assert bool(found.curves.rows) == (name == "campaign")


def test_a_campaign_is_judged_again_from_its_stored_runs(tmp_path, monkeypatch):
    """The board's hash covers its path, so only that is put right in the copy."""
    monkeypatch.chdir(shutil.copytree(MADE, tmp_path / "made"))
    folder, board = tmp_path / "made" / "campaign", "python:boards.py::relay"
    then, trials = json.loads((folder / "campaign.json").read_bytes()), folder / "trials.jsonl"
    hashes = read_trials(folder)[0].board, Build(plan_board(board)).fingerprint
    trials.write_bytes(stored := trials.read_bytes().replace(*map(str.encode, hashes)))
    (folder / "campaign.json").unlink()
    now = api.campaign("campaign.yaml", board, folder, workers=1)
    assert trials.read_bytes() == stored
    keeps(then, now, MAY_CHANGE)


def test_a_datasheets_campaign_file_is_still_that_of_its_runs():
    campaign = read_campaign(MADE / "datasheet" / "campaign.yaml")
    terms = read_trials(MADE / "datasheet" / "campaign")[0]
    assert (campaign.digest, campaign.site) == (terms.digest, terms.site)


@pytest.mark.parametrize("split, overloads", [("train", 7), ("validation", 9), ("test", 6)])
def test_a_data_set_gives_back_its_windows(split, overloads):
    data = api.load_dataset(MADE / "dataset", split)
    assert data.windows.shape == data.references.shape == (11, 50, 2)
    assert list(data.label) == ["healthy"] * (11 - overloads) + ["overload"] * overloads
    assert (data.y[-1], data.truth[-1], data.machine[-1]) == (1, "overload", "dc-motor")
    assert (data.severity[-1], data.settings["load"][0]) == (1.7, 1)
    torque = data.windows[:, :, 0].mean(axis=1) / data.references[0, :, 0].mean()
    assert (torque[0], torque[-1]) == approx((1, 1.7), rel=0.06)


def test_a_monitors_reference_has_its_samples_and_the_boards_scales():
    reference = MonitorFolder(MADE / "pump").read_reference()
    assert reference.scales == approx({"ia": 0.01, "ib": 0.01, "ic": 0.01})
    assert (reference.recording.rate, reference.recording.samples.shape) == (1000, (1000, 3))
    assert reference.recording.samples.std(axis=0) * 2**0.5 == approx(PEAK, rel=0.01)


def test_a_saved_alarm_is_played_back_to_the_same_verdicts():
    (alarm,) = MADE.glob("pump/alarms/*/alarm.yaml")
    result = api.run(alarm, f"python:{MADE / 'boards.py'}::Balance", clock="lockstep")
    assert result.outcome == "pass"
    assert result.score.windows.confusion == {(x, x): 3 for x in ("healthy", "open_phase/b")}


def test_a_capture_is_a_recording():
    recording = api.read_recording(MADE / "capture.csv")
    assert (recording.names, recording.rate) == (("ia", "ib", "ic"), 1000)
    assert recording.labels == ("healthy",) * 200
    assert recording.samples[0] == approx([PEAK, -PEAK / 2, -PEAK / 2], abs=0.02)
