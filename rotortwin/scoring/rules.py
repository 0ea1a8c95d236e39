"""The rules that a board can fail. A sentence begins with the key of `expect` that was broken."""

import math
from collections.abc import Iterator

from rotortwin.scoring.labels import TOUCHDOWN
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import EpisodeScore, Score
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.trip_rules import never_played, trip_failures, untested_trips
from rotortwin.scoring.truth import TICK


def failures(
    scorer: Scorer,
    total_samples: int,
    finished: bool,
    pardon_stalls: bool = False,
    extra_time: float = 0.0,
    score: Score | None = None,
) -> list[Reason]:
    """Return the reasons to fail. For a run cut short, only those that its rest could not mend.

    `pardon_stalls` supposes the best of each verdict that was missing after a stall of the host.
    `extra_time` is added to `within` and `trip_within`.
    `score` may leave out episodes that are over, and their reasons are then left out too.
    """
    score = score or scorer.score()
    if pardon_stalls:
        score.windows.no_answer -= scorer.after_stalls.no_answer
        score.windows.correct += scorer.after_stalls.judged
    # The best that could still have come: every remaining window due, judged and right.
    to_come = 0 if finished else scorer.owed(total_samples)
    return [
        *_declarations(scorer, score),
        *_answers(scorer, score, to_come),
        *trip_failures(scorer, extra_time),
        *_false_alarms(scorer, score),
        *_decoys(scorer, score),
        *_episodes(scorer, score, pardon_stalls, extra_time),
        *_recovery(scorer, finished),
        *_accuracy(scorer, score, to_come),
        *(_not_judged(scorer, score, total_samples) if finished else ()),
    ]


def untested(scorer: Scorer, total_samples: int) -> Reason | None:
    """Return what the bench itself left untested, which is not the board's doing."""
    truth, expect, end = scorer.truth, scorer.expect, total_samples / scorer.grid.rate
    scores = {(each.label, each.onset): each for each in scorer.score().episodes}
    for episode, room in truth.rooms(expect.settle, end).items():
        if (score := scores.get((episode.label, round(episode.onset - truth.zero, 9)))) is None:
            continue
        if _is_decided_by_a_trip(score):
            continue
        was_tripped = any(s.power == "tripped" for s in truth.during(episode.onset, episode.end))
        if was_tripped and not score.in_time and (episode.masked or not score.judged_windows):
            return never_played(_name(score))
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
        return Reason(Code.UNTESTED, f"{_name(score)} {cause}, so it was not tested.")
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


def spoilt_commissioning(scorer: Scorer) -> Reason | None:
    """A board that was denied its commissioning is blameless, unless its own trip did that."""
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


def _is_decided_by_a_trip(episode: EpisodeScore) -> bool:
    """A stopped machine gives no window to judge, so the fault needs none."""
    is_tripped = episode.tripped_after is not None and (episode.in_time or not episode.masked)
    return is_tripped or episode.trip is not None


def untested_for_link_faults(scorer: Scorer) -> Reason | None:
    score = scorer.score()
    unjudged_faults = (
        e for e in score.episodes if not (e.judged_windows or _is_decided_by_a_trip(e))
    )
    lost = [_name(e) for e in unjudged_faults if e.excused_windows]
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


def _percent(share: float) -> str:
    return f"{100 * share:.4g} %"


def _declarations(scorer: Scorer, score: Score) -> Iterator[Reason]:
    grid, expect = scorer.grid, scorer.expect
    for code, what, seconds, limit in (
        (Code.MAX_WINDOW, "window", grid.window / grid.rate, expect.max_window),
        (Code.MAX_PERIOD, "verdict period", grid.period / grid.rate, expect.max_period),
        (Code.DEADLINE, "latency", scorer.answers.latency, expect.deadline),
    ):
        if seconds > limit + TICK:
            cause = f"the board's {what} is {seconds:g} s, and {limit:g} s is allowed."
            yield Reason(code, f"{code}: {cause}")
    if count := score.discarded.impossible:
        yield Reason(
            Code.PROTOCOL,
            f"{count} verdicts named samples that had not been sent, "
            "or more samples than the board's window.",
        )


def _answers(scorer: Scorer, score: Score, to_come: int) -> Iterator[Reason]:
    windows, expect, discarded = score.windows, scorer.expect, score.discarded
    if windows.no_answer > expect.no_answer * (windows.due + to_come) + TICK:
        late = f" {discarded.late} came past the deadline of {expect.deadline:g} s."
        extra = f" {discarded.extra} were for windows already answered, and earned nothing."
        unknown = f" For {windows.abstained} of them the board said 'unknown'."
        yield Reason(
            Code.NO_ANSWER,
            f"no_answer: {windows.no_answer} of {windows.due} due verdicts did not come in time "
            f"({_percent(windows.no_answer / windows.due)}), and {_percent(expect.no_answer)} "
            f"is allowed.{unknown if windows.abstained else ''}{late if discarded.late else ''}"
            f"{extra if discarded.extra else ''}",
        )


def _false_alarms(scorer: Scorer, score: Score) -> Iterator[Reason]:
    alarms, allowed = score.false_alarms, scorer.expect.false_alarms
    if alarms.count > allowed and alarms.first:
        time, label = alarms.first
        yield Reason(
            Code.FALSE_ALARMS,
            f"false_alarms: {alarms.count} raised, and {allowed} allowed. "
            f"The first was {label}, at {time:.6g} s.",
        )


