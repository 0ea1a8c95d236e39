"""The induction motor's speed on one core, beside motulator's, in one run.

python -m benchmarks.induction --peer PYTHON

PYTHON is an interpreter, 3.12 or later, that has motulator 0.18. Speeds are simulated seconds per
CPU second, the best of three. The twin is in the plant, and its blocks end at each change of the
site. motulator has no faults.
"""

import argparse
import json
import math
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario import Scenario
from rotortwin.twin.machine import Fault

SECONDS = 5
SHORT, ECCENTRICITY = Fault("winding_short", "a", 0.1), Fault("eccentricity", None, 0.4)
SETTLED = (
    SHORT,
    Fault("phase_short", "ab", 0.1),
    Fault("high_resistance", "a", 1.0),
    Fault("broken_bar", None, 2),
    ECCENTRICITY,
    Fault("undervoltage", None, 0.1),
    Fault("overvoltage", None, 0.1),
    Fault("voltage_unbalance", None, 0.03),
    Fault("voltage_sag", "a", 0.2),
    Fault("open_phase", "a"),
    Fault("overload", None, 1.5),
)


def speed(motor, faults, block):
    """As a run simulates it: in the plant, and through the sensors."""
    best = 0.0
    for _ in range(3):
        player = Player(Scenario("speed", motor, SECONDS), 1)
        for fault in faults:
            player.timeline.inject(fault)
        began = time.process_time()
        while player.step < 1000 * SECONDS:
            player.advance(block)
        best = max(best, SECONDS / (time.process_time() - began))
    return best


def switching_times(motor):
    """Return the wall time of each step that injects or clears a fault, first ones included."""
    twin, times = motor.start(1), []
    for fault in SETTLED * 20:
        for switch, argument in ((twin.inject, fault), (twin.clear, fault.label)):
            began = time.perf_counter()
            switch(argument)
            twin.advance(1)
            times.append(time.perf_counter() - began)
            twin.advance(20)
    return np.array(times)


def time_peer(python, motor):
    """Return motulator's version and its timings, for the same motor as a Γ circuit in star."""
    plate, circuit = motor.nameplate, motor.circuit
    to_star = 1 / 3 if plate.connection == "delta" else 1
    γ = circuit.stator_inductance / circuit.magnetizing_inductance
    job = {
        "gamma": {
            "n_p": plate.pole_pairs,
            "R_s": to_star * circuit.stator_resistance,
            "R_r": to_star * γ**2 * circuit.rotor_resistance,
            "L_ell": to_star * (γ**2 * circuit.rotor_inductance - circuit.stator_inductance),
            "L_s": to_star * circuit.stator_inductance,
        },
        "inertia": motor.inertia,
        "friction": circuit.friction,
        "load": plate.torque,
        "peak_voltage": math.sqrt(2 / 3) * plate.voltage,
        "frequency": plate.frequency,
    }
    command = [python, Path(__file__).with_name("induction_peer.py"), json.dumps(job)]
    answer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return answer["version"], answer["timings"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has motulator")
    parser.add_argument("--machine", default="induction-1.1kw")
    options = parser.parse_args()
    motor, fastest = load_machine(options.machine), None

    if options.peer:
        version, timings = time_peer(options.peer, motor)
        print(f"| motulator {version} | x real time | final rpm |\n|---|---|---|")
        for name, (rate, final_speed) in timings.items():
            print(f"| {name} | {rate:.2f} | {final_speed * 60 / math.tau:.0f} |")
        peers = [rate for rate, _ in timings.values()]
        fastest = max(peers[:2]), max(peers)
        print("\nIn brackets: times its fastest setting that gives 10 kHz / its fastest of all.")

    ramps = [replace(fault, ramp=2.0 * SECONDS) for fault in (SHORT, ECCENTRICITY)]
    states = {"healthy": [], **{fault.label: [fault] for fault in SETTLED}}
    states["ramping short and eccentricity"] = ramps
    print(f"\n| {options.machine} | x real time, long blocks | 1 ms blocks |\n|---|---|---|")
    for name, faults in states.items():
        rates = [speed(motor, faults, block) for block in (1000, 1)]
        cells = [
            f"{rate:.0f} ({rate / fastest[0]:.0f} / {rate / fastest[1]:.0f})"
            if fastest
            else f"{rate:.0f}"
            for rate in rates
        ]
        print(f"| {name} | {' | '.join(cells)} |")

    times = 1e6 * switching_times(motor)
    print(
        f"\nA step that injects or clears a fault: median {np.median(times):.0f} µs, "
        f"longest of {len(times)} {times.max():.0f} µs."
    )
    began = time.process_time()
    for seed in range(100):
        motor.start(seed)
    print(f"A settled start: {10 * (time.process_time() - began):.1f} ms.")


if __name__ == "__main__":
    main()
