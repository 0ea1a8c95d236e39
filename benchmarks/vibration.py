"""What the vibration costs: in the twin, and in real time at 25.6 kHz on a line of 921,600 baud.

    python -m benchmarks.vibration [--seconds 120]

The peer is the same motor with no vibration, timed in turn with it.
"""

import argparse
import time

import numpy as np

from benchmarks.realtime import bare_loop
from rotortwin import api
from rotortwin.models.stages import Stage, staged
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.tap import Tap
from rotortwin.twin.machine import VIBRATION_RATE

SPALL = api.Fault("bearing", "inner", 1e-3)
JOBS = {
    "no vibration": ("torque", None),
    "no vibration, with a spall": ("torque", SPALL),
    "one axis at 25.6 kHz": ("accel_v", None),
    "the same, with a spall": ("accel_v", SPALL),
}
_SECONDS = 10
_ROUNDS = 7


def pace(machine, channel, fault, steps):
    """Return simulated seconds per CPU second, in the plant and through the sensors."""
    player = Player(staged(machine, [Stage(_SECONDS, fault=fault)]), 1)
    tap = Tap(player, [machine.channels_by_name()[channel]], machine.rate_of([channel]))
    began = time.process_time()
    while player.step < 1000 * _SECONDS:
        tap.advance(steps)
    return _SECONDS / (time.process_time() - began)


def twins():
    print("| motor | job | in long blocks | in 1 ms steps |\n|---|---|---|---|")
    for name in ("induction-1.1kw", "dc-motor"):
        machine = api.load_machine(name)
        rounds = [
            [[pace(machine, *job, steps) for steps in (200, 1)] for job in JOBS.values()]
            for _ in range(_ROUNDS)
        ]
        for job, (blocks, steps) in zip(JOBS, np.median(rounds, axis=0), strict=True):
            print(f"| `{name}` | {job} | {blocks:.0f} | {steps:.0f} |", flush=True)


@api.detector(
    channels=["accel_v"], rate=f"{VIBRATION_RATE} Hz", window="0.5 s", labels=["healthy", "bearing"]
)
def listens(window):
    return "healthy"


def real_time(seconds):
    @api.scenario(machine="induction-1.1kw", duration=f"{seconds} s")
    def healthy(rig):
        yield rig.wait(seconds)

    began = time.process_time()
    result = api.run(healthy, f"python:{__file__}::listens", seed=1)
    share, link, timing = (time.process_time() - began) / seconds, result.link, result.timing
    steps, late, *_ = bare_loop(seconds)
    print(
        f"\nOutcome {result.outcome}. {link.frames_lost} of {link.frames_sent:,} frames were lost, "
        f"on {link.line_share:.0%} of {result.info.board.baud:,} baud, at {share:.0%} of a core. "
        f"{timing.late_steps} of {timing.steps:,} steps were late, and {late} of {steps:,} of a "
        "bare timer loop's."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=120)
    seconds = parser.parse_args().seconds
    twins()
    real_time(seconds)
