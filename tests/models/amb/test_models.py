from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from rotortwin.errors import InputError
from rotortwin.models.amb import dictionary
from rotortwin.models.amb.compact_training import train_compact
from rotortwin.models.amb.dictionary import ALL_LABELS
from rotortwin.models.amb.further_faults import further_ranges, plan_further_runs
from rotortwin.models.card import Card, render_card
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.files import read_model, write_model
from rotortwin.scenarios.site import PLANT
from rotortwin.twin.machine import Fault
from tests.twin.amb.compressor import RPM, compressor, varied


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


@pytest.mark.parametrize(
    ("name", "vary", "least"), [("amb", False, 0.94), ("amb", True, 0.94), ("amb-cnn", False, 0.8)]
)
def test_a_shipped_model_names_the_faults_of_machines_that_it_never_saw(name, vary, least):
    if name == "amb-cnn":
        need_torch()
    runs = dictionary.plan_runs(compressor(), per_fault=10, seed=1, varied=vary)
    assert accuracy(judge_all(load_model(name), runs, vary), runs) >= least


def test_amb_cnn_takes_no_healthy_step_of_unbalance_for_a_fault():
    need_torch()
    result = api.run("amb-actuator-faults", "builtin:amb-cnn", clock="lockstep", seed=1)
    assert result.outcome == "pass", result.reasons


def test_amb_cnn_ignores_a_step_of_the_orbit_but_not_a_growth_that_goes_on():
    need_torch()
    model = load_model("amb-cnn")
    window = dictionary.measure(compressor(), model.spec, 1, {}, [])[0]
    mean, size = window.mean(axis=0), np.linspace(0.7, 1.4, len(window))[:, None]
    detector = make_detector(model)
    said = [detector.judge(each).label for each in [window, *[mean + size * (window - mean)] * 5]]
    assert said[:5] == [0] * 5 and said[5] != 0  # a step lies in four windows


@pytest.mark.parametrize(
    "fault",
    [
        Fault("sensor_bias", "1", -3e-6),
        Fault("sensor_bias", "4", 50e-6),
        Fault("sensor_gain", "2", 0.3),
        Fault("sensor_noise", "3", 2.5e-6),
        Fault("actuator_gain", "4", -0.2),
        Fault("force_gain", "1", -0.2),
        Fault("force_gain", "3", 0.1),
        Fault("unbalance", None, 6e-3),
    ],
    ids=lambda fault: fault.label,
)
def test_amb_estimates_a_faults_size(fault):
    said = judge(load_model("amb"), 1, {}, [fault], 1, (1, {}, []))
    # A current sensor's offset adds to a bias.
    doubt = 1.5e-6 if fault.kind == "sensor_bias" else 0
    size = approx(fault.severity, rel=0.1, abs=doubt)
    assert (ALL_LABELS[said.label], said.severity) == (fault.label, size)


def test_amb_names_the_further_faults_of_machines_that_it_never_saw():
    runs = list(plan_further_runs(compressor(), further_ranges(compressor()), 10, 1, varied=True))
    assert accuracy(judge_all(load_model("amb"), runs, True), runs) >= 0.94


def test_amb_calls_no_healthy_unbalance_a_fault_whatever_it_was_commissioned_at():
    low, high = ({"residual_unbalance": amount} for amount in (1.05e-3, 3.15e-3))
    said = [judge(load_model("amb"), seed, high, [], 1, (seed, low, [])) for seed in range(10)]
    assert {each.label for each in said} == {0}


def test_the_further_faults_end_where_a_weaker_machine_still_levitates():
    weak = varied(amplifier=replace(compressor().design.amplifier, current_limit=10))
    # 5.7 A hold the weight, so a magnet with 57 % of its force would need them all.
    assert 0.1 < further_ranges(weak)["force_gain"][2] < 0.43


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
def test_a_trained_model_does_from_its_file_what_its_card_says(tmp_path, monkeypatch, method):
    need_torch()
    from rotortwin.models.amb import cnn_training

    if method == "amb":
        trained = train_compact(compressor(), per_fault=10, epochs=60, workers=1)
        planned = dictionary.plan_runs(compressor(), 10)
    else:
        monkeypatch.setattr(cnn_training, "THRESHOLD_RUNS", 60)
        trained = cnn_training.train_cnn(compressor(), 16, 10, epochs=30, device="cpu", workers=1)
        planned = cnn_training.plan_runs(compressor(), 10, 0, PLANT)
    write_model(trained, tmp_path / "model.safetensors")
    model = read_model(tmp_path / "model.safetensors")
    runs = [r for r in planned if r.split == dictionary.TEST]
    confusion = np.zeros((len(model.spec.labels),) * 2, int)
    for said, r in zip(judge_all(model, runs), runs, strict=True):
        confusion[r.label, said.label] += 1
    card = Card.model_validate(model.spec.training)
    evaluation, (curves,) = card.evaluations[0], card.curves.values()
    assert curves.epochs[-1].loss < curves.epochs[0].loss
    assert "It was tested on too little" in render_card(model)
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
