"""Sends an episode that is over once, so that a snapshot costs no more after days of faults."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from rotortwin.hil.observe import Snapshot
from rotortwin.scoring.score import EpisodeScore


@dataclass(frozen=True)
class Settled:
    """A score's episodes from the `first` on, as they will stay. It must not be dropped."""

    first: int
    episodes: tuple[EpisodeScore, ...]


@dataclass(frozen=True)
class Abridged:
    """A snapshot without so many of its first episodes."""

    left_out: int
    snapshot: Snapshot


class Abridger:
    def __init__(self) -> None:
        self._settled = 0
        self._last: EpisodeScore | None = None

    def parts(self, snapshot: Snapshot) -> Iterator[Settled | Abridged]:
        episodes, first = snapshot.score.episodes, self._settled
        # Another run's episodes are other objects, even where they are equal.
        if first and (len(episodes) < first or episodes[first - 1] is not self._last):
            first = 0
        over = tuple(takewhile(lambda episode: episode.over, episodes[first:]))
        self._settled = first + len(over)
        if over:
            self._last = over[-1]
            yield Settled(first, over)
        yield Abridged(self._settled, _with_episodes(snapshot, episodes[self._settled :]))


def restored(messages: Iterable[Any]) -> Iterator[Any]:
    settled: tuple[EpisodeScore, ...] = ()
    for message in messages:
        match message:
            case Settled(first, episodes):
                settled = settled[:first] + episodes
            case Abridged(left_out, snapshot):
                yield _with_episodes(snapshot, settled[:left_out] + snapshot.score.episodes)
            case _:
                yield message


def _with_episodes(snapshot: Snapshot, episodes: tuple[EpisodeScore, ...]) -> Snapshot:
    return replace(snapshot, score=replace(snapshot.score, episodes=episodes))
