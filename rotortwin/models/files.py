"""Model files: safetensors, with the spec as JSON in the metadata. Loading runs no code."""

import json
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from rotortwin.errors import InputError
from rotortwin.files.user_files import FORMAT, check_file, check_format
from rotortwin.models.model import Model, ModelSpec
from rotortwin.scoring.labels import ANY_FAULT, UNKNOWN

MAX_BYTES = 500_000_000
SUFFIX = ".safetensors"
_KEY = "rotortwin"
_DAMAGE = (
    OSError, SafetensorError, KeyError, ValueError, TypeError, AttributeError, RecursionError
)  # fmt: skip


def write_model(model: Model, path: Path) -> None:
    header = json.dumps({"format": FORMAT, **model.spec.model_dump(mode="json")})
    arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    path.write_bytes(save(arrays, metadata={_KEY: header}))


def read_model(path: Path) -> Model:
    check_file(path, MAX_BYTES)
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})[_KEY])
            check_format(header.pop("format", FORMAT))
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: not a rotortwin model file ({error}).") from None
    try:
        spec = ModelSpec.model_validate(header)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{path}: the model's '{where}' is damaged: {first['msg']}.") from None
    # Release 0.1.0 could learn a fault called `unknown`, which is now the word for no verdict.
    labels = tuple(ANY_FAULT if label == UNKNOWN else label for label in spec.labels)
    return Model(spec.model_copy(update={"labels": labels}), arrays)
