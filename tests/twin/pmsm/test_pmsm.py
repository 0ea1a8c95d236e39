"""The PMSM's faults against theory, and its file."""

import math

import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.machine import Fault
from rotortwin.twin.pmsm import PERFECT, Pmsm, PmsmCircuit
from tests.twin.drive.references import (
    CLARKE,
    VOLTAGES,
    motor_of,
    output_frequency,
    sequences,
    settled,
)

OWN = load_machine("pmsm-2.2kw")
R, L, FLUX = 3.6, 0.04, 0.545
ROUND_ROTOR = Pmsm(OWN.nameplate, PmsmCircuit(R, L, L, FLUX), inertia=1.0, imperfections=PERFECT)
PLATE = "{power: 2.2 kW, voltage: 370 V, current: 4.3 A, speed: 1500 rpm, poles: 6}"


def from_file(tmp_path, winding, plate=PLATE, more=""):
    file = tmp_path / "m.yaml"
    file.write_text(f"kind: pmsm\nnameplate: {plate}\nwinding: {winding}\n{more}", encoding="utf-8")
    return load_machine(file)


def left_over(run):
    """Return the negative-sequence voltage that a sound stator would not have, and the positive
    sequences of current and voltage."""
    frequency = output_frequency(run)
    (i1, i2), (v1, v2) = (sequences(x, frequency) for x in (run[:, :3], run[:, VOLTAGES]))
    return v2 - complex(R, -math.tau * frequency * L) * i2, i1, v1


@pytest.mark.parametrize("lost", [0.1, 0.3])
def test_weaker_magnets_induce_less_and_take_more_current(lost):
    healthy, run = settled(ROUND_ROTOR), settled(ROUND_ROTOR, Fault("demagnetisation", None, lost))
    (_, before, _), (negative, current, voltage) = left_over(healthy), left_over(run)
    ω = math.tau * output_frequency(run)
    assert abs(current / before) == approx(1 / (1 - lost), rel=0.005)
    assert abs(voltage - complex(R, ω * L) * current) == approx((1 - lost) * ω * FLUX, rel=0.005)
    assert abs(negative) < 0.05


@pytest.mark.parametrize("phase", "abc")
def test_a_high_resistance_leaves_a_third_of_its_drop_as_negative_sequence(phase):
    negative, current, _ = left_over(settled(ROUND_ROTOR, Fault("high_resistance", phase, 1.0)))
    expected = R / 3 * current.conjugate() * np.exp(4j * np.pi / 3 * "abc".index(phase))
    assert negative == approx(expected, rel=0.1)


@pytest.mark.parametrize("share", [0.05, 1 / 3])
def test_the_magnets_drive_a_shorts_current_even_with_all_lines_cut(share):
    contact = 0.5
    twin = Pmsm(OWN.nameplate, ROUND_ROTOR.circuit, inertia=1e4, imperfections=PERFECT).start(
        0, {"speed": 0.5, "load": 0.0}
    )
    twin.inject(Fault("winding_short", "b", share, {"resistance": contact}))
    for line in "abc":
        twin.inject(Fault("open_phase", line))
    run = twin.advance(1200)[2000:]
    speed = run[:, 3].mean()
    # The turns' own inductance: their share of the gap's, and of one coil's leakage.
    inductance = share**2 * L * (2 / 3 * 0.6 + 3 * 0.4)
    ohms = complex(share * R + contact, 3 * speed * inductance)
    heat = (share * 3 * speed * FLUX / abs(ohms)) ** 2 / 2 * ohms.real
    assert -run[:, 4].mean() * speed == approx(heat, rel=0.01)


def test_a_shorts_negative_sequence_grows_with_its_turns_and_names_its_phase():
    def relative(phase, share):
        negative, _, voltage = left_over(settled(ROUND_ROTOR, Fault("winding_short", phase, share)))
        return negative / voltage.conjugate()

    a, b, c = (relative(phase, 0.1) for phase in "abc")
    assert 0.001 < abs(relative("a", 0.03)) < abs(a) / 3
    assert (b / a, c / a) == approx(np.exp(4j * np.pi / 3 * np.array([1, 2])), abs=0.02)


