"""Two sensors in place of three, which cannot check each other by their sum."""

import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.identify.phases import CURRENTS, read_phases
from rotortwin.recordings.machine import Recording

PEAK = 5.0
ANGLES = 2 * np.pi * (50 * np.arange(1000)[:, None] / 1000 - np.arange(3) / 3)


def two_of(lines, gains):
    names = tuple(CURRENTS[0][line] for line in lines)
    return read_phases(Recording(names, 1000, PEAK * np.cos(ANGLES[:, lines]) * gains), CURRENTS)


@pytest.mark.parametrize("lines", [[0, 1], [1, 2], [0, 2]])
@pytest.mark.parametrize("gains", [[1, -1], [-1, 1]])
def test_one_of_two_clamps_backwards_gives_the_true_current_and_a_note(lines, gains):
    phases = two_of(lines, gains)
    assert np.abs(phases.vector) == approx(PEAK)
    assert np.angle(phases.vector[1] / phases.vector[0]) == approx(2 * np.pi / 20)
    assert len(phases.notes) == 1 and "upside down" in phases.notes[0]


def test_two_good_clamps_need_no_note():
    assert two_of([0, 1], [1, 1]).notes == ()


def test_two_clamps_that_disagree_are_evened_out_and_trusted_less():
    phases = two_of([0, 1], [1.1, 0.9])
    assert phases.gain_spread == approx(np.std([1.1, 0.9], ddof=1), rel=1e-3)
    assert np.abs(phases.vector) == approx(PEAK, rel=1e-3)
    assert "1.10, 0.90" in phases.notes[0]


@pytest.mark.parametrize("gains", [[1, 0], [1, 0.1], [0, 0]])
def test_one_of_two_clamps_dead_or_on_another_range_is_refused(gains):
    with pytest.raises(InputError, match="not two phases of one motor"):
        two_of([0, 1], gains)
