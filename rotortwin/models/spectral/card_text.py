"""What a spectral model's card says. The training adds its figures."""

from collections.abc import Sequence

from rotortwin.files.units import COUNT, SHARE
from rotortwin.models.card import listed
from rotortwin.models.dense import DenseNetwork
from rotortwin.models.spectral import networks
from rotortwin.models.spectral.spectrum import Analysis
from rotortwin.models.windows import LabelledRun, labels_of
from rotortwin.scenarios.site import Site

BANDS = {
    "winding_short": (SHARE, (0.02, 0.03, 0.05, 0.1, 0.15, 0.3)),
    "phase_short": (SHARE, (0.02, 0.03, 0.05, 0.1, 0.2)),
    "high_resistance": (SHARE, (0.3, 0.5, 1.0, 3.0, 5.0)),
    "broken_bar": (COUNT, (0, 1, 2, 4)),
    "eccentricity": (SHARE, (0.25, 0.4, 0.7)),
    "undervoltage": (SHARE, (0.06, 0.1, 0.22)),
    "overvoltage": (SHARE, (0.06, 0.1, 0.2)),
    "voltage_unbalance": (SHARE, (0.015, 0.03, 0.1)),
}

NOT_TESTED = (
    "It is not tested: that takes a second recording with the same labels, since windows of one "
    "are too alike."
)

TITLE = "Spectral classifier of induction-motor faults"
SUMMARY = (
    "Identifies an induction motor's fault from three line currents, by how their spectrum "
    "differs from the healthy one that the board learnt at commissioning."
)
_LIMITS = [
    "It is for a motor on the mains, not on an inverter.",
    "It is at its best near a commissioned load, so commission at each working load.",
]


def of_motors(
    names: Sequence[str], vary: bool, runs: Sequence[int], site: Site
) -> dict[str, object]:
    train, validation, test = runs
    data = (
        f"Simulation only, of {listed(names)}. Each run has another individual in the {site.name}, "
        "commissioned at three loads. It then has load steps between no load and the service "
        "factor, and sixteen faults, at two commissioned loads from 55 % up and at one other from "
        f"35 % up. {train:,} runs were trained on, {validation:,} stopped the training, and the "
        f"figures are from {test:,} more."
    )
    if vary:
        data += (
            " Each run also draws the connection, star or delta, and the inertia; some draw the "
            "other mains frequency, another cage, or other imperfections and sensors."
        )
    limits = [
        "It has seen no measured current, and its figures are from simulation.",
        *_LIMITS,
        "It has no label for undervoltage or overvoltage: in a plant, the currents of either are "
        "those of a change of load."
        if site.bands
        else "It reads undervoltage and overvoltage from the supply's harmonics. On a supply with "
        "none they look like a change of load, and so healthy.",
        "It has no label for an overload, which looks like a load, or for a sag in one line, which "
        "is an unbalance.",
    ]
    return {"data": data, "limits": limits}


def of_recordings(
    train: Sequence[LabelledRun], validation: Sequence[LabelledRun], test: Sequence[LabelledRun]
) -> dict[str, object]:
    trained, stopped, tested = (listed(r.name for r in each) for each in (train, validation, test))
    data = (
        f"Trained on {trained}. The training was stopped on {stopped or 'those same runs'}. "
        f"{f'The figures are from {tested}.' if test else NOT_TESTED} A run with no commissioning "
        "of its own took its references from the healthy windows of the runs that were trained on."
    )
    limits = [*_LIMITS, "It knows only the motor, the loads and the faults of these recordings."]
    if test and (untested := sorted(set(labels_of(train)) - set(labels_of(test)))):
        limits.append(f"No held-out run had {listed(untested)}, so the figures leave them out.")
    return {"data": data, "limits": limits}


def method(analysis: Analysis, network: DenseNetwork, members: int, examples: int) -> str:
    inputs, *hidden, _ = network.sizes
    schedule = networks.MEMBER_SCHEDULE
    return (
        f"A window's last {analysis.cycles} supply cycles give the two-sided spectrum of the "
        f"currents' space vector, up to harmonic {analysis.orders}. Normalised, and less the "
        f"healthy reference whose current is nearest, it makes {inputs} inputs. An ensemble of "
        f"{members} networks with {_layers(networks.MEMBER_LAYERS)} hidden units learnt from "
        f"{min(examples, networks.MEMBER_EXAMPLES):,} examples each (Adam at {schedule.rate}, "
        f"dropout {networks.DROPOUT}, input noise {schedule.input_noise}, stopped after "
        f"{schedule.patience} epochs with no gain), and is not kept. "
        f"Boards run one network of {_layers(hidden)}, distilled from it on {examples:,} examples, "
        "and report the mean of its last answers. The figures here count a wrong place as wrong. "
        "They are of single windows, but a run's false alarms are those of a board."
    )


def _layers(sizes: Sequence[int]) -> str:
    return "-".join(map(str, sizes))
