"""The server through which an OPC UA client is the board of a run, a campaign or a check."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rotortwin.boards.attach import BoardPlan
from rotortwin.boards.client import await_client
from rotortwin.errors import InputError
from rotortwin.hil.observe import MachineInfo
from rotortwin.hil.run import RunOptions
from rotortwin.opcua.profile import DETECTOR, DETECTOR_VARIABLE, Profile, read_password
from rotortwin.service.launch import Services, services
from rotortwin.service.messages import LOOPBACK, MachineSetup, ServiceOptions, Told
from rotortwin.service.names import TWIN
from rotortwin.twin.machine import Machine

FIRST_WAIT = 120.0
"""For the client to be started, perhaps by hand."""
_NEXT_WAIT = 10.0
"""For a client that is there to take up each run."""
_EVERYWHERE = ("0.0.0.0", "::")


@dataclass(frozen=True)
class ServerSettings:
    """As a user gives them. The passwords are read only once a client is to be the board."""

    host: str = "127.0.0.1"
    opcua_port: int = 4840
    secure: bool = False
    pki: Path | None = None
    names: Sequence[str] = ()
    detector_password_file: Path | None = None
    password_file: Path | None = None
    http_port: int | None = None
    """None if nobody has asked for the page."""

    def for_watching(self) -> ServiceOptions:
        is_named = self.secure and self.host not in LOOPBACK + _EVERYWHERE
        names = (*self.names, self.host) if is_named else tuple(self.names)
        options = ServiceOptions(
            self.host, self.opcua_port, 0, Profile(self.secure, None, self.pki, names)
        )
        if self.http_port is None:
            return replace(options, http_host=LOOPBACK[0])
        return replace(options, http_port=self.http_port)

    def for_a_client(self) -> ServiceOptions:
        own = read_password(self.detector_password_file, DETECTOR_VARIABLE)
        return self.with_passwords(own, read_password(self.password_file))

    def with_passwords(self, detector: str | None, operator: str | None) -> ServiceOptions:
        if not detector:
            raise InputError(
                f"an OPC UA client logs in as '{DETECTOR}', who needs a password. "
                f"Set {DETECTOR_VARIABLE}, or give --detector-password-file."
            )
        options = self.for_watching()
        profile = replace(options.profile, password=operator, detector_password=detector)
        return replace(options, profile=profile)


class DetectorServer:
    """It starts when first needed. As it closes, its client is told that the bench is done."""

    def __init__(
        self,
        options: Callable[[], ServiceOptions],
        stop: threading.Event | None = None,
        tell: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._options, self._stop, self._tell = options, stop or threading.Event(), tell
        self._served: Services | None = None
        self._running = ExitStack()
        self._has_an_operator = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._running.close()
        self._served = None

    @property
    def url(self) -> str:
        """Where the client connects."""
        return self.start().opcua_url

    def start(self, machine: Machine | None = None) -> Services:
        if self._served:
            return self._served
        options = self._options()
        setup = MachineSetup(TWIN, MachineInfo.of(machine) if machine else None, has_detector=True)
        self._served = served = self._running.enter_context(services(options, [setup]))
        self._has_an_operator = bool(options.profile.password)
        page = "" if options.http_host else f", page and /metrics at {served.http_url}"
        self._tell(f"OPC UA at {served.opcua_url}{page}")
        if options.profile.secure:
            self._tell("A client gets in once 'rotortwin trust' has admitted its certificate.")
        elif options.host not in LOOPBACK:
            self._tell(
                "Others on the network can read and alter its verdicts. --secure stops that."
            )
        self._tell(
            f"Waiting for a client to log in as '{DETECTOR}', and call {TWIN}.Detector.Declare."
        )
        return served

    def watched(self, options: RunOptions) -> RunOptions:
        """Return options that show a run to the operator. With none, it never leaves the bench."""
        if not (observer := self.observer()):
            return options
        return replace(options, observers=[*options.observers, observer], blocks=observer)

    def observer(self) -> Callable[[Told], None] | None:
        return self._served.observer() if self._served and self._has_an_operator else None

    def reach(
        self, plan: BoardPlan, machine: Machine | None, stop: threading.Event | None = None
    ) -> BoardPlan:
        """Wait for the client, if the board is one, and return the plan that leads to it."""
        if not plan.board.is_client:
            return plan
        url = self.start(machine).board_urls[TWIN]
        if not plan.reset:  # which may be what starts it
            await_client(url, plan.board.hello_timeout or FIRST_WAIT, stop or self._stop)
        return plan.at(url, FIRST_WAIT if plan.reset else _NEXT_WAIT)
