"""Tests a spectral model in the lab, as its paper does, on a motor that it was not trained on.

python -m benchmarks.spectral [--model FILE] [--machine induction-1.1kw] [--seeds 50]

Each motor is commissioned at 60, 80, 100 and 120 % load, as one board would be. Each condition
then gives two windows that do not overlap, at each load, and each is judged alone, with no vote.
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cards import trained_in_the_lab
from rotortwin.models.catalogue import load_model
from rotortwin.models.dense import softmax
from rotortwin.models.places import PLACES, choose, same_kind
from rotortwin.models.spectral.detector import SpectralDetector
from rotortwin.models.spectral.features import features
from rotortwin.models.spectral.spectrum import analyse
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.site import LAB
from rotortwin.scoring.labels import kind_of
from rotortwin.system.progress import progress_bars
from rotortwin.system.workers import parallel_map
from rotortwin.twin.machine import Fault

LOADS = (0.6, 0.8, 1.0, 1.2)
SEVERITIES = {
    "winding_short": 0.03,
    "phase_short": 0.03,
    "high_resistance": 0.5,
    "broken_bar": 1,
    "eccentricity": 0.4,
    "undervoltage": 0.1,
    "overvoltage": 0.1,
    "voltage_unbalance": 0.03,
    "open_phase": None,
}
ALL = ("healthy", *SEVERITIES)
# Those that the paper measured, less the undervoltage that it leaves out of its figures.
PAPER = tuple(k for k in ALL if k not in ("phase_short", "high_resistance") and k[-7:] != "voltage")
SETTLE = 0.4


def rows_of(model, machine, seed):
    """Return the load, the label and the network's inputs of each window."""
    detector, sampling = SpectralDetector(model), Sampling.of(model.spec)
    random = np.random.default_rng(seed)
    commissioning = [
        s for load in LOADS for s in (Stage(0.4, {"load": load}), Stage(1.2, commission=True))
    ]
    for window in play(staged(machine, commissioning, site=LAB), sampling, seed).references:
        detector.commission(window)
    rows = []
    for load in LOADS:
        faults = [Fault(k, random.choice(PLACES[k]), size) for k, size in SEVERITIES.items()]
        # A run repeats its seed's noise, so the tested windows come after the commissioned ones.
        lead = sum(stage.duration for stage in commissioning)
        stages = [Stage(lead, {"load": load}, commission=True), Stage(1.2)]
        run = play(
            staged(machine, stages + [Stage(1.2, fault=f) for f in faults], site=LAB),
            sampling,
            seed,
        )
        for index, label in enumerate(["healthy", *(fault.label for fault in faults)]):
            first = round((lead + 1.2 * index + SETTLE) * sampling.rate)
            for window in run.cut(first + sampling.window * np.arange(2)):
                spectrum = analyse(window, detector.settings)
                reference = detector.references.pick(spectrum)
                rows.append((load, label, features(spectrum, reference, detector.settings)))
    return rows


def report(title, loads, actual, said):
    kind, said_kind = (np.array([kind_of(s) for s in each]) for each in (actual, said))
    right = kind == said_kind

    def line(name, hits, rows):
        cells = [hits[rows & (loads == load)] for load in LOADS]
        print(f"| {name} | {' | '.join(f'{c.mean():.2%} ({c.sum()}/{len(c)})' for c in cells)} |")

    print(f"\n| {title} | {' | '.join(f'{load:.0%}' for load in LOADS)} |\n{'| --- ' * 5}|")
    line("the paper's classes", right, np.isin(kind, PAPER))
    line("healthy and all nine faults", right, np.isin(kind, ALL))
    line("the same, with the place", actual == said, np.isin(kind, ALL))
    for name in ALL:
        line(name, right, kind == name)
    wrong = Counter(f"{a} as {b}" for a, b in zip(kind[~right], said_kind[~right], strict=True))
    print(f"Wrong: {', '.join(f'{n} {what}' for what, n in wrong.most_common()) or 'none'}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="by default, `train spectral --site lab` makes one")
    parser.add_argument("--machine", default="induction-1.1kw")
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()

    with TemporaryDirectory() as folder:
        model = load_model(options.model or trained_in_the_lab("spectral", Path(folder)))
    job = partial(rows_of, model, load_machine(options.machine))
    with progress_bars() as progress:
        runs = parallel_map(job, range(options.seeds), "Simulating", progress, options.workers)
    loads, actual, inputs = map(np.array, zip(*(row for run in runs for row in run), strict=True))
    labels = np.array(model.spec.labels)
    probabilities = softmax(SpectralDetector(model).network.logits(inputs))
    report("load", loads, actual, labels[choose(probabilities, same_kind(labels))])


if __name__ == "__main__":
    main()
