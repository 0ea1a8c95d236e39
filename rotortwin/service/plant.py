"""Keeps several machines running side by side, whatever becomes of any one of them.

A machine with a board needs its steps on time, and a user's model may crash or hang, so each of
those has a process to itself. The others share this one, with a thread each.
"""

import logging
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import count, takewhile

from rotortwin.errors import BenchError, InputError
from rotortwin.hil.feed import Feed, fed_process, updates
from rotortwin.hil.no_board import BLOCK
from rotortwin.hil.observe import Result, RunInfo, Snapshot
from rotortwin.scenarios.own_machines import source_of
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import EpisodeScore
from rotortwin.service.loop import RETRY_PAUSES, ServeConfig, ServeLoop, pause_after
from rotortwin.service.messages import Command, Played, Steerable, Switch, Told
from rotortwin.system.memory import return_free_pages
from rotortwin.system.scheduling import Bystander, lower_this_thread

_POLL = 0.1
"""Seconds. On Windows, only a wait that ends lets the handler of Ctrl-C run."""
_TURNS_TO_A_TRIM = 100
"""Runs that begin together, or a service that lags, leave holes in the heap."""
_NICENESS = 5
"""As the service's. A machine with a board goes first."""
_TIME_TO_BEGIN = 3.0
_TIME_TO_END = 15.0
_TIME_TO_REPORT = 120.0
_log = logging.getLogger(__name__)


class _Member(ABC):
    """One machine. If it breaks down, its run ends as an error, and it begins afresh."""

    def __init__(self, config: ServeConfig, stop: threading.Event, phase: float) -> None:
        self.config = config
        self.pid: int | None = None
        """Of its own process, while it has one."""
        self.has_begun = threading.Event()
        self._stop = stop
        self._phase = phase
        self._steered: Steerable | None = None
        self._info: RunInfo | None = None
        self._latest: Snapshot | Result | None = None
        self._closed: list[EpisodeScore] = []

    @abstractmethod
    def submit(self, command: Command) -> None: ...

    @abstractmethod
    def _run(self, tell: Callable[[Told], None], first: int) -> None:
        """Run until stopped, with `first` as the first run's number."""

    def end(self, by_force: bool) -> None:  # noqa: B027
        """Called once `stop` is set, for a machine that cannot see that."""

    def keep(self, tell: Callable[[Told], None]) -> None:
        tell, pause = partial(self._pass_on, tell), RETRY_PAUSES[0]
        while not self._stop.is_set():
            began = time.monotonic()
            try:
                self._run(tell, self._number + 1)
            except (BenchError, InputError, OSError) as error:
                self._close_run(tell, str(error))
            except Exception as error:
                _log.exception("This is a fault in rotortwin.")
                self._close_run(tell, f"the machine failed with {type(error).__name__}: {error}")
            self._stop.wait(pause := pause_after(pause, time.monotonic() - began))
        self.has_begun.set()

    def _pass_on(self, tell: Callable[[Told], None], message: Told) -> None:
        match message:
            case Steerable():
                self._steered, self._info, self._latest = message, None, None
                self._closed = []
            case EpisodeScore():
                self._closed.append(message)
            case RunInfo():
                self._info = message
            case Snapshot() | Result():
                self._latest = message
                self.has_begun.set()
        tell(message)

    def _close_run(self, tell: Callable[[Told], None], cause: str) -> None:
        """Give the result that the machine could not. Its counts are the last that were known."""
        if self._steered is None or isinstance(self._latest, Result):
            tell(ServeLoop(self.config, self._stop).announce(1 + self._number))
        assert self._steered
        if (info := self._info) is None:
            tell(info := self.config.describe(self._steered))
        result = Result(info, (Reason(Code.BENCH_ERROR, cause),))
        if last := self._latest:
            score = last.score.with_closed(self._closed)
            result = replace(result, score=score, timing=last.timing, link=last.link)
        tell(result)

    @property
    def _number(self) -> int:
        return self._steered.run if self._steered else 0


