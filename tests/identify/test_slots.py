"""Counting the rotor's bars: from lines at the textbook's frequencies, and from the full twin."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from ruamel.yaml import YAML

from benchmarks.independent_start_motors import ELEVEN_KW
from benchmarks.independent_starts import EFFECTS, draw
from rotortwin.identify.fit import identify
from rotortwin.identify.measurement import measure
from rotortwin.identify.slots import count_bars, read_slot_harmonics, with_bars
from rotortwin.recordings.machine import Recording
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.recording_file import read_recording
from rotortwin.twin.induction import InductionMotor, Nameplate
from rotortwin.twin.machine import Fault
from tests import itsc
from tests.identify.motors import BALDOR, CURRENTS, record
from tests.identify.test_identify import command

PLATE = Nameplate(11e3, 400, 20.5, 1463 * math.tau / 60, 50, 0.84)
SLIP = 0.02


def lower(bars, slip=SLIP):
    return 50 * (bars * (1 - slip) / 2 - 1)


def upper(bars, slip=SLIP):
    return 50 * (bars * (1 - slip) / 2 + 1)


def read(*lines, rate=10_000, slip=SLIP):
    """Count from noise, the supply's harmonics and these lines. A negative one turns backwards."""
    t, random = np.arange(2 * rate) / rate, np.random.default_rng(0)
    waves = {50: 1, -250: 0.02, 350: 0.01, -550: 0.005, 650: 0.005} | dict.fromkeys(lines, 0.003)
    current = sum(size * np.exp(1j * math.tau * f * t) for f, size in waves.items())
    noise = random.normal(0, 0.004, (len(t), 2)) @ [1, 1j]
    return read_slot_harmonics(current + noise, rate, 50, PLATE, slip)


def count_of(motor, load):
    recording = record(motor, 1, load, (*CURRENTS, "speed"), seconds=2.0, standstill=False)
    # The speed column outranks the slip that is given.
    return count_bars(measure(recording, motor.nameplate), motor.nameplate, slip=0.2)


@pytest.mark.parametrize("error", [0.75, 1.0, 1.4])
def test_a_rough_slip_is_enough_and_the_line_refines_it(error):
    counted = read(lower(28), slip=error * SLIP)
    assert counted.bars == 28
    assert counted.slip == approx(SLIP, abs=3e-4)


def test_the_second_line_of_a_pair_tells_24_bars_from_28():
    assert lower(28, SLIP * 12 / 14) == approx(upper(24))
    assert read(upper(24), -lower(24)).bars == 24
    assert read(upper(24)).bars == 28


def test_a_line_of_the_wrong_sequence_or_slip_counts_nothing():
    assert read(-upper(32)).bars == 32
    assert not read(upper(32)).possible
    assert not read(-upper(32), slip=3 * SLIP).possible


def test_22_bars_draw_the_same_line_as_44_so_neither_is_chosen():
    counted = read(-upper(44))
    assert (counted.possible, counted.bars) == ((22, 44), None)


def test_a_line_that_folds_down_is_not_taken_at_its_face():
    # At 1 kHz the line of 68 bars lies at 284 Hz, and at 2352 Hz it poses as that of 28 bars.
    assert not read(-upper(68), rate=1000).possible
    assert {28, 68} <= set(read(-upper(68), rate=2352).possible)
    assert "Record faster" in read(lower(56), -upper(56), rate=2000).evidence


def test_near_no_load_the_line_hides_under_the_supplys_harmonic():
    counted = read(lower(28, 0.001), slip=0.001)
    assert not counted.possible and "under load" in counted.evidence


@pytest.mark.parametrize(
    ("poles", "slots", "bars", "possible"),
    [
        (4, 36, 24, (24,)),
        (4, 36, 28, (28,)),
        (4, 36, 32, (32,)),
        (4, 48, 40, (40,)),
        (4, 36, 26, (26, 52)),
        (4, 36, 27, ()),
        (2, 24, 20, (20,)),
        (6, 54, 42, (42,)),
    ],
)
def test_the_coupled_circuits_draw_the_lines_that_their_bars_are_counted_by(
    poles, slots, bars, possible
):
    plate = load_machine("induction-2.2kw").nameplate
    motor = InductionMotor(replace(plate, speed=plate.speed * 4 / poles), slots=slots, bars=bars)
    assert count_of(motor, load=1.0).possible == possible


def test_the_lines_of_broken_bars_are_not_taken_for_those_of_20_bars():
    motor = InductionMotor(load_machine("induction-2.2kw").nameplate, inertia=0.1, bars=30)
    twin = motor.start(1, {"load": 0.9})
    twin.inject(Fault("broken_bar", None, 2))
    signals = twin.advance(2500)[5000:, :4]
    measured = measure(Recording((*CURRENTS, "speed"), motor.rate, signals), motor.nameplate)
    counted = count_bars(measured, motor.nameplate, 0.02)
    assert not counted.possible and "uneven cage" in counted.evidence


def test_a_motor_without_slots_has_no_count():
    start = draw(5, set(EFFECTS) - {"deep_bars"}, ELEVEN_KW)
    measured = measure(Recording(CURRENTS, start.rate, start.samples[:, :3]), PLATE)
    assert measured.steady
    assert not any(count_bars(measured, PLATE, slip).possible for slip in (0.005, 0.012, 0.025))


@pytest.mark.skipif(not itsc.find_folder(), reason=itsc.MISSING)
def test_the_measured_motors_many_lines_are_not_taken_for_slot_harmonics():
    for file in filter(lambda file: file.healthy, itsc.read_index()):
        measured = measure(read_recording(file.path, itsc.RATE, itsc.CHANNELS), BALDOR.nameplate)
        assert "Record faster" in count_bars(measured, BALDOR.nameplate, 0.01).evidence


def test_identify_writes_the_count_but_keeps_stated_bars(tmp_path):
    plate = "{power: 11 kW, voltage: 400 V, current: 20.5 A, speed: 1463 rpm, frequency: 50 Hz}"
    machine, signals, out = tmp_path / "m.yaml", tmp_path / "run.csv", tmp_path / "fitted.yaml"
    machine.write_text(f"kind: induction\nnameplate: {plate}\n")
    guess = load_machine(str(machine))
    hidden = InductionMotor(guess.nameplate, bars=32)
    recording = record(hidden, 1, 0.8, seconds=1.5, standstill=False)
    np.savetxt(signals, recording.samples, "%.4f", ",", header=",".join(recording.names))
    result = command(machine, signals, "--rate", "10 kHz", "-o", out)
    assert "shows 32 bars" in " ".join(result.stdout.split())
    assert YAML().load(out)["bars"] == load_machine(str(out)).bars == 32

    fit = identify(guess, recording)
    for motor, keys, words in (
        (guess, {"bars": 28}, "Check 'bars: 28', which was kept"),
        (hidden, {"bars": 32}, "agree with 'bars: 32'"),
    ):
        kept, noted = with_bars(motor, keys, fit)
        assert kept == keys and words in (noted.notes if keys["bars"] == 32 else noted.warnings)[-1]
