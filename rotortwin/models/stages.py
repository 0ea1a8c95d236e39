"""Training runs that are built in code, one stage after another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.scenarios.timeline import Process, Timeline
from rotortwin.scoring.expect import Expect
from rotortwin.twin.machine import Fault, Machine


@dataclass(frozen=True)
class Stage:
    """A stretch of a run that is built in code. Its settings stay; its fault ends with it."""

    duration: float
    settings: Mapping[str, float] = field(default_factory=dict)
    fault: Fault | None = None
    commission: bool = False
    new_day: bool = False
    """The site is drawn afresh at its start, and it is not scored."""


def staged(
    machine: Machine,
    stages: Sequence[Stage],
    name: str = "staged",
    site: Site = PLANT,
    settle: float = 0.0,
) -> Scenario:
    """Return the scenario of one stage after another. The caller keeps their values in range."""

    def script(timeline: Timeline, /) -> Process:
        for index, stage in enumerate(stages):
            for setting, value in stage.settings.items():
                timeline.set(setting, value)
            if stage.fault:
                timeline.inject(stage.fault)
            if stage.commission:
                last = not any(later.commission for later in stages[index + 1 :])
                yield from timeline.commission(stage.duration, last)
            elif stage.new_day:
                timeline.day += 1
                yield from timeline.unscored("new day", stage.duration)
            else:
                yield timeline.wait(stage.duration)
            if stage.fault:
                timeline.clear(stage.fault.label)

    expect = Expect.model_construct(settle=settle)
    duration = sum(round(stage.duration, 3) for stage in stages)
    return Scenario(name, machine, duration, scripts=[script], expect=expect, site=site)


def training_seed(random: np.random.Generator) -> int:
    """Return a run's seed. Those that people type, and so test on, are far below it."""
    return int(random.integers(2**31, 2**32))
