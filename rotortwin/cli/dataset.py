"""`rotortwin dataset`."""

import threading
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rotortwin.cli.options import Baud, Scheduler, Seed, Workers, names_in, quantity
from rotortwin.cli.terminal import print_table, say, stop_on_signal
from rotortwin.errors import InputError

if TYPE_CHECKING:
    from rotortwin.models.windows import Sampling
    from rotortwin.twin.machine import Machine


class FormatName(StrEnum):
    numpy = "numpy"
    parquet = "parquet"
    edge_impulse = "edge-impulse"


def dataset(
    file: Annotated[Path, typer.Argument(metavar="CAMPAIGN", help="A campaign file.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="DIR",
            help="An unfinished data set there is continued.",
            show_default="CAMPAIGN-data",
        ),
    ] = None,
    board: Annotated[
        str | None, typer.Option(help="Take the windows and labels that this board asks for.")
    ] = None,
    channels: Annotated[
        str | None,
        typer.Option(help="Such as 'ia,ib,ic'.", show_default="all but vibration and heat"),
    ] = None,
    rate: Annotated[str | None, typer.Option(show_default="the machine's")] = None,
    window: Annotated[str | None, typer.Option(show_default="1 s")] = None,
    period: Annotated[str | None, typer.Option(show_default="the window")] = None,
    bits: Annotated[int | None, typer.Option(min=2, max=16, show_default="16")] = None,
    kinds: Annotated[
        list[FormatName] | None,
        typer.Option("--format", help="The file format. Repeatable.", show_default="numpy"),
    ] = None,
    split: Annotated[
        str, typer.Option(help="Percent of the runs to train, validate and test on.")
    ] = "70/15/15",
    seed: Seed = None,
    baud: Baud = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write labelled windows of a campaign's runs, to train on."""
    with stop_on_signal() as stop:
        from rotortwin.campaign.campaign_file import read_campaign
        from rotortwin.dataset.folder import write_dataset
        from rotortwin.dataset.plan import simulated_studies
        from rotortwin.system.progress import progress_bars

        campaign, shares = read_campaign(file), _shares(split)
        left_out = len(campaign.studies) > len(simulated_studies(campaign))
        machine = campaign.conditions[0].machine
        if board and (channels or rate or window or period or bits):
            raise InputError("a board has its own channels, rate, window, period and bits.")
        if board:
            sampling, labels = _asked_by(board, baud, machine, stop)
        else:
            sampling, labels = _given(machine, channels, rate, window, period, bits), None
        out = out or Path(f"{file.name.partition('.')[0]}-data")
        with progress_bars() as progress:
            manifest = write_dataset(
                campaign,
                sampling,
                out,
                labels=labels,
                kinds=[kind.value for kind in kinds or [FormatName.numpy]],
                shares=shares,
                seed=seed,
                workers=workers,
                stop=stop,
                progress=progress,
            )
    _show(manifest)
    say(*campaign.cautions)
    if left_out:
        say("The campaign's 'immunity' and 'recordings' have no part in a data set.")
    say(f"The data set is in {out}. It is simulated, with seed {manifest['seed']}.")


def _shares(text: str) -> list[float]:
    parts = text.replace("%", "").replace("/", " ").replace(",", " ").split()
    if len(parts) != 3 or not all(map(str.isdecimal, parts)) or sum(map(int, parts)) != 100:
        raise InputError(
            f"--split takes three numbers that add up to 100, as in 70/15/15, not {text}."
        )
    return [int(part) / 100 for part in parts]


def _asked_by(
    board: str, baud: int | None, machine: "Machine", stop: threading.Event
) -> "tuple[Sampling, tuple[str, ...]]":
    from rotortwin.bench import identity_of
    from rotortwin.boards.attach import declared_detector, plan_board
    from rotortwin.models.model import Input
    from rotortwin.models.windows import Sampling

    if spec := declared_detector(board):
        return Sampling.of(spec), spec.labels
    asked = identity_of(plan_board(board, baud), machine, stop)
    inputs = tuple(Input(name=name, full_scale=scale or None) for name, scale in asked.channels)
    numbers = asked.rate, asked.window, asked.period, asked.bits
    return Sampling(inputs, *numbers, asked.anti_alias), asked.labels


def _given(
    machine: "Machine",
    channels: str | None,
    rate: str | None,
    window: str | None,
    period: str | None,
    bits: int | None,
) -> "Sampling":
    from rotortwin.models.model import Input
    from rotortwin.models.windows import Sampling, whole_rate

    names = names_in(channels) or [channel.name for channel in machine.channels]
    hertz = quantity("--rate", rate, "Hz") if rate else whole_rate(machine, names)
    seconds = quantity("--window", window or "1 s", "s")
    every = quantity("--period", period, "s") if period else seconds
    if hertz != round(hertz) or min(seconds, every) * hertz < 1:
        raise InputError("--rate must be whole, and the window and the period a sample or more.")
    inputs = tuple({name.lower(): Input(name=name) for name in names}.values())
    return Sampling(inputs, round(hertz), round(seconds * hertz), round(every * hertz), bits or 16)


def _show(manifest: dict[str, Any]) -> None:
    splits = manifest["counts"]
    rows = [
        (label, *(f"{s['windows'][label]:,}" for s in splits.values()))
        for label in manifest["labels"]
    ]
    rows += [
        (title, *(f"{s[key]:,}" for s in splits.values()))
        for title, key in (("(references)", "references"), ("(runs)", "specimens"))
    ]
    print_table(("windows", *splits), rows)
    present = [x for x in manifest["labels"] if any(s["windows"][x] for s in splits.values())]
    if absent := [x for x in manifest["labels"] if x not in (*present, "fault", "unknown")]:
        say(f"No window of the campaign is {', '.join(absent)}.")
    for name, counts in splits.items():
        missing = [label for label in present if not counts["windows"][label]]
        if missing and manifest["split"][name]:
            say(
                f"The split '{name}' has no {', '.join(missing)}. Give the campaign more such runs."
            )
