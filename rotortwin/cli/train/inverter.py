"""`rotortwin train inverter`."""

from functools import partial
from typing import Annotated

import typer

from rotortwin.cli.options import TrainingSite
from rotortwin.cli.train.common import Training, trains


@trains("inverter")
def inverter(
    job: Training,
    machine: Annotated[
        str | None,
        typer.Option(help="A built-in motor on a drive, or a file.", show_default="varied drives"),
    ] = None,
    runs: Annotated[
        int, typer.Option(min=30, help="Simulated drives. Fewer give more false alarms.")
    ] = 3000,
    site: TrainingSite = None,
) -> None:
    """Open switches of an inverter, from three currents."""
    from rotortwin.models.inverter.drives import driven_motor
    from rotortwin.models.inverter.examples import TrainingDrives
    from rotortwin.models.inverter.training import train_inverter
    from rotortwin.scenarios.machines import load_machine

    subject = driven_motor(load_machine(machine)) if machine else None
    drives = TrainingDrives(subject, job.site, job.seed)
    job.run(partial(train_inverter, drives, runs, job.workers))
