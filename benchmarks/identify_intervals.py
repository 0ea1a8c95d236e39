"""Whether the intervals of `rotortwin identify` hold the truth, on starts from another model.

    python -m benchmarks.identify_intervals [--count 40] [--first-seed 0] [--clean 4]
        [--modes voltages currents] [--effects skew ...] [--eleven-kw] [--workers 2] [--verbose]

The starts come from `independent_starts`. Each is written to a file and given to the command, with
its nameplate alone. The intervals are read from the table that the command prints.
"""

import argparse
import math
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from typer import Typer
from typer.testing import CliRunner

from benchmarks.independent_start_motors import ELEVEN_KW
from benchmarks.independent_starts import EFFECTS, draw
from rotortwin.cli.identify import identify
from rotortwin.errors import InputError
from rotortwin.files.units import parse

MODES = {"voltages": [], "currents": ["--channels", "ia,ib,ic"]}
UNITS = {
    **dict.fromkeys(("stator_resistance", "rotor_resistance", "starting_resistance"), "ohm"),
    **dict.fromkeys(("total_leakage", "stator_leakage", "rotor_leakage"), "H"),
    "magnetizing_inductance": "H",
    "inertia": "kg m^2",
    "friction": "N m s",
    "load": "%",
}
_ROW = re.compile(
    r"^\s*(?P<name>\w+)\s{2,}(?P<value>\S.*?)\s{2,}"
    r"(?:a factor of (?P<factor>\S+)|(?P<hundredths>[\d.]+) (?:%|points))"
    r"\s{2,}(?P<verdict>pinned down|rough|not pinned down)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Interval:
    """Error and half-width are logarithms of ratios; the load's are shares of rated torque."""

    name: str
    error: float
    half_width: float
    verdict: str

    @property
    def holds(self):
        return abs(self.error) <= self.half_width

    def __str__(self):
        return f"{self.name} {self.error:+.1%} (within {self.half_width:.1%}, {self.verdict})"


@dataclass(frozen=True)
class Outcome:
    start: str
    mode: str
    intervals: list[Interval]
    refusal: str | None
    cpu_seconds: float


def read_intervals(output, truth):
    """Return the printed intervals of the quantities that have a true value."""
    intervals = []
    for row in _ROW.finditer(output):
        if (name := row["name"]) in truth:
            value = parse(row["value"], UNITS[name])
            error = value - truth[name] if name == "load" else math.log(value / truth[name])
            width = (
                math.log(float(row["factor"])) if row["factor"] else float(row["hundredths"]) / 100
            )
            intervals.append(Interval(name, error, width, row["verdict"]))
    if missing := set(truth) - {interval.name for interval in intervals}:
        raise ValueError(f"found no interval for {sorted(missing)} in:\n{output}")
    return intervals


def fit(seed, effects, design, modes):
    """Return the outcome of one start in each mode."""
    start, app, outcomes = draw(seed, effects, design), Typer(), []
    app.command()(identify)
    sizes = "; ".join(f"{effect} ({size})" for effect, size in start.effects.items())
    title = f"seed {seed}: {start.name}; {sizes or 'clean'}"
    with tempfile.TemporaryDirectory() as folder:
        files = [*map(str, start.write(Path(folder))), "-o", f"{folder}/fitted.yaml", "--force"]
        files += ["--temperature", "95 °C"]  # the true resistances are those at the switch-on
        for mode in modes:
            began, intervals, refusal = time.process_time(), [], None
            result = CliRunner().invoke(app, files + MODES[mode], env={"COLUMNS": "200"})
            if isinstance(result.exception, InputError):
                refusal = str(result.exception).removeprefix(f"{files[1]}: ")
            elif result.exception:
                refusal = f"CRASHED with {result.exception!r}"
            else:
                intervals = read_intervals(result.stdout, start.truth)
            outcomes.append(Outcome(title, mode, intervals, refusal, time.process_time() - began))
    return outcomes


def _share(intervals):
    held = sum(interval.holds for interval in intervals)
    return f"{held}/{len(intervals)} ({held / len(intervals):.1%})" if intervals else "none"


def summarise(title, outcomes):
    intervals = [interval for outcome in outcomes for interval in outcome.intervals]
    pinned = [interval for interval in intervals if interval.verdict == "pinned down"]
    refused = sum(outcome.refusal is not None for outcome in outcomes)
    asked = len(UNITS) * len(outcomes)
    print(f"\n{title}: {len(outcomes)} fits, of which {refused} refused")
    print(f"  hold the truth: {_share(intervals)}; of those pinned down: {_share(pinned)}")
    print(f"  with a refusal's counted as misses: {sum(i.holds for i in intervals) / asked:.1%}")
    print(f"  CPU seconds a fit: median {np.median([o.cpu_seconds for o in outcomes]):.1f}")
    print(f"  {'':24}{'hold':>16}{'pinned, hold':>16}{'half-width':>18}{'error':>18}")
    print(f"  {'':56}{'median / widest':>18}{'median / worst':>18}")
    for name in UNITS if intervals else ():
        own = [interval for interval in intervals if interval.name == name]
        sizes = [i.half_width for i in own], [abs(i.error) for i in own]
        figures = "".join(f"{f'{np.median(each):.1%} / {max(each):.1%}':>18}" for each in sizes)
        print(f"  {name:24}{_share(own):>16}{_share([i for i in own if i in pinned]):>16}{figures}")


def measure(title, seeds, effects, options):
    design = ELEVEN_KW if options.eleven_kw else None
    job, outcomes = partial(fit, effects=effects, design=design, modes=options.modes), []
    with ProcessPoolExecutor(options.workers) as pool:
        for modes in pool.map(job, seeds):
            print(modes[0].start)
            for outcome in modes:
                shown = [i for i in outcome.intervals if options.verbose or not i.holds]
                print(f"  {outcome.mode}: {outcome.refusal or _share(outcome.intervals)}")
                print("".join(f"    {'ok  ' if i.holds else 'MISS'} {i}\n" for i in shown), end="")
            print(end="", flush=True)
            outcomes += modes
    for mode in options.modes:
        summarise(f"{title}, with {mode}", [each for each in outcomes if each.mode == mode])
    if len(options.modes) > 1:
        summarise(f"{title}, both modes", outcomes)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--clean", type=int, default=4, help="so many clean starts as well")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--effects", nargs="+", choices=EFFECTS, help="default: drawn")
    parser.add_argument("--eleven-kw", action="store_true", help="one motor, not drawn ones")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--verbose", action="store_true", help="every interval, not only misses")
    options = parser.parse_args()
    for title, count, effects in (
        ("Unkind starts", options.count, options.effects),
        ("Clean starts", options.clean, ()),
    ):
        if count:
            measure(title, range(options.first_seed, options.first_seed + count), effects, options)


if __name__ == "__main__":
    main()
