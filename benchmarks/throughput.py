"""`simulate` and `dataset` beside the bare kernel, on one core, and the memory of `dataset`.

python -m benchmarks.throughput

Speeds are simulated seconds per CPU second, with the imports done. Each is the median of five
rounds, and each round times the kernel again. All are of induction-1.1kw in the plant.
"""

import argparse
import shutil
import statistics
import tempfile
import time
import tracemalloc
from pathlib import Path

from rotortwin import api
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.dataset.folder import write_dataset
from rotortwin.scenarios.simulation import write_signals
from rotortwin.system.progress import quiet

MOTOR = api.load_machine("induction-1.1kw")
SECONDS = 120
CAMPAIGN = "machine: induction-1.1kw\nsettings: {load: 60..100 %}\ncommission: 2 s\n"
HEALTHY = "healthy: 2 min"
SHORT_RUNS = "faults: [{inject: broken_bar, severity: 1..3, runs: 14}]"
CURRENTS = api.Sampling(tuple(api.Input(name=f"i{x}") for x in "abc"), 1000, 200, 100)
EVERYTHING = api.Sampling(
    tuple(api.Input(name=c.name) for c in MOTOR.channels), 10_000, 10_000, 10_000
)


def speed(job, folder):
    shutil.rmtree(folder)
    folder.mkdir()
    began = time.process_time()
    seconds = job(folder)
    return seconds / (time.process_time() - began)


def kernel(_):
    twin = MOTOR.start(1)
    for _ in range(2 * SECONDS):
        twin.advance(500)
    return SECONDS


def simulate(folder):
    write_signals(api.Scenario("healthy", MOTOR, SECONDS), 1, folder / "s.parquet", quiet)
    return SECONDS


def dataset(runs, sampling, kind):
    def job(folder):
        (folder / "c.yaml").write_text(CAMPAIGN + runs)
        campaign = read_campaign(folder / "c.yaml")
        options = {"kinds": [kind], "seed": 1, "workers": 1}
        return write_dataset(campaign, sampling, folder / "data", **options)["machine_seconds"]

    return job


JOBS = {
    "`simulate` to Parquet": simulate,
    "`dataset`, runs of 9 s, three currents at 1 kHz, NumPy": dataset(
        SHORT_RUNS, CURRENTS, "numpy"
    ),
    "the same, to Parquet": dataset(SHORT_RUNS, CURRENTS, "parquet"),
    "the same, for Edge Impulse": dataset(SHORT_RUNS, CURRENTS, "edge-impulse"),
    "`dataset`, runs of a minute, three currents at 1 kHz": dataset(HEALTHY, CURRENTS, "numpy"),
    "the same, all eight channels at 10 kHz": dataset(HEALTHY, EVERYTHING, "numpy"),
}


def main():
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print("| job | times real time | of the bare kernel |\n|---|---|---|")
        for name, job in JOBS.items():
            speed(job, folder)
            rounds = [(speed(job, folder), speed(kernel, folder)) for _ in range(5)]
            own, share = (
                statistics.median(x) for x in zip(*((a, a / b) for a, b in rounds), strict=True)
            )
            print(f"| {name} | {own:.0f} | {share:.0%} |")
        for minutes in (3, 30):
            tracemalloc.start()
            speed(dataset(f"healthy: {minutes} min\nrun_length: 1 h", EVERYTHING, "numpy"), folder)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(
                f"One run of {minutes} min, of all channels: at most {peak / 1e6:.0f} MB allocated."
            )


if __name__ == "__main__":
    main()
