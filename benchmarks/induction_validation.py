"""Prints the tables of docs/evidence/induction-motor.md: the twin beside measurements and a peer.

python -m benchmarks.induction_validation

The tests of tests/twin/induction hold the same comparisons to their limits.
"""

import argparse
import cmath
import math
from dataclasses import replace

import numpy as np

from benchmarks.tables import heading, row
from rotortwin.twin.induction import (
    PERFECT,
    InductionMotor,
)
from tests.twin.induction.references import (
    EVERY_FAULT,
    MEASURED_RISES,
    MEASURED_SIDEBANDS,
    bench_motor,
    fitted_resistance,
    level,
    measured_short,
    motulator_errors,
    plate_without_power_factor,
    power_error,
    saturated_errors,
    settled,
    sidebands,
    simulated_short,
    step_error,
)


def print_table(title, header, rows):
    print(f"\n{title}")
    heading(*header)
    for cells in rows:
        row(*cells)


def print_numerics():
    rows = [
        [name, *(f"{100 * error:.3f} %" for error in motulator_errors(harmonics))]
        for name, harmonics in (("fundamental wave", False), ("all space harmonics", True))
    ]
    print_table("Beside motulator", ["windings", "currents", "final speed"], rows)
    rows = [
        [name, *(f"{100 * error:.1f} %" for error in saturated_errors(saturation).values())]
        for name, saturation in (("saturating", 0.3), ("linear iron", 0))
    ]
    print_table("With saturation", ["twin", "start", "idle", "loaded", "at 85 %"], rows)
    rows = []
    for fault in EVERY_FAULT:
        connections = ("star", "delta")
        power = max(power_error(bench_motor(c), fault) for c in connections)
        steps = np.max([step_error(c, fault) for c in connections], axis=0)
        size = "" if fault.severity is None else f"{100 * fault.severity:g} %"
        size = f"{fault.severity} bars" if fault.kind == "broken_bar" else size
        size += ", 0 Ω" if fault.options else ""
        rows.append([f"`{fault.label}`", size, *(f"{100 * e:.3f} %" for e in (power, *steps))])
    header = ["fault", "severity", "power", "half step, first 20 ms", "half step, after"]
    print_table("Power balance and step size", header, rows)


def print_sidebands():
    for inertia in (0.004, 0.02):
        rows = []
        for torque, (measured_slip, _, *measured) in MEASURED_SIDEBANDS.items():
            slip, levels = sidebands(inertia, torque)
            misses = levels - measured
            pairs = [f"{m:.1f} / {s:.1f}" for m, s in zip(measured, levels, strict=True)]
            worst = [f"{np.abs(m).max():.1f}" for m in (misses, misses - misses[0])]
            rows.append([f"{torque} N m", f"{measured_slip} / {slip:.3f}", *pairs, *worst])
        header = ["load", "slip", "1 bar", "2", "3", "4", "worst level", "worst rise"]
        print_table(f"Sidebands in dB at {inertia} kg m², measured / twin", header, rows)

    plate = plate_without_power_factor(736, 220, 3.02, 1715, "delta")
    flaws = replace(PERFECT, cage_asymmetry=InductionMotor(plate).imperfections.cage_asymmetry)
    motor, rows = InductionMotor(plate, inertia=0.004, bars=34, imperfections=flaws), []
    for torque, (_, measured, *_) in MEASURED_SIDEBANDS.items():
        runs = (settled(motor, load=torque / plate.torque, steps=3000, seed=s) for s in range(20))
        levels = [level(r[:, 0], 4 * r[:, 3].mean() / math.tau - 60, 60) for r in runs]
        spread = np.percentile(levels, [0, 50, 100])
        rows.append([f"{torque} N m", measured, *(f"{value:.1f}" for value in spread)])
    header = ["load", "measured", "twin, least", "median", "greatest"]
    print_table("Sidebands in dB of 20 healthy cages", header, rows)


def print_shorts():
    def polar(phasor):
        return f"{abs(phasor):.3f} at {math.degrees(cmath.phase(phasor)):.0f}°"

    ohms, rows = fitted_resistance(), []
    for phase in "abc":
        for share, measured_rise in MEASURED_RISES.items():
            measured = measured_short(share, phase)
            twin, rise = simulated_short(share, phase, ohms)
            miss = twin / measured
            misses = f"{abs(miss):.2f}", f"{math.degrees(cmath.phase(miss)):+.0f}°"
            rises = f"{measured_rise:.2f} / {rise:.2f}"
            rows.append([phase, f"{100 * share:g} %", polar(measured), polar(twin), *misses, rises])
    header = ["phase", "shorted", "measured", "twin", "ratio", "angle", "positive sequence"]
    print_table(f"Shorts through {ohms:.1f} Ω", header, rows)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    print_numerics()
    print_sidebands()
    print_shorts()
