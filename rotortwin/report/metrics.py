"""Prometheus metrics, live and for a run folder. docs/reference/metrics.md lists them."""

import math
import platform
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric
from prometheus_client.utils import floatToGoString

from rotortwin import __version__
from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.observe import ENDINGS, Result, RunInfo, Snapshot
from rotortwin.report import trips
from rotortwin.report.heat import insulation
from rotortwin.report.monitor_metrics import MONITOR_METRICS, monitor_series
from rotortwin.report.state import RunState
from rotortwin.scoring.labels import HEALTHY, NO_ANSWER, is_label
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.score import EpisodeScore, Score
from rotortwin.scoring.timing import Timing
from rotortwin.system.text import printable

PREFIX = "rotortwin_"
METRICS = {
    "build_info": ("gauge", "The versions of rotortwin and Python."),
    "run_info": ("gauge", "What is running, or ran last."),
    "sealed": ("gauge", "1 for a machine whose other series only the operator can see."),
    "running": ("gauge", "1 from the first step of a run until its result."),
    "runs_total": ("counter", "Runs that have ended."),
    "simulation_time_seconds": ("gauge", "Machine time in this run."),
    "channel_mean": ("gauge", "The mean of a channel's latest samples, in its SI unit."),
    "channel_rms": ("gauge", "The RMS of a channel's latest samples, in its SI unit."),
    "velocity_rms_meters_per_second": ("gauge", "Of an acceleration, in the band of ISO 20816."),
    "truth": ("gauge", "1 for each label that is true now."),
    "verdict": ("gauge", "1 for the label that the board gave last, or for no_answer."),
    "verdicts_total": ("counter", "Judged windows, by the true label and the board's."),
    "windows_total": ("counter", "Windows, by whether they were judged."),
    "correct_windows_total": ("counter", "Judged windows whose verdict was right."),
    "unanswered_windows_total": ("counter", "Judged and transitional windows with no verdict."),
    "accuracy_ratio": ("gauge", "The share of this run's judged windows that were right."),
    "episodes_total": ("counter", "Faults that are over, by what the board made of them."),
    "detection_delay_seconds": ("histogram", "From a fault's onset to the first alarm."),
    "identification_delay_seconds": ("histogram", "From a fault's onset to its steady naming."),
    "false_alarms_total": ("counter", "Runs of alarms in judged healthy time."),
    "healthy_seconds_total": ("counter", "Judged healthy time that had verdicts."),
    "trips_total": ("counter", "The board's trips, by whether they came when they should."),
    "last_trip_time_seconds": ("gauge", "The machine time of this run's latest trip."),
    "contactor_open": ("gauge", "1 from a trip until the contactor has closed again."),
    "temperature_celsius": ("gauge", "As a thermal channel last measured it."),
    "hottest_winding_celsius": ("gauge", "The highest true temperature of a run that has ended."),
    "insulation_limit_celsius": ("gauge", "The temperature that the insulation tolerates."),
    "steps_total": ("counter", "Steps of 1 ms."),
    "late_steps_total": ("counter", "Steps that began over 1 ms late."),
    "step_lateness_seconds": ("histogram", "How late each real-time step began."),
    "step_lateness_max_seconds": ("gauge", "The worst lateness in this run."),
    "link_frames_sent_total": ("counter", "Frames of samples sent to the board."),
    "link_frames_lost_total": ("counter", "Frames of samples that the board did not get."),
    "link_frames_damaged_total": ("counter", "Frames that failed their check."),
    "link_clipped_samples_total": ("counter", "Samples beyond the range of the board's ADC."),
    "link_round_trip_seconds": ("gauge", "The time that the latest acknowledgement took."),
    "link_load_ratio": ("gauge", "The share of the baud rate that the samples take."),
    "board_info": ("gauge", "The kind of board."),
    "board_sample_rate_hertz": ("gauge", "The rate that the board asked for."),
    "board_window_seconds": ("gauge", "The board's window."),
    "board_period_seconds": ("gauge", "The time between the board's verdicts."),
    "board_compute_max_seconds": ("gauge", "The longest verdict in this run, by the board's word."),
    "board_resets_total": ("counter", "Resets of the board."),
    **MONITOR_METRICS,
}
DELAY_BUCKETS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10)
# Each is an edge of the clock's own histogram, so the counts are exact.
LATENESS_BUCKETS = (1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.05, 0.25)
EPISODE_RESULTS = (
    "identified",
    "detected",
    "missed",
    "masked",
    "decoy",
    "ride_through",
    "tripped_early",
    "not_examined",
)

Key = tuple[str, str, tuple[tuple[str, str], ...]]
"""A series: its metric, the suffix of a histogram's part, and its labels."""
Samples = Iterator[tuple[Key, float | None]]


