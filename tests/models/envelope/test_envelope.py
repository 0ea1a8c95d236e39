"""The shipped model on signals that the twin did not make, and on the measured rigs."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy.signal import lfilter

from rotortwin import api
from rotortwin.boards.attach import plan_board
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.envelope.detector import SAMPLING
from rotortwin.models.model import Model
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import play
from rotortwin.scenarios.site import LAB
from tests import bearing_rigs, plain_envelope
from tests.firmware.platforms import need

RATE = 12_000
TIME = np.arange(RATE) / RATE


def said(acceleration, turns_a_second):
    detector = make_detector(load_model("envelope"))
    window = np.c_[acceleration, np.broadcast_to(math.tau * turns_a_second, RATE)]
    return detector.labels[detector.judge(window).label]


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=RATE)


def impacts(order, turns_a_second):
    """McFadden and Smith's model: a ringing mode, struck at the fault's order."""
    passes = np.floor(order * np.cumsum(np.broadcast_to(turns_a_second, RATE)) / RATE)
    ringing = [1, -2 * 0.95 * math.cos(math.tau * 3300 / RATE), 0.95**2]
    return lfilter([8], ringing, np.diff(passes, prepend=0)) + noise()


@pytest.mark.parametrize("label", plain_envelope.ORDERS)
@pytest.mark.parametrize(("rpm", "slip"), [(480, 0), (1010, -0.014), (1797, 0.01), (3550, 0)])
def test_it_names_a_train_of_impacts_at_any_speed_and_slip(label, rpm, slip):
    assert said(impacts(plain_envelope.ORDERS[label] * (1 + slip), rpm / 60), rpm / 60) == label


def test_it_follows_a_speed_that_changes_within_the_window():
    speed = np.linspace(15, 30, RATE)
    assert said(impacts(3.585, speed), speed) == "bearing/outer"
    assert said(impacts(3.585, speed), speed.mean()) == "healthy"


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (1e4, 0), (-1, 0), (0.01, 9.81)])
def test_it_needs_no_calibrated_scale(gain, offset):
    assert said(gain * impacts(5.415, 24) + offset, 24) == "bearing/inner"
    assert said(gain * noise() + offset, 24) == "healthy"


@pytest.mark.parametrize("apart", [0.99, 1.0, 1.01])
def test_a_hum_of_22_db_on_the_inner_races_line_is_no_spall(apart):
    hum = 1 + 0.4 * np.cos(math.tau * 100 * TIME)
    speed = 100 * apart / 5.415
    assert plain_envelope.heights(hum * noise(), speed)["bearing/inner"][0] > 20
    assert {said(hum * noise(seed), speed) for seed in range(20)} == {"healthy"}
    assert said(hum * impacts(5.415, speed), speed) == "bearing/inner"


@pytest.mark.parametrize("order", plain_envelope.ORDERS.values())
@pytest.mark.parametrize("hertz", [100, 120])
def test_a_deep_hum_with_a_harmonic_is_no_spall_on_any_part(order, hertz):
    hum = 1 + 0.45 * np.cos(math.tau * hertz * TIME) + 0.15 * np.cos(2 * math.tau * hertz * TIME)
    assert {said(hum * noise(seed), hertz / order) for seed in range(20)} == {"healthy"}


def test_a_knock_hides_no_spall_and_is_none():
    knock = lfilter([2000], [1, -1.2, 0.98], np.arange(RATE) == 6000)
    assert said(impacts(3.585, 24) + knock, 24) == "bearing/outer"
    assert said(noise() + knock, 24) == "healthy"


def test_a_standing_shaft_or_a_dead_sensor_is_unknown():
    assert said(noise(), 0) == said(noise(), 5) == said(np.full(RATE, 9.81), 24) == "unknown"


def test_a_damaged_model_is_refused():
    model = load_model("envelope")
    for change in ({"orders": -model.arrays["orders"]}, {"weights": np.zeros(3)}):
        with pytest.raises(api.InputError, match="damaged"):
            make_detector(Model(model.spec, {**model.arrays, **change}))


def test_a_result_says_when_the_bearing_is_another():
    plan = plan_board("builtin:envelope")
    assert not list(plan.cautions(api.load_machine("induction-1.1kw")))
    assert "outer_race_order" in next(plan.cautions(api.load_machine("dc-motor")))


def test_the_plain_rule_finds_the_twins_spalls_and_not_its_health():
    spalls = [api.Fault("bearing", place, 1e-3) for place in ("outer", "inner")]
    stages = [Stage(1.0), *(Stage(1.0, fault=spall) for spall in spalls)]
    scenario, right = staged(api.load_machine("induction-1.1kw"), stages, site=LAB), Counter()
    for seed in range(10):
        run = play(scenario, SAMPLING, seed)
        for window, label in zip(run.windows, run.labels, strict=True):
            right[label] += plain_envelope.verdict(window[:, 0], window[0, 1] / math.tau) == label
    assert len(right) == 3 and min(right.values()) >= 9


@pytest.mark.slow
@pytest.mark.skipif(not bearing_rigs.find_folder(), reason=bearing_rigs.MISSING)
@pytest.mark.parametrize("kind", ["builtin", "native"])
@pytest.mark.parametrize("rig", bearing_rigs.RIGS)
def test_it_names_98_percent_of_a_measured_rigs_clear_windows_through_the_link(rig, kind):
    need(*["cc"] * (kind == "native"))
    files = [f for f in bearing_rigs.files() if (f.rig, f.group) == (rig, "healthy or clear race")]
    with plan_board(f"{kind}:envelope").attach() as board:
        counts = [(file.verdicts(board), file.label) for file in files]
    windows = sum(each.total() for each, _ in counts)
    assert windows > 100 and sum(each[label] for each, label in counts) >= 0.98 * windows
