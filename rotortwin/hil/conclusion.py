"""A run's scorer and its result, for a live run and a stored one alike."""

from collections.abc import Iterator

from rotortwin.hil.observe import Result, RunInfo
from rotortwin.scoring.control import Control, for_a_control_run, with_control
from rotortwin.scoring.outcome import decide
from rotortwin.scoring.plain import PeriodicAnswers, StandingAnswers
from rotortwin.scoring.progress import LinkCounts, RunProgress
from rotortwin.scoring.reasons import Blame, Reason
from rotortwin.scoring.score import Score
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.trip_rules import met_at_will
from rotortwin.scoring.truth import TICK, Truth
from rotortwin.scoring.windows import Grid


def new_scorer(info: RunInfo, truth: Truth, total_samples: int) -> Scorer:
    assert info.identity
    grid, answers = Grid(info.identity.rate, info.identity.window, info.identity.period), None
    if plain := info.board.plain:
        kind = StandingAnswers if plain.on_change else PeriodicAnswers
        answers = kind(grid, truth, info.expect, plain.latency, total_samples)
    return Scorer(truth, info.expect, grid, info.board.latches, answers)


def conclude(info: RunInfo, scorer: Scorer, progress: RunProgress) -> Result:
    reasons = decide(scorer, progress, [fault for fault in info.link_faults if fault.harms])
    score, notes = scorer.score(), [*progress.notes, *info.cautions]
    reasons = with_rules_of_control(info, scorer, score, reasons)
    if control := info.control:
        notes.append(f"A control run with no faults came first, and raised {_alarms(control)}.")
    notes.extend(_protection(scorer, progress))
    if count := scorer.alarms_in_starts:
        notes.append(
            f"Alarms while the healthy machine ran up: {count}. That time is not scored. If an "
            "alarm stops your machine, list its label under 'trips' in a board file."
        )
    if stalls := progress.timing.stalls:
        notes.append(
            f"The host stalled {'once' if stalls == 1 else f'{stalls} times'}, and machine time "
            f"paused for {progress.timing.paused:.3g} s in all."
        )
    if info.board.is_client:
        notes.append("The board was an OPC UA client: no real hardware was tested.")
    elif info.board.virtual:
        notes.append("The board was virtual: no real hardware was tested.")
    if info.clock == "lockstep":
        notes.append("The clock was lockstep: the board's compute time was not tested.")
    if info.link_faults:
        notes.append(_harm_done(score, progress.link))
        notes.extend(_given_more_time(score))
    if not (score.false_alarms.healthy_time or (control and control.false_alarms.healthy_time)):
        notes.append("No healthy time was shown, so nothing is known of false alarms.")
    if score.windows.no_answer and (noise := _noise(info, progress.link)):
        notes.append(noise)
    return Result(
        info, reasons, tuple(notes), score, progress.timing, progress.link, progress.hottest
    )


def with_rules_of_control(
    info: RunInfo, scorer: Scorer, score: Score, reasons: tuple[Reason, ...]
) -> tuple[Reason, ...]:
    """Return the reasons of a run that is a control run, that had one, or that had none."""
    if info.is_control:
        plain = info.board.plain
        reasons = for_a_control_run(reasons, bool(plain and plain.on_change and not plain.alive))
    if info.control:
        return with_control(reasons, score, info.control, info.firmware)
    may_be_a_timer = info.expect.control == "auto" and score.trip_counts and not reasons
    return (doubt,) if may_be_a_timer and (doubt := met_at_will(scorer)) else reasons


def never_begun(info: RunInfo, error: Reason) -> Result:
    """Return the result of a run that sent no sample. What its control run found stands."""
    found = info.control.told_reasons if info.control else ()
    return Result(info, (*(each for each in found if each.blame is Blame.BOARD), error))


def _protection(scorer: Scorer, progress: RunProgress) -> Iterator[str]:
    if seconds := scorer.truth.time_tripped(scorer.truth_until):
        yield f"The machine was tripped for {seconds:.4g} s, which was not scored."
    if (hottest := progress.hottest) and hottest.temperature > hottest.limit:
        yield (
            f"A winding reached {hottest.temperature:.0f} °C at {hottest.time:g} s, which is over "
            f"the {hottest.limit:g} °C of its insulation class {hottest.insulation_class}."
        )


def _alarms(control: Control) -> str:
    count = control.false_alarms.count
    return f"{count or 'no'} false alarm{'s' * (count > 1)}"


def _harm_done(score: Score, link: LinkCounts) -> str:
    return (
        f"The link faults excused {score.windows.excused} windows. They destroyed "
        f"{link.frames_destroyed} frames of samples, and {link.verdicts_destroyed} verdicts, "
        "which were scored as sent."
    )


def _given_more_time(score: Score) -> Iterator[str]:
    """A slow board may owe its pass to the stopped clock, so the reader must be told."""
    helped = [
        episode
        for episode in score.required
        if episode.delay is not None
        and 0 <= episode.allowed_delay + TICK - episode.delay < episode.excused_time
    ]
    if helped:
        first, more = helped[0], f" So were {len(helped) - 1} more." if helped[1:] else ""
        yield (
            f"{first.label} at {first.onset:g} s was identified after {first.delay:.4g} s: in time "
            f"only because link faults, a stop or a start held the clock for "
            f"{first.excused_time:.4g} s.{more}"
        )


def _noise(info: RunInfo, link: LinkCounts) -> str | None:
    damaged = link.frames_damaged + link.frames_damaged_at_board
    if info.link_faults or info.board.is_process or not damaged:
        return None
    return f"{damaged} frames were damaged. Check the cable, the baud rate and the board's buffer."
