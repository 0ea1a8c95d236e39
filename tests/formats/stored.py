"""Where the stored files are, and all that the product understands of one of release 0.1.0."""

import shutil
from dataclasses import replace
from pathlib import Path

from pytest import approx

from rotortwin.boards.attach import plan_board
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.plan import Sample, Soak
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.ranges import read_range
from rotortwin.scenarios.scenario_file import load_scenario

STORED = Path(__file__).parent / "1"
OF_0_2_0 = STORED.with_name("0.2.0")
YAML_FILES = sorted(path.name for path in STORED.glob("*.yaml"))


def holds(part, **expected):
    assert {key: getattr(part, key) for key in expected} == approx(expected)


def leaves(value, keys=()):
    if not (value and isinstance(value, dict | list)):
        return {keys: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*keys, key)).items()}


def copy_with(folder, name, content):
    """Return the path of a changed file, beside the files that it names."""
    for path in [*STORED.glob("*.yaml"), *STORED.glob("*.csv")]:
        shutil.copy(path, folder)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def text_of(name):
    return (STORED / name).read_text("utf-8")


def meaning(path):
    """Return what is equal for two files that mean the same, wherever they lie."""
    if path.stem.endswith("board"):
        plan = plan_board(str(path))
        return repr(replace(plan.board, name="")), str(plan.reset)
    if path.stem == "campaign":
        campaign = read_campaign(path)
        studies = [_study(study) for study in campaign.studies]
        return studies, campaign.expect, campaign.demands, campaign.commission, campaign.seed
    if path.stem in ("scenario", "recorded"):
        scenario = load_scenario(path)
        entries = [replace(entry, where="") for entry in (*scenario.entries, *scenario.link)]
        truth = [script.stretches for script in scenario.scripts]
        terms = scenario.expect, scenario.timing, scenario.seed, scenario.standstill
        return scenario.machine.facts(), scenario.duration, entries, truth, terms
    machine = load_machine(path)
    return machine.design if machine.kind == "amb" else vars(machine)


def _study(study):
    condition = study.condition if isinstance(study, Soak) else study.subject.condition
    machine = condition.machine
    loads = read_range(condition.settings["load"], next(iter(machine.settings)))
    if isinstance(study, Soak):
        return loads.low, loads.high, "healthy", study.seconds, study.runs
    kind = next(kind for kind in machine.faults if kind.name == study.subject.kind)
    sizes = [study.severity] * 2 if isinstance(study, Sample) else study.levels
    least, most = (read_range(sizes[end], kind.severity).low for end in (0, -1))
    runs = study.runs if isinstance(study, Sample) else "search"
    return loads.low, loads.high, kind.name, least, most, study.subject.ramp, runs
