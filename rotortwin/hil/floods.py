"""What a board may say before it floods the journal: some at once, and more as the run goes."""

_SPARE_VERDICTS = 10_000
_VERDICTS_A_WINDOW = 10
_VERDICTS_A_SECOND = 100
_SPARE_RESETS = 100
_RESETS_A_SECOND = 1


def most_verdicts(windows: int, seconds: float) -> float:
    return _SPARE_VERDICTS + _VERDICTS_A_WINDOW * windows + _VERDICTS_A_SECOND * seconds


def most_resets(seconds: float) -> float:
    return _SPARE_RESETS + _RESETS_A_SECOND * seconds
