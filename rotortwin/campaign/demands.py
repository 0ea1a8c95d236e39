"""Reads what a campaign demands."""

import math
from collections import Counter
from typing import Annotated, Any

from pydantic import Field

from rotortwin.campaign.plan import Campaign, Demands, Recorded, Sample, Search, Soak
from rotortwin.errors import InputError, suggest
from rotortwin.files.document import Document
from rotortwin.files.units import Ratio, Share, parse
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scoring.bounds import binomial_lower, poisson_upper
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.labels import kind_of


class CampaignExpect(Expect):
    recall: Annotated[Share, Field(gt=0, lt=1)] | None = None
    detection_limit: dict[str, Any] | None = None
    false_alarms_per_hour: Annotated[Ratio, Field(gt=0)] | None = None
    protects: Any = None


def read_demands(document: Document, asked: CampaignExpect, campaign: Campaign) -> Demands:
    """Refuse a demand that nothing would test, or that no board could meet with these runs."""
    studies = campaign.studies
    kinds: Counter[str] = Counter()
    recorded_health = 0.0
    for scenario in (
        s for each in studies if isinstance(each, Recorded) for s in each.scenarios.values()
    ):
        truth = truth_of_seed(scenario, 0)
        kinds.update(kind_of(episode.label) for episode in truth.episodes if not episode.masked)
        judgeable = truth.judgeable(asked.settle, scenario.duration)
        recorded_health += sum(seconds for span, seconds in judgeable if not span.faults)
    with document.at("expect", "recall"):
        runs = [study.runs for study in studies if isinstance(study, Sample)] + [*kinds.values()]
        if asked.recall and kinds and not recorded_health:
            raise InputError(
                "no recording has healthy time after 'settle', so a board that always alarms "
                "would pass. Add a healthy one."
            )
        if asked.recall and not runs:
            raise InputError("'recall' needs a fault with a 'severity' and 'runs', or recordings.")
        if asked.recall and binomial_lower(min(runs), min(runs)) < asked.recall:
            needed = math.ceil(math.log(0.05) / math.log(asked.recall))
            raise InputError(f"it takes {needed} runs to prove that recall, not {min(runs)}.")
    with document.at("expect", "false_alarms_per_hour"):
        soaks = [study for study in studies if isinstance(study, Soak)]
        unseen, length = (
            campaign.unjudged,
            min((s.seconds for s in soaks if s.runs > 1), default=campaign.usual_soak),
        )
        shown = sum((s.seconds - unseen) * s.runs for s in soaks)
        shown += recorded_health
        rate = asked.false_alarms_per_hour
        if rate and shown < (seconds := 3600 * poisson_upper(0) / rate):
            minutes = math.ceil(seconds / (length - unseen) * length / 60)
            raise InputError(f"it takes {minutes} min of 'healthy' in all to prove that rate.")
    limits = {}
    searches = [study for study in studies if isinstance(study, Search)]
    units = {search.subject.kind: search.subject.unit for search in searches}
    for kind, size in (asked.detection_limit or {}).items():
        with document.at("expect", "detection_limit", kind):
            if kind not in units:
                raise InputError(f"no entry has a 'search' for '{kind}'. {suggest(kind, units)}")
            limits[kind] = abs(parse(size, units[kind]))
            for least in (search.levels[0] for search in searches if search.subject.kind == kind):
                if abs(parse(least, units[kind])) > limits[kind] * (1 + 1e-9):
                    raise InputError(f"the search begins at {least}, so it cannot prove {size}.")
    return Demands(asked.recall, limits, asked.false_alarms_per_hour)
