"""Checks of the installed wheel, which `.ci/wine` runs on a Windows Python."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

PATIENCE = 240
"""Seconds. Only a hang takes so long, however busy the host is."""


class Command:
    """`rotortwin` in a console of its own, with its output sent to a file."""

    def __init__(self, words, log):
        self._log = log
        hidden = subprocess.STARTUPINFO(dwFlags=subprocess.STARTF_USESHOWWINDOW)
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [Path(sys.executable).with_name("rotortwin.exe"), *map(str, words)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                creationflags=subprocess.CREATE_NEW_CONSOLE,
                startupinfo=hidden,
            )

    @property
    def output(self):
        return self._log.read_text("utf-8", "replace")

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.2)
        return found

    def press(self, key):
        """Send Ctrl-C or Ctrl-Break to every process of the console, as the keyboard does."""
        keyboard = Path(__file__).with_name("keyboard.py")
        command = [sys.executable, keyboard, str(self.process.pid), key]
        subprocess.run(command, check=True, timeout=PATIENCE)

    def ends_with(self, code):
        assert self.process.wait(PATIENCE) == code, self.output
        assert "Traceback" not in self.output, self.output
        return self.output


def programs():
    """Return their names and ids. Wine starts and ends its own services when it likes."""
    table = subprocess.check_output("wmic process get Name,ProcessId").replace(b"\0", b"")
    return set(re.findall(rb"(rotortwin|python|firmware|cmd)\.exe +(\d+)", table))


@pytest.fixture
def rotortwin(tmp_path, monkeypatch):
    """Starts commands in an empty folder. None of their processes may outlive the check."""
    (tmp_path / "my tëst").mkdir()
    monkeypatch.chdir(tmp_path / "my tëst")
    before, started = programs(), []
    assert (b"python", b"%d" % os.getpid()) in before

    def start(*words):
        started.append(Command(words, tmp_path / f"{len(started)}.log"))
        return started[-1]

    yield start
    deadline = time.monotonic() + 20
    while (left := programs() - before) and time.monotonic() < deadline:
        time.sleep(0.2)
    for _, pid in left:
        os.kill(int(pid), signal.SIGTERM)
    assert not left
