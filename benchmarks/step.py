"""What a step costs: in real time beside 0.1.0, and in lockstep beside the bare kernel.

    python -m benchmarks.step [realtime] [lockstep] [profile] [--board native:spectral ...]

A figure and its peer are measured in turn, and the medians of the rounds are printed. 0.1.0 is
taken from the git history. POSIX only.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks.step_job import Stopwatch, observe_run
from rotortwin.api import load_machine
from rotortwin.hil.observe import Event, Result

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "14c54b7"
ROUNDS = 7
LOOK_EVERY = 731e-6
"""Out of step with the millisecond."""
WAITING = ("select", "idle_until")
STAGES = {
    "twin.sensors": "sensors and ADC",
    "twin.adc": "sensors and ADC",
    "twin.resampler": "sensors and ADC",
    "twin.machine": None,
    "twin.": "machine",
    "scenarios.": "timeline and site",
    "hil.stream": "framing",
    "hil.link.messages": "framing",
    "hil.link.framing": "framing",
    "hil.link": "port",
    "scoring.": "scoring",
    "": "event loop and the rest",
}


def realtime_cost(tree, board):
    command = [sys.executable, str(ROOT / "benchmarks" / "step_job.py"), board, "6"]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tree)}))


def realtime(boards):
    print("| board | CPU µs a real-time step | with 0.1.0 | share |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "rotortwin"], cwd=ROOT)
        subprocess.run(["tar", "x", "-C", old], input=archive, check=True)
        for board in boards or ["native:spectral"]:
            print_row(
                board,
                [(realtime_cost(ROOT, board), realtime_cost(old, board)) for _ in range(ROUNDS)],
            )


def kernel_speed(seconds):
    twin, began = load_machine("induction-1.1kw").start(1), time.perf_counter()
    for _ in range(2 * seconds):
        twin.advance(500)
    return seconds / (time.perf_counter() - began)


def lockstep_speed(board, seconds):
    observe_run(board, "lockstep", seconds, stopwatch := Stopwatch(time.perf_counter))
    return seconds / stopwatch.seconds


def lockstep(boards):
    print("| board | lockstep, times real time | the bare kernel | share |\n|---|---|---|---|")
    for board in boards or [f"native:{name}" for name in ("spectral", "power", "stator", "som")]:
        print_row(board, [(lockstep_speed(board, 100), kernel_speed(100)) for _ in range(ROUNDS)])


def print_row(board, rounds):
    own, peer = map(median, zip(*rounds, strict=True))
    shares = sorted(100 * a / b for a, b in rounds)
    spread = f"{median(shares):.0f} % ({shares[0]:.0f} to {shares[-1]:.0f})"
    print(f"| `{board}` | {own:.0f} | {peer:.0f} | {spread} |", flush=True)


def stage_of(frame):
    if frame.f_code.co_name in WAITING:
        return "asleep, or waiting for the board"
    while frame:
        package, _, module = frame.f_globals["__name__"].partition(".")
        stage = next(name for start, name in STAGES.items() if module.startswith(start))
        if package == "rotortwin" and stage:
            return stage
        frame = frame.f_back


class Profile:
    """A timer looks at the stack of a real run, so that caches are as cold as they are there."""

    def __init__(self):
        self.seconds = Counter()
        self._last = None

    def __call__(self, update):
        if isinstance(update, Event) and not self._last:
            self._last = time.perf_counter()
            signal.signal(signal.SIGALRM, self._look)
            signal.setitimer(signal.ITIMER_REAL, LOOK_EVERY, LOOK_EVERY)
        elif isinstance(update, Result):
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _look(self, _, frame):
        self.seconds[stage_of(frame)] += time.perf_counter() - self._last
        self._last = time.perf_counter()


def microseconds_per_step(board, clock, seconds):
    observe_run(board, clock, seconds, looks := Profile())
    return Counter({stage: 1e3 * spent / seconds for stage, spent in looks.seconds.items()})


def profile(boards):
    for board in boards or ["native:spectral"]:
        in_lockstep = microseconds_per_step(board, "lockstep", 240)
        in_real_time = microseconds_per_step(board, "realtime", 20)
        print(f"| µs a step, with `{board}` | real time | lockstep |\n|---|---|---|")
        for stage, _ in (in_real_time + in_lockstep).most_common():
            print(f"| {stage} | {in_real_time[stage]:.1f} | {in_lockstep[stage]:.1f} |")


def main():
    parts = {each.__name__: each for each in (realtime, lockstep, profile)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", choices=[[], *parts], metavar="|".join(parts))
    parser.add_argument("--board", action="append")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.board)


if __name__ == "__main__":
    main()
