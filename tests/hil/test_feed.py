"""The channel from a run to another process, over a real pipe."""

import os
import pickle
from contextlib import suppress

import numpy as np

from rotortwin.hil import feed as feeds
from rotortwin.hil.feed import Feed
from rotortwin.hil.lateness import Timing
from rotortwin.hil.observe import Event, LinkCounts, Snapshot
from rotortwin.scoring.score import Score

MORE_THAN_A_PIPE_HOLDS = 2 << 20


def snapshot(time):
    signals = np.full((1280, 8), time, float)
    return Snapshot(time, signals, {}, "healthy", None, None, None, Score(), Timing(), LinkCounts())


def feed_and_reader():
    reading, writing = os.pipe()
    return Feed(os.fdopen(writing, "wb")), os.fdopen(reading, "rb")


def read_all(reader):
    updates = []
    with reader, suppress(EOFError):
        while True:
            updates.append(pickle.load(reader))
    return updates


def test_a_slow_reader_misses_snapshots_but_not_the_last_nor_any_event():
    feed, reader = feed_and_reader()
    for time in range(200):
        feed(snapshot(time))
        feed(Event(time, "log", "a line"))
    feed("the result")
    feed.close(timeout=0)
    *updates, last_snapshot, result = read_all(reader)
    assert [each.time for each in updates if isinstance(each, Event)] == list(range(200))
    times = [each.time for each in updates if isinstance(each, Snapshot)]
    assert times == sorted(times) and len(times) < 20
    assert (last_snapshot.signals[0, 0], result) == (199, "the result")


def test_a_reader_that_has_stopped_is_given_up_after_so_many_bytes(monkeypatch):
    monkeypatch.setattr(feeds, "MAX_WAITING", 3 * MORE_THAN_A_PIPE_HOLDS)
    feed, reader = feed_and_reader()
    with reader:
        for _ in range(3):
            feed(bytes(MORE_THAN_A_PIPE_HOLDS))
        assert feed.alive
        for _ in range(3):
            feed(bytes(MORE_THAN_A_PIPE_HOLDS))
        assert not feed.alive


def test_a_dead_reader_costs_the_run_nothing():
    feed, reader = feed_and_reader()
    reader.close()
    feed(snapshot(0))
    feed.close(timeout=60)
    feed("the result")
    assert (feed.alive, feed.backlog) == (False, 0)
