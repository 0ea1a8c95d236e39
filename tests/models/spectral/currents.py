"""Three-phase currents from formulas, and the shipped model's verdicts on the twin."""

import numpy as np

from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.stages import staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.machines import load_machine

RATE = 10_000


def three_phase(lines, frequency=50.0, start=0.0, seconds=0.4, rate=RATE):
    """`lines` maps an order to its peak phasor. A negative order is a negative sequence."""
    time = start + np.arange(round(seconds * rate))[:, None] / rate
    lag = 2 * np.pi / 3 * np.arange(3)
    angle = 2 * np.pi * frequency * time
    return sum((phasor * np.exp(1j * (h * angle - lag))).real for h, phasor in lines.items())


def verdicts(
    stages, machine="induction-2.2kw", seed=1, change=lambda window: window, model="spectral"
):
    """Return the end, in seconds, and the label of each verdict."""
    model = load_model(model)
    detector, spec = make_detector(model), model.spec
    machine = load_machine(machine) if isinstance(machine, str) else machine
    run = play(staged(machine, stages), Sampling.of(spec), seed)
    said = []
    for start in range(0, len(run.values) - spec.window + 1, spec.period):
        window = change(run.values[start : start + spec.window])
        if start in run.reference_starts:
            detector.commission(window)
        else:
            said.append(
                ((start + spec.window) / RATE, detector.labels[detector.judge(window).label])
            )
    return said


def labels_between(said, start, end):
    return {label for time, label in said if start <= time <= end}
