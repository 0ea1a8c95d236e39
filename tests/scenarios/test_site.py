"""The plant as a scenario plays it: its bands, its days, and what outranks it."""

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from rotortwin.errors import InputError
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.site import PLANT
from rotortwin.scenarios.validation import check_passable
from rotortwin.twin.dc.parameters import BRUSH_SHARE
from tests.cli.command import rotortwin
from tests.hil.runs import write

DC, MOTOR = "machine: dc-motor\n", "machine: induction-1.1kw\n"
PLATE = """
kind: induction
nameplate: {power: 4 kW, voltage: 400 V, current: 7.9 A, speed: 1460 rpm, frequency: 50 Hz,
            power_factor: 0.82}
"""


@pytest.fixture
def load(tmp_path):
    return lambda text: api.load_scenario(write(tmp_path, text))


def course(scenario, seed, name):
    """Return a site setting at every tenth of a second."""
    player, values = Player(scenario, seed), []
    for end in range(100, scenario.steps + 1, 100):
        list(player.blocks(end))
        values.append(player.settings[name])
    return np.array(values)


def test_by_default_each_seed_is_another_day_within_the_bands(load):
    scenario = load(MOTOR + "duration: 1 s")
    players = [Player(scenario, seed) for seed in range(60)]
    for player in players:
        player.start_vibration()
        player.advance(1)
    days = [player.settings for player in players]
    for name in PLANT.bands.keys() - {"dips", "sensor_drift"}:
        band, values = PLANT.bands[name], [day[name] for day in days]
        width = band.high - band.low
        assert band.low <= min(values) < band.low + 0.15 * width, name
        assert band.high - 0.15 * width < max(values) <= band.high, name


def test_a_new_day_follows_only_the_last_commissioning_and_the_temperature_never_steps_else(load):
    timeline = "timeline: [{at: 0 s, commission: 1 s}, {at: 2 s, commission: 1 s}]"
    scenario = load(f"{DC}duration: 8 s\n{timeline}")
    steps = np.abs([np.diff(course(scenario, seed, "temperature")) for seed in range(8)])
    assert steps[:, 29].mean() > 10 and np.delete(steps, 29, axis=1).max() < 0.1
    unscored = [(span.start, span.unscored) for span in truth_of_seed(scenario, 0).spans]
    assert unscored[-2:] == [(3, "new day"), (4, None)]


def test_a_fault_that_begins_in_the_new_day_is_scored_from_its_onset(load):
    timeline = "[{at: 0 s, commission: 1 s}, {at: 1.2 s, inject: overload, severity: 150 %}]"
    spans = truth_of_seed(load(f"{DC}duration: 5 s\ntimeline: {timeline}"), 0).spans
    assert [(span.start, span.unscored) for span in spans[1:]] == [(1, "new day"), (1.2, None)]


def test_a_dip_takes_up_to_a_tenth_of_the_voltage_for_300_ms_about_once_a_minute(load):
    scenario = load(DC + "duration: 600 s\nsite: {like: lab, dips: 4..10 %}")
    voltage = api.simulate(scenario, seed=1)["voltage"].reshape(6000, -1).mean(axis=1)
    voltage /= np.median(voltage)
    starts = np.flatnonzero(np.diff((voltage < 0.98).astype(int)) == 1)
    assert 4 <= len(starts) <= 20 and 0.899 < voltage.min() < 0.93
    for start in starts:
        lost = 1 - voltage[start - 1 : start + 6]
        assert lost.sum() / lost.max() == approx(3, abs=0.2)


def test_a_sensor_drifts_by_a_tenth_of_its_tolerance_from_one_day_to_the_next(load):
    text = DC + "duration: 2 s\ntimeline: [{at: 0 s, commission: 1 s}]\nsite: "
    drifting, steady = load(text + "{like: lab, sensor_drift: 10 %}"), load(text + "lab")
    channel = next(each for each in steady.machine.channels if each.name == "voltage")
    errors = [
        api.simulate(drifting, seed=seed)["voltage"] - api.simulate(steady, seed=seed)["voltage"]
        for seed in range(30)
    ]
    changes = np.diff(np.reshape(errors, (30, 2, -1)).mean(axis=2))
    most = 2 * 0.1 * (channel.flaws.gain + channel.flaws.offset) * channel.rated
    assert 0.3 * most < np.abs(changes).max() < 1.1 * most


