"""The arithmetic and the test data of the comparison of the modes of identification."""

import numpy as np
from pytest import approx

from benchmarks.identification_modes import CLASSES, difference, interval, labelled_windows
from rotortwin.scenarios.machines import load_machine

# Cushny and Peebles's hours of sleep, with which Student showed his test.
FIRST = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
SECOND = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


def test_the_interval_is_that_of_students_own_example():
    assert interval(np.subtract(SECOND, FIRST)) == approx((1.58, 0.7001, 2.4599), abs=1e-4)


def test_a_difference_is_claimed_only_if_its_interval_leaves_out_zero():
    first, second = np.divide(FIRST, 100), np.divide(SECOND, 100)
    assert difference(second, first) == "+1.6 (+0.7 to +2.5), better"
    assert difference(first, second).endswith("worse")
    assert difference(first, 0).endswith("not proved")
    assert difference(first, first).endswith("not proved")


def test_each_window_of_the_test_data_holds_its_own_class():
    _, classes = labelled_windows(load_machine("induction-1.1kw"), 0)
    rms = np.sqrt(np.mean(np.square(classes), axis=2))
    is_cut = rms.min(axis=2) < 0.1
    assert is_cut.tolist() == [[name == "open_phase"] * 2 for name in CLASSES]
    assert rms[CLASSES.index("healthy")] == approx(2.5, rel=0.08)
