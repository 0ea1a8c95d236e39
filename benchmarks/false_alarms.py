"""The shipped models' false alarms in five hours of healthy time in the plant.

    python -m benchmarks.false_alarms [--seed N] [--minutes N] [--out DIR] [MODEL...]

Each minute has another machine. It is commissioned at one load, and then the load steps four times.
"""

import argparse

from benchmarks.campaigns import MOTORS, add_options, report

ANY_LOAD = {"load": "0..120 %"}
MOTOR = {"machine": "induction-1.1kw", "settings": ANY_LOAD, "steps": ANY_LOAD, "commission": "2 s"}
ROTOR = {"machine": "amb-compressor", "commission": "2 s"}
SUBJECTS = {
    "som": MOTOR,
    "som-dc": MOTOR | {"machine": "dc-motor"},
    "stator": MOTOR,
    "spectral": MOTOR,
    "power": MOTOR | {"machine": ["induction-1.1kw", *sorted(MOTORS.values())]},
    "envelope": MOTOR,
    "amb": ROTOR | {"steps": {"residual_unbalance": "1.1e-3..3.1e-3 kg m"}},
    "amb-cnn": ROTOR,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=list(SUBJECTS))
    parser.add_argument("--minutes", type=int, default=315, help="of which 5 hours are judged")
    add_options(parser)
    options = parser.parse_args()
    for model in options.models:
        keys = SUBJECTS[model]
        machines = len(keys["machine"]) if isinstance(keys["machine"], list) else 1
        report(model, keys | {"healthy": f"{options.minutes // machines} min"}, model, options)


if __name__ == "__main__":
    main()
