"""The envelope model on the two built-in drives, in the plant: spalls by speed, and false alarms.

    python -m benchmarks.envelope_drive [faults] [healthy] [--runs N] [--minutes N] [--seed N]

A healthy minute has four changes of speed, three of load, and a stop.
"""

from tempfile import TemporaryDirectory

from benchmarks.campaigns import report
from benchmarks.power_drive import LOAD, SPEEDS, options_of, report_healthy, seeds_of

MACHINES = ("drive-2.2kw", "pmsm-2.2kw")


def main():
    options = options_of(__doc__, minutes=30)
    spalls = [
        {"inject": f"bearing/{race}", "severity": "2 mm", "runs": options.runs}
        for race in ("outer", "inner")
    ]
    for index, machine in enumerate(MACHINES):
        for speed in SPEEDS if "faults" in options.parts else ():
            keys = {"machine": machine, "settings": {"speed": speed} | LOAD, "faults": spalls}
            keys["expect"] = {"identify": "place"}
            report(f"{machine}-{speed.split()[0]}", keys, "envelope", options)
        if "healthy" in options.parts:
            with TemporaryDirectory() as folder:
                report_healthy(machine, "envelope", seeds_of(options, index), folder)


if __name__ == "__main__":
    main()
