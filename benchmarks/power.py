"""The power model in the plant, on five motors that it never saw.

    python -m benchmarks.power [--runs N] [--seed N] [--out DIR]

Each run is commissioned at one load from 60 to 100 %, and has its fault at another.
"""

import argparse

from benchmarks.campaigns import MOTORS, add_options, report

LOAD = {"load": "60..100 %"}
QUICK = {"commission": "2 s", "expect": {"within": "2 s"}}
SLOW = {"commission": "10 s", "expect": {"within": "15 s"}}
# Each motor, the bars that are broken, and the time that they may take.
SUBJECTS = {
    "0.37kw": (MOTORS["0.37kw"], [1, 2], QUICK),
    "1.1kw": ("induction-1.1kw", [1, 2], QUICK),
    "11kw": (MOTORS["11kw"], [1, 2], SLOW),
    "55kw": (MOTORS["55kw"], [1, 2], SLOW),
    "160kw": (MOTORS["160kw"], [1, 2], SLOW),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("motors", nargs="*", default=list(SUBJECTS))
    parser.add_argument("--runs", type=int, default=60)
    add_options(parser)
    options = parser.parse_args()
    for name in options.motors:
        machine, bars, time = SUBJECTS[name]
        keys = {"machine": machine, "settings": LOAD, "steps": LOAD}
        short = {"inject": "winding_short/a..c", "severity": "3 %", "runs": options.runs}
        broken = {"inject": "broken_bar", "severity": bars, "runs": options.runs}
        placed = {"expect": {"identify": "place"}}
        report(f"{name}-short", keys | QUICK | placed | {"faults": [short]}, "power", options)
        report(f"{name}-bars", keys | time | {"faults": [broken]}, "power", options)


if __name__ == "__main__":
    main()
