"""The networks that name a stator's fault: one for the mains, one for drives, or both."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.models.c_source import CSource, write_network
from rotortwin.models.dense import DenseNetwork
from rotortwin.models.places import labels_for
from rotortwin.models.power.drive_winding import DRIVE_FEATURES
from rotortwin.models.power.winding import FEATURES

STATOR_KINDS = ("winding_short", "phase_short", "high_resistance")
STATOR_LABELS = labels_for(STATOR_KINDS)
"""The outputs of each."""
MISFIT = "the model is damaged: its parts do not fit the power method."
_DRIVE = "drive."
_LARGEST_WEIGHT = 32767


class Networks(NamedTuple):
    """A model serves the supplies that it has a network for."""

    mains: DenseNetwork | None
    drive: DenseNetwork | None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Networks":
        own = {
            name.removeprefix(_DRIVE): a for name, a in arrays.items() if name.startswith(_DRIVE)
        }
        is_for_mains = not own or len(own) < len(arrays)
        return cls(
            _checked(arrays, FEATURES) if is_for_mains else None,
            _checked(own, DRIVE_FEATURES) if own else None,
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            prefix + name: array
            for prefix, network in (("", self.mains), (_DRIVE, self.drive))
            if network
            for name, array in network.to_arrays().items()
        }

    def write_c(self, c: CSource) -> None:
        """The firmware's core runs one network, so that for drives has tables of its own."""
        c.define("power", for_mains=bool(self.mains), for_drives=bool(self.drive))
        write_network(c, self.mains or _blank(FEATURES))
        drive = self.drive or _blank(DRIVE_FEATURES)
        rows = [row for weight, bias in drive.layers for row in np.column_stack([weight, bias])]
        scales = [max(float(np.abs(row).max()), 1e-30) / _LARGEST_WEIGHT for row in rows]
        whole = [np.rint(row / np.float64(scale)) for row, scale in zip(rows, scales, strict=True)]
        c.define("power", drive_layers=len(drive.layers))
        c.table("power_drive_sizes", drive.sizes, "int16_t")
        c.table("power_drive_scales", scales)
        c.table("power_drive_weights", np.concatenate(whole), "int16_t")
        c.buffer("power_drive_units", 2, max(drive.sizes))


def _checked(arrays: Mapping[str, NDArray[Any]], inputs: int) -> DenseNetwork:
    network = DenseNetwork.from_arrays(arrays)
    if (network.sizes[0], network.sizes[-1]) != (inputs, len(STATOR_LABELS)):
        raise InputError(MISFIT)
    return network


def _blank(inputs: int) -> DenseNetwork:
    weight = np.zeros((len(STATOR_LABELS), inputs), np.float32)
    return DenseNetwork(((weight, weight[:, 0]),))
