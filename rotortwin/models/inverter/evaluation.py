"""Sets the model's verdicts on a simulated run beside its truth."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotortwin.models.inverter.detector import LABELS, SAMPLING, InverterDetector
from rotortwin.models.inverter.examples import DriveRun
from rotortwin.models.model import Model

GRACE = 2.0
"""The cycles after a switch opens or comes back, in which a verdict may lag."""
_SLOWEST_CLEARING = 6.0  # cycles. A name that appears later than this is a false alarm


class Outcome(NamedTuple):
    actual: NDArray[np.intp]
    said: NDArray[np.intp]
    """Both are labels, of the answered windows that lie beyond `GRACE`."""
    delays: list[float]
    """In cycles from each switch's opening. Infinite if it was never named."""
    named_a_healthy_switch: bool
    has_open_switches: bool


def at_verdicts(run: DriveRun) -> DriveRun:
    return DriveRun._make(each[SAMPLING.period - 1 :: SAMPLING.period] for each in run)


def cycles_since(happens: NDArray[np.bool_], cycles: NDArray[np.float64]) -> NDArray[np.float64]:
    """`happens` has a row for each of `cycles`, and a column for each switch."""
    now = cycles[:, None]
    return now - np.maximum.accumulate(np.where(happens, now, -np.inf))


def outcome_of(model: Model, run: DriveRun) -> Outcome:
    said = np.array([each.label for each in InverterDetector(model).judge_all(run.currents)])
    _, is_open, _, cycles = at_verdicts(run)
    is_named = said[:, None] == np.arange(1, len(LABELS))
    changes = np.diff(is_open, axis=0, prepend=False)

    delays = []
    for onset, switch in np.argwhere(changes & is_open):
        lasts = np.logical_and.accumulate(is_open[onset:, switch])
        hits = np.flatnonzero(lasts & is_named[onset:, switch])
        delays.append(cycles[onset + hits[0]] - cycles[onset] if len(hits) else math.inf)

    appears = np.diff(is_named, axis=0, prepend=False) & is_named
    is_false = appears & (cycles_since(is_open, cycles) > _SLOWEST_CLEARING)
    # Of two open switches, either is right.
    first = np.where(is_open.any(axis=1), 1 + is_open.argmax(axis=1), 0)
    actual = np.where((is_named & is_open).any(axis=1), said, first)
    judged = (cycles_since(changes, cycles).min(axis=1) > GRACE) & (said < len(LABELS))
    return Outcome(actual[judged], said[judged], delays, bool(is_false.any()), bool(delays))
