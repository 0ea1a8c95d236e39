"""In the service process: hands each machine's messages to its page, nodes and operator."""

import logging
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import reduce
from operator import attrgetter
from typing import TYPE_CHECKING

from rotortwin.hil.monitor_status import MonitorStatus
from rotortwin.hil.observe import Block
from rotortwin.opcua.detector.gateway import Gateway
from rotortwin.opcua.monitor import MonitorNodes
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.server import serving
from rotortwin.report.past_runs import Filed, PastRuns
from rotortwin.report.state import RunState
from rotortwin.service.http import WebApp, serving_http
from rotortwin.service.messages import (
    Command,
    Commission,
    Earlier,
    NextRun,
    Played,
    Setup,
    Steerable,
    Told,
)

if TYPE_CHECKING:
    from rotortwin.service.by_hand import ByHand
    from rotortwin.service.operator import RemoteOperator

_log = logging.getLogger(__name__)


class Hub:
    def __init__(
        self, plant: Plant, web: WebApp, operators: Mapping[str, "RemoteOperator"]
    ) -> None:
        self._plant = plant
        self._web = web
        self._operators = operators
        self._states = dict.fromkeys(plant.branches, RunState())
        self._troubled: set[str] = set()

    def take(self, name: str, message: Told) -> None:
        """What cannot be shown of one machine must not end the service for all."""
        try:
            self._take(name, message)
        except Exception:
            if name not in self._troubled:
                self._troubled.add(name)
                _log.exception("An update of %s cannot be served. Later ones are not logged.", name)

    def _take(self, name: str, message: Told) -> None:
        state = self._states[name]
        if isinstance(message, Block):
            self._web.take_samples(message, name)
            self._plant.take(name, message, state)
            return
        if isinstance(message, Earlier | Filed | PastRuns):  # no news for an OPC UA client
            updates = message.events if isinstance(message, Earlier) else (message,)
            self._states[name] = state = reduce(RunState.after, updates, state)
            self._web.show(state, name)
            return
        if name in self._operators and not isinstance(message, NextRun):
            self._operators[name].take(message)
        if isinstance(message, Steerable | NextRun):
            # A service that was started again has not seen all the runs.
            self._states[name] = replace(state, number=message.run - 1)
        elif not isinstance(message, Played):
            self._states[name] = state = state.after(message)
            self._web.show(state, name)
            self._plant.take(name, message, state)


def _operators(
    setup: Setup, send: Callable[[tuple[str, Command]], None]
) -> dict[str, "RemoteOperator"]:
    """Their checks need the twin's code and the units. A server with no operator loads neither."""
    from rotortwin.files.units import parse
    from rotortwin.service.operator import RemoteOperator

    def sender(name: str) -> Callable[[Command], None]:
        return lambda command: send((name, command))

    parse("1 rpm", "rad/s")  # loads the units, which the first call would otherwise wait for
    twins = (each for each in setup.machines if setup.is_steered(each))
    return {each.name: RemoteOperator(sender(each.name), each.scenarios) for each in twins}


def _by_hand(setup: Setup, plant: Plant) -> "ByHand | None":
    if not (secret := setup.options.secret):
        return None
    from rotortwin.service.by_hand import ByHand

    return ByHand(plant, secret, [each.name for each in setup.machines if each.has_panel])


@asynccontextmanager
async def serving_all(
    setup: Setup,
    opcua: socket.socket,
    opcua_url: str,
    http: socket.socket,
    boards: Mapping[str, socket.socket],
    send: Callable[[tuple[str, Command]], None],
) -> AsyncIterator[Hub]:
    """Serve on sockets that are listening. `boards` has one for each machine with a detector."""
    profile = setup.options.profile
    operators = _operators(setup, send) if any(map(setup.is_steered, setup.machines)) else {}
    gateways = {name: Gateway(listener) for name, listener in boards.items()}

    def real(name: str) -> ServedMachine:
        return ServedMachine(name, monitor=MonitorNodes(lambda t: send((name, Commission(t)))))

    machines = [
        real(m.name)
        if m.is_real
        else ServedMachine(
            m.name, m.machine, m.scenarios, operators.get(m.name), gateways.get(m.name)
        )
        for m in setup.machines
    ]
    async with AsyncExitStack() as stack:
        plant = await stack.enter_async_context(serving(opcua, opcua_url, profile, machines))
        by_hand = _by_hand(setup, plant)
        web = stack.enter_context(
            serving_http(http, list(plant.branches), boards, profile.password, by_hand)
        )
        for gateway in gateways.values():
            await stack.enter_async_context(gateway.running())
        hub = Hub(plant, web, operators)
        for each in filter(attrgetter("is_real"), setup.machines):
            hub.take(each.name, MonitorStatus())
        yield hub
