"""The one interface of every machine.

The scenario check, the OPC UA tree and `rotortwin list` all follow from what a machine says of
its channels, settings and faults, so a new machine or fault is declared in one place.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import InputError

Floats = NDArray[np.float64]
Category = Literal["defect", "failure", "supply", "load"]
"""A machine works on with a defect, and not with a failure. The others lie outside the machine."""

STEPS_PER_SECOND = 1000
VIBRATION_RATE = 25_600
LEAST_PACE = 1.5
"""Times real time. A slower machine would leave too little of each step for the link."""


def samples_before(step: int, rate: float) -> int:
    """Return how many samples, the first at time zero, come before a step begins."""
    return math.ceil(step * rate / STEPS_PER_SECOND - 1e-9)


@dataclass(frozen=True)
class SensorFlaws:
    """How the sensor between a channel and the board errs, as shares of the rated value."""

    noise: float = 0.0
    """The standard deviation of white noise."""
    gain: float = 0.0
    """The gain error is drawn once per run, uniformly within plus or minus this."""
    offset: float = 0.0
    """The offset is drawn likewise."""


@dataclass(frozen=True)
class Channel:
    """One signal of a machine, in an SI unit."""

    name: str
    unit: str
    meaning: str
    rated: float
    """The per-unit base: the signal's peak at the rated operating point."""
    full_scale: float
    """The range, plus and minus, of an ADC whose board does not ask for another."""
    flaws: SensorFlaws = SensorFlaws()
    quantity: str = ""
    """Such as `current`, `voltage`, `speed` or `position`. Those of one quantity share a plot."""
    alternating: bool = False
    """It swings about zero, so a meter shows its RMS and not its mean."""
    group: str = ""
    """Names a set: three alternating channels are three phases, and any two make an orbit."""
    clearance: float | None = None
    """For a position in an orbit: the radius at which the rotor touches its bearing."""


@dataclass(frozen=True)
class Parameter:
    """A number that a scenario may give: a setting, a severity or an option of a fault."""

    name: str
    unit: str
    """An SI unit, `SHARE` or `COUNT`."""
    meaning: str
    low: float
    high: float
    default: float | None = None
    """None: a severity must be given, and an option may be left out."""
    healthy: tuple[float, float] | None = None
    """For a severity: values in this closed band are no fault, and are refused."""
    whole: tuple[float, str] | None = None
    """For a share: what 100 % is, and its unit, so that users may write `5 N m` instead."""
    advice: str = ""
    """What to do instead, said when a value is out of range."""
    for_vibration: bool = False
    """For a site setting: only `Machine.vibration_channels` show it."""


