from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.models.amb import dictionary
from rotortwin.models.amb.compact_training import train_compact
from rotortwin.models.amb.dictionary import LABELS
from rotortwin.models.card import Card, render_card
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.files import read_model, write_model
from rotortwin.twin.machine import Fault
from tests.twin.amb.compressor import RPM, compressor, varied

CARDS = Path(__file__).parents[3] / "docs" / "models"


def need_torch():
    pytest.importorskip("torch", reason="needs the train extra")


def judge(model, seed, settings, faults, day, first_day):
    detector = make_detector(model)
    detector.commission(dictionary.measure(compressor(), model.spec, *first_day)[0])
    return detector.judge(
        dictionary.measure(compressor(), model.spec, seed, settings, faults, day)[0]
    )


def judge_all(model, runs, vary=False):
    firsts = (dictionary.commissioning_of(compressor(), run, vary) for run in runs)
    return [judge(model, *run.state, first.state) for run, first in zip(runs, firsts, strict=True)]


def accuracy(judgements, runs):
    return np.mean([said.label == r.label for said, r in zip(judgements, runs, strict=True)])


@pytest.mark.parametrize("name", ["amb", "amb-cnn"])
def test_the_card_in_the_docs_is_the_shipped_models(name):
    assert (CARDS / f"{name}.md").read_text(encoding="utf-8") == render_card(load_model(name))


@pytest.mark.parametrize(
    ("name", "vary", "least"), [("amb", False, 0.94), ("amb", True, 0.94), ("amb-cnn", False, 0.8)]
)
def test_a_shipped_model_names_the_faults_of_machines_that_it_never_saw(name, vary, least):
    if name == "amb-cnn":
        need_torch()
    runs = dictionary.plan_runs(compressor(), per_fault=10, seed=1, varied=vary)
    assert accuracy(judge_all(load_model(name), runs, vary), runs) >= least


@pytest.mark.parametrize(
    "fault",
    [
        Fault("sensor_bias", "1", -3e-6),
        Fault("sensor_bias", "4", 50e-6),
        Fault("sensor_gain", "2", 0.3),
        Fault("sensor_noise", "3", 2.5e-6),
        Fault("actuator_gain", "4", -0.2),
    ],
    ids=lambda fault: fault.label,
)
def test_amb_estimates_a_faults_size(fault):
    said = judge(load_model("amb"), 1, {}, [fault], 1, (1, {}, []))
    # A current sensor's offset adds to a bias.
    doubt = 1.5e-6 if fault.kind == "sensor_bias" else 0
    size = approx(fault.severity, rel=0.1, abs=doubt)
    assert (LABELS[said.label], said.severity) == (fault.label, size)


@pytest.mark.parametrize("name", ["amb", "amb-cnn"])
def test_a_model_that_lacks_any_array_is_refused(name):
    if name == "amb-cnn":
        need_torch()
    model = load_model(name)
    for missing in model.arrays:
        arrays = {key: array for key, array in model.arrays.items() if key != missing}
        with pytest.raises(InputError, match="damaged"):
            make_detector(replace(model, arrays=arrays))


@pytest.mark.parametrize("method", ["amb", "amb-cnn"])
def test_a_trained_model_does_from_its_file_what_its_card_says(tmp_path, method):
    need_torch()
    from rotortwin.models.amb.cnn_training import train_cnn

    if method == "amb":
        trained = train_compact(compressor(), per_fault=10, epochs=60, workers=1)
    else:
        trained = train_cnn(compressor(), size=16, per_fault=10, epochs=30, device="cpu", workers=1)
    write_model(trained, tmp_path / "model.safetensors")
    model = read_model(tmp_path / "model.safetensors")
    runs = [r for r in dictionary.plan_runs(compressor(), 10) if r.split == dictionary.TEST]
    confusion = np.zeros((17, 17), int)
    for said, r in zip(judge_all(model, runs), runs, strict=True):
        confusion[r.label, said.label] += 1
    evaluation = Card.model_validate(model.spec.training).evaluations[0]
    assert confusion.tolist() == evaluation.confusion
    assert evaluation.accuracy > 0.4  # from eight examples of each fault; chance is 0.06


@pytest.mark.parametrize(
    ("speed", "top", "message"),
    [
        (30_000, 36_000, "rate of at least 3200 Hz"),
        (600, 9000, "too few turns"),
        (7800, 8000, "max_speed must reach 8580 rpm"),
    ],
)
def test_a_speed_that_amb_cannot_serve_is_refused_before_the_work(speed, top, message):
    need_torch()
    with pytest.raises(InputError, match=message):
        train_compact(varied(speed=speed * RPM, max_speed=top * RPM))
