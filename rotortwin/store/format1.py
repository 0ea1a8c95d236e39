"""What run folders of format 1 lack. Their reasons are sentences, and these are frozen."""

import re
from collections.abc import Iterable

from rotortwin.hil.observe import Event
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.truth import Motion, Truth

NO_CONTROL = "The run is from a version that made no control run."
_VIOLATIONS = {
    "The board's program ended": Code.CRASHED,
    "A verdict named|The board (reset, and|kept resetting|flooded|sent no IDENTITY)": Code.PROTOCOL,
}
_FAILURES = {
    **{f"{code}: ": code for code in (Code.MAX_WINDOW, Code.MAX_PERIOD, Code.DEADLINE)},
    "The board stopped answering": Code.STOPPED_ANSWERING,
    "No window": Code.NOT_JUDGED,
}
_ERRORS = {
    "the run did not finish": Code.UNFINISHED,
    "the run was interrupted": Code.INTERRUPTED,
    "the run was stopped": Code.STOPPED,
    "cannot write ": Code.NOT_STORED,
    "no answer to the hello|the board did not say": Code.NO_HELLO,
    "cannot open |the port .* vanished": Code.PORT,
    ".* (reads .*|has .* open) too, and": Code.SECOND_READER,
    r"the host stalled|\d+ of \d+ steps were": Code.HOST_LATE,
    ".*(recovery was not tested|owe its recovery|the script still waits)": Code.UNTESTED,
}


def violation_of(sentence: str) -> Reason:
    return _coded(sentence, _VIOLATIONS, Code.SCRIPT)


def error_of(sentence: str) -> Reason:
    return _coded(sentence, _ERRORS, Code.BENCH_ERROR)


def misconduct_of(sentence: str) -> Reason:
    """For a run of a campaign, which kept failures of any kind."""
    return _coded(sentence, _FAILURES | _VIOLATIONS, Code.PROTOCOL)


def motions(events: Iterable[Event], truth: Truth) -> list[tuple[float, Motion]]:
    """Return the stalls that the machine's events tell of. Each lasted as long as its faults."""
    found: list[tuple[float, Motion]] = []
    for event in events:
        is_stalled = bool(found) and found[-1][1] == "stalled"
        if (event.kind, event.text) == ("machine", "stall"):
            found.append((event.time + truth.zero, "stalled"))
        elif (event.kind, event.text) == ("truth", "healthy") and is_stalled:
            found.append((event.time + truth.zero, "running"))
    return found


def _coded(sentence: str, table: dict[str, Code], otherwise: Code) -> Reason:
    found = (code for pattern, code in table.items() if re.match(pattern, sentence))
    return Reason(next(found, otherwise), sentence)