@dataclass(frozen=True)
class FaultKind:
    """A fault that a machine can have."""

    name: str
    meaning: str
    places: tuple[str, ...] = ()
    severity: Parameter | None = None
    options: tuple[Parameter, ...] = ()
    can_ramp: bool = True
    severity_parts: tuple[str, ...] = ()
    """Options that add up to the severity, and may be given in its place."""
    category: Category = "defect"
    displaces: tuple[str, float] | None = None
    """A site setting that the fault replaces, and how far a severity of one moves it."""
    usual: tuple[float, float] | None = None
    """The severities that a datasheet searches, if not all that the fault can have."""
    alike_places: bool = True
    """If so, a datasheet searches them together."""
    for_vibration: bool = False
    """It is faint outside `Machine.vibration_channels`."""
    needs_heat: bool = False
    """Its harm is heat, so the temperatures must follow the losses in a run that has it."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(Fault(self.name, place).label for place in self.places or [None])

    def severity_of(self, fault: "Fault") -> float | None:
        if fault.severity is None and self.severity_parts:
            return sum(fault.options.get(part, 0.0) for part in self.severity_parts)
        return fault.severity


@dataclass(frozen=True)
class Fault:
    """A fault to inject. Values are in the units of its `FaultKind`."""

    kind: str
    place: str | None = None
    severity: float | None = None
    options: Mapping[str, float] = field(default_factory=dict)
    ramp: float = 0.0
    """Seconds over which it grows from healthy to its severity."""

    @property
    def label(self) -> str:
        return self.kind if self.place is None else f"{self.kind}/{self.place}"


@dataclass(frozen=True)
class MachineEvent:
    """Something that happened to the machine, such as a touchdown or a stall."""

    time: float
    name: str
    detail: str


class Twin(ABC):
    """A running machine.

    Changes take effect at the next step. None does I/O, compiles or builds a large table, since
    the real-time clock is running. Callers pass only what `Machine.check` accepted.
    """

    @abstractmethod
    def advance(self, steps: int) -> Floats:
        """Return the next `steps` milliseconds: a row per sample, a column per channel.

        The first row of a run is time zero. The values come before `Channel.flaws`, and do not
        depend on how a run is cut into calls.
        """

    @abstractmethod
    def set(self, name: str, value: float) -> None:
        """Change a setting, a site setting, or a part of one, as in `supply_unbalance.angle`."""

    @abstractmethod
    def inject(self, fault: Fault) -> None:
        """Switch a fault on, beside any others. No two of them have one label."""

    @abstractmethod
    def clear(self, label: str) -> None:
        """Switch a fault off, at once."""

    def set_contactor(self, closed: bool) -> None:  # noqa: B027
        """Cut the machine's power, or give it back. `Machine.contactor_delay` has passed."""

    def start_vibration(self) -> None:
        """Compute `Machine.vibration_channels` too. Call it before the first step."""
        raise NotImplementedError

    def take_vibration(self) -> Floats:
        """Return the vibration of the last `advance`, at `VIBRATION_RATE`."""
        raise NotImplementedError

    def drift(self, gains: Floats, offsets: Floats) -> None:  # noqa: B027
        """Move the errors of sensors inside the machine, by shares of each channel's tolerance."""

    def close(self) -> None:  # noqa: B027
        """Let go of what it holds outside Python."""

    @cached_property
    def events(self) -> list[MachineEvent]:
        """Append to it what happens to the machine."""
        return []

    def take_events(self) -> list[MachineEvent]:
        """Return what has happened since the last call."""
        events, self.events = self.events, []
        return events

    def shaft_speed(self) -> float:
        """Return the true speed in rad/s, or NaN for a machine that has none."""
        return math.nan

    def is_ramping(self) -> bool:
        """Return whether a drive is still on its way to the speed that was last set."""
        return False

    def is_stalled(self) -> bool:
        """Return whether the machine would have to run up again, were its faults cleared."""
        return False

    def touchdowns(self) -> Sequence[tuple[int, int]]:
        """Return the first step and the end of each time that the rotor has been down.

        The last one's end may lie ahead, and moves on while the rotor still touches.
        """
        return ()

    def has_run_up(self) -> bool:
        """Return whether it is back at about the speed at which it settles when healthy."""
        return True


