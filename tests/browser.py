"""Headless Chromium, driven over its DevTools pipe with the standard library alone.

with chromium() as browser:
    browser.open(url)  # or path.as_uri()
    browser.wait_for("document.title == 'Done'")
    assert browser.text("h1") == "pass"
    assert not browser.errors
"""

import base64
import itertools
import json
import os
import queue
import re
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress

import pytest

TIMEOUT = 120
_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--hide-scrollbars",
    # It is offline: no name resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
# Chromium reads commands on descriptor 3 and answers on 4.
_WITH_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
# What lies outside the page's width, or outside a box that clips it. On a screen, a box may scroll.
_CUT_OFF = """onPaper => {
  const found = [], page = document.documentElement;
  const name = (each) => `${each.cloneNode().outerHTML} ${each.textContent.trim()}`.slice(0, 150);
  const walk = (parent, box) => {
    for (const each of [...parent.children, ...(parent.shadowRoot?.children ?? [])]) {
      const style = getComputedStyle(each), own = each.getBoundingClientRect();
      if (style.display == "none" || style.visibility == "hidden") continue;
      if (each.matches("[class^=bk-][class$=Renderer]")) continue; // it draws nothing itself
      if (onPaper && each.matches("details:not([open])")) found.push(name(each));
      const isOut = own.left < box.left - 1 || own.right > box.right + 1;
      if (own.width && own.height && isOut) { found.push(name(each)); continue; }
      const clips = style.overflowX != "visible", scrolls = /auto|scroll/.test(style.overflowX);
      const hidden = [each.scrollWidth - each.clientWidth, each.scrollHeight - each.clientHeight];
      if (onPaper && scrolls && Math.max(...hidden) > 1) found.push(name(each));
      if (!scrolls && each.localName != "svg") walk(each, clips ? own : box);
    }
  };
  page.style.width = onPaper ? "186mm" : "";
  walk(document.body, page.getBoundingClientRect());
  page.style.width = "";
  return found;
}"""


class Browser:
    """One tab. `errors` and `requests` are of the page that was opened last."""

    def __init__(self, process):
        self.errors = []
        """Uncaught exceptions, `console.error` calls, failed loads and policy violations."""
        self.requests = []
        """Every URL that the page asked for."""
        self._process = process
        self._ids = itertools.count(1)
        self._answers = queue.SimpleQueue()
        self._session = {}
        threading.Thread(target=self._read, daemon=True).start()
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        """Run a command of the DevTools protocol, and return its result."""
        command = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._answers.get(timeout=TIMEOUT)) and answer["id"] != command["id"]:
            pass
        assert answer, "Chromium has ended"
        assert "error" not in answer, f"{method}: {answer['error']}"
        return answer["result"]

    def open(self, url, width=1280, height=900, dark=False):
        self.call("Page.navigate", url="about:blank")
        self.wait_for("location.href == 'about:blank'")
        self.resize(width, height)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.errors.clear()
        self.requests.clear()
        assert not (error := self.call("Page.navigate", url=url).get("errorText")), error
        self.wait_for("location.href != 'about:blank' && document.readyState == 'complete'")

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def evaluate(self, expression):
        """Return a JavaScript expression's value. A promise is awaited."""
        result = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in result, result["result"].get("description")
        return result["result"].get("value")

    def wait_for(self, expression):
        """Wait until an expression is true, as JavaScript counts truth."""
        deadline = time.monotonic() + TIMEOUT
        while not self.evaluate(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"never true: {expression}; errors: {self.errors}"
            time.sleep(0.03)

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{found}].map(element => element.textContent)")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def wait_for_text(self, selector, part):
        found = f"document.querySelector({json.dumps(selector)})"
        self.wait_for(f"{found}?.textContent.includes({json.dumps(part)})")

    def screenshot(self):
        """Return the whole page as a PNG."""
        page = self.call("Page.getLayoutMetrics")["cssContentSize"]
        shot = self.call(
            "Page.captureScreenshot", captureBeyondViewport=True, clip={**page, "scale": 1}
        )
        return base64.b64decode(shot["data"])

    def cut_off(self):
        """Return the elements that cannot be seen whole at this width, even by scrolling a box."""
        return self.evaluate(f"({_CUT_OFF})(false)")

    def print_whole(self):
        """Return the page as a PDF. It must be upright A4, with nothing cut or shrunk to fit."""
        self.evaluate(
            "window.printed = matchMedia('print'), printed.onchange = (event) => "
            f"event.matches && (printed.cutOff = ({_CUT_OFF})(true)), 0"
        )
        options = {"preferCSSPageSize": True, "printBackground": True}
        pdf = base64.b64decode(self.call("Page.printToPDF", **options)["data"])
        sizes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
        assert {tuple(round(float(x) / 72 * 25.4) for x in size) for size in sizes} == {(210, 297)}
        assert (cut := self.evaluate("printed.cutOff")) == [], cut
        assert not self.errors, self.errors
        return pdf

    def _read(self):
        pending = b""
        while chunk := self._process.stdout.read1():
            *messages, pending = (pending + chunk).split(b"\0")
            for message in map(json.loads, messages):
                if "id" in message:
                    self._answers.put(message)
                else:
                    self._note(message["method"], message["params"])
        self._answers.put(None)

    def _note(self, event, details):
        if event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif event == "Runtime.exceptionThrown":
            thrown = details["exceptionDetails"]
            self.errors.append(thrown.get("exception", {}).get("description", thrown["text"]))
        elif event == "Runtime.consoleAPICalled" and details["type"] == "error":
            self.errors.append(str(details["args"]))
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            self.errors.append(details["entry"]["text"])


@contextmanager
def chromium():
    """Start a browser, or skip the test. It takes a second, so share one in a module."""
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if not program or os.name != "posix":
        pytest.skip("needs Chromium on the PATH, on Linux or macOS")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [program, *_FLAGS, *as_root, f"--user-data-dir={profile}"]
        with subprocess.Popen(
            ["sh", "-c", _WITH_PIPES, "sh", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process:
            try:
                yield Browser(process)
            finally:
                # It exits at the end of its input.
                with suppress(OSError, subprocess.TimeoutExpired):
                    process.stdin.close()
                    process.wait(10)
                process.kill()
