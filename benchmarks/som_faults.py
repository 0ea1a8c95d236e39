"""What the shipped maps say of every fault, and how their weight planes correlate.

    python -m benchmarks.som_faults --runs 20

Every run has another simulated machine, with imperfections and sensor flaws.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace

from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.som.plots import plane_correlations
from rotortwin.models.som.training_plan import plan_for
from rotortwin.models.windows import Sampling
from rotortwin.scenarios.machines import load_machine
from rotortwin.scoring.labels import kind_of

MACHINES = {"som": "induction-1.1kw", "som-dc": "dc-motor"}
PAIRS = {"som": [("ia", "torque")], "som-dc": [("current", "torque"), ("voltage", "speed")]}
SEED = 1  # the shipped maps were trained with 0


def answers(model, machine, runs):
    """Return the verdicts on each kind, with `right` for those that name the place too."""
    detector, tally = make_detector(model), defaultdict(Counter)
    kinds = [kind.name for kind in machine.faults if not kind.needs_heat]
    plan = replace(plan_for(machine), kinds=kinds, runs=runs)
    for drawn in plan.draw_runs(SEED)[0]:
        run = plan.simulate(Sampling.of(model.spec), drawn)
        for label, window in zip(run.labels, run.windows, strict=True):
            said = model.spec.labels[detector.vote(window).label]
            tally[kind_of(label)]["right" if said == label else kind_of(said)] += 1
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=20, help="of each fault and place")
    runs = parser.parse_args().runs
    for name, machine in MACHINES.items():
        model = load_model(name)
        print(f"\n{name} on {machine}")
        for kind, said in answers(model, load_machine(machine), runs).items():
            counts = ", ".join(f"{n} {answer}" for answer, n in said.most_common())
            print(f"  {kind}, {said.total()} windows: {counts}")
        inputs, correlations = [each.name for each in model.spec.inputs], plane_correlations(model)
        for a, b in PAIRS[name]:
            print(f"  planes of {a} and {b}: {correlations[inputs.index(a), inputs.index(b)]:.2f}")


if __name__ == "__main__":
    main()
