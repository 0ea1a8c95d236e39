"""How soon each command's help comes, and a second demo streams, beside a bare interpreter.

    python -m benchmarks.start_up [--times 5]

The demo streams when its view shows the first truth, which its first step gives.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time

from typer.main import get_command

from rotortwin.cli.app import app

COMMAND = [sys.executable, "-m", "rotortwin"]


def commands(command, words=()):
    yield words
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, (*words, name))


def until_the_end(command):
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def until_the_demo_streams():
    command = [*COMMAND, "demo", "--opcua-port", "0", "--http-port", "0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, **pipes) as demo:
            first, waited = demo.stderr.readline(), time.perf_counter() - began
            demo.terminate()
            assert "truth" in first, first + demo.stderr.read()
            demo.communicate()
    return waited


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=5)
    times = parser.parse_args().times

    def repeated(measure, *arguments):
        seconds = [measure(*arguments) for _ in range(times)]
        return statistics.median(seconds), max(seconds)

    until_the_demo_streams()  # the first, which compiles
    helps = {
        " ".join([*words, "--help"]): repeated(until_the_end, [*COMMAND, *words, "--help"])
        for words in commands(get_command(app))
    }
    slowest = max(helps, key=helps.get)
    rows = {
        "`python -c pass`": repeated(until_the_end, [sys.executable, "-c", "pass"]),
        "`--help`": helps["--help"],
        f"the slowest of {len(helps)}, `{slowest}`": helps[slowest],
        "`demo`, until it streams": repeated(until_the_demo_streams),
    }
    print(f"| seconds | median of {times} | worst |\n|---|---|---|")
    for name, (median, worst) in rows.items():
        print(f"| {name} | {median:.2f} | {worst:.2f} |")


if __name__ == "__main__":
    main()
