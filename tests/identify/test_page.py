"""What a fit says: its page, and the temperature that it was not told."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rotortwin.cli.identify import _celsius
from rotortwin.errors import InputError
from rotortwin.identify.fit import identify
from rotortwin.recordings.machine import Recording
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.induction import InductionMotor
from tests.browser import chromium
from tests.identify.motors import BOTH, record
from tests.identify.test_identify import command
from tests.sheets import open_whole, rows_of

MOTOR = load_machine("induction-1.1kw")
RESISTANCES = ("stator_resistance", "rotor_resistance")


def start_at(temperature, motor=MOTOR) -> Recording:
    return record(motor, 1, 0.8, seconds=1.0, temperature=temperature)


@pytest.mark.parametrize("temperature", [20.0, 95.0])
def test_a_cold_start_and_a_warm_one_give_the_warm_resistances_with_no_option(temperature):
    fit = identify(InductionMotor(MOTOR.nameplate), start_at(temperature))
    assert fit.temperature == approx(temperature, abs=10)
    for name in RESISTANCES:  # which are 23 % lower when cold
        assert fit.estimates[name].value == approx(getattr(MOTOR.circuit, name), rel=0.04)


def test_the_intervals_allow_for_a_nameplate_whose_slip_is_wrong():
    """IEC 60034-1 allows that. This cold motor has nearly the slip of the plate's warm one."""
    c = MOTOR.circuit
    c = replace(c, rotor_resistance=1.2 * c.rotor_resistance)
    fit = identify(MOTOR, start_at(20.0, InductionMotor(MOTOR.nameplate, c)))
    for name in RESISTANCES:
        low, high = fit.estimates[name].interval
        assert low < getattr(c, name) < high and fit.estimates[name].verdict != "pinned down"


@pytest.mark.parametrize("scale, temperature, rotor", [(0.5, 20.0, 0.85), (2.0, 95.0, 1.15)])
def test_an_unknown_temperature_does_not_hide_a_wrong_scale(scale, temperature, rotor):
    """The scale, the temperature and the nameplate's error leave a plausible slip."""
    guess = load_machine("induction-7.5kw")
    c = replace(guess.circuit, rotor_resistance=rotor * guess.circuit.rotor_resistance)
    start = start_at(temperature, InductionMotor(guess.nameplate, c))
    fit = identify(guess, replace(start, samples=start.samples * np.repeat([scale, 1], 3)))
    assert fit.warnings[0].startswith("Do not trust these values")
    assert {each.verdict for each in fit.estimates.values()} == {"not pinned down"}


def test_a_temperature_may_be_on_any_scale():
    for text, celsius in {"20 °C": 20, "68 °F": 20, "293.15 K": 20, "-40 degF": -40}.items():
        assert _celsius(text) == celsius
    for wrong in ("20", "20 K", "20 V", "cold"):
        with pytest.raises(InputError, match="--temperature"):
            _celsius(wrong)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def warnings_of(browser, page, said):
    open_whole(browser, page)
    warnings = browser.texts("header #notes li")
    assert warnings == said.rpartition("\n\n")[2].splitlines()[:-1]
    return warnings


def test_currents_at_half_scale_are_warned_of_first_and_the_values_follow(tmp_path, browser):
    samples = start_at(95.0).samples * [0.5, 0.5, 0.5, 1, 1, 1]
    np.savetxt(file := tmp_path / "half.csv", samples, "%.4f", ",", header=",".join(BOTH))
    done = command("induction-1.1kw", file, "--rate", "10 kHz", "-o", tmp_path / "fitted.yaml")
    first = warnings_of(browser, tmp_path / "fitted.html", done.stdout)[0]
    assert first.startswith("Do not trust these values") and "sensors' scale" in first
    head = browser.text("header")
    assert "1100 W, 400 V, 2.5 A, 1445 rpm" in head and "half.csv: ia, ib, ic, va" in head
    _, *rows = rows_of(browser, "#values").items()
    assert {verdict for _, (*_, verdict) in rows} == {"not pinned down"}
    assert "even a narrow interval may be wrong" in browser.text("#values")
    henries = float(dict(rows)["magnetizing_inductance"][0].removesuffix(" H"))
    assert henries == approx(2 * MOTOR.circuit.magnetizing_inductance, rel=0.05)
    assert len(browser.texts("figcaption")) == len(browser.texts("figure .keys")) == 4


def test_a_fit_to_a_nameplate_claims_no_agreement(tmp_path, browser):
    done = command("induction-1.1kw", "-o", tmp_path / "fitted.yaml")
    first = warnings_of(browser, tmp_path / "fitted.html", done.stdout)[0]
    assert first.startswith("Nothing was measured")
    assert "twin's current" not in done.stdout + "".join(browser.texts("section"))
    assert browser.texts("figcaption") == ["The 95 % intervals"]
