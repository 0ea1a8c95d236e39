"""Seeded runs with link faults, each checked against a tap at the board's end of the cable.

In half of them the scenario injects the faults. In the rest the cable has them, unknown to the
bench. Figures: docs/evidence/link-faults.md.
"""

import argparse
import sys
from collections import Counter
from multiprocessing import get_context

from rich.progress import track

from tests.hil.link_trials import (
    firmware,
    run_trial,
    trial_of,
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lockstep", type=int, default=1000, help="runs under that clock")
    parser.add_argument("--realtime", type=int, default=100, help="likewise")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    trials = [trial_of(seed, "lockstep") for seed in range(options.lockstep)]
    trials += [trial_of(1_000_000 + seed, "realtime") for seed in range(options.realtime)]
    firmware("c")
    totals: dict[str, Counter[str]] = {}
    failed = 0
    with get_context("spawn").Pool(options.workers) as pool:
        done = pool.imap_unordered(run_trial, trials)
        for trial, counts, wrong in track(done, "link faults", len(trials)):
            totals.setdefault(trial.group, Counter()).update(counts)
            if wrong:
                failed += 1
                print(trial, *wrong, sep="\n  ", flush=True)
    for group, counts in [*sorted(totals.items()), ("all", sum(totals.values(), Counter()))]:
        print(f"{group}:", ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    print(f"{failed} of {len(trials)} runs differ from the tap's account.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
