"""A campaign's figures and its outcome: the content of `campaign.json`."""

from collections.abc import Sequence
from statistics import median

from rotortwin.campaign.causes import Cause
from rotortwin.campaign.curve.findings import curve_figures
from rotortwin.campaign.disturbances import plant_size, share_of_plant
from rotortwin.campaign.outcome import Json, judged
from rotortwin.campaign.plan import (
    Campaign,
    Immunity,
    Recorded,
    Sample,
    Search,
    Soak,
    SweepPoint,
    TripCurve,
)
from rotortwin.campaign.studies import RECALL, StudyResult
from rotortwin.campaign.trials import TrialResult
from rotortwin.files.units import SHARE, parse, show
from rotortwin.report.sheet import nameplate_text
from rotortwin.scoring.bounds import CONFIDENCE, binomial_lower
from rotortwin.scoring.labels import kind_of
from rotortwin.scoring.score import FalseAlarms
from rotortwin.twin.motors import CYCLE_RATE, LOAD_CYCLE, LOAD_CYCLE_RATE

_BINS = 5


def summarise(campaign: Campaign, answers: Sequence[StudyResult]) -> Json:
    def results_of(*kinds: type) -> list[TrialResult]:
        return [f for each in answers if isinstance(each.study, kinds) for f in each.results]

    results, recorded = results_of(object), results_of(Recorded)
    soaked = results_of(Soak) + [each for each in recorded if each.healthy_time]
    # A search for immunity goes beyond the site, where a board may rightly abstain.
    examined = results_of(Sample, Search, Soak, Recorded, TripCurve)
    summary: Json = {
        "campaign": campaign.name,
        "description": campaign.description,
        **_subjects(campaign),
        "firmware": next((result.firmware for result in results), ""),
        "runs": len(results),
        "confidence": CONFIDENCE,
        "expect": campaign.expect.model_dump(exclude={"accuracy", "false_alarms", "control"}),
        "samples": [_sample(a.study, a) for a in answers if isinstance(a.study, Sample)],
        "limits": [_limit(a.study, a) for a in answers if isinstance(a.study, Search)],
        # Only the healthy runs count: how many of the others there are depends on the board.
        "healthy": _false_alarms(soaked) if soaked else None,
        "false_alarms_before_faults": sum(f.false_alarms for f in results_of(Sample, Search)),
        "nuisance_trips_before_faults": sum(f.nuisance_trips for f in results_of(Sample, Search)),
        "runs_left_unexamined": sum(f.unexamined for f in results_of(Sample, Search, Recorded)),
        "causes": [_cause(cause) for answer in answers for cause in answer.causes],
        "immunity": [_immunity(a.study, a) for a in answers if isinstance(a.study, Immunity)],
        "recorded": _recorded(recorded) if recorded else None,
        "trip_curves": [
            curve_figures(a.study, a.results) for a in answers if isinstance(a.study, TripCurve)
        ],
        "not_reached": _not_reached(answers),
        "due": sum(result.due for result in examined),
        "no_answer": sum(result.no_answer for result in examined),
        "board_resets": sum(result.resets or 0 for result in results),
        "runs_by_older_rules": sum(result.resets is None for result in results),
    }
    return judged(campaign, results, summary) | summary


def _subjects(campaign: Campaign) -> Json:
    """Return what the board was tested on."""
    conditions, studies = campaign.conditions, campaign.studies
    machines = {each.machine_name: each.machine for each in conditions}
    machines |= {curve.machine_name: curve.motor for curve in campaign.curves}
    bands = (each.site.around(each.machine).shown_bands() for each in conditions)
    return {
        "machines": [
            {"name": name, "kind": machine.kind, "nameplate": nameplate_text(machine.facts())}
            for name, machine in machines.items()
        ],
        "operating_points": [*dict.fromkeys(map(_operating_point, conditions))],
        "site_bands": {name: band for each in bands for name, band in each.items()},
        "commission_s": campaign.commission,
        "recordings": [name for s in studies if isinstance(s, Recorded) for name in s.scenarios],
    }


