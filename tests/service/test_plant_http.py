"""Several machines on the HTTP port, one of them sealed: the metrics, the overview, the login."""

import base64
import json
import socket
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.observe import Event
from rotortwin.opcua import passwords
from rotortwin.service.http import serving_http
from tests.browser import chromium
from tests.opcua.parts import PASSWORD, result, run_info, snapshot
from tests.service.page_parts import state_after
from tests.service.test_page_data import request

LONG = "Cooling-water-pump-of-the-second-hall_17"
PATHS = ("/", "/?machine=Pump", "/metrics", "/plant.json", "/state.json?machine=Pump", "/login")


def running(truth, seed=7, time=1.0, **info):
    # Ahead of the clock, so that no slow test finds it paused.
    now = snapshot(time, truth=truth, wall_time=4e9)
    return state_after([replace(run_info(), seed=seed, **info), Event(0, "truth", truth), now])


@contextmanager
def plant(names=("Pump", "Fan", LONG), password=PASSWORD):
    unplugged = result(code="port", text="cannot open <b>COM7</b>: it is not there.")
    states = [
        running("broken_bar", 424242),
        running("overload", board=NO_BOARD),
        state_after([run_info(), unplugged]),
    ]
    listener = socket.create_server(("127.0.0.1", 0))
    with serving_http(listener, names, names[:1], password) as app:
        for name, state in zip(names, states, strict=False):
            app.show(state, name)
        yield app, f"http://127.0.0.1:{listener.getsockname()[1]}"
        app.watched_until = 0


def login(user="operator", password=PASSWORD):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def samples(url, **headers):
    families = text_string_to_metric_families(request(url, "/metrics", **headers)[1].decode())
    return [sample for family in families for sample in family.samples]


def test_every_series_but_the_builds_names_its_machine():
    with plant() as (_, url):
        found = samples(url, **login())
    assert [s.name for s in found if "machine" not in s.labels] == ["rotortwin_build_info"]
    true = [s.labels for s in found if s.name == "rotortwin_truth" and s.value]
    assert true == [
        {"machine": "Pump", "label": "broken_bar"},
        {"machine": "Fan", "label": "overload"},
    ]
    runs = [s.labels for s in found if s.name == "rotortwin_run_info"]
    assert [(run["machine"], run["kind"]) for run in runs][-1] == (LONG, "induction")


@pytest.mark.parametrize("names", [("Pump", "Twin"), ("Twin",)])
def test_no_answer_to_a_stranger_depends_on_the_sealed_machines_state(names):
    paths = [path.replace("Pump", names[0]) for path in (*PATHS, "/state.json")]
    with plant(names) as (app, url):
        before = [request(url, path) for path in paths]
        for state in running("healthy", 1, 2.0, scenario="other"), state_after([result()]):
            app.show(replace(state, number=9), names[0])
            assert [request(url, path) for path in paths] == before
        own = [s for s in samples(url) if s.labels.get("machine", names[0]) == names[0]]
    assert [sample.name for sample in own] == ["rotortwin_build_info", "rotortwin_sealed"]
    assert json.loads(before[-1][1])["status"] == "hidden"


def test_only_the_operator_with_the_password_sees_it():
    wrong = [login(password="guess"), login(password=""), login("detector")]
    wrong += [{"Authorization": "Basic ?"}, {"Authorization": "Basic /w=="}]
    with plant() as (_, url):
        assert b"424242" in request(url, "/state.json?machine=Pump", **login())[1]
        assert b"overload" in request(url, "/state.json?machine=Fan")[1]
        assert {request(url, path, **each)[0] for path in PATHS[2:] for each in wrong} == {401}
        assert [request(url, "/login", **each)[0] for each in ({}, login())] == [401, 303]
        assert request(url, "/state.json?machine=Nobody")[0] == 404
    with plant(password=None) as (_, url):
        assert b"hidden" in request(url, "/state.json?machine=Pump", **login(password=""))[1]
        assert request(url, "/login")[0] == 403


def test_guesses_wait_their_turn_as_over_opc_ua_and_so_does_the_right_one(monkeypatch):
    monkeypatch.setattr(passwords, "FREE_GUESSES", 1)
    monkeypatch.setattr(passwords, "GUESS_INTERVAL", 0.1)
    with plant() as (_, url):
        began = time.monotonic()
        tried = [request(url, "/login", **login(password=p))[0] for p in ("a", "b", PASSWORD)]
        assert time.monotonic() - began >= 0.19
    assert tried == [401, 401, 303]


def test_the_overview_fits_a_phone_and_the_keyboard_leads_to_a_machine_and_back():
    def press(key, code):
        for kind in ("keyDown", "keyUp"):
            browser.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code)

    def tab_to(text):
        for _ in range(8):
            press("Tab", 9)
            if browser.evaluate("document.activeElement.textContent") == text:
                return
        pytest.fail(f"the keyboard does not reach {text}")

    with plant() as (app, url), chromium() as browser:
        browser.open(url, width=390)
        browser.wait_for_text("#machines", "Fan")
        assert browser.texts("#machines .status") == ["hidden", "running", "error"]
        assert browser.texts("#machines dd") == ["overload", "no board"]
        assert "cannot open <b>COM7</b>" in browser.text("#machines .troubled p")
        assert browser.text("#flags") == "1 with a failure or an error"
        assert browser.evaluate("document.documentElement.scrollWidth") == 390

        tab_to("Fan")
        app.show(running("open_phase/a", board=NO_BOARD), "Fan")
        browser.wait_for_text("#machines", "open_phase/a")
        press("Enter", 13)
        browser.wait_for_text("#tiles", "open_phase/a")
        assert browser.text("#scenario") == "Fan: drill"
        tab_to("all machines")
        press("Enter", 13)
        browser.wait_for_text("#machines", "hidden")
        assert not browser.errors

        browser.open(url.replace("//", f"//operator:{PASSWORD}@") + "/login?machine=Pump")
        browser.wait_for_text("#about", "424242")
