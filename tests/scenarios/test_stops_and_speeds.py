"""A stop, a start and a change of speed: what the truth makes of them, and who passes."""

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.errors import InputError
from rotortwin.scenarios.compatible import compatible_scenarios
from rotortwin.scenarios.machines import builtin_machines, load_machine
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.timers import control_of
from rotortwin.scenarios.validation import check_passable
from rotortwin.scoring.reasons import Code
from rotortwin.scoring.rules import failures
from tests.hil.runs import write
from tests.scoring.given_verdicts import saying, score_board

MOTORS = ["induction-1.1kw", "dc-motor", "drive-2.2kw", "pmsm-2.2kw"]


def scenario_of(folder, machine, *entries, seconds=16):
    timeline = "".join(f"  - {{{entry}}}\n" for entry in entries)
    text = f"machine: {machine}\nduration: {seconds} s\ntimeline:\n{timeline}"
    return load_scenario(write(folder, text + "expect: {within: 1 s, identify: kind}\n"))


def played(scenario):
    player = Player(scenario, 1)
    signals = np.vstack([block for block, _ in player.blocks(scenario.steps)])
    return signals, player


def broken_rules(scenario, truth, *said):
    scorer = score_board(truth, saying((0, "healthy"), *said), scenario.duration, scenario.expect)
    return {reason.code for reason in failures(scorer, scenario.steps, finished=True)}


@pytest.mark.parametrize("machine", MOTORS)
@pytest.mark.parametrize("off", ["false", "off", "0"])
def test_any_motor_stops_and_starts_and_is_healthy_throughout(tmp_path, machine, off):
    entries = f"at: 1 s, running: {off}", "at: 5 s, running: true"
    scenario = scenario_of(tmp_path, machine, *entries, seconds=9)
    signals, player = played(scenario)
    names = [channel.name for channel in scenario.machine.channels]
    shares = signals / [channel.rated for channel in scenario.machine.channels]
    speed, truth = shares[:, names.index("speed")], player.truth
    assert np.abs(shares[45_000:50_000, 0]).max() < 0.02 and abs(speed[49_999]) < 0.01
    assert speed[-1] == approx(speed[0], abs=0.02) and speed[0] > 0.9
    assert not truth.episodes and not player.twin.take_events()
    assert [truth.motion_before(t)[1] for t in (1.02, 4.9, 8.9)] == [
        *("changing speed", "stopped", "running")
    ]
    spans = [(span.start, span.power, span.unscored) for span in truth.spans[:3]]
    assert spans == [(0, "on", None), (1, "off", None), (5, "on", "start-up")]
    assert speed[round(10_000 * truth.spans[3].start)] == approx(speed[-1], abs=0.02)


def test_the_inertia_and_the_load_alone_stop_a_motor_on_the_mains():
    motor = load_machine("induction-1.1kw")
    twin = motor.start(0, {"load": 0.5})
    twin.set("running", 0)
    speed = twin.advance(100)[:, 3]
    braking = 0.5 * motor.nameplate.torque + motor.friction * speed.mean()
    assert (speed[100] - speed[900]) / 0.08 == approx(braking / motor.inertia, rel=0.02)


def test_unknown_is_free_in_a_ramp_and_a_stop_but_an_alarm_is_not(tmp_path):
    entries = "at: 2 s, speed: 600 rpm", "at: 8 s, running: no", "at: 11 s, running: yes"
    scenario = scenario_of(tmp_path, "drive-2.2kw", *entries)
    truth = played(scenario)[1].truth
    assert truth.motions[:2] == [(2, "changing speed"), (approx(3.2, abs=0.06), "running")]
    abstaining = (2, "unknown"), (4.1, "healthy"), (8, "unknown"), (13, "healthy")
    assert not broken_rules(scenario, truth, *abstaining)
    assert Code.NO_ANSWER in broken_rules(scenario, truth, (2, "unknown"), (7, "healthy"))
    for start in (2.5, 9.5):
        alarm = (start, "open_phase/a"), (start + 0.3, "healthy")
        assert Code.FALSE_ALARMS in broken_rules(scenario, truth, *alarm)


def test_a_restart_gives_a_fault_its_time_anew_unless_that_had_run_out(tmp_path):
    label = "current_sensor/a"

    def rules(onset, named, *before):
        entries = "at: 4 s, running: false", "at: 8 s, running: true", "at: 0 s, speed: 50 %"
        fault = f"at: {onset} s, inject: {label}, severity: 20 %"
        scenario = scenario_of(tmp_path, "pmsm-2.2kw", *entries, fault, seconds=12)
        truth = played(scenario)[1].truth
        running = next(span.start for span in truth.spans if span.start > 8)
        return broken_rules(scenario, truth, *before, (4, "healthy"), (running + named, label))

    assert not rules(6, 0.8) and not rules(3.5, 0.8) and not rules(1, 0.8, (1.5, label))
    assert Code.IDENTIFIED_LATE in rules(6, 1.3) & rules(3.5, 1.3) & rules(1, 0.1)


def test_a_stop_hides_an_onset_so_there_is_a_control_run(tmp_path):
    fault = "at: 5..215 s, inject: open_phase/a"
    stop = "at: 3 s, running: false", "at: 220 s, running: true"
    assert not control_of(scenario_of(tmp_path, MOTORS[0], fault, seconds=230))
    assert control_of(scenario_of(tmp_path, MOTORS[0], fault, *stop, seconds=230))


