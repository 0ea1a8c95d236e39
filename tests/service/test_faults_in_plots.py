"""Each fault, at the severity that the page suggests, can be seen in the page's plots."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rotortwin.files.units import show
from rotortwin.report.state import RunState
from rotortwin.scenarios.machines import load_machine
from rotortwin.service.page.panel import suggested_severity
from rotortwin.service.page.plots import signal_plots
from rotortwin.service.page.trends import SECONDS, Trends
from rotortwin.service.page.view import as_json
from tests.opcua.parts import run_info, snapshot
from tests.service.page_parts import played

# The other built-in machines are induction-1.1kw in other sizes.
MACHINES = (
    "induction-1.1kw",
    "drive-2.2kw",
    "pmsm-2.2kw",
    "dc-motor",
    "amb-compressor",
    "relay-test-set",
)
ONSET = 2.5


def drawn(updates):
    trends, state = Trends(), RunState()
    for update in updates:
        trends.show(state := state.after(update))
    plots = json.loads(as_json(trends.added_to(signal_plots(state.info, state), state)))
    return {plot["title"]: plot for plot in plots}


def run_with(folder, machine, entry, lasts=2.5, vibrates=False):
    timeline = f"[{{at: {ONSET} s, {entry}}}]" if entry else "[]"
    text = f"machine: {machine}\nsite: lab\nduration: {ONSET + lasts} s\ntimeline: {timeline}"
    return played(folder, text, 125, vibrates)


def run_with_fault(folder, machine, kind):
    entry = f"inject: {kind.labels[-1]}"
    if kind.severity:
        entry += f", severity: {show(suggested_severity(kind), kind.severity.unit)}"
    is_slow = kind.needs_heat and bool(kind.severity)
    return run_with(folder, machine, entry, 55 if is_slow else 2.5, kind.for_vibration)


def values(part):
    return np.array([series["values"] for series in part["series"]])


def shows_a_change(plot):
    """A level has left its healthy range by a quarter of its axis, or a line is a tenth higher."""
    if "before" not in plot or plot["kind"] == "orbit":
        return False
    now, before, height = values(plot), values(plot["before"]), np.ptp(plot["y"])
    if plot["kind"] == "trend":
        healthy, latest = now[:, ~np.array(plot["faulty"], bool)], now[:, -4:].mean(axis=1)
        usual = np.hstack([healthy, before])
        return np.max([latest - usual.max(axis=1), usual.min(axis=1) - latest]) > height / 4
    widened = np.lib.stride_tricks.sliding_window_view(np.pad(before[0], 2, "edge"), 5).max(axis=1)
    at, known = np.linspace(*plot["x"], now.size), np.linspace(*plot["before"]["x"], before.size)
    return (now[0] - np.interp(at, known, widened))[at <= known[-1]].max() > height / 10


def showing(updates):
    return [title for title, plot in drawn(updates).items() if shows_a_change(plot)]


@pytest.mark.parametrize("machine", MACHINES)
def test_the_plots_show_every_fault_and_no_change_in_a_healthy_machine(tmp_path, machine):
    info, *snapshots = run_with(tmp_path, machine, "", vibrates=True)
    pretended = [replace(now, truth="fault") if now.time > ONSET else now for now in snapshots]
    assert any("before" in plot for plot in drawn([info, *pretended]).values())
    assert not showing([info, *pretended])
    kinds = load_machine(machine).faults
    assert [k.name for k in kinds if not showing(run_with_fault(tmp_path, machine, k))] == []


def test_a_biased_sensor_moves_the_current_that_holds_the_rotor_off_centre(tmp_path):
    plots = drawn(run_with(tmp_path, "amb-compressor", "inject: sensor_bias/1, severity: 4 µm", 1))
    # The sensors lie 0.1 m outside the bearings, which are 1.2 m apart. The rotor is nearly rigid.
    moved = 4e-6 * np.array([1.3, 0, 0.1, 0]) / 1.4
    assert values(plots["Trend of current"])[:, -1] == approx(moved * 13.33e6 / 500, abs=0.02)


def test_a_touchdown_lies_at_the_clearance_and_both_orbits_have_its_scale(tmp_path):
    updates = run_with(tmp_path, "amb-compressor", "inject: actuator_gain/1, severity: -100 %", 1)
    for shown, is_down in ((updates[:10], False), (updates, True)):
        first, second = (plot for plot in drawn(shown).values() if plot["kind"] == "orbit")
        assert first["clearance"] == second["clearance"] == approx(300)
        assert first["rated"] == second["rated"] >= max(first["radius"], second["radius"])
        assert first["radius"] == approx(300, rel=0.2) if is_down else first["rated"] < 15


def test_the_short_record_after_a_stall_is_not_compared_with_a_long_one(tmp_path):
    updates = run_with(tmp_path, "amb-compressor", "inject: sensor_bias/1, severity: 4 µm", 1)
    assert "before" in drawn(updates)["Spectrum of x1"]
    assert "before" not in drawn([*updates[:-3], updates[-1]])["Spectrum of x1"]


def test_a_lasting_fault_is_still_compared_with_the_time_before_it():
    def at(time, truth, gain):
        return snapshot(time, truth=truth, signals=gain * snapshot(time).signals)

    updates = [
        run_info(),
        at(1.0, "healthy", 1),
        *(at(2 + n / 3, "overload", 2) for n in range(300)),
    ]
    trend = drawn(updates)["Trend of current"]
    assert values(trend) == approx(2 * values(trend["before"]) + 0 * values(trend), rel=0.01)
    assert trend["times"][0] == approx(-SECONDS, abs=0.4) and all(trend["faulty"])


def test_a_runs_first_millisecond_does_not_stretch_a_trend():
    first = snapshot(0.001, signals=snapshot(1.0).signals[:10])
    trend = drawn([run_info(), first, *(snapshot(n / 3) for n in range(1, 9))])["Trend of current"]
    assert np.ptp(trend["y"]) < 0.02 * trend["y"][1]
