"""Makes the page's orders into calls of the OPC UA methods, so that both have one way in."""

import asyncio
import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from asyncua import ua

from rotortwin.errors import InputError
from rotortwin.opcua.control import CONTROL
from rotortwin.opcua.model import Caller
from rotortwin.opcua.plant import Plant
from rotortwin.report.state import RunState
from rotortwin.service.page.panel import panel

_OPERATOR = Caller("operator", ua.NodeId())
_FORMS = 'an order is {"entry": {KEY: VALUE, ...}} or {"fresh": true}.'


class ByHand:
    """Make it on the loop of the OPC UA server. `order` may be awaited on another."""

    def __init__(self, plant: Plant, secret: str, names: Collection[str]) -> None:
        self.secret = secret
        self.names = names
        """Of the machines that it steers."""
        self._plant = plant
        self._loop = asyncio.get_running_loop()

    def view(self, state: RunState) -> dict[str, Any]:
        return panel(state)

    async def order(self, name: str, body: bytes) -> None:
        """Return once it has taken effect on that machine, or raise InputError with the cause."""
        order = None
        with suppress(ValueError, RecursionError):
            order = json.loads(body)
        match order:
            case {"entry": dict(keys)}:
                call = self._call(name, "PlayEntry", json.dumps(keys, ensure_ascii=False))
            case {"fresh": True}:
                call = self._call(name, "StopScenario")
            case _:
                raise InputError(_FORMS)
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, self._loop))

    async def _call(self, name: str, method: str, *texts: str) -> None:
        branch = self._plant.branches[name]
        request = ua.CallMethodRequest(
            branch.id(CONTROL), branch.id(f"{CONTROL}.{method}"), list(map(ua.Variant, texts))
        )
        if not (await self._plant.call(request, _OPERATOR)).StatusCode.is_good():
            cause = branch.values[f"{CONTROL}.LastError"].read().Value
            raise InputError(cause.Value if cause else "")
