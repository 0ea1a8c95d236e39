"""Tells a user where a file belongs that was given in the place of another kind."""

from pathlib import Path

from rotortwin.files.user_files import LocatedError

_IMAGE = (
    "a firmware image. Flash it and give the board's port, or run it in an emulator, as in "
    "--board 'exec:qemu-system-arm -M MACHINE -kernel {name} -display none -monitor none "
    "-serial stdio'. docs/reference/firmware/own-image.md has the recipe."
)
_NETWORK = (
    "a trained model. Name it in a board file, as in 'port: %s:{name}', with a 'detector' "
    "section. docs/guide/your-model.md has an example."
)
_UNCONVERTED = (
    "a model in its framework's own format. Convert it to ONNX or TFLite. "
    "docs/guide/your-model.md has an example."
)
_PLACES = {
    **dict.fromkeys((".elf", ".axf", ".hex", ".uf2"), _IMAGE),
    ".onnx": _NETWORK % "onnx",
    ".tflite": _NETWORK % "tflite",
    **dict.fromkeys((".pt", ".pth", ".keras", ".pkl", ".joblib"), _UNCONVERTED),
    ".safetensors": "a model file. As a board, write builtin:{name}.",
    ".py": "Python. As a board, write python:{name}::NAME. As a machine, write {name}::NAME. "
    "A script is given in a scenario's place.",
    ".fmu": "an FMU. Name it in a machine file, with 'kind: fmu' and 'file: {name}'. "
    "docs/reference/machines/fmu.md has an example.",
}


def refuse_misplaced(path: str | Path, expected: str = "") -> None:
    """`expected` is the suffix that does belong here, if it is one of the known ones."""
    file = Path(str(path).partition("::")[0])
    if (suffix := file.suffix.lower()) != expected and suffix in _PLACES:
        raise LocatedError(f"{file}: this is {_PLACES[suffix].replace('{name}', str(file))}")
