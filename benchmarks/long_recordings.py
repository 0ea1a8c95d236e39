"""The CPU time and memory of reading a recording, at one length and at ten times it.

    python -m benchmarks.long_recordings [--minutes 1]

Three currents and a time at 10 kHz. Each figure is of a fresh process, its start included, and
memory is the peak resident size of the largest process. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

RATE = 10_000
SCENARIO = "recording: {{file: {file}}}\ntruth: [{{from: 0 s, to: {seconds} s, label: healthy}}]\n"
LOADTXT = "import numpy; numpy.loadtxt('clean.csv', delimiter=',', skiprows=1)"
READ_CSV = "import pandas; pandas.read_csv('clean.csv')"


def write_recordings(folder, seconds):
    import numpy as np

    from rotortwin.scenarios.machines import load_machine

    twin = load_machine("induction-1.1kw").start(1)
    with (folder / "clean.csv").open("w") as clean, (folder / "german.csv").open("w") as german:
        clean.write("t,ia,ib,ic\n")
        german.write("Zeit;ia;ib;ic\ns;A;A;A\n")
        for second in range(seconds):
            rows = np.column_stack([second + np.arange(RATE) / RATE, twin.advance(1000)[:, :3]])
            text = "%.4f,%.5f,%.5f,%.5f\n" * RATE % tuple(rows.ravel().tolist())
            clean.write(text)
            german.write(text.replace(",", ";").replace(".", ","))
    files = ["clean.csv", "german.csv"]
    if find_spec("pyarrow"):
        from pyarrow import csv, parquet

        parquet.write_table(csv.read_csv(folder / "clean.csv"), folder / "packed.parquet")
        files.append("packed.parquet")
    for file in files:
        (folder / file).with_suffix(".yaml").write_text(SCENARIO.format(file=file, seconds=seconds))


def commands():
    ours = {
        "`check`, CSV": "check clean.yaml",
        "`check`, CSV with decimal commas": "check german.yaml",
        "`check`, Parquet": find_spec("pyarrow") and "check packed.yaml",
        "`run` in lockstep on `builtin:stator`": (
            "run clean.yaml --board builtin:stator --clock lockstep --out run"
        ),
        "`train som --healthy-only`": "train som clean.csv --healthy-only --workers 1",
        "`identify`": "identify induction-1.1kw clean.csv -o fitted.yaml",
    }
    peers = {"`numpy.loadtxt`": LOADTXT, "`pandas.read_csv`": find_spec("pandas") and READ_CSV}
    return {name: ["-m", "rotortwin", *words.split()] for name, words in ours.items() if words} | {
        name: ["-c", code] for name, code in peers.items() if code
    }


def measure(folder, arguments):
    """Return the CPU seconds of a command and its children, and the peak megabytes."""
    with (folder / "said").open("w") as said:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=said, stderr=said
        )
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, (folder / "said").read_text()[-2000:]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024e-6


def figures(seconds):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # Elsewhere, since a child's peak starts from its parent's size.
        writer = [sys.executable, "-m", __spec__.name, "--write", scratch, str(seconds)]
        subprocess.run(writer, check=True)
        size = (folder / "clean.csv").stat().st_size / 1e6
        return {name: measure(folder, words) for name, words in commands().items()}, size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=1)
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        return write_recordings(Path(options.write[0]), int(options.write[1]))
    figures(10)  # fills the caches
    lengths = (options.minutes, 10 * options.minutes)
    (short, small), (long, large) = (figures(60 * each) for each in lengths)
    print(f"From {lengths[0]} to {lengths[1]} minutes, {small:.0f} to {large:.0f} MB of CSV:\n")
    print("| | CPU seconds | times | peak MB |\n|---|---|---|---|")
    for name, (cpu, peak) in short.items():
        more_cpu, more = long[name]
        time = f"{cpu:.1f} to {more_cpu:.1f} | {more_cpu / cpu:.1f}"
        print(f"| {name} | {time} | {peak:.0f} to {more:.0f} |")


if __name__ == "__main__":
    main()
