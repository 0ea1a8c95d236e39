"""The power model's C against its Python, on a drive."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rotortwin.hil.link.messages import Cost, Decoder
from rotortwin.models.power.detector import SAMPLING, PowerDetector
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import play
from rotortwin.twin.machine import Fault
from tests.firmware.agreement import session
from tests.firmware.test_models import assert_alike, c_replies
from tests.models.power.judging import MODEL, on_a_drive

FULL_SCALES = (60.0,) * 3 + (700.0,) * 3
FAULTS = [
    Fault("winding_short", "b", 0.1),
    Fault("eccentricity", None, 0.6),
    Fault("broken_bar", None, 2),
    Fault("open_phase", "c"),
]


def stream_of(values, commissioned_samples):
    commissioning = np.arange(len(values)) < commissioned_samples
    return session(1, MODEL.spec, FULL_SCALES, values, commissioning)


@cache
def tour(control):
    """From full speed, where the drive must first be told from the mains."""
    stages = [Stage(2, {"load": 0.8}), Stage(2.4, {"speed": 0.35})]
    stages += [Stage(1.2, fault=Fault("high_resistance", "a", 1.0)), Stage(1.4, {"running": 0})]
    stages += [Stage(2, {"running": 1, "speed": 0.6})]
    for fault in FAULTS:
        stages += [Stage(1.2), Stage(2, fault=fault)]
    return play(staged(on_a_drive(control), stages), SAMPLING, seed=1).values


@cache
def short_run():
    stages = [Stage(1.2, {"speed": 0.4}), Stage(1, fault=Fault("high_resistance", "b", 1.0))]
    return stream_of(play(staged(on_a_drive("vector"), stages), SAMPLING, seed=1).values, 2000)


@pytest.mark.parametrize("control", ["vector", "vf"])
@pytest.mark.parametrize(
    ("columns", "commissioned"), [([0, 1, 2, 3, 4, 5], 4000), ([0, 2, 1, 3, 5, 4], 0)]
)
def test_c_gives_pythons_verdicts_through_ramps_a_stop_and_each_fault(
    control, columns, commissioned
):
    said = assert_alike(MODEL, stream_of(tour(control)[:, columns], commissioned), tolerance=0.02)
    kinds = {label.partition("/")[0] for label in said}
    assert kinds >= {"healthy", "unknown", "high_resistance", *(fault.kind for fault in FAULTS)}


@pytest.mark.parametrize("platform", ["wide octets", "avr", "rv32", "cortex-m4"])
def test_each_processor_gives_pythons_verdicts_on_a_drive(platform):
    assert assert_alike(MODEL, short_run(), platform, tolerance=0.02)[-1] == "high_resistance/b"


@pytest.mark.parametrize(("kept", "last"), [("drive.", "high_resistance/b"), ("dense.", "unknown")])
def test_a_model_with_one_network_is_exported_too(kept, last):
    model = replace(MODEL, arrays={n: a for n, a in MODEL.arrays.items() if n.startswith(kept)})
    assert assert_alike(model, short_run(), tolerance=0.02)[-1] == last


def test_a_period_on_a_drive_costs_no_more_than_export_says():
    replies = Decoder().messages(c_replies(MODEL, short_run(), "rv32"))
    counted = max(each.judging + each.receiving for each in replies if isinstance(each, Cost))
    assert counted < 1.15 * PowerDetector.soft_float_instructions