@pytest.mark.parametrize("phase", "abc")
def test_a_cut_line_carries_nothing_and_the_torque_falls_to_zero_twice_a_cycle(phase):
    run = settled(motor_of("pmsm"), Fault("open_phase", phase))
    assert np.abs(run[:, "abc".index(phase)]).max() < 1e-5
    assert run[:, 4].min() < 0.05 * run[:, 4].mean()
    assert run[:, 3].mean() == approx(0.5 * OWN.nameplate.speed, rel=0.002)


def test_cold_magnets_are_stronger_by_a_thousandth_a_kelvin():
    cold, hot = (
        np.abs(settled(ROUND_ROTOR, temperature=each)[:, :3] @ CLARKE).mean() for each in (20, 110)
    )
    assert cold / hot == approx(0.91, rel=0.003)


@pytest.mark.parametrize(
    "winding",
    [
        "{phase_resistance: 3.6 ohm, phase_inductance: 40 mH, magnet_flux: 0.545 Wb}",
        "{line_resistance: 7.2 Ω, line_inductance: 80 mH, back_emf: 209.7 V/krpm}",
        "{line_resistance: 7.2 ohm, line_inductance: 80 mH, back_emf: 209.7 Vrms/1000 rpm}",
        "{line_resistance: 7.2 ohm, line_inductance: 80 mH, back_emf: 209.7 mV/rpm}",
        "{line_resistance: 7.2 ohm, line_inductance: 80 mH, torque_constant: 3.468 Nm/Arms}",
        "{phase_resistance: 4.659 ohm, d_inductance: 40 mH, q_inductance: 40 mH, "
        "magnet_flux: 504.1 mVs, temperature: 95 °C}",
    ],
)
def test_each_way_that_a_data_sheet_has_gives_one_circuit(tmp_path, winding):
    cold = from_file(tmp_path, winding).circuit.at(20)
    values = cold.resistance, cold.d_inductance, cold.q_inductance, cold.magnet_flux
    assert values == approx((R, L, L, FLUX), rel=1e-3)


def test_a_motor_that_is_rated_by_its_link_gets_that_link(tmp_path):
    plate = "{power: 400 W, voltage: 48 VDC, current: 9 A, speed: 3000 rpm, poles: 8}"
    motor = from_file(tmp_path, "{line_resistance: 0.2 ohm, line_inductance: 0.6 mH}", plate)
    assert motor.drive.dc_link == approx(48)


def test_with_no_magnets_stated_rated_torque_takes_rated_current(tmp_path):
    winding = "{line_resistance: 7.2 ohm, d_inductance: 36 mH, q_inductance: 51 mH}"
    plate = PLATE.replace("power: 2.2 kW", "torque: 14 Nm")
    motor = from_file(tmp_path, winding, plate, "imperfections: none\nfriction: 0")
    assert settled(motor, load=1.0)[:, :3].std() == approx(4.3, rel=0.003)


@pytest.mark.parametrize(
    ("winding", "said"),
    [
        ("{line_resistance: 7.2 ohm, line_inductance: 80 mH, back_emf: 297 V/krpm}", "rms"),
        (
            "{line_resistance: 7.2 ohm, line_inductance: 80 mH, back_emf: 121 V/krpm}",
            "line to line",
        ),
        ("{line_resistance: 7.2 ohm, line_inductance: 80 µH}", "Check the unit"),
        ("{line_resistance: 7.2 ohm, d_inductance: 36 mH}", "give both"),
        ("{line_inductance: 80 mH}", "give 'line_resistance'"),
        ("{line_resistance: 7 ohm, phase_resistance: 7 ohm, line_inductance: 80 mH}", "disagree"),
    ],
)
def test_a_data_sheet_that_was_misread_is_refused(tmp_path, winding, said):
    with pytest.raises(InputError, match=rf"m.yaml:3: .*{said}"):
        from_file(tmp_path, winding)