def test_a_warm_dc_motor_loses_more_speed_to_its_load(load):
    def speed(celsius):
        text = f"{DC}duration: 1 s\nsite: lab\ntimeline: [{{at: 0 s, temperature: {celsius} °C}}]"
        signals = api.simulate(load(text), seed=1)
        return signals["speed"].mean(), signals["current"].mean()

    armature = api.load_machine("dc-motor").armature
    winding = (1 - BRUSH_SHARE) * armature.R
    (cold, current), (warm, _) = speed(20), speed(95)
    assert (cold - warm) * armature.K / current == approx(winding * 75 / 330, rel=0.05)


@pytest.mark.parametrize("machine", [MOTOR, DC, "machine: amb-compressor\n"])
def test_the_samples_do_not_depend_on_the_size_of_the_blocks(load, machine):
    scenario = load(machine + "duration: 1.5 s\ntimeline: [{at: 0 s, commission: 0.55 s}]")
    runs = []
    for block in (7, 1000):
        player, blocks = Player(scenario, 3), []
        while player.step < scenario.steps:
            blocks.append(player.advance(min(block, scenario.steps - player.step))[0])
        runs.append(np.vstack(blocks))
    assert np.array_equal(*runs)


def test_an_entry_pins_a_setting_and_the_others_move_as_before(load):
    free = load(MOTOR + "duration: 2 s")
    pinned = load(MOTOR + "duration: 2 s\ntimeline: [{at: 1 s, voltage: 384 V}]")
    assert course(pinned, 1, "voltage")[10:] == approx(0.96)
    assert np.ptp(course(free, 1, "voltage")) > 0
    assert np.array_equal(course(free, 1, "frequency"), course(pinned, 1, "frequency"))


def test_what_a_machine_file_states_outranks_the_site(load, tmp_path):
    write(tmp_path, PLATE + "imperfections: {supply_unbalance: 0.5 %}", "motor.yaml")
    scenario = load("machine: motor.yaml\nduration: 1 s")
    assert scenario.own_site.bands.keys() == PLANT.bands.keys() - {"supply_unbalance"}
    assert scenario.own_site.title() == "plant (steady supply_unbalance)"
    assert any("not the whole plant" in note for note in check_passable(scenario))


def test_a_supply_fault_is_measured_from_rated_and_one_inside_a_band_narrows_it(load):
    timeline = "timeline: [{at: 1 s, inject: undervoltage, severity: 3 %}]"
    scenario = load(f"{MOTOR}duration: 4 s\n{timeline}")
    assert scenario.own_site.shown_bands()["voltage"] == "98.5..105 %"
    assert any("narrowed" in note for note in check_passable(scenario))
    for seed in range(3):
        assert api.simulate(scenario, seed=seed)["va"][-10_000:].std() == approx(
            0.97 * 231, rel=0.01
        )


@pytest.mark.parametrize(
    "text, cause",
    [
        ("site: plnt", "Did you mean 'plant'?"),
        ("site: {voltage: 95..105}", "no unit"),
        ("site: {temprature: 20..60 °C}", "Did you mean 'temperature'?"),
        ("site: {frequency: 80..120 %}", "outside"),
        (
            "timeline: [{at: 0 s, voltage: 90 %}, {at: 1 s, inject: undervoltage, severity: 8 %}]",
            "Make the fault larger",
        ),
    ],
)
def test_a_bad_site_names_its_line_and_cause(load, text, cause):
    with pytest.raises(InputError) as raised:
        load(f"{MOTOR}duration: 5 s\n{text}")
    assert "scenario.yaml:3" in str(raised.value) and cause in str(raised.value)


def test_the_command_line_chooses_the_site_and_says_when_a_model_is_out_of_its_depth(tmp_path):
    write(tmp_path, "machine: induction-4kw\nduration: 2 s")
    options = ("--board", "builtin:som", "--clock", "lockstep", "--out", "run")
    done = rotortwin(tmp_path, "run", "scenario.yaml", "--site", "lab", *options)
    result = api.rescore(tmp_path / "run")
    assert result.info.site.name == "lab"
    assert "'power' of 1100 W, and this one has 4000 W" in " ".join(result.notes)
    assert "outside the model's training" in " ".join(done.stdout.split())
