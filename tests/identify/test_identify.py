import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from typer import Typer
from typer.testing import CliRunner

from rotortwin.cli.identify import identify as identify_command
from rotortwin.errors import InputError
from rotortwin.identify.comparison import compare, fitted_motor
from rotortwin.identify.fit import identify
from rotortwin.identify.unknowns import Known
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.recording_file import read_recording
from rotortwin.twin.induction import InductionMotor, operating_point
from tests import itsc
from tests.identify.motors import BALDOR, BOTH, CURRENTS, WARM, errors, hide, record
from tests.twin.induction.references import MOTULATOR_PLATE, MOTULATOR_START

CIRCUIT = ("stator_resistance", "rotor_resistance", "total_leakage", "magnetizing_inductance")
STIFF = replace(WARM, voltage=400.0, supply_impedance=0.0)


def pinned(fit):
    return {name for name, estimate in fit.estimates.items() if estimate.verdict == "pinned down"}


def command(*arguments):
    app = Typer()
    app.command()(identify_command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def rms_by_cycle(currents):
    return np.sqrt(np.mean(currents.reshape(-1, 600) ** 2, axis=1))


def test_the_command_recovers_a_hidden_motor_whose_file_repeats_the_start(tmp_path):
    hidden = hide(load_machine("induction-1.1kw"), seed=7)
    recording, out = record(hidden, seed=7, load=1.0, seconds=3.0), tmp_path / "fitted.yaml"
    np.savetxt(tmp_path / "start.csv", recording.samples, "%.4f", ",", header=",".join(BOTH))
    options = ("--rate", "10 kHz", "--temperature", "203 °F", "-o", out)
    result = command("induction-1.1kw", tmp_path / "start.csv", *options)

    assert "--temperature 203 °F" in result.stdout
    assert "Differential evolution: 100%" in result.stderr
    fitted = load_machine(out)
    for name in ("stator_resistance", "rotor_resistance", "stator_inductance", "leakage_factor"):
        assert getattr(fitted.circuit, name) == approx(getattr(hidden.circuit, name), rel=0.05)
    assert fitted.inertia == approx(hidden.inertia, rel=0.05)
    friction = next(line for line in out.read_text().splitlines() if "friction:" in line)
    assert "not pinned down" in friction
    again = fitted.start(7, standstill=True).advance(1000)[:, :3]
    measured = rms_by_cycle(recording.samples[2000:12_000, :3])
    assert math.sqrt(np.mean((rms_by_cycle(again) / measured - 1) ** 2)) < 0.03
    assert len(fitted.other_fits) == 4
    page = (tmp_path / "fitted.html").read_text(encoding="utf-8")
    for shown in ("Current in line a", "The 95 % intervals", "The fit less the", "--temperature"):
        assert shown in page


def test_currents_alone_recover_a_hidden_motor_and_its_fan():
    guess = load_machine("induction-4kw")
    hidden = hide(guess, seed=8, load_law="fan")
    fit = identify(guess, record(hidden, 8, 0.8, CURRENTS, seconds=3.0), STIFF)
    assert (fit.mode, fit.best.load_law) == ("currents alone", "fan")
    off = errors(fit, hidden, 0.8)
    for name in {*CIRCUIT, "inertia", "load", *pinned(fit)}:
        assert abs(off[name]) < 0.05, name
    # The terminals show the sum of the leakages, never its parts.
    widths = {name: estimate.uncertainty for name, estimate in fit.estimates.items()}
    assert (
        widths["total_leakage"]
        < 0.07
        < 0.2
        < min(widths["stator_leakage"], widths["rotor_leakage"])
    )
    assert all(abs(off[name]) < e.uncertainty for name, e in fit.estimates.items())


def test_the_parameters_of_another_simulators_start_are_recovered():
    guess = InductionMotor(MOTULATOR_PLATE, saturation=0)
    fit = identify(guess, read_recording(MOTULATOR_START, channels=CURRENTS), STIFF)
    found = [fit.estimates[name].value for name in (*CIRCUIT, "inertia")]
    assert found == approx([1.405, 1.395, 2 * 0.005839, 0.1722, 0.05], rel=0.02)


def test_a_steady_state_shows_the_load_but_not_the_inertia():
    motor = load_machine("induction-2.2kw")
    recording = record(motor, 1, 0.6, seconds=1.0, standstill=False)
    # What follows an injected fault is no evidence of the healthy motor.
    labels = ("healthy",) * 6000 + ("voltage_sag/a",) * 4000
    recording.samples[6000:, 0] = 0
    fit = identify(motor, replace(recording, labels=labels))
    assert "From 0.60 s it is labelled 'voltage_sag/a'" in fit.warnings[0]
    assert fit.estimates["load"].value == approx(0.6, abs=0.03)
    assert fit.estimates["inertia"].value == approx(motor.inertia, rel=0.01)
    assert fit.estimates["inertia"].verdict == "not pinned down"
    assert not pinned(fit) & set(CIRCUIT)


@pytest.mark.parametrize("label", ["broken_bar+eccentricity", "misalignment"])
def test_no_label_of_a_fault_passes_for_a_healthy_motor(label):
    motor = load_machine("induction-2.2kw")
    recording = record(motor, 1, 0.6, seconds=0.5, standstill=False)
    with pytest.raises(InputError, match="Record a healthy motor"):
        identify(motor, replace(recording, labels=(label,) * 5000))


def test_a_nameplate_and_its_catalogue_ratios_are_met():
    guess = load_machine("induction-7.5kw")
    fit = identify(guess, known=Known(starting_current=7.5, starting_torque=2.6))
    motor = fitted_motor(guess, fit)
    assert motor.facts()["starting_current"][0] == approx(7.5, rel=0.03)
    assert motor.facts()["starting_torque"][0] == approx(2.6, rel=0.03)
    assert compare(motor, fit).error < 0.02
    assert fit.estimates["total_leakage"].verdict == "rough"


def test_other_fits_span_the_intervals_keep_to_the_nameplate_and_replace_the_old(tmp_path):
    first, second = tmp_path / "first.yaml", tmp_path / "second.yaml"
    command("induction-2.2kw", "-o", first)
    command(first, "-o", second, "--seed", 1)
    old, new = load_machine(first), load_machine(second)
    assert len(new.other_fits) == 4
    assert not {each.inertia for each in old.other_fits} & {each.inertia for each in new.other_fits}
    # A plate says nothing of the inertia: five even quantiles of its prior span a factor of six.
    inertias = [each.inertia for each in new.other_fits]
    assert 3 < max(inertias) / min(inertias) < 12
    plate = new.nameplate
    for each in new.other_fits:
        point = operating_point(plate, each.circuit, each.loaded.slip(1.0))
        assert abs(point.current) == approx(plate.winding_current, rel=0.1)


@pytest.mark.skipif(itsc.find_folder() is None, reason=itsc.MISSING)
def test_a_measured_motor_in_an_unknown_unit_is_fitted_only_when_that_is_said():
    recording = read_recording(itsc.find_folder() / "SC_HLT_002.csv", itsc.RATE, itsc.CHANNELS)
    with pytest.raises(InputError, match=r"4\.5 A rms against a rated 3 A.*--uncalibrated"):
        identify(BALDOR, recording, Known(load=0.0))
    fit = identify(BALDOR, recording, Known(load=0.0, uncalibrated=True))
    assert fit.measured.frequency == approx(60, abs=0.1)
    assert compare(fitted_motor(BALDOR, fit), fit).error < 0.03
    assert pinned(fit) == set()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dc-motor", "-o", "new.yaml"], "needs kind induction"),
        (["induction-4kw", "-o", "mine.yaml"], "mine.html exists"),
        (["induction-4kw", "-o", "run.csv"], "ends in .yaml"),
        (["induction-4kw", "-o", "new.yaml", "--load", "50 %"], "none was given"),
        (["induction-4kw", "a.csv", "-o", "new.yaml", "--supply-impedance", "9 ohm"], "0 ohm to 8"),
        (["induction-4kw", "run.csv", "-o", "new.yaml", "--rate", "1000"], "--rate: 1000 has no"),
    ],
)
def test_a_wrong_argument_is_refused_and_nothing_is_written(
    tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(InputError, match=message):
        command(*arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