class Machine(ABC):
    """What a machine is. Immutable and picklable; `start` makes a running one."""

    kind: str
    rate: float
    """Samples per second."""
    contactor_delay: float | None = None
    """Seconds from a trip or a reclose until it acts. None if nothing can cut its power."""

    def __init_subclass__(cls) -> None:
        cls.kind = getattr(cls, "kind", cls.__name__.lower())

    @property
    @abstractmethod
    def channels(self) -> tuple[Channel, ...]: ...

    @property
    def vibration_channels(self) -> tuple[Channel, ...]:
        """Further channels, at `VIBRATION_RATE`, which are computed only if someone takes them."""
        return ()

    @property
    def thermal_channels(self) -> tuple[Channel, ...]:
        """Further channels, with a sample a step. Taking one makes the heat follow the losses."""
        return ()

    def channels_by_name(self) -> dict[str, Channel]:
        """Return all sorts, by their names in lower case."""
        offered = *self.channels, *self.vibration_channels, *self.thermal_channels
        return {each.name.lower(): each for each in offered}

    def needs_vibration(self, names: Iterable[str]) -> bool:
        return not {name.lower() for name in names}.isdisjoint(
            each.name for each in self.vibration_channels
        )

    def rate_of(self, names: Iterable[str]) -> float:
        """Return the rate of the fastest of these channels. The others are interpolated to it."""
        return VIBRATION_RATE if self.needs_vibration(names) else self.rate

    def highest_rate(self, names: Iterable[str]) -> float:
        """Return the most that a board may ask for, with these channels."""
        return self.rate_of(names) * (1 + 1e-9)

    @property
    def settings(self) -> tuple[Parameter, ...]:
        """What a scenario may change in a healthy machine. Each has a default."""
        return ()

    @property
    def site_settings(self) -> tuple[Parameter, ...]:
        """What the site moves, unless a scenario pins it. Each default is the rated value."""
        return ()

    @property
    def fixed_by_file(self) -> frozenset[str]:
        """The site settings that the machine's own file states, and that no site moves."""
        return frozenset()

    @property
    def fixed_at_start(self) -> frozenset[str]:
        """The settings that cannot change once it runs."""
        return frozenset()

    @property
    def files(self) -> tuple[Path, ...]:
        """Those that its own file names, and that decide what it does."""
        return ()

    def has_drive(self) -> bool:
        """Return whether it is a motor on one of rotortwin's drives."""
        return False

    def pace(self) -> float | None:
        """Measure how many times real time it runs at, if that is in doubt."""
        return None

    @property
    def faults(self) -> tuple[FaultKind, ...]:
        return ()

    def fault_categories(self) -> Mapping[str, Category]:
        return {kind.name: kind.category for kind in self.faults}

    def facts(self) -> dict[str, tuple[float | str, str]]:
        """Return the nameplate and what was derived from it: name to value and unit."""
        return {}

    @abstractmethod
    def start(
        self, seed: int, settings: Mapping[str, float] | None = None, standstill: bool = False
    ) -> Twin:
        """Return a twin that is settled at `settings`, or at rest, with its kernel compiled."""

    def startup_time(self, settings: Mapping[str, float]) -> float:
        """Return the seconds from standstill until the machine has settled.

        Raises InputError if it cannot start so.
        """
        raise InputError(f"this {self.kind} cannot start from standstill.")

    def check(self, settings: Mapping[str, float], faults: Sequence[Fault]) -> None:  # noqa: B027
        """Raise InputError if these cannot hold together. Each value is already in its range."""

    def check_passage(self, name: str, start: float, end: float) -> None:  # noqa: B027
        """Raise InputError if a setting cannot take every value between two that it can have."""

    def all_settings(self) -> dict[str, Parameter]:
        return {setting.name: setting for setting in (*self.settings, *self.site_settings)}

    def setting(self, name: str) -> Parameter:
        return self.all_settings()[name]

    def fault_kind(self, name: str) -> FaultKind:
        return {kind.name: kind for kind in self.faults}[name]

    def default_settings(self) -> dict[str, float]:
        return {s.name: s.default for s in self.settings if s.default is not None}


def check_pace(machine: Machine) -> None:
    if (pace := machine.pace()) is not None and pace < LEAST_PACE:
        raise InputError(
            f"this machine runs at {pace:.2g} times real time here, and real time needs "
            f"{LEAST_PACE:g}. Use the lockstep clock, or lower its 'rate'."
        )


RECENT_STEPS = 128
"""For which a snapshot of a run holds the latest samples."""
MAX_DURATION = 30 * 24 * 3600.0


def channel_groups(channels: Sequence[Channel]) -> dict[str, list[int]]:
    """Return the columns of each group."""
    groups: dict[str, list[int]] = {}
    for column, channel in enumerate(channels):
        if channel.group:
            groups.setdefault(channel.group, []).append(column)
    return groups
