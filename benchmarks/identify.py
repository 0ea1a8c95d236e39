"""How well and how fast `rotortwin identify` recovers hidden motors from a noisy 10 s start.

    python -m benchmarks.identify [--motors 12] [--unknown-temperature]

Each motor is simulated by the full twin, with its default imperfections and sensors. Each fit is
told the motor's temperature. A fit of currents alone is told that the supply is stiff, and has its
rated voltage. With ROTORTWIN_ITSC set, the healthy ITSC recordings are fitted too.
"""

import argparse
import math
import time
from dataclasses import replace
from itertools import product

import numpy as np

from rotortwin.identify.comparison import compare, fitted_motor
from rotortwin.identify.fit import identify
from rotortwin.identify.unknowns import Known
from rotortwin.scenarios.machines import builtin_machines, load_machine
from rotortwin.scenarios.recording_file import read_recording
from tests import itsc
from tests.identify.motors import BALDOR, BOTH, CURRENTS, WARM, errors, hide, record


def hidden_motors(count, channels):
    names = [name for name in builtin_machines() if name.startswith("induction")]
    results, seconds, replays = {}, [], []
    for n in range(count):
        seed, guess = 100 + n, load_machine(names[n % len(names)])
        load, law = (0.0, 0.4, 0.8, 1.0)[n % 4], "fan" if n % 3 == 2 else "constant"
        motor = hide(guess, seed, law)
        recording = record(motor, seed, load, channels)
        stiff = replace(WARM, voltage=guess.nameplate.voltage, supply_impedance=0.0)
        began = time.perf_counter()
        fit = identify(guess, recording, WARM if channels == BOTH else stiff)
        replays.append(compare(fitted_motor(guess, fit), fit).error)
        seconds.append(time.perf_counter() - began)
        for name, error in errors(fit, motor, load).items():
            results.setdefault(name, []).append((error, fit.estimates[name]))

    print(f"\n{count} hidden motors, from {fit.mode}")
    print(f"seconds a fit: median {np.median(seconds):.1f}, longest {max(seconds):.1f}")
    print(f"replay's error: median {np.median(replays):.1%}, worst {max(replays):.1%}")
    print(f"{'':24}{'median':>8}{'worst':>8}{'interval':>10}{'covered':>9}{'pinned':>8}")
    for name, rows in results.items():
        sizes = [abs(error) for error, _ in rows]
        widths = [estimate.uncertainty for _, estimate in rows]
        covered = sum(abs(math.log1p(error)) <= estimate.uncertainty for error, estimate in rows)
        pinned = sum(estimate.verdict == "pinned down" for _, estimate in rows)
        print(
            f"{name:24}{np.median(sizes):8.1%}{max(sizes):8.1%}{np.median(widths):10.1%}"
            f"{covered:9}{pinned:8}"
        )


def unknown_temperature(count):
    names = [name for name in builtin_machines() if name.startswith("induction")]
    print(f"\n{count} motors, with no temperature given: the errors of both resistances")
    print(f"{'circuit':10}{'°C':>4}{'median':>8}{'worst':>8}{'covered':>10}")
    for is_hidden, temperature in product((False, True), (20.0, 55.0, 95.0)):
        sizes, covered = [], 0
        for n in range(count):
            seed, guess = 100 + n, load_machine(names[n % len(names)])
            motor = hide(guess, seed) if is_hidden else guess
            fit = identify(guess, record(motor, seed, 0.4, seconds=2.0, temperature=temperature))
            for name in ("stator_resistance", "rotor_resistance"):
                sizes.append(abs(errors(fit, motor, 0.4)[name]))
                low, high = fit.estimates[name].interval
                covered += low <= getattr(motor.circuit, name) <= high
        print(
            f"{'hidden' if is_hidden else 'nameplate':10}{temperature:4.0f}{np.median(sizes):8.1%}"
            f"{max(sizes):8.1%}{covered:4} of {len(sizes)}",
            flush=True,
        )


def measured_motor(folder):
    print("\nITSC, healthy, at no load, in an unknown unit")
    for file in itsc.read_index(folder):
        if file.healthy:
            recording = read_recording(file.path, itsc.RATE, itsc.CHANNELS)
            fit = identify(BALDOR, recording, Known(load=0.0, uncalibrated=True))
            error = compare(fitted_motor(BALDOR, fit), fit).error
            pinned = [name for name, e in fit.estimates.items() if e.verdict == "pinned down"]
            print(f"{file.path.name}: {fit.measured.frequency:.2f} Hz, replay {error:.1%} off")
            print(f"  pinned down: {pinned or 'nothing'}", *fit.warnings, sep="\n  ")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--motors", type=int, default=12)
    parser.add_argument("--unknown-temperature", action="store_true", help="measure only that")
    options = parser.parse_args()
    if options.unknown_temperature:
        unknown_temperature(options.motors)
        return
    for channels in (BOTH, CURRENTS):
        hidden_motors(options.motors, channels)
    if folder := itsc.find_folder():
        measured_motor(folder)
    else:
        print(f"\nSkipped the measured motor: {itsc.MISSING}.")


if __name__ == "__main__":
    main()
