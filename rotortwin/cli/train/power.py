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
        typer.Option(help="A built-in induction motor or a file.", show_default="varied motors"),
    ] = None,
    voltage: Annotated[
        str | None,
        typer.Option(
            help="The rated one, such as '400 V', to find a smaller undervoltage or overvoltage.",
            show_default="that of --machine, or else none",
        ),
    ] = None,
    runs: Annotated[int, typer.Option(min=10, help="Simulated runs, of 25 s each.")] = 400,
    epochs: Epochs = 60,
    site: TrainingSite = None,
) -> None:
    """An induction motor's faults, from its currents and voltages."""
    from rotortwin.models.power.training import TrainingMotors, train_power
    from rotortwin.twin.induction import InductionMotor

    motor = machine_of_kind(machine, InductionMotor) if machine else None
    volts = quantity("--voltage", voltage, "V") if voltage else None
    motors = TrainingMotors(motor, job.site, job.seed)
    job.run(partial(train_power, motors, runs, epochs, volts, job.workers))
