"""A plant's machine advances 100 steps at a time, and its updates share a pipe with the others'."""

import threading
import time

import numpy as np
import pytest

from rotortwin import api
from rotortwin.hil import feed as feeds
from rotortwin.hil.no_board import run_with_no_board
from rotortwin.hil.observe import Block, Result, Snapshot
from rotortwin.hil.run import RunOptions
from rotortwin.service.loop import ServeLoop
from rotortwin.service.plan import plan_serving
from tests.hil.runs import write
from tests.hil.test_feed import feed_and_reader, read_all, snapshot

DRILL = """machine: induction-1.1kw
duration: 0.45 s
timeline:
  - {at: 0.123 s, inject: bearing/outer, severity: 2 mm}
  - {at: 0.257 s, inject: broken_bar, severity: 1, ramp: 0.02 s}
"""


@pytest.mark.parametrize("phase", [None, 0.03], ids=["in steps", "in blocks"])
def test_a_served_scenario_gives_exactly_the_samples_of_simulate(tmp_path, phase):
    file, told, stop = str(write(tmp_path, DRILL)), [], threading.Event()

    def tell(message):
        told.append(message)
        if isinstance(message, Result):
            stop.set()

    ServeLoop(plan_serving(file, seed=5), stop, phase).run([tell], tell)
    blocks = [each for each in told if isinstance(each, Block)]
    groups = {block.names for block in blocks}
    assert len(groups) == 2
    for names in groups:
        served = np.concatenate([block.samples for block in blocks if block.names == names])
        simulated = api.simulate(file, seed=5, channels=names, rate=len(served) / 0.45)
        assert np.array_equal(served, np.transpose([simulated[name] for name in names]))
    assert (told[-1].timing.steps, told[-1].timing.late_steps is None) == (450, phase is not None)


def test_machine_time_stands_still_through_a_long_stall(tmp_path):
    def stall_once(update):
        if isinstance(update, Snapshot) and update.timing.steps == 100:
            time.sleep(1.25)

    scenario = api.load_scenario(write(tmp_path, "machine: dc-motor\nduration: 0.2 s\n"))
    timing = run_with_no_board(scenario, RunOptions(observers=[stall_once]), 0.0).timing
    assert timing.stalls >= 1 and timing.paused >= 1


def block(first):
    return Block(("ia",), 1e4, first, 0.0, np.zeros((1000, 8)))


def test_a_slow_reader_gets_every_block_and_each_machines_snapshots_among_them():
    feed, reader = feed_and_reader()
    for number in range(50):
        for name in "AB":
            feed(block(number), name)
            feed(snapshot(number), name)
    feed.close(timeout=0)
    arrived = read_all(reader)
    for name in "AB":
        own = [update for whose, update in arrived if whose == name]
        assert [each.first for each in own if isinstance(each, Block)] == list(range(50))
        times = [each.time for each in own if isinstance(each, Snapshot)]
        assert 5 < len(times) < 25 and times == sorted(times) and times[-1] == 49


def test_a_reader_that_is_far_behind_loses_blocks_and_is_not_given_up(monkeypatch):
    monkeypatch.setattr(feeds, "FAR_BEHIND", 1 << 19)
    monkeypatch.setattr(feeds, "MAX_WAITING", 1 << 22)
    feed, reader = feed_and_reader()
    for number in range(200):
        feed(block(number))
    feed("the result")
    feed.close(timeout=0)
    *blocks, last = read_all(reader)
    assert (8 <= len(blocks) < 100, last) == (True, "the result")
