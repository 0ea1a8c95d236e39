"""Options that several commands share, and the reading of their text."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from rotortwin.errors import InputError

if TYPE_CHECKING:
    from rotortwin.twin.induction import InductionMotor
    from rotortwin.twin.machine import Machine


class ClockName(StrEnum):
    realtime = "realtime"
    lockstep = "lockstep"


Seed = Annotated[
    int | None,
    typer.Option(min=0, max=2**32 - 1, help="Default: the scenario's seed, or else a fresh one."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
Baud = Annotated[int | None, typer.Option(min=1, help="Default: the board file's, or else 921600.")]
Workers = Annotated[
    int | None,
    typer.Option(min=1, help="The number of processes that simulate.", show_default="one per core"),
]


def _connect(context: typer.Context, address: str | None) -> str | None:
    from rotortwin.system.cluster import on_cluster

    if address:
        context.with_resource(on_cluster(address))
    return address


Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Simulate on this Dask scheduler.", callback=_connect),
]
"""Its callback sends the command's work to the cluster, so the command need not read it."""

Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML here too.")]


def clear_junit(path: Path | None) -> None:
    """Remove an earlier JUnit file, so that a command that ends early leaves no old pass."""
    if path and (path.suffix.lower() != ".xml" or path.is_dir()):
        raise InputError(f"--junit needs the name of an .xml file, not {path}.")
    if path:
        path.unlink(missing_ok=True)


Host = Annotated[
    str, typer.Option(metavar="ADDRESS", help="The address to listen on. 0.0.0.0 means all.")
]
OpcuaPort = Annotated[
    int, typer.Option(min=0, max=65535, metavar="PORT", help="For OPC UA. 0 picks a free one.")
]
HttpPort = Annotated[
    int,
    typer.Option(
        min=0, max=65535, metavar="PORT", help="For the page and /metrics. 0 picks a free one."
    ),
]
HttpHost = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Default: --host, but loopback with --secure.")
]
Secure = Annotated[
    bool, typer.Option("--secure", help="Only SignAndEncrypt, and only trusted clients.")
]
Pki = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder of certificates. Default: in your data folder."),
]
CertificateNames = Annotated[
    list[str] | None,
    typer.Option(metavar="HOST", help="A name or address for the certificate. Repeatable."),
]
PasswordFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The operator's password. Or set ROTORTWIN_PASSWORD."),
]
DetectorPasswordFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="For --board opcua. Or set ROTORTWIN_DETECTOR_PASSWORD."),
]


Kind = TypeVar("Kind", bound="Machine")

AmbName = Annotated[str, typer.Option(help="A built-in machine or a file, of kind amb.")]


def quantity(option: str, text: str, unit: str, within: tuple[float, float] | None = None) -> float:
    """Return an option's value in `unit`. With no bounds it must be above zero."""
    from rotortwin.files.units import parse, show

    try:
        value = parse(text, unit)
    except InputError as error:
        raise InputError(f"{option}: {error}") from None
    if within is None and value <= 0:
        raise InputError(f"{option} must be above zero.")
    if within and not within[0] <= value <= within[1] * (1 + 1e-9):
        low, high = (show(end, unit) for end in within)
        raise InputError(f"{option} must be from {low} to {high}, not {text}.")
    return value


def names_in(text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


def machine_of_kind(name: str, wanted: type[Kind]) -> Kind:
    from rotortwin.scenarios.machines import load_machine

    machine = load_machine(name)
    if not isinstance(machine, wanted):
        raise InputError(
            f"'{name}' is a machine of kind {machine.kind}. This needs kind {wanted.kind}."
        )
    return machine


def motor_on_mains(name: str) -> "InductionMotor":
    from rotortwin.twin.induction import InductionMotor

    motor = machine_of_kind(name, InductionMotor)
    if motor.drive:
        raise InputError(f"'{name}' has a drive. This needs a motor on the mains.")
    return motor


class SiteName(StrEnum):
    plant = "plant"
    lab = "lab"


TrainingSite = Annotated[
    SiteName | None,
    typer.Option(
        help="Where the model must raise no false alarm.", show_default=SiteName.plant.value
    ),
]
ScenarioSite = Annotated[
    SiteName | None,
    typer.Option(help="Run it at this site.", show_default="the scenario's, or plant"),
]
