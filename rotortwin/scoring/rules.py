"""The rules that a board can fail. A sentence begins with the key of `expect` that was broken."""

from collections.abc import Iterator

from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import EpisodeScore, Score
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.trip_rules import trip_failures
from rotortwin.scoring.truth import TICK
from rotortwin.scoring.untested import untested


def failures(
    scorer: Scorer,
    total_samples: int,
    finished: bool,
    excuse_stalls: bool = False,
    extra_time: float = 0.0,
    score: Score | None = None,
) -> list[Reason]:
    """Return the reasons to fail. For a run cut short, only those that its rest could not mend.

    `excuse_stalls` supposes the best of each verdict that was missing after a stall of the host.
    `extra_time` is added to `within` and `trip_within`.
    `score` may leave out episodes that are over, and their reasons are then left out too.
    """
    score = score or scorer.score()
    if excuse_stalls:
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
        *_episodes(scorer, score, excuse_stalls, extra_time),
        *_recovery(scorer, finished),
        *_accuracy(scorer, score, to_come),
        *(_not_judged(scorer, score, total_samples) if finished else ()),
    ]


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
        cause = f"the decoy {decoy.title} was called {decoy.misnamed[0]}."
        yield Reason(Code.MISNAMED_DECOY, f"false_alarms: {cause}")


def _episodes(
    scorer: Scorer, score: Score, excuse_stalls: bool, extra_time: float
) -> Iterator[Reason]:
    lost = [
        tracker.score(False, scorer.truth.zero)
        for tracker in scorer.open_episodes
        if tracker.episode.needs_a_name
        and not tracker.episode.masked
        and tracker.missed_for_good(scorer.scored_until)
        and scorer.truth.spans[-1].unscored != "start-up"  # which holds the clock back
    ]
    tested = (e for e in score.required if e.judged_windows or e.is_decided_by_a_trip)
    required = [*(e for e in tested if not e.trip), *lost]
    for name, episode in [*((e.title, e) for e in required), *_unmasked(scorer)]:
        if excuse_stalls and episode.missed_after_a_stall:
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
        if not (episode.judged_windows or episode.is_decided_by_a_trip):
            yield Reason(Code.NOT_JUDGED, f"No window of {episode.title} was judged: {why}.")
    # Otherwise a long window would excuse a board from showing that it raises no false alarm.
    judgeable = scorer.truth.judgeable(scorer.expect.settle, total_samples / grid.rate)
    if not score.false_alarms.healthy_windows and any(not span.faults for span, _ in judgeable):
        yield Reason(Code.HEALTHY_NOT_JUDGED, f"No healthy window was judged: {why}.")
