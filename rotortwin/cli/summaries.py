"""What `check` says of each kind of file."""

from collections.abc import Iterator
from pathlib import Path

from rotortwin.boards.attach import declared_detector, plan_board
from rotortwin.boards.python import SPEC
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.studies import runs_expected
from rotortwin.files.document import Document
from rotortwin.files.units import CELSIUS, show
from rotortwin.files.user_code import is_python, load_object, split_reference
from rotortwin.files.user_files import find_file
from rotortwin.models.catalogue import load_model, make_detector, shipped_models
from rotortwin.models.files import SUFFIX
from rotortwin.models.fits import check_fits, fits_of
from rotortwin.models.model import ModelSpec
from rotortwin.recordings.formats import is_named_as_signals
from rotortwin.recordings.layout import Layout
from rotortwin.recordings.machine import RecordedMachine
from rotortwin.recordings.reader import open_recording
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.link_faults import draw_link_faults
from rotortwin.scenarios.machines import builtin_machines, load_machine, read_machine
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.scenario_file import builtin_scenarios, read_scenario
from rotortwin.scenarios.scripts import load_scenarios
from rotortwin.scenarios.site import Site
from rotortwin.scenarios.suites import SUITES
from rotortwin.scenarios.timers import control_of
from rotortwin.scenarios.validation import check_passable
from rotortwin.twin.machine import LEAST_PACE, Machine


def summarise(name: str) -> Iterator[str]:
    """Yield lines on a file or a built-in name. Raises InputError if it is not valid."""
    if is_python(name) or name.lower() in SUITES:
        if "::" in name and callable(found := load_object(*split_reference(name, Path()))):
            yield from _python_object(name, found)
            return
        for scenario in load_scenarios(name):
            yield f"{scenario.name}: {scenario.description}"
            yield from _scenario(scenario)
        return
    builtin = builtin_scenarios() | builtin_machines() | shipped_models()
    path = find_file(name, builtin, "name")
    if path.suffix.lower() == SUFFIX:
        make_detector(model := load_model(path))
        yield from _detector(model.spec)
        return
    if is_named_as_signals(path):
        yield from open_recording(path, Layout()).facts
        return
    document = Document(path)
    if is_machine_file(document):
        with document.at():
            yield from _machine(read_machine(document))
    elif {"faults", "healthy", "immunity", "recordings", "trip_curve"} & document.data.keys():
        campaign = read_campaign(path)
        runs = sum(runs_expected(campaign, study) for study in campaign.studies)
        yield f"a campaign of {runs} runs, if no search needs more"
        yield from dict.fromkeys(_site(c.site.around(c.machine)) for c in campaign.conditions)
        yield from campaign.cautions
    elif {"port", "baud", "plain", "detector", "trips"} & document.data.keys():
        yield from plan_board(str(path)).facts()
        if spec := declared_detector(str(path)):
            yield from _detector(spec)
    else:
        yield from _scenario(read_scenario(document))


def is_machine_file(document: Document) -> bool:
    return bool({"kind", "nameplate"} & document.data.keys())


def _python_object(reference: str, found: object) -> Iterator[str]:
    if spec := getattr(found, SPEC, None):
        plan_board(f"python:{reference}")
        return _detector(spec)
    return _machine(load_machine(reference))


def _machine(machine: Machine) -> Iterator[str]:
    check_fits(machine, machine.default_settings())
    for name, (value, unit) in machine.facts().items():
        yield f"{name}: {value if isinstance(value, str) else show(value, unit)}"
    if others := len(fits_of(machine)) - 1:
        yield f"other_fits: {others}, which only `rotortwin train` uses, beside the fit above"
    if (pace := machine.pace()) is not None:
        advice = "" if pace >= LEAST_PACE else ", so it needs --clock lockstep"
        yield f"it runs at {pace:.2g} times real time on this computer{advice}"


def _scenario(scenario: Scenario) -> Iterator[str]:
    notes = check_passable(scenario)
    machine = scenario.machine
    channels = ", ".join(channel.name for channel in machine.channels_by_name().values())
    yield f"{scenario.duration - scenario.zero:g} s of {machine.kind}: {channels}"
    if isinstance(machine, RecordedMachine):
        yield from machine.reader.facts
    else:
        yield _site(scenario.stated_site)
    if (heat := scenario.heat) is not None:
        first = heat if isinstance(heat, str) else show(heat, CELSIUS)
        yield f"its temperatures follow the losses, from {first}"
    seed = scenario.seed or 0
    if not scenario.scripted:
        yield f"its truth with seed {seed}:" if scenario.entries else "its truth:"
    for span in () if scenario.scripted else truth_of_seed(scenario, seed).spans:
        severities = [
            show(fault.severity, "%" if fault.severity_unit is None else fault.severity_unit)
            for fault in span.faults
            if fault.severity is not None
        ]
        decoys = "+".join(fault.label for fault in span.faults if fault.decoy)
        decoy = decoys and (f"of which {decoys} is a decoy" if span.to_find else "decoy")
        trips = [f"trip: {fault.trip.shown()}" for fault in span.faults if fault.trip]
        state = span.unscored or ("off" if span.power == "off" else "")
        said = ", ".join(filter(None, [span.label, *severities, *trips, decoy, state]))
        yield f"{span.start - scenario.zero:9.3f} s  {said}"
    if scenario.link:
        yield f"its link faults with seed {seed}:"
    for fault in draw_link_faults(scenario.link, seed):
        yield f"{fault.start:9.3f} s  {fault.label} {fault.detail}".rstrip()
    yield "expect: " + ", ".join(f"{key} {value}" for key, value in scenario.expect.shown().items())
    if control_of(scenario):
        yield "A control run with no faults comes first, so a run takes twice as long."
    yield from notes


def _site(site: Site) -> str:
    bands = ", ".join(f"{name} {band}" for name, band in site.shown_bands().items())
    return f"site: {site.name}" + (bands and f", with {bands}")


def _detector(spec: ModelSpec) -> Iterator[str]:
    method = "a detector" if spec.method == "own" else spec.method
    yield f"{method} on {', '.join(each.name for each in spec.inputs)} at {spec.rate} Hz"
    yield f"a window of {spec.window / spec.rate:g} s, every {spec.period / spec.rate:g} s"
    yield f"labels: {', '.join(spec.labels)}"
