"""Takes from a recording of any length the part that a fit can use."""

import math
from itertools import chain, islice, repeat, starmap

import numpy as np

from rotortwin.errors import InputError
from rotortwin.identify.measurement import LONGEST
from rotortwin.identify.phases import CURRENTS
from rotortwin.scenarios.recording_file import MAX_VALUES_IN_MEMORY
from rotortwin.twin.recording import Recording, Tape

_MARGIN = 2.0  # seconds
_LIVE = 0.1  # of the largest current: far above a sensor's noise


def excerpt(tape: Tape) -> Recording:
    """Return what lies from just before the first current to a minute after it."""
    first, end = 0, tape.length
    if tape.duration > LONGEST + 2 * _MARGIN:
        before, after = _first_current(tape)
        first = max(before - round(_MARGIN * tape.rate), 0)
        # Whole seconds, since an FFT of an odd length takes several times the memory.
        seconds = math.ceil((after - first) / tape.rate + LONGEST + _MARGIN)
        end = min(first + round(seconds * tape.rate), tape.length)
    if (end - first) * len(tape.names) > MAX_VALUES_IN_MEMORY:
        raise InputError(
            f"a fit holds up to {MAX_VALUES_IN_MEMORY:,} values. "
            "Pick fewer channels, or save at a lower rate."
        )
    samples, at = np.empty((end - first, len(tape.names))), -first
    for block in tape.blocks():
        part = block[max(-at, 0) : len(samples) - at]
        samples[max(at, 0) :][: len(part)] = part
        if (at := at + len(block)) >= len(samples):
            break
    labels = tuple(islice(chain.from_iterable(starmap(repeat, tape.labels or ())), first, end))
    return Recording(tape.names, tape.rate, samples, labels or None, first / tape.rate)


def _first_current(tape: Tape) -> tuple[int, int]:
    """Return the samples between which the current is first seen."""
    names = set(chain(*CURRENTS))
    columns = [n for n, name in enumerate(tape.names) if name.lower().replace("_", "") in names]
    edges, sizes = [0], []
    for block in tape.blocks():
        edges.append(edges[-1] + len(block))
        sizes.append(np.linalg.norm(block[:, columns].std(axis=0)))
    live = int(np.argmax(np.array(sizes) >= _LIVE * max(sizes)))
    return edges[live], edges[live + 1]
