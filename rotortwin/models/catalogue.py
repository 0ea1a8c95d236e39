"""Finds a model by its shipped name or its file, and the detector that runs it."""

from pathlib import Path
from pkgutil import resolve_name

from rotortwin.errors import InputError, suggest
from rotortwin.files.misplaced import refuse_misplaced
from rotortwin.files.user_files import files_by_name, find_file
from rotortwin.models.files import SUFFIX, read_model
from rotortwin.models.model import Detector, Model

SHIPPED = Path(__file__).parent

# Named, not imported, so that a board loads only its own method: one of them needs torch.
# A model file holds only a key of this table, never a path to import.
METHODS = {
    "som": "rotortwin.models.som.detector:SomDetector",
    "power": "rotortwin.models.power.detector:PowerDetector",
    "spectral": "rotortwin.models.spectral.detector:SpectralDetector",
    "stator": "rotortwin.models.stator.detector:StatorDetector",
    "envelope": "rotortwin.models.envelope.detector:EnvelopeDetector",
    "inverter": "rotortwin.models.inverter.detector:InverterDetector",
    "amb": "rotortwin.models.amb.compact:CompactDetector",
    "amb-cnn": "rotortwin.models.amb.cnn:CnnDetector",
}


def shipped_models() -> dict[str, Path]:
    return files_by_name(SHIPPED, f"*/*{SUFFIX}")


def find_model(name: str | Path, folder: Path = Path()) -> Path:
    """Return the shipped model `name`, or that file, relative to `folder`."""
    refuse_misplaced(name, SUFFIX)
    return find_file(name, shipped_models(), "model", folder)


def load_model(name: str | Path) -> Model:
    return read_model(find_model(name))


def detector_class(method: str) -> type[Detector]:
    if method not in METHODS:
        raise InputError(f"unknown model method '{method}'. {suggest(method, METHODS)}")
    return resolve_name(METHODS[method])


def make_detector(model: Model) -> Detector:
    return detector_class(model.spec.method)(model)
