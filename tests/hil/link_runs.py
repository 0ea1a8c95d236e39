"""A short scenario with link faults, and boards to run it against."""

import struct
import sys
from contextlib import suppress

import pytest

from rotortwin.hil.link.board import Board, ResetControl
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from tests.hil.page_board import SAMPLES, Honest, listening, unpack
from tests.hil.runs import write

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs pseudo-terminals")
both_clocks = pytest.mark.parametrize("clock", ["lockstep", "realtime"])

SCENARIO = """
machine: induction-1.1kw
duration: 2.5 s
timeline:
  - {at: 1.3 s, inject: overload, severity: 180 %, for: 0.8 s}
expect: {settle: 0.2 s, within: 0.6 s, deadline: 0.5 s}
link:
"""
UNPLUG = "at: 0.3 s, inject: unplug, for: 0.3 s"
RESET = "at: 0.3 s, inject: reset, for: 0.4 s"


def scenario_with(*entries):
    return SCENARIO + "".join(f"  - {{{entry}}}\n" for entry in entries)


class Hardy(Honest, ResetControl):
    """Drops damaged frames, as the protocol asks. It is its own reset button."""

    def serve(self, read, write):
        self.write, rest = write, b""
        with suppress(OSError):
            while data := read(65536):
                *frames, rest = (rest + data).split(b"\0")
                for frame in frames:
                    try:
                        message = unpack(frame)
                    except (AssertionError, IndexError):
                        continue
                    self.hear(*message)

    def restart(self, port):
        self.session = None

    def samples_heard(self):
        return [payload for kind, payload in self.heard if kind == SAMPLES]


def run_linked(folder, board, *entries, clock="lockstep", baud=921_600, **options):
    scenario = load_scenario(write(folder, scenario_with(*entries)))
    with listening(board) as url:
        attached = Board("test", "port", url, baud, resettable=True, control=board)
        return run(scenario, attached, RunOptions(clock, seed=1, **options))


class Wedged(Hardy):
    def take(self, payload):
        if self.index in (None, struct.unpack_from("<I", payload)[0]):
            super().take(payload)
