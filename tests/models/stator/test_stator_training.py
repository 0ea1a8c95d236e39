import math

import numpy as np
import pytest
import typer
from pytest import approx
from typer.testing import CliRunner

from rotortwin.cli.train.stator import stator
from rotortwin.errors import InputError
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.stages import Stage, staged
from rotortwin.models.stator.examples import TrainingMotors
from rotortwin.models.stator.severity import MeasuredShort, ShortedTwin, ShortModel, measure_shorts
from rotortwin.models.stator.training import SAMPLING
from rotortwin.models.windows import play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.site import LAB
from rotortwin.twin.machine import Fault

MOTOR = load_machine("induction-0.75kw")
HIDDEN_OHMS = 6.0
TABLE = ["--machine", "induction-0.75kw", "--recording-rate", "1 kHz"]


def shorted(turns, seed=0):
    fault = Fault("winding_short", "b", turns, {"resistance": HIDDEN_OHMS})
    stages = [Stage(1.0, {"load": 0.5}), Stage(1.0, fault=fault)]
    return play(staged(MOTOR, stages, site=LAB), SAMPLING, seed, settle=0.1)


def write_table(path, turns=0.2, labels=("healthy", "winding_short/b")):
    rows = zip(shorted(turns).values.tolist(), np.repeat(labels, 1000), strict=True)
    lines = [f"{a},{b},{c},{label}" for (a, b, c), label in rows]
    path.write_text("\n".join(["ia,ib,ic,label", *lines]), encoding="utf-8")
    return path


def train(*arguments):
    app = typer.Typer()
    app.command()(stator)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_small_resistive_short_has_the_negative_sequence_of_ohms_law():
    plate, turns, ohms = MOTOR.nameplate, 0.05, 10.0
    [size], _ = ShortedTwin(MOTOR, 1.0).respond(np.array([turns]), ShortModel(ohms))
    loop = ohms + turns * MOTOR.circuit.stator_resistance
    assert size * plate.current == approx(turns**2 * plate.winding_voltage / (3 * loop), rel=0.1)


def test_calibration_finds_a_hidden_fault_resistance():
    shorts = [short for turns in (0.1, 0.3) for short in measure_shorts(shorted(turns))]
    found = ShortedTwin(MOTOR, 0.5).calibrate(shorts)
    assert found.resistance + 0.2 * found.resistance_per_share == approx(HIDDEN_OHMS, rel=0.1)
    assert found.share_in_lines == approx(1, abs=0.05)


def test_a_recording_larger_than_a_dead_short_is_refused():
    with pytest.raises(InputError, match=r"big\.csv: no fault resistance fits its short of 1 %"):
        ShortedTwin(MOTOR, 1.0).calibrate([MeasuredShort("big.csv", 0.01, 0.9, 0.8)])


def test_a_seed_repeats_its_examples_and_another_does_not():
    first, again, other = (
        TrainingMotors(None, "delta", 0.002, seed).examples(0) for seed in (1, 1, 2)
    )
    assert first.tobytes() == again.tobytes() != other.tobytes()
    assert first["delta"].all()


def test_the_command_calibrates_a_model_for_a_machine(tmp_path):
    pytest.importorskip("torch")
    output, table = tmp_path / "mine.safetensors", write_table(tmp_path / "short.csv")
    options = ["--load", "50 %", "--severity", "20 %", "--motors", 10, "--workers", 1]
    done = train(table, *TABLE, *options, "-o", output)
    assert done.exit_code == 0
    card = output.with_suffix(".md").read_text("utf-8")
    assert "`short.csv` (20 %)" in card and "ITSC" not in card

    detector, other = make_detector(load_model(output)), shorted(0.3, seed=5)
    detector.commission(other.windows[0])
    assert detector.judge(other.windows[1]).label == 0
    label, _, severity = detector.judge(other.windows[-1])
    assert (label, severity) == (2, approx(0.3, rel=0.1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--machine", "dc-motor"], "kind dc"),
        (["--machine", "induction-1.1kw", "--connection", "star"], "is in delta, not star"),
        (["--load", "150 %"], "--load must be from 0 % to 120 %"),
        (["--supply-drift", "2"], "--supply-drift: 2 has no unit"),
        (["induction-4kw"], "write --machine induction-4kw"),
        (["short.csv"], "give it with --machine"),
        (["--channels", "ia,ib,ic"], "for recordings, and none are given"),
        ([*TABLE[:2], "--severity", "20 %"], "one --severity for each CSV file"),
    ],
)
def test_bad_options_are_named_before_any_training(arguments, message):
    with pytest.raises(InputError, match=message):
        train(*arguments)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (("healthy", "broken_bar"), "no 0.4 s that are labelled winding_short"),
        (("", "winding_short/b"), "no healthy running motor"),
    ],
)
def test_a_recording_needs_a_short_and_healthy_time(tmp_path, labels, message):
    with pytest.raises(InputError, match=message):
        train(write_table(tmp_path / "short.csv", labels=labels), *TABLE, "--severity", "20 %")


def test_a_short_of_unknown_severity_cannot_calibrate():
    run = shorted(0.2)
    run.severities[:] = math.nan
    with pytest.raises(InputError, match="needs the share of turns"):
        measure_shorts(run)
