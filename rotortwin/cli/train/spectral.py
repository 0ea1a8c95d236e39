"""`rotortwin train spectral`."""

from functools import partial
from typing import Annotated

import typer

from rotortwin.cli.options import TrainingSite, motor_on_mains, quantity
from rotortwin.cli.terminal import say
from rotortwin.cli.train.common import (
    Channels,
    Labels,
    RecordingRate,
    Recordings,
    Training,
    trains,
)

RUNS = 800


@trains("spectral")
def spectral(
    job: Training,
    recordings: Recordings = None,
    machine: Annotated[
        list[str] | None,
        typer.Option(
            help="A built-in induction motor or a machine file. Repeat it for several.",
            show_default="the four catalogue motors",
        ),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(min=3, help="Simulated runs, of 26 s each.", show_default=str(RUNS)),
    ] = None,
    vary: Annotated[
        bool | None,
        typer.Option(
            help="Also vary each motor's connection, inertia, cage, supply and sensors.",
            show_default="for the catalogue motors only",
        ),
    ] = None,
    band: Annotated[
        str, typer.Option(help="The top of the spectrum on a 50 Hz supply: 250 to 2000 Hz.")
    ] = "1000 Hz",
    networks: Annotated[
        int, typer.Option(min=1, help="The number of networks in the ensemble.")
    ] = 10,
    epochs: Annotated[
        int, typer.Option(min=1, help="The most passes. Training may stop earlier.")
    ] = 250,
    site: TrainingSite = None,
    supply: Annotated[
        str | None,
        typer.Option(help="The lowest supply frequency of the recordings.", show_default="50 Hz"),
    ] = None,
    recording_rate: RecordingRate = None,
    channels: Channels = None,
    labels: Labels = None,
) -> None:
    """An induction motor's faults, from its currents' spectrum."""
    from rotortwin.models.spectral import card_text, training
    from rotortwin.models.spectral.plans import CATALOGUE

    job.check_options(
        ("supply", "recording_rate", "channels", "labels"), ("machine", "runs", "vary", "site")
    )
    options = training.SpectralOptions(
        quantity("--band", band, "Hz"), networks, epochs, job.seed, job.site
    )
    if recordings:
        scenarios = job.read_recordings()
        hertz = quantity("--supply", supply, "Hz") if supply else training.MAINS
        model = job.run(partial(training.train_on_recordings, scenarios, options, hertz))
    else:
        motors = {name: motor_on_mains(name) for name in machine or CATALOGUE}
        runs, vary = runs or RUNS, not machine if vary is None else vary
        train = partial(training.train_on_motors, motors, runs, vary, options, job.workers)
        model = job.run(train, runs=runs, vary=vary)
    if not model.spec.training["evaluations"]:
        say(card_text.NOT_TESTED)
