"""Reads a data set back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from rotortwin.dataset.formats import COLUMNS, NUMPY, REFERENCES, SETTING
from rotortwin.dataset.plan import SPLITS
from rotortwin.errors import InputError, suggest
from rotortwin.files.user_files import check_format
from rotortwin.twin.machine import Floats

MANIFEST = "manifest.json"


@dataclass(frozen=True, eq=False)
class Dataset:
    """One split. docs/reference/datasets.md has the meaning of each array."""

    manifest: Mapping[str, Any]
    windows: NDArray[np.float32]
    y: NDArray[np.int64]
    label: NDArray[np.str_]
    truth: NDArray[np.str_]
    severity: Floats
    specimen: NDArray[np.int64]
    machine: NDArray[np.str_]
    time: Floats
    settings: Mapping[str, Floats]
    commissioning: "Dataset | None"

    @property
    def references(self) -> NDArray[np.float32]:
        """For each window, the last one of its own specimen's commissioning."""
        if self.commissioning is None:
            raise InputError("this data set has no references. Give its campaign a 'commission'.")
        last = {each: row for row, each in enumerate(self.commissioning.specimen.tolist())}
        return self.commissioning.windows[[last[each] for each in self.specimen.tolist()]]


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        version, _ = manifest["format"], manifest["complete"]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is not the manifest of a data set.") from None
    check_format(version, path)
    return manifest


def load_dataset(folder: str | Path, split: str = "train") -> Dataset:
    """Return one split of a data set that `rotortwin dataset` wrote, in memory."""
    manifest = read_manifest(folder := Path(folder))
    if split not in SPLITS:
        raise InputError(f"there is no split {split!r}. {suggest(str(split), SPLITS)}")
    if not manifest["complete"]:
        raise InputError(f"the data set in {folder} is not finished. Run its command again.")
    if NUMPY not in manifest["formats"]:
        raise InputError(f"the data set in {folder} was written without --format {NUMPY}.")
    counts, parts = manifest["counts"][split], folder / NUMPY
    if not (windows := sum(counts["windows"].values())):
        raise InputError(f"the split '{split}' has no window. Give the campaign more runs.")
    references = counts["references"]
    healthy = _read(parts / f"{split}{REFERENCES}", references, manifest) if references else None
    return _read(parts / split, windows, manifest, healthy)


def _read(
    folder: Path, count: int, manifest: Mapping[str, Any], commissioning: Dataset | None = None
) -> Dataset:
    parts = []
    for path in sorted(folder.glob("*.npz")):
        try:
            with np.load(path) as part:
                parts.append(dict(part))
        except (OSError, ValueError, EOFError, BadZipFile):
            raise InputError(
                f"{path} is damaged. Remove {folder.parents[1]}, and write it again."
            ) from None
    if (found := sum(len(part["y"]) for part in parts)) != count:
        raise InputError(f"{folder} has {found:,} windows, where its manifest says {count:,}.")
    arrays = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    settings = {
        key.removeprefix(SETTING): x for key, x in arrays.items() if key.startswith(SETTING)
    }
    own = {key: arrays[key] for key in ("windows", *COLUMNS)}
    return Dataset(manifest, settings=settings, commissioning=commissioning, **own)