class Metrics:
    """One machine's. Counters go on from run to run; gauges are of the latest.

    One thread may collect while another shows it the next state.
    """

    def __init__(self) -> None:
        self._shown: tuple[RunState, dict[Key, float]] = RunState(), {}
        """A state, and the counts of the runs before it."""

    def show(self, state: RunState) -> None:
        last, earlier = self._shown
        is_next = last.result and last.result is not state.result
        self._shown = state, _totals(last, earlier) if is_next else earlier

    def samples(self) -> Samples:
        state, earlier = self._shown
        if status := state.monitor:
            for name, labels, value in monitor_series(status, state.verdict):
                yield _key(name, **labels), value
            yield from _levels(state) if status.has_samples else ()
        else:
            yield from _gauges(state)
            yield from _totals(state, earlier).items()

    def text(self) -> str:
        return Exposition({None: self.samples()}).text()


def sealed_samples() -> Samples:
    yield _key("sealed"), 1


@dataclass(frozen=True)
class Exposition:
    """A collector, for one use."""

    machines: Mapping[str | None, Samples]
    """By the value of their `machine` label. A machine with no name has none."""

    def collect(self) -> Iterator[Metric]:
        families = {
            name: Metric(PREFIX + name.removesuffix("_total"), meaning, kind)
            for name, (kind, meaning) in METRICS.items()
        }
        versions = {"version": __version__, "python": platform.python_version()}
        families["build_info"].add_sample(PREFIX + "build_info", versions, 1)
        for machine, samples in self.machines.items():
            for (name, part, labels), value in samples:
                if value is not None:
                    families[name].add_sample(PREFIX + name + part, _of(machine, labels), value)
        return (family for family in families.values() if family.samples)

    def text(self) -> str:
        return generate_latest(self).decode()


