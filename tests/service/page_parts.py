"""The page's server in the test's own process, and updates to feed it."""

import socket
from contextlib import contextmanager
from functools import reduce

from rotortwin.hil.link.board import Board
from rotortwin.hil.publisher import RunPublisher
from rotortwin.hil.run import describe
from rotortwin.report.state import RunState
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.score import Score
from rotortwin.scoring.timing import Timing
from rotortwin.service.http import serving_http
from tests.hil.runs import write


def played(folder, text, every=103, vibrates=False):
    """Return a scenario's RunInfo and its snapshots, as far apart as they come in real time."""
    scenario = load_scenario(write(folder, text))
    player, publisher = Player(scenario, 1), RunPublisher((), scenario.zero)
    if vibrates:
        player.start_vibration()
    updates = [describe(scenario, Board("COM5", "port", "COM5"), "realtime", 1)]
    while player.step + every <= scenario.steps:
        player.advance(every)
        updates.append(publisher.snapshot(player, Score(), Timing(player.step), LinkCounts()))
    return updates


def state_after(updates):
    return reduce(RunState.after, updates, RunState())


@contextmanager
def serving(updates, listener=None):
    """Yield what takes more updates, and the page's address."""
    listener = listener or socket.create_server(("127.0.0.1", 0))
    with serving_http(listener) as app:

        def take(update):
            app.show(app.state().after(update))

        for update in updates:
            take(update)
        yield take, f"http://127.0.0.1:{listener.getsockname()[1]}"
