"""The stator model on measured shorts, through the serial link in lockstep.

    ROTORTWIN_ITSC=FOLDER python -m benchmarks.stator_itsc [--linked N] [--choices N]

First healthy or phase, with each healthy file in turn as the reference, by the shipped model and by
one that is trained for the lab. Then the second one's phase and severity, after three recordings
have calibrated the twin's fault resistance. No model is kept.
"""

import argparse
import math
import statistics
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cards import trained_in_the_lab
from rotortwin.boards.attach import plan_board
from rotortwin.errors import InputError
from rotortwin.hil.run import RunOptions, run
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.files import write_model
from rotortwin.models.model import Model
from rotortwin.models.stator.severity import ShortedTwin, measure_shorts
from rotortwin.models.stator.training import SAMPLING
from rotortwin.models.windows import play
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.system.progress import progress_bars
from rotortwin.twin.induction import InductionMotor, Nameplate
from tests import itsc

# The rig's Baldor CM3542, which ran with no load. Its power factor is not stated: this is a guess.
MOTOR = InductionMotor(Nameplate(559.3, 230, 3.0, 1725 * math.tau / 60, 60, 0.62))
EXPECT = {"identify": "place", "settle": "0 s", "max_window": "0.4 s"}
TARGET = 0.85


def load_scenarios(files, folder):
    """Return the scenario of each file against each healthy file but itself."""
    return {
        (file, reference): load_scenario(itsc.write_scenario(file, folder, reference, **EXPECT))
        for reference in files
        for file in files
        if reference.healthy and file != reference
    }


def run_all(model, scenarios, progress):
    results = {}
    with plan_board(f"builtin:{model}").attach() as board:
        for key, scenario in scenarios.items():
            results[key] = run(scenario, board, RunOptions(clock="lockstep", seed=0))
            if results[key].outcome == "error":
                raise SystemExit(" ".join(results[key].reasons))
            progress(f"Running {Path(model).stem}", len(results) / len(scenarios))
    return results


def share(right, count):
    return f"{right:,} of {count:,} ({100 * right / count:.2f} %)"


def report_places(results):
    print("Healthy or phase, measured, on the built-in board. Windows right:")
    references = sorted({reference.path.stem for _, reference in results})
    for doubtful in (False, True):
        for name in [*references, "all"]:
            chosen = [
                result
                for (file, reference), result in results.items()
                if file.doubtful == doubtful and name in (reference.path.stem, "all")
            ]
            cells = sum((Counter(r.score.windows.confusion) for r in chosen), Counter())
            right = sum(r.score.windows.correct for r in chosen)
            late = sum(r.score.windows.late for r in chosen)
            healthy = sum(n for (actual, _), n in cells.items() if actual == "healthy")
            print(
                f"  {'doubtful' if doubtful else 'clear'} files against {name}: "
                f"{share(right, cells.total() + late)}, of which {healthy:,} healthy; "
                f"{sum(r.outcome == 'pass' for r in chosen)} of {len(chosen)} runs pass"
            )
    by_size = Counter(), Counter()
    for (file, _), result in results.items():
        windows = result.score.windows
        for (actual, said), count in () if file.doubtful else windows.confusion.items():
            size = 0 if actual == "healthy" else file.percent
            by_size[0][size] += count * (actual == said)
            by_size[1][size] += count
        by_size[1][file.percent] += 0 if file.doubtful else windows.late
    for size, count in sorted(by_size[1].items()):
        print(f"  clear files, {size} % shorted: {share(by_size[0][size], count)}")


def percent_class(severity):
    return 10 * min(max(round(10 * severity), 1), 4)


def recording_is_right(file, result):
    """The phase was identified and its mean severity rounds right; or healthy, with no alarm."""
    if file.healthy:
        return result.score.false_alarms.count == 0
    [episode] = result.score.episodes
    return episode.identified and percent_class(episode.severity_estimate) == file.percent


def draw_choices(faulty, count, random, spread):
    """Return sets of three recordings. `spread` ones have three different severities."""
    choices = []
    while len(choices) < count:
        three = [faulty[i] for i in sorted(random.choice(len(faulty), 3, replace=False))]
        if three not in choices and (not spread or len({file.percent for file in three}) == 3):
            choices.append(three)
    return choices


