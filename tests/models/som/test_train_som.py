import shlex
from pathlib import Path

import numpy as np
import pytest

from rotortwin.boards.attach import plan_board
from rotortwin.cli.app import app
from rotortwin.errors import InputError
from rotortwin.hil.run import RunOptions, run
from rotortwin.models.card import Card
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.som import learning, plots
from rotortwin.models.som.plots import draw_map
from rotortwin.scenarios.scenario_file import load_scenario
from tests import itsc


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(learning, "_POINTS", 1500)
    monkeypatch.setattr(learning, "_TUNING_STEPS", 40)
    monkeypatch.setattr(plots, "draw_map", lambda model, path: None)


def train(*arguments):
    app(["train", *map(str, arguments)], standalone_mode=False)


def currents(amplitudes, seconds, seed=0):
    """Three noisy phases at 60 Hz, sampled at 1 kHz."""
    random = np.random.default_rng(seed)
    angle = 2 * np.pi * 60 * np.arange(round(1000 * seconds))[:, None] / 1000 + random.uniform(0, 6)
    waves = np.sin(angle - 2 * np.pi / 3 * np.arange(3)) * amplitudes
    return waves + random.normal(0, 0.05, waves.shape)


def record(name, *stretches, seed=0):
    rows = [
        f"{a:.4f},{b:.4f},{c:.4f},{label}"
        for label, amplitudes, seconds in stretches
        for a, b, c in currents(amplitudes, seconds, seed)
    ]
    lines = [f"{n / 1000},{row}" for n, row in enumerate(rows)]
    Path(name).write_text("\n".join(["t,ia,ib,ic,label", *lines]))
    return name


def says(amplitudes):
    model = load_model("som.safetensors")
    return model.spec.labels[make_detector(model).judge(currents(amplitudes, 0.2, 99)).label]


def card(path="som.safetensors"):
    return Card.model_validate(load_model(path).spec.training)


HEALTHY = ("healthy", [5, 5, 5], 2)
SHORT = ("winding_short/a", [6, 5, 5], 1)


def test_labelled_recordings_give_a_map_that_was_tested_on_a_whole_other_file(brief, monkeypatch):
    monkeypatch.setattr(plots, "draw_map", draw_map)
    train("som", *(record(f"{n}.csv", HEALTHY, SHORT, seed=n) for n in range(3)))
    assert [says(each) for each in ([5, 5, 5], [6, 5, 5], [5, 5, 9])] == [
        "healthy",
        "winding_short/a",
        "fault",
    ]
    # One file's windows of 0.2 s, every 0.1 s.
    assert card().evaluations[0].confusion == [[19, 0, 0], [0, 9, 0], [0, 0, 0]]
    page = Path("som.html").read_text("utf-8")
    assert all(title in page for title in ("Weight planes", "Neighbour distances", "Hits"))


def test_faults_have_no_part_in_a_healthy_only_map(brief):
    healthy = [record(f"{n}.csv", HEALTHY, seed=n) for n in range(3)]
    train("som", "--healthy-only", *healthy, "-o", "plain.safetensors")
    train("som", "--healthy-only", *healthy, record("short.csv", SHORT))
    for name, array in load_model("plain.safetensors").arrays.items():
        np.testing.assert_array_equal(load_model("som.safetensors").arrays[name], array)
    assert card().evaluations[0].confusion == [[19, 0], [0, 9]]
    assert (says([5, 5, 5]), says([5, 5.3, 5])) == ("healthy", "fault")


def test_a_map_of_one_recording_claims_no_accuracy(brief, capsys):
    train("som", record("a.csv", HEALTHY), "--channels", "t,ia,ib,ic")
    assert card().evaluations == []
    assert "untested" in capsys.readouterr().out
    assert (says([5, 5, 5]), says([6, 5, 5])) == ("healthy", "fault")


def test_two_recordings_are_not_judged_by_a_map_of_one(brief, capsys):
    # On another day the supply is 2 % higher, which is no fault.
    other_day = [(label, 1.02 * np.array(peaks), time) for label, peaks, time in (HEALTHY, SHORT)]
    train("som", record("a.csv", HEALTHY, SHORT), record("b.csv", *other_day, seed=1))
    assert card().evaluations == []
    assert "three recordings" in capsys.readouterr().out
    assert (says([5.05, 5.05, 5.05]), says([6.06, 5.05, 5.05])) == ("healthy", "winding_short/a")


def test_a_machine_file_gives_a_map_that_the_command_on_its_card_rebuilds(brief):
    Path("my motor.yaml").write_text(
        "kind: dc\nnameplate: {power: 60 W, voltage: 12 V, current: 7 A, speed: 4000 rpm}"
    )
    options = ["--faults", "armature_short", "--channels", "current,torque", "--runs", 30]
    train("som", "--machine", "my motor.yaml", *options, "--seed", 7, "--workers", 1)
    assert load_model("som.safetensors").spec.labels == ("healthy", "armature_short", "fault")
    assert card().evaluations[0].accuracy > 0.9
    train(*shlex.split(card().command)[2:], "--workers", 1, "-o", "again.safetensors")
    assert Path("again.safetensors").read_bytes() == Path("som.safetensors").read_bytes()


def test_a_healthy_only_map_of_every_load_still_alarms_on_an_overload(brief):
    train("som-dc", "--healthy-only", "--faults", "overload", "--runs", 60, "--workers", 1)
    (evaluation,) = card("som-dc.safetensors").evaluations
    assert evaluation.recalls[0] == 1
    heaviest = evaluation.by_severity[-1]
    assert heaviest.correct == heaviest.examples > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--faults overlod", "Did you mean 'overload'"),
        ("--channels ia,sped", "Did you mean 'speed'"),
        ("--channels ia,ia", "named twice"),
        ("--window 200", "--window: 200 has no unit"),
        ("--window 30ms", "twice the smoothing"),
        ("short.csv --machine dc-motor", "not for recordings"),
        ("--recording-rate 1kHz", "none are given"),
        ("short.csv", "at least 1 s labelled 'healthy'"),
        ("short.csv --window 2s", r"short\.csv has no stretch"),
        ("missing.csv", r"missing\.csv"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(arguments, message):
    record("short.csv", SHORT)
    with pytest.raises(InputError, match=message):
        train("som", *arguments.split())
    assert not list(Path().glob("som.*"))


@pytest.mark.parametrize("name", ["som.safetensors", "som.md", "som.html"])
def test_nothing_is_overwritten_unasked(name):
    Path(name).write_text("mine")
    with pytest.raises(InputError, match="--force"):
        train("som")
    assert Path(name).read_text() == "mine"


@pytest.mark.skipif(itsc.find_folder() is None, reason=itsc.MISSING)
def test_a_map_of_a_measured_healthy_motor_alarms_on_its_measured_shorts(brief, tmp_path):
    files = itsc.read_index()
    reading = ["--recording-rate", "1 kHz", "--channels", "ia,ib,ic"]
    train("som", "--healthy-only", *reading, *(file.path for file in files if file.healthy))
    shorts = [file for file in files if file.percent == 20]
    assert len(shorts) == 9
    with plan_board(f"builtin:{tmp_path / 'som.safetensors'}").attach() as board:
        for file in shorts:
            path = itsc.write_scenario(file, tmp_path, identify="fault", settle="0 s")
            result = run(load_scenario(path), board, RunOptions("lockstep", 0))
            assert result.outcome == "pass", (file.path.name, result.reasons)
