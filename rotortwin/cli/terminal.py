"""What a command prints."""

import typer


def say(*lines: str, err: bool = False) -> None:
    """Print lines that may hold text from a user or a board, which must not steer the terminal."""
    from rotortwin.report.words import printable

    typer.echo("\n".join(map(printable, lines)), err=err)
