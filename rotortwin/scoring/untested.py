"""What the bench itself left untested in a run, which is not the board's doing."""

import math

from rotortwin.scoring.labels import TOUCHDOWN
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.trip_rules import never_played, untested_trips
from rotortwin.scoring.truth import TICK


def untested(scorer: Scorer, total_samples: int) -> Reason | None:
    """Return the first fault or healthy time that the run gave no chance to judge."""
    truth, expect, end = scorer.truth, scorer.expect, total_samples / scorer.grid.rate
    scores = {(each.label, each.onset): each for each in scorer.score().episodes}
    for episode, room in truth.rooms(expect.settle, end).items():
        if (score := scores.get((episode.label, round(episode.onset - truth.zero, 9)))) is None:
            continue
        if score.is_decided_by_a_trip:
            continue
        was_tripped = any(s.power == "tripped" for s in truth.during(episode.onset, episode.end))
        if was_tripped and not score.in_time and (episode.masked or not score.judged_windows):
            return never_played(score.title)
        was_down = any(s.is_down for s in truth.during(episode.onset, episode.end))
        if was_down and not score.judged_windows:
            cause = "came while the rotor was down in a backup bearing"
        elif not room and not score.judged_windows:
            cause = "ended before the machine had run up, or before its ramp and 'settle' did"
        elif (
            scorer.is_latched(episode.onset, episode.onset + 2 * TICK) and not score.judged_windows
        ):
            cause = "came while the board was still latched by an earlier fault"
        elif not (episode.is_testable(expect.within, end) or score.in_time):
            cause = "was masked by an earlier fault"
        else:
            continue
        return Reason(Code.UNTESTED, f"{score.title} {cause}, so it was not tested.")
    is_hot = any(span.unscored == "overheated" for span in truth.spans)
    if is_hot and all(span.faults for span, _ in truth.judgeable(expect.settle, end)):
        cause = (
            "the motor was too hot for its insulation even with no fault, so no time was healthy."
        )
        return Reason(Code.UNTESTED, f"{cause} Lower its load, or its first heat.")
    down = next((span for span in truth.spans if span.label == TOUCHDOWN), None)
    if down and not scorer.score().false_alarms.healthy_windows:
        cause = f"the rotor was down at {down.start - truth.zero:g} s with no fault"
        return Reason(Code.UNTESTED, f"{cause}, and that left no healthy window to judge.")
    return untested_trips(scorer) or untested_for_link_faults(scorer)


def touchdown_in_commissioning(scorer: Scorer) -> Reason | None:
    """A board that was denied its commissioning is not to blame, unless it tripped the rotor."""
    truth = scorer.truth
    nuisances = (trip.time for trip in scorer.trips.scores if trip.finding == "nuisance")
    first_nuisance = next(nuisances, math.inf) + truth.zero
    for span in truth.spans:
        if span.unscored == "touchdown in commissioning" and span.start < first_nuisance:
            return Reason(
                Code.UNTESTED,
                f"the rotor was down at {span.start - truth.zero:g} s, during commissioning, so "
                "the board could not learn the healthy machine. Commission it while it levitates.",
            )
    return None


def untested_for_link_faults(scorer: Scorer) -> Reason | None:
    score = scorer.score()
    unjudged_faults = (
        e for e in score.episodes if not (e.judged_windows or e.is_decided_by_a_trip)
    )
    lost = [e.title for e in unjudged_faults if e.excused_windows]
    for episode, tracker in scorer.unmasked.items():
        end = min(episode.end, scorer.truth_until)
        unjudged = tracker.still_has_time(end) or not tracker.judged_windows
        if end - tracker.onset > scorer.expect.within and tracker.excused_windows and unjudged:
            lost.append(f"{episode.label}, unmasked at {tracker.onset - scorer.truth.zero:g} s,")
    if scorer.excused_healthy_windows and not score.false_alarms.healthy_windows:
        lost.append("healthy time")
    if not lost:
        return None
    cause = f"the link faults left no window of {lost[0]} to judge."
    return Reason(Code.UNTESTED, f"{cause} Make them milder, or move them.")
