"""Reads a campaign file."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from rotortwin.campaign.levels import search_levels
from rotortwin.campaign.plan import (
    Campaign,
    Demands,
    Sample,
    Search,
    Soak,
    Study,
    Subject,
    SweepPoint,
)
from rotortwin.errors import InputError, suggest
from rotortwin.files.document import Document, Locate, Section, check_keys
from rotortwin.files.units import COUNT, Count, Ratio, Seconds, Share, parse
from rotortwin.scenarios.entries import RAMP, read_entry, read_label
from rotortwin.scenarios.machines import builtin_machines, load_machine, machine_sources
from rotortwin.scenarios.ranges import usual_spelling
from rotortwin.scenarios.scenario import MAX_SEED
from rotortwin.scenarios.validation import check_passable
from rotortwin.scoring.bounds import binomial_lower, poisson_upper
from rotortwin.scoring.expect import Expect
from rotortwin.twin.machine import MAX_DURATION

DEFAULT_RUNS = 30
MAX_RUNS = 1_000_000
MAX_COMBINATIONS = 2000
_SOAK_SECONDS = 60


class _Expect(Expect):
    recall: Annotated[Share, Field(gt=0, lt=1)] | None = None
    detection_limit: dict[str, Any] | None = None
    false_alarms_per_hour: Annotated[Ratio, Field(gt=0)] | None = None


class _File(Section):
    description: str = ""
    machine: str | Annotated[list[str], Field(min_length=1)]
    seed: Annotated[Count, Field(ge=0, le=MAX_SEED)] | None = None
    settings: dict[str, Any] | None = None
    commission: Annotated[Seconds, Field(ge=0, le=3600)] = 0.0
    faults: list[dict[Any, Any]] | None = None
    healthy: Annotated[Seconds, Field(ge=0, le=_SOAK_SECONDS * MAX_RUNS)] = 0.0
    expect: _Expect | None = None


def _each(value: Any) -> list[Any]:
    """A list is a sweep, and anything else is a sweep of one."""
    if value == []:
        raise InputError("a list needs at least one value.")
    return value if isinstance(value, list) else [value]


def read_campaign(path: Path) -> Campaign:
    document = Document(path)
    file = document.read(_File)
    asked = file.expect or _Expect()
    for key, instead in (("accuracy", "recall"), ("false_alarms", "false_alarms_per_hour")):
        if key in asked.model_fields_set:
            raise document.error(["expect", key], f"'{key}' is for one run. Demand '{instead}'.")
    if "control" in asked.model_fields_set:
        cause = "'control' is for one run. A campaign has its healthy runs."
        raise document.error(["expect", "control"], cause)
    if asked.detection_limit == {}:  # or else the gate would demand nothing, and be green
        cause = "'detection_limit' is empty. Give a value, or remove it."
        raise document.error(["expect", "detection_limit"], cause)
    expect = Expect.model_construct(**{key: getattr(asked, key) for key in Expect.model_fields})
    _check_size(document, file)
    conditions = list(_conditions(document, file))
    digest = hashlib.sha256(repr((_terms(expect), file.commission)).encode())
    machines = {condition.machine_name: condition.machine for condition in conditions}
    for name, machine in machines.items():
        for source in machine_sources(name, machine, path.parent):
            digest.update(source.read_bytes())
    campaign = Campaign(
        path.stem, (), expect, Demands(), file.commission, file.seed, digest.hexdigest()
    )

    studies: dict[str, Study] = {}
    for condition in conditions:
        for index, entry in enumerate(file.faults or ()):
            with document.at("faults", index):
                for study in _studies(entry, condition, partial(document.at, "faults", index)):
                    if studies.setdefault(_check_study(campaign, study), study) is not study:
                        raise InputError("this repeats an earlier entry.")
        if file.healthy:
            runs = math.ceil(file.healthy / _SOAK_SECONDS)
            soak = Soak(condition, round(file.healthy / runs, 3), runs)
            with document.at("healthy"):
                studies[_check_study(campaign, soak)] = soak
    if not studies:
        raise document.error((), "nothing would run. Give 'faults', or a 'healthy' time.")
    campaign = replace(campaign, studies=tuple(studies.values()))
    demands = _demands(document, asked, campaign)
    controls = _controls(campaign, conditions) if demands.of_catching else ()
    return replace(campaign, studies=(*campaign.studies, *controls), demands=demands)


def _terms(expect: Expect) -> dict[str, str]:
    """Keys that are newer than format 1 are left out at their defaults, so old folders match."""
    usual = {key: Expect().shown()[key] for key in ("resets", "control")}
    return {key: value for key, value in expect.shown(15).items() if value != usual.get(key)}


def _check_size(document: Document, file: _File) -> None:
    sweeps = [file.machine, *(file.settings or {}).values()]
    conditions = math.prod(len(sweep) for sweep in sweeps if isinstance(sweep, list))
    severities = (entry.get("severity") for entry in file.faults or ())
    faults = sum(len(sweep) if isinstance(sweep, list) else 1 for sweep in severities)
    if (count := conditions * max(faults, 1)) > MAX_COMBINATIONS:
        cause = f"the lists make {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}."
        raise document.error((), f"{cause} Write a range, such as '50..100 %', in place of a list.")


def _controls(campaign: Campaign, conditions: list[SweepPoint]) -> Iterator[Soak]:
    """Yield a healthy run as long as those with a fault, where there is none. A timer fails it."""
    soaks = [study for study in campaign.studies if isinstance(study, Soak)]
    subjects = [study.subject for study in campaign.studies if not isinstance(study, Soak)]
    seconds = round(max(map(campaign.scored_seconds, subjects)), 3)
    if not any(soak.seconds >= seconds for soak in soaks):
        yield from (Soak(condition, seconds, 1) for condition in conditions)


def _conditions(document: Document, file: _File) -> Iterator[SweepPoint]:
    for name in _each(file.machine):
        with document.at("machine"):
            machine = load_machine(name, document.path.parent)
        known, points = {setting.name: setting for setting in machine.settings}, {}
        for key, values in (file.settings or {}).items():
            with document.at("settings", key):
                if key not in known:
                    raise InputError(f"{name} has no setting '{key}'. {suggest(key, known)}")
                points[key] = [usual_spelling(value, known[key]) for value in _each(values)]
        spelt = name.lower() if name.lower() in builtin_machines() else name
        for point in product(*points.values()):
            yield SweepPoint(spelt, machine, dict(zip(points, point, strict=True)))


def _studies(entry: dict[Any, Any], condition: SweepPoint, at: Locate) -> Iterator[Study]:
    machine, own = condition.machine, ("severity", "search", "runs")
    if "inject" not in entry:
        raise InputError("'inject' is missing.")
    with at("inject"):
        kind, _ = read_label(str(entry["inject"]), machine)
    known = ["inject", "ramp", *own, *(option.name for option in kind.options)]
    check_keys(entry, known, f"{kind.name} takes no", at)
    keys = {key: value for key, value in entry.items() if key not in own}
    # A run's seed and its pair in another campaign follow from these words.
    keys["inject"] = keys["inject"].lower().replace(" ", "")
    for option in (RAMP, *kind.options):
        if option.name in keys:
            with at(option.name):
                keys[option.name] = usual_spelling(keys[option.name], option)

    def subject(severity: object) -> Subject:
        given = {"at": 0, **keys} | ({} if severity is None else {"severity": severity})
        fault = read_entry(given, machine, math.inf, "", at).inject
        assert fault
        return Subject(
            condition, keys, fault.ramp.high, kind.severity.unit if kind.severity else ""
        )

    if "search" in entry:
        with at("search"):
            if kind.severity is None or "severity" in entry or "runs" in entry:
                raise InputError("a search needs a fault with a severity, and picks its own runs.")
            sides = list(search_levels(entry["search"], kind.severity))
        yield from (Search(subject(levels[0]), levels, negative) for levels, negative in sides)
        return
    with at("runs"):
        if not 1 <= (runs := int(parse(entry.get("runs", DEFAULT_RUNS), COUNT))) <= MAX_RUNS:
            raise InputError(f"runs: give from 1 to {MAX_RUNS}, not {runs}.")
    for severity in _each(entry.get("severity")):
        checked = subject(severity)
        spelt = kind.severity and severity is not None and usual_spelling(severity, kind.severity)
        yield Sample(checked, spelt or None, runs)


def _check_study(campaign: Campaign, study: Study) -> str:
    """Raise InputError if the study's runs cannot be played. Return what tells it from others."""
    if isinstance(study, Soak):
        trials = [campaign.healthy_trial(study, "", 0)]
    elif isinstance(study, Sample):
        trials = [campaign.fault_trial(study.subject, study.severity, "", 0)]
    else:
        ends = (study.levels[0], study.levels[-1])
        trials = [campaign.fault_trial(study.subject, level, "search", 0) for level in ends]
    for trial in trials:
        if trial.scenario.duration > MAX_DURATION:
            raise InputError(f"a run would last over the limit of {MAX_DURATION / 86400:g} days.")
        check_passable(trial.scenario)
    if isinstance(study, Search):
        return f"{study.subject.condition.name} {study.subject.fault} {study.negative}"
    return trials[0].key


