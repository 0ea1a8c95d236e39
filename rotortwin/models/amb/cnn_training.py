"""Trains `amb-cnn` on the orbit images of the dictionary, at the rated speed."""

from functools import partial

import numpy as np

from rotortwin.files.units import SHARE, show
from rotortwin.models.amb import dictionary as faults
from rotortwin.models.amb.cnn import OrbitNetwork, torch
from rotortwin.models.amb.dictionary import HEALTHY, LABELS, PlannedRun
from rotortwin.models.amb.images import Canvas, PackedImages
from rotortwin.models.amb.results import SHARED_LIMITS, describe_data, evaluate_split
from rotortwin.models.card import with_card
from rotortwin.models.fitting import (
    TEST,
    TRAIN,
    VALIDATION,
    Examples,
    Schedule,
    choose_device,
    fit,
    healthy_margin,
    predict,
)
from rotortwin.models.model import Model, ModelSpec
from rotortwin.models.scope import Scope
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.system.workers import parallel_map
from rotortwin.twin.amb import AmbMachine

FALSE_ALARM_SHARE = 1e-4
"""The threshold's aim, of healthy windows. A minute has 240."""
THRESHOLD_RUNS = 1000
"""Healthy specimens for the threshold alone. A small dictionary has too few to show their tail."""

_HEALTHY_IMAGES = 500


def plan_runs(machine: AmbMachine, per_fault: int, seed: int, site: Site) -> list[PlannedRun]:
    """In a plant a healthy rotor's unbalance moves, which must not pass for a sensor's gain."""
    runs = faults.plan_runs(machine, per_fault, seed, varied=bool(site.bands))
    return [run._replace(speed=machine.design.speed) for run in runs]


def train_cnn(
    machine: AmbMachine,
    size: int = 224,
    per_fault: int = faults.RUNS_PER_FAULT,
    rate: int = faults.RATE,
    epochs: int = 5,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    progress: OnProgress = quiet,
    site: Site = PLANT,
) -> Model:
    device = choose_device(device)
    schedule = Schedule(epochs, batch=64, rate=2e-3, weight_decay=0.05, seed=seed, device=device)
    spec = faults.board_spec(machine, "amb-cnn", rate)
    faults.check_survival(machine, varied=False)
    canvas = Canvas.around_healthy_orbits(machine, size)
    runs = plan_runs(machine, per_fault, seed, site)
    dictionary = faults.build_dictionary(
        machine, spec, runs, canvas.pack, progress, workers, site=site
    )

    def examples(split: int) -> Examples:
        part = dictionary.part(split)
        return Examples(PackedImages(part.signatures, size), part.labels)

    train, validation = examples(TRAIN), examples(VALIDATION)
    healthy = train.inputs[np.flatnonzero(train.labels == HEALTHY)[:_HEALTHY_IMAGES]]

    def build() -> OrbitNetwork:
        network = OrbitNetwork(size, len(LABELS))
        network.healthy.copy_(torch.tensor(healthy.mean(axis=0)))
        return network

    network, curves = fit(build, train, validation, schedule, progress)
    others = _more_healthy_runs(machine, seed, site)
    draw, stage = partial(_packed_image, machine, spec, canvas, site), "Setting the threshold"
    images = np.array(parallel_map(draw, others, stage, progress, workers), object)
    of_healthy = predict(network, PackedImages(images, size))
    network.layers.dense3.bias.data[HEALTHY] += healthy_margin(of_healthy, FALSE_ALARM_SHARE)
    logits = predict(network, examples(TEST).inputs)
    frames = np.array([canvas.centre, canvas.reach], np.float32)
    data, holds = describe_data(machine, site, dictionary), "speed and unbalance"
    if site.bands:
        spread = show(faults.UNBALANCE_SPREAD, SHARE)
        data += f"\n\nEach run also draws its unbalance, within {spread} of that amount."
        holds = f"speed, and within {spread} of the rated unbalance"
    return with_card(
        Model(spec, {"frames": frames, **network.to_arrays()}),
        title="Model card: `amb-cnn`",
        summary="Identifies the faulty sensor or amplifier of a rotor on magnetic bearings from an "
        "image of its orbits. It needs the `train` extra, and runs on the built-in board only.",
        data=data,
        method=f"A window becomes one {size} x {size} image: position in red, coil "
        "current in green and control signal in blue, with the two bearings side by side. The mean "
        "healthy image is taken away. Five 3 x 3 convolutions, three poolings, a batch "
        "normalisation and three dense layers identify the fault. It is trained by AdamW. Its "
        "`healthy` output is then raised against false alarms, by a margin that is set on "
        f"{len(others):,} further healthy machines, and that costs some of the smallest faults. "
        "A window that holds a step of the unbalance repeats the last verdict.",
        limits=[
            f"It holds only at the rated {holds}.",
            "It uses no commissioning, so the current sensors' errors hide small faults from it.",
            "It has no label for `force_gain` or `unbalance`.",
            *SHARED_LIMITS,
        ],
        scope=Scope.of([machine]),
        curves={"the network": curves},
        evaluations=[evaluate_split("Test split", machine, dictionary.part(TEST), logits)],
    )


def _more_healthy_runs(machine: AmbMachine, seed: int, site: Site) -> list[PlannedRun]:
    """No training takes so large a seed, so these specimens are in no dictionary."""
    runs = plan_runs(machine, THRESHOLD_RUNS, 2**32 + seed, site)
    return [run for run in runs if run.label == HEALTHY][:THRESHOLD_RUNS]


def _packed_image(
    machine: AmbMachine, spec: ModelSpec, canvas: Canvas, site: Site, run: PlannedRun
) -> bytes:
    return canvas.pack(faults.measure(machine, spec, *run.state, site)[0])
