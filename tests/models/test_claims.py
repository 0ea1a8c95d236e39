"""A card claims only what its held-out runs prove."""

import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

from rotortwin.cli.card import card
from rotortwin.errors import InputError
from rotortwin.models.card import card_of, headlines, render_card, with_card
from rotortwin.models.catalogue import load_model, shipped_models
from rotortwin.models.evaluation import RunCount, evaluate, run_numbers
from rotortwin.models.files import write_model
from rotortwin.models.model import Detector, Input, Judgement, Model, ModelSpec
from rotortwin.models.windows import LabelledRun, has_false_alarm
from rotortwin.system.text import percent

LABELS = ("healthy", "short", "bar")


def counted(**runs):
    """Evaluate runs that are given by label, each as the list of its windows' answers."""
    every = [(LABELS.index(label), run) for label, its in runs.items() for run in its]
    actual = [label for label, run in every for _ in run]
    said = [answer for _, run in every for answer in run]
    return evaluate("Test", LABELS, actual, said, runs=run_numbers([run for _, run in every]))


def model_with(*evaluations, method="x"):
    inputs = (Input(name="ia"),)
    spec = ModelSpec(method=method, labels=LABELS, inputs=inputs, rate=100, window=10, period=10)
    texts = {"title": "T", "summary": "Summary.", "data": "D", "method": "M"}
    return with_card(Model(spec, {"a": np.zeros(1)}), **texts, evaluations=evaluations)


def warnings(*evaluations, method="x"):
    """Return the warnings, after checking that they open both the card and the terminal's lines."""
    model = model_with(*evaluations, method=method)
    top = render_card(model).partition("Summary.")[0]
    found = re.findall(r"> \*\*Warning:\*\* (.*)", top)
    lines = headlines(model)
    assert lines[: len(lines) - len(evaluations)] == [f"Warning: {text}" for text in found]
    return " ".join(found)


GOOD = {"healthy": [[0]] * 59, "short": [[1]] * 14, "bar": [[2]] * 14}


def test_one_alarm_spoils_a_healthy_run_and_a_fault_needs_most_of_its_windows():
    evaluation = counted(healthy=[[0, 0, 0], [0, 1, 0]], short=[[1, 1, 0], [1, 2], [0]])
    assert [(each.right, each.runs) for each in evaluation.by_run] == [(1, 2), (1, 3), (0, 0)]


def test_an_alarm_that_only_lingers_is_left_to_the_method_to_judge():
    actual, said, runs = [1, 0, 0, 0], [1, 1, 0, 0], [0, 0, 1, 2]
    evaluation = evaluate("Test", LABELS, actual, said, runs=runs, alarmed=[2])
    assert evaluation.by_run[0] == RunCount(runs=3, right=2)


class Echo(Detector):
    def judge(self, window):
        return Judgement(int(window[0, 0]), 1.0)


@pytest.mark.parametrize(
    ("said", "expected"),
    [("0011110", False), ("1000000", False), ("0100000", True), ("0011101", True)],
)
def test_a_boards_alarm_is_false_unless_it_goes_on_from_a_fault(said, expected):
    # The first window is of commissioning, and the fourth holds the end of the fault.
    truth = {10: "healthy", 20: "short", 40: "healthy", 50: "healthy", 60: "healthy"}
    values = np.repeat([float(digit) for digit in said], 10)[:, None]
    starts, labels = np.array(list(truth)), tuple(truth.values())
    run = LabelledRun("run", values, 10, starts, labels, np.zeros(5), np.array([0]))
    assert has_false_alarm(Echo(model_with()), run) == expected


@pytest.mark.parametrize(("alarms", "runs"), [(0, 34), (2, 33), (1, 560), (30, 100)])
def test_the_bound_is_the_least_round_rate_that_makes_so_few_alarms_a_chance_in_twenty(
    alarms, runs
):
    evaluation = counted(healthy=[[1]] * alarms + [[0]] * (runs - alarms))
    stated = float(re.search(r"at most ([\d.]+) %", headlines(model_with(evaluation))[-1])[1]) / 100
    assert binom.cdf(alarms, runs, stated) <= 0.05 < binom.cdf(alarms, runs, stated - 0.001)


def test_more_windows_of_the_same_runs_prove_no_more():
    for windows in (1, 1000):
        line = headlines(model_with(counted(healthy=[[0] * windows] * 34)))[-1]
        stated = float(re.search(r"at most ([\d.]+) %", line)[1])
        assert stated == approx(100 * (1 - 0.05 ** (1 / 34)), abs=0.1)


