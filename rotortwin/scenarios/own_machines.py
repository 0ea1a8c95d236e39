"""A user's own machine: making it, checking it, and sending it to another process."""

import copyreg
import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, create_model

from rotortwin.errors import BenchError, InputError
from rotortwin.files.document import Document, Section, explain
from rotortwin.files.units import SHARE, to_si
from rotortwin.files.user_code import as_input_error, import_file, place_of
from rotortwin.scenarios.entries import KEYS
from rotortwin.scenarios.link_faults import KINDS as LINK_FAULTS
from rotortwin.scoring.labels import ANY_FAULT, HEALTHY, LABEL_RULE, UNKNOWN, is_label
from rotortwin.twin.machine import Channel, FaultKind, Machine, Parameter


class _Declared(BaseModel, revalidate_instances="always"):
    rate: Annotated[float, Field(gt=0, le=1e8, strict=True)]
    channels: Annotated[tuple[Channel, ...], Field(min_length=1)]
    settings: tuple[Parameter, ...]
    site_settings: tuple[Parameter, ...]
    faults: tuple[FaultKind, ...]
    facts: dict[str, tuple[float | str, str]]


def source_of(thing: object) -> Path | None:
    """Return the file that defines a class or function, unless it is rotortwin's or has none."""
    module = getattr(thing, "__module__", "")
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file and not module.startswith("rotortwin.") else None


def make_machine(make: Any, document: Document, file: Path | None = None) -> Machine:
    """Call a class or function with the document's keys, as its annotations say to read them."""
    if not callable(make):
        raise InputError(f"expected a class or a function that makes a machine, not {make!r:.60}.")
    try:
        fields: dict[str, Any] = {
            name: (
                Any if p.annotation is p.empty else p.annotation,
                ... if p.default is p.empty else p.default,
            )
            for name, p in inspect.signature(make, eval_str=True).parameters.items()
        }
        machine = make(**dict(document.read(create_model("Keys", __base__=Section, **fields))))
        check_machine(machine)
    except Exception as error:
        raise as_input_error(error, str(file or source_of(make)), document.place(())) from None
    if file:
        kind, whole = type(machine), file.resolve()
        name = f"{kind.__module__}:{kind.__qualname__}"
        copyreg.pickle(kind, lambda each: (_blank, (whole, name), each.__getstate__()))
    try:
        pickle.dumps(machine)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(f"a machine is pickled to reach other processes, but: {error}.") from None
    return machine


def _blank(file: Path, name: str) -> object:
    """Another process can import the class only once it has run the user's file."""
    if name.partition(":")[0] not in sys.modules:
        import_file(file)
    return object.__new__(resolve_name(name))


def check_machine(machine: object) -> None:
    if not isinstance(machine, Machine):
        raise InputError(f"expected an api.Machine, not {machine!r:.60}.")
    if flaw := next(_flaws(machine), None):
        file = source_of(type(machine))
        where = f" in {file.name}" if file else ""
        raise InputError(f"the machine {type(machine).__name__}{where} {flaw.rstrip('.')}.")


def _flaws(machine: Machine) -> Iterator[str]:
    try:
        given = {key: getattr(machine, key, None) for key in _Declared.model_fields}
        _Declared.model_validate(given | {"facts": machine.facts()})
    except ValidationError as error:
        keys, cause = explain(error.errors()[0])
        yield f"has a mistake in '{keys[0]}': {cause.removeprefix(f'{keys[0]}: ')}"
    for parts in (machine.channels, machine.settings, machine.faults):
        names = [part.name.lower() for part in parts]
        yield from (f"has '{name}' twice" for name in names if names.count(name) > 1)
    for channel in machine.channels:
        if not (channel.rated > 0 and channel.full_scale > 0):
            yield f"needs a rated value and a full scale above zero for '{channel.name}'"
        size, si_unit = to_si(channel.unit) or (1, "")
        if size != 1 and si_unit != SHARE:  # boards and their files take every value for SI
            yield f"must give '{channel.name}' in {si_unit}, not in {channel.unit}"
    for setting in machine.settings:
        if setting.name in KEYS or not is_label(setting.name):
            yield f"cannot have a setting '{setting.name}': take a word of its own, in lower case"
        if setting.default is None or not setting.low <= setting.default <= setting.high:
            yield f"needs a default from low to high for the setting '{setting.name}'"
    for kind in machine.faults:
        if kind.name in (HEALTHY, ANY_FAULT, UNKNOWN, *LINK_FAULTS):
            yield f"cannot have a fault '{kind.name}', since that word has another meaning"
        yield from (
            f"has the fault {x!r}, but {LABEL_RULE}" for x in kind.labels if not is_label(x)
        )


@contextmanager
def blaming(machine: Machine) -> Iterator[None]:
    """Turn a crash of a user's machine into a bench error that names its line."""
    try:
        yield
    except (InputError, BenchError):
        raise
    except Exception as error:
        if type(machine).__module__.startswith("rotortwin."):
            raise
        file = source_of(type(machine))
        place = file and place_of(error.__cause__ or error, str(file))  # simpy raises a copy
        cause = f"the machine failed with {type(error).__name__}: {error}"
        raise BenchError(f"{place or file or type(machine).__name__}: {cause}") from error
