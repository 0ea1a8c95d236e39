"""Plays stages to the power model, with no board between."""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.campaigns import MOTORS
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.power.detector import SAMPLING
from rotortwin.models.stages import staged
from rotortwin.models.windows import play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.site import PLANT
from rotortwin.twin.drive.drive import Drive
from rotortwin.twin.induction import InductionMotor

MODEL = load_model("power")


@cache
def motor(name="1.1kw"):
    return load_machine(MOTORS.get(name, f"induction-{name}"))


@cache
def on_a_drive(control, name="2.2kw"):
    return InductionMotor(motor(name).nameplate, drive=Drive(control=control))


def verdicts(
    stages,
    machine=None,
    seed=1,
    site=PLANT,
    model=MODEL,
    change=lambda window: window,
    standstill=False,
):
    """Return the labels that were said in each stage, after its first second."""
    run = play(
        replace(staged(machine or motor(), stages, site=site), standstill=standstill),
        SAMPLING,
        seed,
    )
    detector, said = make_detector(model), [[] for _ in stages]
    ends = np.cumsum([stage.duration for stage in stages])
    for start in range(0, len(run.values) - SAMPLING.window + 1, SAMPLING.period):
        window, end = change(run.values[start : start + SAMPLING.window]), start / 2000 + 0.4
        if start in run.reference_starts:
            detector.commission(window)
            continue
        label, index = (
            detector.labels[detector.judge(window).label],
            np.searchsorted(ends, end - 1e-6),
        )
        if end > ends[index] - stages[index].duration + 1:
            said[index].append(label)
    return said
