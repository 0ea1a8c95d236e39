"""The example's FMU, as OpenModelica builds it, beside FMPy's own simulation and theory."""

import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from rotortwin.cli.summaries import summarise

fmpy = pytest.importorskip("fmpy", reason="needs the fmu extra")
pytestmark = [
    pytest.mark.skipif(not shutil.which("omc"), reason="needs OpenModelica's omc"),
]
ROOT = Path(__file__).parents[3]
WINCH = (ROOT / "examples/fmu/winch.yaml").read_text()
EXACT = re.sub(r", sensor: {.*?}", "", WINCH).replace("1.15..1.25", "1.3")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(ROOT / "examples/fmu", tmp_path_factory.mktemp("fmu") / "my model")
    with_no_space = tmp_path_factory.mktemp("build")  # for OpenModelica's makefiles
    for name in ("Winch.mo", "build.mos"):
        shutil.copy(folder / name, with_no_space)
    subprocess.run(["omc", "build.mos"], cwd=with_no_space, check=True)
    shutil.copy(with_no_space / "Winch.fmu", folder)
    return folder


def scenario(folder, timeline, machine=EXACT):
    (folder / "m.yaml").write_text(machine)
    (folder / "s.yaml").write_text(f"machine: m.yaml\nduration: 2 s\ntimeline: [{timeline}]\n")
    return folder / "s.yaml"


def test_its_signals_equal_those_of_fmpys_own_simulation(folder):
    timeline = (
        "{at: 0.25 s, load: 0.3 N m}, {at: 0.5 s, inject: brush_wear, severity: 2 ohm, for: 0.5 s},"
        "{at: 1.5 s, inject: blown_fuse}"
    )
    ours = api.simulate(scenario(folder, timeline), seed=1)
    levels = [(0, 0.2, 0, 1), (0.75, 0.3, 0, 1), (1, 0.3, 2, 1), (1.5, 0.3, 0, 1), (2, 0.3, 0, 0)]
    ends = [time for time, *_ in levels[1:]] + [3]
    steps = [(t, *row[1:]) for row, end in zip(levels, ends, strict=True) for t in (row[0], end)]
    names = [("time", "f8"), ("loadTorque", "f8"), ("brushResistance", "f8"), ("fuseIntact", "?")]
    theirs = fmpy.simulate_fmu(
        str(folder / "Winch.fmu"),
        stop_time=2.5,
        output_interval=1 / 2000,
        start_values={"R": 1.3},
        input=np.array(steps, names),
    )[1000:-1]
    np.testing.assert_array_equal(ours["current"], theirs["i"])
    assert ours["speed"] == approx(theirs["n"] * math.tau / 60, rel=1e-14)
    amperes = 0.2 / 0.08
    assert ours.samples[0] == approx([amperes, (24 - 1.3 * amperes) / 0.08], rel=1e-4)


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_it_is_the_machine_of_a_passing_run(folder, clock):
    board = f"python:{folder}/board.py::judge"
    assert api.run(folder / "wear.yaml", board, clock=clock, seed=1).outcome == "pass"


def test_it_is_the_machine_of_a_failing_run(folder):
    (folder / "blind.py").write_text((folder / "board.py").read_text().replace("1.5", "15"))
    result = api.run(folder / "wear.yaml", f"python:{folder}/blind.py::judge", clock="lockstep")
    assert result.outcome == "fail" and "not_detected" in [r.code for r in result.reasons]


def test_each_seed_draws_a_specimen_and_a_ramp_does_not_depend_on_the_blocks(folder):
    machine, runs = api.load_machine(folder / "winch.yaml"), []
    for seed, block in ((1, 100), (1, 1), (2, 100)):
        twin = machine.start(seed)
        twin.inject(api.Fault("brush_wear", None, 1.0, ramp=0.05))
        runs.append(np.concatenate([twin.advance(block) for _ in range(100 // block)]))
        twin.close()
    np.testing.assert_array_equal(runs[0], runs[1])
    ohms = [(24 - 0.08 * run[0, 1]) / run[0, 0] for run in runs[1:]]
    assert 1.15 < min(ohms) < max(ohms) < 1.25


def test_a_fixed_parameter_is_a_setting_only_at_the_start(folder):
    machine = EXACT.replace("start_values: {R: 1.3 ohm}\n", "").replace(
        "settings:\n", "settings:\n  r: {range: 1..3 ohm}\n"
    )
    speed = api.simulate(scenario(folder, "{at: 0 s, r: 2 ohm}", machine))["speed"][-1]
    assert speed == approx((24 - 2 * 2.5) / 0.08)
    with pytest.raises(api.InputError, match=r"s\.yaml:3: .* set it at 0 s"):
        list(summarise(str(scenario(folder, "{at: 1 s, r: 2 ohm}", machine))))


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("variable: i,", "variable: ia,", ":7: the FMU has no variable 'ia'. Did you mean 'i'"),
        ("3 A", "3 V", ":7: 'i' is in A, which V cannot be turned into"),
        ("3 A", "3", ":7: 'i' is in A, so write its values with a unit"),
        ("variable: brushResistance", "variable: R", ":12: the FMU fixes 'R' as it starts"),
        ("variable: loadTorque", "variable: w", ":10: 'w' is neither an input nor a parameter"),
        (", severity: 0..3 ohm", "", ":12: 'brushResistance' is in Ohm"),
        ("0..0.3 N m", "0.25..0.3 N m", "outside its range"),
        ("Winch.fmu", "Winch.mo", ":2: .* is not an FMU"),
    ],
)
def test_a_mistake_in_its_file_is_named_with_its_line(folder, old, new, message):
    (folder / "bad.yaml").write_text(WINCH.replace(old, new))
    with pytest.raises(api.InputError, match=message):
        api.load_machine(folder / "bad.yaml")


def test_the_manual_shows_the_examples_file():
    assert WINCH in (ROOT / "docs/reference/machines/fmu.md").read_text()
