"""Labelled windows to train on, exactly as a board gets them: through the sensors and its ADC.

Windows of one run are not independent, so they stay with their run, and splits take whole runs.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rotortwin.errors import InputError
from rotortwin.files.units import show
from rotortwin.models.model import Detector, Input, ModelSpec
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.tap import Tap, channels_named
from rotortwin.scoring.labels import HEALTHY, UNKNOWN, label_order
from rotortwin.scoring.truth import TICK, Span, Truth
from rotortwin.system.progress import OnProgress
from rotortwin.twin.adc import Adc
from rotortwin.twin.adc_format import AdcFormat
from rotortwin.twin.machine import Channel, Floats, Machine

_BATCH_WINDOWS = 256


@dataclass(frozen=True)
class Sampling:
    """What a board asks for: the part of a `ModelSpec` that is known before the training."""

    inputs: tuple[Input, ...]
    rate: int
    window: int
    period: int
    bits: int = 16
    anti_alias: bool = True

    @classmethod
    def of(cls, spec: ModelSpec) -> "Sampling":
        return cls(spec.inputs, spec.rate, spec.window, spec.period, spec.bits, spec.anti_alias)

    def spec(self, method: str, labels: Sequence[str], **rest: Any) -> ModelSpec:
        return ModelSpec(method=method, labels=tuple(labels), **vars(self), **rest)


@dataclass(frozen=True, eq=False)
class LabelledRun:
    """One run, and those of its due windows that the scorer would judge and that have one label."""

    name: str
    values: Floats
    """All that the board got: a row per sample, an SI column per input."""
    window: int
    starts: NDArray[np.intp]
    """The first sample of each window."""
    labels: tuple[str, ...]
    severities: Floats
    """NaN where there is none."""
    reference_starts: NDArray[np.intp]
    """Likewise, of the windows that `Detector.commission` would get."""

    @property
    def windows(self) -> Floats:
        """Indexed by window, sample and input."""
        return self.cut(self.starts)

    @property
    def references(self) -> Floats:
        return self.cut(self.reference_starts)

    def batches(self) -> Iterator[Floats]:
        """Yield `windows` in parts, at least one: all at once they outweigh a long run."""
        for first in range(0, len(self.starts) or 1, _BATCH_WINDOWS):
            yield self.cut(self.starts[first : first + _BATCH_WINDOWS])

    def cut(self, starts: NDArray[np.intp]) -> Floats:
        if not len(starts):
            return np.empty((0, self.window, self.values.shape[1]))
        return sliding_window_view(self.values, self.window, axis=0)[starts].swapaxes(1, 2)


def play(
    scenario: Scenario, sampling: Sampling, seed: int = 0, settle: float | None = None
) -> LabelledRun:
    """Run a scenario with no board. `settle` replaces the scenario's own, in seconds."""
    name = scenario.path or scenario.name
    channels, adc = converter(scenario.machine, sampling, name)
    with closing(Player(scenario, seed)) as player:
        tap = Tap(player, channels, sampling.rate, sampling.anti_alias)
        blocks = [adc.convert(values) for values in tap.blocks(scenario.steps)]
    values = adc.format.to_values(np.concatenate(blocks))
    settle = scenario.expect.settle if settle is None else settle
    return _label(name, values, sampling, player.truth, settle)


def play_all(
    scenarios: Sequence[Scenario], sampling: Sampling, seed: int, progress: OnProgress
) -> list[LabelledRun]:
    """Play a user's scenarios and recordings, and refuse one that gives no window."""
    runs = []
    for index, scenario in enumerate(scenarios):
        progress("Reading", index / len(scenarios))
        # A scenario with a twin must give other specimens than its neighbours do.
        runs.append(play(scenario, sampling, seed + index))
        if not runs[-1].labels:
            raise InputError(
                f"{runs[-1].name} has no stretch of one label that holds a window of "
                f"{show(sampling.window / sampling.rate, 's')} after its 'settle' of "
                f"{show(scenario.expect.settle, 's')}. Shorten these, or leave the file out."
            )
    progress("Reading", 1)
    return runs


