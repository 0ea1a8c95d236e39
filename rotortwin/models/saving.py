"""Puts a trained model on disk, with its card beside it."""

from pathlib import Path
from tempfile import TemporaryFile

from rotortwin.errors import InputError
from rotortwin.models.card import render_card
from rotortwin.models.files import SUFFIX, write_model
from rotortwin.models.model import Model
from rotortwin.outputs import check_replaceable, written_aside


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
