"""The shipped inverter model: its delay by speed, its false alarms, and the measured recordings.

    python -m benchmarks.inverter [delays] [healthy] [measured] [--runs N] [--board BOARD]

`delays` and `healthy` are simulated in the plant, and call the detector directly. `measured` goes
through the link.
"""

import argparse
import math
from collections import Counter

import numpy as np

from benchmarks.options import add_parts
from benchmarks.tables import heading, row
from rotortwin.boards.attach import plan_board
from rotortwin.models.inverter.detector import SAMPLING
from rotortwin.models.inverter.plans import Planner, Stretch, rated_frequency
from rotortwin.twin.drive.drive import SWITCHES
from tests import open_switch
from tests.models.inverter import measured as rig
from tests.models.inverter.driven import MOTORS, currents_of, motor_named, said_of

SPEEDS = (0.1, 0.3, 0.5, 0.75, 1.0)
LOADS = (0.2, 1.0)
SHOWS = 0.1
"""A fault shows once it has moved a current by this share of the healthy peak."""
CYCLES = 8


def trial(motor, speed, count, seed):
    """Return the cycles until all `count` switches have been named, and whether another was."""
    random = np.random.default_rng([seed, count, round(100 * speed)])
    cycle = 1000 / (speed * rated_frequency(motor_named(motor)))
    switches = tuple(random.choice(SWITCHES, count, replace=False).tolist())
    settings = {"speed": speed, "load": random.uniform(*LOADS)}
    before = Stretch(round(random.uniform(3, 4) * cycle), settings)
    healthy, faulty = (
        currents_of(motor, before, Stretch(round(CYCLES * cycle), {}, each), seed=seed)
        for each in ((), switches)
    )
    shows = np.argmax(np.abs(faulty - healthy).max(axis=1) > SHOWS * healthy.max())
    said = said_of(faulty)
    named = max(said.index(each) + 1 if each in said else math.inf for each in switches)
    is_wrong = bool(set(said) - {"healthy", "unknown", *switches})
    return (named * SAMPLING.period - shows) / cycle, is_wrong


def delays(options):
    for count, title in ((1, "one switch"), (2, "two at once")):
        heading(title, *(f"{100 * speed:g} %" for speed in SPEEDS), "wrong names")
        for motor in MOTORS:
            cells, wrong = [], 0
            for speed in SPEEDS:
                trials = [trial(motor, speed, count, seed) for seed in range(options.runs)]
                found = np.array([delay for delay, _ in trials])
                wrong += sum(is_wrong for _, is_wrong in trials)
                named = found[np.isfinite(found)]
                median = f"{np.median(named):.1f}" if len(named) else "none"
                cells.append(f"{median}; {sum(found <= 2)}; {len(named)}")
            row(motor, *cells, f"{wrong} of {len(SPEEDS) * options.runs}")
    print(f"\nA cell: the median cycles; of {options.runs} runs, those within two; those named.")


def healthy(options):
    heading("drive", "runs", "minutes", "runs with an alarm")
    for motor in MOTORS:
        samples, alarmed = 0, 0
        for seed in range(5 * options.runs):
            plan = Planner(motor_named(motor), np.random.default_rng(seed)).with_healthy_switches()
            currents = currents_of(motor, *plan.stretches, seed=seed)
            samples += len(currents)
            alarmed += bool(set(said_of(currents)) - {"healthy", "unknown"})
        row(motor, 5 * options.runs, f"{samples / SAMPLING.rate / 60:.0f}", alarmed)


def measured(options):
    if not open_switch.folder():
        print(f"\n{open_switch.MISSING}.")
        return
    heading("file", "outcome", "cycles from showing to naming", "verdicts")
    with plan_board(options.board).attach() as board:
        for name in rig.RATES:
            replayed = rig.replay_measured(name, board)
            cycles = rig.delays_in_cycles(name, replayed) if rig.onsets_of(name) else {}
            said = Counter(label for _, label in replayed.verdicts)
            row(
                name,
                " ".join([replayed.result.outcome, *replayed.result.reasons]),
                ", ".join(f"`{switch}` {delay:.2f}" for switch, delay in cycles.items()),
                ", ".join(f"{count} `{label}`" for label, count in said.items()),
            )


def main():
    parts = {part.__name__: part for part in (delays, healthy, measured)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_parts(parser, parts)
    parser.add_argument("--runs", type=int, default=30, help="for each drive and speed")
    parser.add_argument("--board", default="builtin:inverter", help="for the recordings")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
