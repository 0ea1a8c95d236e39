"""Breaking the machines of a real `serve` from its page, with no operator's password."""

import json
import os
import signal
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from asyncua import ua
from asyncua.sync import Client

from rotortwin.service.page.panel import panel
from tests.browser import chromium
from tests.cli.command import started
from tests.opcua.parts import result, run_info, snapshot
from tests.service.by_hand import HEADER, Page, until
from tests.service.page_parts import played, serving, state_after
from tests.service.serving import FREE_PORTS, children

FAN, SEALED = "?machine=Fan", "?machine=Sealed"
STOP = {"entry": {"running": "0"}}
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowLeft": 37}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    machines = "--machine=Sealed=dc-motor", "--board=Sealed=opcua", "--machine=Fan=drive-2.2kw"
    env = {name: value for name, value in os.environ.items() if name != "ROTORTWIN_PASSWORD"}
    env["ROTORTWIN_DETECTOR_PASSWORD"] = "the detector's"
    with started(folder, "serve", *FREE_PORTS, "--pki=pki", "--out=runs", *machines, env=env) as it:
        try:
            page = Page.printed_by(it)
            page.until_shown("Truth", "healthy", FAN)
            yield it, page, folder
        finally:
            it.terminate()
            printed = "".join(it.communicate())
    assert page.secret not in printed and "Traceback" not in printed, printed


@pytest.fixture
def page(served):
    return served[1]


@pytest.fixture(scope="module")
def browser():
    with chromium() as each:
        yield each


def commands(page):
    """Return the messages of the OPC UA event log's commands, refused or not."""
    with Client(page.opcua_url, timeout=60) as client:
        kind = client.get_node(ua.NodeId("CommandEventType", 2)).nodeid
        since = datetime(2000, 1, 1, tzinfo=UTC)
        events = client.get_node(ua.NodeId("Fan", 2)).read_event_history(since)
        return [event.Message.Text for event in events if event.EventType == kind]


def press(browser, key):
    text = {"text": "\r"} if key == "Enter" else {}
    for kind in ("keyDown", "keyUp"):
        code = KEY_CODES[key]
        browser.call(
            "Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, **text
        )


def type_into(browser, name, text):
    browser.evaluate(f"document.querySelector('#control [name={name}]').select()")
    browser.evaluate(f"document.querySelector('#control [name={name}]').focus()")
    browser.call("Input.insertText", text=text)
    press(browser, "Enter")


def tap(browser, text):
    x, y, height = browser.evaluate(f"""(() => {{
        const buttons = [...document.querySelectorAll('#control button')];
        const button = buttons.find(each => each.textContent == '{text}');
        button.scrollIntoView({{block: 'center'}});
        const box = button.getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2, box.height];
    }})()""")
    assert height >= 44
    browser.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
    browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])


def fan(page):
    return page.read(f"/control.json{FAN}")


def test_a_phone_steers_and_breaks_one_machine_of_a_plant_by_touch_and_keys(page, browser):
    browser.open(page.link(), width=390)
    browser.wait_for("document.querySelectorAll('#machines a').length == 2")
    assert browser.evaluate("location.href") == f"{page.url}/"
    browser.evaluate("document.querySelectorAll('#machines a')[1].click()")
    browser.wait_for("document.querySelector('#control form')?.checkVisibility()")
    assert "drive-2.2kw" in browser.text("#about")
    browser.evaluate("document.querySelectorAll('#control details').forEach(d => d.open = true)")
    assert browser.evaluate("document.documentElement.scrollWidth") == 390
    browser.evaluate("document.querySelectorAll('#control details').forEach(d => d.open = false)")

    type_into(browser, "speed", "60")
    browser.wait_for_text("#control", "Set the speed to 60 %.")
    press(browser, "Tab")
    for _ in range(3):
        press(browser, "ArrowLeft")
    until(lambda: fan(page)["values"]["speed"] == 57)
    browser.wait_for_text("#control", "Set the speed to 57 %.")

    type_into(browser, "severity", "4")
    browser.wait_for_text("#control ul", "winding_short/a, 4 %")
    type_into(browser, "severity", "6")
    browser.wait_for_text("#control ul", "winding_short/a, 6 %")
    browser.wait_for_text("#tiles", "winding_short/a")
    tap(browser, "Clear")
    browser.wait_for_text("#control", "Cleared winding_short/a.")
    page.until_shown("Truth", "healthy", FAN)
    tap(browser, "Stop")
    browser.wait_for_text("#control .power", "stopped")
    tap(browser, "Start")
    browser.wait_for_text("#control .power", "running")
    assert not browser.errors

    type_into(browser, "load", "150")
    browser.wait_for_text("#control", "Refused: load: 150 % is outside 0 % to 120 %.")
    browser.wait_for("document.querySelector('#control [name=load]').value == '100'")
    log = commands(page)
    assert """PlayEntry('{"inject": "winding_short/a", "severity": "4 %"}')""" in log
    assert sum("150 % is outside 0 % to 120 %" in line for line in log) == 1
    assert not any(page.secret in url.partition("#")[0] for url in browser.requests)
    tap(browser, "New run")
    until(lambda: fan(page).get("values", {}).get("speed") and "StopScenario()" in commands(page))


