"""A sampling board written from the protocol's page, on a real port, and the real command."""

import json
import os
import queue
import re
import select
import signal
import struct
import threading
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from tests.cli.command import started
from tests.hil.page_board import HELLO, STOP, pack, text, unpack

RECORD, SOURCE, CAPTURE = 0x06, 0x86, 0x87
PATIENCE = 90
SCALE, ZERO = 0.01, 2048


def currents(seconds, rate=1000, weak=1.0):
    """Return whole cycles of three phases at 50 Hz, with noise. `weak` scales phase b."""
    angles = np.pi * (100 * np.arange(round(seconds * rate))[:, None] / rate - [0, 2 / 3, 4 / 3])
    noise = np.random.default_rng(0).normal(0, 0.02, angles.shape)
    return 4 * np.cos(angles) * [1, weak, 1] + noise


class SamplingBoard:
    """12 bits, unsigned. It plays `idle` over and over, at `speed` times real time."""

    def __init__(self, port, idle, rate=1000, names=("ia", "ib", "ic"), speed=3):
        self.port, self.idle, self.rate, self.names, self.speed = port, idle, rate, names, speed
        self._script = queue.SimpleQueue()
        self._thread = None

    def plug(self):
        """Each time it is another terminal, which a link names as udev's would."""
        import tty  # not on Windows

        self._own, self._other = os.openpty()
        tty.setraw(self._other)
        os.set_blocking(self._own, False)
        self.port.symlink_to(os.ttyname(self._other))
        self._index, self._is_recording, self._is_plugged = 2**32 - 500, False, True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def pull(self):
        if self._thread:
            self._is_plugged = False
            self._thread.join()
            self._thread = None
            self.port.unlink()
            os.close(self._own)
            os.close(self._other)

    def play(self, *steps):
        """Each step is samples, a number of them to lose, or "reset". Return when all are sent."""
        self._script.put((steps, done := threading.Event()))
        assert done.wait(PATIENCE)

    def _serve(self):
        self._heard = b""
        with suppress(EOFError):
            while True:
                steps, done = self._script.get() if self._script.qsize() else ([self.idle], None)
                for step in steps:
                    if isinstance(step, str):
                        self._index, self._is_recording = 0, False
                        self._write(b"rst:0x1 (POWERON_RESET)\r\n\0")
                    elif isinstance(step, int):
                        self._index += step
                    else:
                        self._send(step)
                if done:
                    done.set()

    def _send(self, samples):
        counts = np.clip(np.rint(samples / SCALE + ZERO), 0, 4095).astype("<u2")
        for frame in np.split(counts, range(100, len(counts), 100)):
            self._listen()
            while not self._is_recording:
                self._listen(0.05)
            self._write(pack(CAPTURE, struct.pack("<I", self._index % 2**32) + frame.tobytes()))
            self._index += len(frame)
            time.sleep(len(frame) / self.rate / self.speed)

    def _listen(self, timeout=0.0):
        if not self._is_plugged:
            raise EOFError
        if select.select([self._own], [], [], timeout)[0]:
            *frames, self._heard = (self._heard + os.read(self._own, 4096)).split(b"\0")
            for kind, _ in map(unpack, filter(None, frames)):
                self._is_recording = kind == RECORD
                if kind != STOP:
                    assert kind in (HELLO, RECORD)
                    head = struct.pack("<fBB", self.rate, 12, 1) + text("clamp") + text("<b>1\x1b")
                    channels = [text(name) + struct.pack("<ff", SCALE, ZERO) for name in self.names]
                    self._write(pack(SOURCE, b"".join([head, bytes([len(channels)]), *channels])))

    def _write(self, data):
        while data and self._is_plugged:
            if select.select([], [self._own], [], 0.05)[1]:
                data = data[os.write(self._own, data) :]


@contextmanager
def plugged(folder, idle, **keys):
    board = SamplingBoard(folder / "ttyCLAMP", idle, **keys)
    board.plug()
    try:
        yield board
    finally:
        board.pull()


class Running:
    def __init__(self, process):
        self.process, self.lines, self._seen = process, [], 0
        threading.Thread(target=lambda: self.lines.extend(process.stdout), daemon=True).start()
        self.opcua, self.http = re.findall(r"\w+(?:\.tcp)?://[\d.:]+", self.expect("OPC UA at"))

    def expect(self, pattern):
        """Return the next line that has the pattern."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if self._seen == len(self.lines):
                assert self.process.poll() is None, self.process.stderr.read()
                time.sleep(0.02)
                continue
            self._seen += 1
            if re.search(pattern, line := self.lines[self._seen - 1]):
                return line
        raise AssertionError(f"no {pattern!r} in:\n{''.join(self.lines)}")

    def expect_saved(self):
        return self.expect(r"  saved ").split("saved", 1)[1].strip()

    @property
    def verdicts(self):
        return [found[1] for line in self.lines if (found := re.search(r" verdict +(\S+),", line))]

    def view(self):
        with urlopen(f"{self.http}/state.json") as answer:
            return json.load(answer)

    def metrics(self):
        with urlopen(f"{self.http}/metrics") as answer:
            families = text_string_to_metric_families(answer.read().decode())
        return {
            (s.name.removeprefix("rotortwin_"), *s.labels.values()): s.value
            for family in families
            for s in family.samples
        }


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def monitoring(folder, detector, *options, **keys):
    ports = "--opcua-port", 0, "--http-port", 0, "--pki", folder / "pki"
    arguments = "pump", "--board", folder / "ttyCLAMP", "--detector", detector, *ports, *options
    with started(folder, "monitor", *arguments, **keys) as process:
        try:
            yield Running(process)
            if process.poll() is None:
                process.send_signal(signal.SIGTERM)
                assert (process.wait(PATIENCE), process.stderr.read()) == (0, "")
        finally:
            process.kill()
