"""Why a run did not pass. docs/reference/scoring.md explains each code."""

from enum import Enum, StrEnum, auto
from typing import Self


class Blame(Enum):
    BOARD = auto()
    BENCH = auto()


class Code(StrEnum):
    """Users' programs and stored runs hold these, so none is ever renamed."""

    blame: Blame

    def __new__(cls, value: str, blame: Blame = Blame.BOARD) -> Self:
        code = str.__new__(cls, value)
        code._value_, code.blame = value, blame
        return code

    MAX_WINDOW = "max_window"
    MAX_PERIOD = "max_period"
    DEADLINE = "deadline"
    NO_ANSWER = "no_answer"
    FALSE_ALARMS = "false_alarms"
    NOT_DETECTED = "not_detected"
    NOT_IDENTIFIED = "not_identified"
    IDENTIFIED_LATE = "identified_late"
    ACCURACY = "accuracy"
    MISNAMED_DECOY = "misnamed_decoy"
    ALARM_WITHOUT_FAULT = "alarm_without_fault"
    NUISANCE_TRIP = "nuisance_trip"
    TRIPPED_EARLY = "tripped_early"
    TRIPPED_LATE = "tripped_late"
    NOT_TRIPPED = "not_tripped"
    NO_THERMAL_MEMORY = "no_thermal_memory"
    OVERHEATED = "overheated"
    RESETS = "resets"
    SLOW_RECOVERY = "slow_recovery"
    NO_RECOVERY = "no_recovery"
    NOT_JUDGED = "not_judged"
    HEALTHY_NOT_JUDGED = "healthy_not_judged"
    STOPPED_ANSWERING = "stopped_answering"
    CRASHED = "crashed"
    PROTOCOL = "protocol"
    SCRIPT = "script"

    UNFINISHED = "unfinished", Blame.BENCH
    INTERRUPTED = "interrupted", Blame.BENCH
    STOPPED = "stopped", Blame.BENCH
    NO_BOARD = "no_board", Blame.BENCH
    PORT = "port", Blame.BENCH
    SECOND_READER = "second_reader", Blame.BENCH
    NO_HELLO = "no_hello", Blame.BENCH
    HOST_LATE = "host_late", Blame.BENCH
    STARVED = "starved", Blame.BENCH
    UNTESTED = "untested", Blame.BENCH
    NOT_STORED = "not_stored", Blame.BENCH
    BENCH_ERROR = "bench_error", Blame.BENCH


class Reason(str):
    """A sentence for people, with a code for programs."""

    code: Code

    def __new__(cls, code: Code, sentence: str) -> Self:
        reason = super().__new__(cls, sentence)
        reason.code = code
        return reason

    def __reduce__(self) -> tuple[type, tuple[Code, str]]:
        return Reason, (self.code, str(self))

    @property
    def blame(self) -> Blame:
        return self.code.blame

    @classmethod
    def of(cls, error: Exception) -> "Reason":
        """Return the reason that an error was raised with, or else its text as a bench error."""
        given = error.args[0]
        return given if isinstance(given, Reason) else cls(Code.BENCH_ERROR, str(error))


UNFINISHED = Reason(Code.UNFINISHED, "the run did not finish: it is still going, or it was killed.")
STOPPED = Reason(Code.STOPPED, "the run was stopped before its end.")
