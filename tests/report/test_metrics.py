from dataclasses import replace
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families
from pytest import approx

from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.link.messages import Identity
from rotortwin.report.metrics import METRICS, Metrics, metrics_text
from rotortwin.report.state import RunState
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.score import EpisodeScore, FalseAlarms, Score, Windows
from rotortwin.scoring.timing import Lateness, Timing
from tests.opcua.parts import result, run_info, snapshot

IDENTITY = Identity('my "board"', "v1\n", (("ia", 0.0),), ("healthy", "fault"), 1000, 200, 100)
INFO = replace(run_info(), identity=IDENTITY)


class Observed(Metrics):
    state = RunState()

    def __call__(self, update):
        self.state = self.state.after(update)
        self.show(self.state)


def series(text):
    """Return each value by its name, less the prefix, and its labels' values in their order."""
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    found = {(s.name.removeprefix("rotortwin_"), *s.labels.values()): s.value for s in samples}
    assert len(found) == len(samples)
    return found


def episode(detected, identified, masked=False, over=True):
    return EpisodeScore("broken_bar", 1, 5, masked, over, 9, detected, identified, 2, 1, None, "")


def scored(*episodes):
    confusion = {("healthy", "healthy"): 7, ("healthy", "fault"): 1, ("broken_bar", "no_answer"): 2}
    windows = Windows(
        10, 7, transitional=3, unscored=4, excused=5, no_answer=2, confusion=confusion
    )
    return Score(windows, false_alarms=FalseAlarms(1, healthy_time=0.8), episodes=episodes)


def test_a_result_gives_its_counts():
    ended = replace(result(INFO, "accuracy", score=scored()), link=LinkCounts(100, 3))
    found = series(metrics_text(ended))
    assert found["verdicts_total", "healthy", "healthy"] == 7
    assert found["verdicts_total", "broken_bar", "no_answer"] == 2
    assert [found["windows_total", s] for s in ("judged", "transitional", "unscored")] == [10, 3, 4]
    assert found["windows_total", "excused"] == 5
    assert found["accuracy_ratio",] == 0.7
    assert found["false_alarms_total",] == 1
    assert found["link_frames_lost_total",] == 3
    assert (found["runs_total", "fail"], found["runs_total", "pass"]) == (1, 0)


def test_every_cell_of_the_confusion_matrix_is_there_at_zero_before_any_verdict():
    metrics = Observed()
    metrics(INFO)
    cells = [value for key, value in series(metrics.text()).items() if key[0] == "verdicts_total"]
    # Healthy, 6 faults with three places and 12 with none; the board's two labels and no answer.
    assert cells == [0] * (1 + 6 * 3 + 12) * 3


def test_lateness_has_buckets_far_below_a_step():
    lateness = Lateness()
    for seconds in (5e-6, 1e-4, 1.01e-4, 1e-3, 1.001e-3, 2.0):
        lateness.add(seconds)
    found = series(metrics_text(replace(result(), timing=lateness.timing(6))))
    edges = ("1e-05", "0.0001", "0.0002", "0.001", "0.25", "+Inf")
    assert [found["step_lateness_seconds_bucket", edge] for edge in edges] == [1, 2, 3, 4, 5, 6]
    assert found["late_steps_total",] == 2


def test_an_episode_counts_once_it_is_over_and_a_masked_one_has_no_delay():
    episodes = [
        episode(0.1, 0.3),
        episode(0.4, None),
        episode(None, None),
        episode(0.1, 0.1, masked=True),
        episode(0.1, 0.1, over=False),
    ]
    metrics = Observed()
    metrics(INFO)
    metrics(snapshot(9.0, score=scored(*(replace(e, onset=n) for n, e in enumerate(episodes)))))
    found = series(metrics.text())
    for outcome in ("identified", "detected", "missed", "masked"):
        assert found["episodes_total", "broken_bar", outcome] == 1
    assert found["detection_delay_seconds_sum",] == approx(0.5)
    assert found["detection_delay_seconds_bucket", "0.1"] == 1
    assert found["identification_delay_seconds_count",] == 1


def test_a_fault_that_the_end_of_a_run_cuts_off_is_missed_only_if_its_time_was_up():
    # It began at 1 s, and 2 s were allowed.
    stopped = result(INFO, "stopped", scored(episode(None, None, over=False)))
    for steps, missed in ((1500, 0), (3500, 1)):
        found = series(metrics_text(replace(stopped, timing=Timing(steps))))
        assert found["episodes_total", "broken_bar", "missed"] == missed


def test_the_last_verdict_of_a_silent_board_does_not_stand():
    metrics = Observed()
    metrics(INFO)
    for judged, missing, shown in [
        (5, 0, "healthy"),
        (6, 1, "no_answer"),
        (6, 1, "no_answer"),
        (7, 1, "healthy"),
    ]:
        score = Score(Windows(judged=judged, no_answer=missing))
        metrics(snapshot(1.0, verdict="healthy", score=score))
        found = series(metrics.text())
        assert [key[1] for key in found if key[0] == "verdict" and found[key]] == [shown]


def test_counters_go_on_from_run_to_run_and_gauges_begin_anew():
    metrics, score = Observed(), scored()
    for update in (INFO, snapshot(1.0, score=score), result(INFO, score=score), INFO):
        metrics(update)
    found = series(metrics.text())
    assert found["verdicts_total", "healthy", "healthy"] == 7
    assert ("accuracy_ratio",) not in found
    metrics(snapshot(1.0, score=score, truth="broken_bar+overload", verdict="fault"))
    found = series(metrics.text())
    assert found["verdicts_total", "healthy", "healthy"] == 14
    assert [found["truth", label] for label in ("healthy", "broken_bar", "overload")] == [0, 1, 1]
    assert found["verdict", "fault"] == found["running",] == found["runs_total", "pass"] == 1
    assert found["channel_rms", "ia", "A"] == approx(2, rel=1e-3)


def test_no_free_text_of_a_board_and_no_seed_is_in_a_label():
    unusable = replace(IDENTITY, labels=("healthy", "Not a label"), rate=0)
    text = metrics_text(result(replace(INFO, identity=unusable, seed=987654321), "bench_error"))
    assert not any(words in text for words in ("my ", "v1", "Not a label", "987654321", "COM5"))


def test_a_scenario_name_stays_text():
    name = 'a"} 1\\'
    found = series(metrics_text(result(replace(INFO, scenario=name))))
    assert found["run_info", "realtime", "induction", name] == 1


def test_a_run_that_was_stopped_or_had_no_board_is_no_error_and_claims_no_losses():
    metrics = Observed()
    for code in ("stopped", "no_board"):
        metrics(result(replace(run_info(), board=NO_BOARD), code))
    found = series(metrics.text())
    assert [found["runs_total", word] for word in ("error", "stopped", "unscored")] == [0, 1, 1]
    assert ("link_frames_lost_total",) not in found


def test_the_manual_lists_every_metric():
    manual = (Path(__file__).parents[2] / "docs/reference/metrics.md").read_text("utf-8")
    assert [name for name in METRICS if f"`{name}" not in manual] == []
