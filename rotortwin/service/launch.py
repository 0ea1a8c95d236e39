"""Starts the service process, feeds it, and starts it again if it dies."""

import logging
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rotortwin.errors import BenchError, InputError
from rotortwin.hil.feed import Feed, fed_process, updates
from rotortwin.service.messages import (
    Command,
    Listening,
    MachineSetup,
    NextRun,
    ServiceOptions,
    Setup,
    Steerable,
    Told,
)
from rotortwin.service.names import TWIN
from rotortwin.service.recap import Recap

Submit = Callable[[str, Command], None]

_RESTART_PAUSE = 1.0
_DRAIN_TIMEOUT = 5.0
_log = logging.getLogger(__name__)


class Services:
    """Its observers never wait. Whatever becomes of the service, the runs go on."""

    opcua_url: str
    http_url: str
    board_urls: dict[str, str]
    """Where the run finds the gateway of each machine that has a detector."""
    pid: int

    def __init__(self, setup: Setup, submit: Submit) -> None:
        self._setup = setup
        self._submit = submit
        self._steered = {each.name for each in setup.machines if setup.is_steered(each)}
        self._feed: Feed | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._running = ExitStack()
        self._recaps = {each.name: Recap() for each in setup.machines}
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def observer(self, name: str = TWIN) -> Callable[[Told], None]:
        """Return what takes one machine's updates and blocks of samples."""
        return partial(self.tell, name)

    def tell(self, name: str, message: Told) -> None:
        if isinstance(message, Steerable) and name not in self._steered:
            message = NextRun(message.run)
        with self._lock:
            self._recaps[name].take(message)
            if self._feed:
                self._feed(message, name)

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._running:
            keeper = threading.Thread(target=self._keep, args=[self._start()], daemon=True)
            keeper.start()
            try:
                yield
            finally:
                self._closing.set()
                self._end_input()
                keeper.join(_DRAIN_TIMEOUT)
                if self._process:
                    self._process.kill()
                keeper.join()

    def _start(self) -> Iterator[tuple[str, Command]]:
        """Start the process, wait until it listens, and return its commands."""
        fed = fed_process("rotortwin.service.process", stdout=subprocess.PIPE)
        feed, process = self._running.enter_context(fed)
        assert process.stdout
        self._process, self.pid = process, process.pid
        feed(self._setup)
        output = updates(process.stdout)
        answer = next(output, None)
        if not isinstance(answer, Listening):
            raise answer or BenchError("the service process ended before it could listen.")
        self.opcua_url, self.http_url = answer.opcua_url, answer.http_url
        self.board_urls = {
            name: f"socket://127.0.0.1:{port}" for name, port in answer.board_ports.items()
        }
        # Where any free port would do, a successor must still take the same one.
        same = replace(
            self._setup.options, opcua_port=answer.opcua_port, http_port=answer.http_port
        )
        self._setup = replace(self._setup, options=same, board_ports=answer.board_ports)
        with self._lock:
            for name, recap in self._recaps.items():
                for message in recap.messages():
                    feed(message, name)
            self._feed = feed
        return output

    def _keep(self, commands: Iterable[tuple[str, Command]]) -> None:
        told = ""
        while True:
            for name, command in commands:
                self._submit(name, command)
            self._end_input()
            if self._closing.wait(_RESTART_PAUSE):
                return
            self._running.close()
            try:
                commands, told = self._start(), ""
                _log.warning("The service process had ended, and has been started again.")
            except (BenchError, InputError, OSError) as error:
                if str(error) != told and not self._closing.is_set():
                    _log.warning("The service process has ended, and cannot start again: %s", error)
                commands, told = (), str(error)

    def _end_input(self) -> None:
        with self._lock:
            feed, self._feed = self._feed, None
        if feed:
            feed.close(timeout=0)


@contextmanager
def services(
    options: ServiceOptions,
    machines: Sequence[MachineSetup] = (MachineSetup(),),
    submit: Submit = lambda _name, _command: None,
) -> Iterator[Services]:
    """Serve OPC UA and HTTP for any number of runs. Raises BenchError for a port in use.

    `submit` takes a machine's name and the operator's command, on another thread.
    """
    with ExitStack() as stack:
        if options.opcua_port == 0 and options.profile.needs_certificate:
            # The next start gets another port, so a certificate kept for this one would be litter.
            own = Path(stack.enter_context(TemporaryDirectory(prefix="rotortwin-")))
            options = replace(options, profile=replace(options.profile, own=own))
        served = Services(Setup(options, tuple(machines)), submit)
        with served.running():
            yield served
