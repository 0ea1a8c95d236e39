"""The speed of a motor on its drive, on one core, beside motulator's on the same job.

python -m benchmarks.drive --peer PYTHON

PYTHON is an interpreter, 3.12 or later, that has motulator 0.18. The job is 2 s of vector control
at 10 kHz: a start to 80 % speed, and then a step to 70 % load. Speeds are simulated seconds per
CPU second, the best of three rounds in which the two take turns. Only the twin has dead time.
"""

import argparse
import json
import math
import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.induction import speed
from rotortwin.models.card import markdown_table
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.machine import Fault
from tests.twin.drive.references import KINDS, motor_of, peer_job, with_rectifier

SECONDS, SPEED, LOAD, LOAD_FROM = 2.0, 0.8, 0.7, 1.0
ROUNDS = 3


def ask_peer(python, jobs):
    command = [python, Path(__file__).with_name("drive_peer.py")]
    done = subprocess.run(command, input=json.dumps(jobs), text=True, stdout=subprocess.PIPE)
    done.check_returncode()
    return json.loads(done.stdout)


def twin_on_the_job(motor):
    """Return the pace, with the twin's making, and the rms current at the end."""
    began = time.process_time()
    twin = motor.start(0, {"speed": SPEED, "load": 0.0}, standstill=True)
    twin.advance(round(1000 * LOAD_FROM))
    twin.set("load", LOAD)
    run = twin.advance(round(1000 * (SECONDS - LOAD_FROM)))
    return SECONDS / (time.process_time() - began), math.sqrt(np.mean(run[-2000:, :3] ** 2))


def beside_motulator(python):
    rows = []
    for kind in KINDS:
        motor = motor_of(kind, linear=True, ramp=0.5)
        plain = peer_job(motor, SPEED, LOAD, SECONDS, LOAD_FROM)
        twin_on_the_job(motor)  # loads the kernel, as the peer's imports are not timed either
        own, peer = [], []
        for _ in range(ROUNDS):
            own += [twin_on_the_job(motor) for _ in range(2)]
            peer.append(ask_peer(python, [with_rectifier(plain, motor), plain]))
        pace, current = max(own)
        paces = [max(each[n]["pace"] for each in peer) for n in range(2)]
        cells = (f"{each:.2f} ({pace / each:.0f} times)" for each in paces)
        rows.append([kind, f"{pace:.0f}", *cells, f"{current:.3f} / {peer[0][0]['current']:.3f}"])
    header = [
        "motor",
        "twin",
        "motulator",
        "on a stiff link",
        "A rms at the end",
    ]
    print(markdown_table(header, rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has motulator")
    if python := parser.parse_args().peer:
        beside_motulator(python)
    states = {"healthy": [], "open switch": [Fault("open_switch", "a_high")]}
    rows = [
        [name, state, *(f"{speed(load_machine(name), faults, block):.0f}" for block in (1000, 1))]
        for name in ("drive-2.2kw", "pmsm-2.2kw")
        for state, faults in states.items()
    ]
    print("\nIn the plant, and through the sensors.\n")
    print(markdown_table(["machine", "state", "long blocks", "1 ms steps"], rows))


if __name__ == "__main__":
    main()
