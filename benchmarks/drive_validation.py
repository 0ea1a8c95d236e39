"""The figures of docs/evidence/drives.md: beside motulator, its own energy, and a measured drive.

python -m benchmarks.drive_validation [--peer PYTHON] [--figure FILE]

PYTHON has motulator 0.18, and computes its stored results anew. The figure needs matplotlib.
"""

import argparse
import json
import sys

import numpy as np

from benchmarks.drive import ask_peer
from rotortwin.models.card import markdown_table
from tests import open_switch
from tests.twin.drive import references
from tests.twin.drive.references import KINDS, POINTS, motor_of

SEEDS = range(10)
VARIANTS = {
    "as assumed": {},
    "the motor's own inertia, and the default speed loop": {"inertia": 0.00294, "speed_loop": None},
    "a current loop of 200 Hz": {"current_loop": 200},
    "a current loop of 800 Hz": {"current_loop": 800},
    "a link of 60 V": {"dc_link": 60},
}


def store_references(python):
    jobs = references.reference_jobs()
    results = ask_peer(python, list(jobs.values()))
    kept = [{key: value for key, value in each.items() if key != "pace"} for each in results]
    lines = (f"{json.dumps(name)}: {json.dumps(r)}" for name, r in zip(jobs, kept, strict=True))
    references.MOTULATOR.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def beside_motulator():
    print(f"Fed the same voltages, the PMSM is within {references.fed_error():.3%} of the peak.\n")
    rows = []
    for kind in KINDS:
        for speed, load in POINTS:
            own, peer = references.closed_loop(kind, speed, load)
            pairs = (f"{a:.{n}f} / {b:.{n}f}" for a, b, n in zip(own, peer, (3, 1, 1), strict=True))
            rows.append(
                [kind, f"{speed:.0%}", f"{load:.0%}", *pairs, f"{own[0] / peer[0] - 1:.2%}"]
            )
    header = ["motor", "speed", "load", "A rms", "link, V", "ripple, V rms", "current's error"]
    print("The twin / motulator.\n\n" + markdown_table(header, rows))


def power_balance():
    motors = {kind: motor_of(kind) for kind in KINDS} | {"V/f": motor_of("induction", control="vf")}
    for name, motor in motors.items():
        cases = references.each_fault(motor)
        errors = np.array([references.power_errors(motor, *faults) for faults in cases])
        for part, column in zip(("motor", "whole"), errors.T, strict=True):
            worst = "+".join(fault.label for fault in cases[column.argmax()])
            print(f"{name}, {part}: within {column.max():.3%} in {len(cases)} cases ({worst})")


def beside_the_measured_drive():
    rows = []
    for title, options in VARIANTS.items():
        e11, e15 = (
            [open_switch.beside_the_twin(name, seed, **options) for seed in SEEDS]
            for name in open_switch.FAULTS
        )
        stages = [max(p.error(p.stages()[n]) for p in e11) for n in range(2)]
        stages += [max(p.error(p.stages()[0]) for p in e15)]
        cycles = [max(p.error(cycle) for p in each for cycle in p.cycles()) for each in (e11, e15)]
        alike = all(a == b for p in e11 + e15 for a, b in map(p.lost, p.stages()))
        rows.append([title, str(alike), *(f"{error:.0%}" for error in stages + cycles)])
    header = ["twin", "same half-waves", "e11, one", "e11, two", "e15", "e11 by cycle", "e15 too"]
    print(f"\nFrom the healthy recordings: {open_switch.rig()}")
    print(f"\nThe worst of {len(SEEDS)} seeds.\n\n" + markdown_table(header, rows))


def draw(path):
    from matplotlib.figure import Figure

    figure = Figure((13, 6), layout="constrained")
    for name, axes in zip(open_switch.FAULTS, figure.subplots(2, 2, sharey=True), strict=True):
        pair = open_switch.beside_the_twin(name)
        time = 1000 * np.arange(len(pair.measured)) / open_switch.RATE
        for source, ax in zip(("measured", "twin"), axes, strict=True):
            ax.plot(time, getattr(pair, source), linewidth=1, label=["ia", "ib", "ic"])
            ax.vlines(time[pair.onsets], -65, 65, "k", "dotted")
            title = f"{name}, {source}: {' and '.join(open_switch.FAULTS[name])} open"
            ax.set(title=title, xlabel="ms", ylabel="A")
    figure.axes[0].legend(ncols=3, loc="upper left")
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--figure")
    options = parser.parse_args()
    if options.peer:
        store_references(options.peer)
    beside_motulator()
    power_balance()
    if not open_switch.folder():
        sys.exit(open_switch.MISSING)
    beside_the_measured_drive()
    if options.figure:
        draw(options.figure)


if __name__ == "__main__":
    main()
