"""Compares the detectors that come from the three modes of identification, as the paper does.

    python -m benchmarks.identification_modes [--motors 5] [--runs 40] [--networks 1] [--tests 40]

All is simulated, in the lab. A hidden motor with the paper's nameplate is fitted in each mode, and
`spectral` is trained on each file, with its other fits and without them. Every model then judges
the same runs of the hidden motor. Each motor has its own fits, training seed and test runs, so the
intervals are over the motors: they allow for the luck of a training, too.
"""

import argparse
import copy
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats

from benchmarks.spectral import SETTLE
from rotortwin.models.card import markdown_table
from rotortwin.models.catalogue import load_model
from rotortwin.models.places import PLACES, choose, same_kind
from rotortwin.models.spectral.detector import SpectralDetector
from rotortwin.models.spectral.training import SpectralOptions, sampling_at, train_on_motors
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.site import LAB
from rotortwin.scoring.labels import HEALTHY, kind_of
from rotortwin.twin.machine import Fault
from tests.identify.motors import BOTH, hide, record

NAMEPLATE = """\
kind: induction
nameplate: {power: 1.1 kW, voltage: 400 V, current: 2.5 A, speed: 1445 rpm, frequency: 50 Hz,
            power_factor: 0.75, efficiency: 84.4 %, connection: delta}
"""
START = ["start.csv", "--rate", "10 kHz", "--temperature", "95 °C"]
MODES = {
    "currents and voltages": START,
    "currents alone": [*START, "--channels", "ia,ib,ic"],
    "nameplate alone": [],
}
TRUE, SHIPPED = "the true motor", "the shipped model"
# The paper's faults, at sizes that the shipped model knows too. An open phase may stall the motor.
SEVERITIES = {
    "undervoltage": 0.1,
    "voltage_unbalance": 0.03,
    "broken_bar": 1,
    "winding_short": 0.1,
    "eccentricity": 0.4,
    "open_phase": None,
}
CLASSES = (HEALTHY, *SEVERITIES)
WINDOWS = 2
"""Of each class in each run. They do not overlap."""
COLUMNS = {
    "all seven classes": np.full(len(CLASSES), True),
    "without undervoltage": np.array(CLASSES) != "undervoltage",
}


def fitted(hidden, seed):
    """Return the motor that `rotortwin identify` writes in each mode, from a start at full load."""
    motors = {}
    with TemporaryDirectory() as folder:
        Path(folder, "motor.yaml").write_text(NAMEPLATE, "utf-8")
        start, header = record(hidden, seed, 1.0).samples, ",".join(BOTH)
        np.savetxt(Path(folder, "start.csv"), start, "%.6g", ",", header=header, comments="")
        for mode, words in MODES.items():
            command = [
                "rotortwin",
                "identify",
                "motor.yaml",
                *words,
                "-o",
                "fitted.yaml",
                "--force",
            ]
            subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True)
            motors[mode] = load_machine(Path(folder, "fitted.yaml"))
    return motors


def main_fit(motor):
    alone = copy.copy(motor)
    alone.other_fits = ()
    return alone


def labelled_windows(hidden, seed):
    """Return one motor's commissioning windows at full load, and its windows of each class."""
    random, sampling = np.random.default_rng(seed), sampling_at()
    faults = [Fault(kind, random.choice(PLACES[kind]), size) for kind, size in SEVERITIES.items()]
    length = SETTLE + WINDOWS * sampling.window / sampling.rate
    stages = [Stage(length, commission=True), *(Stage(length, fault=f) for f in (None, *faults))]
    run = play(staged(hidden, stages, site=LAB), sampling, seed)
    firsts = np.rint((length * np.arange(1, len(stages)) + SETTLE) * sampling.rate).astype(int)
    return run.references, [run.cut(each + sampling.window * np.arange(WINDOWS)) for each in firsts]


