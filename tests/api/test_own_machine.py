"""The example pump, copied to a folder of a user's, gets all that a built-in machine gets."""

import json
import pickle
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from tests.hil.runs import write

EXAMPLE = Path(__file__).parents[2] / "examples" / "pump"


@pytest.fixture
def pump(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "my pump")


def changed(pump, old, new):
    source = (pump / "pump.py").read_text("utf-8")
    assert old in source
    write(pump, source.replace(old, new), "pump.py")
    return pump / "wear.yaml"


def test_it_settles_where_its_curve_meets_the_valves_and_a_fault_ramps(pump):
    entries = (
        "[{at: 0 s, valve: 50 %}, {at: 1 s, inject: impeller_wear, severity: 20 %, ramp: 2 s}]"
    )
    signals = api.simulate(
        write(pump, f"machine: pump.yaml\nduration: 5 s\ntimeline: {entries}"), seed=1
    )
    p, q = signals["pressure"] / 4e5, signals["flow"] / 0.01
    assert q[signals.t < 1].mean() == approx((1.25 / 4.25) ** 0.5, rel=0.005)
    loss = 1 - p / (1.25 - q**2 / 4)
    means = [loss[abs(signals.t - time) < 0.25].mean() for time in (0.5, 2, 4)]
    assert means == approx([0, 0.1, 0.2], abs=0.005)


def test_its_samples_do_not_depend_on_the_block_size(pump):
    whole, parts = (api.load_machine(pump / "pump.yaml").start(1) for _ in range(2))
    for twin in (whole, parts):
        twin.inject(api.Fault("impeller_wear", severity=0.2, ramp=0.05))
    assert np.array_equal(whole.advance(99), np.vstack([parts.advance(1) for _ in range(99)]))


def test_it_may_be_an_object_a_reference_or_an_entry_point(pump, monkeypatch):
    given = api.load_machine(f"{pump / 'pump.py'}::Pump")

    @api.scenario(machine=type(given)(pressure=5e5), duration="1 s")
    def idle(rig):
        yield rig.wait(1)

    assert api.simulate(idle)["pressure"].mean() == approx(5e5, rel=0.01) != given.pressure

    declared = tomllib.loads((pump / "pyproject.toml").read_text("utf-8"))["project"][
        "entry-points"
    ]
    [(group, points)] = declared.items()
    (installed := pump / "pump-1.dist-info").mkdir()
    write(installed, "Name: pump\nVersion: 1\n", "METADATA")
    write(installed, f"[{group}]\npump = {points['pump']}\n", "entry_points.txt")
    monkeypatch.syspath_prepend(pump)
    assert api.load_machine(write(pump.parent, "kind: Pump\npressure: 2 bar")).pressure == 2e5


def test_it_reaches_a_process_that_has_never_seen_its_file(pump):
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).channels[0].rated)"
    sent = pickle.dumps(api.load_machine(pump / "pump.yaml"))
    assert float(subprocess.check_output([sys.executable, "-c", program], input=sent)) == 4e5


def test_a_run_has_its_report_and_is_scored_again_with_no_code_of_the_users(pump, tmp_path):
    board, out = f"python:{pump / 'board.py'}::judge", tmp_path / "run"
    result = api.run(pump / "wear.yaml", board, clock="lockstep", seed=1, out=out)
    [episode] = result.score.episodes
    assert episode.severity_estimate == approx(episode.severity, abs=0.01)
    shutil.rmtree(pump)
    assert result.outcome == api.rescore(out).outcome == "pass"
    page = (out / "report.html").read_text("utf-8")
    assert "impeller_wear" in page and 'id="spectrum-plot"' in page