def _of(machine: str | None, labels: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """`run_info` has a label `machine` of its own, for the kind, which gives way to the name."""
    if machine is None:
        return dict(labels)
    return {"machine": machine} | {"kind" if k == "machine" else k: v for k, v in labels}


def metrics_text(result: Result) -> str:
    """Return one run's metrics in Prometheus's text format."""
    metrics = Metrics()
    metrics.show(RunState().after(result))
    return metrics.text()


def _key(name: str, part: str = "", /, **labels: str) -> Key:
    return name, part, tuple(labels.items())


def _totals(state: RunState, earlier: dict[Key, float]) -> dict[Key, float]:
    totals = defaultdict(float, earlier)
    for key, count in _counts(state):
        totals[key] += count or 0
    return totals


def _counts(state: RunState) -> Samples:
    """Yield what this run adds to each counter. `rate` misses a series that is born above zero."""
    latest = state.latest
    for word in ENDINGS:
        yield _key("runs_total", outcome=word), bool(state.result and state.result.ending == word)
    score = latest.score if latest else Score()
    yield from _window_counts(state.info, score)
    # A fault that the run's end cut off says nothing of a board that still had time.
    ended = state.time if state.result else -math.inf
    episodes = [e for e in score.episodes if e.over or e.onset + e.allowed_delay < ended]
    yield from _episode_counts(state.info, episodes)
    for finding in trips.FINDINGS:
        yield _key("trips_total", finding=_word(finding)), score.trip_counts.get(finding, 0)
    yield from _timing_counts(latest)
    link = latest.link if latest else LinkCounts()
    yield _key("link_frames_sent_total"), link.frames_sent
    # Of a plain board's losses nothing is known, and zero would be a claim.
    if state.info and not state.info.board.plain and state.info.board != NO_BOARD:
        yield _key("link_frames_lost_total"), link.frames_lost
        yield _key("link_frames_damaged_total", direction="to_board"), link.frames_damaged_at_board
        yield _key("link_frames_damaged_total", direction="from_board"), link.frames_damaged
    yield _key("link_clipped_samples_total"), link.clipped_samples
    yield _key("board_resets_total"), link.resets


def _window_counts(info: RunInfo | None, score: Score) -> Samples:
    if info and info.identity:
        for actual in (HEALTHY, *_fault_labels(info)):
            for predicted in (*_board_labels(info), NO_ANSWER):
                yield _key("verdicts_total", actual=actual, predicted=predicted), 0
    windows = score.windows
    for (actual, predicted), count in windows.confusion.items():
        yield _key("verdicts_total", actual=actual, predicted=predicted), count
    for state in ("judged", "transitional", "unscored", "excused"):
        yield _key("windows_total", state=state), getattr(windows, state)
    yield _key("correct_windows_total"), windows.correct
    yield _key("unanswered_windows_total"), windows.no_answer
    yield _key("false_alarms_total"), score.false_alarms.count
    yield _key("healthy_seconds_total"), round(score.false_alarms.healthy_time, 9)


def _episode_counts(info: RunInfo | None, episodes: Sequence[EpisodeScore]) -> Samples:
    for label in _fault_labels(info) if info else ():
        for result in EPISODE_RESULTS:
            yield _key("episodes_total", label=label, result=result), 0
    for episode in episodes:
        yield _key("episodes_total", label=episode.label, result=_result_of(episode)), 1
    # The delay of a timed trip is meant, and may be hours.
    required = [episode for episode in episodes if not (episode.role or episode.trip)]
    for name, delays in (
        ("detection_delay_seconds", [episode.detection_delay for episode in required]),
        ("identification_delay_seconds", [episode.delay for episode in required]),
    ):
        known = [delay for delay in delays if delay is not None]
        buckets = {edge: sum(delay <= edge for delay in known) for edge in DELAY_BUCKETS}
        yield from _histogram(name, buckets, len(known), sum(known))


def _result_of(episode: EpisodeScore) -> str:
    if trips.was_tripped_early(episode):
        return "tripped_early"
    if episode.role:
        return _word(episode.role)
    if trips.was_not_examined(episode):
        return "not_examined"
    return "identified" if episode.identified else "detected" if episode.detected else "missed"


def _word(words: str) -> str:
    return words.replace(" ", "_").replace("-", "_")


def _timing_counts(latest: Snapshot | Result | None) -> Samples:
    timing = latest.timing if latest else Timing()
    yield _key("steps_total"), timing.steps
    yield _key("late_steps_total"), timing.late_steps
    buckets = {edge: timing.steps_within(edge) for edge in LATENESS_BUCKETS}
    count, total = sum(timing.histogram), timing.total_lateness
    yield from _histogram("step_lateness_seconds", buckets, count, total)


def _histogram(name: str, buckets: dict[float, int], count: int, total: float | None) -> Samples:
    for edge, within in {**buckets, math.inf: count}.items():
        yield _key(name, "_bucket", le=floatToGoString(edge)), within
    yield _key(name, "_count"), count
    yield _key(name, "_sum"), total


def _gauges(state: RunState) -> Samples:
    info, latest = state.info, state.latest
    yield _key("running"), int(isinstance(latest, Snapshot))
    if info is None:
        return
    scenario = printable(info.scenario)
    yield _key("run_info", scenario=scenario, machine=info.machine.kind, clock=info.clock), 1
    # A board's name and firmware are free text, which has no place in a label.
    virtual = info.board.virtual and info.board != NO_BOARD
    yield _key("board_info", kind=info.board.kind, virtual=str(virtual).lower()), 1
    if (identity := info.identity) and identity.rate:
        yield _key("board_sample_rate_hertz"), identity.rate
        yield _key("board_window_seconds"), identity.window / identity.rate
        yield _key("board_period_seconds"), identity.period / identity.rate
    if latest:
        yield _key("simulation_time_seconds"), state.time
        yield _key("accuracy_ratio"), latest.score.windows.accuracy
        yield _key("step_lateness_max_seconds"), latest.timing.max_lateness
        yield _key("link_round_trip_seconds"), latest.link.round_trip
        yield _key("link_load_ratio"), latest.link.line_share
        yield _key("board_compute_max_seconds"), latest.link.longest_compute
        for trip in latest.score.trips[-1:]:
            yield _key("last_trip_time_seconds"), trip.time
    rating = insulation(info.machine)
    if hottest := state.result and state.result.hottest:
        rating = hottest.insulation_class, hottest.limit
        yield _key("hottest_winding_celsius"), hottest.temperature
    if rating:
        yield _key("insulation_limit_celsius", insulation_class=rating[0]), rating[1]
    if isinstance(latest, Snapshot):
        yield from _present(info, state)


def _present(info: RunInfo, state: RunState) -> Samples:
    true = [label for label in state.truth.text.split("+") if label]
    for label in dict.fromkeys([HEALTHY, *_fault_labels(info), *true]):
        yield _key("truth", label=label), int(label in true)
    for label in dict.fromkeys([*_board_labels(info), NO_ANSWER]) if info.identity else ():
        yield _key("verdict", label=label), int(label == state.verdict)
    yield _key("contactor_open"), int(state.tripped)
    yield from _levels(state)


def _levels(state: RunState) -> Samples:
    channels = state.info.machine.all_channels if state.info else ()
    for channel, level in zip(channels, state.levels, strict=False):
        yield _key("channel_mean", channel=channel.name, unit=channel.unit), level.mean
        yield _key("channel_rms", channel=channel.name, unit=channel.unit), level.rms
    for channel, temperature in state.temperatures:
        yield _key("temperature_celsius", channel=channel.name), temperature
    for name, velocity in state.velocities.items():
        yield _key("velocity_rms_meters_per_second", channel=name), velocity


def _fault_labels(info: RunInfo) -> list[str]:
    return [label for kind in info.machine.faults for label in kind.labels]


def _board_labels(info: RunInfo) -> list[str]:
    return list(dict.fromkeys(filter(is_label, info.identity.labels))) if info.identity else []
