"""Generated scenarios, and boards that answer them with no twin, control run included."""

import random
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from rotortwin.errors import InputError
from rotortwin.hil.conclusion import conclude
from rotortwin.hil.link.board import Board
from rotortwin.hil.observe import RunInfo
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.timers import control_of
from rotortwin.scenarios.validation import check_passable
from rotortwin.scoring.control import Control, alarms_of
from rotortwin.scoring.progress import LinkCounts, RunProgress
from rotortwin.scoring.timing import Timing
from rotortwin.scoring.windows import Grid
from tests.scoring.given_verdicts import score_board

FAULTS = ("overload, severity: 180 %", "open_phase/a..c", "winding_short/a..c, severity: 5 %")
QUARTERS = Grid(rate=100, window=25, period=25)


def _text(dice):
    wide = dice.random() < 0.4  # most of these need no control run
    within, settle = dice.choice([0.5, 1, 2, 4][: 1 if wide else 4]), dice.choice([0.3, 1, 2])
    lines, time = ["{at: 0 s, commission: 1 s}"] * dice.randint(0, 1), 1 + dice.choice([0, 3])
    for number in range(count := dice.randint(1 + wide, 3)):
        width = within * dice.choice([12, 20] if wide else [0, 1, 3, 6])
        ramp = 0 if wide else dice.choice([0, 0, 1])
        length = ramp + max(within, settle) + dice.choice([2, 4])
        fault = dice.choice(FAULTS)
        entry = f"at: {time:g}..{time + width:g} s, inject: {fault}"
        entry += f", ramp: {ramp} s" * (ramp and "severity" in fault)
        entry += f", for: {length:g} s" * (number < count - 1 or dice.random() < 0.5)
        lines.append(f"{{{entry}{', decoy: true' * (number > 0 and dice.random() < 0.3)}}}")
        time += width + length + (4 if wide else dice.choice([-1, 0, 1, 4]))
    return f"""
machine: induction-1.1kw
duration: {time + 3:g} s
timeline: [{", ".join(lines)}]
expect:
  within: {within} s
  settle: {settle} s
  identify: {dice.choice(["fault", "kind", "place"])}
  accuracy: {dice.choice([0, 90, 100])} %
  false_alarms: {0 if wide else dice.choice([0, 1, 5])}
"""


def scenario_of(seed):
    """Return the text of a scenario with a fault that `run` would take, and the scenario."""
    dice = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        while True:
            (path := Path(folder, "generated.yaml")).write_text(text := _text(dice))
            try:
                check_passable(scenario := load_scenario(path))
            except InputError:
                continue
            return text, scenario


@dataclass(frozen=True)
class Oracle:
    """Says the truth: a fault after `rise`, and the end of one after `fall`."""

    rise: float
    fall: float
    latency: float = 0.0
    grid: Grid = QUARTERS

    @classmethod
    def within_the_limits(cls, expect, dice):
        """A verdict's period and its latency are part of its delay."""
        period = dice.randint(5, round(100 * min(expect.max_period, expect.within) / 2))
        grid = Grid(100, dice.randint(1, 100), period)
        latency = dice.uniform(0, min(expect.deadline, expect.within - period / 100))
        share = dice.choice([0, 1, 1, dice.random()])
        rise = share * (expect.within - period / 100 - latency)
        return cls(rise, dice.choice([0, 1, dice.random()]) * expect.settle, latency, grid)

    def of(self, truth):
        faults = list(dict.fromkeys(fault for span in truth.spans for fault in span.faults))
        ends = {fault: stop for span, stop in truth.until(1e9) for fault in span.faults}

        def say(time):
            known = [fault for fault in faults if fault.established + self.rise < time]
            on = sorted((f for f in known if time <= ends[f]), key=lambda fault: fault.decoy)
            fading = (fault for fault in known if time <= ends[fault] + self.fall)
            return next((fault.label for fault in (*on, *fading)), "healthy")

        return say


@dataclass(frozen=True)
class Timer:
    say: object
    latency: float = 0.0
    grid: Grid = QUARTERS

    def of(self, _):
        return self.say


def timers_for(scenario, dice):
    """Return boards that ignore their samples, and whose makers have read the scenario."""
    expect, learnt = scenario.expect, truth_of_seed(scenario, dice.randrange(10**6, 10**7))
    first = learnt.episodes[0]
    last_onset = next(entry for entry in scenario.entries if entry.inject).at.high
    return [
        Timer(Oracle(0, 0).of(learnt)),
        Timer(Oracle(dice.uniform(0, expect.within - 0.25), 0).of(learnt)),
        Timer(lambda time: first.label if time > last_onset else "healthy"),
        Timer(lambda time: first.label if time > first.onset else "unknown"),
    ]


def _result(scenario, board, truth, **facts):
    expect, grid, changes = scenario.expect, board.grid, []
    say = board.of(truth)

    def noted(time):
        changes.append((time + board.latency, label := say(time)))
        return label

    scorer = score_board(truth, noted, scenario.duration, expect, grid, board.latency, finish=False)
    stand_in = Board("generated", "generated", "")
    info = RunInfo("", None, 0, scenario.duration, 0, "lockstep", expect, stand_in)
    total = round(scenario.duration * grid.rate)
    progress = RunProgress(total, total, scenario.duration, Timing(), LinkCounts(), error=None)
    return conclude(replace(info, **facts), scorer, progress), alarms_of(changes)


def results(scenario, board, truths):
    """Yield a board's result on each truth. These scenarios' control runs are all alike."""
    control = None
    if healthy := control_of(scenario):
        result, alarms = _result(healthy, board, truth_of_seed(healthy, 0), is_control=True)
        control = Control(result.reasons, result.score.false_alarms, alarms, None)
    for truth in truths:
        yield _result(scenario, board, truth, control=control)[0]


def passes_of_timers(number, seeds):
    """Return how many seeds of the scenario of this number each timer passes."""
    scenario = scenario_of(number)[1]
    truths = [truth_of_seed(scenario, seed) for seed in range(seeds)]
    timers = timers_for(scenario, random.Random(number))
    return [sum(r.outcome == "pass" for r in results(scenario, t, truths)) for t in timers]


def failures_of_oracles(number, seeds):
    """Yield each oracle that does not pass the scenario of this number, with its reasons."""
    (text, scenario), dice = scenario_of(number), random.Random(number)
    for seed in range(seeds):
        oracle = Oracle.within_the_limits(scenario.expect, dice)
        (result,) = results(scenario, oracle, [truth_of_seed(scenario, seed)])
        if result.outcome != "pass":
            yield text, seed, oracle, result.reasons
