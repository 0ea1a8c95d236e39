from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.models.amb import dictionary
from rotortwin.models.amb.dictionary import LABELS, TEST, TRAIN, VALIDATION
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.site import LAB
from rotortwin.twin.machine import SensorFlaws
from tests.twin.amb.compressor import RPM, compressor, varied


def test_the_plan_is_the_papers_monte_carlo_split_by_run():
    runs = dictionary.plan_runs(compressor())
    expected = {
        (label, split): count * (2.8 if label == 0 else 1)
        for label in range(17)
        for split, count in ((TRAIN, 1600), (VALIDATION, 200), (TEST, 200))
    }
    assert Counter((run.label, run.split) for run in runs) == approx(expected)
    assert len({(run.seed, run.day) for run in runs}) == 37_600
    assert len({(run.seed, run.split) for run in runs}) == len({run.seed for run in runs}) == 5600
    assert {(run.speed, run.unbalance) for run in runs} == {(compressor().design.speed, 2.1e-3)}
    for kind, (edge, largest) in {
        "sensor_bias": (1e-6, 5e-6),
        "sensor_gain": (0.02, 0.5),
        "sensor_noise": (1e-6, 5e-6),
        "actuator_gain": (0.02, 0.5),
    }.items():
        severities = np.array([r.severity for r in runs if LABELS[r.label].startswith(kind)])
        sizes = np.abs(severities)
        assert edge < sizes.min() < 1.02 * edge
        assert (sizes.mean(), sizes.max()) == approx(((edge + largest) / 2, largest), rel=0.02)
        assert np.mean(severities < 0) == approx(0 if kind == "sensor_noise" else 0.5, abs=0.02)


def test_the_varied_plan_spreads_speed_and_unbalance_over_other_machines():
    runs = dictionary.plan_runs(compressor(), 100, varied=True)
    speeds, unbalances = np.array([(run.speed / RPM, run.unbalance) for run in runs]).T
    assert (speeds.min(), speeds.max()) == approx((7020, 8580), rel=0.002)
    assert (unbalances.min(), unbalances.max()) == approx((1.05e-3, 3.15e-3), rel=0.01)
    assert not {r.seed for r in runs} & {r.seed for r in dictionary.plan_runs(compressor(), 100)}


def test_the_dictionary_is_the_same_on_any_number_of_workers():
    machine = compressor()
    spec, runs = dictionary.board_spec(machine, "amb", 2000), dictionary.plan_runs(machine, 1)
    one, two = (
        dictionary.build_dictionary(machine, spec, runs, partial(np.std, axis=0), workers=workers)
        for workers in (1, 2)
    )
    assert np.array_equal(one.signatures, two.signatures)
    assert sorted(one.severities) == sorted(run.severity for run in runs)
    faulty = np.flatnonzero(one.labels)
    assert np.array_equal(one.conditions[faulty, one.labels[faulty] - 1], one.severities[faulty])


@pytest.mark.parametrize("flaws", [SensorFlaws(), SensorFlaws(noise=0.01, gain=0.01)])
def test_a_window_is_what_a_board_gets_in_a_scenario_of_that_seed(flaws):
    machine = varied(current_flaws=flaws)
    spec = dictionary.board_spec(machine, "amb", 2000)
    window, _ = dictionary.measure(machine, spec, 11, {}, [], site=LAB)
    played = play(staged(machine, [Stage(1.05)], site=LAB), Sampling.of(spec), 11)
    # The wire carries each scale in single precision.
    np.testing.assert_allclose(window, played.values[-2000:], rtol=1e-6)


def test_the_compressor_is_stable_with_every_fault_but_a_weaker_controller_is_refused():
    dictionary.check_survival(compressor(), varied=True)
    bearings = compressor().design.bearings
    weak = tuple(replace(b, controller=replace(b.controller, gain=50e3)) for b in bearings)
    with pytest.raises(InputError, match=r"gain errors of -50 %.* axis 1 .* unstable at \d+ Hz"):
        dictionary.check_survival(varied(bearings=weak), varied=False)
