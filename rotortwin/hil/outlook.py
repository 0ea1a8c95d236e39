"""Tells, while a run goes on, why it can no longer pass."""

from collections import deque

from rotortwin.hil.conclusion import with_rules_of_control
from rotortwin.hil.observe import RunInfo
from rotortwin.scoring.outcome import certain_so_far
from rotortwin.scoring.progress import RunProgress
from rotortwin.scoring.reasons import Reason
from rotortwin.scoring.score import EpisodeScore, Score
from rotortwin.scoring.scorer import Scorer

_MOST_EPISODES = 12
"""It works between two steps, so its cost must not grow with the run."""


class Outlook:
    """It only reads the scorer, so that watching a run cannot change the outcome."""

    def __init__(self, info: RunInfo, scorer: Scorer) -> None:
        self._info, self._scorer = info, scorer
        self._harms = [fault for fault in info.link_faults if fault.harms]
        self._episodes: deque[EpisodeScore] = deque(maxlen=_MOST_EPISODES)
        self._episodes_seen = 0
        self._reasons: tuple[Reason, ...] = ()

    def reasons(self, score: Score, progress: RunProgress) -> tuple[Reason, ...]:
        """`score` is a snapshot's, which has only the open episodes."""
        closed = self._scorer.closed_episodes
        self._episodes.extend(filter(self._may_fail, closed[self._episodes_seen :]))
        self._episodes_seen = len(closed)
        score = score.with_closed(self._episodes) if self._episodes else score
        found = certain_so_far(self._scorer, score, progress, self._harms)
        found = with_rules_of_control(self._info, self._scorer, score, found)
        # A reason still stands when its episode has been forgotten here.
        self._reasons = found or self._reasons
        return self._reasons

    def _may_fail(self, episode: EpisodeScore) -> bool:
        is_in_doubt = self._info.control and self._info.control.alarms
        return bool(episode.misnamed or (not episode.role and (is_in_doubt or not episode.in_time)))
