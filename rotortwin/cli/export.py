"""`rotortwin export`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rotortwin.cli.options import quantity
from rotortwin.cli.terminal import say
from rotortwin.errors import InputError

if TYPE_CHECKING:
    from rotortwin.firmware.sampler import Sampler
    from rotortwin.firmware.targets import Target
    from rotortwin.models.c_source import CModel

_LINK = "link"
_SAMPLER = "sampler"
_SAMPLED_FOR = "stator"
_UNTRIED = "This port has been through neither its vendor's compiler nor a board."
_MOST_LOAD = 0.5  # loads, branches and cache misses take more than a cycle each


def export(
    model: Annotated[
        str,
        typer.Argument(
            help="A shipped model, a model file, a board file with a 'detector' for your own C, "
            "'link' for the link library on its own, or 'sampler' for an ESP32 that sends its own "
            "ADC's samples."
        ),
    ],
    target: Annotated[
        str | None, typer.Option(help="esp32, c2000, host or cortex-m4.", show_default=False)
    ] = None,
    chip: Annotated[
        str | None,
        typer.Option(help="For an ESP32: esp32, esp32s3 or esp32c3.", show_default="esp32"),
    ] = None,
    line: Annotated[
        str | None,
        typer.Option(
            help="For an ESP32: uart, through the board's bridge, or usb, the chip's own.",
            show_default="usb, if the chip has it",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The project's folder.", show_default="MODEL-TARGET"),
    ] = None,
    baud: Annotated[int, typer.Option(min=1, help="For an ESP32 or a C2000.")] = 921_600,
    detector: Annotated[
        str | None,
        typer.Option(
            help="For the sampler: the model, FILE.py::NAME or board file "
            "whose channels and rate it takes.",
            show_default=_SAMPLED_FOR,
        ),
    ] = None,
    channels: Annotated[
        str | None, typer.Option(help="For the sampler, such as 'ia,ib'.", show_default=False)
    ] = None,
    rate: Annotated[
        str | None, typer.Option(help="For the sampler, such as '2 kHz'.", show_default=False)
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the files of an earlier export.")
    ] = False,
) -> None:
    """Write a model's firmware, the link library or a sampler."""
    from rotortwin.firmware.esp32 import find_chip
    from rotortwin.firmware.export import link_library, write_project
    from rotortwin.firmware.sampler import Sampler
    from rotortwin.firmware.targets import TARGETS, find_target

    if model == _SAMPLER:
        if target and not find_target(target).chip:
            raise InputError(f"there is a sampler only for --target esp32, not for {target}.")
        found = find_chip("esp32" if chip is None else chip)
        names, hertz = _sampling(detector or _SAMPLED_FOR, channels, rate)
        sampler = Sampler(found, found.choose_line(line), names, hertz, baud)
        folder = output or Path(f"{_SAMPLER}-{found.name}")
        write_project(sampler.project(), folder, force)
        say(*_sampler_steps(sampler, folder))
        return
    for option, value in {"--detector": detector, "--channels": channels, "--rate": rate}.items():
        if value is not None:
            raise InputError(f"{option} is only for `export {_SAMPLER}`. Leave it out.")
    if model == _LINK:
        for option, value in {"--target": target, "--chip": chip, "--line": line}.items():
            if value:
                raise InputError(
                    f"the link library is the same for every board: leave out {option}."
                )
        folder = output or Path("rotortwin-link")
        write_project(link_library(), folder, force)
        say(f"Wrote {folder}. Add rotortwin.h and rotortwin.c to your firmware.")
        return
    if target is None:
        raise InputError(f"give a --target: {', '.join(TARGETS)}.")
    say(*_export_model(model, find_target(target, chip, line), output, baud, force))


