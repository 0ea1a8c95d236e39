"""The HTTP port: the page, `/metrics` and `/healthz`. Only `POST /control` changes anything."""

import asyncio
import ipaddress
import logging
import socket
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.http import HttpProcessingError

from rotortwin.errors import InputError
from rotortwin.hil.observe import Block
from rotortwin.report.metrics import Exposition, Metrics, sealed_samples
from rotortwin.report.state import RunState
from rotortwin.service.login import Login
from rotortwin.service.names import TWIN, is_plant
from rotortwin.service.page.board_map import BoardMap
from rotortwin.service.page.monitor_view import monitor_view
from rotortwin.service.page.overview import row, sealed_row
from rotortwin.service.page.reports import report
from rotortwin.service.page.trends import Trends
from rotortwin.service.page.view import SEALED, as_json, view
from rotortwin.service.secret import is_local_name, refusal_of

if TYPE_CHECKING:
    from rotortwin.service.by_hand import ByHand

MOST_CONNECTIONS = 32
"""One more ends the oldest, so clients that have frozen can neither pile up nor keep others out."""
_WATCHED_WITHIN = 2.0
_LAST_LOOK = 1.2
"""The page asks at least once a second."""

_STATIC = Path(__file__).parent / "page" / "static"
_METRICS_TYPE = "text/plain; version=0.0.4"
# Not the system's own table, which on Windows may call a script plain text.
_FILE_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
}
_FOREIGN_NAME = (
    "This twin listens on loopback, and shows its state only at 'localhost' or an IP address. "
    "Open it so, or have the proxy send such a Host header.\n"
)


class _Machine:
    def __init__(self) -> None:
        self.state = RunState()
        self.metrics = Metrics()
        self.map = BoardMap()
        self.trends = Trends()
        self.viewed: tuple[RunState | None, bytes] = None, b""


class WebApp:
    """`show` may be called from another thread, and never waits for a reader."""

    def __init__(
        self,
        names: Sequence[str],
        sealed: Collection[str],
        password: str | None,
        local: bool,
        by_hand: "ByHand | None",
    ) -> None:
        """Of the machines that are `sealed`, only the operator sees more than the name."""
        self.watched_until = 0.0
        self._machines = {name: _Machine() for name in names}
        self._is_plant = is_plant(names)
        self._sealed = sealed
        self._login = Login(password)
        self._local = local
        self._by_hand = by_hand
        self._pages = {page: (_STATIC / f"{page}.html").read_bytes() for page in ("index", "plant")}

    def state(self, name: str = TWIN) -> RunState:
        return self._machines[name].state

    def show(self, state: RunState, name: str = TWIN) -> None:
        machine = self._machines[name]
        machine.metrics.show(state)
        machine.trends.show(state)
        machine.state = state
        machine.map.show(state)

    def take_samples(self, block: Block, name: str = TWIN) -> None:
        self._machines[name].map.take(block)

    def routes(self) -> Iterator[web.RouteDef]:
        yield web.get("/", self._page)
        yield web.get("/metrics", self._metrics)
        yield web.get("/state.json", self._view)
        yield web.get("/plant.json", self._overview)
        yield web.get("/report", self._report)
        yield web.get("/control.json", self._panel)
        if self._by_hand:
            yield web.post("/control", self._order)
        if self._sealed:
            yield web.get("/login", self._log_in)
        yield _constant("/healthz", b"ok\n", "text/plain")
        for suffix, content_type in _FILE_TYPES.items():
            for file in _STATIC.glob(f"*{suffix}"):
                yield _constant(f"/{file.name}", file.read_bytes(), content_type)

    async def _hidden_from(self, request: web.Request) -> Collection[str]:
        if not self._sealed or (self._by_hand and not refusal_of(request, self._by_hand.secret)):
            return ()
        return () if await self._login.is_operator(request) else self._sealed

    async def _page(self, request: web.Request) -> web.Response:
        is_overview = self._is_plant and not request.query.get("machine")
        return _answer(self._pages["plant" if is_overview else "index"], "text/html")

    async def _log_in(self, request: web.Request) -> web.Response:
        """A browser asks for the password here, and then sends it with each request."""
        self._check_host(request)
        if await self._hidden_from(request):
            raise self._login.challenge()
        name = request.query.get("machine")
        raise web.HTTPSeeOther(f"./?machine={name}" if name in self._machines else "./")

    async def _metrics(self, request: web.Request) -> web.Response:
        hidden = await self._hidden_from(request)
        samples = {
            name if self._is_plant else None: (
                sealed_samples() if name in hidden else machine.metrics.samples()
            )
            for name, machine in self._machines.items()
        }
        return _answer(Exposition(samples).text().encode(), _METRICS_TYPE)

    async def _overview(self, request: web.Request) -> web.Response:
        self._note_watcher(request)
        hidden, now = await self._hidden_from(request), time.time()
        rows = [
            sealed_row(name) if name in hidden else row(name, machine.state, now)
            for name, machine in self._machines.items()
        ]
        return _answer(as_json(rows), "application/json")

    async def _view(self, request: web.Request) -> web.Response:
        """The page's JSON is made only when it is asked for, and once for all browsers."""
        self._note_watcher(request)
        machine = self._machines[name := self._name_in(request)]
        if name in await self._hidden_from(request):
            return _answer(as_json(SEALED), "application/json")
        if machine.viewed[0] is not (state := machine.state):
            status = state.monitor
            shown = monitor_view(state, status) if status else view(state)
            if not status or status.verdict:  # an old winner must not pass for a verdict
                shown |= machine.map.view()
            if "plots" in shown:
                shown["plots"] = machine.trends.added_to(shown["plots"], state)
            machine.viewed = state, as_json(shown)
        return _answer(machine.viewed[1], "application/json")

    async def _report(self, request: web.Request) -> web.Response:
        self._check_host(request)
        name = self._name_in(request)
        past = None if name in self._sealed else self.state(name).past
        return await report(past, request.query.get("run"))

    async def _panel(self, request: web.Request) -> web.Response:
        name, by_hand = self._name_in(request), self._by_hand
        if not (by_hand and name in by_hand.names):
            return _answer(as_json({"absent": True}), "application/json")
        refusal = refusal_of(request, by_hand.secret)
        shown = {"refusal": refusal} if refusal else by_hand.view(self.state(name))
        return _answer(as_json(shown), "application/json")

    async def _order(self, request: web.Request) -> web.Response:
        assert self._by_hand
        if refusal := refusal_of(request, self._by_hand.secret):
            raise web.HTTPForbidden(text=refusal, headers=_HEADERS)
        try:
            await self._by_hand.order(self._name_in(request), await request.read())
        except InputError as error:
            raise web.HTTPUnprocessableEntity(text=str(error), headers=_HEADERS) from None
        return web.Response(status=web.HTTPNoContent.status_code, headers=_HEADERS)

    def _name_in(self, request: web.Request) -> str:
        name = request.query.get("machine") or next(iter(self._machines))
        if name not in self._machines:
            raise web.HTTPNotFound(text="This server has no such machine.\n", headers=_HEADERS)
        return name

    def _note_watcher(self, request: web.Request) -> None:
        self._check_host(request)
        self.watched_until = time.monotonic() + _WATCHED_WITHIN

    def _check_host(self, request: web.Request) -> None:
        if self._local and not is_local_name(request.headers.get("Host", "localhost")):
            raise web.HTTPForbidden(text=_FOREIGN_NAME, headers=_HEADERS)


