"""`rotortwin orbits`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rotortwin.cli.options import AmbName, Force, machine_of_kind
from rotortwin.cli.terminal import say
from rotortwin.errors import InputError
from rotortwin.system.outputs import check_writable

if TYPE_CHECKING:
    from rotortwin.twin.machine import Fault, Machine, Parameter


def orbits(
    fault: Annotated[
        str | None, typer.Argument(help="Such as sensor_gain/1. Leave it out for a healthy rotor.")
    ] = None,
    severity: Annotated[str | None, typer.Option(help="Such as '-20 %' or '3 um'.")] = None,
    machine: AmbName = "amb-compressor",
    speed: Annotated[str | None, typer.Option(help="Such as '7000 rpm'.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the tolerances and the noise.")] = 0,
    model: Annotated[
        str, typer.Option(help="The amb-cnn model whose input image is drawn.")
    ] = "amb-cnn",
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A page, or a .png file for the images alone.")
    ] = Path("orbits.html"),
    force: Force = False,
) -> None:
    """Draw a magnetic bearing's orbits, and what the CNN sees."""
    from bokeh.layouts import column

    from rotortwin.files.units import show
    from rotortwin.models.amb.plots import check_steady, draw_orbits, trace_orbits
    from rotortwin.models.amb.seen import draw_seen, seen_images, write_png
    from rotortwin.models.catalogue import load_model
    from rotortwin.models.scope import scope_of
    from rotortwin.system.outputs import write_page
    from rotortwin.system.progress import progress_bars
    from rotortwin.twin.amb import AmbMachine

    bearing = machine_of_kind(machine, AmbMachine)
    settings = bearing.default_settings()
    if speed is not None:
        settings["speed"] = _value(speed, bearing.setting("speed"))
    if fault is None and severity is not None:
        raise InputError("--severity needs a fault, such as sensor_gain/1.")
    faults = [] if fault is None else [_fault(bearing, fault, severity)]
    check_writable(output, force)
    cnn = load_model(model)
    if cnn.spec.method != "amb-cnn":
        raise InputError(f"--model takes an amb-cnn model, and {model} is {cnn.spec.method}.")
    check_steady(bearing, settings, faults, seed)
    state = f"{faults[0].label}, {severity}" if faults else "healthy"
    seen = seen_images(cnn, bearing, settings, {"healthy": [], state: faults}, seed)
    notes = [] if seen[0].verdict else ["For its verdicts: pip install 'rotortwin[train]'."]
    if faults and faults[0].label not in cnn.spec.labels:
        notes.append(f"It has no label for {faults[0].kind}, so it cannot identify this fault.")
    if (scope := scope_of(cnn)) and (departure := scope.departure(bearing)):
        notes.append(f"Its training was on {departure}. Train one for it, and give --model.")
    elif settings["speed"] != bearing.design.speed:
        notes.append("It was trained at the rated speed only.")
    if output.suffix.lower() == ".png":
        write_png(seen, output)
    else:
        with progress_bars() as progress:
            traced = trace_orbits(bearing, settings, faults, seed, progress)
        title = f"{Path(machine).name} at {show(settings['speed'], 'rad/s')}: {state}"
        page = column(draw_orbits(traced, title), draw_seen(seen, Path(model).name, notes))
        write_page(page, title, output)
        say(*(orbit.title for orbit in traced))
    images = (f"Image {number}, {each.caption}" for number, each in enumerate(seen, 1))
    say(*images, *notes, f"Wrote {output}.")


def _fault(machine: "Machine", label: str, severity: str | None) -> "Fault":
    from rotortwin.scenarios.entries import read_label
    from rotortwin.twin.machine import Fault

    kind, places = read_label(label, machine)
    assert kind.severity is not None
    if len(places) > 1:
        raise InputError(f"name one place, such as {kind.name}/{places[0]}.")
    if severity is None:
        raise InputError(f"{kind.name} needs --severity: {kind.severity.meaning}.")
    return Fault(kind.name, places[0] if places else None, _value(severity, kind.severity))


def _value(text: str, parameter: "Parameter") -> float:
    from rotortwin.scenarios.ranges import read_range

    given = read_range(text, parameter)
    if given.low != given.high:
        raise InputError(f"{parameter.name}: give one value, not a range.")
    return given.low
