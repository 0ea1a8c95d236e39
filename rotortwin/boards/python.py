"""`python:` boards: a user's function or class, in another process behind the wire protocol."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from rotortwin.boards.builtin import DetectorBoard, serve
from rotortwin.errors import InputError
from rotortwin.files.document import Section, explain
from rotortwin.files.units import Count, Hertz, Seconds
from rotortwin.files.user_code import as_input_error, is_python, load_object, split_reference
from rotortwin.hil.link.messages import Log
from rotortwin.models.model import Detector, Input, Judgement, Model, ModelSpec
from rotortwin.scoring.labels import Label
from rotortwin.system.children import python_module
from rotortwin.twin.machine import Floats

T = TypeVar("T")

SPEC = "rotortwin_spec"
"""The attribute by which a detector is known."""
_IN_A_BOARD = "ROTORTWIN_IN_A_BOARD"


class DetectorSection(Section):
    channels: Annotated[list[str], Field(min_length=1, max_length=64)]
    rate: Annotated[Hertz, Field(ge=1, le=1e6, multiple_of=1)]
    window: Annotated[Seconds, Field(gt=0, le=3600)]
    period: Annotated[Seconds, Field(gt=0, le=3600)] | None = None
    labels: Annotated[list[Label], Field(min_length=1, max_length=255)]
    bits: Annotated[Count, Field(ge=2, le=16)] = 16
    anti_alias: bool = True

    def spec(self) -> ModelSpec:
        window, period = (round(t * self.rate) for t in (self.window, self.period or self.window))
        if not (window and period):
            raise InputError(
                f"the window or the period is shorter than a sample at {self.rate:g} Hz."
            )
        inputs = tuple(Input(name=name) for name in self.channels)
        sampling = {"inputs": inputs, "rate": round(self.rate), "window": window, "period": period}
        return ModelSpec.model_validate(
            self.model_dump(include={"labels", "bits", "anti_alias"})
            | sampling
            | {"method": "python"}
        )


def detector(**keys: Any) -> Callable[[T], T]:
    """Make a board of a function `judge(window)`, or of a class with that method.

    The keys are `channels`, `rate`, `window` and `labels`, and may be `period`, `bits` and
    `anti_alias`. The function or class itself stays as it is.
    """
    try:
        spec = DetectorSection.model_validate(keys).spec()
    except ValidationError as error:
        raise InputError(explain(error.errors()[0])[1]) from None

    def decorate(judge: T) -> T:
        setattr(judge, SPEC, spec)
        return judge

    return decorate


class _UsersDetector(Detector):
    def __init__(self, given: Any) -> None:
        super().__init__(Model(getattr(given, SPEC), {}))
        self._own = given() if isinstance(given, type) else given
        self._judge = getattr(self._own, "judge", self._own)
        if not callable(self._judge):
            raise InputError(f"{given.__name__} needs a method judge(self, window).")

    def commission(self, window: Floats) -> bool:
        if hasattr(self._own, "commission"):
            self._own.commission(window)
        return True

    def judge(self, window: Floats) -> Judgement:
        said, labels = self._judge(window), self.model.spec.labels
        label, *figures = said if isinstance(said, tuple) else (said,)
        if str(label).lower() not in labels:
            raise InputError(
                f"the detector said {label!r:.60}, which is not among its labels: {labels}."
            )
        if len(figures) > 2 or not all(isinstance(each, Real | None) for each in figures):
            raise InputError(f"after the label come a confidence and a severity, not {figures}.")
        confidence, severity = [*figures, None, None][:2]
        index = labels.index(label.lower())
        return Judgement(index, 1.0 if confidence is None else confidence, severity)


def reference_to(given: Any) -> str:
    """Return the `FILE.py::NAME` by which another process finds a detector."""
    if not hasattr(given, SPEC):
        raise InputError(
            f"a board is a name, or a function or class with @api.detector, not {given!r:.60}."
        )
    module, name = sys.modules.get(given.__module__), getattr(given, "__name__", "")
    if getattr(module, name, None) is not given or not is_python(
        file := getattr(module, "__file__", "")
    ):
        raise InputError(
            "a board runs in another process, so give the function or class itself, "
            "from the top level of a .py file."
        )
    return f"{file}::{name}"


def detector_command(reference: str, folder: Path) -> list[str]:
    """Return the board's command. Even its check runs apart, so the user's code sees no run."""
    if _IN_A_BOARD in os.environ:
        raise InputError(
            "a board's process runs this file too. Put this under 'if __name__ == \"__main__\":'."
        )
    path, name = split_reference(reference, folder)
    command = python_module("rotortwin.boards.python", str(path.absolute()), name)
    checked = subprocess.run([*command, "check"], stdin=subprocess.DEVNULL, capture_output=True)
    if checked.returncode:
        raise InputError(checked.stdout.decode(errors="replace") or f"{path} ended its process.")
    return command


def _main(file: str, name: str, check: str = "") -> None:
    # The user's `print` and `input` must not reach the wire.
    from_host, to_host = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.environ[_IN_A_BOARD] = "1"
    sys.path.append(str(Path(file).parent))
    try:
        if not hasattr(given := load_object(Path(file), name), SPEC):
            raise InputError(f"{name} needs @api.detector(...) above it.")
        version = hashlib.sha256(Path(file).read_bytes()).hexdigest()[:12]
        board = DetectorBoard(getattr(given, SPEC), partial(_UsersDetector, given), name, version)
    except Exception as error:
        os.write(to_host if check else 2, str(as_input_error(error, file)).encode())
        sys.exit(1)
    if check:
        return
    try:
        serve(board, from_host, os.dup(to_host))  # it closes what it is given
    except Exception as error:
        cause = str(as_input_error(error, file)).replace(file, Path(file).name)
        os.write(to_host, Log(cause).encode())
        sys.exit(1)


if __name__ == "__main__":
    _main(*sys.argv[1:])
