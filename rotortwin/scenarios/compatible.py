"""The built-in scenarios that a served machine can play."""

from rotortwin.files.document import Document
from rotortwin.scenarios.machines import builtin_machines
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.scenario_file import builtin_scenarios, read_scenario
from rotortwin.scenarios.validation import check_passable
from rotortwin.twin.machine import Machine


def compatible_scenarios(machine: Machine, link_faults: bool = True) -> tuple[str, ...]:
    """Return the names of those written for a machine of this kind, with or without a drive."""
    files = {name: Document(path).data for name, path in builtin_machines().items()}
    sorts = {name: (keys["kind"], "drive" in keys) for name, keys in files.items()}
    own = machine.kind, machine.has_drive()
    scenarios = {name: Document(path).data for name, path in builtin_scenarios().items()}
    return tuple(
        name
        for name, keys in scenarios.items()
        if sorts.get(keys.get("machine", "")) == own and (link_faults or "link" not in keys)
    )


def on_machine(name: str, machine: Machine) -> Scenario:
    """Return a built-in scenario for this very machine, which clients have mapped their tags to."""
    document = Document(builtin_scenarios()[name])
    document.data["machine"] = machine
    document.name = name  # its errors go to clients, who need not learn our paths
    scenario = read_scenario(document)
    check_passable(scenario)
    return scenario
