"""Holds a campaign's figures against each of its demands."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rotortwin.campaign.curve import findings
from rotortwin.campaign.plan import Campaign
from rotortwin.campaign.trials import TrialResult
from rotortwin.files.units import SHARE, show, show_range
from rotortwin.system.text import percent

Json = dict[str, Any]
_LONGEST_MEAN_ALARM = 5


class Demand(NamedTuple):
    name: str
    required: str
    found: str
    reasons: list[str]
    """Why it is not met."""


def judged(campaign: Campaign, results: Sequence[TrialResult], summary: Json) -> Json:
    asked = [*_recall(campaign, summary), *_limits(campaign, summary)]
    asked += [*_false_alarms(campaign, summary), *_protection(summary)]
    demands = [*_rules(campaign, results, summary), *asked]
    reasons = [reason for demand in demands for reason in demand.reasons]
    return {
        "outcome": "fail" if reasons else "pass" if asked else "measured",
        "reasons": reasons,
        "demands": [
            {"name": name, "required": required, "found": found, "met": not unmet}
            for name, required, found, unmet in demands
        ],
    }


def _rules(campaign: Campaign, results: Sequence[TrialResult], summary: Json) -> Iterator[Demand]:
    """These hold in every campaign."""
    expect, bad = campaign.expect, [result for result in results if result.misconduct]
    yield Demand(
        "rules of every run",
        f"no crash, protocol violation or nuisance trip; at most {expect.resets} resets; a window "
        f"of at most {expect.max_window:g} s, at least every {expect.max_period:g} s",
        f"broken in {len(bad)} of {len(results)} runs",
        [f"{r.misconduct[0]} (in {r.key}; {len(bad)} runs broke such a rule)" for r in bad[:1]],
    )
    count, allowed = f"{summary['no_answer']} of {summary['due']}", percent(expect.no_answer)
    reason = f"no_answer: {count} due verdicts did not come in time, and {allowed} is allowed."
    is_met = summary["no_answer"] <= expect.no_answer * summary["due"]
    required = f"at most {allowed} of the verdicts are missing"
    yield Demand("no_answer", required, count, [] if is_met else [reason])


def _recall(campaign: Campaign, summary: Json) -> Iterator[Demand]:
    rows = summary["samples"] + (summary["recorded"] or {}).get("samples", [])
    if not (least := campaign.demands.recall):
        return
    reasons = [
        f"recall: {row['caught']} of {row['runs']} for {row_name(row)} proves "
        f"{percent(row['recall_at_least'])}, and {percent(least)} is required."
        for row in rows
        if row["recall_at_least"] < least
    ]
    lowest = percent(min((row["recall_at_least"] for row in rows), default=None))
    required = f"at least {percent(least)} are caught of each fault under 'Recall'"
    yield Demand("recall", required, f"the lowest bound is {lowest}", reasons)


def _limits(campaign: Campaign, summary: Json) -> Iterator[Demand]:
    for kind, most in (campaign.demands.detection_limits or {}).items():
        rows = [row for row in summary["limits"] if row["kind"] == kind]
        unit, limits = rows[0]["unit"], [row["limit"] for row in rows]
        found = "no limit was found" if None in limits else show(max(limits, key=abs), unit)
        reasons = [reason for row in rows for reason in _unmet_limit(row, most)]
        yield Demand("detection_limit", f"{kind}: at most {show(most, unit)}", found, reasons)


def _unmet_limit(row: Json, most: float) -> Iterator[str]:
    unit, name = row["unit"], row_name(row)
    if row["limit"] is None or abs(row["limit"]) > most * (1 + 1e-9):
        found = "no limit was found" if row["limit"] is None else show(row["limit"], unit)
        yield f"detection_limit: {found} for {name}, and {show(most, unit)} is required."
    elif row["missed_above"]:
        yield (
            f"detection_limit: {name} was caught at {show(row['limit'], unit)}, "
            f"but missed at {show(row['missed_above'][0], unit)}."
        )


def _false_alarms(campaign: Campaign, summary: Json) -> Iterator[Demand]:
    healthy = summary["healthy"] or {"false_alarms": 0, "shown_s": 0.0, "per_hour_at_most": None}
    count, shown, reasons = healthy["false_alarms"], healthy["shown_s"], []
    if rate := campaign.demands.false_alarms_per_hour:
        bound = healthy["per_hour_at_most"]
        proved = "nothing" if bound is None else f"under {show(bound, '', 3)} an hour"
        found = f"{count} in {shown:g} s proves {proved}"
        if bound is None or bound > rate:
            reasons.append(f"false_alarms_per_hour: {found}, and only {rate:g} is allowed.")
        # One alarm that stands for a whole run counts once, so the rate alone would let it by.
        elif healthy["alarmed_share"] > rate * _LONGEST_MEAN_ALARM / 3600:
            reasons.append(
                f"false_alarms_per_hour: {percent(healthy['alarmed_share'])} of healthy time was "
                f"alarmed, more than {rate:g} alarms of {_LONGEST_MEAN_ALARM} s an hour."
            )
        required = f"at most {rate:g} an hour, of {_LONGEST_MEAN_ALARM} s each on average"
        yield Demand("false_alarms_per_hour", required, found, reasons)
    # As in a run, none is allowed by default. A board that always alarms catches every fault.
    elif campaign.demands.of_catching:
        if count := count + summary["false_alarms_before_faults"]:
            cause = f"{count} raised, and none is allowed without 'false_alarms_per_hour'"
            reasons.append(f"false_alarms: {cause}.")
        elif not shown:
            reasons.append("false_alarms: no healthy time had a verdict, so none can be ruled out.")
        yield Demand("false_alarms", "no false alarm", str(count), reasons)


def _protection(summary: Json) -> Iterator[Demand]:
    for curve in (curve for curve in summary["trip_curves"] if curve["must_protect"]):
        points = findings.demanded_points(curve)
        currents = [point["current"] for point in points] or curve["must_protect"]
        safe = sum(point["finding"] in findings.SAFE for point in points)
        yield Demand(
            "protects",
            f"{curve['machine']} is protected at {show_range(min(currents), max(currents), SHARE)} "
            "of its rated current, and can start",
            f"protected at {safe} of {len(points)} points",
            list(findings.unmet(curve)),
        )


def row_name(row: Json) -> str:
    severity = f" at {row['severity']}" if row.get("severity") else ""
    return f"{row['fault']}{severity} ({row['condition']})"
