import math

import numpy as np
import pytest
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.cli.app import app
from rotortwin.models.catalogue import make_detector
from rotortwin.models.inverter.evaluation import outcome_of
from rotortwin.models.inverter.examples import DriveRun, TrainingDrives
from rotortwin.models.inverter.plans import Stretch
from tests.models.inverter.driven import currents_of, shipped


def test_a_short_training_on_one_drive_names_its_switch(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    words = "train inverter --machine drive-2.2kw --runs 90 --workers 1 -o mine.safetensors"
    assert CliRunner().invoke(app, words.split()).exit_code == 0
    assert "90 individuals of one drive" in (tmp_path / "mine.md").read_text("utf-8")
    detector = make_detector(api.load_model("mine.safetensors"))
    stretches = Stretch(200, {"speed": 0.7, "load": 0.5}), Stretch(200, switches=("c_high",))
    said = [each.label for each in detector.judge_all(currents_of("vector", *stretches))]
    assert (detector.labels[said[39]], detector.labels[said[-1]]) == (
        "healthy",
        "open_switch/c_high",
    )


def test_a_motor_on_the_mains_is_refused(tmp_path):
    words = ["train", "inverter", "--machine", "induction-1.1kw", "-o", f"{tmp_path}/m.safetensors"]
    result = CliRunner().invoke(app, words)
    assert "on a drive" in f"{result.output}{result.exception}"


def test_a_seed_gives_the_same_run_and_its_test_another():
    first, again, test = (TrainingDrives(None).play(1, each) for each in (False, False, True))
    assert np.array_equal(first.currents, again.currents)
    assert not np.array_equal(first.currents[:50], test.currents[:50])


def test_the_cards_count_sees_a_wrong_name_and_a_miss():
    stretches = Stretch(200, {"speed": 0.8, "load": 0.5}), Stretch(200, switches=("a_high",))
    currents, steps = currents_of("vector", *stretches), np.arange(400)

    def outcome_if_open(switch):
        is_open = (steps[:, None] >= 200) & (np.arange(6) == switch)
        return outcome_of(shipped(), DriveRun(currents, is_open, steps < 0, steps * 0.04))

    right, wrong = outcome_if_open(0), outcome_if_open(3)
    assert right.delays[0] < 2 and not right.named_a_healthy_switch
    assert np.array_equal(right.actual, right.said)
    assert wrong.delays == [math.inf] and wrong.named_a_healthy_switch
