"""The twin works ahead of the clock, and no board can tell."""

import time

import pytest

from rotortwin.hil.session import Session
from rotortwin.scoring.reasons import Code
from tests.hil.page_board import Honest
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


@pytest.mark.parametrize(
    ("machine", "channels"), [("induction-1.1kw", ("ia", "ib", "ic")), ("dc-motor", ("current",))]
)
def test_trips_and_recloses_act_on_the_same_sample_as_step_by_step(
    tmp_path, monkeypatch, machine, channels
):
    def run():
        board = ByTheClock(channels=channels, plan=((0.8, "trip"), (1.3, "reclose")))
        result = run_against(tmp_path, board, TRIPPED.format(machine))
        return board.taken, result.score, result.reasons

    ahead = run()
    monkeypatch.setattr(Session, "work_ahead", lambda *_: None)
    assert len(ahead[1].trips) == 1
    assert ahead == run()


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


class Prophet(Honest):
    """Answers for a window that ends just beyond the samples that it has."""

    def answer(self, first, label):
        self.say(first, label)
        self.say(first + 10, label)


def test_a_verdict_on_samples_that_are_simulated_but_not_sent_is_impossible(tmp_path):
    result = run_against(tmp_path, Prophet(), HEALTHY)
    assert result.score.discarded.impossible == 10
    assert Code.PROTOCOL in broken_rules(result)
