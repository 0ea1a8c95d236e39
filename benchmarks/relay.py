"""The example relay on the trip classes, and how soon a trip stops the current.

Figures: docs/evidence/protection.md and docs/evidence/performance.md.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from rotortwin import api
from rotortwin.scenarios.scripts import load_scenarios
from rotortwin.scenarios.timers import control_of
from rotortwin.store.stored_run import StoredRun
from tests.hil.runs import write
from tests.protection.relays import Cycling, build_example

VARIANTS = {
    "three times faster": "-DTRIP_TIME=2.333f",
    "three times slower": "-DTRIP_TIME=21",
    "with no thermal memory": "-DTHERMAL_MEMORY=0",
}
OTHER_CLASSES = {"10a": 7, "20": 14, "30": 21}


def run_suite(title: str, board: str, scenarios: list[api.Scenario], folder: Path) -> None:
    """Keep each run's folder, as the command does."""
    print(f"{title}:")
    began, simulated = time.perf_counter(), 0.0
    for scenario in scenarios:
        result = api.run(scenario, board, clock="lockstep", seed=1, out=folder / scenario.name)
        simulated += result.timing.steps / 1000 + (scenario.duration if control_of(scenario) else 0)
        trips = ", ".join(f"{trip.seconds or 0:.4g} s" for trip in result.score.trips) or "never"
        codes = " ".join(reason.code for reason in result.reasons)
        print(f"  {scenario.name}: {result.outcome} {codes}; tripped after {trips}", flush=True)
    print(f"  {simulated / 3600:.2f} h of machine time in {time.perf_counter() - began:.0f} s")


def on_the_host(title: str, scenarios: list[api.Scenario], settings: str = "") -> None:
    with tempfile.TemporaryDirectory() as name:
        relay = build_example(Path(name), settings=settings) / "relay"
        run_suite(title, f"exec:{relay}", scenarios, Path(name))


def speed() -> None:
    on_the_host("class 10", load_scenarios("relay-class-10"))
    whole = replace(api.load_scenario("relay-ultimate"), ends_at_a_trip=False)
    on_the_host("the ultimate current, run to its end", [whole])


def variants() -> None:
    for title, settings in VARIANTS.items():
        on_the_host(title, load_scenarios("relay-class-10"), settings)
    on_the_host("phase loss", load_scenarios("relay-phase-loss"))
    for name, seconds in OTHER_CLASSES.items():
        scenarios = load_scenarios(f"relay-class-{name}")
        on_the_host(f"set for class {name}", scenarios, f"-DTRIP_TIME={seconds}")


def qemu() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = build_example(Path(name), "relay.elf")
        scenarios = map(api.load_scenario, ["relay-cold-10", folder / "motor.yaml", "relay-hot-10"])
        run_suite("under qemu", str(folder / "qemu.yaml"), list(scenarios), folder)


def latency() -> None:
    """A board in another process trips a running motor, at every phase of the mains in turn."""
    with tempfile.TemporaryDirectory() as name:
        scenario = write(Path(name), "machine: induction-1.1kw\nduration: 101 s")
        board = f"exec:{sys.executable} -m tests.protection.relays"
        result = api.run(scenario, board, seed=1, out=Path(name, "run"))
        run = StoredRun(Path(name, "run"))
        flows = np.flatnonzero(np.abs(run.samples(0, run.samples_sent)).max(axis=1) > 0.1)
    flows = (flows + 1) / Cycling.rate
    arrivals = np.array([span.start for span in run.truth.spans if span.power == "tripped"])
    decisions = Cycling.cycle / Cycling.rate * np.arange(1, len(arrivals) + 1)
    ends = flows[np.searchsorted(flows, arrivals + Cycling.off_time / 2) - 1]
    delay = api.load_machine("induction-1.1kw").contactor_delay
    print(f"{len(arrivals)} trips, with a contactor of {1000 * delay:g} ms. The current ended")
    for what, times in (("the trip's arrival", arrivals), ("the sample that caused it", decisions)):
        low, middle, high = 1000 * np.quantile(ends - times, [0, 0.5, 1])
        print(f"  {low:.1f} to {high:.1f} ms after {what}, with a median of {middle:.1f} ms")
    print(f"{result.timing.late_steps} steps were late, with {result.timing.stalls} stalls.")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (speed, variants, qemu, latency)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
