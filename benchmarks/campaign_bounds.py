"""Whether a campaign's bounds hold as often as they say, for a detector known in closed form.

The detector is on paper: its verdicts go through the real timeline, scorer and campaign, but no
twin or port. It sees a short's severity with a Gaussian error that is fixed for a run, alarms above
a threshold, and in healthy time alarms on each window with a fixed chance.

python -m benchmarks.campaign_bounds [--seeds 200]
"""

import argparse
import random
import tempfile
import threading
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist, median

from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.compare import compare
from rotortwin.campaign.conduct import conduct
from rotortwin.campaign.summary import summarise
from rotortwin.campaign.trials import Finding
from rotortwin.hil.conclusion import Standing, conclude
from rotortwin.hil.lateness import Timing
from rotortwin.hil.observe import Board, LinkCounts, RunInfo
from rotortwin.scenarios.rehearsal import truth_of_seed
from rotortwin.scoring.scorer import Scorer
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
        standing = Standing(total, total, 0, Timing(), LinkCounts(), error=None)
        return Finding.of(trial, conclude(info, scorer, standing))


class Inline(Executor):
    def submit(self, function, /, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


class Memory:
    def __init__(self):
        self.findings = {}

    def add(self, trial, finding):
        self.findings[finding.key] = finding


def planned(text=CAMPAIGN):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "paper.yaml")).write_text(text)
        return read_campaign(path)


def on_paper(campaign, detector, seed):
    """Return the summary and the findings."""
    ledger = Memory()
    answers = conduct(campaign, seed, Inline(), [detector], ledger, threading.Event())
    return summarise(campaign, answers), ledger.findings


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds, campaign, detector = parser.parse_args().seeds, planned(), Threshold()
    summaries, findings = zip(
        *(on_paper(campaign, detector, s) for s in range(2 * seeds)), strict=True
    )
    for name, count in wrong_bounds(detector, summaries).items():
        print(f"The bound on {name} was wrong in {count} of {2 * seeds} campaigns.")
    limits = [limit for summary in summaries if (limit := summary["limits"][0]["limit"])]
    print(
        f"True limit {detector.limit:.2%}; median of the {len(limits)} found {median(limits):.2%}."
    )
    alike = sum(map(flagged, findings[::2], findings[1::2]))
    print(f"The detector was flagged against itself in {alike} of {seeds} comparisons.")
    degraded = (on_paper(campaign, Threshold(0.12), 10**6 + seed)[1] for seed in range(seeds // 4))
    worse = sum(map(flagged, findings, degraded))
    print(f"With its threshold half as high again, it was flagged in {worse} of {seeds // 4}.")


if __name__ == "__main__":
    main()
