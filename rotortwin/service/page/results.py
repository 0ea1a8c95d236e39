"""Outcomes as the page words them: the present run's, the past runs', and that of them all."""

from datetime import UTC, datetime
from typing import Any

from rotortwin.hil.observe import ENDINGS
from rotortwin.report.past_runs import FAILURES, MOST_OF_AN_ENDING, MOST_REASONS, PastRun, PastRuns
from rotortwin.report.state import RunState
from rotortwin.scoring.reasons import Reason
from rotortwin.system.text import printable

_LONGEST_TEXT = 400


def clock(wall_time: float) -> str:
    return f"{datetime.fromtimestamp(wall_time, UTC).astimezone():%Y-%m-%d %H:%M:%S}"


def status_of(state: RunState) -> str:
    return state.outcome.ending if state.outcome else "running" if state.latest else "waiting"


def bars_to_a_pass(state: RunState) -> tuple[Reason, ...]:
    """Return why the run that is under way, or that its control run precedes, cannot pass."""
    if state.result:
        return state.result.reasons if state.result.info.is_control else ()
    if state.snapshot:
        return state.snapshot.cannot_pass
    return state.info.control.told_reasons if state.info and state.info.control else ()


def results(state: RunState) -> dict[str, Any]:
    past, bars = state.past, bars_to_a_pass(state)
    is_listed = bool(state.result and not state.result.info.is_control and past.runs)
    is_alone = is_listed and past.ended == 1 and past.planned in (None, 1)
    return {
        "status": (past.worst or "pass") if past.is_over else status_of(state),
        "over": past.is_over,
        # Otherwise a server that goes away has left runs undone, and this one speaks not for all.
        "final": is_listed and past.planned in (None, past.ended),
        "flags": flags(state),
        "message": _message(state, bars),
        "tone": "fail" if bars else status_of(state),
        # A hidden machine's reports are not served.
        "links": not (past.is_over or (state.info and state.info.board.is_client)),
        "report": _report(past.runs[-1]) if is_listed else None,
        "overall": None if is_alone else _overall(past, is_listed),
        "runs": [] if is_alone else [_entry(run) for run in reversed(past.runs)],
        "unlisted": _unlisted(past),
    }


def flags(state: RunState) -> list[tuple[str, str]]:
    """Return the words and the tone of each failure that the status alone would hide."""
    past, found = state.past, [("cannot pass", "fail")] if bars_to_a_pass(state) else []
    if not (state.result and past.ended == 1):
        for ending, verb in zip(FAILURES, ("failed", "had an error"), strict=True):
            if count := past.counts.get(ending):
                found.append((f"{_runs(count)} {verb}", ending))
    return found


def _message(state: RunState, bars: tuple[Reason, ...]) -> list[str]:
    if (info := state.info) is None:
        return ["Waiting for a run."]
    if bars:
        cause = ", because of its control run" if info.is_control else ""
        return [f"This run can no longer pass{cause}.", *_texts(bars[:MOST_REASONS], len(bars))]
    if (result := state.outcome) is None:
        return [] if state.snapshot else ["Waiting for the board."]
    if info.is_control:
        return ["The control run has ended. The run with the faults follows."]
    number, name = state.past.ended, printable(info.scenario, _LONGEST_TEXT)
    which = f"Run {number}, {name}," if number > 1 else "The run"
    heading = f"{which} has ended: {result.ending}."
    return [heading, *map(printable, result.reasons + result.notes)]


def _overall(past: PastRuns, is_latest_shown: bool) -> dict[str, Any] | None:
    """Under `serve` there is no outcome of all the runs, so only a failure gets a line."""
    if not past.ended or not (past.planned or past.worst):
        return None
    tally = ", ".join(f"{past.counts[each]} {each}" for each in ENDINGS if past.counts.get(each))
    if past.is_over:
        text = f"All {_runs(past.ended)} have ended ({tally}). Overall: {past.worst or 'pass'}."
    else:
        some = f"{past.ended} of {_runs(past.planned)}" if past.planned else _runs(past.ended)
        text = f"{some} {'has' if past.ended == 1 else 'have'} ended ({tally})."
    failed = past.latest(past.worst)
    is_repeated = is_latest_shown and failed is past.runs[-1]
    return {
        "text": text,
        "tone": past.worst or ("pass" if past.is_over else "running"),
        "runs": [_entry(failed)] if failed and not is_repeated else [],
    }


def _entry(run: PastRun) -> dict[str, Any]:
    return {
        "title": printable(f"Run {run.number}: {run.scenario}", _LONGEST_TEXT),
        "status": run.ending,
        "note": f"seed {run.seed}, ended {clock(run.wall_time)}",
        "reasons": _texts(run.reasons, run.reason_count) if run.ending in FAILURES else [],
        "report": _report(run),
    }


def _report(run: PastRun) -> dict[str, Any] | None:
    if run.report is None:
        return None
    return {"run": run.number, "file": "" if run.is_temporary else printable(str(run.report))}


def _texts(first: tuple[str, ...], count: int) -> list[str]:
    more = [f"And {count - len(first)} more."] if count > len(first) else []
    return [*(printable(reason, _LONGEST_TEXT) for reason in first), *more]


def _unlisted(past: PastRuns) -> str:
    if past.ended == len(past.runs):
        return ""
    return f"the latest {MOST_OF_AN_ENDING} of each outcome, out of {_runs(past.ended)}"


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count} runs"
