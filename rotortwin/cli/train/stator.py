"""`rotortwin train stator`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from rotortwin.cli.options import TrainingSite, motor_on_mains, quantity
from rotortwin.cli.train.common import (
    Channels,
    Epochs,
    Labels,
    RecordingRate,
    Training,
    trains,
)
from rotortwin.errors import InputError


class StarOrDelta(StrEnum):
    star = "star"
    delta = "delta"


@trains("stator")
def stator(
    job: Training,
    recordings: Annotated[
        list[Path] | None,
        typer.Argument(
            help="A few shorts of known severity on --machine, to calibrate the severity estimate: "
            "scenario files, or CSV files with a 'label' column.",
            show_default=False,
        ),
    ] = None,
    machine: Annotated[
        str | None,
        typer.Option(help="A built-in induction motor or a file.", show_default="varied motors"),
    ] = None,
    connection: Annotated[
        StarOrDelta | None,
        typer.Option(help="The connection of the varied motors.", show_default="both"),
    ] = None,
    load: Annotated[
        str, typer.Option(help="The load at commissioning. The severity is measured against it.")
    ] = "100 %",
    severity: Annotated[
        list[str] | None,
        typer.Option(help="The share of turns, such as '10 %', once for each CSV file, in order."),
    ] = None,
    supply_drift: Annotated[
        str,
        typer.Option(
            help="An rms change of the supply's unbalance to tolerate, beyond the site's."
        ),
    ] = "0.2 %",
    motors: Annotated[int, typer.Option(min=10, help="Motors to simulate.")] = 500,
    epochs: Epochs = 30,
    site: TrainingSite = None,
    recording_rate: RecordingRate = None,
    channels: Channels = None,
    labels: Labels = None,
) -> None:
    """Shorted turns, from three currents at 1 kHz."""
    from rotortwin.models.stator.examples import TrainingMotors
    from rotortwin.models.stator.training import measure_recordings, train_stator
    from rotortwin.twin.three_phase.faults import MAX_SHORT

    job.check_options(("recording_rate", "channels", "labels"))
    if recordings and not machine:
        raise InputError("recordings calibrate the twin of one motor: give it with --machine.")
    motor = motor_on_mains(machine) if machine else None
    wiring = motor.nameplate.connection if motor else connection.value if connection else None
    if connection not in (None, wiring):
        raise InputError(
            f"'{machine}' is in {wiring}, not {connection}. "
            "Change its file, or leave --connection out."
        )
    drift = quantity("--supply-drift", supply_drift, "%", (0, 0.02))
    share = quantity("--load", load, "%", (0, motor.nameplate.service_factor if motor else 1.2))
    turns = [quantity("--severity", text, "%", (0, MAX_SHORT)) for text in severity or ()]
    shorts = measure_recordings(job.read_recordings(), turns)
    subjects = TrainingMotors(motor, wiring, drift, job.seed, job.site)
    job.run(partial(train_stator, subjects, motors, epochs, share, shorts, job.workers))
