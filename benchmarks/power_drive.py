"""The power model on drives, in the plant: faults by speed and control, and false alarms.

    python -m benchmarks.power_drive [faults] [healthy] [--runs N] [--minutes N] [--seed N]

Each run is commissioned at one speed from 30 to 100 %, and has its fault at the speed of its row.
A healthy minute has four changes of speed, three of load, and a stop.
"""

import argparse
import json
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.campaigns import MOTORS, add_options, report
from benchmarks.options import add_parts
from rotortwin.boards.attach import plan_board
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.machines import find_machine
from rotortwin.scenarios.scenario_file import load_scenario

CONTROLS = {"vector": "drive-2.2kw", "vf": str(Path(__file__).parent / "drives" / "2.2kw-vf.yaml")}
SPEEDS = ("30 %", "60 %", "100 %")
ANY_POINT = {"speed": "30..100 %", "load": "0..100 %"}
LOAD = {"load": "60..100 %"}
FAULTS = [
    {"inject": "winding_short/a..c", "severity": "5 %"},
    {"inject": "phase_short/ab..ca", "severity": "5 %"},
    {"inject": "high_resistance/a..c", "severity": "50 %"},
    {"inject": "open_phase/a..c"},
    {"inject": "eccentricity", "severity": "40 %"},
    {"inject": "broken_bar", "severity": 1},
]
HEALTHY_MINUTE = [
    {"at": "0 s", "commission": "2 s", **ANY_POINT},
    *({"at": at, **ANY_POINT} for at in ("2..10 s", "12..20 s", "22..28 s")),
    {"at": "31..33 s", "running": False},
    {"at": "37 s", "running": True, **ANY_POINT},
    *[{"at": "3..59 s", "load": "0..100 %"}] * 3,
]


def on_a_drive(machine, control, folder):
    """Return a file with the motor of a machine that is on the mains."""
    source = find_machine(machine)
    file = Path(folder, f"{source.stem}-{control}.yaml")
    file.write_text(f"{source.read_text()}\ndrive: {{control: {control}}}\n")
    return str(file)


def report_healthy(machine, model, seeds, folder):
    file = Path(folder, "healthy.yaml")
    keys = {"machine": machine, "duration": "60 s", "timeline": HEALTHY_MINUTE}
    file.write_text(json.dumps(keys))
    scenario, tally = load_scenario(str(file)), Counter()
    with plan_board(f"builtin:{model}").attach() as board:
        for seed in seeds:
            score = run(scenario, board, RunOptions("lockstep", seed)).score
            tally.update(
                seconds=score.false_alarms.healthy_time,
                alarms=score.false_alarms.count,
                due=score.windows.due,
                unknown=score.windows.abstained,
            )
            if score.false_alarms.count:
                print(f"seed {seed}: {score.false_alarms.spans}")
    print(
        f"{Path(machine).name}: {tally['alarms']} false alarms in {tally['seconds'] / 60:.1f} min, "
        f"and `unknown` out of turn in {tally['unknown']} of {tally['due']} windows.",
        flush=True,
    )


def options_of(description, minutes):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    add_parts(parser, ["faults", "healthy"])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--minutes", type=int, default=minutes, help="for each machine")
    add_options(parser)
    return parser.parse_args()


def seeds_of(options, machine_index):
    first = 1000 * (100 * options.seed + machine_index)
    return range(first, first + options.minutes)


def report_faults(control, speed, options):
    keys = {
        "machine": CONTROLS[control],
        "settings": ANY_POINT | LOAD,
        "steps": {"speed": speed} | LOAD,
        "commission": "2 s",
        "expect": {"identify": "place"},
        "faults": [fault | {"runs": options.runs} for fault in FAULTS],
    }
    report(f"{control}-{speed.split()[0]}", keys, "power", options)


def main():
    options = options_of(__doc__, minutes=8)
    with TemporaryDirectory() as folder:
        if "faults" in options.parts:
            for control, speed in product(CONTROLS, SPEEDS):
                report_faults(control, speed, options)
        if "healthy" in options.parts:
            motors = ["induction-2.2kw", *sorted(MOTORS.values())]
            machines = [on_a_drive(*each, folder) for each in product(motors, CONTROLS)]
            for index, machine in enumerate([*machines, "pmsm-2.2kw"]):
                report_healthy(machine, "power", seeds_of(options, index), folder)


if __name__ == "__main__":
    main()
