"""A rotor that a fault has slowed draws a large current until it has run up."""

import numpy as np
import pytest

from rotortwin import api
from tests.hil.page_board import Honest
from tests.hil.runs import run_against, write

FAN = """
kind: induction
nameplate: {power: 1.1 kW, voltage: 400 V, current: 2.5 A, speed: 1445 rpm, frequency: 50 Hz,
            power_factor: 0.75, connection: delta}
inertia: 1 kg m^2
"""
SLOWED = """
machine: fan.yaml
duration: 14 s
site: lab
timeline:
  - {at: 2 s, inject: overload, severity: 250 %, for: 4 s}
"""


def test_an_overcurrent_detector_is_not_failed_for_the_run_up(tmp_path):
    write(tmp_path, FAN, "fan.yaml")
    result = run_against(tmp_path, Honest(), SLOWED + "expect: {settle: 0.2 s}")
    assert (result.outcome, result.reasons) == ("pass", ())
    assert result.score.windows.unscored > 10 and result.score.false_alarms.healthy_time > 3


@pytest.mark.parametrize("more", ["", "  - {at: 6.3 s, inject: broken_bar, severity: 1, for: 2 s}"])
def test_time_that_is_called_healthy_has_no_more_than_the_rated_current(tmp_path, more):
    write(tmp_path, FAN, "fan.yaml")
    signals = api.simulate(write(tmp_path, SLOWED + more), seed=1)
    rms = np.sqrt(np.mean(signals["ia"].reshape(-1, 1000) ** 2, axis=1))
    healthy = (signals.labels.reshape(-1, 1000) == "healthy").all(axis=1)
    healthy[60] = False  # the tenth of a second in which a light rotor would have recovered
    assert rms[65] > 1.3 * 2.5 and rms[healthy].max() < 1.15 * 2.5 and healthy[-1]
