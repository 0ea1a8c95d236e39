"""Gathers all that is needed to score a run again, and hands it on a chunk at a time."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from rotortwin.scoring.impairment import ImpairedSamples
from rotortwin.scoring.progress import RunProgress
from rotortwin.scoring.trips import Trip
from rotortwin.scoring.truth import Motion, Setting, Span, Truth
from rotortwin.scoring.windows import Verdict
from rotortwin.twin.adc_format import AdcFormat

_CHUNK_SECONDS = 0.5
_CHUNK_BYTES = 1 << 18
MAX_BOARD_BYTES = 1 << 24


@dataclass(frozen=True)
class ReceivedVerdict:
    """A verdict, and how far the scorer was when it came. None stands for a reset of the board."""

    verdict: Verdict | None
    samples_sent: int
    now: float


@dataclass(frozen=True)
class ReceivedTrip:
    trip: Trip
    samples_sent: int
    now: float


Heard = ReceivedVerdict | ReceivedTrip | ImpairedSamples


@dataclass
class JournalChunk:
    format: AdcFormat | None = None
    """On the first chunk."""
    spans: list[Span] = field(default_factory=list)
    motions: list[tuple[float, Motion]] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    heard: list[Heard] = field(default_factory=list)
    from_board: bytearray = field(default_factory=bytearray)
    sample_words: bytearray = field(default_factory=bytearray)
    progress: RunProgress | None = None


class Journal:
    """With no `keep`, each chunk is thrown away."""

    def __init__(self, keep: Callable[[JournalChunk], None] | None) -> None:
        self.chunk = JournalChunk()
        self.board_bytes = 0
        self._keep = keep
        self._spans_kept = self._motions_kept = 0
        self._flush_at = 0.0

    def received(self, data: bytes) -> None:
        self.board_bytes += len(data)
        if self.board_bytes <= MAX_BOARD_BYTES and len(self.chunk.from_board) < 4 * _CHUNK_BYTES:
            self.chunk.from_board += data

    def sent(self, words: bytes) -> None:
        self.chunk.sample_words += words

    def heard(self, heard: ReceivedVerdict | ReceivedTrip) -> None:
        self.chunk.heard.append(heard)

    def impair(self, harm: ImpairedSamples) -> None:
        last = self.chunk.heard[-1] if self.chunk.heard else None
        if (
            isinstance(last, ImpairedSamples)
            and last.cause == harm.cause
            and last.end >= harm.first
        ):
            harm = ImpairedSamples(harm.cause, min(last.first, harm.first), max(last.end, harm.end))
            self.chunk.heard.pop()
        self.chunk.heard.append(harm)

    def is_due(self) -> bool:
        return time.perf_counter() > self._flush_at or len(self.chunk.sample_words) > _CHUNK_BYTES

    def flush(self, truth: Truth | None = None, progress: RunProgress | None = None) -> None:
        chunk, self.chunk = self.chunk, JournalChunk()
        self._flush_at = time.perf_counter() + _CHUNK_SECONDS
        if self._keep:
            spans = truth.spans[self._spans_kept :] if truth else []
            self._spans_kept += len(spans)
            motions = truth.motions[self._motions_kept :] if truth else []
            self._motions_kept += len(motions)
            if truth:
                chunk.settings.extend(truth.new_settings)
                truth.new_settings.clear()
            self._keep(replace(chunk, spans=spans, motions=motions, progress=progress))
