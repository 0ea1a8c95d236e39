"""What a campaign file may say of trips, and what a curve's points then show."""

from dataclasses import replace

import numpy as np
import pytest

from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.curve.findings import curve_figures, unmet
from rotortwin.campaign.trials import TrialResult
from rotortwin.errors import InputError
from rotortwin.scenarios.machines import builtin_machines
from rotortwin.twin.machine import Fault
from tests.campaign.on_paper import planned
from tests.twin.heat.heating import heated

MOTOR = "machine: induction-1.1kw\n"
NO_TRIP = TrialResult("", 0, "", False, "overload", None, None, 0, 0.0, 0.0, 0, 0, ())


def test_a_curve_with_no_keys_has_the_starting_current_from_cold_and_from_hot():
    (curve,) = planned(MOTOR + "trip_curve: {}").curves
    starting = round(curve.motor.facts()["starting_current"][0], 2)
    assert {("cold", starting), ("hot", starting), ("cold", 1.2), ("hot", 8)} <= set(curve.points)


def test_a_class_lies_at_multiples_of_the_set_current():
    keys = "{currents: 7.5 A, class: 10a, set_current: 3 A}"
    (curve,) = planned(f"{MOTOR}trip_curve: {keys}").curves
    limits = [(each.state, each.current, each.after, each.within) for each in curve.class_limits]
    assert limits == [("cold", 8.64, 2, 10), ("hot", 1.8, 0, 120)]
    assert {("cold", 8.64), ("hot", 1.8), ("cold", 3), ("hot", 3)} <= set(curve.points)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("trip_curve: {}", "'machine' is missing"),
        ("machine: dc-motor\ntrip_curve: {}", "three-phase motor"),
        ("machine: relay-test-set\ntrip_curve: {}", "Name the motor"),
        (MOTOR + "trip_curve: {currents: [100 %]}", "106"),
        (MOTOR + "trip_curve: {currents: 200..300 %}", "not a range"),
        (MOTOR + "trip_curve: {class: 15}", "no trip class"),
        (MOTOR + "trip_curve: {}\nsettings: {load: 50 %}", "no effect"),
        (MOTOR + "healthy: 1 min\nexpect: {protects: all}", "needs a 'trip_curve'"),
        (MOTOR + "trip_curve: {from: cold}\nexpect: {protects: all}", "timer"),
        (MOTOR + "trip_curve: {}\nexpect: {protects: 900..1000 %}", "no current in"),
        (MOTOR + "trip_curve: {longest_wait: 1 s}\nexpect: {protects: all}", "would test nothing"),
        (MOTOR + "trip_curve: {}\nexpect: {protects: false}", "Give 'all'"),
        (MOTOR + "faults: [{inject: locked_rotor, trip_after: 2 s}]", "give 'trip_within'"),
        (MOTOR + "settings: {temperature: 60 °C}\nfaults: [{inject: locked_rotor}]", "the losses"),
    ],
)
def test_a_file_that_could_mislead_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        planned(text)


@pytest.mark.parametrize(
    "margin, doubt, finding",
    [(0.1, 0, "protected"), (0.1, 0.2, "too_near"), (0.01, 0, "too_late"), (None, 0, "no_trip")],
)
def test_a_trip_must_leave_the_contactor_its_20_ms(margin, doubt, finding):
    (curve,) = planned(MOTOR + "trip_curve: {}\nexpect: {protects: all}").curves
    curve = replace(curve, points=(("hot", 6.0),))
    seconds = margin and curve.motor.thermal_limit(6.0, hot=True) - margin
    figures = curve_figures(curve, [replace(NO_TRIP, tripped_after=seconds, trip_doubt=doubt)])
    assert figures["points"][0]["finding"] == finding
    assert bool(list(unmet(figures))) == (finding != "protected")


@pytest.mark.parametrize("name", ["pmsm-2.2kw", "drive-2.2kw"])
def test_the_limit_of_a_motor_on_a_drive_holds_when_it_is_jammed(tmp_path, name):
    machine = builtin_machines()[name].read_text("utf-8").partition("thermal:")[0]
    (tmp_path / "motor.yaml").write_text(machine + "thermal: {time_constant: 30 s}", "utf-8")
    (tmp_path / "curve.yaml").write_text("machine: motor.yaml\ntrip_curve: {}", "utf-8")
    (curve,) = read_campaign(tmp_path / "curve.yaml").curves
    motor, squares = curve.motor, []
    twin = heated(motor, motor.thermal.hot, Fault("locked_rotor"))
    while (twin.temperatures < motor.thermal.limits).all():
        squares.append((twin.advance(100)[:, :3] ** 2).mean())
    current, seconds = np.sqrt(np.mean(squares)) / motor.nameplate.current, len(squares) / 10
    assert 0.6 * seconds < curve.limit("hot", current) < 1.05 * seconds
