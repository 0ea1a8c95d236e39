"""Reads a campaign file."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from rotortwin.campaign.curve.section import CurveSection, demanding, read_curve
from rotortwin.campaign.demands import CampaignExpect, read_demands
from rotortwin.campaign.disturbances import bands_to_try, disturbances_of
from rotortwin.campaign.levels import search_levels
from rotortwin.campaign.plan import (
    Campaign,
    Demands,
    Immunity,
    Sample,
    Search,
    Soak,
    Study,
    Subject,
    SweepPoint,
    Trial,
    TripCurve,
)
from rotortwin.campaign.recordings import read_recordings
from rotortwin.errors import InputError, suggest
from rotortwin.files.document import Document, Locate, Section, check_keys
from rotortwin.files.units import COUNT, Count, Seconds, parse
from rotortwin.scenarios.entries import RAMP, TRIP_TIMES, read_entry, read_label
from rotortwin.scenarios.machines import builtin_machines, load_machine, machine_sources
from rotortwin.scenarios.ranges import read_range, usual_spelling
from rotortwin.scenarios.scenario import MAX_SEED
from rotortwin.scenarios.site import LAB, PLANT, read_site
from rotortwin.scenarios.site_fit import check_pins
from rotortwin.scenarios.validation import check_passable
from rotortwin.scoring.expect import Expect
from rotortwin.twin.machine import MAX_DURATION, Machine

DEFAULT_RUNS = 30
MAX_RUNS = 1_000_000
MAX_COMBINATIONS = 2000


_Lengths = Annotated[
    list[Annotated[Seconds, Field(gt=0)]],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    Field(min_length=1),
]


class _File(Section):
    description: str = ""
    machine: str | Annotated[list[str], Field(min_length=1)] | None = None
    seed: Annotated[Count, Field(ge=0, le=MAX_SEED)] | None = None
    settings: dict[str, Any] | None = None
    steps: dict[str, Any] | None = None
    site: Any = PLANT.name
    commission: Annotated[Seconds, Field(ge=0, le=3600)] = 0.0
    faults: list[dict[Any, Any]] | None = None
    healthy: Annotated[Seconds, Field(ge=0)] = 0.0
    run_length: _Lengths | None = None
    immunity: str | Annotated[list[str], Field(min_length=1)] | None = None
    recordings: str | Annotated[list[str], Field(min_length=1)] | None = None
    trip_curve: CurveSection | None = None
    search_runs: Annotated[Count, Field(ge=2, le=100)] = Campaign.search_runs
    expect: CampaignExpect | None = None


def _each(value: Any) -> list[Any]:
    """A list is a sweep, and anything else is a sweep of one."""
    if value == []:
        raise InputError("a list needs at least one value.")
    return value if isinstance(value, list) else [value]


def read_campaign(path: Path) -> Campaign:
    document = Document(path)
    if "timeline" in document.data:
        raise document.error(["timeline"], "this is a scenario. A campaign lists 'faults' instead.")
    file = document.read(_File)
    asked = file.expect or CampaignExpect()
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
    sites = (condition.site.written(condition.machine) for condition in conditions)
    site = "; ".join(dict.fromkeys(map(_flow, sites))) or LAB.name
    campaign = Campaign(
        path.stem,
        (),
        expect,
        Demands(),
        file.commission,
        file.seed,
        digest.hexdigest(),
        site,
        file.search_runs,
        description=file.description,
    )
    lengths = list(dict.fromkeys(file.run_length or [campaign.usual_soak]))
    if min(lengths) <= campaign.unjudged:
        cause = f"the first {campaign.unjudged:g} s of a run may have no verdict. Give more."
        raise document.error(["run_length"], cause)
    if file.healthy > MAX_RUNS * min(lengths):
        raise document.error(["healthy"], f"that takes more than {MAX_RUNS:,} runs.")
    if file.immunity and not file.commission:
        cause = "'immunity' needs a 'commission', after which each disturbance changes."
        raise document.error(["immunity"], f"{cause} A board that learns nothing may ignore it.")

    studies: dict[str, Study] = {}
    for condition in conditions:
        for index, entry in enumerate(file.faults or ()):
            with document.at("faults", index):
                for study in _studies(entry, condition, partial(document.at, "faults", index)):
                    if studies.setdefault(_check_study(campaign, study), study) is not study:
                        raise InputError("this repeats an earlier entry.")
        for length in lengths if file.healthy else ():
            runs = math.ceil((share := file.healthy / len(lengths)) / length)
            soak = Soak(condition, round(share / runs, 3), runs, bool(file.immunity))
            with document.at("healthy"):
                studies[_check_study(campaign, soak)] = soak
        with document.at("immunity"):
            for search in _immunity(file.immunity, condition) if file.immunity else ():
                studies[_check_study(campaign, search)] = search
    if file.recordings:
        with document.at("recordings"):
            studies["recordings"] = read_recordings(_each(file.recordings), path.parent, expect)
    for curve in _curves(document, file, machines, asked.protects):
        studies[f"trip curve of {curve.machine_name}"] = curve
    if not studies:
        wanted = "'faults', a 'healthy' time, 'immunity', 'recordings' or a 'trip_curve'"
        raise document.error((), f"nothing would run. Give {wanted}.")
    at_site = (each for each in studies.values() if isinstance(each, Sample | Search | Soak))
    sites_played = (t.scenario.own_site for each in at_site for t in _end_trials(campaign, each))
    cautions = tuple(dict.fromkeys(caution for each in sites_played for caution in each.cautions))
    campaign = replace(campaign, studies=tuple(studies.values()), cautions=cautions)
    demands = read_demands(document, asked, campaign)
    controls = _controls(campaign, conditions) if demands.of_catching else ()
    return replace(campaign, studies=(*campaign.studies, *controls), demands=demands)


def _curves(
    document: Document, file: _File, machines: dict[str, Machine], protects: object
) -> Iterator[TripCurve]:
    if file.trip_curve is None:
        if protects is not None:
            raise document.error(["expect", "protects"], "'protects' needs a 'trip_curve'.")
        return
    is_alone = not (file.faults or file.healthy or file.immunity)
    for key in ("settings", "steps", "site", "commission") if is_alone else ():
        if key in file.model_fields_set:
            cause = f"a trip curve is measured on the test set, where '{key}' has no effect."
            raise document.error([key], f"{cause} Remove it.")
    for name, machine in machines.items():
        with document.at("trip_curve"):
            curve = read_curve(file.trip_curve, name, machine, partial(document.at, "trip_curve"))
        with document.at("expect", "protects"):
            demanded = curve if protects is None else demanding(curve, protects)
        yield demanded


def _flow(site: str | dict[str, str]) -> str:
    return site if isinstance(site, str) else f"{{{', '.join(map(': '.join, site.items()))}}}"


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
    subjects = [study.subject for study in campaign.studies if isinstance(study, Sample | Search)]
    seconds = round(max(map(campaign.scored_seconds, subjects), default=0), 3)
    if subjects and not any(soak.seconds >= seconds for soak in soaks):
        yield from (Soak(condition, seconds, 1) for condition in conditions)


def _conditions(document: Document, file: _File) -> Iterator[SweepPoint]:
    if file.machine is None:
        simulated = {"settings", "steps", "site", "commission", "faults", "healthy", "immunity"}
        simulated.add("trip_curve")
        if key := min(simulated & file.model_fields_set, default=None):
            raise document.error([key], f"'machine' is missing, and '{key}' needs it.")
        return
    for name in _each(file.machine):
        with document.at("machine"):
            machine = load_machine(name, document.path.parent)
        with document.at("site"):
            site = read_site(file.site, machine, partial(document.at, "site"))
        points = _spelt(file.settings or {}, name, machine, partial(document.at, "settings"))
        steps = _spelt(file.steps or {}, name, machine, partial(document.at, "steps"))
        for key in (key for key, values in steps.items() if len(values) > 1):
            raise document.error(["steps", key], "a step takes a value or a range, not a list.")
        spelt = name.lower() if name.lower() in builtin_machines() else name
        for point in product(*points.values()):
            settings = dict(zip(points, point, strict=True))
            yield SweepPoint(spelt, machine, settings, site, {k: v for k, (v,) in steps.items()})


def _spelt(given: dict[str, Any], name: str, machine: Machine, at: Locate) -> dict[str, list[str]]:
    known, spelt = machine.all_settings(), {}
    for key, values in given.items():
        with at(key):
            if key not in known:
                raise InputError(f"{name} has no setting '{key}'. {suggest(key, known)}")
            spelt[key] = [usual_spelling(value, known[key]) for value in _each(values)]
    return spelt


def _studies(entry: dict[Any, Any], condition: SweepPoint, at: Locate) -> Iterator[Sample | Search]:
    machine, own = condition.machine, ("severity", "search", "runs")
    if "inject" not in entry:
        raise InputError("'inject' is missing.")
    with at("inject"):
        kind, _ = read_label(str(entry["inject"]), machine)
    options = RAMP, *TRIP_TIMES, *kind.options
    check_keys(entry, ["inject", *own, *(o.name for o in options)], f"{kind.name} takes no", at)
    if "trip_after" in entry and "trip_within" not in entry:
        raise InputError("a campaign counts the faults that are caught, so give 'trip_within' too.")
    keys = {key: value for key, value in entry.items() if key not in own}
    # A run's seed and its pair in another campaign follow from these words.
    keys["inject"] = keys["inject"].lower().replace(" ", "")
    for option in options:
        if option.name in keys:
            with at(option.name):
                keys[option.name] = usual_spelling(keys[option.name], option)

    def subject(severity: object) -> Subject:
        given = {"at": 0, **keys} | ({} if severity is None else {"severity": severity})
        read = read_entry(given, machine, math.inf, "", at)
        assert read.inject
        unit, within = kind.severity.unit if kind.severity else "", read.trip and read.trip.within
        return Subject(condition, keys, read.inject.ramp.high, unit, within or None)

    if "search" in entry:
        with at("search"):
            if kind.severity is None or "severity" in entry or "runs" in entry:
                raise InputError("a search needs a fault with a severity, and picks its own runs.")
            severity_here = condition.site.around(machine).severity_here(kind, machine)
            sides = list(search_levels(entry["search"], severity_here or kind.severity))
        yield from (Search(subject(levels[0]), levels, negative) for levels, negative in sides)
        return
    with at("runs"):
        if not 1 <= (runs := int(parse(entry.get("runs", DEFAULT_RUNS), COUNT))) <= MAX_RUNS:
            raise InputError(f"runs: give from 1 to {MAX_RUNS}, not {runs}.")
    for severity in _each(entry.get("severity")):
        checked = subject(severity)
        spelt = kind.severity and severity is not None and usual_spelling(severity, kind.severity)
        yield Sample(checked, spelt or None, runs)


def _immunity(wanted: str | list[str], condition: SweepPoint) -> Iterator[Immunity]:
    machine = condition.machine
    known = disturbances_of(machine, {**condition.settings, **condition.steps})
    hardest = {
        name: read_range(value, machine.setting(name)).high
        for name, value in condition.settings.items()
    }
    names = [name.lower() for name in _each(wanted)]
    for name in known if names == ["all"] else names:
        if name not in known:
            raise InputError(
                f"'{name}' is no disturbance that is free to move on {condition.name}. "
                + suggest(name, known)
            )
        if not (bands := tuple(bands_to_try(name, machine, hardest))):
            raise InputError(f"the machine cannot carry its load with any change of {name}.")
        yield Immunity(condition, name, bands)


def _end_trials(campaign: Campaign, study: Sample | Search | Soak | Immunity) -> list[Trial]:
    """Return the most awkward of a study's runs."""
    if isinstance(study, Soak):
        return [campaign.healthy_trial(study, "", 0)]
    if isinstance(study, Immunity):
        return [campaign.immunity_trial(study, 0, "search", run, 0) for run in range(2)]
    if isinstance(study, Sample):
        return [campaign.fault_trial(study.subject, study.severity, "", 0)]
    ends = (study.levels[0], study.levels[-1])
    return [campaign.fault_trial(study.subject, level, "search", 0) for level in ends]


def _check_study(campaign: Campaign, study: Sample | Search | Soak | Immunity) -> str:
    """Raise InputError if the study's runs cannot be played. Return what tells it from others."""
    trials = _end_trials(campaign, study)
    for trial in trials:
        if trial.scenario.duration > MAX_DURATION:
            raise InputError(f"a run would last over the limit of {MAX_DURATION / 86400:g} days.")
        check_pins(trial.scenario.machine, trial.scenario.entries)
        check_passable(trial.scenario)
    if isinstance(study, Search):
        return f"{study.subject.condition.name} {study.subject.fault} {study.negative}"
    return trials[0].key
