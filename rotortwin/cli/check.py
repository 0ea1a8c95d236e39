"""`rotortwin check`."""

from typing import Annotated

import typer

from rotortwin.cli.terminal import say
from rotortwin.errors import InputError


def check(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Scenario, machine, board, campaign or model files, or names."
        ),
    ],
) -> None:
    """Validate files, and say what was understood from them."""
    from rotortwin.cli.summaries import summarise

    errors = []
    for file in files:
        try:
            lines = list(summarise(file))
        except InputError as error:
            errors.append(str(error))
        else:
            say(f"{file}: ok", *(f"  {line}" for line in lines))
    if errors:
        raise InputError("\n".join(errors))
