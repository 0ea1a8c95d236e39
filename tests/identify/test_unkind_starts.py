"""On starts from a model that shares no code with the twin, the intervals hold the truth."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from benchmarks.independent_start_motors import ELEVEN_KW
from benchmarks.independent_starts import draw
from rotortwin.errors import InputError
from rotortwin.identify.comparison import compare, fitted_motor, in_words
from rotortwin.identify.fit import identify
from rotortwin.identify.unknowns import Known
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.recording_file import read_recording
from tests.identify.motors import CURRENTS, WARM

STIFF = replace(WARM, voltage=400.0, supply_impedance=0.0)
MAIN = (
    "stator_resistance",
    "rotor_resistance",
    "total_leakage",
    "magnetizing_inductance",
    "inertia",
)


def recorded(folder, *effects, **sizes):
    """Return the motor by its nameplate, its recording, the currents alone, and the truth."""
    start = draw(3, effects, ELEVEN_KW, **sizes)
    machine, path = start.write(folder)
    both, currents = read_recording(path), read_recording(path, channels=CURRENTS)
    return load_machine(machine), both, currents, start.truth


def missed(fit, truth):
    ends = {name: estimate.interval for name, estimate in fit.estimates.items()}
    return [name for name, (low, high) in ends.items() if not low <= truth[name] <= high]


def pinned(fit):
    return {name for name, estimate in fit.estimates.items() if estimate.verdict == "pinned down"}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("clean"))


@pytest.mark.parametrize("effect", ["leakage_saturation", "double_cage", "skew"])
def test_no_interval_misses_with_voltages_or_without(tmp_path, effect):
    guess, both, currents, truth = recorded(tmp_path, effect)
    fit = identify(guess, both, WARM)
    assert missed(fit, truth) == []
    for name in MAIN:
        assert fit.estimates[name].value == approx(truth[name], rel=0.05), name
    comparison = compare(fitted_motor(guess, fit), fit)
    assert comparison.settled_error < 0.02
    if effect == "leakage_saturation":  # which the twin lacks, so it has less torque
        times = re.search(r"up in (\S+) s, and the motor in (\S+) s", in_words(comparison, fit))
        assert float(times[1]) > float(times[2])
    assert missed(identify(guess, currents, WARM), truth) == []


def test_a_start_that_dips_by_a_third_is_fitted_and_currents_alone_admit_what_they_hide(tmp_path):
    guess, both, currents, truth = recorded(tmp_path, "weak_supply", dip=0.34)
    fit = identify(guess, both, WARM)
    assert missed(fit, truth) == []
    assert {"stator_resistance", "total_leakage", "inertia"} <= pinned(fit)
    # A recording that ends before the current is steady shows the same dip.
    cut = round((0.2 + fit.measured.start.run_up + 0.2) * both.rate)
    short = identify(guess, replace(both, samples=both.samples[:cut]), WARM)
    assert short.measured.steady is None
    dips = [re.search(r"voltage is (\d+)% lower", " ".join(f.notes))[1] for f in (fit, short)]
    assert int(dips[1]) == approx(int(dips[0]), abs=2)

    fit = identify(guess, currents, WARM)
    assert missed(fit, truth) == []
    assert not pinned(fit) & {"stator_resistance", "total_leakage"}
    assert "--supply-impedance" in " ".join(fit.warnings)
    leakages = [each.circuit.stator_leakage + each.circuit.rotor_leakage for each in fit.others]
    assert max(leakages) / min(leakages) > 1.1


def test_skew_on_a_weak_supply_does_not_go_into_a_large_motors_resistance(tmp_path):
    start = draw(7026, ["weak_supply", "skew"])  # 160 kW
    machine, path = start.write(tmp_path)
    fit = identify(load_machine(machine), read_recording(path), WARM)
    assert missed(fit, start.truth) == []
    assert fit.best.circuit.stator_resistance == approx(start.truth["stator_resistance"], rel=0.02)


def test_a_large_motor_with_no_load_is_fitted_though_its_speed_swings(tmp_path):
    start = draw(7038)  # 110 kW
    machine, path = start.write(tmp_path)
    fit = identify(load_machine(machine), read_recording(path, channels=CURRENTS), WARM)
    assert missed(fit, start.truth) == []
    assert fit.best.inertia == approx(start.truth["inertia"], rel=0.03)


def test_a_clean_start_of_currents_on_a_supply_known_to_be_stiff_is_pinned_down(clean):
    guess, _, currents, truth = clean
    fit = identify(guess, currents, STIFF)
    assert missed(fit, truth) == []
    assert set(MAIN) <= pinned(fit)


def test_a_cold_motor_gets_the_resistances_of_a_warm_one(clean):
    guess, both, _, truth = clean
    fit = identify(guess, both, Known(temperature=20.0))
    # IEC 60034-1: copper's resistance goes with 235 °C plus its temperature, aluminium's with 225.
    copper, aluminium = (235 + 95) / (235 + 20), (225 + 95) / (225 + 20)
    circuit = fit.best.circuit
    assert circuit.stator_resistance == approx(copper * truth["stator_resistance"], rel=0.03)
    assert circuit.rotor_resistance == approx(aluminium * truth["rotor_resistance"], rel=0.03)
    assert all(fit.estimates[name].uncertainty <= 0.05 for name in MAIN)
    assert compare(fitted_motor(guess, fit), fit).error < 0.04


def test_a_misfit_lowers_the_verdicts_and_widens_the_intervals(clean):
    guess, _, currents, truth = clean
    # A neighbour's start, which currents alone cannot show: the voltage is 6 % lower for a while.
    times = np.arange(len(currents.samples)) / currents.rate
    onset = times[np.argmax(np.abs(currents.samples).max(axis=1) > guess.nameplate.current)]
    sag = 1 - 0.06 * (np.abs(times - onset - 0.15) < 0.04)
    sagged = replace(currents, samples=currents.samples * sag[:, None])
    fit = identify(guess, sagged, STIFF)
    assert "The verdicts are lowered, and the intervals widened" in fit.warnings[0]
    assert pinned(fit) == set()
    assert not set(missed(fit, truth)) & set(MAIN)


def test_a_value_at_the_bound_of_its_search_lowers_the_verdicts(clean):
    guess, both, _, truth = clean
    far_off = replace(guess.circuit, stator_resistance=truth["stator_resistance"] / math.e**2.02)
    fit = identify(type(guess)(guess.nameplate, far_off), both, WARM)
    assert "the search ended at its bound for stator_resistance" in " ".join(fit.warnings)
    assert pinned(fit) == set()


def test_a_stated_supply_is_refused_where_the_voltages_show_it(clean):
    guess, both, *_ = clean
    with pytest.raises(InputError, match="--supply-impedance is for a start of currents alone"):
        identify(guess, both, Known(supply_impedance=0.02))
