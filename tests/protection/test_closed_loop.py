"""A board's trip reaches each kind of machine, by every route, and the run folder keeps it."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from rotortwin import api
from rotortwin.boards.attach import plan_board
from rotortwin.hil.observe import Event
from rotortwin.store.stored_run import StoredRun
from tests.boards.plain_runs import run_plain
from tests.boards.sketches import Sketch
from tests.hil.page_board import Honest, listening
from tests.hil.runs import run_against, write
from tests.protection.relays import ByTheClock, Relay

JAM = """
machine: induction-1.1kw
duration: 6 s
timeline:
  - {at: 1 s, inject: locked_rotor, for: 2 s, trip_after: 0.2 s, trip_within: 1.5 s}
expect: {control: false}
"""
START = """
machine: induction-1.1kw
duration: 4 s
timeline:
  - {at: 0 s, running: 0}
  - {at: 1 s, running: 1}
"""
OVERLOAD = """
machine: induction-1.1kw
duration: 9 s
site: lab
timeline:
  - {at: 1 s, inject: overload, severity: 180 %, for: 2 s}
expect: {control: false}
"""


def current(board, start, end):
    rows = np.array(board.taken[round(start * board.rate) : round(end * board.rate)])
    return float(np.sqrt(np.mean(rows**2)))


def board_file(folder, url, keys):
    return write(folder, f"port: {url}\n{keys}\n", "board.yaml")


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_the_current_stops_within_the_delay_half_a_cycle_and_five_milliseconds(tmp_path, clock):
    board, events = Relay(rate=5000, window=500, period=500, limit=6), []
    text = JAM.replace("6 s", "3 s")
    result = run_against(tmp_path, board, text, clock=clock, observers=[events.append])
    assert result.outcome == "pass", result.reasons
    (arrival, *_) = (e.time for e in events if isinstance(e, Event) and e.detail == "stopped")
    last = np.flatnonzero(np.abs(board.taken).max(axis=1) > 0.5)[-1] / board.rate
    delay = api.load_machine("induction-1.1kw").contactor_delay
    assert delay < last - arrival < delay + 0.01 + 0.005
    assert result.score.trips[0].time <= arrival


@pytest.mark.parametrize(("says", "notes"), [("overload", 1), ("healthy", 0)])
def test_an_alarm_on_the_inrush_is_not_scored_but_is_told(tmp_path, says, notes):
    result = run_against(tmp_path, ByTheClock(plan=((1.1, says), (1.3, "healthy"))), START)
    assert result.outcome == "pass", result.reasons
    assert sum("healthy machine ran up: 1." in note for note in result.notes) == notes


def test_a_motor_restarts_with_its_inrush_after_a_reclose(tmp_path):
    board = Relay(limit=6, off_time=2.5)
    result = run_against(tmp_path, board, JAM)
    facts = {name: value for name, (value, _) in result.info.machine.facts.items()}
    closed = result.score.trips[0].time + 2.5 + api.load_machine("induction-1.1kw").contactor_delay
    assert result.outcome == "pass", result.reasons
    assert current(board, 2, closed) < 0.1
    inrush = facts["starting_current"] * facts["current"]
    assert current(board, closed + 0.01, closed + 0.05) == approx(inrush, rel=0.15)
    assert current(board, 5.5, 6) == approx(facts["current"], rel=0.1)


@pytest.mark.parametrize("machine", ["drive-2.2kw", "pmsm-2.2kw", "dc-motor", "amb-compressor"])
def test_any_machine_runs_down_when_tripped_and_is_scored_again_once_it_is_back(tmp_path, machine):
    fault = "unbalance" if "amb" in machine else "overload"
    kind = api.load_machine(machine).fault_kind(fault)
    severity = "130 %" if fault == "overload" else f"{2 * kind.severity.healthy[1]} kg m"
    entry = f"{{at: 1 s, inject: {fault}, severity: {severity}, for: 1 s, trip_within: 1 s}}"
    text = f"machine: {machine}\nduration: 12 s\ntimeline: [{entry}]\nexpect: {{control: false}}"
    plan = (1.5, "trip"), (3, "reclose")
    board = ByTheClock(plan=plan, channels=("speed",), full_scale=2000.0)
    result = run_against(tmp_path, board, text)
    speed = np.ravel(board.taken)
    assert result.outcome == "pass", result.reasons
    assert speed[2990] < 0.96 * speed[990] and speed[-1] == approx(speed[990], rel=0.03)
    assert result.score.false_alarms.healthy_time > 3


def test_a_trip_on_the_inrush_is_a_nuisance_trip(tmp_path):
    result = run_against(tmp_path, Relay(limit=6, delay=0.1), START)
    assert [reason.code for reason in result.reasons] == ["nuisance_trip"]
    assert "during a start" in result.reasons[0]
    assert run_against(tmp_path, Relay(limit=6, delay=1.0), START).outcome == "pass"


def test_a_start_against_a_locked_rotor_must_be_tripped_from_the_start(tmp_path):
    text = START + "  - {at: 0.5 s, inject: locked_rotor, trip_within: 2 s}\n"
    result = run_against(tmp_path, Relay(limit=6, delay=1.0), text)
    assert result.outcome == "pass" and result.score.trips[0].seconds == approx(1.0)
    assert result.hottest.at_start == approx(40) and result.hottest.time == approx(2.0, abs=0.15)


def test_a_locked_rotor_at_a_start_can_be_named_too(tmp_path):
    text = START.replace("4 s", "8 s") + "  - {at: 0.5 s, inject: locked_rotor}\n"
    board = ByTheClock(labels=("healthy", "locked_rotor"), plan=[(2, "locked_rotor")])
    assert run_against(tmp_path, board, text).outcome == "pass"


def test_the_result_tells_a_motor_that_was_saved_from_one_that_burnt(tmp_path):
    text = JAM.replace("6 s", "40 s").replace("for: 2 s, ", "").replace("1.5 s", "35 s")
    quick, slow = (run_against(tmp_path, Relay(limit=6, delay=delay), text) for delay in (1, 30))
    assert quick.hottest.temperature < quick.hottest.limit == 155 < slow.hottest.temperature
    assert not any("insulation" in note for note in quick.notes)
    assert any("over the 155 °C of its insulation class F" in note for note in slow.notes)


def test_one_seed_gives_the_same_samples_and_trips_and_rescore_agrees(tmp_path):
    for name in "ab":
        with listening(Relay(limit=6, off_time=0.7)) as url:
            result = api.run(
                write(tmp_path, JAM), url, clock="lockstep", seed=3, out=tmp_path / name
            )
    a, b = (tmp_path / name for name in "ab")
    assert (a / "samples.bin").read_bytes() == (b / "samples.bin").read_bytes()
    kept = json.loads((a / "result.json").read_bytes())
    assert len(kept["trips"]) == 2 and kept["hottest_winding"]["insulation_class"] == "F"
    assert kept["trips"] == api.result_json(result)["trips"]
    assert api.result_json(api.rescore(b)) == json.loads((b / "result.json").read_bytes())


def test_a_label_trips_a_board_that_knows_only_the_messages_of_the_first_release(tmp_path):
    with listening(board := Honest()) as url:
        file = board_file(tmp_path, url, "trips: [overload, stall]")
        result = api.run(write(tmp_path, OVERLOAD), file, clock="lockstep", out=tmp_path / "run")
    (trip,) = result.score.trips
    assert (result.outcome, trip.label, trip.finding) == ("pass", "overload", "allowed")
    assert "The board's file lists stall, which it never says." in result.notes
    assert {kind for kind, _ in board.heard} == {1, 2, 3, 4, 5}
    stored = StoredRun(tmp_path / "run")
    assert np.abs(stored.samples(2000, 9000)).max() < 0.2
    assert stored.score().score.trips == (trip,) and result.hottest


def test_a_label_recloses_too_and_then_trips_on_the_inrush(tmp_path):
    with listening(Honest()) as url:
        file = board_file(tmp_path, url, "trips: [overload]\nrecloses: [healthy, open_phase]")
        result = api.run(write(tmp_path, OVERLOAD), file, clock="lockstep", seed=1)
    assert len(result.score.trips) > 5
    assert "during a start, by its verdict overload" in result.reasons[0]


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_a_plain_boards_word_trips(tmp_path, clock):
    top = "baud: 115200\ntrips: [overload]"
    result = run_plain(tmp_path, Sketch(), {"clock": clock}, top=top)
    assert result.outcome == "pass", result.reasons
    assert [(trip.fault, trip.label) for trip in result.score.trips] == [("overload", "overload")]


def test_a_plain_board_that_hangs_after_its_trip_fails(tmp_path):
    top, options = "baud: 115200\ntrips: [overload]", {"clock": "lockstep", "ack_timeout": 2}
    result = run_plain(tmp_path, Sketch(dies_after=900), options, top=top)
    assert len(result.score.trips) == 1
    assert [reason.code.value for reason in result.reasons] == ["stopped_answering"]


class SlowRelay(Sketch):
    """Speaks on change, and trips after 1 s of overload, which is longer than `within`."""

    over, told, alive = 0, None, None

    def say(self, state):
        self.over = state and self.over + 1
        if (trips := int(self.over >= 20)) != self.told:
            super().say(trips)
        elif self.alive:
            self.write(b"up\r\n")
        self.told = trips


@pytest.mark.realtime
@pytest.mark.parametrize(
    "alive, dies_after, codes",
    [(None, np.inf, []), ("up", np.inf, []), ("up", 2500, ["stopped_answering"])],
)
def test_after_its_trip_a_board_that_reports_on_change_owes_only_its_alive_word(
    tmp_path, alive, dies_after, codes
):
    text = JAM.replace("6 s", "3.5 s").replace("false", "false, within: 0.3 s")
    keys = {
        "reports": "on change",
        "alive": alive,
        "top": "baud: 115200\ntrips: [overload]",
    }
    relay = SlowRelay(alive=alive, dies_after=dies_after)
    result = run_plain(tmp_path, relay, {"scenario": text}, **keys)
    assert [trip.finding for trip in result.score.trips] == ["in time"]
    assert [reason.code.value for reason in result.reasons] == codes


def test_labels_that_the_board_never_says_cannot_be_its_only_trips(tmp_path):
    with listening(Honest()) as url:
        file = board_file(tmp_path, url, "trips: [overlaod]")
        result = api.run(write(tmp_path, OVERLOAD), file, clock="lockstep")
    assert result.outcome == "error" and "lets overlaod trip" in result.reasons[0]


@pytest.mark.parametrize(
    "keys, cause",
    [
        ("trips: [healthy]", "board.yaml:2: .*no alarm"),
        ("recloses: [healthy]", "give 'trips' too"),
        ("trips: [fault]\nrecloses: [stall]", "both trip and reclose"),
    ],
)
def test_a_board_file_whose_labels_make_no_sense_is_refused(tmp_path, keys, cause):
    with pytest.raises(api.InputError, match=cause):
        plan_board(str(board_file(tmp_path, "COM5", keys)))


@api.detector(channels=["ia"], rate="1 kHz", window="0.1 s", labels=["healthy", "overload"])
class Reclosing:
    over = off = 0

    def judge(self, window):
        self.over = self.over + 1 if window.std() > 6 else 0
        self.off = self.off + 1 if window.std() < 0.5 else 0
        if self.over >= 6:
            return "overload", 0.9, api.TRIP
        return ("healthy", api.RECLOSE) if self.off > 20 else "healthy"


def test_a_python_board_trips_and_recloses(tmp_path):
    source = write(tmp_path, "from tests.protection.test_closed_loop import Reclosing", "relay.py")
    result = api.run(write(tmp_path, JAM), f"python:{source}::Reclosing", clock="lockstep", seed=1)
    assert result.outcome == "pass", result.reasons
    assert len(result.score.trips) == 1 and result.score.false_alarms.healthy_time > 1.1


def test_a_trip_is_not_lost_to_a_link_fault(tmp_path):
    text = JAM + "link: [{at: 1.2 s, inject: dropped_bytes/from_board, rate: 10 %, for: 0.7 s}]"
    assert run_against(tmp_path, Relay(limit=6), text).score.trips[0].finding == "in time"


def test_a_trip_on_a_healthy_recording_is_a_nuisance_though_nothing_stops(tmp_path):
    rows = "".join(f"{n / 1000},1,1,1\n" for n in range(3000))
    write(tmp_path, f"t,ia,ib,ic\n{rows}", "run.csv")
    text = "recording: {file: run.csv}\ntruth: [{from: 0 s, to: 3 s, label: healthy}]"
    result = run_against(tmp_path, ByTheClock(plan=[(2, "trip")]), text)
    assert [reason.code for reason in result.reasons] == ["nuisance_trip"]
    assert any("no contactor" in note for note in result.notes)


def test_a_motor_that_its_healthy_load_overheats_may_be_tripped(tmp_path):
    text = "machine: pmsm-2.2kw\nduration: 60 s\nsite: lab\nheat: 148.5 °C\n"
    text += "timeline: [{at: 0 s, load: 120 %}]"
    soon, late = (run_against(tmp_path, ByTheClock(plan=[(t, "trip")]), text) for t in (2, 55))
    assert soon.hottest.temperature < 150 < late.hottest.temperature
    assert (soon.outcome, late.outcome) == ("fail", "pass")
    assert late.score.trips[0].cause == "during overheating"
    always = run_against(
        tmp_path, ByTheClock(), text.replace("148.5", "170").replace("60 s", "3 s")
    )
    assert always.outcome == "error" and "too hot for its insulation" in always.reasons[0]


@pytest.mark.parametrize("off_time, runs_again", [(0.1, True), (8, False)])
def test_a_motor_too_weak_to_start_is_reclosed_all_the_same(tmp_path, off_time, runs_again):
    motor = Path(__file__).parents[2] / "benchmarks/motors/160kw.yaml"
    text = f"machine: {motor}\nduration: 16 s\nheat: cold\nexpect: {{control: false}}\ntimeline:\n"
    text += "  - {at: 0 s, load: 120 %, voltage: 95 %}\n"
    text += "  - {at: 2 s, inject: overload, severity: 130 %, for: 0.6 s, trip_within: 0.6 s}"
    plan = (2.5, "trip"), (2.5 + off_time, "reclose"), (15, "trip")
    result = run_against(tmp_path, ByTheClock(plan=plan), text)
    assert result.score.trips[1].finding == ("nuisance" if runs_again else "allowed")


@pytest.mark.parametrize(
    "keys, first", [("site: {temperature: 20..30 °C}", (20, 30)), ("site: lab", (118, 123))]
)
def test_a_band_of_temperature_that_a_scenario_states_gives_its_first_heat(tmp_path, keys, first):
    result = run_against(tmp_path, Relay(limit=6), f"{JAM}{keys}")
    assert first[0] <= result.hottest.at_start <= first[1]


def test_a_script_cannot_block_the_cooling_of_a_motor_whose_temperature_it_holds():
    @api.scenario(machine="induction-1.1kw", duration="2 s")
    def held(rig):
        rig.set(temperature="60 °C")
        yield rig.wait(1)
        rig.inject("blocked_cooling", "50 %")

    with pytest.raises(api.InputError, match="heats the motor, which a set 'temperature' prevents"):
        api.simulate(held)


def test_a_relay_that_recloses_on_a_jam_until_the_motor_burns_fails(tmp_path):
    text = JAM.replace("6 s", "100 s\nheat: 140 °C").replace("for: 2 s, ", "")
    result = run_against(tmp_path, Relay(limit=6, delay=0.4, off_time=0.5), text)
    assert {trip.finding for trip in result.score.trips} == {"in time"}
    assert [reason.code for reason in result.reasons] == ["overheated"]


class Stuck(Relay):
    def answer(self, first, label):
        super().answer(first, label)
        if self.tripped_at:
            self.trip()


def test_a_board_that_holds_its_trip_against_the_operator_trips_a_healthy_motor(tmp_path):
    text = JAM.replace("expect", "  - {at: 4 s, running: 1}\nexpect")
    result = run_against(tmp_path, Stuck(limit=6, window=20, period=10), text)
    assert [reason.code for reason in result.reasons] == ["nuisance_trip"]


def test_a_fault_may_come_with_the_operators_restart(tmp_path):
    again = "  - {at: 4 s, running: 1, inject: locked_rotor, trip_within: 1.5 s}\n"
    text = JAM.replace("expect: {control: false}\n", again)
    result = run_against(tmp_path, Relay(limit=6), text)
    assert result.outcome == "pass" and result.score.trips[1].seconds == approx(0.5)


def test_a_trip_for_a_jam_may_cut_off_an_overload_that_was_ridden_through(tmp_path):
    overload = "  - {at: 0.5 s, inject: overload, severity: 130 %, trip_after: 60 s}\nexpect"
    assert run_against(tmp_path, Relay(limit=6), JAM.replace("expect", overload)).outcome == "pass"