def _operating_point(condition: SweepPoint) -> str:
    """The load and the speed are given even where the file leaves them at their defaults."""
    known = condition.machine.all_settings()
    usual = {n: show(known[n].default or 0, known[n].unit) for n in ("load", "speed") if n in known}
    settings = [f"{name} {value}" for name, value in (usual | dict(condition.settings)).items()]
    steps = (f"then {name} {value}" for name, value in condition.steps.items())
    return ", ".join([*settings, *steps]) or "the defaults"


def _recall(results: Sequence[TrialResult]) -> Json:
    caught = sum(result.succeeded for result in results)
    delays = [f.delay for f in results if f.caught and f.delay is not None]
    return {
        "runs": len(results),
        "caught": caught,
        "recall_at_least": binomial_lower(caught, len(results)),
        "median_delay_s": median(delays) if delays else None,
        "max_delay_s": max(delays, default=None),
    }


def _by_severity(results: Sequence[TrialResult], bins: int | None) -> list[Json]:
    """Return the recall at each severity or, if there are more than `bins`, in that many ranges."""
    known = sorted((f for f in results if f.severity is not None), key=lambda f: f.severity or 0)
    severities = list(dict.fromkeys(result.severity for result in known))
    count = min(bins or len(severities), len(severities))
    group_of = {s: index * count // len(severities) for index, s in enumerate(severities)}
    groups: dict[int, list[TrialResult]] = {}
    for result in known:
        groups.setdefault(group_of[result.severity], []).append(result)
    return [
        {"from": group[0].severity, "to": group[-1].severity, **_recall(group)}
        for group in groups.values()
    ]


def _subject(study: Sample | Search) -> Json:
    subject = study.subject
    names = {"condition": subject.condition.name, "fault": subject.fault, "kind": subject.kind}
    times = {"ramp_s": subject.ramp, "trip_within_s": subject.trip_within}
    return {**names, "unit": subject.unit, **times}


def _sample(study: Sample, answer: StudyResult) -> Json:
    return {
        **_subject(study),
        "severity": study.severity,
        **_recall(answer.results),
        "by_severity": _by_severity(answer.results, _BINS),
    }


def _limit(study: Search, answer: StudyResult) -> Json:
    # A search stops according to what it finds, so fixed-sample bounds do not hold for its runs.
    def unbounded(figures: Json) -> Json:
        return {key: value for key, value in figures.items() if key != "recall_at_least"}

    return {
        **_subject(study),
        "searched": [parse(study.levels[end], study.subject.unit) for end in (0, -1)],
        "limit": answer.limit and parse(answer.limit, study.subject.unit),
        "missed_above": [parse(level, study.subject.unit) for level in answer.missed_above],
        "recall_at_limit": RECALL,
        "confirmation": unbounded(_recall(answer.confirmation)) if answer.limit else None,
        "by_severity": [unbounded(level) for level in _by_severity(answer.results, None)],
        "unconfirmed": _unconfirmed(answer),
    }


def _unconfirmed(answer: StudyResult) -> Json | None:
    """Return how far a search got in its time. These runs chose nothing, so they have a bound."""
    if answer.limit or not answer.is_cut_short:
        return None
    found = {"at": answer.candidate, "failed_at": answer.failed_at}
    found_no_failure = all(run.succeeded for run in answer.results)
    return {**found, "found_no_failure": found_no_failure, **_recall(answer.confirmation)}


def _immunity(study: Immunity, answer: StudyResult) -> Json:
    name, level = study.disturbance, answer.limit or answer.candidate
    band = level and study.bands[study.levels.index(level)]
    return {
        "condition": study.condition.name,
        "disturbance": name,
        "rate": _cycle_rate(study.condition) if name == LOAD_CYCLE.name else None,
        "searched": [study.levels[-1], study.levels[0]],
        "bears": answer.limit,
        "in_a_plant": plant_size(name),
        "share_of_plant": share_of_plant(name, band) if band else None,
        "quiet_runs": len(answer.confirmation) if answer.limit else None,
        "unconfirmed": _unconfirmed(answer),
    }


def _cycle_rate(condition: SweepPoint) -> str:
    return str(condition.settings.get(LOAD_CYCLE_RATE.name, show(CYCLE_RATE, "Hz")))


def _cause(cause: Cause) -> Json:
    disturbances = [*cause.alone, *cause.needed]
    found = {"run": cause.key, "time_s": cause.time, "label": cause.label}
    return {**found, "cause": cause.name, "disturbances": disturbances}


def _recorded(results: Sequence[TrialResult]) -> Json:
    kinds: dict[str, list[TrialResult]] = {}
    for episode in (episode for result in results for episode in result.by_episode()):
        kinds.setdefault(kind_of(episode.label or ""), []).append(episode)
    rows = [
        {"condition": "recordings", "fault": kind, "kind": kind, "unit": SHARE, "severity": None}
        | {**_recall(episodes), "by_severity": _by_severity(episodes, _BINS)}
        for kind, episodes in kinds.items()
    ]
    failed = [
        f.key.split(" | ")[2].rpartition(" ")[0]
        for f in results
        if f.caught is False or f.false_alarms
    ]
    return {
        "runs": len(results),
        "samples": rows,
        "healthy": _false_alarms(results),
        "failed": failed,
    }


def _not_reached(answers: Sequence[StudyResult]) -> list[str]:
    groups: dict[str, list[str]] = {}
    minutes, unexplained = 0.0, 0
    for answer in (each for each in answers if each.is_cut_short):
        if isinstance(study := answer.study, Soak):
            minutes += (study.runs - len(answer.results)) * study.seconds / 60
            if study.explained:
                unexplained += sum(run.false_alarms for run in answer.results) - len(answer.causes)
        else:
            what, of = _unfinished(answer)
            groups.setdefault(what, []).append(of)
    parts = [f"{what} {', '.join(dict.fromkeys(names))}" for what, names in groups.items()]
    if minutes:
        parts.append(f"the last {minutes:.0f} min of healthy time")
    if unexplained > 0:
        parts.append(f"the causes of {unexplained} of the false alarms")
    return parts


def _unfinished(answer: StudyResult) -> tuple[str, str]:
    study = answer.study
    if isinstance(study, Immunity):
        return "the proof of the immunity to", study.disturbance
    if isinstance(study, Search):
        what = "the greater sizes of" if answer.limit else "the proof of the smallest"
        return what, f"{'negative ' * study.negative}{study.subject.kind}"
    if isinstance(study, Sample):
        return "all the runs of", study.subject.kind
    if isinstance(study, Recorded):
        return "all the", "recordings"
    assert isinstance(study, TripCurve)
    return "the whole trip curve of", study.machine_name


def _false_alarms(results: Sequence[TrialResult]) -> Json:
    alarms = FalseAlarms(
        count=sum(result.false_alarms for result in results),
        healthy_time=sum(result.healthy_time for result in results),
        alarmed_time=sum(result.alarmed_time for result in results),
    )
    # A stopped machine is an alarm that stands, but it shows no time in which another could come.
    lost = sum(result.time_lost for result in results)
    with_stops = FalseAlarms(
        healthy_time=alarms.healthy_time + lost, alarmed_time=alarms.alarmed_time + lost
    )
    return {
        "runs": len(results),
        "runs_with_false_alarms": sum(bool(result.false_alarms) for result in results),
        "longest_run_s": max((result.healthy_time for result in results), default=0.0),
        "shown_s": round(alarms.healthy_time, 6),
        "alarmed_share": with_stops.alarmed_share,
        "false_alarms": alarms.count,
        "nuisance_trips": sum(result.nuisance_trips for result in results),
        "lost_to_trips_s": round(lost, 6),
        "per_hour": alarms.per_hour,
        "per_hour_at_most": alarms.per_hour_bound,
    }
