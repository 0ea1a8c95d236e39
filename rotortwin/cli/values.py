"""Reads the text of options: quantities, lists of names and machines."""

from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from rotortwin.errors import InputError

if TYPE_CHECKING:
    from rotortwin.twin.machine import Machine

Kind = TypeVar("Kind", bound="Machine")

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
