"""A healthy-only map on measured shorts: what it catches, and its false alarms.

    ROTORTWIN_ITSC=FOLDER python -m benchmarks.som_itsc

`rotortwin train` sees the healthy files alone, and sets the threshold from them. Every faulty file
is then replayed to the built-in board, through the link and the scorer.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import heading, row
from rotortwin.boards.attach import plan_board
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from tests import itsc


def train(healthy, output):
    command = [sys.executable, "-m", "rotortwin", "train", "som", "--healthy-only", "-o", output]
    reading = ["--recording-rate", f"{itsc.RATE} Hz", "--channels", ",".join(itsc.CHANNELS)]
    subprocess.run([*command, *reading, *(file.path for file in healthy)], check=True)


def print_results(title, results):
    scores = [result.score for result in results]
    episodes = [episode for score in scores for episode in score.episodes]
    cells = [cell for score in scores for cell in score.windows.confusion.items()]
    faulty = [(said, n) for (actual, said), n in cells if actual != "healthy"]
    faulty.append(("healthy", sum(score.windows.late for score in scores)))
    healthy = [(said, n) for (actual, said), n in cells if actual == "healthy"]
    alarmed = [
        f"{sum(n for said, n in each if said == 'fault')} of {sum(n for _, n in each)}"
        for each in (faulty, healthy)
    ]
    alarms = sum(score.false_alarms.count for score in scores)
    seconds = sum(score.false_alarms.healthy_time for score in scores)
    row(
        title,
        f"{sum(episode.identified for episode in episodes)} of {len(episodes)}",
        *alarmed,
        f"{alarms} in {seconds:.1f} s",
        f"{sum(result.outcome == 'pass' for result in results)} of {len(results)}",
    )


def main():
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    files = itsc.read_index()
    faulty = [file for file in files if not file.healthy]
    results = {}
    with TemporaryDirectory() as folder:
        model = Path(folder, "itsc.safetensors")
        train([file for file in files if file.healthy], model)
        with plan_board(f"builtin:{model}").attach() as board:
            for file in faulty:
                path = itsc.write_scenario(file, Path(folder), identify="fault", settle="0 s")
                results[file] = run(load_scenario(path), board, RunOptions("lockstep", 0))

    alarmed = "faulty windows alarmed", "healthy windows alarmed"
    heading("shorted", "caught", *alarmed, "false alarms", "runs passed")
    for percent in sorted({file.percent for file in faulty}):
        print_results(f"{percent} %", [results[file] for file in faulty if file.percent == percent])
    print_results("all", list(results.values()))
    print()
    for file, result in results.items():
        if result.outcome != "pass":
            note = " (doubtful)" if file.doubtful else ""
            print(f"{file.path.name}{note}: {' '.join(result.reasons)}")


if __name__ == "__main__":
    main()
