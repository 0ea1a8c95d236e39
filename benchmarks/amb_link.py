"""Sends test runs of the dictionary through the serial link.

    python -m benchmarks.amb_link [--model amb] [--board builtin] [--runs 500] [--varied]
                                  [--site lab]

Each run's 10 kHz signals go through the bench's converter, frames, board and scorer, in lockstep.
"""

import argparse
import random
from dataclasses import replace

import numpy as np

from rotortwin.boards.attach import plan_board
from rotortwin.hil.run import RunOptions, run
from rotortwin.models.amb import dictionary
from rotortwin.models.amb.dictionary import CHANNELS
from rotortwin.recordings.machine import RecordedMachine, RecordingReader
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.recording_file import Replay, Stretch
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.site import LAB, SITES
from rotortwin.scoring.expect import Expect
from rotortwin.system.progress import progress_bars
from rotortwin.twin.machine import STEPS_PER_SECOND

# In steps. A run's window starts one verdict period into its slot, so that it falls due there.
SLOT, WINDOW_START = 1250, 250


def scenario_of(machine, run, first_day, site):
    """Return a machine's commissioning and then its run, with one judged window."""
    days = [dictionary.sensed(machine, SLOT, *each.state, site)[0] for each in (first_day, run)]
    joined = np.concatenate(days)[:, :CHANNELS]
    names = tuple(channel.name for channel in machine.channels[:CHANNELS])
    peaks = np.abs(joined).max(axis=0)
    played = RecordedMachine(
        RecordingReader(names, machine.rate, len(joined), peaks, [joined].__iter__)
    )
    judged = Stretch(WINDOW_START - 10, SLOT, tuple(fault.label for fault in run.faults))
    return Scenario(
        "test run",
        played,
        2 * SLOT / STEPS_PER_SECOND,
        scripts=[Replay(played, SLOT, replace(played.reader, length=len(days[1])), (judged,))],
        expect=Expect.model_validate({"identify": "place", "settle": "0 s", "within": "1 ms"}),
        site=LAB,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="amb")
    parser.add_argument("--board", default="builtin", help="builtin, native or qemu")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--varied", action="store_true", help="vary speed and unbalance")
    parser.add_argument("--site", choices=SITES, default="plant")
    options = parser.parse_args()

    machine, site = load_machine("amb-compressor"), SITES[options.site]
    planned = dictionary.plan_runs(machine, varied=options.varied)
    runs = random.Random(0).sample([r for r in planned if r.split == dictionary.TEST], options.runs)
    right = alarms = 0
    with plan_board(f"{options.board}:{options.model}").attach() as board, progress_bars() as show:
        for index, each in enumerate(runs):
            first_day = dictionary.commissioning_of(machine, each, options.varied)
            result = run(scenario_of(machine, each, first_day, site), board, RunOptions("lockstep"))
            assert result.outcome != "error" and result.score.windows.judged == 1, result.reasons
            right += result.score.windows.correct
            alarms += result.score.false_alarms.count
            show("Sending test runs", (index + 1) / len(runs))
    print(
        f"{options.model} in the {site.name}: {right} of {len(runs)} simulated test runs are right "
        f"through the link to a virtual board ({options.board}). "
        f"{alarms} of {sum(not r.faults for r in runs)} healthy runs raise an alarm."
    )


if __name__ == "__main__":
    main()
