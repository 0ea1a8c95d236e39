"""Reads and checks all that `serve` is given, before any port is opened."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rotortwin.boards.attach import plan_board
from rotortwin.errors import InputError, suggest
from rotortwin.files.user_code import is_python
from rotortwin.hil.link.board import Board
from rotortwin.hil.run import check_link_faults
from rotortwin.recordings.machine import RecordedMachine
from rotortwin.scenarios.compatible import compatible_scenarios, on_machine
from rotortwin.scenarios.dry_run import dry_run
from rotortwin.scenarios.machines import load_machine, machine_name
from rotortwin.scenarios.scenario import MAX_SEED, Scenario
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.site import PLANT, site_named
from rotortwin.scenarios.validation import check_passable
from rotortwin.service.loop import ServeConfig
from rotortwin.service.names import TWIN, by_machine, check_names, is_plant, split_file
from rotortwin.store.run_folder import check_free
from rotortwin.twin.machine import check_pace

DEFAULT_MACHINE = "induction-1.1kw"
_LOOP_NEEDS = "--loop needs a scenario to play again."
_OUT_NEEDS = "--out keeps a board's results, so it needs --board."


@dataclass(frozen=True)
class Arguments:
    """As on the command line. Each text of the first four may begin with `NAME=`."""

    machines: Sequence[str] = ()
    scenarios: Sequence[str] = ()
    boards: Sequence[str] = ()
    seeds: Sequence[str] = ()
    baud: int | None = None
    loop: bool = False
    out: Path | None = None
    site: str | None = None


def plan_plant(given: Arguments) -> dict[str, ServeConfig]:
    """Return what each machine is to do, by its name."""
    files = _machines(given)
    scenarios = _of_each("--scenario", given.scenarios, list(files))
    boards = _of_each("--board", given.boards, list(files))
    seeds = by_machine("--seed", given.seeds, files)
    if given.loop and not scenarios:
        raise InputError(_LOOP_NEEDS)
    if given.out and not boards:
        raise InputError(_OUT_NEEDS)
    plant = {}
    for place, (name, file) in enumerate(files.items()):
        scenario, board = scenarios.get(name), boards.get(name)
        out = given.out / name if given.out and is_plant(files) else given.out
        seed, loop = _seed(seeds, name, place), given.loop and bool(scenario)
        try:
            kept = out if board else None
            plant[name] = plan_serving(
                scenario, file, board, given.baud, seed, loop, kept, given.site, len(files) > 1
            )
        except InputError as error:
            raise InputError(f"{name}: {error}") if is_plant(files) else error from None
    _check_ports(plant)
    _check_secrets(plant, counts_up=None in seeds)
    return plant


def plan_serving(
    scenario: str | None = None,
    machine: str | None = None,
    board: str | None = None,
    baud: int | None = None,
    seed: int | None = None,
    loop: bool = False,
    out: Path | None = None,
    site: str | None = None,
    in_a_plant: bool = False,
) -> ServeConfig:
    """Return what one machine is to do."""
    if out:
        check_free(out)
    first = _load(scenario, machine) if scenario else None
    # A recording has its own site. Only for one that is served alone is the option a mistake.
    if first and site and not (in_a_plant and isinstance(first.machine, RecordedMachine)):
        first = first.at_site(site)
    if first:
        check_passable(first) if board else dry_run(first)
    served = first.machine if first else load_machine(machine or DEFAULT_MACHINE)
    served.check(served.default_settings(), [])
    check_pace(served)
    plan, around = plan_board(board, baud) if board else None, site_named(site or PLANT.name)
    if first and plan:
        check_link_faults(first, plan.board)
    name = first.machine_name if first and not machine else machine_name(machine or DEFAULT_MACHINE)
    return ServeConfig(served, first, plan, seed, loop, out, first.site if first else around, name)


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


def _machines(given: Arguments) -> dict[str, str | None]:
    """Return each machine's file. None leaves it to the machine's scenario, or to the default."""
    machines = [split_file(text) for text in given.machines]
    named = [name for name, _ in machines if name is not None]
    played = [name for name, _ in map(split_file, given.scenarios) if name is not None]
    only_played = [name for name in dict.fromkeys(played) if name not in named]
    check_names([*named, *only_played])
    for name, file in machines:
        if name is None and len(machines) + len(only_played) > 1:
            raise InputError(f"--machine {file}: of several machines, each needs NAME=FILE.")
        if name and not file:
            raise InputError(f"--machine {name}=: give a file or a built-in name after the '='.")
    files: dict[str, str | None] = {name or TWIN: file for name, file in machines}
    return (files | dict.fromkeys(only_played)) or {TWIN: None}


def _of_each(option: str, texts: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    values = by_machine(option, texts, names)
    if None in values and (len(names) > 1 or len(values) > 1):
        text = values[None]
        raise InputError(f"'{text}' is for which machine? Write {option} {names[0]}={text}.")
    return {name or names[0]: value for name, value in values.items()}


def _seed(seeds: Mapping[str | None, str], name: str, place: int) -> int | None:
    """A seed that names no machine counts up over them."""
    numbers = {whose: _whole_seed(text) for whose, text in seeds.items()}
    counted = (numbers[None] + place) % (MAX_SEED + 1) if None in numbers else None
    return numbers.get(name, counted)


def _whole_seed(text: str) -> int:
    try:
        if 0 <= (seed := int(text)) <= MAX_SEED:
            return seed
    except ValueError:
        pass
    raise InputError(f"--seed must be a whole number from 0 to {MAX_SEED}, not '{text}'.")


def _check_ports(plant: Mapping[str, ServeConfig]) -> None:
    owners: dict[str, str] = {}
    for name, config in plant.items():
        if not config.board or config.board.command or config.is_sealed:
            continue
        if (owner := owners.setdefault(_port_of(config.board.board), name)) != name:
            raise InputError(
                f"{owner} and {name} both have their board at {config.board.board.url}. "
                "A port serves one machine."
            )


def _port_of(board: Board) -> str:
    """Return the same for each of a port's names, such as a link under /dev/serial."""
    if "://" in board.url:
        return board.url.partition("?")[0].rstrip("/").lower()
    device = board.url.removeprefix("\\\\.\\")
    return device.upper() if device.upper().startswith("COM") else os.path.realpath(device)


def _check_secrets(plant: Mapping[str, ServeConfig], counts_up: bool) -> None:
    """A detector can read the seed of each machine that is not sealed."""
    for name in (name for name, config in plant.items() if config.is_sealed and len(plant) > 1):
        if counts_up:
            raise InputError(
                f"a --seed with no name counts up over the machines, so a neighbour's seed would "
                f"tell {name}'s detector its own. Write --seed NAME=SEED for each, or leave it out."
            )
        for other, config in plant.items():
            if not config.is_sealed and set(_seeds_of(config)) & set(_seeds_of(plant[name])):
                raise InputError(
                    f"{other} has the seed of {name}, and would show it to {name}'s detector. "
                    f"Give it another with --seed {other}=SEED."
                )


def _seeds_of(config: ServeConfig) -> Iterable[int]:
    seed = config.scenario.seed if config.scenario and config.seed is None else config.seed
    return () if seed is None else (seed,)
