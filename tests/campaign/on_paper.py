"""Campaigns on paper: detectors of known recall, with no twin and no board."""

import random
import tempfile
import threading
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.compare import compare
from rotortwin.campaign.schedule import schedule
from rotortwin.campaign.summary import summarise
from rotortwin.campaign.trials import TrialResult
from rotortwin.hil.conclusion import conclude
from rotortwin.hil.link.board import Board
from rotortwin.hil.observe import RunInfo
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scoring.progress import LinkCounts, RunProgress
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.timing import Timing
from rotortwin.scoring.windows import Grid, Verdict

CAMPAIGN = """
machine: dc-motor
faults:
  - {inject: armature_short, search: 2..25 %}
  - {inject: armature_short, severity: 9 %, runs: 40}
healthy: 5 min
"""
GRID = Grid(rate=2, window=1, period=1)


@dataclass(frozen=True)
class Threshold:
    threshold: float = 0.08
    spread: float = 0.02
    alarm_chance: float = 0.0052
    """3.1 alarms in 5 min. No count gives a bound under 3.0, so with fewer it could never err."""
    lag: float = 0.0

    def recall(self, severity):
        """A false alarm in the last healthy window still stands, and so catches nothing."""
        return (1 - self.alarm_chance) * NormalDist(self.threshold, self.spread).cdf(severity)

    @property
    def limit(self):
        return NormalDist(self.threshold, self.spread).inv_cdf(0.9 / (1 - self.alarm_chance))

    @property
    def false_alarms_per_hour(self):
        return 3600 * GRID.rate * self.alarm_chance * (1 - self.alarm_chance)

    def __call__(self, trial):
        scenario, dice = trial.scenario, random.Random(trial.seed)
        truth, error = truth_of_seed(scenario, trial.seed), dice.gauss(0, self.spread)
        fault = truth.episodes[0] if truth.episodes else None
        scorer, total = Scorer(truth, scenario.expect, GRID), int(scenario.duration * GRID.rate)
        for end in range(1, total + 1):
            time = end / GRID.rate
            if fault and time > fault.onset:
                alarm = fault.severity + error > self.threshold and time > fault.onset + self.lag
            else:
                alarm = dice.random() < self.alarm_chance
            scorer.add(Verdict(end - 1, end, "armature_short" if alarm else "healthy", time), end)
        board = Board("paper", "paper", "")
        info = RunInfo("", None, 0, scenario.duration, 0, "lockstep", scenario.expect, board)
        standing = RunProgress(total, total, 0, Timing(), LinkCounts(), error=None)
        return TrialResult.of(trial, conclude(info, scorer, standing))


class Inline(Executor):
    def submit(self, function, /, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


class Memory:
    def __init__(self):
        self.results = {}

    def add(self, trial, result):
        self.results[result.key] = result


def planned(text=CAMPAIGN):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "paper.yaml")).write_text(text)
        return read_campaign(path)


def on_paper(campaign, detector, seed):
    """Return the summary and the findings."""
    log = Memory()
    answers = schedule(campaign, seed, Inline(), [detector], log, threading.Event())
    return summarise(campaign, answers), log.results


def undated(summary):
    return {key: value for key, value in summary.items() if key not in ("date", "begun")}


def wrong_bounds(detector, summaries):
    """Return how many of the summaries overstate each figure."""
    limits = [summary["limits"][0]["limit"] for summary in summaries]
    recalls = [summary["samples"][0]["recall_at_least"] for summary in summaries]
    rates = [summary["healthy"]["per_hour_at_most"] for summary in summaries]
    return {
        "detection limit": sum(limit is not None and limit < detector.limit for limit in limits),
        "recall": sum(recall > detector.recall(0.09) for recall in recalls),
        "false alarms": sum(rate < detector.false_alarms_per_hour for rate in rates),
    }


def flagged(old, new):
    return any(difference.flagged for difference in compare(old, new))
