"""Options and checks that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rotortwin.errors import InputError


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
    int | None, typer.Option(min=1, help="Simulating processes.", show_default="one per core")
]


def _connect(context: typer.Context, address: str | None) -> str | None:
    from rotortwin.workers import on_cluster

    if address:
        context.with_resource(on_cluster(address))
    return address


Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Simulate on this Dask scheduler.", callback=_connect),
]
"""The command's work goes to the cluster for as long as it runs, without its doing anything."""

Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML here too.")]


def clear_junit(path: Path | None) -> None:
    """Remove an earlier JUnit file, so that a command that ends early leaves no old pass."""
    if path and (path.suffix.lower() != ".xml" or path.is_dir()):
        raise InputError(f"--junit needs the name of an .xml file, not {path}.")
    if path:
        path.unlink(missing_ok=True)
