"""Inference in C against inference in Python."""

import math
from functools import cache

import numpy as np
import pytest

from rotortwin.firmware.c_model import translate
from rotortwin.firmware.export import project
from rotortwin.firmware.targets import TARGETS
from rotortwin.hil.link.messages import Cost, Decoder, Start
from rotortwin.models import c_source
from rotortwin.models.catalogue import detector_class, load_model, make_detector
from rotortwin.models.envelope import spectrum as envelope_spectrum
from rotortwin.models.inverter.plans import Stretch
from rotortwin.models.signals import hann
from rotortwin.models.spectral import features, spectrum
from rotortwin.models.spectral.detector import Preprocessing
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.machine import Fault
from tests.firmware import agreement
from tests.firmware.agreement import python_verdicts, session, verdicts_in
from tests.firmware.platforms import PLATFORMS, need, portable, program_for, talk
from tests.firmware.variants import changed, random_network
from tests.models.inverter.driven import currents_of

FAULTS = {
    "som": Fault("winding_short", "b", 0.15),
    "stator": Fault("winding_short", "b", 0.2),
    "power": Fault("winding_short", "b", 0.05),
    "spectral": Fault("winding_short", "b", 0.15),
    "envelope": Fault("bearing", "inner", 3e-3),
    "inverter": Fault("open_switch", "b_low"),
    "amb": Fault("sensor_gain", "3", -0.3),
}


@pytest.mark.parametrize("name", agreement.MACHINES)
def test_c_gives_pythons_label_over_all_classes_and_loses_no_accuracy(name):
    need("cc")
    found = agreement.compare(name, size=5 if name == "som-dc" else 3)
    assert found.classes >= set(load_model(name).spec.labels) - {"fault"}
    assert found.windows >= 200 and found.same >= 0.995 * found.windows
    assert found.python_accuracy - found.c_accuracy < 0.005


@cache
def measured(name, sampling, windows):
    """A healthy stretch, then a fault, each of a window and that many periods, or 0.1 s."""
    seconds = max((sampling.window + windows * sampling.period) / sampling.rate, 0.1)
    machine = load_machine(agreement.MACHINES[name])
    stages = [Stage(seconds), Stage(seconds, fault=FAULTS[name])]
    return play(staged(machine, stages), sampling, seed=1).values


