"""`rotortwin train envelope`."""

from functools import partial
from typing import Annotated

import typer

from rotortwin.cli.options import TrainingSite
from rotortwin.cli.train.common import Training, trains


@trains("envelope")
def envelope(
    job: Training,
    machine: Annotated[
        str | None,
        typer.Option(help="A built-in motor or a file.", show_default="varied motors, with a 6205"),
    ] = None,
    runs: Annotated[
        int, typer.Option(min=10, help="Simulated motors. Fewer give more false alarms.")
    ] = 1200,
    site: TrainingSite = None,
) -> None:
    """Spalls in a rolling bearing, from its vibration."""
    from rotortwin.models.envelope.examples import TrainingMotors, subject_of
    from rotortwin.models.envelope.training import train_envelope
    from rotortwin.scenarios.machines import load_machine

    subject = subject_of(load_machine(machine)) if machine else None
    motors = TrainingMotors(subject, job.site, job.seed)
    job.run(partial(train_envelope, motors, runs, job.workers))
