"""The measured drive of tests/open_switch.py, put to a board through the link."""

import json
import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rotortwin import api
from rotortwin.hil.run import RunOptions, run
from tests import open_switch

RATES = {"e11": 5000, "e15": 5000, "e33": 1000, "e34": 1000}
_DOUBT = 0.01  # seconds before a switch first shows, which are left unlabelled


@dataclass(frozen=True)
class Replay:
    result: api.Result
    verdicts: list[tuple[float, str]]
    """Each with the end of its window."""

    def first_named(self):
        return {label: end for end, label in reversed(self.verdicts) if "/" in label}


def replay(path, rate, onsets, board):
    """`onsets` has the second from which each switch shows."""
    recording = {"file": str(path), "rate": f"{rate} Hz", "channels": ["ia", "ib", "ic"]}
    duration = api.read_recording(path, rate, recording["channels"]).duration
    edges = [*sorted(set(onsets.values())), duration]
    spans = [(0, edges[0] - _DOUBT * bool(onsets), "healthy")]
    for start, end in pairwise(edges):
        shown = [f"open_switch/{switch}" for switch, onset in onsets.items() if onset <= start]
        spans.append((start, end, "+".join(shown)))
    keys = {
        "recording": recording,
        "truth": [
            {"from": f"{int(1000 * start)} ms", "to": f"{int(1000 * end)} ms", "label": label}
            for start, end, label in spans
        ],
        "expect": {"identify": "place", "within": "80 ms", "settle": "0 s"},
    }
    with TemporaryDirectory() as folder:
        (file := Path(folder, "drive.yaml")).write_text(json.dumps(keys))
        scenario = api.load_scenario(file)
    heard = []
    result = run(scenario, board, RunOptions("lockstep", 0, keep=lambda c: heard.extend(c.heard)))
    verdicts = [each.verdict for each in heard if getattr(each, "verdict", None)]
    return Replay(result, [(each.end / 1000, each.label) for each in verdicts])


def onsets_of(name):
    return {switch: n / RATES[name] for switch, n in open_switch.FAULTS.get(name, {}).items()}


def replay_measured(name, board):
    return replay(open_switch.folder() / f"{name}.csv", RATES[name], onsets_of(name), board)


def delays_in_cycles(name, replayed):
    """From each switch's showing to its naming. A cycle is that of the healthy first samples."""
    healthy = min(open_switch.FAULTS[name].values())
    rows = np.loadtxt(open_switch.folder() / f"{name}.csv", delimiter=",", skiprows=1)
    vector = rows[:healthy, :3] @ np.exp(2j * np.pi / 3 * np.arange(3))
    frequency = abs(np.diff(np.unwrap(np.angle(vector))).mean()) * RATES[name] / math.tau
    named = replayed.first_named()
    return {
        switch: (named.get(f"open_switch/{switch}", math.inf) - onset) * frequency
        for switch, onset in onsets_of(name).items()
    }
