"""`amb`'s rules for faults that saturate an amplifier, and a model file of 17 classes, in C."""

from pathlib import Path

import pytest

from rotortwin.models.catalogue import load_model
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.twin.machine import Fault
from tests.firmware.agreement import python_verdicts
from tests.firmware.test_models import assert_alike, run_of
from tests.twin.amb.compressor import compressor

OLDER = Path(__file__).parents[1] / "formats" / "1" / "amb.safetensors"


def stream_of(model, fault):
    stages = [Stage(2.0), Stage(2.0, fault=fault)]
    return run_of(model.spec, play(staged(compressor(), stages), Sampling.of(model.spec), 1).values)


@pytest.mark.parametrize(
    ("fault", "confidence"),
    [
        (Fault("force_gain", "4", -1.0), 0.5),
        (Fault("sensor_bias", "2", 600e-6), 0.5),
        (Fault("actuator_gain", "1", -1.0), 1.0),
        (Fault("unbalance", None, 0.1), 1.0),
    ],
    ids=lambda each: getattr(each, "label", ""),
)
def test_a_fault_that_drops_the_rotor_is_named_alike_in_c_and_python(fault, confidence):
    model = load_model("amb")
    stream = stream_of(model, fault)
    assert assert_alike(model, stream, tolerance=0.02)[-1] == fault.label
    assert list(python_verdicts(model, stream).values())[-1].confidence == confidence


def test_a_model_with_no_label_for_unbalance_still_exports():
    model, fault = load_model(OLDER), Fault("sensor_gain", "2", 0.3)
    assert len(model.spec.labels) == 17
    assert assert_alike(model, stream_of(model, fault))[-1] == fault.label
