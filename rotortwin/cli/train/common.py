"""What every method of `rotortwin train` has: the common options, and the way to a file."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rotortwin.cli.options import Force, Scheduler, SiteName, Workers, names_in, quantity
from rotortwin.cli.terminal import say
from rotortwin.errors import InputError

if TYPE_CHECKING:
    from rotortwin.models.model import Model
    from rotortwin.scenarios.scenario import Scenario
    from rotortwin.scenarios.site import Site
    from rotortwin.system.progress import OnProgress

Command = Callable[..., None]

Recordings = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Train on these, not on a twin: scenario files, or CSV files with a 'label' column.",
        show_default=False,
    ),
]
RecordingRate = Annotated[
    str | None, typer.Option(help="For CSV files with no time column, such as '1 kHz'.")
]
Channels = Annotated[
    str | None,
    typer.Option(help="The columns of CSV files to read, or their names, such as 'ia,ib,ic'."),
]
Labels = Annotated[
    str | None,
    typer.Option(help="What the words in CSV files mean, such as 'as_new=healthy,rub=fault'."),
]
Epochs = Annotated[int, typer.Option(min=1, help="Passes over the training data.")]
_Output = Annotated[Path, typer.Option("--output", "-o", help="The card is written beside it.")]
_Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same model.")
]


@dataclass(frozen=True)
class Training:
    """One call of `rotortwin train`."""

    method: str
    output: Path
    seed: int
    workers: int | None
    force: bool
    recordings: list[Path]
    options: dict[str, Any]
    """The method's own, as they were given."""

    def check_options(self, for_recordings: Sequence[str], for_a_twin: Sequence[str] = ()) -> None:
        """Refuse a machine that is given as a recording, and the options of the other source."""
        from rotortwin.cli.summaries import is_machine_file
        from rotortwin.files.document import Document
        from rotortwin.models.recordings import is_scenario_file
        from rotortwin.scenarios.machines import builtin_machines

        for path in self.recordings:
            built_in = str(path) in builtin_machines() and not path.exists()
            if built_in or (is_scenario_file(path) and is_machine_file(Document(path))):
                raise InputError(f"{path} is a machine, not a recording: write --machine {path}")
        purpose = (
            "a twin, not for recordings" if self.recordings else "recordings, and none are given"
        )
        for name in for_a_twin if self.recordings else for_recordings:
            if self.options[name] not in (None, []):
                raise InputError(f"--{name.replace('_', '-')} is for {purpose}. Leave it out.")

    @property
    def site(self) -> "Site":
        from rotortwin.scenarios.site import site_named

        return site_named(self.options["site"] or SiteName.plant)

    def read_recordings(self, unlabelled: str | None = None) -> "list[Scenario]":
        from rotortwin.models.recordings import load_recordings
        from rotortwin.scenarios.recorded_labels import read_declarations

        rate, channels = self.options["recording_rate"], names_in(self.options["channels"])
        hertz = None if rate is None else quantity("--recording-rate", rate, "Hz")
        pairs = (each.partition("=") for each in names_in(self.options["labels"]) or ())
        declared = read_declarations({word: meaning for word, _, meaning in pairs})
        return load_recordings(self.recordings, hertz, channels, unlabelled, declared)

    def run(self, train: "Callable[[OnProgress], Model]", **chosen: object) -> "Model":
        """Train, write the model and its card, and say how it did.

        The card's command has the given options, with those `chosen` in their place.
        """
        from rotortwin.models import card
        from rotortwin.system.progress import progress_bars

        card.check_destination(self.output, self.force)
        options = self.options | chosen
        command = card.train_command(self.method, *self.recordings, **options, seed=self.seed)
        note = _on_fits(self.options.get("machine"))
        with progress_bars() as progress:
            model = card.with_card(train(progress), command=command)
        if note:
            model = card.with_card(model, data=f"{model.spec.training['data']}\n\n{note}")
            say(note)
        card.write_with_card(model, self.output)
        say(*card.headlines(model), f"Wrote {self.output} and {card.card_path(self.output)}.")
        if page := card.write_curves(model, self.output):
            say(f"Drew the training curves in {page}.")
        return model


def _on_fits(given: str | list[str] | None) -> str:
    """Check the other fits of `--machine` as `check` does. Return what the card says of them."""
    from rotortwin.models.fits import card_note, check_fits, fits_of
    from rotortwin.scenarios.machines import load_machine

    names = [given] if isinstance(given, str) else given or []
    machines = {name: load_machine(name) for name in names}
    for machine in machines.values():
        if len(fits_of(machine)) > 1:
            check_fits(machine, machine.default_settings())
    return card_note(machines)


def trains(method: str) -> Callable[[Command], Command]:
    """Make a command of a function that takes a `Training`, and then the method's own options."""

    def decorate(train: Command) -> Command:
        def command(
            *,
            output: _Output = Path(f"{method}.safetensors"),
            seed: _Seed = 0,
            workers: Workers = None,
            scheduler: Scheduler = None,
            force: Force = False,
            **own: Any,
        ) -> None:
            options = dict(own)
            recordings = options.pop("recordings", None) or []
            train(Training(method, output, seed, workers, force, recordings, options), **own)

        # typer reads the options from the signature.
        _, *own = inspect.signature(train).parameters.values()
        *common, _ = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*own, *common])  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in (*own, *common)}
        command.__name__, command.__doc__ = method, train.__doc__
        return command

    return decorate
