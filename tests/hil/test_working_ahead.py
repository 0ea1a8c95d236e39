"""The twin works ahead of the clock, and no board can tell."""

import time

import pytest

from rotortwin.api import scenario
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.messages import Sync
from rotortwin.hil.run import RunOptions, run
from rotortwin.hil.session import Session
from rotortwin.scoring.reasons import Code
from tests.hil.page_board import Honest, listening
from tests.hil.runs import broken_rules, run_against
from tests.protection.relays import ByTheClock

TRIPPED = """
machine: {}
duration: 3 s
timeline:
  - {{at: 0.505 s, inject: overload, severity: 180 %, for: 0.7 s}}
expect: {{settle: 0.2 s, within: 0.6 s, control: false}}
"""
HEALTHY = "machine: induction-1.1kw\nduration: 1 s\nexpect: {settle: 0.1 s}"


@pytest.mark.parametrize("period", [100, 20, 5])
@pytest.mark.parametrize(
    ("machine", "channels"), [("induction-1.1kw", ("ia", "ib", "ic")), ("dc-motor", ("current",))]
)
def test_trips_and_recloses_act_on_the_same_sample_as_step_by_step(
    tmp_path, monkeypatch, machine, channels, period
):
    def play():
        plan = ((0.82, "trip"), (1.3, "reclose"))
        board = ByTheClock(channels=channels, window=period, period=period, plan=plan)
        result = run_against(tmp_path, board, TRIPPED.format(machine))
        return board.taken, result.score, result.reasons

    ahead = play()
    monkeypatch.setattr(Session, "work_ahead", lambda *_: None)
    assert len(ahead[1].trips) == 1
    assert ahead == play()


@scenario(machine="induction-1.1kw", duration="2 s", expect={"control": False})
def waits_for_signals(rig):
    yield rig.wait(0.099)
    for _ in range(2):  # both are met at once, at the end of an exchange
        yield rig.signal("ia", above="-100 A")
    for _ in range(20):
        yield rig.signal("ia", below="-2.5 A")
        yield rig.wait(0.007)
    rig.inject("overload", severity="180 %")


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_a_script_sees_a_signal_in_the_same_step_with_both_clocks(monkeypatch, clock):
    def play(clock):
        board = ByTheClock(window=20, period=20, plan=())
        with listening(board) as url:
            port = Board("test", "port", url, 921_600, False)
            result = run(waits_for_signals, port, RunOptions(clock, seed=1))
        return board.taken, result.score.episodes[0].onset

    ahead = play(clock)
    monkeypatch.setattr(Session, "work_ahead", lambda *_: None)
    assert ahead == play("lockstep")


class Punctual(Honest):
    """Notes how far its samples are ahead of the time since it was started."""

    lead = -1.0

    def hear(self, kind, payload):
        if self.session is None:
            self.began = time.perf_counter()
        super().hear(kind, payload)

    def take(self, payload):
        super().take(payload)
        self.lead = max(self.lead, self.index / self.rate - (time.perf_counter() - self.began))


@pytest.mark.realtime
def test_each_step_has_its_own_frame_and_none_leaves_before_its_time(tmp_path):
    board = Punctual()
    result = run_against(tmp_path, board, HEALTHY, clock="realtime")
    assert result.outcome == "pass", result.reasons
    assert board.frames == board.index == 1000
    assert board.lead < 0


class Listener(Honest):
    """Notes after which samples the bench asks for an acknowledgement."""

    def hear(self, kind, payload):
        if kind == Sync.TYPE:
            self.syncs.append(self.index)
        super().hear(kind, payload)


@pytest.mark.realtime
def test_a_fault_moves_neither_a_frame_nor_a_sync(tmp_path, monkeypatch):
    play, simulated_when_due = Session.play, []

    def noting(session, steps):
        if session.player.step < session.step + steps:
            simulated_when_due.append(session.step)
        play(session, steps)

    monkeypatch.setattr(Session, "play", noting)
    board = Listener(syncs=[])
    run_against(tmp_path, board, TRIPPED.format("induction-1.1kw"), clock="realtime")
    assert simulated_when_due == [0]
    assert sorted(set(board.syncs)) == list(range(500, 3001, 500))


class Prophet(Honest):
    """Answers for a window that ends just beyond the samples that it has."""

    def answer(self, first, label):
        self.say(first, label)
        self.say(first + 10, label)


def test_a_verdict_on_samples_that_are_simulated_but_not_sent_is_impossible(tmp_path):
    result = run_against(tmp_path, Prophet(), HEALTHY)
    assert result.score.discarded.impossible == 10
    assert Code.PROTOCOL in broken_rules(result)
