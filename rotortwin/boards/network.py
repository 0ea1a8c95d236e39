"""`onnx:` and `tflite:` boards: a user's trained model, in its own runtime."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotortwin.boards.builtin import DetectorBoard
from rotortwin.boards.detector_section import NetworkSection
from rotortwin.boards.hosting import checked, host, version_of
from rotortwin.boards.runtimes import RUNTIMES, Runtime, Shape
from rotortwin.errors import InputError
from rotortwin.files.misplaced import refuse_misplaced
from rotortwin.files.user_code import load_object, split_reference
from rotortwin.files.user_files import LocatedError, check_file
from rotortwin.models.files import MAX_BYTES
from rotortwin.models.model import Detector, Judgement, Model, ModelSpec
from rotortwin.system.children import python_module
from rotortwin.twin.machine import Floats

_QUANTISATION_SLACK = 0.05
_TRIAL_LEVELS = (1.0, 1000.0, -1000.0)


class _NotFinite(InputError):
    pass


def network_command(
    kind: str, file: str, folder: Path, section: NetworkSection | None
) -> list[str]:
    refuse_misplaced(file, f".{kind}")
    if section is None:
        raise InputError(
            f"{file} does not say which signals it reads. Write a board file with 'port: "
            f"{kind}:{file}' and a 'detector' section with channels, rate, window and labels."
        )
    check_file(path := folder / file, MAX_BYTES)
    if not find_spec(RUNTIMES[kind].library):
        raise InputError(f"{path} needs its runtime: pip install 'rotortwin[{kind}]'.")
    words = [str(path.absolute()), kind, section.spec().model_dump_json(), "", ""]
    if section.features:
        code, name = split_reference(section.features, folder)
        words[-2:] = str(code.absolute()), name
    words += [str(each) for each in RUNTIMES[kind].other_files(path.absolute())]  # for `Build`
    return checked(python_module("rotortwin.boards.network", *words), path)


def arranged(values: Floats, shape: Shape) -> Floats:
    """Return one example in the shape of an input: as it is, transposed, or row after row."""
    if len(shape) > 1 and shape[0] is None:
        shape = (1, *shape[1:])  # the batch
    axes = [n for n in shape if n != 1]
    for each in (values, values.squeeze(), values.squeeze().T, values.ravel()):
        fits = (wanted in (None, n) for wanted, n in zip(axes, each.shape, strict=False))
        if len(axes) == each.ndim and all(fits):
            lengths = iter(each.shape)
            return each.reshape([1 if n == 1 else next(lengths) for n in shape])
    wanted, given = (" × ".join(str(n or "any") for n in s) for s in (shape, values.shape))
    advice = (
        "Export it for a batch of one."
        if len(shape) > 1 and math.prod(n or 1 for n in shape[1:]) == values.size
        else "Check the 'channels', 'rate' and 'window', or name the function that makes its "
        "'features'."
    )
    raise InputError(f"the model takes {wanted} values, and it would get {given or 1}. {advice}")


def _chosen_label(output: Any, labels: tuple[str, ...]) -> int:
    if isinstance(output, str) and output.lower() in labels:
        return labels.index(output.lower())
    if isinstance(output, int) and 0 <= output < len(labels):
        return int(output)
    raise InputError(
        f"the model said {output!r:.40}, which is neither one of its 'labels' nor the place "
        "of one, counted from 0."
    )


def judgement_of(outputs: list[NDArray[Any]], labels: tuple[str, ...]) -> Judgement:
    """A class that the model names outranks its scores, which may be in another order."""
    named = [each.item() for each in outputs if each.size == 1 and each.dtype.kind != "f"]
    rows = [each.ravel() for each in outputs if each.dtype.kind == "f"]
    if not all(np.isfinite(row).all() for row in rows):
        raise _NotFinite("the model gave a score that is not finite.")
    if named:
        confidence = max((_as_shares(row).max() for row in rows if len(row) > 1), default=1.0)
        return Judgement(_chosen_label(named[0], labels), float(confidence))
    fitting = [row for row in rows if len(row) == len(labels)]
    if not fitting and len(labels) == 2 and len(rows) == 1 == len(rows[0]) and 0 <= rows[0] <= 1:
        fitting = [np.append(1 - rows[0], rows[0])]
    if len(fitting) != 1:
        given = ", ".join(f"{x.size} values" if x.size != 1 else f"{x.item():g}" for x in outputs)
        raise InputError(
            f"the model must give a class, one score for each of its {len(labels)} 'labels', or, "
            f"for two labels, the second one's probability. End a single logit with a sigmoid. "
            f"Its outputs are: {given}."
        )
    return Judgement(int(fitting[0].argmax()), float(_as_shares(fitting[0]).max()))


def _as_shares(scores: Floats) -> Floats:
    if scores.min() >= 0 and math.isclose(scores.sum(), 1, abs_tol=_QUANTISATION_SLACK):
        return scores.clip(0, 1)
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


class _NetworkDetector(Detector):
    """A second input gets the last window of commissioning, and until then it cannot judge."""

    def __init__(
        self, spec: ModelSpec, runtime: Runtime, features: Callable[[Floats], Any]
    ) -> None:
        super().__init__(Model(spec, {}))
        self._runtime, self._features = runtime, features
        self.can_abstain = len(runtime.shapes) > 1
        self._reference: Floats | None = None

    def commission(self, window: Floats) -> bool:
        self._reference = window
        return True

    def judge(self, window: Floats) -> Judgement:
        windows, runtime = [window], self._runtime
        if self.can_abstain:
            if self._reference is None:
                return self.abstention
            windows = [self._reference if _is_reference(name) else window for name in runtime.names]
        examples = (np.asarray(self._features(each.copy()), float) for each in windows)
        outputs = runtime.run(list(map(arranged, examples, runtime.shapes)))
        return judgement_of(outputs, self.model.spec.labels)


def _is_reference(name: str) -> bool:
    return "reference" in name.lower()


def _board(file: str, kind: str, keys: str, code: str, name: str) -> DetectorBoard:
    spec, path = ModelSpec.model_validate_json(keys), Path(file)
    features: Any = load_object(Path(code), name) if code else np.asarray
    try:
        runtime = RUNTIMES[kind](path)
    except InputError as error:
        raise LocatedError(f"{path}: {error}") from None
    except Exception as error:
        raise LocatedError(f"{path}: its runtime cannot load it: {error!s:.300}") from None
    if len(runtime.names) > 1 and sorted(map(_is_reference, runtime.names)) != [False, True]:
        raise LocatedError(
            f"{path}: a model has one input, or a second one with 'reference' in its name. "
            f"This one has: {', '.join(runtime.names)}."
        )
    make = partial(_NetworkDetector, spec, runtime, features)
    try:
        _try_out(make())
    except InputError as error:
        raise LocatedError(f"{path}: {error}") from None
    files = [file, *map(str, runtime.other_files(path))]
    version = version_of(code, *files) if code else version_of(*files)
    return DetectorBoard(spec, make, path.stem, version)


def _try_out(detector: Detector) -> None:
    """A misfit of shapes or a logit shows now, and what is set up on first use delays no verdict.

    The windows are made up, so they may lie where the features are not defined.
    """
    spec, random = detector.model.spec, np.random.default_rng(0)
    for level in _TRIAL_LEVELS:
        window = level * random.uniform(0.5, 1.5, (spec.window, len(spec.inputs)))
        undefined = (ValueError, ArithmeticError) if level < 0 else ()
        try:
            with np.errstate(all="ignore"), suppress(_NotFinite):
                detector.commission(window)
                detector.judge(window)
        except InputError:
            raise
        except undefined:
            pass


if __name__ == "__main__":
    host(partial(_board, *sys.argv[1:6]), sys.argv[4] or sys.argv[1])
