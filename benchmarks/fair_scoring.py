"""Whether bad boards fail and good ones pass. Figures: docs/evidence/scoring.md.

`generated` puts timers and oracles to generated scenarios, on paper. `busy` runs a good board
through the real command, beside busy processes.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

from rich.progress import track

from tests.cli.command import result_in, rotortwin
from tests.scoring.generated import failures_of_oracles, passes_of_timers

TIMER_SEEDS, ORACLE_SEEDS = 1000, 100


def _test_boards(number):
    failures = list(failures_of_oracles(number, ORACLE_SEEDS))
    return passes_of_timers(number, TIMER_SEEDS), failures


def generated(options):
    with get_context("spawn").Pool() as pool:
        done = list(
            track(pool.imap(_test_boards, range(options.scenarios)), total=options.scenarios)
        )
    passes = [count for counts, _ in done for count in counts]
    failures = [failure for _, some in done for failure in some]
    for failure in failures:
        print(*failure)
    print(
        f"{len(passes)} timers on {TIMER_SEEDS} seeds each: {sum(passes)} passes in all, and "
        f"{max(passes)} for the luckiest.\n{len(failures)} of {ORACLE_SEEDS * len(done)} oracles "
        "did not pass."
    )
    return max(passes) > TIMER_SEEDS / 100 or bool(failures)


def busy(options):
    missed = False
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for _ in range(options.processes):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(process.kill)
        for clock, runs in (("lockstep", options.lockstep), ("realtime", options.realtime)):
            outcomes, stalls, paused = Counter(), 0, 0.0
            for seed in track(range(runs), clock):
                out = folder / f"{clock}-{seed}"
                terms = ("--board", options.board, "--clock", clock, "--seed", seed, "--out", out)
                rotortwin(folder, "run", options.scenario, *terms)
                result = result_in(out)
                outcomes[result["outcome"]] += 1
                stalls += result["timing"]["stalls"]
                paused += result["timing"]["paused_s"]
                if result["outcome"] != "pass":
                    print(f"seed {seed}:", *result["reasons"], flush=True)
            print(f"{clock}: {dict(outcomes)}; {stalls} stalls, {paused:.1f} s paused", flush=True)
            missed |= bool(outcomes["fail"]) or outcomes["pass"] < 0.9 * runs
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    (part := parts.add_parser("generated")).set_defaults(measure=generated)
    part.add_argument("--scenarios", type=int, default=50)
    (part := parts.add_parser("busy")).set_defaults(measure=busy)
    part.add_argument("--scenario", default="som-tour")
    part.add_argument("--board", default="builtin:som")
    part.add_argument("--processes", type=int, default=8)
    part.add_argument("--lockstep", type=int, default=50, help="runs under that clock")
    part.add_argument("--realtime", type=int, default=10, help="likewise")
    options = parser.parse_args()
    return options.measure(options)


if __name__ == "__main__":
    sys.exit(main())