def _decoys(scorer: Scorer, score: Score) -> Iterator[Reason]:
    """A decoy's wrong name is a false alarm of the fault that it names."""
    misnamed = [episode for episode in score.episodes if episode.misnamed]
    count = score.false_alarms.count + sum(len(episode.misnamed) for episode in misnamed)
    for decoy in misnamed if count > scorer.expect.false_alarms else ():
        cause = f"the decoy {_name(decoy)} was called {decoy.misnamed[0]}."
        yield Reason(Code.MISNAMED_DECOY, f"false_alarms: {cause}")


def _episodes(
    scorer: Scorer, score: Score, pardon_stalls: bool, extra_time: float
) -> Iterator[Reason]:
    lost = [
        tracker.score(False, scorer.truth.zero)
        for tracker in scorer.open_episodes
        if tracker.episode.needs_a_name
        and not tracker.episode.masked
        and tracker.missed_for_good(scorer.scored_until)
        and scorer.truth.spans[-1].unscored != "start-up"  # which holds the clock back
    ]
    tested = (e for e in score.required if e.judged_windows or _is_decided_by_a_trip(e))
    required = [*(e for e in tested if not e.trip), *lost]
    for name, episode in [*((_name(e), e) for e in required), *_unmasked(scorer)]:
        if pardon_stalls and episode.missed_after_a_stall:
            continue
        if not episode.detected:
            yield Reason(Code.NOT_DETECTED, f"within: {name} was not detected.")
        elif episode.delay is None:
            yield Reason(
                Code.NOT_IDENTIFIED,
                f"identify: {name} {_not_identified(episode)} "
                f"(identify: {scorer.expect.identify}).",
            )
        elif episode.delay > episode.allowed_delay + extra_time + TICK:
            yield Reason(
                Code.IDENTIFIED_LATE,
                f"within: {name} was identified after {episode.delay:.4g} s, "
                f"and {episode.allowed_delay:g} s is allowed.",
            )


def _not_identified(episode: EpisodeScore) -> str:
    called = " or ".join(episode.called)
    if not episode.was_ever_named:
        return f"was called {called}" if called else "raised an alarm, but was never identified"
    also = f", and it was also called {called}" if called else ""
    return f"was identified at times, but that verdict did not hold{also}"


def _recovery(scorer: Scorer, finished: bool) -> Iterator[Reason]:
    """However long the run is, and so however many verdicts `no_answer` would let go."""
    recovery, zero, within = scorer.recovery, scorer.truth.zero, scorer.expect.within
    missed, since = recovery.longest
    silence = missed * scorer.grid.period / scorer.grid.rate
    if finished and recovery.missed:
        yield Reason(
            Code.NO_RECOVERY,
            "The board did not recover from a link fault: "
            f"no verdict came from {recovery.since - zero:g} s on.",
        )
    elif silence > within + TICK:
        yield Reason(
            Code.SLOW_RECOVERY,
            f"within: after a link fault the board gave no verdict for {silence:.4g} s, from "
            f"{since - zero:g} s, and {within:g} s is allowed.",
        )


def _unmasked(scorer: Scorer) -> Iterator[tuple[str, EpisodeScore]]:
    """Yield the masked faults that then lasted for longer than `within` with no mask."""
    running = [tracker.episode for tracker in scorer.open_episodes]
    for episode, tracker in scorer.unmasked.items():
        had_time = not tracker.still_has_time(min(episode.end, scorer.truth_until))
        settled = episode not in running or tracker.missed_for_good(scorer.scored_until)
        if had_time and settled and tracker.judged_windows:
            score = tracker.score(episode not in running, scorer.truth.zero)
            yield f"{score.label}, unmasked at {score.onset:g} s,", score


def _accuracy(scorer: Scorer, score: Score, to_come: int) -> Iterator[Reason]:
    windows, least = score.windows, scorer.expect.accuracy
    if windows.correct + to_come < least * (windows.judged + to_come) - TICK:
        yield Reason(
            Code.ACCURACY,
            f"accuracy: {windows.correct} of {windows.judged} judged windows were right "
            f"({_percent(windows.correct / windows.judged)}), and {_percent(least)} is required.",
        )


def _not_judged(scorer: Scorer, score: Score, total_samples: int) -> Iterator[Reason]:
    grid = scorer.grid
    why = (
        f"the board's window is {grid.window / grid.rate:g} s, every {grid.period / grid.rate:g} s"
    )
    if scorer.latches:
        why += ", and it latches, so time after a fault is not scored"
    if scorer.has_abstained:
        why += ", and it said 'unknown', which is free in a stop or a ramp but shows nothing"
    # A run with a gap that the bench left cannot pass, and its other gaps may be the bench's too.
    if untested(scorer, total_samples):
        return
    if not (score.windows.judged or score.trips or any(each.trip for each in score.episodes)):
        yield Reason(Code.NOT_JUDGED, f"No window was judged: {why}.")
        return
    for episode in score.episodes:
        if not (episode.judged_windows or _is_decided_by_a_trip(episode)):
            yield Reason(Code.NOT_JUDGED, f"No window of {_name(episode)} was judged: {why}.")
    # Otherwise a long window would excuse a board from showing that it raises no false alarm.
    judgeable = scorer.truth.judgeable(scorer.expect.settle, total_samples / grid.rate)
    if not score.false_alarms.healthy_windows and any(not span.faults for span, _ in judgeable):
        yield Reason(Code.HEALTHY_NOT_JUDGED, f"No healthy window was judged: {why}.")


def _name(episode: EpisodeScore) -> str:
    return f"{episode.name} at {episode.onset:g} s"
