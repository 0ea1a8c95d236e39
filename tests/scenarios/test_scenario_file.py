import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from rotortwin.files.units import parse
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.machines import builtin_machines
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.simulation import write_signals
from rotortwin.scenarios.validation import check_passable

HEAD = "machine: induction-1.1kw\nduration: 20 s\n"
BRIEF_FAULT = "inject: open_phase/a, for: 2 s"
EXAMPLE = f"""{HEAD}seed: 1
timeline:
  - {{at: 0 s, load: 100 %}}
  - {{at: 0 s, commission: 2 s}}
  - {{at: 5 s, inject: broken_bar, severity: 2, for: 4 s}}
  - {{at: 12..14 s, inject: winding_short/a, severity: 5 %, ramp: 1 s, for: 4 s}}
expect:
  identify: place
  within: 1.5 s
  accuracy: 95 %
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "s.yaml"
        path.write_bytes(text.encode(encoding))
        return load_scenario(path)

    return load


def timeline(*entries):
    return HEAD + "timeline:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries)


def spans(scenario, seed=0):
    return [(s.start, s.label, s.unscored) for s in truth_of_seed(scenario, seed).spans]


def test_a_timeline_yields_its_truth(load):
    scenario = load(EXAMPLE)
    short = truth_of_seed(scenario, 1).episodes[1]
    assert 12 <= short.onset <= 14
    assert (short.established, short.severity) == approx((short.onset + 1, 0.05))
    assert spans(scenario, 1) == [
        (0, "healthy", "commissioning"),
        (2, "healthy", "new day"),
        (3, "healthy", None),
        (5, "broken_bar", None),
        (9, "healthy", None),
        (short.onset, "winding_short/a", None),
        (approx(short.onset + 4), "healthy", None),
    ]
    assert (scenario.expect.within, scenario.expect.accuracy) == (1.5, 0.95)


def test_ranges_are_drawn_from_the_seed_over_their_whole_width(load):
    scenario = load(timeline("at: 500 ms..10 s, inject: voltage_sag/a..c, severity: 20..40 %"))
    drawn = [truth_of_seed(scenario, seed).episodes[0] for seed in range(40)]
    assert {episode.label[-1] for episode in drawn} == set("abc")
    assert 0.5 <= min(e.onset for e in drawn) < 1.5 and 9 < max(e.onset for e in drawn) <= 10
    assert 0.2 <= min(e.severity for e in drawn) < max(e.severity for e in drawn) <= 0.4
    assert spans(scenario, 7) == spans(scenario, 7)


def test_with_no_seed_each_run_draws_its_own(load):
    assert len({load(HEAD).choose_seed(None) for _ in range(5)}) == 5
    assert (load(EXAMPLE).choose_seed(None), load(EXAMPLE).choose_seed(0)) == (1, 0)


def test_what_ends_goes_before_what_begins_whatever_the_files_order(load):
    scenario = load(
        timeline(
            "at: 6 s, inject: broken_bar, severity: 2",
            "at: 2 s, inject: broken_bar, severity: 1, for: 4 s",
            "at: 0 s, commission: 2 s",
            "at: 9 s, clear: broken_bar",
        )
    )
    truth = truth_of_seed(scenario, 0)
    assert [(e.onset, e.end, e.masked) for e in truth.episodes] == [(2, 6, False), (6, 9, False)]
    assert truth.spans[2].changed == 2


def test_a_load_step_is_no_change_of_truth_and_may_be_a_torque(load):
    scenario = load(timeline("at: 0 s, load: 3.635 N m", "at: 1 s, load: 120 %") + "site: lab")
    assert spans(scenario) == [(0, "healthy", None)]
    player = Player(scenario, 0)
    before, steps = player.advance(2000)
    after, _ = player.advance(1000)
    assert steps == 1000
    rated = 1100 / (1445 * np.pi / 30)
    assert after[5000:, 4].mean() - before[:, 4].mean() == approx(0.7 * rated, rel=0.03)


def test_a_start_from_standstill_is_unscored_until_the_motor_runs(load):
    scenario = load(HEAD + "site: lab\nstart: standstill")
    (start, _, why), (running, *_) = spans(scenario)
    speed = Player(scenario, 0).advance(20_000)[0][:, 3]
    assert (start, why, len(speed)) == (0, "start-up", round(10_000 * running))
    assert (speed[0], speed[-1]) == approx((0, 151.3), abs=2)


def test_a_stalled_dc_motor_is_judged_again_once_its_current_has_settled(load):
    text = timeline("at: 0.5 s, inject: undervoltage, severity: 100 %, for: 1.5 s")
    player, currents = Player(load(text.replace("induction-1.1kw", "dc-motor")), 1), []
    while player.step < 4000:
        currents.extend(player.advance(4000 - player.step)[0][:, 0])
    *_, run_up, healthy = player.truth.spans
    rated, judged_from = np.mean(currents[:5000]), round(10_000 * healthy.start)
    assert (run_up.start, run_up.unscored, healthy.unscored) == (2, "start-up", None)
    assert max(currents[20_000:judged_from]) > 3 * rated
    assert np.mean(currents[judged_from : judged_from + 100]) < 1.25 * rated


def test_the_run_up_after_a_stall_is_not_judged_as_healthy(load, tmp_path):
    motor = builtin_machines()["induction-1.1kw"].read_text()
    (tmp_path / "heavy.yaml").write_text(motor.replace("0.01 kg", "0.1 kg"))
    text = timeline("at: 0.5 s, inject: overload, severity: 500 %, for: 1.5 s")
    scenario = load(text.replace("induction-1.1kw", "heavy.yaml") + "expect: {settle: 0.3 s}")

    def play(block):
        player, current = Player(scenario, 0), []
        while player.step < 5000:
            current.append(player.advance(min(block, 5000 - player.step))[0][:, 0])
        return player.truth, np.concatenate(current).reshape(-1, 200).std(axis=1)

    truth, rms_of_cycles = play(5000)
    *_, run_up, healthy = truth.spans
    assert (run_up.start, run_up.unscored, healthy.unscored) == (2, "start-up", None)
    assert rms_of_cycles[round(50 * 3.0)] > 4 * 2.5
    assert rms_of_cycles[round(50 * (healthy.steady + 0.3)) :].max() < 1.2 * 2.5
    assert play(7)[0].spans[-1].start == healthy.start


@pytest.mark.parametrize(
    "text, line, cause",
    [
        (timeline("at: 1 s, inject: broken_bars"), 4, "Did you mean 'broken_bar'?"),
        (timeline("at: 1 s, load: 50 %", "at: 5, load: 60 %"), 5, "5 has no unit"),
        (timeline("at: 1 s, inject: winding_short/a, severity: 5"), 4, "5 has no unit"),
        (timeline("at: 1 s, inject: winding_short, severity: 5 %"), 4, "places a, b, c"),
        (timeline("at: 1 s, inject: winding_short/a"), 4, "needs a 'severity'"),
        (timeline("at: 1 s, inject: open_phase/a, severity: 5 %"), 4, "takes no 'severity'"),
        (timeline("at: 1 s, inject: broken_bar, severity: 1.5"), 4, "a whole number"),
        (timeline("at: 1 s, inject: broken_bar, severity: 0"), 4, "severity"),
        (timeline("at: 1 s, inject: overload, severity: 110 %"), 4, "110 %"),
        (timeline("at: 1 s, load: 150 %"), 4, "overload"),
        (timeline("at: 1 s, load: 5 A"), 4, "wrong unit"),
        (timeline("at: 1 s, lod: 50 %"), 4, "Did you mean 'load'?"),
        (timeline("at: 1 s, load: 50 %, for: 2 s"), 4, "unknown key 'for'"),
        (timeline("load: 50 %"), 4, "'at' is missing"),
        (timeline("at: 1 s"), 4, "does nothing"),
        (timeline("at: 5..3 s, load: 50 %"), 4, "low..high"),
        (timeline("at: 19..21 s, inject: open_phase/a"), 4, "not before the end"),
        (timeline("at: 18 s, inject: open_phase/a, for: 3 s"), 4, "past the end"),
        (timeline("at: 1 s, inject: overload, severity: 150 %, ramp: 3 s, for: 2 s"), 4, "inside"),
        (timeline("at: 0 s, commission: 2 s", "at: 1.9..9 s, inject: open_phase/a"), 5, "during"),
        (timeline("at: 1 s, inject: open_phase/a", "at: 9 s, commission: 2 s"), 5, "learn it"),
        (timeline("at: 1 s, inject: open_phase/a", "at: 9 s, inject: open_phase/a"), 5, "still"),
        (timeline("at: 6 s, commission: 1 s", f"at: 2..15 s, {BRIEF_FAULT}"), 5, "during"),
        (timeline(f"at: 2..15 s, {BRIEF_FAULT}", f"at: 6..7 s, {BRIEF_FAULT}"), 5, "still"),
        (timeline("at: 1 s, clear: open_phase/a"), 4, "not on"),
        (timeline("at: 1 s, at: 2 s, load: 5 %"), 4, "repeated"),
        (HEAD + "expect:\n  acuracy: 95 %", 4, "Did you mean 'accuracy'?"),
        (HEAD + "expect:\n  accuracy: 0.95", 4, "no unit"),
        (HEAD + "expect:\n  accuracy: 120 %", 4, "accuracy"),
        (HEAD + "expect:\n  identify: exactly", 4, "'fault', 'kind' or 'place'"),
        (HEAD + "timing: {max_stall: 0 s}", 3, "max_stall"),
        (HEAD + "format: 2", 3, "reads format 1"),
        (HEAD + "timeline: [\n", 4, "not valid YAML"),
        (HEAD + "seed: yes", 3, "whole number"),
        ("machine: induction-1.1\nduration: 1 s", 1, "Did you mean 'induction-1.1kw'?"),
        ("machine: induction-1.1kw", 1, "'duration' is missing"),
        ("", 1, "expected keys and values"),
    ],
)
def test_a_bad_scenario_names_its_file_line_and_cause(load, text, line, cause):
    with pytest.raises(InputError) as raised:
        check_passable(load(text))
    assert f"s.yaml:{line}: " in str(raised.value)
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    "entry, cause",
    [
        ("at: 5 s, inject: open_phase/a, for: 1..3 s", "open_phase/a at 5 s ends before"),
        ("at: 5..19.5 s, inject: open_phase/a", "open_phase/a at 19.5 s ends before"),
        ("at: 0 s, commission: 20 s", "nothing would be judged"),
    ],
)
def test_a_scenario_that_no_board_could_pass_is_refused(load, entry, cause):
    with pytest.raises(InputError, match=cause):
        check_passable(load(timeline(entry)))


def test_with_no_control_run_a_scenario_that_a_bad_board_could_pass_gets_a_note(load):
    at_once, off = timeline("at: 0 s, inject: open_phase/a"), "expect: {control: false}"
    assert check_passable(load(at_once)) == []
    timer, always = check_passable(load(at_once + off))
    assert "timer" in timer and "always alarms" in always


def test_a_file_from_a_windows_editor_reads_the_same(load):
    assert spans(load(EXAMPLE.replace("\n", "\r\n"), "utf-8-sig")) == spans(load(EXAMPLE))


@pytest.mark.parametrize(
    "text, unit, value",
    [
        ("1.1kW", "W", 1100),
        ("0.75 hp", "W", 559.27),
        ("1445 rpm", "rad/s", 151.32),
        ("1445 1/min", "rad/s", 151.32),
        ("1445 min⁻¹", "rad/s", 151.32),
        ("130 Hz", "rad/s", 816.81),
        ("5 µm", "m", 5e-6),
        ("4 Nm", "N m", 4),
        ("0.01 kgm²", "kg m^2", 0.01),
        ("5\N{NO-BREAK SPACE}%", "%", 0.05),
        ("2 min", "s", 120),
        (0, "s", 0),
    ],
)
def test_units_as_people_write_them(text, unit, value):
    assert parse(text, unit) == approx(value, rel=1e-4)


@pytest.mark.parametrize("text", ["1,500 s", "1 50 s", "2*3 s", "5 s**9**9", "nan s", "1e999 s"])
def test_a_number_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError):
        parse(text, "s")


def test_a_simulated_start_up_is_not_replayed_as_healthy(load, tmp_path):
    simulated = load(HEAD.replace("20 s", "2 s") + "start: standstill")
    write_signals(simulated, 3, tmp_path / "run.csv", lambda *_: None)
    running = spans(simulated)[1]
    assert spans(load("recording: {file: run.csv}")) == [(0, "", "unlabelled"), running]


def test_simulated_signals_replay_with_the_same_truth_and_values(load, tmp_path):
    text = timeline(
        "at: 0.2 s, inject: broken_bar, severity: 1, for: 0.5 s",
        "at: 0.4 s, inject: open_phase/b",
    ).replace("20 s", "1 s")
    simulated = load(text)
    write_signals(simulated, 3, tmp_path / "run.csv", lambda *_: None)
    replayed = load("recording: {file: run.csv}")
    assert spans(replayed) == spans(simulated)
    assert [e.masked for e in truth_of_seed(replayed, 0).episodes] == [False, True]
    original, _ = Player(simulated, 3).advance(200)
    assert Player(replayed, 9).advance(200)[0] == approx(original, rel=1e-6)


@pytest.mark.parametrize(
    "truth, line, cause",
    [
        ("- {from: 0 s, to: 3 s, label: healthy}", 3, "past the end of the recording, 2 s"),
        ("- {from: 1 s, to: 1 s, label: healthy}", 3, "after 'from'"),
        ("- {from: 0 s, to: 1 s, label: no good}", 3, "no known kind of fault"),
        ("- {from: 0 s, to: 1 s, label: fault}\n- {from: 0 s, to: 2 s, label: b}", 4, "overlaps"),
        ("", 2, "'truth' is empty"),
    ],
)
def test_a_recordings_bad_truth_names_its_line(load, tmp_path, truth, line, cause):
    np.savetxt(tmp_path / "r.csv", np.arange(2000))
    with pytest.raises(InputError, match=f"s.yaml:{line}: .*{cause}"):
        load(f"recording: {{file: r.csv, rate: 1 kHz, channels: [ia]}}\ntruth:\n{truth}")
