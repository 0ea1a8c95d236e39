"""What the page is sent, and what its server puts up with. No browser is needed."""

import json
import pickle
import socket
from contextlib import ExitStack, closing
from dataclasses import replace
from http.client import HTTPConnection

import numpy as np
import pytest
from pytest import approx

from rotortwin.hil.observe import Event
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.score import Score, Windows
from rotortwin.service.http import MOST_CONNECTIONS
from rotortwin.service.page import view as page
from rotortwin.service.page.plots import plots
from tests.opcua.parts import machine_info, result, run_info, snapshot
from tests.service.page_parts import played, serving, state_after


def view(updates):
    return json.loads(page.as_json(page.view(state_after(updates))))


def spectrum(plot):
    levels = np.array(plot["series"][0]["values"])
    return np.linspace(*plot["x"], len(levels)), levels


def request(url, path, method="GET", **headers):
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


def test_the_spectrum_is_in_decibels_of_the_rated_peak_and_thinning_keeps_a_line():
    machine, t = machine_info(), np.arange(20_000) / 1e4
    ia = machine.channels[0].rated * (np.sin(100 * np.pi * t) + 0.01 * np.sin(1301 * np.pi * t))
    frequencies, levels = spectrum(plots(machine, np.tile(ia[:, None], 8))[1])
    assert (frequencies[levels.argmax()], levels.max()) == (approx(50, abs=2), 0)
    high = frequencies > 100
    assert frequencies[high][levels[high].argmax()] == approx(650.5, abs=2)
    assert levels[high].max() == -40


def test_snapshots_join_into_a_record_that_shows_a_broken_bars_sideband(tmp_path):
    text = "machine: induction-1.1kw\nduration: 4 s\ntimeline: [{at: 0 s, load: 100 %}, "
    updates = played(tmp_path, text + "{at: 0.1 s, inject: broken_bar, severity: 2}]")
    slip = 1 - updates[-1].signals[:, 3].mean() / (50 * np.pi)
    near = view(updates)["plots"][2]
    assert near["note"] == "0.5 Hz bins"
    frequencies, levels = spectrum(near)
    assert frequencies[levels[frequencies < 48].argmax()] == approx((1 - 2 * slip) * 50, abs=0.5)