def shares_right(model, held_out):
    """Return the share of each class's windows whose kind is named. Each is judged alone."""
    labels, right = model.spec.labels, np.zeros(len(CLASSES))
    for references, classes in held_out:
        detector = SpectralDetector(model)
        for window in references:
            detector.commission(window)
        for index, windows in enumerate(classes):
            said = choose(np.array([*map(detector.probabilities, windows)]), same_kind(labels))
            right[index] += sum(kind_of(labels[each]) == CLASSES[index] for each in said)
    return right / (WINDOWS * len(held_out))


def trial(seed, runs, networks, tests, workers):
    """Return each model's `shares_right` on one hidden motor."""
    hidden = hide(load_machine("induction-1.1kw"), seed)
    subjects = {}
    for mode, motor in fitted(hidden, seed).items():
        subjects |= {f"{mode}, main fit": main_fit(motor), f"{mode}, all fits": motor}
    subjects[TRUE] = hidden
    # A training's seeds lie above 2**31, so it has seen none of these motors.
    held_out = [labelled_windows(hidden, 10_000 * seed + index) for index in range(tests)]
    options, shares = SpectralOptions(networks=networks, seed=seed, site=LAB), {}
    for name, motor in subjects.items():
        model = train_on_motors({name: motor}, runs, False, options, workers)
        shares[name] = shares_right(model, held_out)
        print(f"motor {seed}, {name}: {np.round(shares[name], 3).tolist()}", flush=True)
    return shares | {SHIPPED: shares_right(load_model("spectral"), held_out)}


def interval(values):
    """Return the mean of independent values, and its two-sided 95 % interval by Student's t."""
    mean = np.mean(values)
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return mean, mean - half, mean + half


def difference(first, second):
    """Describe by how many points the first is better, from figures of the same motors."""
    mean, low, high = interval(100 * (np.asarray(first) - second))
    verdict = "better" if low > 0 else "worse" if high < 0 else "not proved"
    return f"{mean:+.1f} ({low:+.1f} to {high:+.1f}), {verdict}"


def table(header, rows):
    print("", markdown_table(header, rows), sep="\n")


def report(trials, tests):
    shares = {name: np.array([each[name] for each in trials]) for name in trials[0]}
    means = {
        name: [each[:, column].mean(axis=1) for column in COLUMNS.values()]
        for name, each in shares.items()
    }
    print(f"\n{len(trials)} hidden motors, {tests} test runs of each, {WINDOWS} windows a class.")

    def accuracy(values):
        return "{:.1f} ({:.1f} to {:.1f})".format(*np.clip(interval(100 * values), 0, 100))

    table(
        ["% right, with its 95 % interval", *COLUMNS, *CLASSES],
        [
            [name, *map(accuracy, means[name]), *(f"{100 * x:.1f}" for x in each.mean(axis=0))]
            for name, each in shares.items()
        ],
    )
    best, *poorer = (f"{mode}, all fits" for mode in MODES)
    pairs = [(f"{mode}, all fits", f"{mode}, main fit") for mode in MODES]
    pairs += [(best, other) for other in (*poorer, TRUE, SHIPPED)]
    table(
        ["points, with their 95 % interval", "against", *COLUMNS],
        [[one, other, *map(difference, means[one], means[other])] for one, other in pairs],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--motors", type=int, default=5, help="hidden ones, two at least")
    parser.add_argument("--runs", type=int, default=40, help="to train each model on")
    parser.add_argument("--networks", type=int, default=1, help="in each model's ensemble")
    parser.add_argument("--tests", type=int, default=40, help="runs of each hidden motor")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    if options.motors < 2:
        parser.error("an interval needs two motors at least.")
    trials = []
    for seed in range(1, options.motors + 1):
        trials.append(trial(seed, options.runs, options.networks, options.tests, options.workers))
        if len(trials) > 1:
            report(trials, options.tests)


if __name__ == "__main__":
    main()
