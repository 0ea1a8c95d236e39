"""`rotortwin train power`."""

from functools import partial
from typing import Annotated

import typer

from rotortwin.cli.options import TrainingSite, machine_of_kind, quantity
from rotortwin.cli.train.common import Epochs, Training, trains


@trains("power")
def power(
    job: Training,
    machine: Annotated[
        str | None,
        typer.Option(
            help="A built-in induction motor or a file, on the mains or on a drive.",
            show_default="varied motors, on both",
        ),
    ] = None,
    voltage: Annotated[
        str | None,
        typer.Option(
            help="The rated one, such as '400 V', to find a smaller undervoltage or overvoltage. "
            "The model is then for the mains alone.",
            show_default="that of --machine, or else none",
        ),
    ] = None,
    runs: Annotated[
        int, typer.Option(min=10, help="Simulated runs of about 30 s, for each supply.")
    ] = 400,
    epochs: Epochs = 60,
    site: TrainingSite = None,
) -> None:
    """An induction motor's faults, from its currents and voltages."""
    from rotortwin.models.power.examples import TrainingMotors
    from rotortwin.models.power.training import train_power
    from rotortwin.twin.induction import InductionMotor

    motor = machine_of_kind(machine, InductionMotor) if machine else None
    volts = quantity("--voltage", voltage, "V") if voltage else None
    motors = TrainingMotors(motor, job.site, job.seed)
    job.run(partial(train_power, motors, runs, epochs, volts, job.workers))
