"""What the two bearing models' cards have in common."""

import numpy as np
from numpy.typing import NDArray

from rotortwin.files.units import SHARE, show
from rotortwin.models.amb import dictionary as faults
from rotortwin.models.amb.dictionary import ALL_LABELS, Dictionary
from rotortwin.models.evaluation import Evaluation, evaluate
from rotortwin.scenarios.site import Site
from rotortwin.twin.amb import AmbMachine
from rotortwin.twin.machine import SensorFlaws

SHARED_LIMITS = (
    "It knows the one machine that it was trained on. Train it again for another.",
    "It expects one fault at a time.",
    "It was trained on settled machines. While a window holds the onset or the end of a fault, "
    "it may report another.",
    "Every figure is from simulation. None is from a real bearing.",
)

# Edges of the severity bands, as shares of the way from the tolerance to the largest fault.
_BANDS = np.array([0, 1 / 48, 1 / 16, 1 / 6, 3 / 8, 1])
_LENGTH_BANDS = np.array([0, 0.025, 0.0625, 0.125, 0.25, 1])


def evaluate_split(
    title: str, machine: AmbMachine, part: Dictionary, logits: NDArray[np.floating]
) -> Evaluation:
    bands = {
        kind: (unit, (low + (high - low) * (_BANDS if unit == SHARE else _LENGTH_BANDS)).tolist())
        for kind, (unit, low, high) in faults.severity_ranges(machine).items()
    }
    # No specimen has a label twice.
    said, runs = logits.argmax(axis=1), np.arange(len(logits))
    labels = ALL_LABELS[: logits.shape[1]]
    return evaluate(title, labels, part.labels, said, part.severities, bands, runs=runs)


def describe_data(
    machine: AmbMachine, site: Site, rated: Dictionary, varied: Dictionary | None = None
) -> str:
    design = machine.design
    healthy, each = np.bincount(rated.labels)[:2]
    ranges = "\n".join(
        f"- `{kind}`: {show(low, unit)} to {show(high, unit)}"
        + ("" if kind == "sensor_noise" else ", of either sign")
        for kind, (unit, low, high) in faults.severity_ranges(machine).items()
    )
    text = (
        f"Simulated runs of a rotor of {show(machine.plant.modes.mass, 'kg', 3)} at "
        f"{show(design.speed, 'rad/s')}, with {show(design.unbalance.amount, 'kg m')} of "
        f"unbalance, in the {site.name}: {healthy:,} healthy, and {each:,} of each of the sixteen "
        "faults. Each machine draws its gains and biases within their tolerances, and each run "
        "gives one window through the bench's converter. The machines are split 80/10/10. A "
        f"fault's size is uniform, from the very edge of its tolerance:\n\n{ranges}"
    )
    if varied:
        text += (
            f"\n\nA second set of {len(varied.labels):,} runs also draws the speed within "
            f"{show(faults.SPEED_SPREAD, SHARE)} and the unbalance within "
            f"{show(faults.UNBALANCE_SPREAD, SHARE)}. One model is trained on both."
        )
    if design.current_flaws == SensorFlaws():
        text += (
            "\n\nThis machine's coil currents are measured with no error but the converter's. "
            "With real current sensors, small bias and actuator faults are harder to see."
        )
    return text
