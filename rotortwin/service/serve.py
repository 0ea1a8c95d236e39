"""Puts the served machines together: their runs, their services and their log."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from rotortwin.hil.observe import MachineInfo
from rotortwin.scenarios.compatible import compatible_scenarios
from rotortwin.service.launch import Services, services
from rotortwin.service.log import console
from rotortwin.service.loop import ServeConfig, ServeLoop
from rotortwin.service.messages import Command, MachineSetup, ServiceOptions, Told
from rotortwin.service.plant import Plant
from rotortwin.service.scratch import scratch_folder
from rotortwin.system.memory import share_one_heap


class _Alone:
    """One machine has this process to itself, and a first run that cannot begin ends it."""

    def __init__(self, configs: Mapping[str, ServeConfig], stop: threading.Event) -> None:
        ((self._name, config),) = configs.items()
        self._loop = ServeLoop(config, stop)

    def submit(self, _: str, command: Command) -> None:
        self._loop.submit(command)

    def run(self, tell: Callable[[str, Told], None]) -> None:
        own = partial(tell, self._name)
        self._loop.run([own], own)


def serve(
    configs: Mapping[str, ServeConfig],
    options: ServiceOptions,
    stop: threading.Event,
    on_listening: Callable[[Services], None] = lambda _: None,
) -> None:
    """Serve until `stop` is set."""
    share_one_heap()
    machines: Plant | _Alone | None = None

    def submit(name: str, command: Command) -> None:
        if machines:
            machines.submit(name, command)

    setups = [
        MachineSetup(
            name,
            MachineInfo.of(c.machine),
            compatible_scenarios(c.machine, link_faults=not c.is_sealed),
            c.is_sealed,
            has_panel=bool(options.secret) and c.can_be_changed,
        )
        for name, c in configs.items()
    ]
    with (
        scratch_folder() as scratch,
        services(options, setups, submit) as served,
        console(list(configs)) as write_down,
    ):

        def tell(name: str, message: Told) -> None:
            write_down(name, message)
            served.tell(name, message)

        placed = {
            name: replace(_at(c, served.board_urls.get(name)), scratch=scratch and scratch / name)
            for name, c in configs.items()
        }
        machines = (Plant if len(configs) > 1 else _Alone)(placed, stop)
        on_listening(served)
        machines.run(tell)


def _at(config: ServeConfig, gateway: str | None) -> ServeConfig:
    return replace(config, board=config.board.at(gateway)) if config.board and gateway else config
