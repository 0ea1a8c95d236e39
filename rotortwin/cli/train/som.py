"""`rotortwin train som` and `rotortwin train som-dc`."""

from functools import partial
from typing import Annotated

import typer

from rotortwin.cli.options import TrainingSite, names_in, quantity
from rotortwin.cli.terminal import say
from rotortwin.cli.train.common import (
    Channels,
    Command,
    Labels,
    RecordingRate,
    Recordings,
    Training,
    trains,
)
from rotortwin.system.outputs import check_replaceable


def _command(name: str, usual_machine: str, summary: str) -> Command:
    def train(
        job: Training,
        recordings: Recordings = None,
        machine: Annotated[
            str | None,
            typer.Option(
                help="A built-in machine or a file.", show_default="that of the shipped model"
            ),
        ] = None,
        healthy_only: Annotated[
            bool,
            typer.Option(
                "--healthy-only",
                help="Learn only what is healthy, and alarm on the rest. "
                "CSV files need no labels then.",
            ),
        ] = False,
        channels: Channels = None,
        labels: Labels = None,
        recording_rate: RecordingRate = None,
        faults: Annotated[
            str | None, typer.Option(help="The kinds to simulate, such as 'overload,voltage_sag'.")
        ] = None,
        runs: Annotated[
            int | None,
            typer.Option(
                min=4,
                max=10_000,
                help="Simulated runs of each fault and place.",
                show_default="120, or 360 of a DC motor",
            ),
        ] = None,
        window: Annotated[str, typer.Option(help="The time that one verdict judges.")] = "0.2 s",
        smoothing: Annotated[
            str | None,
            typer.Option(
                help="The time of each input's running RMS: whole half-cycles of the supply.",
                show_default="about 20 ms, or 100 ms if the supply is not known",
            ),
        ] = None,
        site: TrainingSite = None,
    ) -> None:
        from rotortwin.models.som.plots import draw_map
        from rotortwin.models.som.training import SomOptions, train_on_recordings, train_on_twin
        from rotortwin.scenarios.machines import load_machine
        from rotortwin.scoring.labels import HEALTHY

        job.check_options(("recording_rate", "labels"), ("machine", "faults", "runs", "site"))
        seconds = quantity("--window", window, "s")
        smoothed = None if smoothing is None else quantity("--smoothing", smoothing, "s")
        options = SomOptions(
            names_in(channels), healthy_only, seconds, smoothed, job.seed, job.site
        )
        page = job.output.with_suffix(".html")
        check_replaceable(page, job.force)
        if recordings:
            scenarios = job.read_recordings(HEALTHY if healthy_only else None)
            fit = partial(train_on_recordings, scenarios, options)
        else:
            twin = load_machine(machine := machine or usual_machine)
            fit = partial(train_on_twin, twin, options, names_in(faults), runs, job.workers)
        model = job.run(fit, machine=machine, healthy_only=healthy_only or None)
        if not model.spec.training["evaluations"]:
            say("It is untested: that takes three recordings with the same labels.")
        draw_map(model, page)
        say(f"Drew the map in {page}.")

    train.__doc__ = summary
    return trains(name)(train)


som = _command("som", "induction-1.1kw", "A machine's large faults, by a self-organising map.")
som_dc = _command("som-dc", "dc-motor", "As som, with the built-in DC motor as its usual machine.")
