"""The page of a real command, in Chromium: it tells every outcome, and where its report is."""

import os
import re
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from rotortwin.hil.publisher import SNAPSHOT_INTERVAL
from tests.browser import chromium
from tests.hil.page_board import listening
from tests.hil.runs import write
from tests.service.serving import FREE_PORTS, children, serve, start
from tests.service.test_live_page import BlindToOverload

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

BRIEF = """
machine: induction-1.1kw
duration: 3 s
site: lab
timeline: [{at: 1 s, inject: %s, for: 1.2 s}]
expect: {settle: 0.2 s, within: 0.6 s, deadline: 60 s, control: false}
timing: {max_stall: 100 s}
"""
MISSED, FOUND = BRIEF % "overload, severity: 180 %", BRIEF % "open_phase/a"
WHY = "overload at 1 s was not detected"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


class Gated(BlindToOverload):
    """In lockstep, the run waits at 1.8 s until the test lets it go on."""

    def answer(self, first, label):
        if first == 1700:
            time.sleep(SNAPSHOT_INTERVAL)  # so that the page gets this moment
        elif first > 1700:
            self.gate.wait(120)
        super().answer(first, label)


async def test_a_failure_among_several_runs_shows_early_and_at_the_end_though_held(
    browser, tmp_path
):
    files = write(tmp_path, MISSED, "first.yaml"), write(tmp_path, FOUND, "second.yaml")
    out, board = tmp_path / "runs", Gated(gate=threading.Event())
    with listening(board) as port:
        options = "--clock", "lockstep", "--ack-timeout", 0, "--hello-timeout", 60, "--out", out
        process = await start("run", *files, "--board", port, *options, "--serve", *FREE_PORTS)
        try:
            browser.open(re.search(r"http://\S+", (await process.stdout.readline()).decode())[0])
            browser.wait_for_text("#tiles", "Time1.8 s")
            assert browser.texts("#flags span") == ["cannot pass"]
            assert WHY in browser.text("#message")
            browser.evaluate("document.querySelector('#hold').click()")
        finally:
            board.gate.set()
            await process.communicate()
    browser.wait_for_text("#overall", "All 2 runs have ended")

    assert (process.returncode, browser.text("#status")) == (1, "fail")
    assert browser.evaluate("document.title") == "1 run failed · fail · 2 runs · rotortwin"
    assert browser.evaluate("document.querySelector('#trouble').hidden")
    assert WHY in browser.text("#overall")
    assert browser.texts("#runs .status") == ["pass", "fail"]
    reports = [Path(text) for text in browser.texts("#runs code")]
    assert reports == [out / "second/report.html", out / "first/report.html"]
    assert all(report.exists() for report in reports)
    assert browser.texts("#tiles strong")[0] == "1.8 s"
    browser.evaluate("document.querySelector('#hold').click()")
    assert browser.texts("#tiles strong")[0] == "3.0 s"


async def test_a_served_failure_and_its_report_outlast_the_run_and_the_service(
    browser, tmp_path, monkeypatch
):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with listening(BlindToOverload()) as port:
        async with serve(tmp_path, write(tmp_path, MISSED), "--board", port) as twin:
            browser.open(twin.http_url)
            browser.wait_for_text("#scenario", "free-run")
            browser.wait_for_text("#tiles", "Verdicthealthy")
            family = children(twin.process.pid)
            (service,) = (pid for pid, line in family.items() if "service.process" in line)
            os.kill(service, signal.SIGKILL)
            browser.wait_for_text("#status", "disconnected")
            browser.wait_for_text("#status", "running")

            browser.open(twin.http_url)
            browser.wait_for_text("#tiles", "Verdicthealthy")
            assert browser.texts("#tiles strong")[1] == "healthy"
            assert "1 run failed" in browser.texts("#flags span")
            assert WHY in browser.text("#overall")
            state = browser.evaluate("fetch('state.json').then(got => got.json())")
            assert state["timeline"]["truth"][0][0] == [0, 2, "healthy", "commissioning"]

            browser.open(browser.evaluate("document.querySelector('#overall a').href"))
            assert WHY in browser.evaluate("document.body.innerText")
            browser.wait_for("window.Bokeh?.documents.length")
            assert browser.evaluate("window.origin") == "null"
            assert not [error for error in browser.errors if "favicon" not in error]
    assert not list(temporary.glob("rotortwin-*"))