class Calibrations:
    def __init__(self, model, scenarios):
        self.plain, self.twin = load_model(model), ShortedTwin(MOTOR, load=0.0)
        self.scenarios = {key: each for key, each in scenarios.items() if not key[0].doubtful}
        self.runs = {key: play(scenario, SAMPLING) for key, scenario in self.scenarios.items()}
        self.references = list(dict.fromkeys(reference for _, reference in self.runs))
        self.faulty = list(dict.fromkeys(file for file, _ in self.runs if not file.healthy))

    def model(self, three, reference, in_full=True):
        shorts = [short for file in three for short in measure_shorts(self.runs[file, reference])]
        fitted = self.twin.calibrate(shorts, in_full)
        arrays = {**self.plain.arrays, **self.twin.curve(fitted)}
        return Model(self.plain.spec, arrays), fitted

    def faulty_windows(self, model, three, reference):
        """Return how many have the right phase and severity, and their count, with no link."""
        detector, verdicts = make_detector(model), []
        for window in self.runs[three[0], reference].references:
            detector.commission(window)
        for file in self.faulty:
            played = self.runs[file, reference]
            for window in played.cut(played.starts[np.equal(played.labels, file.label)]):
                if file not in three:
                    label, _, severity = detector.judge(window)
                    right = detector.labels[label] == file.label
                    verdicts.append(right and percent_class(severity) == file.percent)
        return sum(verdicts), len(verdicts)


def report_linked(calibrations, count, folder, progress):
    lines, totals = [], np.zeros(4, int)
    choices = draw_choices(calibrations.faulty, count, np.random.default_rng(0), spread=True)
    for index, three in enumerate(choices):
        reference = calibrations.references[index % len(calibrations.references)]
        model, fitted = calibrations.model(three, reference)
        write_model(model, path := folder / f"calibrated-{index + 1}.safetensors")
        others = {
            key: scenario
            for key, scenario in calibrations.scenarios.items()
            if key[1] == reference and key[0] not in three
        }
        results = run_all(path, others, progress)
        right = sum(recording_is_right(file, result) for (file, _), result in results.items())
        windows = calibrations.faulty_windows(model, three, reference)
        totals += (right, len(results), *windows)
        lines.append(
            f"  {', '.join(file.path.stem for file in three)} ({reference.path.stem}): "
            f"{share(right, len(results))}; {fitted}"
        )
    print("13 classes, measured, on the built-in board. Other recordings right:", *lines, sep="\n")
    print(f"  all: {share(*totals[:2])}; their faulty windows, no link: {share(*totals[2:])}")


def report_many(calibrations, count, progress):
    for title, spread, in_full in (
        ("three severities", True, True),
        ("any three recordings", False, True),
        ("three severities, one constant resistance", True, False),
    ):
        shares, refused = [], 0
        choices = draw_choices(calibrations.faulty, count, np.random.default_rng(1), spread)
        for index, three in enumerate(choices):
            reference = calibrations.references[index % len(calibrations.references)]
            try:
                model, _ = calibrations.model(three, reference, in_full)
            except InputError:
                refused += 1
            else:
                right, windows = calibrations.faulty_windows(model, three, reference)
                shares.append(right / windows)
            progress(title, (index + 1) / count)
        print(
            f"13 classes, faulty windows, no link, {count} choices of {title}: mean "
            f"{statistics.mean(shares):.1%}, median {statistics.median(shares):.1%}, from "
            f"{min(shares):.1%} to {max(shares):.1%}; {sum(s >= TARGET for s in shares)} reach "
            f"{TARGET:.0%}, {refused} refused"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--linked", type=int, default=3, help="calibrations run through the link")
    parser.add_argument("--choices", type=int, default=3, help="calibrations run with no link")
    parser.add_argument("--lab", help="the model of `train stator --site lab`, if you have it")
    options = parser.parse_args()
    with TemporaryDirectory() as name, progress_bars() as progress:
        scenarios = load_scenarios(itsc.read_index(), Path(name))
        report_places(run_all("stator", scenarios, progress))
        lab = options.lab or trained_in_the_lab("stator", Path(name))
        print("Trained for the lab:")
        report_places(run_all(lab, scenarios, progress))
        calibrations = Calibrations(lab, scenarios)
        if options.linked:
            report_linked(calibrations, options.linked, Path(name), progress)
        if options.choices:
            report_many(calibrations, options.choices, progress)


if __name__ == "__main__":
    main()
