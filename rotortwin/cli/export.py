"""`rotortwin export`."""

from pathlib import Path
from typing import Annotated

import typer

from rotortwin.cli.terminal import say
from rotortwin.errors import InputError, suggest

_LINK = "link"


def export(
    model: Annotated[
        str,
        typer.Argument(
            help="A shipped model, a model file, or 'link' for the link library on its own."
        ),
    ],
    target: Annotated[
        str | None, typer.Option(help="esp32, c2000, host or cortex-m4.", show_default=False)
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The project's folder.", show_default="MODEL-TARGET"),
    ] = None,
    baud: Annotated[int, typer.Option(min=1, help="Of an ESP32 or a C2000.")] = 921_600,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the files of an earlier export.")
    ] = False,
) -> None:
    """Write a model's firmware project, or the link library."""
    from rotortwin.boards.export import link_library, write_project

    if model == _LINK:
        if target:
            raise InputError("the link library is the same for every board: leave out --target.")
        folder = output or Path("rotortwin-link")
        write_project(link_library(), folder, force)
        lines = [f"Wrote {folder}. Add rotortwin.h and rotortwin.c to your firmware."]
    else:
        lines = _export_model(model, target, output, baud, force)
    say(*lines)


def _export_model(
    name: str, target_name: str | None, output: Path | None, baud: int, force: bool
) -> list[str]:
    from rotortwin.boards.c_model import translate
    from rotortwin.boards.export import kibibytes, project, write_project
    from rotortwin.boards.targets import TARGETS
    from rotortwin.hil.observe import Board
    from rotortwin.models.catalogue import find_model
    from rotortwin.models.files import read_model

    if target_name is None:
        raise InputError(f"give a --target: {', '.join(TARGETS)}.")
    if target_name not in TARGETS:
        raise InputError(f"unknown target '{target_name}'. {suggest(target_name, TARGETS)}")
    target, path = TARGETS[target_name], find_model(name)
    model = translate(read_model(path), path.stem)
    folder = output or Path(f"{path.stem}-{target_name}")
    write_project(project(model, target_name, baud), folder, force)

    lines = [f"Wrote {folder}, for {target.title}."]
    for memory, label, own in (("flash", "flash", "tables"), ("ram", "RAM", "buffers")):
        needed = getattr(target.needs(model), memory)
        has = target.capacity and getattr(target.capacity, memory)
        share = f" of {kibibytes(has)} ({100 * needed / has:.0f} %)" if has else ""
        lines.append(
            f"  {label:5} about {kibibytes(needed)}{share}: {kibibytes(getattr(model, memory))} "
            f"of the model's {own}, and an allowance for the rest"
        )
    real = target.toolchain is None
    speed = f" --baud {baud}" * (real and baud != Board.baud)
    lines.append(f"In that folder: {target.build}")
    lines.append(f"Then: rotortwin run SCENARIO --board {target.board}{speed}")
    return lines + ["This port has been through neither its vendor's compiler nor a board."] * real
