import numpy as np
import pytest
from pytest import approx

from rotortwin.errors import InputError
from tests.hil.page_board import Honest, Slow, Smoothing
from tests.hil.runs import BRIEF, TWO_FAULTS, run_against


@pytest.mark.parametrize("seed", range(3))
def test_an_honest_board_passes(tmp_path, seed):
    result = run_against(tmp_path, Honest(), seed=seed)
    assert (result.outcome, result.reasons) == ("pass", ())
    assert result.score.windows.accuracy == 1
    assert result.score.windows.due == 195
    assert all(0 < episode.delay <= 0.2 for episode in result.score.episodes)
    assert result.link.frames_received == result.link.frames_sent == 400


def test_a_board_that_smooths_over_five_votes_passes_two_periods_later(tmp_path):
    plain, smooth = run_against(tmp_path, Honest()), run_against(tmp_path, Smoothing())
    assert smooth.outcome == "pass"
    delays = [episode.delay + 0.2 for episode in plain.score.episodes]
    assert [episode.delay for episode in smooth.score.episodes] == approx(delays)


@pytest.mark.realtime
def test_a_board_behind_16_ms_of_latency_passes_and_the_latency_is_in_its_delay(tmp_path):
    prompt = run_against(tmp_path, Honest(), BRIEF).score.episodes[0].delay
    result = run_against(tmp_path, Slow(), BRIEF, clock="realtime")
    assert (result.outcome, result.reasons) == ("pass", ())
    assert result.score.episodes[0].delay > prompt
    assert result.link.round_trip >= 0.016
    assert run_against(tmp_path, Slow(), BRIEF).score.episodes[0].delay == prompt


def test_a_board_that_alarms_in_the_gap_before_a_recorded_fault_has_no_delay(tmp_path):
    time = np.arange(5000)[:, None] / 1000
    currents = 3 * np.cos(2 * np.pi * (50 * time - np.arange(3) / 3))
    np.savetxt(tmp_path / "healthy.csv", currents[:1500], delimiter=",")
    currents[1350:4400, 1] = 0
    np.savetxt(tmp_path / "run.csv", currents, delimiter=",")
    text = """
recording: {file: run.csv, rate: 1 kHz, channels: [ia, ib, ic], reference: healthy.csv}
truth:
  - {from: 0 s, to: 1.3 s, label: healthy}
  - {from: 1.6 s, to: 4.3 s, label: open_phase/b}
"""
    result = run_against(tmp_path, Honest(), text)
    assert (result.outcome, result.reasons) == ("pass", ())
    (episode,) = result.score.episodes
    assert (episode.onset, episode.detection_delay, episode.delay) == (1.6, 0, 0)
    assert result.score.windows.confusion == {
        ("healthy", "healthy"): 13,
        ("open_phase/b", "open_phase"): 17,
    }


@pytest.mark.parametrize(
    "asks",
    [
        {"rate": 8000, "window": 800, "period": 803, "bits": 16, "offset": False},
        {"rate": 300, "window": 30, "period": 7, "max_rows": 1, "full_scale": 0},
        {"rate": 4000, "window": 200, "period": 500, "bits": 8},
    ],
)
@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
def test_a_board_may_ask_for_its_own_rate_and_counts(tmp_path, asks, clock):
    result = run_against(tmp_path, Honest(**asks), BRIEF, clock=clock)
    assert (result.outcome, result.reasons) == ("pass", ())
    assert result.score.windows.due == (2 * asks["rate"] - asks["window"]) // asks["period"] + 1
    assert result.link.frames_lost == 0


@pytest.mark.realtime
def test_a_slow_line_gets_fewer_and_longer_frames(tmp_path):
    result = run_against(tmp_path, Honest(), BRIEF, baud=115_200, clock="realtime")
    assert result.outcome == "pass"
    assert result.link.frames_sent < 1000
    assert 60_000 / 115_200 < result.link.line_share <= 0.95


def test_a_latching_board_passes_only_if_it_is_declared_so(tmp_path):
    class Latching(Honest):
        latched = None

        def answer(self, first, label):
            self.latched = self.latched or (label if label != "healthy" else None)
            self.say(first, self.latched or label)

    assert run_against(tmp_path, Latching(), BRIEF).outcome == "fail"
    assert run_against(tmp_path, Latching(), BRIEF, latches=True).outcome == "pass"
    with pytest.raises(InputError, match="latches, so it would still show open_phase"):
        run_against(tmp_path, Latching(), TWO_FAULTS, latches=True)
    with_a_decoy = TWO_FAULTS.replace("a..c,", "a..c, decoy: true,")
    result = run_against(tmp_path, Latching(), with_a_decoy, latches=True)
    assert (result.outcome, [each.label for each in result.score.episodes]) == (
        "pass",
        ["overload"],
    )
