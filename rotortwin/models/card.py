"""A model's card: how it was made and how well it did. It is kept inside the model's spec."""

import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict

from rotortwin.errors import InputError
from rotortwin.files.units import show
from rotortwin.models.files import SUFFIX, write_model
from rotortwin.models.model import Model
from rotortwin.models.scope import Scope
from rotortwin.scoring.labels import kind_of
from rotortwin.system.outputs import check_replaceable, written_aside
from rotortwin.system.text import percent

Bands = Mapping[str, tuple[str, Sequence[float]]]
"""By kind of fault, the unit of its severity and the edges of its bands."""


class _Record(BaseModel):
    # Later releases may add keys, so unknown ones are ignored.
    model_config = ConfigDict(frozen=True)


class SeverityBand(_Record):
    """The examples of one kind of fault whose severity, less its sign, lies in (low, high]."""

    kind: str
    unit: str
    low: float
    high: float
    examples: int
    correct: int


class Evaluation(_Record):
    """A model's answers on examples that it was not trained on."""

    title: str
    confusion: list[list[int]]
    """Counts: a row per actual label, a column per predicted one, in the spec's order."""
    by_severity: list[SeverityBand] = []

    @property
    def examples(self) -> int:
        return int(np.sum(self.confusion))

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.examples)

    @property
    def recalls(self) -> dict[int, float]:
        """The share of each label's examples that were named right, by the label's index."""
        return {i: row[i] / sum(row) for i, row in enumerate(self.confusion) if sum(row)}


class Card(_Record):
    """The spec's `training`. The text is Markdown."""

    title: str
    summary: str
    command: str = ""
    data: str
    """What it was trained on, and whether that was simulated or measured."""
    method: str
    limits: list[str] = []
    evaluations: list[Evaluation]
    scope: Scope | None = None


def with_card(model: Model, **fields: object) -> Model:
    """Return the model with these fields of its `Card` filled in."""
    card = Card.model_validate(model.spec.training | fields)
    return Model(model.spec.model_copy(update={"training": card.model_dump()}), model.arrays)


def evaluate(
    title: str,
    labels: Sequence[str],
    actual: ArrayLike,
    predicted: ArrayLike,
    severities: ArrayLike | None = None,
    bands: Bands | None = None,
    truth: Sequence[str] = (),
) -> Evaluation:
    """Count the answers, which are indices into `labels`.

    The bands go by each example's `truth`, where `labels` have no name for its kind of fault.
    """
    actual, predicted = np.asarray(actual), np.asarray(predicted)
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, (actual, predicted), 1)
    kinds = np.array([kind_of(label) for label in truth or np.array(labels)[actual]])
    by_severity = []
    for kind, (unit, edges) in (bands or {}).items():
        size = np.abs(np.asarray(severities, float))
        for low, high in pairwise(edges):
            inside = (kinds == kind) & (low < size) & (size <= high)
            examples, correct = int(inside.sum()), int(np.sum(inside & (actual == predicted)))
            by_severity.append(
                SeverityBand(
                    kind=kind, unit=unit, low=low, high=high, examples=examples, correct=correct
                )
            )
    return Evaluation(title=title, confusion=confusion.tolist(), by_severity=by_severity)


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
    """Return a line for the terminal about each evaluation."""
    lines = []
    for evaluation in Card.model_validate(model.spec.training).evaluations:
        worst, recall = min(evaluation.recalls.items(), key=lambda item: item[1])
        lines.append(
            f"{evaluation.title}: {percent(evaluation.accuracy)} of {evaluation.examples:,} "
            f"right; worst class {model.spec.labels[worst]}, {percent(recall)}."
        )
    return lines


def render_card(model: Model) -> str:
    spec = model.spec
    card = Card.model_validate(spec.training)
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
        card.summary,
        "\n".join(f"- {line}" for line in headlines(model)),
        "This command trains the model and writes this card:",
        f"    {card.command}",
        "## On the board",
        markdown_table(["", ""], board),
        "## Data",
        card.data,
        "## Method",
        card.method,
    ]
    if card.limits:
        parts += ["## Limits", "\n".join(f"- {limit}" for limit in card.limits)]
    for evaluation in card.evaluations:
        parts += _results(evaluation, spec.labels)
    return "\n\n".join(parts) + "\n"


def _results(evaluation: Evaluation, labels: Sequence[str]) -> list[str]:
    recalls = evaluation.recalls
    rows = [
        [
            f"{index} `{labels[index]}`",
            *(str(count or "·") for count in evaluation.confusion[index]),
            percent(recall),
        ]
        for index, recall in recalls.items()
    ]
    parts = [
        f"## {evaluation.title}",
        "Rows are the truth, and columns the model's answer.",
        markdown_table(["", *map(str, range(len(labels))), "right"], rows),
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
            "Accuracy against the size of the fault:",
            markdown_table(["fault", "severity", "right", "share", ""], bands),
        ]
    return parts


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def check_destination(path: Path, overwrite: bool) -> None:
    """Refuse now, before the training, a path where the model and its card could not go."""
    if path.suffix != SUFFIX:
        raise InputError(f"{path}: a model file's name must end in {SUFFIX}.")
    for target in (path, card_path(path)):
        check_replaceable(target, overwrite)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"cannot write in {path.parent}: {error.strerror}.") from None


def card_path(model_path: Path) -> Path:
    return model_path.with_suffix(".md")


def write_with_card(model: Model, path: Path) -> None:
    """Replace both files or, if either cannot be written, neither."""
    with written_aside(card_path(path)) as card:
        card.write_text(render_card(model), encoding="utf-8")
        with written_aside(path) as weights:
            write_model(model, weights)
