"""Boards that trip: some from the protocol's page alone, and the example relay in C."""

import math
import os
import shutil
import struct
import subprocess
from pathlib import Path

from rotortwin.firmware.export import link_library, write_project
from tests.hil.page_board import Honest

TRIP, RECLOSE = 0x89, 0x8A
EXAMPLES = Path(__file__).parents[2] / "examples"
WINDOW = "{at: 2 s, inject: overload, severity: 300 %, for: 8 s, trip_after: 1 s, trip_within: 3 s}"


def on_the_test_set(*entries, keys="expect: {control: false}"):
    timeline = "".join(f"  - {entry}\n" for entry in entries)
    return f"machine: relay-test-set\nduration: 20 s\n{keys}\ntimeline:\n{timeline}"


class Relay(Honest):
    """Trips once a line has carried over `limit` amperes for `delay` seconds, and names nothing."""

    limit, delay, off_time = 3.1, 0.5, math.inf
    bits, full_scale = 16, 250.0
    over = 0
    tripped_at = None

    def __init__(self, **changes):
        super().__init__(taken=[], **changes)

    def detect(self, rows):
        self.taken += list(rows)[-self.period :]
        rms = max(math.hypot(*line) for line in zip(*rows, strict=True)) / math.sqrt(len(rows))
        self.over = self.over + self.period if rms > self.limit else 0
        return "healthy"

    def answer(self, first, label):
        self.say(first, label)
        if self.over >= self.delay * self.rate:
            self.trip()
        elif self.tripped_at and self.index >= self.tripped_at + self.off_time * self.rate:
            self.tripped_at = None
            self.send(RECLOSE, b"")

    def trip(self, seen=None):
        self.over, self.tripped_at = 0, self.index
        self.send(TRIP, struct.pack("<I", self.index if seen is None else seen))


class ByTheClock(Relay):
    """Ignores its samples. `plan` has the seconds at which it trips, recloses or says a label."""

    plan = ()
    says = "healthy"
    claims = None

    def answer(self, first, label):
        for time, what in self.plan:
            if self.index - self.period < round(time * self.rate) <= self.index:
                if what == "trip":
                    self.trip(round((self.claims or time) * self.rate))
                elif what == "reclose":
                    self.send(RECLOSE, b"")
                else:
                    self.says = what
        self.say(first, self.says)


class Cycling(Relay):
    """Trips again and again, each time 7 ms later in the mains' cycle."""

    rate, window, period, cycle = 5000, 5, 5, 5035
    limit, off_time = math.inf, 0.2

    def answer(self, first, label):
        super().answer(first, label)
        self.taken.clear()
        if self.index % self.cycle == 0:
            self.trip()


def build_example(folder, target="relay", settings=""):
    """Return the example relay's folder, built as its Makefile says."""
    leftovers = shutil.ignore_patterns("*.elf", "relay", "rotortwin-link")
    for name in ("relay", "stm32"):
        shutil.copytree(EXAMPLES / name, folder / name, ignore=leftovers)
    write_project(link_library(), folder / "relay/rotortwin-link", force=True)
    make = ["make", "-s", target, f"SETTINGS=-Werror {settings}"]
    subprocess.run(make, cwd=folder / "relay", check=True)
    return folder / "relay"


if __name__ == "__main__":
    Cycling().serve(lambda size: os.read(0, size), lambda data: os.write(1, data))
