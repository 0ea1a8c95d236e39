"""Reads a scenario file, or finds a built-in one by name."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast

from pydantic import AfterValidator, Field, PlainValidator

from rotortwin.errors import InputError
from rotortwin.files.document import Document, Section
from rotortwin.files.units import CELSIUS, Count, Seconds, parse
from rotortwin.files.user_files import LocatedError, files_by_name, find_file
from rotortwin.scenarios.entries import TimelineEntry, need_heat, read_entry
from rotortwin.scenarios.link_faults import read_link_entry
from rotortwin.scenarios.machines import load_machine, machine_name, machine_sources
from rotortwin.scenarios.ranges import Range
from rotortwin.scenarios.recording_file import RecordingSection, TruthEntry, read_replay
from rotortwin.scenarios.scenario import MAX_SEED, FirstHeat, Scenario
from rotortwin.scenarios.site import LAB, PLANT, read_site
from rotortwin.scenarios.site_fit import check_pins
from rotortwin.scoring.expect import Expect, TimingLimits
from rotortwin.twin.machine import MAX_DURATION, STEPS_PER_SECOND, Machine
from rotortwin.twin.motors import RUNNING, TEMPERATURE

T = TypeVar("T")

BUILTIN_SCENARIOS = Path(__file__).parent / "builtin"


def _within_limits(duration: float) -> float:
    if not 1 / STEPS_PER_SECOND <= duration <= MAX_DURATION:
        raise InputError(f"{duration:g} s is outside 1 ms to {MAX_DURATION / 86400:g} days.")
    return duration


def _read_heat(given: object) -> FirstHeat:
    if (word := str(given).lower()) in ("cold", "hot", "site"):
        return cast(FirstHeat, word)
    with suppress(InputError):
        if TEMPERATURE.low <= (celsius := parse(given, CELSIUS)) <= TEMPERATURE.high:
            return celsius
    band = f"{TEMPERATURE.low:g} to {TEMPERATURE.high:g} °C"
    raise InputError(
        f"expected 'cold', 'hot', 'site' or a temperature from {band}, not {given!r:.40}."
    )


class _Common(Section):
    description: str = ""
    seed: Annotated[Count, Field(ge=0, le=MAX_SEED)] | None = None
    expect: Expect | None = None
    timing: TimingLimits | None = None
    link: list[dict[Any, Any]] | None = None


class _Simulated(_Common):
    machine: Any
    """A name, or from Python a machine itself."""
    duration: Annotated[Seconds, AfterValidator(_within_limits)]
    start: Literal["settled", "standstill"] = "settled"
    heat: Annotated[FirstHeat | None, PlainValidator(_read_heat)] = None
    until: Literal["end", "trip"] = "end"
    site: Any = PLANT.name
    timeline: list[dict[Any, Any]] | None = None


class _Recorded(_Common):
    recording: RecordingSection
    truth: list[TruthEntry] | None = None


def builtin_scenarios() -> dict[str, Path]:
    return files_by_name(BUILTIN_SCENARIOS, "*.yaml")


def load_scenario(name: str | Path, machine: Machine | str | None = None) -> Scenario:
    """Return the built-in scenario of that name, or else the one in that file.

    A `machine` takes the place of the one that it names.
    """
    document = Document(find_file(name, builtin_scenarios(), "scenario"))
    if machine is None:
        return read_scenario(document)
    document.data["machine"] = load_machine(machine)
    return replace(read_scenario(document), machine_name=machine_name(machine))


def read_scenario(document: Document) -> Scenario:
    file: _Common
    if "recording" in document.data:
        if "machine" in document.data:
            raise document.error(["recording"], "give a 'machine' or a 'recording', not both.")
        file = document.read(_Recorded)
        scenario = _recorded(document, file)
    else:
        file = document.read(_Simulated)
        scenario = _simulated(document, file)
    return replace(
        scenario,
        expect=file.expect or Expect(),
        timing=file.timing or TimingLimits(),
        seed=file.seed,
        description=file.description,
        path=document.name,
        digest=_digest(document, file, scenario.machine),
        link=_entries(document, "link", read_link_entry, scenario.duration - scenario.zero),
    )


def _entries(document: Document, section: str, read: Callable[..., T], *terms: object) -> list[T]:
    entries = []
    for index, keys in enumerate(document.data.get(section) or ()):
        at = partial(document.at, section, index)
        with at():
            entries.append(read(keys, *terms, document.place([section, index]), at))
    return entries


def _digest(document: Document, file: _Common, machine: Machine) -> str:
    """Return the SHA-256 of the scenario's bytes, followed by those of each file that it names."""
    folder, digest = document.path.parent, hashlib.sha256()
    paths = [document.path] if document.path.is_file() else []  # a script may have no file
    if isinstance(file, _Simulated):
        paths += machine_sources(file.machine, machine, folder)
    elif isinstance(file, _Recorded):
        paths += file.recording.files(folder)
    for path in paths:
        with path.open("rb") as source:
            hashlib.file_digest(source, lambda: digest)
    return digest.hexdigest()


def _simulated(document: Document, file: _Simulated) -> Scenario:
    with document.at("machine"):
        machine = load_machine(file.machine, document.path.parent)
    duration = round(file.duration, 3)
    entries = _entries(document, "timeline", read_entry, machine, duration)
    check_pins(machine, entries)
    with document.at("site"):
        site = read_site(file.site, machine, partial(document.at, "site"))
    if file.until == "trip" and file.link:
        raise document.error(["until"], "a trip could end the run before its link faults came.")
    with document.at("heat"):
        heat = _first_heat(file, machine, entries)
    return Scenario(
        document.path.stem,
        machine,
        duration,
        entries,
        standstill=file.start == "standstill",
        site=site,
        heat=heat,
        ends_at_a_trip=file.until == "trip",
        machine_name=machine_name(file.machine),
    )


def _first_heat(
    file: _Simulated, machine: Machine, entries: Sequence[TimelineEntry]
) -> FirstHeat | None:
    """A scenario of protection needs the heat, and need not ask for it."""
    if file.heat is not None and not machine.thermal_channels:
        raise InputError(f"this {machine.kind} machine has no thermal model.")
    if file.heat is None and not need_heat(entries, machine):
        return None
    for entry in entries:
        if TEMPERATURE.name in entry.settings:
            raise LocatedError(
                f"{entry.where}: in this scenario the temperature follows the losses, so it cannot "
                "be set. Give the first one at the top, as in 'heat: 60 °C'."
            )
    if isinstance(file.site, dict) and TEMPERATURE.name in file.site:
        if file.heat not in (None, "site"):
            raise InputError("the site's 'temperature' gives the first one too. Remove either.")
        return "site"
    is_at_rest = file.start == "standstill" or any(
        entry.at.high == 0 and entry.settings.get(RUNNING.name) == Range(0, 0, True)
        for entry in entries
    )
    return file.heat if file.heat is not None else "cold" if is_at_rest else "hot"


def _recorded(document: Document, file: _Recorded) -> Scenario:
    replay = read_replay(document, file.recording, file.truth)
    return Scenario(
        document.path.stem,
        replay.machine,
        (replay.reference_steps + replay.recording.steps) / STEPS_PER_SECOND,
        scripts=[replay],
        zero=replay.reference_steps / STEPS_PER_SECOND,
        site=LAB,
        recording_files=tuple(e.file for e in (file.recording, file.recording.reference) if e),
    )
