"""What the bench knows of a run, besides its truth and its verdicts."""

from dataclasses import dataclass

from rotortwin.scoring.reasons import UNFINISHED, Code, Reason
from rotortwin.scoring.timing import Timing


@dataclass
class LinkCounts:
    """Frames are those that carry samples."""

    frames_sent: int = 0
    frames_refused: int = 0
    """The port would not take them, because the board was not reading."""
    frames_confirmed: int = 0
    """Those sent before the board's latest acknowledgement."""
    frames_received: int = 0
    frames_unknown: int = 0
    """Those between an acknowledgement and a reset, which took the board's count with it."""
    frames_destroyed: int = 0
    """By injected link faults."""
    verdicts_destroyed: int = 0
    """Likewise. They are scored as the board sent them."""
    frames_damaged: int = 0
    """From the board to the host."""
    frames_damaged_at_board: int = 0
    round_trip: float | None = None
    line_share: float | None = None
    clipped_samples: int = 0
    resets: int = 0
    longest_compute: float | None = None
    """Seconds for one verdict, as the board reports them."""
    most_instructions: int | None = None
    """For one verdict, from a board that counts them."""
    most_link_instructions: int | None = None
    """Likewise, to receive the samples between two windows."""
    acknowledged: bool = True
    """False for a plain board, whose losses are not known. The counts below are only for one."""
    other_replies: int = 0
    echoes: int = 0
    stray_bytes: int = 0

    @property
    def frames_lost(self) -> int:
        missing = self.frames_confirmed - self.frames_received - self.frames_unknown
        return max(self.frames_refused + self.frames_destroyed, missing)

    @property
    def frames_unconfirmed(self) -> int:
        return self.frames_sent - self.frames_received - self.frames_lost


@dataclass(frozen=True)
class HottestWinding:
    """True temperatures in °C, with no sensor's error."""

    temperature: float
    time: float
    """Of the machine, when it was reached."""
    at_start: float
    insulation_class: str
    limit: float
    """What that class tolerates for its whole life."""
    rotor: float
    """The rotor's highest."""
    short_time_limit: float


@dataclass(frozen=True)
class RunProgress:
    """What is known of a run, besides its truth and its verdicts."""

    samples_sent: int
    total_samples: int
    now: float
    """The machine time up to which the scorer has waited for verdicts."""
    timing: Timing
    link: LinkCounts
    violations: tuple[Reason, ...] = ()
    """Reasons to fail that no key of `expect` can lift."""
    gave_up_at: float | None = None
    notes: tuple[str, ...] = ()
    error: Reason | None = UNFINISHED
    second_reader: Reason | None = None
    """The error to give for missing replies, if another program had the port open."""
    starved: float = 0.0
    """The longest that a virtual board waited for a processor, in seconds."""
    hottest: HottestWinding | None = None
    """If the temperatures followed the losses."""


class Violations(dict[Reason, None]):
    """How the board broke the protocol: each way once, in order."""

    def add(self, code: Code, sentence: str) -> None:
        self[Reason(code, sentence)] = None
