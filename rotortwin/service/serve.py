"""Puts a served twin together: its runs, its services and its log."""

import threading
from collections.abc import Callable
from pathlib import Path

from rotortwin.boards.attach import plan_board
from rotortwin.errors import InputError, suggest
from rotortwin.files.user_code import is_python
from rotortwin.hil.feed import fed_process
from rotortwin.hil.observe import Snapshot, Update
from rotortwin.scenarios.compatible import compatible_scenarios, on_machine
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.site import PLANT, site_named
from rotortwin.scenarios.validation import check_passable, dry_run
from rotortwin.service.launch import Services, services
from rotortwin.service.loop import ServeConfig, ServeLoop
from rotortwin.service.messages import ServiceOptions
from rotortwin.store.run_folder import check_free

DEFAULT_MACHINE = "induction-1.1kw"


def plan_serving(
    scenario: str | None = None,
    machine: str | None = None,
    board: str | None = None,
    baud: int | None = None,
    seed: int | None = None,
    loop: bool = False,
    out: Path | None = None,
    site: str | None = None,
) -> ServeConfig:
    """Read and check all the input, before any port is opened."""
    if loop and not scenario:
        raise InputError("--loop needs a scenario to play again.")
    if out and not board:
        raise InputError("--out keeps a board's results, so it needs --board.")
    if out:
        check_free(out)
    first = _load(scenario, machine) if scenario else None
    if first and site:
        first = first.at_site(site)
    if first:
        check_passable(first) if board else dry_run(first)
    served = first.machine if first else load_machine(machine or DEFAULT_MACHINE)
    served.check(served.default_settings(), [])
    plan, around = plan_board(board, baud) if board else None, site_named(site or PLANT.name)
    return ServeConfig(served, first, plan, seed, loop, out, first.site if first else around)


def _load(scenario: str, machine: str | None) -> Scenario:
    if is_python(scenario):
        raise InputError("serve takes no Python scenario: no call could be checked against one.")
    if machine is None:
        return load_scenario(scenario)
    served = load_machine(machine)
    if scenario not in (fitting := compatible_scenarios(served)):
        raise InputError(
            f"with --machine, the scenario must be a built-in one for that kind of machine, and "
            f"'{scenario}' is not. {suggest(scenario, fitting)}"
        )
    return on_machine(scenario, served)


def serve(
    config: ServeConfig,
    options: ServiceOptions,
    stop: threading.Event,
    on_listening: Callable[[Services], None] = lambda _: None,
) -> None:
    """Serve until `stop` is set."""
    loop, machine = ServeLoop(config, stop), config.machine
    with (
        services(options, machine, compatible_scenarios(machine), loop.submit) as served,
        fed_process("rotortwin.service.console_log") as (console, _),
    ):

        def write_down(update: Update) -> None:
            if not isinstance(update, Snapshot):
                console(update)

        on_listening(served)
        loop.run([write_down, served], served)
