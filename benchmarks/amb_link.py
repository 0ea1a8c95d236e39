"""Plays test runs of the dictionary through the serial link, beside their offline figure.

    python -m benchmarks.amb_link [--model amb] [--board builtin] [--runs 500] [--varied]

Each run's 10 kHz signals go through the bench's converter, frames, board and scorer, in lockstep.
"""

import argparse
import random
from dataclasses import replace

import numpy as np

from rotortwin.boards.attach import plan_board
from rotortwin.hil.run import RunOptions, run
from rotortwin.models.amb import dictionary
from rotortwin.models.amb.dictionary import CHANNELS, LEAD_IN
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.recordings.machine import RecordedMachine, RecordingReader
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.recording_file import Replay, Stretch
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scoring.expect import Expect
from rotortwin.system.progress import progress_bars
from rotortwin.twin.amb import AmbMachine
from rotortwin.twin.amb.rotor import SAMPLES_PER_STEP
from rotortwin.twin.machine import STEPS_PER_SECOND, SensorFlaws
from rotortwin.twin.sensors import Sensors

BATCH = 50
# In steps. A run's window starts one verdict period into its slot, so that it falls due there.
SLOT, WINDOW_START, WINDOW_END = 1500, 250, 1250


def scenario_of(machine, runs):
    """Return the runs end to end, with one judged window in each."""
    signals, stretches = [], []
    padding = WINDOW_START - LEAD_IN
    for index, entry in enumerate(runs):
        samples = machine.settled(entry.seed, entry.settings, entry.faults).advance(SLOT - padding)
        if machine.design.current_flaws != SensorFlaws():
            samples = Sensors(machine.channels, entry.seed).measure(samples)
        signals.append(
            np.pad(samples[:, :CHANNELS], ((padding * SAMPLES_PER_STEP, 0), (0, 0)), "edge")
        )
        start, end = index * SLOT + WINDOW_START - 10, index * SLOT + WINDOW_END + 10
        stretches.append(Stretch(start, end, tuple(fault.label for fault in entry.faults)))
    names = tuple(channel.name for channel in machine.channels[:CHANNELS])
    joined = np.concatenate(signals)
    peaks = np.abs(joined).max(axis=0)
    played = RecordedMachine(
        RecordingReader(names, machine.rate, len(joined), peaks, [joined].__iter__)
    )
    steps = SLOT * len(runs)
    return Scenario(
        "test runs",
        played,
        steps / STEPS_PER_SECOND,
        scripts=[Replay(played, 0, played.reader, tuple(stretches))],
        expect=Expect.model_validate({"identify": "place", "settle": "0 s"}),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="amb")
    parser.add_argument("--board", default="builtin", help="builtin, native or qemu")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--varied", action="store_true", help="vary speed and unbalance")
    parser.add_argument(
        "--current-error",
        type=float,
        default=0,
        help="the current sensors' gain and offset, as a share",
    )
    options = parser.parse_args()

    flaws = SensorFlaws(gain=options.current_error, offset=options.current_error)
    machine = AmbMachine(replace(load_machine("amb-compressor").design, current_flaws=flaws))
    model = load_model(options.model)
    detector = make_detector(model)
    planned = dictionary.plan_runs(machine, varied=options.varied)
    runs = random.Random(0).sample([r for r in planned if r.split == dictionary.TEST], options.runs)
    offline = linked = judged = alarms = 0
    with plan_board(f"{options.board}:{options.model}").attach() as board, progress_bars() as show:
        for first in range(0, len(runs), BATCH):
            batch = runs[first : first + BATCH]
            for r in batch:
                window, _ = dictionary.measure(machine, model.spec, r.seed, r.settings, r.faults)
                right = detector.judge(window).label == r.label
                offline += right
                alarms += not (right or r.faults)
            result = run(scenario_of(machine, batch), board, RunOptions("lockstep"))
            assert result.outcome != "error", result.reasons
            linked += result.score.windows.correct
            judged += result.score.windows.judged + result.score.windows.late
            show("Playing test runs", (first + len(batch)) / len(runs))
    assert judged == len(runs), judged
    print(
        f"{options.model}, {judged} simulated test runs: {offline / judged:.1%} right offline, "
        f"{linked / judged:.1%} through the link to a virtual board ({options.board}). "
        f"Offline, {alarms} of {sum(not r.faults for r in runs)} healthy runs raise an alarm."
    )


if __name__ == "__main__":
    main()
