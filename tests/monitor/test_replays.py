"""What is saved of an alarm, and that the bench gets the same verdicts from it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from rotortwin import api
from rotortwin.monitor.alarms import Margins
from rotortwin.monitor.detector import plan_detector
from rotortwin.monitor.folder import write_recording
from rotortwin.recordings.machine import Recording
from tests.monitor.judging import inputs_of, judge_all
from tests.monitor.replay import replayed
from tests.monitor.rig import currents

DETECTORS = Path(__file__).parent / "detectors.py"
WARY, LINES = f"{DETECTORS}::Wary", inputs_of(["ia", "ib", "ic"], 1000)


def saved_in(folder):
    return sorted(folder.glob("alarms/*/alarm.yaml"))


@pytest.mark.parametrize("name, rate", [("odd", 1021.3), ("sparse", 2000), ("long", 10_000)])
def test_a_restless_detector_replays_to_the_last_bit_at_any_rate(tmp_path, name, rate):
    random = np.random.default_rng(1)
    levels = np.repeat(
        random.uniform(0, 5, (60, 2)), (random.uniform(0.02, 0.6, 60) * rate).astype(int), 0
    )
    signals = levels + random.normal(0, 0.05, levels.shape)
    inputs = inputs_of(["probe_v", "accel_v"], rate, origins={"speed": 150.0})
    detector = f"python:{DETECTORS}::{name}"
    judge_all(tmp_path, detector, inputs, [2, signals], Margins(0.3, 1.1, 2.3))
    saved = saved_in(tmp_path)
    assert len(saved) >= 3
    scenario = saved[-1]
    result, live, again = replayed(scenario, detector, tmp_path / "run")
    assert live == again and len(set(live)) > 5
    assert result.outcome == "pass", (result.reasons, scenario.read_text())
    board = api.read_recording(scenario.with_name("board.csv"))
    judged = api.read_recording(scenario.with_name("samples.csv"))
    assert (board.rate, board.names) == (pytest.approx(rate), ("probev", "accel_v", "speed"))
    assert board.duration == pytest.approx(judged.duration, abs=0.01)


def test_an_alarm_is_saved_once_with_the_seconds_round_it_and_fails_another_verdict(tmp_path):
    signals = np.concatenate([currents(9), currents(20, weak=0.5)])
    _, counts = judge_all(
        tmp_path, WARY, LINES, [1, currents(1), None, signals, None, signals[9000:]]
    )
    (scenario,) = saved_in(tmp_path)
    assert counts.alarms == {"weak/b": 1}
    # The first window of which half is weak begins at 8.9 s. Before it come 5 s, and 1 s to settle.
    saved = api.read_recording(scenario.with_name("samples.csv")).samples
    assert 11_200 <= len(saved) < 13_000
    np.testing.assert_allclose(saved, signals[2900:][: len(saved)], atol=6e-4)
    assert api.run(scenario, "builtin:stator", clock="lockstep").outcome == "fail"


def test_a_gap_restarts_a_commissioning_and_a_stopped_motor_replaces_no_reference(tmp_path):
    broken = [currents(0.5), None]
    said, _ = judge_all(
        tmp_path, WARY, LINES, [2, *broken, currents(2), 2, *broken * 3, 2, 0 * currents(2)]
    )
    np.testing.assert_allclose(
        api.read_recording(tmp_path / "reference.csv").samples, currents(2), atol=1e-6
    )
    assert "a gap in each of 3 attempts. The old one is kept." in said
    assert "Was the machine running? The old one is kept." in said
    first = (tmp_path / "reference.csv").read_bytes()
    judge_all(tmp_path, WARY, LINES, [1, currents(1, weak=0.9)])
    assert [path.read_bytes() for path in tmp_path.glob("reference-*.csv")] == [first]


def test_a_board_with_another_scale_is_not_judged_until_it_is_commissioned_again(tmp_path):
    judge_all(tmp_path, WARY, LINES, [1, currents(1)])
    corrected, signals = inputs_of(LINES.names, 1000, [5e-4] * 3), currents(3) / 2
    assert not judge_all(tmp_path, WARY, corrected, [signals])[1].verdicts
    assert set(judge_all(tmp_path, WARY, corrected, [1, signals, None, signals])[1].verdicts) == {
        "healthy"
    }


def test_a_detector_that_would_adopt_its_own_reference_judges_nothing_without_one(tmp_path):
    """Its saved alarms would lack the windows that it had adopted, and so replay differently."""
    assert all(plan_detector(name).adopts_a_reference for name in ("spectral", "power", "amb"))
    rate = api.load_model("spectral").spec.rate
    inputs, signals = inputs_of(LINES.names, rate), currents(5, rate)
    assert not judge_all(tmp_path, "spectral", inputs, [signals])[1].verdicts

    # A reference at 400 Hz passes the monitor's own checks, but the model rejects it.
    useless = Recording(LINES.names, 8 * rate, currents(24, rate))
    write_recording(tmp_path / "reference.csv", useless)
    said, counts = judge_all(tmp_path, "spectral", inputs, [signals, None, signals])
    assert said.count(f"Nothing is judged until 'rotortwin commission {tmp_path}'") == 1
    assert not counts.verdicts
    assert judge_all(tmp_path, "spectral", inputs, [signals, 3, currents(8, rate)])[1].verdicts


def test_a_detector_that_adopts_nothing_judges_without_a_reference(tmp_path):
    assert judge_all(tmp_path, "stator", LINES, [currents(3)])[1].verdicts


def test_a_full_disk_stops_the_saving_and_not_the_verdicts(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    said, counts = judge_all(tmp_path, WARY, LINES, [1, currents(1), None, currents(8, weak=0.5)])
    assert (counts.unsaved, counts.verdicts["weak/b"], saved_in(tmp_path)) == (1, 69, [])
    assert "less than 500 MB free" in said
