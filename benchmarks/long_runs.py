"""The CPU time and memory of a kept run, and of what reads it, at one length and at ten times it.

    python -m benchmarks.long_runs [--minutes 6] [--board native:som]

A lockstep run with a fault every 20 s. Memory is each process's peak resident size. Linux only.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from benchmarks.soak import soak

READERS = {"csv": "csv", "parquet": "pyarrow", "mf4": "asammdf"}


def note_peaks(pid, peaks):
    with suppress(OSError, TypeError):  # it has just ended
        folder = Path(f"/proc/{pid}")
        words = (folder / "cmdline").read_text().split("\0")
        name = words[words.index("-m") + 1].rpartition(".")[2] if "-m" in words else "board"
        size = int(re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1]) * 1024e-6
        peaks[name] = max(peaks.get(name, 0), size)
        for children in folder.glob("task/*/children"):
            for child in children.read_text().split():
                note_peaks(child, peaks)


def measure(folder, arguments):
    """Return the CPU seconds of a command and its children, and each one's peak megabytes."""
    command, peaks = [sys.executable, "-m", "rotortwin", *arguments], {}
    before = os.times()
    with (folder / "said").open("w") as said:
        process = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said)
        while process.poll() is None:
            note_peaks(process.pid, peaks)
            time.sleep(0.02)
    assert process.returncode == 0, (folder / "said").read_text()[-2000:]
    return sum(os.times()[2:4]) - sum(before[2:4]), peaks


def figures(seconds, board):
    commands = {
        "run": ["run", "long.yaml", "--board", board, "--clock=lockstep", "--seed=1", "--out=run"],
        "rescore": ["rescore", "run"],
        "rescore and report": ["rescore", "run", "--out", "again"],
        "extract a window": ["extract", "run", "--at", f"{seconds - 1}s", "-o", "last.h"],
    }
    for suffix, module in READERS.items():
        if find_spec(module):
            commands[f"extract .{suffix}"] = ["extract", "run", "-o", f"signals.{suffix}"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "long.yaml").write_text(soak(seconds, 15))
        measured = {name: measure(folder, arguments) for name, arguments in commands.items()}
        return measured, (folder / "run" / "report.html").stat().st_size / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=6)
    parser.add_argument("--board", default="native:som")
    options = parser.parse_args()
    figures(20, options.board)  # fills the caches
    lengths = (options.minutes, 10 * options.minutes)
    (short, small), (long, large) = (figures(60 * each, options.board) for each in lengths)
    print(f"From {lengths[0]} to {lengths[1]} minutes, on {options.board}:\n")
    print("| | CPU seconds | times | peak MB |\n|---|---|---|---|")
    for name, (cpu, peaks) in short.items():
        more_cpu, more = long[name]
        memory = ", ".join(f"{key} {peaks.get(key, 0):.0f} to {more[key]:.0f}" for key in more)
        print(f"| {name} | {cpu:.1f} to {more_cpu:.1f} | {more_cpu / cpu:.1f} | {memory} |")
    print(f"\nreport.html: {small:.2f} to {large:.2f} MB.")


if __name__ == "__main__":
    main()
