"""A dense ReLU network, stored in a model's arrays and run with numpy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.models.curves import Curves

Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class DenseNetwork:
    """Each layer is weight @ x + bias, with a ReLU after all but the last."""

    layers: tuple[tuple[Singles, Singles], ...]
    curves: Curves | None = None
    """Of one that was just trained, for its card."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "DenseNetwork":
        """Read `dense.0.weight`, `dense.0.bias`, `dense.1.weight` and so on."""
        layers: list[tuple[Singles, Singles]] = []
        while (prefix := f"dense.{len(layers)}") + ".weight" in arrays or not layers:
            width = len(layers[-1][1]) if layers else None
            weight = checked_array(arrays, f"{prefix}.weight", (None, width))
            layers.append((weight, checked_array(arrays, f"{prefix}.bias", (len(weight),))))
        return cls(tuple(layers))

    def to_arrays(self) -> dict[str, Singles]:
        return {
            f"dense.{index}.{part}": array
            for index, layer in enumerate(self.layers)
            for part, array in zip(("weight", "bias"), layer, strict=True)
        }

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, then each layer's outputs."""
        return (self.layers[0][0].shape[1], *(len(bias) for _, bias in self.layers))

    def for_raw_inputs(self, mean: NDArray[Any], spread: NDArray[Any]) -> "DenseNetwork":
        """Return one that takes x where this one takes (x - mean) / spread."""
        (weight, bias), *rest = self.layers
        scaled = weight / spread
        first = scaled.astype(np.float32), (bias - scaled @ mean).astype(np.float32)
        return DenseNetwork((first, *rest), self.curves)

    def logits(self, inputs: NDArray[Any]) -> Singles:
        """Return the last layer's outputs, for one input vector or for a row each."""
        x = inputs.astype(np.float32)
        for weight, bias in self.layers[:-1]:
            x = np.maximum(x @ weight.T + bias, 0)
        weight, bias = self.layers[-1]
        return x @ weight.T + bias


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def checked_array(
    arrays: Mapping[str, NDArray[Any]], name: str, shape: tuple[int | None, ...]
) -> Singles:
    """Return a model's array, or say that the model is damaged. None stands for any length."""
    array = arrays.get(name)
    if array is None:
        raise InputError(f"the model is damaged: it has no '{name}'.")
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not fits or not np.isfinite(array).all():
        cause = "holds a number that is not finite" if fits else f"has the shape {array.shape}"
        raise InputError(f"the model is damaged: its '{name}' {cause}.")
    return array.astype(np.float32)