def run_of(spec, values, commissioned=True, number=1):
    scales = tuple(
        each.full_scale or {"v": 700.0, "s": 250.0}.get(each.name[0], 40.0) for each in spec.inputs
    )
    commissioning = np.arange(len(values)) < (len(values) // 2 if commissioned else 0)
    return session(number, spec, scales, values, commissioning)


def c_replies(model, stream, platform):
    files = portable(project(translate(model, "model"), TARGETS["host"]))
    return _talk_once(tuple(program_for(platform, files)), stream)


_talk_once = cache(talk)


def c_verdicts(model, stream, platform="sanitized"):
    return verdicts_in(c_replies(model, stream, platform))


def assert_alike(model, stream, platform="sanitized", tolerance=2e-3):
    """Return the labels."""
    python, c = python_verdicts(model, stream), c_verdicts(model, stream, platform)
    assert python and python.keys() == c.keys()
    for key, expected in python.items():
        assert c[key].label == expected.label, key
        assert c[key].confidence == pytest.approx(expected.confidence, abs=tolerance), key
        assert c[key].severity == pytest.approx(expected.severity, rel=tolerance, nan_ok=True), key
    return [make_detector(model).labels[verdict.label] for verdict in c.values()]


@pytest.mark.parametrize("platform", [each for each in PLATFORMS if each != "avr"])
@pytest.mark.parametrize("name", FAULTS)
def test_each_method_gives_pythons_verdicts_on_each_processor(name, platform):
    model = load_model(name)
    stream = run_of(model.spec, measured(name, Sampling.of(model.spec), 4))
    assert assert_alike(model, stream, platform)[-1] == FAULTS[name].label


@pytest.mark.parametrize("name", FAULTS)
def test_export_knows_what_a_period_costs_with_no_floating_point_unit(name):
    model = load_model(name)
    stream = run_of(model.spec, measured(name, Sampling.of(model.spec), 4))
    replies = Decoder().messages(c_replies(model, stream, "rv32"))
    counted = max(each.judging + each.receiving for each in replies if isinstance(each, Cost))
    assert counted == pytest.approx(detector_class(name).soft_float_instructions, rel=0.15)


@pytest.mark.parametrize("name", [name for name in FAULTS if name != "stator"])
def test_each_method_gives_pythons_verdicts_with_a_16_bit_int(name, monkeypatch):
    """An AVR addresses 64 KiB, so the large models run at a smaller size.

    `stator` runs on it in the test of packed weights.
    """
    model = load_model(name)
    if name == "amb":
        model = changed(model, window=400, period=400)
    if name == "envelope":
        monkeypatch.setattr(envelope_spectrum, "WINDOW", 4000)
        monkeypatch.setattr(envelope_spectrum, "POINTS", 1024)
        monkeypatch.setattr(envelope_spectrum, "_TAPER", hann(1024))
        model = changed(model, window=4000, period=4000)
    if name == "spectral":
        monkeypatch.setattr(spectrum, "POINTS", 512)
        monkeypatch.setattr(spectrum, "_HANN", hann(512))
        settings = Preprocessing(orders=7, votes=1, alarm_below=1)
        arrays = random_network(features.feature_count(settings), 9, len(model.spec.labels))
        model = changed(
            model, arrays, rate=1000, window=400, period=400, preprocessing=dict(settings)
        )
    assert_alike(model, run_of(model.spec, measured(name, Sampling.of(model.spec), 0)), "avr")


@pytest.mark.parametrize("name", ["stator", "spectral", "power"])
def test_a_motor_wired_backwards_uncommissioned_or_switched_off_is_judged_as_in_python(name):
    model = load_model(name)
    values = measured(name, Sampling.of(model.spec), 8)
    channels = values.shape[1]
    stopped = np.vstack([values, values * 0.01, np.zeros_like(values)])
    runs = [
        (values[:, [0, 2, 1, 3, 5, 4][:channels]], True),
        (values, False),
        (values * [1, -1, 1, 1, 1, 1][:channels], True),
        (stopped, False),
    ]
    stream = b"".join(run_of(model.spec, *run, number) for number, run in enumerate(runs))
    # Where a window holds a sudden step, single precision may settle on a neighbouring estimate.
    assert {"winding_short/b", "healthy", "unknown"} < set(
        assert_alike(model, stream, tolerance=0.02)
    )


def test_two_open_switches_a_stall_and_a_stop_are_judged_as_in_python():
    model = load_model("inverter")
    first, both = ("a_low",), ("a_low", "c_high")
    stretches = Stretch(200, {"load": 0.4}), Stretch(100, {}, first), Stretch(400, {}, both)
    turning = currents_of("vector", *stretches)
    values = np.vstack([turning, np.tile(turning[-1], (1000, 1)), np.zeros((1000, 3)), turning])
    stream = run_of(model.spec, values, False) + run_of(model.spec, turning[:400], True, 2)
    expected = {"healthy", "unknown", "open_switch/a_low", "open_switch/c_high"}
    assert set(assert_alike(model, stream, tolerance=0.02)) == expected


@pytest.mark.parametrize("name", FAULTS)
def test_dead_saturated_or_absurd_inputs_get_a_verdict_and_upset_no_sanitizer(name):
    model = load_model(name)
    spec, shape = model.spec, (model.spec.window + model.spec.period, len(model.spec.inputs))
    noise = np.random.default_rng(0).uniform(-50, 50, shape)
    runs = [np.zeros(shape), np.full(shape, -1e9), 1e9 * np.sign(noise), noise]
    stream = b"".join(run_of(spec, run, False, number) for number, run in enumerate(runs))
    real = run_of(spec, measured(name, Sampling.of(spec), 4)[: shape[0]], False).partition(b"\0")[2]
    for number, scale in enumerate([math.nan, math.inf, 3e38, 1e-38, 0.0, -1.0], len(runs)):
        stream += Start(number, spec.window, (scale,) * shape[1]).encode() + real
    verdicts = c_verdicts(model, stream)
    assert len(verdicts) == 2 * 10
    assert all(verdict.label < len(make_detector(model).labels) for verdict in verdicts.values())


@pytest.mark.parametrize("platform", ["sanitized", "avr"])
def test_weights_packed_two_to_a_word_keep_the_label(monkeypatch, platform):
    monkeypatch.setattr(c_source, "MOST_WIDE_WEIGHTS", 0)
    monkeypatch.setattr(c_source, "MOST_ARRAY_WORDS", 125)  # so that a layer has several blocks
    model = load_model("stator")  # nine inputs, so a row ends on half a word
    header = translate(model, "packed").files["method_data.h"]
    assert "MODEL_PACKED (1)" in header and "layer1_weights[7]" in header
    stream = run_of(model.spec, measured("stator", Sampling.of(model.spec), 0))
    assert assert_alike(model, stream, platform, tolerance=0.05)[-1] == "winding_short/b"


def test_text_from_a_model_file_stays_text():
    model = load_model("som-dc")
    nasty = '"};\n#include "x" /* ??/ */ \\ %s µ\t7 {{ 7 * 7 }}'
    inputs = (model.spec.inputs[0].model_copy(update={"name": nasty}), *model.spec.inputs[1:])
    labels = (model.spec.labels[0], nasty, *model.spec.labels[2:])
    files = portable(
        project(translate(changed(model, inputs=inputs, labels=labels), nasty), TARGETS["host"])
    )
    hello = bytes.fromhex("07 01 01 28 13 c5 2f 00")
    [identity] = Decoder().messages(talk(program_for("sanitized", files), hello))
    assert (identity.name, identity.channels[0][0], identity.labels) == (nasty, nasty, labels)
