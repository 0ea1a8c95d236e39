"""An induction motor's faults with their places, for the models that name them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotortwin.scoring.labels import kind_of
from rotortwin.twin.machine import Fault

PLACES = {
    "winding_short": ("a", "b", "c"),
    "phase_short": ("ab", "bc", "ca"),
    "high_resistance": ("a", "b", "c"),
    "broken_bar": (None,),
    "eccentricity": (None,),
    "undervoltage": (None,),
    "overvoltage": (None,),
    "voltage_unbalance": (None,),
    "open_phase": ("a", "b", "c"),
}
_MIRRORED_PLACES = {"b": "c", "c": "b", "ab": "ca", "ca": "ab"}


def labels_for(kinds: Iterable[str]) -> tuple[str, ...]:
    return tuple(Fault(kind, place).label for kind in kinds for place in PLACES[kind])


def draw_place(kind: str, random: np.random.Generator) -> str | None:
    return PLACES[kind][int(random.integers(len(PLACES[kind])))]


def mirror_of(labels: Sequence[str]) -> list[int]:
    """Return the index of what each label becomes when lines b and c change places, or its own."""
    parts = (label.partition("/") for label in labels)
    images = (kind + slash + _MIRRORED_PLACES.get(place, place) for kind, slash, place in parts)
    return [labels.index(image) if image in labels else own for own, image in enumerate(images)]


def same_kind(labels: Sequence[str]) -> NDArray[np.float32]:
    """Return a matrix with a one wherever two labels are of one kind."""
    kinds = np.array([kind_of(label) for label in labels])
    return (kinds[:, None] == kinds).astype(np.float32)


def choose(probabilities: NDArray[Any], kinds: NDArray[np.float32]) -> NDArray[np.intp]:
    """Return the likeliest place of the likeliest kind, for one window or for a row each.

    Doubt between a fault's three places must not hand the verdict to another kind.
    """
    likeliest = kinds[np.argmax(probabilities @ kinds, axis=-1)]
    return np.argmax(probabilities * likeliest, axis=-1)
