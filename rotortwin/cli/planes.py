"""`rotortwin planes`."""

from pathlib import Path
from typing import Annotated

import typer

from rotortwin.cli.options import Force
from rotortwin.cli.terminal import say
from rotortwin.errors import InputError
from rotortwin.system.outputs import check_writable


def planes(
    model: Annotated[str, typer.Argument(help="A self-organising map: a file, or a shipped name.")],
    machine: Annotated[
        str | None,
        typer.Option(
            help="A built-in machine or a file, to simulate the conditions on.",
            show_default="the built-in one that the model was trained on",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The seed of the tolerances.")] = 0,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("planes.html"),
    force: Force = False,
) -> None:
    """Draw a map's weight planes for each condition."""
    from rotortwin.models.catalogue import load_model
    from rotortwin.models.som.conditions import builtin_machine_of, condition_maps, map_distance
    from rotortwin.models.som.plots import draw_map
    from rotortwin.scenarios.machines import load_machine
    from rotortwin.system.progress import progress_bars

    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the output is a web page, so its name must end in .html.")
    loaded = load_model(model)
    if loaded.spec.method != "som":
        raise InputError(
            f"{model} is a model of the method '{loaded.spec.method}'. "
            "Only a self-organising map has weight planes."
        )
    twin = load_machine(machine) if machine else builtin_machine_of(loaded)
    check_writable(output, force)
    maps = {}
    if twin:
        with progress_bars() as progress:
            maps = condition_maps(loaded, twin, seed, progress)
        (usual, first), *others = maps.items()
        say(f"The distance of each map from that of '{usual}', per unit:")
        say(*(f"  {map_distance(first, nodes):.2f}  {name}" for name, nodes in others))
    else:
        say("It is of no built-in machine. With --machine, each condition gets its own map too.")
    draw_map(loaded, output, Path(model).stem, maps)
    say(f"Wrote {output}.")