@pytest.mark.parametrize("rate", [1000, 1024, 3333])
def test_the_record_is_the_signal_itself_and_never_spans_a_gap(tmp_path, rate):
    (tmp_path / "ramp.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(3 * rate)))
    text = f"recording: {{file: ramp.csv, rate: {rate} Hz}}\n"
    updates = played(tmp_path, text + "truth: [{from: 0 s, to: 3 s, label: healthy}]")
    whole = state_after(updates).record.samples()[:, 0]
    assert (len(whole), set(np.diff(whole))) == (2 * rate, {1})
    after_gap = state_after(updates[:-4] + updates[-2:]).record.samples()[:, 0]
    assert (len(after_gap), set(np.diff(after_gap))) == (approx(0.231 * rate, abs=2), {1})


def test_an_orbits_ellipse_is_its_mean_and_once_per_turn_part():
    machine, angle = machine_info("amb-compressor"), 800 * np.arange(1280) / 1e4
    record = np.zeros((1280, 13))
    record[:, 0] = 1e-6 * (2 + 5 * np.cos(angle) + np.cos(3 * angle))
    record[:, 1] = 3e-6 * np.sin(angle)
    record[:, 12] = 800
    across, up = (series["values"] for series in plots(machine, record)[0]["series"][2:])
    assert (min(across), max(across), min(up), max(up)) == approx((-3, 7, -3, 3), abs=0.05)


def test_a_steady_wave_stands_still():
    sweeps = [view([run_info(), snapshot(t)])["plots"][0]["series"][0] for t in (1.0, 1.007, 1.013)]
    assert np.ptp([sweep["values"] for sweep in sweeps], axis=0).max() < 0.1


@pytest.mark.parametrize("rows", [0, 1, 4, 50])
@pytest.mark.parametrize("value", [0.0, np.nan])
def test_short_flat_or_broken_signals_still_give_a_page(rows, value):
    shown = view([run_info(), snapshot(1.0, signals=np.full((rows, 8), value))])
    assert len(shown["plots"]) == (3 if rows >= 4 else 0)


def test_a_hung_boards_last_verdict_does_not_stand():
    def at(time, due, missing):
        score = Score(Windows(judged=due, no_answer=missing))
        return snapshot(time, verdict="healthy", score=score)

    updates = [
        run_info(),
        Event(0.1, "verdict", "healthy"),
        at(1, 9, 0),
        at(2, 12, 3),
        at(3, 20, 11),
    ]
    assert view(updates)["tiles"][2]["value"] == "no_answer"
    lane = view([*updates, at(4, 30, 12), at(5, 40, 12)])["timeline"]["verdict"]
    assert [span[:3] for span in lane] == [
        [0.1, 2, "healthy"],
        [2, 4, "no_answer"],
        [4, 5, "healthy"],
    ]


def test_a_plain_boards_losses_are_not_shown_as_zero():
    link = view([run_info(), snapshot(1.0, link=LinkCounts(acknowledged=False))])["link"]
    assert ["frames lost", "not known", False] in link


def test_a_long_runs_timeline_follows_the_present_and_is_whole_at_the_end():
    info = replace(run_info(), end=3600.0)
    updates = [info, Event(0, "truth", "healthy"), Event(450, "truth", "overload"), snapshot(500.0)]
    timeline = view(updates)["timeline"]
    assert timeline["range"] == [380, 500]
    assert timeline["truth"] == [[[0, 450, "healthy", ""], [450, 500, "overload", ""]]]
    ended = replace(result(info), timing=updates[-1].timing)
    assert view([*updates, ended])["timeline"]["range"] == [0, 500]


def test_a_chattering_board_neither_grows_the_state_nor_pushes_out_the_truth():
    state, sizes = state_after([run_info(), Event(0, "truth", "broken_bar"), snapshot(60.0)]), []
    for _ in range(2):
        for n in range(1100):
            for kind in ("verdict", "log", "reset"):
                state = state.after(Event(n / 100, kind, f"{n:04}"))
        sizes.append(len(pickle.dumps(state)))
    assert sizes[0] == sizes[1]
    assert json.loads(page.as_json(page.view(state)))["timeline"]["truth"] == [
        [[0, 60, "broken_bar", ""]]
    ]


def test_frozen_clients_are_let_go_and_keep_nobody_out():
    with serving([run_info(), snapshot(1.0)]) as (_, url), ExitStack() as stack:
        address = ("127.0.0.1", int(url.rpartition(":")[2]))
        frozen = [
            stack.enter_context(socket.create_connection(address, timeout=5))
            for _ in range(MOST_CONNECTIONS + 8)
        ]
        assert request(url, "/metrics")[0] == request(url, "/state.json")[0] == 200
        assert [client.recv(1) for client in frozen[:8]] == [b""] * 8


def test_it_is_read_only_and_serves_nothing_but_its_own_files():
    with serving([]) as (_, url):
        assert request(url, "/", "HEAD") == (200, b"")
        assert {request(url, "/state.json", m)[0] for m in ("POST", "PUT", "DELETE")} == {405}
        assert {request(url, path)[0] for path in ("/../view.py", "/static/", "/view.py")} == {404}


def test_on_loopback_the_state_is_not_given_to_another_sites_name():
    local = ["localhost:8000", "twin.localhost", "127.0.0.1:9840", "[::1]:9840"]
    foreign = ["site.test", "localhost.site.test:9840", "[", ""]
    with serving([run_info()]) as (_, url):
        assert {request(url, "/state.json", Host=name)[0] for name in local} == {200}
        assert {request(url, "/state.json", Host=name)[0] for name in foreign} == {403}
        assert request(url, "/metrics", Host="twin:9840")[0] == 200


def test_a_drives_page_shows_the_ripple_of_its_link(tmp_path):
    drawn = view(played(tmp_path, "machine: drive-2.2kw\nduration: 1 s\nsite: lab"))["plots"]
    (plot,) = [plot for plot in drawn if plot["title"] == "vdc"]
    volts, (low, high) = plot["series"][0]["values"], plot["y"]
    assert low < min(volts) < max(volts) < high < low + 100
    assert np.abs(np.fft.rfft(volts[:600] - np.mean(volts))).argmax() == 0.06 * 300
