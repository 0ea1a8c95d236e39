"""A scenario's samples, as one board wants them, cut into frames."""

from collections import deque
from collections.abc import Callable

from rotortwin.hil.link.messages import WRAP
from rotortwin.hil.link.negotiation import StreamConfig
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.tap import Tap
from rotortwin.twin.adc import Adc

_Piece = tuple[int, list[bytes], bytes]
"""Where its samples end, their frames, and their words."""


class SampleStream:
    """Frames are never cut where the timeline changes, which would tell the board of a fault."""

    def __init__(
        self,
        config: StreamConfig,
        player: Player,
        encode: Callable[[int, bool, bytes], bytes],
        on_words: Callable[[bytes], None],
    ) -> None:
        self.adc = Adc(config.format)
        self._player = player
        self._tap = Tap(player, config.channels, config.format.rate, config.format.anti_alias)
        self.sent = 0
        self._on_words = on_words
        self._encode = encode
        self.row_size = 2 * len(config.channels)
        self._max_rows = config.max_rows
        self._pending: deque[tuple[bool, bytearray]] = deque()
        self._cut = 0
        """The samples that are in frames."""
        self._unsent: deque[_Piece] = deque()

    def advance(self, most: int) -> None:
        """Simulate up to `most` steps, as `Player.advance` does, and keep their counts."""
        counts = self.adc.convert(self._tap.advance(most)[0])
        commissioning = self._player.truth.spans[-1].unscored == "commissioning"
        if not self._pending or self._pending[-1][0] != commissioning:
            self._pending.append((commissioning, bytearray()))
        # Two's complement and offset counts alike are the low 16 bits.
        self._pending[-1][1].extend(counts.astype("<u2").tobytes())

    def frames(self, up_to: int) -> list[bytes]:
        """Return the frames of the samples not yet sent, up to that index."""
        if up_to > self._cut:
            self.prepare(up_to)
        frames = []
        while self.sent < up_to:
            self.sent, more, words = self._unsent.popleft()
            self._on_words(words)
            frames += more
        return frames

    def prepare(self, up_to: int) -> list[bytes]:
        """Cut the next frames now, and return them. `frames` must later stop at that index too."""
        frames, all_words = [], b""
        while self._cut < up_to:
            commissioning, words = self._pending[0]
            rows = min(self._max_rows, up_to - self._cut, len(words) // self.row_size)
            if rows:
                size = rows * self.row_size
                taken = bytes(words[:size])
                # A plain board's packet may not be full yet.
                if frame := self._encode(self._cut % WRAP, commissioning, taken):
                    frames.append(frame)
                all_words += taken
                del words[:size]
                self._cut += rows
            if not words:
                self._pending.popleft()
        self._unsent.append((up_to, frames, all_words))
        return frames
