"""What an observer of a run is told. Plain data, so that it can cross to another process.

Times are in seconds, as the scenario counts them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from time import time as _wall_time
from typing import Literal, Protocol

import numpy as np

from rotortwin.hil.link.board import Board
from rotortwin.hil.link.messages import Identity
from rotortwin.hil.monitor_status import MonitorStatus
from rotortwin.scenarios.link_faults import LinkFault
from rotortwin.scenarios.site import LAB, Site
from rotortwin.scoring.control import Control
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.outcome import Outcome, outcome_of
from rotortwin.scoring.progress import HottestWinding, LinkCounts
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import EpisodeScore, Score
from rotortwin.scoring.timing import Timing
from rotortwin.twin.machine import Category, Channel, FaultKind, Floats, Machine, Parameter

Clock = Literal["realtime", "lockstep"]


@dataclass(frozen=True)
class MachineInfo:
    kind: str
    rate: float
    channels: tuple[Channel, ...]
    settings: tuple[Parameter, ...]
    faults: tuple[FaultKind, ...]
    facts: Mapping[str, tuple[float | str, str]]
    categories: Mapping[str, Category] = field(default_factory=dict)
    """Of the kinds of fault. One that is not here is a defect."""
    vibration_channels: tuple[Channel, ...] = ()
    thermal_channels: tuple[Channel, ...] = ()
    site_settings: tuple[Parameter, ...] = ()

    @classmethod
    def of(cls, machine: Machine) -> "MachineInfo":
        return cls(
            machine.kind,
            machine.rate,
            machine.channels,
            machine.settings,
            machine.faults,
            machine.facts(),
            machine.fault_categories(),
            machine.vibration_channels,
            machine.thermal_channels,
            machine.site_settings,
        )

    @property
    def all_channels(self) -> tuple[Channel, ...]:
        return *self.channels, *self.vibration_channels, *self.thermal_channels


@dataclass(frozen=True)
class About:
    """What only the reader of a report needs. An older run folder lacks it."""

    description: str = ""
    machine_name: str = ""
    recording: tuple[str, ...] = ()
    """The recording's file, and then its reference."""
    recording_facts: tuple[str, ...] = ()
    started: str = ""
    """In ISO 8601."""


@dataclass(frozen=True)
class RunInfo:
    scenario: str
    machine: MachineInfo
    start: float
    """Negative if a reference plays before a recording."""
    end: float
    seed: int
    clock: Clock
    expect: Expect
    board: Board
    identity: Identity | None = None
    """None until the board has answered the hello."""
    scenario_digest: str = ""
    link_faults: tuple[LinkFault, ...] = ()
    site: Site = LAB
    cautions: tuple[str, ...] = ()
    """What a pass of this scenario would not show."""
    is_control: bool = False
    control: Control | None = None
    """The control run that was played before this one."""
    about: About = About()

    @property
    def firmware(self) -> tuple[str, str] | None:
        return (self.identity.name, self.identity.firmware) if self.identity else None


@dataclass(frozen=True)
class Event:
    """Something that happened once. No observer misses one.

    `truth` and `verdict` give the new label, and `machine` an event such as `touchdown`, in `text`.
    `trip` gives its finding there, and its cause in `detail`. `monitor` gives its topic there.
    """

    time: float
    kind: Literal[
        "truth", "verdict", "machine", "log", "reset", "stall", "link", "trip", "reclose", "monitor"
    ]
    text: str
    detail: str = ""
    """For `truth`, why the time is not scored, if it is not."""
    wall_time: float = field(default_factory=_wall_time, compare=False, repr=False)


@dataclass(frozen=True)
class Snapshot:
    """The state of a run. Its counts are totals, so a dropped snapshot loses none."""

    time: float
    signals: Floats
    """The latest measured samples, up to `time`: a row each, a column per channel."""
    settings: Mapping[str, float]
    truth: str
    unscored: str | None
    verdict: str | None
    confidence: float | None
    score: Score
    """Without the episodes that are over: each of those is an update of its own."""
    timing: Timing
    link: LinkCounts
    severities: Mapping[str, float | None] = field(default_factory=dict)
    """Of the faults that are on, by label."""
    vibration: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """As `signals`, of the vibration's channels, or longer. It has no rows if nobody takes them."""
    temperatures: Mapping[str, float] = field(default_factory=dict)
    """As last measured, by channel. Empty unless they follow the losses."""
    pins: Mapping[str, float] = field(default_factory=dict)
    """The settings that were set. A temperature takes time to get there."""
    tripped: bool = False
    cannot_pass: tuple[Reason, ...] = ()
    """Why the run will not pass, whatever the rest of it brings."""
    wall_time: float = field(default_factory=_wall_time, compare=False, repr=False)


BLOCKS_A_SECOND = 10
"""Of machine time."""


@dataclass(frozen=True)
class Block:
    """Measured samples that follow on from the block before, unless an observer fell far behind."""

    names: tuple[str, ...]
    """Of the channels."""
    rate: float
    first: int
    """The index of its first sample in the run."""
    time: float
    """Of that sample."""
    samples: Floats
    """A row each, a column per channel."""
    wall_time: float = field(default_factory=_wall_time, compare=False, repr=False)
    """When its last sample was made."""


ENDINGS = ("pass", "fail", "error", "stopped", "unscored", "control")
_ENDING_OF_CODE = {Code.STOPPED: "stopped", Code.NO_BOARD: "unscored"}


@dataclass(frozen=True)
class Result:
    info: RunInfo
    reasons: tuple[Reason, ...]
    notes: tuple[str, ...] = ()
    """What the reader of the outcome should know besides."""
    score: Score = field(default_factory=Score)
    timing: Timing = field(default_factory=Timing)
    link: LinkCounts = field(default_factory=LinkCounts)
    hottest: HottestWinding | None = None

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.reasons)

    @property
    def ending(self) -> str:
        """The outcome, unless the run was not meant to prove anything by itself."""
        if self.info.is_control:
            return "control"
        only = self.reasons[0].code if len(self.reasons) == 1 else Code.BENCH_ERROR
        return _ENDING_OF_CODE.get(only, self.outcome)

    def with_reason(self, reason: Reason) -> "Result":
        return replace(self, reasons=(*self.reasons, reason))


Update = RunInfo | Event | EpisodeScore | Snapshot | Result | MonitorStatus


class Observer(Protocol):
    def __call__(self, update: Update, /) -> None:
        """Take an update: a RunInfo, then events, episodes and snapshots, then the Result.

        It is called between steps, so it must return at once. Slow work goes behind a `Feed`.
        """
