"""A stator model in the simulated plant, on the five built-in motors, which it never saw.

    python -m benchmarks.stator [MODEL] [--seeds N]

Windows go through the sensors and the ADC to the detector, with no link. Shorts have the twin's
default fault resistance.
"""

import argparse
from collections import defaultdict

import numpy as np

from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.machines import builtin_machines, load_machine
from rotortwin.system.progress import progress_bars
from rotortwin.twin.machine import Fault

TURNS = (0.03, 0.05, 0.075, 0.1, 0.2, 0.4)
# The loads of commissioning, and then the load of the test.
CASES = [
    ((0.0,), 0.0),
    ((0.5,), 0.5),
    ((1.0,), 1.0),
    ((1.0, 0.5, 0.0), 0.75),
    ((1.0,), 0.5),
    ((1.0,), 0.0),
    ((0.0,), 1.0),
    ((), 1.0),
    ((), 0.0),
]
OTHER_FAULTS = [
    Fault("broken_bar", None, 2),
    Fault("eccentricity", None, 0.4),
    Fault("overload", None, 1.5),
    Fault("undervoltage", None, 0.1),
    Fault("overvoltage", None, 0.1),
    Fault("high_resistance", "a", 0.5),
    Fault("voltage_unbalance", None, 0.015),
    Fault("voltage_unbalance", None, 0.03),
    Fault("phase_short", "ab", 0.05),
    Fault("open_phase", "a"),
]


def verdicts(model, motor, references, load, faults, seed):
    """Yield each judged window's true label and severity, and the label and severity said."""
    stages = [Stage(1.5, {"load": each}, commission=True) for each in references]
    stages += [Stage(0.4), Stage(1.2, {"load": load})] if stages else [Stage(1.6, {"load": load})]
    for fault in faults:
        stages += [Stage(0.8, fault=fault), Stage(0.2)]
    run = play(staged(motor, stages), Sampling.of(model.spec), seed, settle=0.2)
    detector = make_detector(model)
    for window in run.references:
        detector.commission(window)
    for window, label, severity in zip(run.windows, run.labels, run.severities, strict=True):
        said, _, estimate = detector.judge(window)
        yield label, severity, detector.labels[said], estimate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="stator")
    parser.add_argument("--seeds", type=int, default=3, help="for each motor")
    options = parser.parse_args()
    model = load_model(options.model)
    motors = [load_machine(name) for name in builtin_machines() if name.startswith("induction")]
    seeded = list(enumerate(motor for motor in motors for _ in range(options.seeds)))
    right, alarmed, estimates = defaultdict(list), defaultdict(list), defaultdict(list)
    with progress_bars() as progress:
        for seed, motor in seeded:
            shorts = [Fault("winding_short", "abc"[(seed + i) % 3], t) for i, t in enumerate(TURNS)]
            for case in CASES:
                for label, turns, said, estimate in verdicts(model, motor, *case, shorts, seed):
                    cell = motor.nameplate.connection, case, 0 if label == "healthy" else turns
                    right[cell].append(said == label)
                    alarmed[cell].append(said != "healthy")
                    if estimate is not None and label != "healthy":
                        estimates[case[0], turns].append(estimate)
            for fault in OTHER_FAULTS:
                for label, _, said, _ in verdicts(model, motor, (1.0,), 1.0, [fault], seed):
                    if label != "healthy":
                        alarmed[fault.label, fault.severity].append(said != "healthy")
            progress("Simulating", (seed + 1) / len(seeded))

    print("Per cent of windows right (and alarmed, if more), by the share of turns shorted")
    print(f"{'':34}{'healthy':>14}", *(f"{turns:>9.0%}" for turns in TURNS), " windows each")
    for connection in ("star", "delta"):
        for case in CASES:
            healthy, cells = right[connection, case, 0], []
            for turns in TURNS:
                key = connection, case, turns
                named, found = (round(100 * np.mean(table[key])) for table in (right, alarmed))
                cells.append(f"{named} ({found})" if found > named else str(named))
            title = f"{connection}, {list(case[0])} then {case[1]}"
            count = f"{sum(healthy)} of {len(healthy)}"
            print(f"{title:34}{count:>14}", *(f"{cell:>9}" for cell in cells), "", len(right[key]))
    print("Severity said, per cent, from the 5th to the 95th percentile")
    for references in ((1.0,), (0.0,)):
        for turns in TURNS[3:]:
            low, high = 100 * np.quantile(estimates[references, turns], [0.05, 0.95])
            print(f"  commissioned at {references[0]:.0%}, {turns:.0%}: {low:.1f} to {high:.1f}")
    print("Windows with an alarm under other faults, at rated load")
    for fault in OTHER_FAULTS:
        alarms = alarmed[fault.label, fault.severity]
        print(f"  {fault.label} {fault.severity or ''}: {sum(alarms)} of {len(alarms)}")


if __name__ == "__main__":
    main()
