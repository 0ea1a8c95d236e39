"""The shipped model on recordings, through the link."""

from collections import Counter

import numpy as np
import pytest

from rotortwin.boards.attach import plan_board
from tests import open_switch
from tests.models.inverter.measured import delays_in_cycles, replay, replay_measured

needs_the_recordings = pytest.mark.skipif(not open_switch.folder(), reason=open_switch.MISSING)


@pytest.fixture(scope="module")
def board():
    with plan_board("builtin:inverter").attach() as attached:
        yield attached


@needs_the_recordings
@pytest.mark.parametrize("name", ["e11", "e15"])
def test_each_measured_open_switch_is_named_within_two_cycles_and_no_other(name, board):
    replayed = replay_measured(name, board)
    assert replayed.result.outcome == "pass", replayed.result.reasons
    assert set(replayed.first_named()) == {f"open_switch/{s}" for s in open_switch.FAULTS[name]}
    assert all(0 < delay <= 2 for delay in delays_in_cycles(name, replayed).values())


@needs_the_recordings
@pytest.mark.parametrize("name", ["e33", "e34"])
def test_a_measured_step_of_speed_or_of_load_is_healthy(name, board):
    replayed = replay_measured(name, board)
    assert replayed.result.outcome == "pass", replayed.result.reasons
    said = Counter(label for _, label in replayed.verdicts)
    assert said.keys() <= {"healthy", "unknown"} and said["unknown"] <= 0.02 * said.total()


def test_a_short_recording_in_counts_with_an_early_fault_passes(tmp_path, board):
    """The textbook's waveform: line c loses its negative half-wave to the other two."""
    time = np.arange(1300) / 5000
    currents = 900 * np.cos(2 * np.pi * (40 * time[:, None] - np.arange(3) / 3))
    lost = np.minimum(currents[:, 2], 0) * (time >= 0.06)
    currents += np.outer(lost, [0.5, 0.5, -1])
    np.savetxt(tmp_path / "run.csv", currents, "%d", ",", header="ia,ib,ic", comments="")
    shows = time[np.argmax(lost < 0)]
    replayed = replay(tmp_path / "run.csv", 5000, {"c_low": shows}, board)
    assert replayed.result.outcome == "pass", replayed.result.reasons
    assert replayed.first_named() == {"open_switch/c_low": pytest.approx(shows + 0.025, abs=0.025)}