def _answer(body: bytes, content_type: str) -> web.Response:
    return web.Response(body=body, content_type=content_type, charset="utf-8", headers=_HEADERS)


def _constant(path: str, body: bytes, content_type: str) -> web.RouteDef:
    async def answer(_: web.Request) -> web.Response:
        return _answer(body, content_type)

    return web.get(path, answer)


async def _serve(listener: socket.socket, app: WebApp, stop: Event) -> None:
    # A client's bad request is no news for the terminal, but a fault of ours is.
    logging.getLogger("aiohttp.server").addFilter(_is_ours)
    application = web.Application()
    application.add_routes(app.routes())
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
    await runner.setup()

    def accept() -> asyncio.Protocol:
        assert runner.server
        for oldest in runner.server.connections[: 1 - MOST_CONNECTIONS]:
            if oldest.transport:
                oldest.transport.abort()
        return runner.server()

    with closing(await asyncio.get_running_loop().create_server(accept, sock=listener)):
        await asyncio.to_thread(stop.wait)
    await runner.cleanup()


def _is_ours(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


@contextmanager
def serving_http(
    listener: socket.socket,
    names: Sequence[str] = (TWIN,),
    sealed: Collection[str] = (),
    password: str | None = None,
    by_hand: "ByHand | None" = None,
) -> Iterator[WebApp]:
    """Serve on a socket that is listening, from a thread: OPC UA can hold up the caller's loop."""
    local = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    app, stop = WebApp(names, sealed, password, local, by_hand), Event()
    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(asyncio.run, _serve(listener, app, stop))
        try:
            yield app
            # The services end with the run. An open page should still learn its outcome.
            if (
                any(app.state(name).result for name in names)
                and time.monotonic() < app.watched_until
            ):
                time.sleep(_LAST_LOOK)
        finally:
            stop.set()
    serving.result()
