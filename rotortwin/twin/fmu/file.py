"""The machine file of an FMU. docs/reference/machines/fmu.md lists its keys."""

import hashlib
import math
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from rotortwin.errors import InputError
from rotortwin.files.document import Document, Section
from rotortwin.files.units import (
    COUNT,
    Hertz,
    Seconds,
    parse,
    range_ends,
    show,
    split_quantity,
    to_si,
)
from rotortwin.twin.conventions import QUANTITY_OF_UNIT, unit_of
from rotortwin.twin.fmu.machine import FmuMachine
from rotortwin.twin.fmu.variables import Description, Variable
from rotortwin.twin.machine import Category, Channel, FaultKind, Parameter, SensorFlaws
from rotortwin.twin.sections import SensorSection

_Text = Annotated[str, BeforeValidator(str)]
_USUAL_FULL_SCALE = 4


class _Mapped(Section):
    variable: str | None = None
    """By default, the one with the same name."""
    unit: _Text | None = None
    meaning: str = ""


class _Channel(_Mapped):
    rated: _Text
    full_scale: _Text | None = None
    alternating: bool = False
    group: str = ""
    sensor: SensorSection = SensorSection()


class _Setting(_Mapped):
    range: _Text | None = None
    default: _Text | None = None


class _Fault(_Mapped):
    severity: _Text | None = None
    places: dict[_Text, str] | None = None
    category: Category = "defect"


class _File(Section):
    file: str
    rate: Annotated[Hertz, Field(ge=1, le=1e6)]
    settling: Annotated[Seconds, Field(ge=0, le=3600)]
    start_values: dict[str, Any] = Field(default_factory=dict)
    seed: str | None = None
    channels: Annotated[dict[str, _Channel], Field(min_length=1)]
    settings: dict[str, _Setting] = Field(default_factory=dict)
    faults: dict[str, _Fault] = Field(default_factory=dict)


def read(document: Document) -> FmuMachine:
    file = document.read(_File)
    path = (document.path.parent / file.file).absolute()
    with document.at("file"):
        fmu = Description(path)
    with document.at("rate"):
        _check_step(fmu, file.rate)
    drawn, channels, settings, faults = {}, [], [], []
    for name, given in file.start_values.items():
        with document.at("start_values", name):
            variable, *ends = _start_value(fmu, name, given)
            drawn[variable] = ends[0], ends[1]
    for name, channel in file.channels.items():
        with document.at("channels", name):
            channels.append(_channel(fmu, name, channel))
    for name, setting in file.settings.items():
        with document.at("settings", name):
            settings.append(_setting(fmu, name, setting))
            if settings[-1][1].name in [
                each.name for each in (*drawn, *dict(settings[:-1]).values())
            ]:
                raise InputError(f"'{settings[-1][1].name}' is already set by another key.")
    for name, fault in file.faults.items():
        with document.at("faults", name):
            faults.append(_fault(fmu, name, fault))
    with document.at("seed"):
        seed = fmu.find(file.seed, 0, None, to_set=True) if file.seed else None
    with path.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    model = fmu.model
    about = {"model": model.modelName, "fmi": model.fmiVersion, "tool": model.generationTool}
    return FmuMachine(
        path,
        digest,
        {key: str(text) for key, text in about.items() if text},
        file.rate,
        file.settling,
        drawn,
        seed,
        dict(channels),
        dict(settings),
        {kind.name: (kind, variables) for kind, variables in faults},
    )


def _check_step(fmu: Description, rate: float) -> None:
    if step := fmu.model.coSimulation.fixedInternalStepSize:
        steps = 1 / (rate * float(step))
        if round(steps) < 1 or not math.isclose(steps, round(steps), rel_tol=1e-6):
            raise InputError(
                f"the FMU has a fixed step of {step} s. "
                f"Give a rate that divides {1 / float(step):g} Hz."
            )


def _value(text: str, unit: str) -> float:
    """A variable with no unit may take any number, where a count is whole."""
    number, written = split_quantity(text)
    size, si_unit = to_si(written) or (1.0, None)
    return float(f"{number * size:.15g}") if si_unit == unit else parse(text, unit)


