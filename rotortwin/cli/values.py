"""Reads the text of options: quantities, lists of names, machines and recordings."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from rotortwin.errors import InputError

if TYPE_CHECKING:
    from rotortwin.scenarios.scenario import Scenario
    from rotortwin.twin.machine import Machine

Kind = TypeVar("Kind", bound="Machine")

Recordings = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Train on these, not on a twin: scenario files, or CSV files with a 'label' column.",
        show_default=False,
    ),
]
RecordingRate = Annotated[
    str | None,
    typer.Option("--recording-rate", help="Of CSV files with no time column, such as '1 kHz'."),
]
Channels = Annotated[
    str | None,
    typer.Option(help="The columns of CSV files to read, or their names, such as 'ia,ib,ic'."),
]
AmbName = Annotated[str, typer.Option(help="A built-in machine or a file, of kind amb.")]


def quantity(option: str, text: str, unit: str, within: tuple[float, float] | None = None) -> float:
    """Return an option's value in `unit`. With no bounds it must be above zero."""
    from rotortwin.scenarios.units import parse, show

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


def read_recordings(
    paths: Sequence[Path], rate: str | None, channels: str | None, unlabelled: str | None = None
) -> "list[Scenario]":
    """Read what `Recordings`, `RecordingRate` and `Channels` say."""
    from rotortwin.models.recordings import load_recordings

    hertz = None if rate is None else quantity("--recording-rate", rate, "Hz")
    return load_recordings(paths, hertz, names_in(channels), unlabelled)


def refuse_machines(recordings: Sequence[Path] | None) -> None:
    """Name the mistake of a machine given where recordings go, before it causes another."""
    from rotortwin.cli.summaries import is_machine_file
    from rotortwin.models.recordings import is_scenario_file
    from rotortwin.scenarios.document import Document
    from rotortwin.scenarios.machines import builtin_machines

    for path in recordings or ():
        built_in = str(path) in builtin_machines() and not path.exists()
        if built_in or (is_scenario_file(path) and is_machine_file(Document(path))):
            raise InputError(f"{path} is a machine, not a recording: write --machine {path}")
