"""A model's card: how it was made and how well it did. It is kept inside the model's spec."""

import math
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from pydantic import BaseModel, ValidationError

from rotortwin.errors import InputError
from rotortwin.files.units import show
from rotortwin.models import claims
from rotortwin.models.curves import Curves
from rotortwin.models.evaluation import Evaluation, Record
from rotortwin.models.files import SUFFIX, write_model
from rotortwin.models.model import Model, ModelSpec
from rotortwin.models.scope import Scope
from rotortwin.system.outputs import check_replaceable, written_aside
from rotortwin.system.text import percent, printable


class Card(BaseModel):
    """The spec's `training`. The text is Markdown, and claims no rate: `claims` words those."""

    model_config = Record.model_config

    title: str
    summary: str
    command: str = ""
    data: str
    """What it was trained on, and whether that was simulated or measured."""
    method: str
    limits: list[str] = []
    evaluations: list[Evaluation]
    scope: Scope | None = None
    curves: dict[str, Curves] = {}
    """By the name of each network."""


def card_of(model: Model) -> Card:
    try:
        card = Card.model_validate(model.spec.training)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"the model's card is missing or damaged, at '{where}'.") from None
    size = len(model.spec.labels)
    for each in card.evaluations:
        if [len(row) for row in each.confusion] != [size] * size or not each.examples:
            raise InputError("the model's card is damaged: its counts do not fit its labels.")
    return card


def with_card(model: Model, **fields: object) -> Model:
    """Return the model with these fields of its `Card` filled in."""
    card = Card.model_validate(model.spec.training | fields)
    return Model(model.spec.model_copy(update={"training": card.model_dump()}), model.arrays)


def train_command(method: str, *recordings: Path, **options: object) -> str:
    """Return the command line for a card, with every option that shapes the model.

    An option that is None is left out, a truth value is a flag, and a list is repeated.
    """
    words = ["rotortwin", "train", method]
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            values = value if isinstance(value, list) else [value]
            words += [word for each in values for word in (f"--{flag}", str(each))]
    return shlex.join([*words, *map(str, recordings)])


def headlines(model: Model) -> list[str]:
    """Return lines for the terminal: any warnings, and then one about each evaluation."""
    spec, evaluations = model.spec, card_of(model).evaluations
    return [
        *(f"Warning: {text}" for text in claims.warnings(spec, evaluations)),
        *(claims.headline(spec, each) for each in evaluations),
    ]


def render_card(model: Model) -> str:
    spec, card = model.spec, card_of(model)
    board = [
        ["reads", listed(channel.name for channel in spec.inputs)],
        ["rate", f"{spec.rate} Hz, {spec.bits} bits"],
        ["anti-alias filter", "yes" if spec.anti_alias else "no"],
        ["window", show(spec.window / spec.rate, "s")],
        ["verdict period", show(spec.period / spec.rate, "s")],
        ["stored numbers", f"{sum(array.size for array in model.arrays.values()):,}"],
    ]
    parts = [
        f"# {card.title}",
        *(f"> **Warning:** {text}" for text in claims.warnings(spec, card.evaluations)),
        card.summary,
    ]
    if card.evaluations:
        lines = (f"- {claims.headline(spec, each)}" for each in card.evaluations)
        parts += ["\n".join(lines), claims.RULE]
    parts += [
        "This command trains the model and writes this card:",
        f"    {printable(card.command)}",
        "## On the board",
        markdown_table(["property", "value"], board),
        "## Data",
        card.data,
        "## Method",
        card.method,
    ]
    if card.curves:
        parts += [_kept_epochs(card)]
    if card.limits:
        parts += ["## Limits", "\n".join(f"- {limit}" for limit in card.limits)]
    for evaluation in card.evaluations:
        parts += _results(evaluation, spec)
    return "\n\n".join(parts) + "\n"


def _kept_epochs(card: Card) -> str:
    kept = ", and ".join(
        f"epoch {curves.kept} of {len(curves.epochs)} of {name}"
        for name, curves in card.curves.items()
    )
    return f"The training kept {kept}. `rotortwin card` draws the curves again from the model file."


def _results(evaluation: Evaluation, spec: ModelSpec) -> list[str]:
    labels, recalls = spec.labels, evaluation.recalls
    counts = claims.counts_by_label(spec, evaluation)
    rows = [
        [
            f"{index} `{labels[index]}`",
            *(str(count or "·") for count in evaluation.confusion[index]),
            percent(recall),
        ]
        for index, recall in recalls.items()
    ]
    header = ["truth", *map(str, range(len(labels))), "right"]
    if counts:
        header += ["runs right", "proves at least"]
        for row, count in zip(rows, counts.values(), strict=True):
            row += [f"{count.right} of {count.runs}", claims.at_least(count)]
    parts = [
        f"## {evaluation.title}",
        "Rows are the truth, and columns the model's answer, in windows.",
        markdown_table(header, rows),
    ]
    bands = [
        [
            f"`{band.kind}`",
            f"{show(band.low, band.unit)} to {show(band.high, band.unit)}",
            f"{band.correct} of {band.examples}",
            percent(band.correct / band.examples),
            "█" * math.floor(10 * band.correct / band.examples + 0.5),
        ]
        for band in evaluation.by_severity
        if band.examples
    ]
    if bands:
        parts += [
            "Windows that were right, against the size of the fault:",
            markdown_table(["fault", "severity", "right", "share", ""], bands),
        ]
    return parts


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = ([cell.replace("|", "\\|") for cell in row] for row in rows)
    lines = [header, ["---"] * len(header), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(as_code, names))


def as_code(name: str) -> str:
    """Return a user's name for a file or a channel, so that Markdown shows it as mere text."""
    return "`" + printable(name).replace("`", "'") + "`"


def check_destination(path: Path, overwrite: bool) -> None:
    """Refuse now, before the training, a path where the model and its card could not go."""
    if path.suffix != SUFFIX:
        raise InputError(f"{path}: a model file's name must end in {SUFFIX}.")
    for target in (path, card_path(path), curves_path(path)):
        check_replaceable(target, overwrite)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"cannot write in {path.parent}: {error.strerror}.") from None


def card_path(model_path: Path) -> Path:
    return model_path.with_suffix(".md")


def curves_path(path: Path) -> Path:
    """Return the page that lies beside a model or its card."""
    return path.with_name(f"{path.stem}-curves.html")


def write_curves(model: Model, beside: Path) -> Path | None:
    """Draw the training curves, if the model has any, and return their page."""
    if not (curves := card_of(model).curves):
        return None
    from rotortwin.models.curve_plots import draw_curves

    draw_curves(curves, f"The training of {beside.stem}", curves_path(beside))
    return curves_path(beside)


def write_with_card(model: Model, path: Path) -> None:
    """Replace both files or, if either cannot be written, neither."""
    with written_aside(card_path(path)) as card:
        card.write_text(render_card(model), encoding="utf-8")
        with written_aside(path) as weights:
            write_model(model, weights)