class _InThread(_Member):
    _loop: ServeLoop | None = None

    def keep(self, tell: Callable[[Told], None]) -> None:
        lower_this_thread(_NICENESS)
        super().keep(tell)

    def submit(self, command: Command) -> None:
        if self._loop:
            self._loop.submit(command)

    def _run(self, tell: Callable[[Told], None], first: int) -> None:
        self._loop = ServeLoop(self.config, self._stop, self._phase)
        self._loop.run([tell], tell, first, gives_up=False)


class _InProcess(_Member):
    def __init__(
        self, config: ServeConfig, stop: threading.Event, phase: float, cores: Bystander
    ) -> None:
        super().__init__(config, stop, phase)
        self._cores = cores
        self._running: tuple[Feed, subprocess.Popen[bytes]] | None = None
        self._switches: deque[Switch] = deque(maxlen=1)
        """Asked for while it had no process."""

    def submit(self, command: Command) -> None:
        if running := self._running:
            running[0](command)
        elif isinstance(command, Switch):
            self._switches.append(command)

    def end(self, by_force: bool) -> None:
        if running := self._running:
            feed, process = running
            process.kill() if by_force else feed.close(timeout=0)

    def _run(self, tell: Callable[[Told], None], first: int) -> None:
        with fed_process("rotortwin.service.worker", stdout=subprocess.PIPE) as (feed, process):
            self._cores.set_free(process.pid)
            feed((self.config, self._phase, first))
            self._running, self.pid = (feed, process), process.pid
            try:
                if self._switches:
                    feed(self._switches.pop())
                for message in updates(process.stdout):
                    if isinstance(message, BenchError):
                        raise message
                    if isinstance(message, Played) and self._steered and not message.refusal:
                        self._steered.history.note(message.entry)  # for a service that restarts
                    tell(message)
            finally:
                self._running = self.pid = None
        if not (self._stop.is_set() and isinstance(self._latest, Result | None)):
            status = process.returncode
            how = f"signal {-status}" if status < 0 else f"exit code {status}"
            raise BenchError(f"the machine's process ended with {how}.")


class Plant:
    def __init__(self, configs: Mapping[str, ServeConfig], stop: threading.Event) -> None:
        self._stop = stop
        self._cores = Bystander()
        self._members: dict[str, _Member] = {}
        for place, (name, config) in enumerate(configs.items()):
            phase = BLOCK * place / len(configs)
            is_users = source_of(type(config.machine)) or config.machine.files
            self._members[name] = (
                _InProcess(config, stop, phase, self._cores)
                if config.board or is_users
                else _InThread(config, stop, phase)
            )

    def submit(self, name: str, command: Command) -> None:
        self._members[name].submit(command)

    def run(self, tell: Callable[[str, Told], None]) -> None:
        """Run until stopped. `tell` is called from a thread for each machine."""
        members = self._members.values()
        threads = [
            threading.Thread(target=member.keep, args=[partial(tell, name)], daemon=True)
            for name, member in self._members.items()
        ]
        try:
            # One by one: they share tables, which each would otherwise work out for itself.
            for member, thread in zip(members, threads, strict=True):
                thread.start()
                if isinstance(member, _InThread):
                    member.has_begun.wait(_TIME_TO_BEGIN)
            for turn in takewhile(lambda _: not self._stop.is_set(), count()):
                self._cores.give_way([member.pid for member in members if member.pid])
                if turn % _TURNS_TO_A_TRIM == 0:
                    return_free_pages()
                time.sleep(_POLL)
        finally:
            self._stop.set()
            kept = any(member.config.out for member in members)
            deadline = time.monotonic() + (_TIME_TO_REPORT if kept else _TIME_TO_END)
            while any(thread.is_alive() for thread in threads):
                for member in members:
                    member.end(by_force=time.monotonic() > deadline)
                time.sleep(_POLL)
