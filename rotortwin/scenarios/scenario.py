"""A scenario, and the run that one seed makes of it."""

import hashlib
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from rotortwin.errors import InputError
from rotortwin.recordings.machine import RecordedMachine
from rotortwin.scenarios.entries import LeftOut, TimelineEntry, without
from rotortwin.scenarios.link_faults import LinkEntry
from rotortwin.scenarios.own_machines import blaming
from rotortwin.scenarios.ranges import Rng
from rotortwin.scenarios.site import PLANT, Site, site_named
from rotortwin.scenarios.site_fit import fit_site
from rotortwin.scenarios.timeline import Controls, Process, Timeline, to_steps
from rotortwin.scoring.expect import Expect, TimingLimits
from rotortwin.twin.machine import Machine
from rotortwin.twin.motors import RUNNING, TEMPERATURE

MAX_SEED = 2**32 - 1
# Keeps the timeline's draws apart from the machine's.
_STREAM = 0x54494D45


FirstHeat = Literal["cold", "hot", "site"] | float
"""At the air's temperature, as after long running, as the site draws it, or at so many °C."""


class Script(Protocol):
    """A simpy process that plays a part of a scenario."""

    def __call__(self, timeline: Timeline, /) -> Process: ...


@dataclass(frozen=True)
class Scenario:
    name: str
    machine: Machine
    duration: float
    """Seconds of machine time, a recording's reference included."""
    entries: Sequence[TimelineEntry] = ()
    scripts: Sequence[Script] = ()
    expect: Expect = field(default_factory=Expect)
    timing: TimingLimits = field(default_factory=TimingLimits)
    seed: int | None = None
    standstill: bool = False
    zero: float = 0.0
    """See `Truth.zero`."""
    description: str = ""
    path: str = ""
    digest: str = ""
    """A SHA-256 of the file, and of the machine or recording that it names."""
    scripted: bool = False
    """A user's Python steers it, so it cannot be checked beforehand."""
    link: Sequence[LinkEntry] = ()
    left_out: LeftOut = "nothing"
    """These are drawn and not played, so that a seed gives all else as it would with them."""
    site: Site = PLANT
    heat: FirstHeat | None = None
    """How warm the machine begins. Without it, the site gives the temperature."""
    ends_at_a_trip: bool = False
    """Once no fault and no start is still to come."""
    machine_name: str = ""
    recording_files: tuple[str, ...] = ()
    """The recording, and then its reference, as the scenario's file has them."""

    @cached_property
    def own_site(self) -> Site:
        """The site as it is played: what affects this machine, narrowed to suit these entries."""
        with blaming(self.machine):
            return fit_site(self.site, self.machine, self.entries, self.standstill or self.may_stop)

    @property
    def stated_site(self) -> Site:
        """`own_site`, less a temperature that it does not even begin with."""
        site = self.own_site
        if self.heat in (None, "site"):
            return site
        return replace(site, bands={n: b for n, b in site.bands.items() if n != TEMPERATURE.name})

    @property
    def may_stop(self) -> bool:
        return RUNNING in self.machine.settings and any(
            RUNNING.name in entry.settings for entry in self.entries
        )

    @property
    def times_trips(self) -> bool:
        return any(entry.trip for entry in self.entries)

    @cached_property
    def steps(self) -> int:
        return to_steps(self.duration)

    def at_site(self, name: str) -> "Scenario":
        if isinstance(self.machine, RecordedMachine):
            raise InputError(
                f"{self.path} plays a recording, which has the site that it was made at."
            )
        return replace(self, site=site_named(name))

    def choose_seed(self, seed: int | None) -> int:
        """Return the given seed, else the scenario's, else a fresh one."""
        return choose_seed(seed, self.seed)

    def timeline(self, rng: Rng, start: Callable[[Mapping[str, float]], Controls]) -> Timeline:
        """Draw the ranges, and return the timeline of what `start` makes of the first settings."""
        entries = without([entry.draw(rng) for entry in self.entries], self.left_out)
        settings = self.machine.default_settings()
        for entry in entries:
            if entry.at == 0:
                settings |= entry.settings
        timeline = Timeline(
            self.machine,
            start(settings),
            settings,
            rng,
            self.zero,
            self.own_site,
            self.expect.settle,
        )
        # A script may make first settings too, and the start-up depends on them.
        start_up = [self._start_up] if self.standstill else []
        for script in [*self.scripts, *start_up, *(entry.play for entry in entries)]:
            timeline.env.process(script(timeline))
        return timeline

    def _start_up(self, timeline: Timeline, /) -> Process:
        try:
            pinned = {name for e in self.entries if e.at.high == 0 for name in e.settings}
            kept = {name: timeline.settings[name] for name in pinned} | timeline.pins
            seconds = timeline.startup_time(kept)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        yield from timeline.start_up(seconds)


def choose_seed(*given: int | None) -> int:
    """Return the first seed that is given, or else one that no board can know."""
    return next((seed for seed in given if seed is not None), secrets.randbelow(MAX_SEED + 1))


def derived_seed(seed: int, key: str) -> int:
    """Return the seed of one among several runs that share `seed`."""
    return int.from_bytes(hashlib.sha256(f"{seed} {key}".encode()).digest()[:4])


def timeline_rng(seed: int) -> Rng:
    return np.random.default_rng([seed, _STREAM])
