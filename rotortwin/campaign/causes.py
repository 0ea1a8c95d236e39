"""Names the disturbance behind a false alarm, by playing its run again with less of the site.

A seed moves each disturbance alike with or without the others, so a replay differs in nothing else.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

from rotortwin.campaign.plan import Trial
from rotortwin.campaign.trials import TrialResult
from rotortwin.scenarios.site import LAB, Site

REPLAY = "replay"
"""The first word of the last part of a replay's key."""


@dataclass(frozen=True)
class Cause:
    key: str
    time: float
    label: str
    alone: tuple[str, ...] = ()
    """The disturbances that each raise it on an otherwise steady day."""
    needed: tuple[str, ...] = ()
    """If none does: those without which it is not raised."""
    in_the_lab: bool = False
    """It is raised with no disturbance at all."""
    repeats: bool = True
    """It is raised again when the run is."""

    @property
    def name(self) -> str:
        if not self.repeats:
            return "not known: the alarm did not come again in the same run"
        if self.in_the_lab:
            return "no disturbance: it is raised in the lab too"
        if self.alone:
            return " or ".join(self.alone)
        if len(self.needed) == 1:
            return f"{self.needed[0]}, with the help of others"
        return f"{' and '.join(self.needed) or 'several disturbances'} together"


def find_causes(
    trial: Trial, result: TrialResult
) -> Generator[list[Trial], list[TrialResult], list[Cause]]:
    expect, names = trial.scenario.expect, list(trial.scenario.own_site.bands)
    slack = expect.max_window + expect.max_period
    alarms = [Cause(trial.key, start, label) for start, _, label in result.alarms]

    def raises(replay: TrialResult, alarm: Cause) -> bool:
        return any(start - slack <= alarm.time <= end + slack for start, end, _ in replay.alarms)

    def replays(sites: Sequence[Sequence[str]]) -> list[Trial]:
        return [_replay(trial, kept, alarms[-1].time + slack) for kept in sites]

    def cause_of(alarm: Cause) -> Cause:
        if not raises(whole, alarm):
            return replace(alarm, repeats=False)
        if raises(steady, alarm):
            return replace(alarm, in_the_lab=True)
        return replace(alarm, alone=_those(names, [raises(each, alarm) for each in singly]))

    def is_open(cause: Cause) -> bool:
        return cause.repeats and not (cause.in_the_lab or cause.alone)

    # With one disturbance or none, some of these are the same run.
    sites = list(dict.fromkeys([tuple(names), (), *((name,) for name in names)]))
    played = dict(zip(sites, (yield replays(sites)), strict=True))
    whole, steady, singly = played[tuple(names)], played[()], [played[name,] for name in names]
    causes = [cause_of(alarm) for alarm in alarms]
    if not any(map(is_open, causes)):
        return causes
    without = yield replays([[other for other in names if other != name] for name in names])
    return [
        replace(cause, needed=_those(names, [not raises(each, cause) for each in without]))
        if is_open(cause)
        else cause
        for cause in causes
    ]


def _those(names: Sequence[str], chosen: Sequence[bool]) -> tuple[str, ...]:
    return tuple(name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen)


def _replay(trial: Trial, kept: Sequence[str], until: float) -> Trial:
    """It stops soon after the last alarm. Its entries stay, so that they draw the same values."""
    scenario = trial.scenario
    site = Site(LAB.name, {name: scenario.own_site.bands[name] for name in kept})
    run, _, name = trial.key.rpartition(" | ")
    return Trial(
        f"{run} | {REPLAY} of {name} with {', '.join(kept) or 'no disturbance'}",
        replace(scenario, site=site, duration=round(min(scenario.duration, until), 3)),
        trial.seed,
        {**trial.written, "site": site.written(scenario.machine)},
    )