def _ranged(
    fmu: Description, name: str, span: str | None, unit: str | None
) -> tuple[Variable, float, float]:
    """A Boolean needs no range."""
    first, last = range_ends(span or "0..1")
    variable = fmu.find(name, last, unit, to_set=True)
    low, high = _value(first, variable.unit), _value(last, variable.unit)
    if span is None and variable.type != "Boolean":
        raise InputError(f"'{variable.name}' is a number, so give its range, as in '0..2 ohm'.")
    if low > high:
        raise InputError(f"write the range {span!r} as low..high.")
    return variable, low, high


def _start_value(fmu: Description, name: str, given: object) -> tuple[Variable, float, float]:
    return _ranged(fmu, name, str(int(given) if isinstance(given, bool) else given), None)


def _parameter(name: str, meaning: str, variable: Variable, low: float, high: float) -> Parameter:
    if variable.unit == COUNT and variable.type in ("Real", "Float64", "Float32"):
        raise InputError(
            f"give the range of '{variable.name}' a unit. For a ratio, write 0..100 %."
        )
    if low == high:
        raise InputError(f"give a range for '{variable.name}', as in '0..2 ohm'.")
    return Parameter(name, variable.unit, meaning or variable.name, low, high)


def _channel(fmu: Description, name: str, keys: _Channel) -> tuple[Channel, Variable]:
    variable = fmu.find(keys.variable or name, keys.rated, keys.unit, to_set=False)
    rated, unit = _value(keys.rated, variable.unit), variable.unit
    top = _value(keys.full_scale, unit) if keys.full_scale else _USUAL_FULL_SCALE * rated
    if not (rated > 0 and top > 0):
        raise InputError("'rated' and 'full_scale' must be above zero.")
    if (meant := unit_of(name)) not in (None, unit):
        raise InputError(
            f"boards take '{name}' in {meant}, and {keys.rated} is another kind of unit. "
            "Correct 'rated', or give the channel another name."
        )
    flaws, quantity = SensorFlaws(**dict(keys.sensor)), QUANTITY_OF_UNIT.get(unit, "")
    meaning = keys.meaning or variable.name
    return Channel(
        name, unit, meaning, rated, top, flaws, quantity, keys.alternating, keys.group
    ), variable


def _setting(fmu: Description, name: str, keys: _Setting) -> tuple[Parameter, Variable]:
    variable, low, high = _ranged(fmu, keys.variable or name, keys.range, keys.unit)
    default = variable.start if keys.default is None else _value(keys.default, variable.unit)
    setting = _parameter(name, keys.meaning, variable, low, high)
    if not low <= default <= high:
        raise InputError(
            f"'{variable.name}' starts at {show(default, variable.unit)}, outside its range. "
            "Give a 'default' within it."
        )
    return replace(setting, default=default), variable


def _fault(fmu: Description, name: str, keys: _Fault) -> tuple[FaultKind, dict[str, Variable]]:
    """Also return the variable of each of its labels."""
    if keys.places and keys.variable:
        raise InputError("give one 'variable', or 'places' with a variable for each.")
    variables, severity = [], None
    for each in keys.places.values() if keys.places else [keys.variable or name]:
        variable, low, high = _ranged(fmu, each, keys.severity, keys.unit)
        if not variable.can_change:
            raise InputError(
                f"the FMU fixes '{variable.name}' as it starts, so no fault can move it. "
                "Make it an input, or a tunable parameter."
            )
        if variable.type != "Boolean":
            severity = _parameter(
                "severity", f"what is added to {variable.name}", variable, low, high
            )
            severity = replace(severity, healthy=(0.0, 0.0))
        elif keys.severity:
            raise InputError(f"'{variable.name}' is a Boolean, so the fault has no 'severity'.")
        variables.append(variable)
    meaning, places = keys.meaning or name.replace("_", " "), tuple(keys.places or ())
    kind = FaultKind(name, meaning, places, severity, (), bool(severity), category=keys.category)
    return kind, dict(zip(kind.labels, variables, strict=True))
