"""Scenarios written in Python: a generator plays on the same timeline as a file's entries."""

import inspect
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import simpy

from rotortwin.errors import InputError, suggest
from rotortwin.files.document import Document
from rotortwin.files.user_code import as_input_error, import_file, is_python, place_of
from rotortwin.scenarios.rig import Rig
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.scenario_file import load_scenario, read_scenario
from rotortwin.scenarios.suites import SUITES
from rotortwin.scenarios.timeline import Process, Timeline
from rotortwin.twin.machine import Machine

ScriptFunction = Callable[[Rig], Generator[simpy.Event, Any, None]]


@dataclass(frozen=True)
class PythonScript:
    function: ScriptFunction
    machine: Machine
    duration: float

    def __call__(self, timeline: Timeline, /) -> Process:
        rig = Rig(timeline, self.machine, self.duration, timeline.rng.random())
        script, value = self.function(rig), None
        file = self.function.__code__.co_filename
        while True:
            place = f"{file}:{self.function.__code__.co_firstlineno}"
            try:
                event = _resume(script, value)
                if frame := getattr(script, "gi_frame", None):
                    place = f"{file}:{frame.f_lineno}"
                rig._check_yielded(event)
            except AssertionError as error:
                cause = str(error).partition("\n")[0] or "an assertion failed"
                timeline.complaints.append(f"{place_of(error, file) or place}: {cause}")
                return
            except (Exception, SystemExit) as error:
                raise as_input_error(error, file, place) from None
            if event is None:
                return
            timeline.unfinished[rig] = place
            value = yield event
            del timeline.unfinished[rig]


def _resume(script: Generator[simpy.Event, Any, None], value: object) -> simpy.Event | None:
    try:
        event = script.send(value)
    except StopIteration:
        return None
    if not isinstance(event, simpy.Event):
        raise InputError(f"a script yields waits, such as rig.wait(1), not {event!r}.")
    return event


def scenario(**keys: Any) -> Callable[[ScriptFunction], Scenario]:
    """Make a scenario of a generator function. The keys are those of a scenario file."""

    def decorate(function: ScriptFunction) -> Scenario:
        code = function.__code__
        document = Document.of_code(Path(code.co_filename), code.co_firstlineno, keys)
        if not inspect.isgeneratorfunction(function):
            raise document.error((), f"{function.__name__} must yield, as in 'yield rig.wait(1)'.")
        if "recording" in keys:
            raise document.error((), "a script steers a machine, and cannot steer a recording.")
        read = read_scenario(document)
        if read.ends_at_a_trip:
            raise document.error((), "a script takes no 'until': nothing says what it has left.")
        return replace(
            read,
            name=function.__name__,
            description=read.description or (inspect.getdoc(function) or "").partition("\n")[0],
            scripts=[PythonScript(function, read.machine, read.duration)],
            scripted=True,
        )

    return decorate


def load_scenarios(name: str | Path, machine: Machine | str | None = None) -> list[Scenario]:
    """Return the scenarios of a suite, `FILE.py` or `FILE.py::NAME`, or of another file or name.

    A `machine` takes the place of the one that a file names.
    """
    if not isinstance(name, str | Path):
        raise InputError(f"expected a scenario, or its name or file, not {name!r:.60}.")
    file, _, wanted = str(name).partition("::")
    if not is_python(file):
        return [load_scenario(each, machine) for each in SUITES.get(str(name).lower(), [name])]
    if machine is not None:
        raise InputError("a script names its own machine, in @scenario(machine=...).")
    if not Path(file).is_file():
        raise InputError(f"{file}: there is no such file.")
    names = vars(import_file(Path(file), afresh=True))
    # By the name in the file: the scenarios that one function makes all have the same name.
    found = {
        key: replace(each, name=key) for key, each in names.items() if isinstance(each, Scenario)
    }
    if not found:
        raise InputError(f"{file} has no function with @scenario(...).")
    if wanted and wanted not in found:
        raise InputError(f"{file} has no scenario '{wanted}'. {suggest(wanted, found)}")
    return [found[wanted]] if wanted else list(found.values())


def load_one_scenario(name: str | Path, machine: Machine | str | None = None) -> Scenario:
    """Return the scenario of a name, a file or a script. `machine` replaces a file's own."""
    first, *others = load_scenarios(name, machine)
    if others:
        example = f"{name}::{first.name}" if is_python(name) else first.name
        raise InputError(f"{name} has several scenarios. Name one, as in {example}.")
    return first