def test_a_campaign_runs_on_workers_and_is_not_resumed_with_other_physics(pump, tmp_path):
    faults = "[{inject: impeller_wear, severity: [3 %, 20 %], runs: 2}]"
    file = write(pump, f"machine: pump.yaml\nfaults: {faults}")
    terms = (file, f"python:{pump / 'board.py'}::judge", tmp_path / "out")
    summary = api.campaign(*terms, workers=2, seed=1)
    assert [row["caught"] for row in summary["samples"]] == [0, 2]  # its threshold is 5 %
    assert summary == json.loads((tmp_path / "out" / "campaign.json").read_bytes())
    changed(pump, "dt / 0.2", "dt / 0.3")
    with pytest.raises(api.InputError, match="another machine"):
        api.campaign(*terms)


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("    rate = 200\n", "", "Pump in pump.py has a mistake in 'rate'"),
        ("rate = 200", "rate = '200 Hz'", "'rate': should be a valid number, not '200 Hz'"),
        ("severity=WEAR),)", "severity=WEAR))", "mistake in 'faults'"),
        ("severity=WEAR", "WEAR", "'faults': places"),
        ("severity=WEAR", "places=('left')", "'faults': places"),
        ("severity=WEAR", "category='wear'", "category: .*'failure'"),
        ("    @property\n", "", "mistake in 'channels'"),
        ("api.SensorFlaws(noise=0.005)", "0.005", "'channels': flaws"),
        ("    rate = 200\n", "    rate = 200\n    facts = lambda _: {'p': 3}\n", "'facts': p"),
        (
            "    rate = 200\n",
            "    rate = 200\n    __post_init__ = lambda p: vars(p).update(curve=lambda: 0)\n",
            "pickled",
        ),
        ('Parameter("valve"', 'Parameter("ramp"', "cannot have a setting 'ramp'"),
        ('"pressure", "Pa"', '"pressure", "bar"', "'pressure' in Pa, not in bar"),
        (", default=1", "", "needs a default"),
        ('FaultKind("impeller_wear"', 'FaultKind("Worn impeller"', "lower-case letters"),
        ('"flow", "m^3/s"', '"Pressure", "Pa"', "'pressure' twice"),
        ("    pressure: Ann", "    presure: Ann", "pump.yaml:2: unknown key 'pressure'"),
        ("import dataclass", "import dataklass", "pump.py:3: ImportError"),
        ("def start(", "def begin(", "abstract.*start"),
    ],
)
def test_a_wrong_declaration_is_bad_input(pump, old, new, cause):
    with pytest.raises(api.InputError, match=cause):
        api.load_scenario(changed(pump, old, new))


@pytest.mark.parametrize(
    "new, cause",
    [
        ("return p / 0, q", "pump.py:45: .*ZeroDivisionError"),
        ("return p, float('nan')", "not finite"),
        ("return (p,)", "rows and columns"),
        ("p, q", "must return a value"),
        ("return p, self.severity('impeler_wear')", "pump.py:45: .*Did you mean 'impeller_wear'"),
    ],
)
def test_a_machine_that_breaks_in_a_run_is_a_bench_error(pump, new, cause):
    scenario = changed(pump, "return p * self.machine.pressure, q * self.machine.flow", new)
    with pytest.raises(api.BenchError, match=cause):
        api.simulate(scenario)


def test_two_machines_keep_their_own_modules_of_one_name(tmp_path):
    rates = []
    for rate in (200, 1000):
        folder = shutil.copytree(EXAMPLE, tmp_path / str(rate))
        write(folder, f"RATE = {rate}", "pump_data.py")
        changed(folder, "rate = 200", "from pump_data import RATE as rate")
        rates.append(api.load_machine(folder / "pump.yaml").rate)
    assert rates == [200, 1000]


def test_an_entry_point_that_does_not_import_is_bad_input(tmp_path, monkeypatch):
    (installed := tmp_path / "fan-1.dist-info").mkdir()
    write(installed, "Name: fan\nVersion: 1\n", "METADATA")
    write(installed, "[rotortwin.machines]\nfan = no_such_module:Fan\n", "entry_points.txt")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(api.InputError, match="no_such_module:Fan: ModuleNotFoundError"):
        api.load_machine(write(tmp_path, "kind: fan"))


def test_a_start_that_returns_no_twin_is_a_bench_error(pump):
    with pytest.raises(api.BenchError, match=r"pump.py: .*must return a twin"):
        api.simulate(changed(pump, "return RunningPump", "RunningPump"))
