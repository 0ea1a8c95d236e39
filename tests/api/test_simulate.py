import runpy
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from rotortwin import api
from rotortwin.cli.app import app
from tests.hil.runs import BRIEF, write

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_arrays_are_what_the_command_writes(tmp_path):
    file, csv = write(tmp_path, BRIEF), tmp_path / "run.csv"
    assert (
        CliRunner().invoke(app, ["simulate", str(file), "-o", str(csv), "--seed", "3"]).exit_code
        == 0
    )
    signals, written = api.simulate(file, seed=3), api.read_recording(str(csv))
    assert (signals.t, list(signals.labels)) == (approx(written.t), list(written.labels))
    assert signals["ia"] == approx(written["ia"], abs=1e-4)
    assert signals.t[signals.labels == "overload"][[0, -1]] == approx([0.5, 1.2999])
    with pytest.raises(api.InputError, match="Did you mean 'speed'"):
        signals["sped"]


def test_a_fresh_seed_is_told_and_repeats_the_run(tmp_path):
    first = api.simulate(write(tmp_path, BRIEF))
    assert np.array_equal(
        api.simulate(write(tmp_path, BRIEF), seed=first.seed).samples, first.samples
    )


def test_the_example_runs_a_scenario_on_another_motor():
    overload = runpy.run_path(str(EXAMPLES / "simulate.py"))["overload"]
    assert overload["torque"].max() > 4000 / 151  # the rated torque of 4 kW at 1440 rpm


def test_each_example_has_under_50_lines():
    assert max(len(file.read_bytes().splitlines()) for file in EXAMPLES.rglob("*.py")) < 50


def test_a_rate_may_have_its_unit_and_a_wrong_argument_is_bad_input(tmp_path):
    csv = write(tmp_path, "1,2\n3,4\n5,6\n", "bare.csv")
    assert api.read_recording(csv, "2 kHz", ["ia", "ib"]).rate == 2000
    with pytest.raises(api.InputError, match="list of names"):
        api.read_recording(csv, 2000, "ia")
    with pytest.raises(api.InputError, match="whole number"):
        api.simulate("som-tour", seed=1.5)
    with pytest.raises(api.InputError, match="expected a scenario"):
        api.simulate(api.load_machine("dc-motor"))