def test_a_model_that_proves_enough_has_no_warning():
    assert warnings(counted(**GOOD)) == ""


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"healthy": [[0] * 500] * 58}, "too little. False alarms may come in up to 5.1 %"),
        ({"healthy": [[0]] * 58 + [[1]]}, "too little. False alarms may come in up to 7.8 %"),
        ({"healthy": [[0]] * 90 + [[0, 1]] * 10}, "did badly. 10 of 100 runs had a false alarm"),
        ({"bar": [[2]] * 11 + [[1]] * 3}, "did badly. Under 80 % of the runs identified `bar` (11"),
        ({"bar": [[2] * 500] * 13}, "too little. Fewer than 14 runs"),
        ({"bar": []}, "too little. No run had `bar`."),
        ({"healthy": []}, "too little. No run had `healthy`."),
    ],
)
def test_a_poor_result_or_a_small_test_is_the_first_thing_said(change, expected):
    assert expected in warnings(counted(**GOOD | change))


def test_of_several_poor_tests_the_one_with_false_alarms_is_named():
    blind = counted(**GOOD | {"bar": [[0]] * 14})
    noisy = counted(**GOOD | {"healthy": [[0]] * 90 + [[1]] * 10})
    said = warnings(counted(**GOOD), blind, noisy.model_copy(update={"title": "Noisy"}))
    assert (
        said == 'It did badly in the test "Noisy", and in 1 more. 10 of 100 runs had a false alarm.'
    )


def test_a_model_with_no_test_says_so():
    assert "not tested" in warnings()


def test_an_older_file_proves_a_rate_only_where_each_window_was_a_run():
    older = counted(**GOOD | {"healthy": [[0]] * 31 + [[1]] * 2}).model_copy(update={"by_run": []})
    assert "prove no rate" in warnings(older)
    assert "proves" not in render_card(model_with(older))
    assert "2 of 33 runs had a false alarm" in warnings(older, method="amb-cnn")


def evidence_of(model):
    page = Path(__file__).parents[2] / f"docs/evidence/models/{model.spec.method.split('-')[0]}.md"
    return " ".join(page.read_text("utf-8").split())


@pytest.mark.parametrize("name", shipped_models())
def test_a_models_page_quotes_the_accuracy_and_the_false_alarms_of_its_card(name):
    model = load_model(name)
    page = evidence_of(model)
    assert all(percent(each.accuracy) in page for each in card_of(model).evaluations)
    claim = r"(\d+ of \d+) runs had a false alarm, which proves at most ([\d.]+ %)"
    claims = re.findall(claim, " ".join(headlines(model)))
    assert claims and all(count in page and bound in page for count, bound in claims)


@pytest.mark.parametrize("name", ["amb", "amb-cnn"])
def test_a_bearing_models_page_has_the_weakest_fault_of_each_test(name):
    model = load_model(name)
    page = evidence_of(model).replace("**", "").replace(", with", ",")
    weakest = re.findall(r"fault is (`.*?`): identified in (\d+ of \d+)", render_card(model))
    assert len(weakest) == len(card_of(model).evaluations)
    assert all(f"{label}, {count}" in page for label, count in weakest)


def test_the_command_prints_a_files_card_or_writes_it_with_its_curves(tmp_path, capsys):
    epoch = {"loss": 1, "accuracy": 0.5, "validation_loss": 2, "validation_accuracy": 0.4375}
    curves = {"the network": {"epochs": [epoch], "kept": 1}}
    model, file = with_card(model_with(counted(**GOOD)), curves=curves), tmp_path / "m.safetensors"
    write_model(model, file)
    card(str(file))
    assert capsys.readouterr().out == render_card(model)
    card(str(file), tmp_path / "m.md")
    assert (tmp_path / "m.md").read_text("utf-8") == render_card(model)
    assert "43.75" in (tmp_path / "m-curves.html").read_text("utf-8")
    for name, message in (("m.md", "exists"), ("m.safetensors", "must end in .md")):
        with pytest.raises(InputError, match=message):
            card(str(file), tmp_path / name, force=name != "m.md")


@pytest.mark.parametrize("evaluations", [None, [{"title": "Test", "confusion": [[1]]}]])
def test_a_damaged_card_is_refused(evaluations):
    spec = model_with().spec
    training = spec.training | {"evaluations": evaluations}
    with pytest.raises(InputError, match="damaged"):
        render_card(Model(spec.model_copy(update={"training": training}), {}))
