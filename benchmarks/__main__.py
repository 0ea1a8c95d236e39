"""`make bench`: measures the figures of the manual. See docs/evidence/benchmarks.md."""

import argparse
import os
import subprocess
import sys
import time

from benchmarks.catalogue import BENCHMARKS, GROUPS, Benchmark
from rotortwin.errors import suggest

FAILED = "FAILED"


def choose(parser: argparse.ArgumentParser, names: list[str]) -> list[Benchmark]:
    modules = {
        b.module: [each for each in BENCHMARKS if each.module == b.module] for b in BENCHMARKS
    }
    known = modules | GROUPS
    for name in names:
        if name not in known:
            parser.error(f"unknown group or benchmark '{name}'. {suggest(name, known)}")
    return list(dict.fromkeys(each for name in names or GROUPS for each in known[name]))


def obstacle(benchmark: Benchmark) -> str:
    """Return why it would be skipped or would run alone, or nothing."""
    if lacks := benchmark.lacks():
        return f"skipped: {'; '.join(lacks)}"
    if benchmark.peer and not os.environ.get(benchmark.peer):
        return f"without its peer: {benchmark.peer} is not set"
    return ""


def run(benchmark: Benchmark) -> str:
    """Return how it went."""
    if note := obstacle(benchmark):
        print(note, flush=True)
    if benchmark.lacks():
        return note
    command = [sys.executable, "-m", *f"benchmarks.{benchmark.command}".split()]
    if benchmark.peer and not note:
        command += ["--peer", os.environ[benchmark.peer]]
    began = time.monotonic()
    if code := subprocess.run(command, check=False).returncode:
        return f"{FAILED} with exit code {code}"
    return f"ran for {time.monotonic() - began:.0f} s {note}".rstrip()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"{', '.join(GROUPS)} or a benchmark. Default: all"
    )
    parser.add_argument("--list", action="store_true", help="say what would run, and run nothing")
    options = parser.parse_args()
    chosen = choose(parser, options.names)
    if options.list:
        for group, benchmarks in GROUPS.items():
            for each in filter(chosen.__contains__, benchmarks):
                print(f"{group:10} {each.command:38} docs/{each.page:27} {obstacle(each)}".rstrip())
        return 0

    outcomes = {}
    for number, each in enumerate(chosen, 1):
        print(f"\n## {number} of {len(chosen)}: {each.command}, for docs/{each.page}", flush=True)
        outcomes[each.command] = run(each)
    print("\n## Summary", *(f"{name:38} {how}" for name, how in outcomes.items()), sep="\n")
    return any(how.startswith(FAILED) for how in outcomes.values())


if __name__ == "__main__":
    sys.exit(main())