def _sampling(name: str, channels: str | None, rate: str | None) -> tuple[list[str], int]:
    """Return a detector's channels and rate, but for what the options say."""
    from rotortwin.boards.attach import declared_detector
    from rotortwin.boards.python import SPEC, load_detector
    from rotortwin.files.user_code import is_python, split_reference
    from rotortwin.models.catalogue import load_model

    if is_python(name):
        spec = getattr(load_detector(*split_reference(name.removeprefix("python:"), Path())), SPEC)
    else:
        spec = declared_detector(name) or load_model(name).spec
    hertz = spec.rate if rate is None else quantity("--rate", rate, "Hz")
    if not math.isclose(hertz, round(hertz)):
        raise InputError(f"--rate must be a whole number of hertz, not {rate}.")
    if channels is None:
        return [each.name for each in spec.inputs], round(hertz)
    return [each.strip() for each in channels.split(",")], round(hertz)


def _sampler_steps(sampler: "Sampler", folder: Path) -> Iterator[str]:
    from rotortwin.hil.link.board import Board

    is_uart = sampler.line == "uart"
    pins = ", ".join(f"{name} on GPIO {pin}" for name, pin in sampler.pins.items())
    share = f" That takes {100 * sampler.line_share:.0f} % of the line." if is_uart else ""
    baud = f" --baud {sampler.baud}" if is_uart and sampler.baud != Board.baud else ""
    yield f"Wrote {folder}, for an {sampler.chip.title}."
    yield f"It samples {pins}, at {sampler.rate} Hz.{share}"
    yield f"It sends volts until you put the sensors' scales into {folder / 'main' / 'sensors.h'}."
    yield "Use only isolated sensors, and keep each pin between 0 and 3.3 V."
    yield sampler.chip.socket_advice(sampler.line)
    yield "In that folder, with ESP-IDF 5.3 or later: idf.py -p PORT flash"
    yield f"Then: rotortwin record --board PORT{baud} --duration '2 s' -o first.csv"
    yield _UNTRIED


def _export_model(
    name: str, target: "Target", output: Path | None, baud: int, force: bool
) -> list[str]:
    from rotortwin.boards.attach import declared_detector
    from rotortwin.firmware.c_model import frame_for, translate
    from rotortwin.firmware.export import project, write_project
    from rotortwin.models.catalogue import find_model
    from rotortwin.models.files import read_model

    path = find_model(name)
    own = declared_detector(name)
    model = frame_for(own, path.stem) if own else translate(read_model(path), path.stem)
    folder = output or Path(f"{path.stem}-{target.name}")
    write_project(project(model, target, baud), folder, force)
    to_add = f"Add your model's C to {folder / target.sources}, with the `classify` of own.h."
    return [
        f"Wrote {folder}, for {target.title}.",
        *([to_add] if own else _memory_lines(model, target)),
        *_next_steps(model, target, baud),
    ]


def _memory_lines(model: "CModel", target: "Target") -> Iterator[str]:
    from rotortwin.firmware.export import kibibytes

    for memory, label, own in (("flash", "flash", "tables"), ("ram", "RAM", "buffers")):
        needed = getattr(target.needs(model), memory)
        has = target.capacity and getattr(target.capacity, memory)
        share = f" of {kibibytes(has)} ({100 * needed / has:.0f} %)" if has else ""
        yield (
            f"  {label:5} about {kibibytes(needed)}{share}: {kibibytes(getattr(model, memory))} "
            f"of the model's {own}, and an allowance for the rest"
        )


def _next_steps(model: "CModel", target: "Target", baud: int) -> Iterator[str]:
    from rotortwin.hil.link.board import Board

    is_real = target.toolchain is None
    run = f"rotortwin run SCENARIO --board {target.board}"
    if is_real and baud != Board.baud:
        run += f" --baud {baud}"
    is_known = model.spec.method != "own"
    if load := is_known and target.chip and target.chip.soft_float_load(model.spec):
        yield (
            f"This chip has no floating-point unit. Going by the shipped {model.spec.method} "
            f"model, real time needs about {100 * load:.0f} % of its cycles."
        )
        if load > _MOST_LOAD:
            yield "It is unlikely to keep up: run it in lockstep, or take an ESP32-S3."
            run += " --clock lockstep"
    if target.advice:
        yield target.advice
    yield f"In that folder: {target.build}"
    yield f"Then: {run}"
    if is_real:
        yield _UNTRIED