def _demands(document: Document, asked: _Expect, campaign: Campaign) -> Demands:
    """Refuse a demand that nothing would test, or that no board could meet with these runs."""
    studies = campaign.studies
    with document.at("expect", "recall"):
        runs = [study.runs for study in studies if isinstance(study, Sample)]
        if asked.recall and not runs:
            raise InputError("'recall' needs a fault with a 'severity' and 'runs'.")
        if asked.recall and binomial_lower(min(runs), min(runs)) < asked.recall:
            needed = math.ceil(math.log(0.05) / math.log(asked.recall))
            raise InputError(f"it takes {needed} runs to prove that recall, not {min(runs)}.")
    with document.at("expect", "false_alarms_per_hour"):
        # No verdict covers the start and the end of a run.
        unseen = min(asked.max_window + asked.max_period, _SOAK_SECONDS - 1)
        shown = sum((s.seconds - unseen) * s.runs for s in studies if isinstance(s, Soak))
        rate = asked.false_alarms_per_hour
        if rate and shown < (seconds := 3600 * poisson_upper(0) / rate):
            minutes = math.ceil(seconds / (_SOAK_SECONDS - unseen))
            raise InputError(f"it takes {minutes} min of 'healthy' in all to prove that rate.")
    limits = {}
    searches = [study for study in studies if isinstance(study, Search)]
    units = {search.subject.kind: search.subject.unit for search in searches}
    for kind, size in (asked.detection_limit or {}).items():
        with document.at("expect", "detection_limit", kind):
            if kind not in units:
                raise InputError(f"no entry has a 'search' for '{kind}'. {suggest(kind, units)}")
            limits[kind] = abs(parse(size, units[kind]))
            for least in (search.levels[0] for search in searches if search.subject.kind == kind):
                if abs(parse(least, units[kind])) > limits[kind] * (1 + 1e-9):
                    raise InputError(f"the search begins at {least}, so it cannot prove {size}.")
    return Demands(asked.recall, limits, asked.false_alarms_per_hour)