@pytest.mark.parametrize(
    ("overload", "ramp", "broken"), [(200, 2, Code.NO_ANSWER), (125, 60, Code.NOT_JUDGED)]
)
def test_one_alarm_and_then_unknown_for_good_is_no_pass(tmp_path, overload, ramp, broken):
    own = builtin_machines()["pmsm-2.2kw"].read_text(encoding="utf-8")
    write(tmp_path, own.replace("ramp: 2 s", f"ramp: {ramp} s"), "m.yaml")
    fault = f"at: 3 s, inject: overload, severity: {overload} %"
    scenario = scenario_of(
        tmp_path, "m.yaml", "at: 0 s, speed: 50 %", fault, "at: 3.1 s, speed: 90 %"
    )
    truth = played(scenario)[1].truth
    assert broken in broken_rules(scenario, truth, (3, "overload"), (3.1, "unknown"))


def test_the_order_of_settings_at_one_time_does_not_matter(tmp_path):
    def spans(*entries):
        first = "at: 0 s, speed: 200 %, load: 10 %, running: false"
        truth = played(scenario_of(tmp_path, "drive-2.2kw", first, *entries, seconds=4))[1].truth
        return [(span.start, span.unscored) for span in truth.spans]

    start, change = "at: 1 s, running: true", "at: 1 s, load: 100 %, speed: 50 %"
    check_passable(
        scenario_of(tmp_path, "drive-2.2kw", "at: 0 s, load: 10 %, speed: 200 %", change)
    )
    assert spans(start, change) == spans(change, start) and len(spans(start, change)) == 3


def test_a_start_stays_unscored_while_a_later_load_draws_it_out(tmp_path):
    own = builtin_machines()["induction-1.1kw"].read_text(encoding="utf-8")
    write(tmp_path, own.replace("0.01 kg", "0.15 kg"), "m.yaml")
    entries = "at: 0 s, running: 0, load: 0", "at: 1 s, running: 1", "at: 1.1 s, load: 115 %"
    signals, player = played(scenario_of(tmp_path, "m.yaml", *entries, seconds=8))
    scored_from = round(10_000 * player.truth.spans[-1].start)
    assert np.abs(signals[scored_from:, 0]).max() < 1.3 * np.abs(signals[-2000:, 0]).max()


def test_simulated_samples_of_a_stop_have_no_label(tmp_path):
    entries = "at: 1 s, running: false", "at: 2 s, inject: open_phase/a"
    labels = api.simulate(scenario_of(tmp_path, MOTORS[0], *entries, seconds=3), seed=1).labels
    assert set(labels[:10_000]) == {"healthy"} and set(labels[10_000:]) == {""}


def test_a_speed_in_hertz_is_refused_as_ambiguous(tmp_path):
    with pytest.raises(InputError, match="shaft's or the drive's"):
        scenario_of(tmp_path, "drive-2.2kw", "at: 0 s, speed: 20 Hz")


def test_a_fault_that_was_named_stays_so_through_a_ramp_of_unknown(tmp_path):
    entries = "at: 1 s, inject: current_sensor/a, severity: 20 %, for: 6 s", "at: 3 s, speed: 30 %"
    scenario = scenario_of(tmp_path, "pmsm-2.2kw", *entries)
    truth, label = played(scenario)[1].truth, "current_sensor/a"
    through_the_ramp = (3, "unknown"), (5, label), (7, "healthy")
    assert not broken_rules(scenario, truth, (1.2, label), *through_the_ramp)
    assert Code.IDENTIFIED_LATE in broken_rules(scenario, truth, *through_the_ramp)


def test_a_fault_that_no_running_motor_shows_is_refused(tmp_path):
    entries = "at: 2 s, running: false", "at: 4 s, inject: open_phase/a, for: 5 s"
    with pytest.raises(InputError, match="never on for longer than 'settle' while"):
        check_passable(scenario_of(tmp_path, "induction-1.1kw", *entries))


def test_a_motor_that_begins_stopped_stands_until_it_is_started(tmp_path):
    entries = "at: 0 s, running: false, speed: 50 %", "at: 1 s, running: true"
    speed = api.simulate(scenario_of(tmp_path, "drive-2.2kw", *entries, seconds=4), seed=1)["speed"]
    assert np.abs(speed[:10_000]).max() < 0.5 and speed[-1] == approx(76.7, abs=0.5)


def test_a_campaigns_faults_wait_for_the_ramp_of_its_step(tmp_path):
    text = """
        machine: drive-2.2kw
        commission: 2 s
        settings: {speed: 30..50 %, load: 50 %}
        steps: {speed: 60..100 %}
        faults: [{inject: open_switch/a_high..c_low, runs: 3}]
    """
    campaign = read_campaign(write(tmp_path, text))
    trial = campaign.fault_trial(campaign.studies[0].subject, None, "", 0)
    assert trial.scenario.entries[-1].at.low == approx(2 + 0.7 * 2 + campaign.lead[0])
    at_once = read_campaign(write(tmp_path, text.replace("commission: 2 s", "commission: 0 s")))
    trial = at_once.fault_trial(at_once.studies[0].subject, None, "", 0)
    assert Player(trial.scenario, 1).settings["speed"] >= 0.6


def test_a_served_machine_is_offered_the_scenarios_of_its_own_supply():
    mains, drive = (set(compatible_scenarios(load_machine(name))) for name in MOTORS[::2])
    assert "power-tour" in mains - drive and "drive-tour" in drive - mains
