import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from rotortwin.cli.train.spectral import spectral
from rotortwin.errors import InputError
from rotortwin.models.catalogue import load_model, make_detector
from tests.models.spectral.currents import three_phase

pytest.importorskip("torch", reason="training needs the 'train' extra")

RATE = 1000
FILES = ["--band", "250 Hz", "--recording-rate", "1 kHz", "--labels", "rub=fault,short=fault"]
SIGNATURES = {"healthy": {}, "rub": {1.5: 0.05}, "short/a": {-1: 0.3}}


def train(*words):
    app = typer.Typer()
    app.command()(spectral)
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def currents(label, seed, frequency=50):
    lines = {1: 3.0, -5: 0.03, **SIGNATURES[label]}
    clean = three_phase(lines, frequency, start=seed / 7, seconds=4, rate=RATE)
    return clean + np.random.default_rng(seed).normal(0, 0.01, clean.shape)


def record(folder, labels, frequency=50):
    paths = [folder / f"run{index}.csv" for index in range(len(labels))]
    for seed, (path, label) in enumerate(zip(paths, labels, strict=True)):
        rows = (f"{a},{b},{c},{label}" for a, b, c in currents(label, seed, frequency))
        path.write_text("\n".join(["ia,ib,ic,label", *rows]))
    return paths


def test_a_machine_file_gives_the_same_model_for_the_same_seed(tmp_path):
    machine = tmp_path / "pump.yaml"
    machine.write_text(
        "kind: induction\nnameplate: {power: 3 kW, voltage: 400 V, current: 6.1 A, "
        "speed: 2900 rpm, frequency: 50 Hz, power_factor: 0.85}\n"
    )
    paths = [tmp_path / "one.safetensors", tmp_path / "two.safetensors"]
    for path in paths:
        small = ["--runs", 3, "--networks", 2, "--epochs", 2, "--workers", 1]
        output = train("--machine", machine, *small, "-o", path)
    assert "Simulating" in output and "Distilling" in output
    assert all(name.startswith("dense.") for name in load_model(paths[0]).arrays)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert "pump.yaml" in paths[0].with_suffix(".md").read_text(encoding="utf-8")


@pytest.mark.parametrize("frequency", [50, 30])
def test_recordings_teach_their_own_labels(tmp_path, frequency):
    files, path = record(tmp_path, [*SIGNATURES] * 3, frequency), tmp_path / "own.safetensors"
    small = ["--networks", 1, "--epochs", 15, "--supply", f"{frequency} Hz"]
    train(*files, *FILES, *small, "-o", path)
    model = load_model(path)
    assert (model.spec.labels, model.spec.rate) == (tuple(SIGNATURES), RATE)
    detector = make_detector(model)
    for window in currents("healthy", 20, frequency).reshape(-1, 400, 3):
        detector.commission(window)
    for index, label in enumerate(SIGNATURES):
        said = [detector.judge(w).label for w in currents(label, 21, frequency).reshape(-1, 400, 3)]
        assert said[5:] == [index] * 5


def test_one_recording_of_each_label_trains_but_gives_no_figure(tmp_path):
    files, path = record(tmp_path, ["healthy", "rub"]), tmp_path / "own.safetensors"
    output = train(*files, *FILES, "--networks", 1, "--epochs", 1, "-o", path)
    assert "not tested" in output and "right" not in output


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["rub", "rub"], FILES, "needs healthy time and a fault"),
        (["healthy"], ["--recording-rate", "1 kHz"], "narrower band"),
        (["healthy"], ["--band", "250 Hz", "--recording-rate", "700 Hz"], "no current at 50 Hz"),
        (["healthy"], [*FILES, "--runs", 5], "--runs is for a twin"),
        ([], ["--supply", "60 Hz"], "--supply is for recordings"),
        ([], ["--machine", "dc-motor"], "needs kind induction"),
        ([], ["--runs", 5], "12 runs at least"),
        ([], ["--band", "100 Hz"], "250 to 2000 Hz"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, labels, options, message):
    with pytest.raises(InputError, match=message):
        train(*record(tmp_path, labels), *options, "-o", tmp_path / "model.safetensors")
    assert not list(tmp_path.glob("model.*"))


def test_a_machine_file_in_place_of_recordings_is_pointed_to_its_option(tmp_path):
    (pump := tmp_path / "pump.yaml").write_text("kind: induction\nnameplate: {power: 4 kW}")
    with pytest.raises(InputError, match=r"is a machine, not a recording: write --machine .*pump"):
        train(pump, "--runs", 3)