def test_no_button_moves_under_a_finger_when_the_picture_or_an_answer_changes(page, browser):
    browser.open(page.link(FAN), width=390, height=1200)
    browser.wait_for("document.querySelector('#control form')?.checkVisibility()")
    browser.wait_for("document.querySelector('#plots canvas')")
    browser.evaluate("scrollTo(0, 100)")  # the tiles and the buttons are both in sight

    def places():
        return browser.evaluate("""[...document.querySelectorAll('#control .buttons button')]
            .map(button => button.getBoundingClientRect().y)""")

    before, faults = places(), {"winding_short/a": "4 %", "broken_bar": "2"}
    for fault, severity in faults.items():
        assert page.order({"entry": {"inject": fault, "severity": severity}}, FAN)[0] == 204
        browser.wait_for_text("#tiles > :nth-child(2)", fault)
    broken = places()
    for fault in faults:
        assert page.order({"entry": {"clear": fault}}, FAN)[0] == 204
    browser.wait_for_text("#tiles > :nth-child(2)", "healthy")
    type_into(browser, "load", "90")
    browser.wait_for_text("#control", "Set the load to 90 %.")
    assert broken == pytest.approx(before, abs=2)
    assert places() == pytest.approx(before, abs=2)


def test_without_the_secret_or_from_another_origin_no_request_changes_anything(page):
    before, own = commands(page), {HEADER: page.secret}
    port = page.url.rpartition(":")[2]
    for headers in (
        {},
        {HEADER: page.secret[:-1]},
        {HEADER: "é"},
        {"Cookie": f"secret={page.secret}"},
        own | {"Origin": "http://127.0.0.1:1"},
        own | {"Origin": "null"},
        own | {"Sec-Fetch-Site": "same-site"},
        own | {"Sec-Fetch-Site": "cross-site"},
        own | {"Host": f"site.test:{port}", "Origin": f"http://site.test:{port}"},
    ):
        assert page.order(STOP, f"{FAN}&secret={page.secret}", headers)[0] == 403, headers
        assert list(page.read(f"/control.json{FAN}", headers)) == ["refusal"]
    for method in ("GET", "HEAD", "PUT", "OPTIONS"):
        assert page.request(f"/control{FAN}", method, json.dumps(STOP))[0] == 405
    assert commands(page) == before and fan(page)["values"]["running"] == 1


@contextmanager
def other_site(folder):
    (folder / "index.html").write_text("<title>Another site</title>")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_page_on_another_port_has_no_control_even_with_the_secret(page, browser, tmp_path):
    before, target = commands(page), f"{page.url}/control{FAN}"
    browser.open(page.link(FAN))  # so that this tab holds the secret
    browser.wait_for("document.querySelector('#control form')")
    with other_site(tmp_path) as url:
        browser.open(url)
        outcomes = browser.evaluate(f"""Promise.all(['cors', 'no-cors'].map(mode =>
            fetch('{target}', {{
                mode, method: 'POST', credentials: 'include', body: '{json.dumps(STOP)}',
                headers: {{'{HEADER}': '{page.secret}'}},
            }}).then(response => response.type, error => error.name)))""")
        assert outcomes == ["TypeError", "opaque"]

        browser.evaluate(f"document.body.innerHTML = '<iframe src=\"{page.link(FAN)}\"></iframe>'")
        until(lambda: f"{page.url}/control.json{FAN}" in browser.requests)
        (frame,) = browser.call("Page.getFrameTree")["frameTree"]["childFrames"]
        world = browser.call("Page.createIsolatedWorld", frameId=frame["frame"]["id"])
        framed = partial(
            browser.call,
            "Runtime.evaluate",
            expression="document.querySelector('#control').textContent",
            contextId=world["executionContextId"],
        )
        assert "This page only reads" in until(lambda: framed()["result"]["value"])

        browser.evaluate(f"""document.body.innerHTML =
            `<form method=post enctype=text/plain action="{target}">
             <input name='{json.dumps(STOP)[:-1]}, "x": "' value='"}}'></form>`;
            document.forms[0].submit()""")
        browser.wait_for_text("body", "This page only reads")
    assert commands(page) == before and fan(page)["values"]["running"] == 1


