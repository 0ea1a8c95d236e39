"""Counts a run's nuisance trips as false alarms, so that stopping the machine hides none."""

from dataclasses import replace

from rotortwin.campaign.plan import Trial
from rotortwin.hil.observe import Result
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scoring.score import MOST_SPANS, FalseAlarms

TRIP = "trip"
"""Stands for the label of an alarm that was only a TRIP."""


def verdict_period(result: Result) -> float:
    identity = result.info.identity
    return identity.period / identity.rate if identity else 0.0


def with_nuisance_trips(result: Result) -> FalseAlarms:
    """Return the false alarms, with one more for each trip that none of them led to."""
    alarms = result.score.false_alarms
    # The verdict that goes with a trip is for a window that ends a little before or after it.
    slack = 2 * verdict_period(result)
    more = [
        (trip.time, trip.time, trip.label or TRIP)
        for trip in result.score.trips
        if trip.finding == "nuisance"
        and not any(start - slack <= trip.time <= end + slack for start, end, _ in alarms.spans)
    ]
    spans = tuple(sorted([*alarms.spans, *more]))[:MOST_SPANS]
    return replace(alarms, count=alarms.count + len(more), spans=spans)


def time_lost(trial: Trial, result: Result) -> float:
    """Return the seconds of healthy time that nuisance trips kept from being shown."""
    if not result.score.trip_counts.get("nuisance"):
        return 0.0
    scenario = trial.scenario
    planned = truth_of_seed(scenario, trial.seed).judgeable(
        scenario.expect.settle, scenario.duration
    )
    healthy = sum(seconds for span, seconds in planned if not span.faults)
    return max(0.0, healthy - result.score.false_alarms.healthy_time)