def whole_rate(machine: Machine, names: Sequence[str] = ()) -> int:
    """Return the most samples a second that a board can ask of a machine, with these channels."""
    return max(math.floor(machine.rate_of(names) + 1e-6), 1)


def converter(machine: Machine, sampling: Sampling, name: str) -> tuple[list[Channel], Adc]:
    channels = channels_named(machine, [each.name for each in sampling.inputs], sampling.rate, name)
    full_scales = tuple(
        float(np.float32(wanted.full_scale or channel.full_scale))
        for wanted, channel in zip(sampling.inputs, channels, strict=True)
    )
    format = AdcFormat(sampling.rate, full_scales, sampling.bits, anti_alias=sampling.anti_alias)
    return channels, Adc(format)


def usable_span(truth: Truth, sampling: Sampling, start: int, settle: float) -> Span | None:
    """Return a window's truth, if it is all commissioning or is judged and has one label."""
    spans = truth.during(start / sampling.rate, (start + sampling.window) / sampling.rate)
    last, unscored = spans[-1], {span.unscored for span in spans}
    settled = start / sampling.rate >= last.steady + settle - TICK
    is_judged = unscored == {None} and settled and len(last.faults) <= 1
    return last if is_judged or unscored == {"commissioning"} else None


def severity_in(span: Span) -> float:
    severity = span.faults[0].severity if span.faults else None
    return math.nan if severity is None else severity


def _label(
    name: str, values: Floats, sampling: Sampling, truth: Truth, settle: float
) -> LabelledRun:
    starts, labels, severities, references = [], [], [], []
    for start in range(0, len(values) - sampling.window + 1, sampling.period):
        if (span := usable_span(truth, sampling, start, settle)) and span.unscored:
            references.append(start)
        elif span:
            starts.append(start)
            labels.append(span.label)
            severities.append(severity_in(span))
    return LabelledRun(
        name,
        values,
        sampling.window,
        np.array(starts, np.intp),
        tuple(labels),
        np.array(severities, float),
        np.array(references, np.intp),
    )


def has_false_alarm(detector: Detector, run: LabelledRun) -> bool:
    """Give it every window in turn, as a board would. A fault's alarm may outlast the fault."""
    truth, lingers = dict(zip(run.starts.tolist(), run.labels, strict=True)), False
    for start in range(0, len(run.values) - run.window + 1, detector.model.spec.period):
        window = run.values[start : start + run.window]
        if start in run.reference_starts:
            detector.commission(window)
            continue
        is_no_alarm = detector.labels[detector.judge(window).label] in (HEALTHY, UNKNOWN)
        if truth.get(start, HEALTHY) != HEALTHY:
            lingers = True
        elif start in truth and is_no_alarm:
            lingers = False
        elif start in truth and not lingers:
            return True
    return False


def split_runs(
    runs: Sequence[LabelledRun], seed: int, share: float = 0.25, keep: int = 1
) -> tuple[list[LabelledRun], list[LabelledRun]]:
    """Return the runs to train on, and about `share` of them to test on.

    Runs with the same labels are split among themselves and `keep` at least are trained on, so a
    label that no more runs have is never tested, and there may be nothing to test on.
    """
    alike: dict[frozenset[str], list[int]] = defaultdict(list)
    for index, run in enumerate(runs):
        alike[frozenset(run.labels)].append(index)
    random = np.random.default_rng(seed)
    held_out: set[int] = set()
    for indices in alike.values():
        count = min(max(round(share * len(indices)), 1), max(len(indices) - keep, 0))
        held_out.update(random.permutation(indices)[:count].tolist())
    return (
        [run for index, run in enumerate(runs) if index not in held_out],
        [run for index, run in enumerate(runs) if index in held_out],
    )


def labels_of(runs: Sequence[LabelledRun]) -> tuple[str, ...]:
    """Return the labels that the runs' windows have: `healthy` first, the rest in order."""
    found = {label for run in runs for label in run.labels}
    return tuple(sorted(found, key=label_order))