def test_the_page_keeps_its_place_between_two_runs(browser):
    with serving([run_info(), snapshot(1.0)]) as (take, url):
        browser.open(url, width=390)
        browser.wait_for_text("#status", "running")
        browser.evaluate("scrollTo(0, 400)")
        take(result())
        take(run_info())
        browser.wait_for_text("#status", "waiting")
        assert browser.evaluate("scrollY") > 300 and browser.texts("main.stale")


def test_a_link_of_an_earlier_start_says_so_and_the_present_one_takes_over(page, browser):
    browser.open(f"{page.url}/{FAN}#secret=earlier")
    browser.wait_for_text("#control", "Open the latest link.")
    assert not browser.texts("#control button")
    browser.evaluate(f"location.hash = 'secret={page.secret}'")
    browser.wait_for("document.querySelector('#control form') && !location.hash")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"\xff", "an order is"),
        ("[" * 100_000, "an order is"),
        ('{"entry": {"load": {"x": 1}}}', "write keys and values"),
        ('{"entry": {"inject": "\\ud800"}}', "write keys and values"),
        ('{"entry": {"inject": "broken_bars"}}', "Did you mean 'broken_bar'?"),
        ('{"entry": {"inject": "undervoltage", "severity": "3 %"}}', "an ordinary day"),
        (json.dumps({"entry": {"load": "1" * 500}}), "up to 500 characters"),
    ],
    ids=range(7),
)
def test_a_bad_order_is_refused_with_its_cause(page, body, cause):
    status, text = page.request(f"/control{FAN}", "POST", body)
    assert status == 422 and cause in text


def test_a_setting_that_the_site_moves_too_has_one_control(tmp_path):
    form = panel(state_after(played(tmp_path, "machine: dc-motor\nduration: 1 s")))["form"]
    assert [each["name"] for each in form["settings"] + form["site"]].count("voltage") == 1


def test_a_detector_can_neither_steer_nor_see_what_the_secret_opens(page):
    assert page.read(f"/state.json{SEALED}", {})["status"] == "hidden"
    assert page.read(f"/state.json{SEALED}")["status"] != "hidden"
    assert page.order(STOP, SEALED, {HEADER: "the detector's"})[0] == 403
    client = Client(page.opcua_url, timeout=60)
    client.set_user("detector")
    client.set_password("the detector's")
    with client, pytest.raises(ua.uaerrors.BadUserAccessDenied):
        client.get_node(ua.NodeId("Fan.Control", 2)).call_method("2:StopScenario")


@pytest.mark.skipif(sys.platform != "linux", reason="finds the processes in /proc")
def test_the_secret_is_nowhere_but_in_the_link_and_outlasts_the_services_process(served):
    process, page, folder = served
    family = children(process.pid)
    files = [Path(f"/proc/{pid}/{name}") for pid in family for name in ("cmdline", "environ")]
    files += [each for each in folder.rglob("*") if each.is_file()]
    assert not [each for each in files if page.secret.encode() in each.read_bytes()]
    for path in ("/", "/metrics", "/plant.json", f"/state.json{FAN}", f"/control.json{FAN}"):
        assert page.secret not in page.request(path)[1]

    assert page.order({"entry": {"inject": "broken_bar", "severity": "2"}}, FAN)[0] == 204
    (service,) = [pid for pid, command in family.items() if "service.process" in command]
    os.kill(service, signal.SIGKILL)
    until(lambda: service not in children(process.pid))
    assert until(lambda: fan(page).get("on")) == [["broken_bar", "broken_bar, 2"]]
    assert page.order({"entry": {"clear": "broken_bar"}}, FAN)[0] == 204
    assert fan(page)["on"] == []
