"""What the run's process and the service process tell each other, besides a run's updates.

After the first message each way, every message is a pair: a machine's name, and one of these.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rotortwin.hil.observe import Block, Event, MachineInfo, Update
from rotortwin.opcua.profile import Profile
from rotortwin.report.past_runs import Filed, PastRuns
from rotortwin.scenarios.entries import DrawnEntry
from rotortwin.scenarios.scenario import Scenario
from rotortwin.service.history import OperatorHistory
from rotortwin.service.names import TWIN

LOOPBACK = ("127.0.0.1", "::1", "localhost")


@dataclass(frozen=True)
class ServiceOptions:
    host: str = "127.0.0.1"
    opcua_port: int = 4840
    http_port: int = 9840
    """For either port, 0 picks a free one."""
    profile: Profile = field(default_factory=Profile)
    http_host: str | None = None
    """None is `host`, but loopback on the secure profile, since HTTP is not encrypted."""
    secret: str | None = field(default=None, repr=False)
    """Whoever has it is the operator on the page. With none, the page only reads."""

    @property
    def page_host(self) -> str:
        return self.http_host or (LOOPBACK[0] if self.profile.secure else self.host)

    def with_operator(self, password: str | None, http_host: str | None) -> "ServiceOptions":
        return replace(self, profile=replace(self.profile, password=password), http_host=http_host)


@dataclass(frozen=True)
class MachineSetup:
    name: str = TWIN
    machine: MachineInfo | None = None
    """If it is given, its nodes are there before any client can connect."""
    scenarios: tuple[str, ...] = ()
    """The built-in ones that the operator may start."""
    has_detector: bool = False
    """Its board is an OPC UA client, so it is sealed."""
    is_real: bool = False
    """A monitor watches it, so it has no truth."""
    has_panel: bool = False
    """The page can steer it, given the secret."""


@dataclass(frozen=True)
class Setup:
    """The first message to the service. It goes by the pipe, so no process list shows it."""

    options: ServiceOptions
    machines: tuple[MachineSetup, ...] = (MachineSetup(),)
    board_ports: Mapping[str, int] = field(default_factory=dict)
    """Where each detector's gateway must listen. One that is not here picks a free port."""

    def is_steered(self, machine: MachineSetup) -> bool:
        return not machine.is_real and bool(self.options.profile.password or machine.has_panel)


@dataclass(frozen=True)
class Listening:
    """The service's first answer, unless that is an error."""

    opcua_url: str
    http_url: str
    opcua_port: int
    http_port: int
    board_ports: Mapping[str, int]


@dataclass(frozen=True)
class Steerable:
    """To the service: the run that the operator's calls are now checked against."""

    run: int
    scenario: Scenario
    seed: int
    history: OperatorHistory = field(default_factory=OperatorHistory)


@dataclass(frozen=True)
class NextRun:
    """To a service with no operator, in place of `Steerable`, which would load the twin's code."""

    run: int


@dataclass(frozen=True)
class Earlier:
    """To a service that was started again: the run's events so far. They are no news to clients."""

    events: tuple[Event, ...]


@dataclass(frozen=True)
class Play:
    """From the service: an entry that has passed its checks, to be played at once."""

    run: int
    number: int
    entry: DrawnEntry


@dataclass(frozen=True)
class Switch:
    """From the service: end this run, and play that scenario. None is a free run."""

    scenario: Scenario | None


@dataclass(frozen=True)
class Played:
    """To the service: the entry of a `Play`, with the time at which it was played or refused."""

    number: int
    entry: DrawnEntry
    refusal: str = ""


@dataclass(frozen=True)
class Commission:
    """From the service of a monitor: take the next seconds as the reference."""

    seconds: float


Command = Play | Switch | Commission
Told = Update | Block | Steerable | NextRun | Played | Earlier | Filed | PastRuns
"""All that the service hears of a machine."""
