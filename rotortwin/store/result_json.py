"""The content of `result.json`. docs/reference/scoring.md describes each key."""

from dataclasses import asdict
from typing import Any

from rotortwin import __version__
from rotortwin.hil.observe import Result, RunInfo
from rotortwin.scenarios.link_faults import KINDS, LinkFault
from rotortwin.scoring.bounds import CONFIDENCE
from rotortwin.scoring.control import Control
from rotortwin.scoring.outcome import outcome_of
from rotortwin.scoring.progress import HottestWinding, LinkCounts
from rotortwin.scoring.score import EpisodeScore, Score, TripScore

FORMAT = 1
Json = dict[str, Any]


def result_json(result: Result) -> Json:
    info, score, timing = result.info, result.score, result.timing
    alarms, is_recorded = score.false_alarms, info.machine.kind == "recording"
    return {
        "format": FORMAT,
        "rotortwin": __version__,
        "outcome": result.outcome,
        "reasons": list(result.reasons),
        "reason_codes": [reason.code.value for reason in result.reasons],
        "notes": list(result.notes),
        "scenario": info.scenario,
        "scenario_sha256": info.scenario_digest,
        "machine": info.machine.kind,
        "signals": "recorded" if is_recorded else "simulated",
        "site": None if is_recorded else info.site.name,
        "site_bands": info.site.shown_bands(),
        "board": _board(info),
        "clock": info.clock,
        "seed": info.seed,
        "expect": info.expect.model_dump(),
        "control": _control(info.control),
        "windows": _windows(score),
        "discarded_verdicts": asdict(score.discarded),
        "episodes": [_episode(episode) for episode in score.episodes],
        "trips": [_trip(trip) for trip in score.trips],
        "hottest_winding": _hottest(result.hottest),
        "false_alarms": alarms.count,
        "healthy": {
            "shown_s": round(alarms.healthy_time, 9),
            "alarmed_share": alarms.alarmed_share,
        },
        "bounds": {
            "confidence": CONFIDENCE,
            "recall": score.recall,
            "recall_at_least": score.recall_bound,
            "false_alarms_per_hour": alarms.per_hour,
            "false_alarms_per_hour_at_most": alarms.per_hour_bound,
        },
        "timing": {
            "steps": timing.steps,
            "late_steps": timing.late_steps,
            "lateness_p99_s": timing.quantile(0.99),
            "lateness_max_s": timing.max_lateness,
            "stalls": timing.stalls,
            "paused_s": timing.paused,
        },
        "link": _link(result.link),
        "link_faults": [_link_fault(fault) for fault in info.link_faults],
    }


def _board(info: RunInfo) -> Json:
    board, identity = info.board, info.identity
    return {
        "name": board.name,
        "kind": board.kind,
        "virtual": board.virtual,
        "baud": None if board.is_client else board.baud,
        "stop_bits": board.stop_bits,
        "latches": board.latches,
        "trips": list(board.trips),
        "recloses": list(board.recloses),
        "plain": board.plain and {"reports": board.plain.reports, "latency_s": board.plain.latency},
        "identity": identity
        and {
            "name": identity.name,
            "firmware": identity.firmware,
            "channels": [name for name, _ in identity.channels],
            "labels": list(identity.labels),
            "rate_hz": identity.rate,
            "window_samples": identity.window,
            "period_samples": identity.period,
            "bits": identity.bits,
            "anti_alias": identity.anti_alias,
        },
    }


def _control(control: Control | None) -> Json | None:
    if control is None:
        return None
    return {
        "outcome": outcome_of(control.reasons),
        "false_alarms": control.false_alarms.count,
        "healthy_shown_s": round(control.false_alarms.healthy_time, 9),
    }


def _windows(score: Score) -> Json:
    windows = score.windows
    return {
        "due": windows.due,
        "judged": windows.judged,
        "correct": windows.correct,
        "accuracy": windows.accuracy,
        "no_answer": windows.no_answer,
        "abstained": windows.abstained,
        "late": windows.late,
        "transitional": windows.transitional,
        "unscored": windows.unscored,
        "excused": windows.excused,
        "confusion": windows.confusion_rows(),
    }


def _episode(episode: EpisodeScore) -> Json:
    return {
        "label": episode.label,
        "onset_s": episode.onset,
        "end_s": episode.end,
        "masked": episode.masked,
        "decoy": episode.decoy,
        "joined_by": list(episode.joined),
        "judged_windows": episode.judged_windows,
        "detected": episode.detected,
        "identified": episode.identified,
        "detection_delay_s": episode.detection_delay,
        "delay_s": episode.delay,
        "severity": episode.severity,
        "severity_estimate": episode.severity_estimate,
        "trip_after_s": episode.trip and episode.trip.after,
        "trip_within_s": episode.trip and episode.trip.within,
        "tripped_after_s": episode.tripped_after,
    }


def _trip(trip: TripScore) -> Json:
    return {
        "time_s": trip.time,
        "finding": trip.finding,
        "by_label": trip.label or None,
        "fault": trip.fault,
        "onset_s": trip.onset,
        "fed_s": trip.seconds,
    }


def _hottest(hottest: HottestWinding | None) -> Json | None:
    if hottest is None:
        return None
    return {
        "temperature_c": hottest.temperature,
        "time_s": hottest.time,
        "at_start_c": hottest.at_start,
        "insulation_class": hottest.insulation_class,
        "limit_c": hottest.limit,
        "within_class": hottest.temperature <= hottest.limit,
        "rotor_c": hottest.rotor,
    }


def _link_fault(fault: LinkFault) -> Json:
    size = KINDS[fault.kind].size
    when = {"start_s": fault.start, "end_s": fault.end}
    return {"kind": fault.kind, "direction": fault.direction, **when} | (
        {size.name: fault.size} if size else {}
    )


def _link(link: LinkCounts) -> Json:
    counts = {
        "frames_sent": link.frames_sent,
        "frames_lost": link.frames_lost,
        "frames_unconfirmed": link.frames_unconfirmed,
        "frames_destroyed": link.frames_destroyed,
        "verdicts_destroyed": link.verdicts_destroyed,
        "damaged_frames_from_board": link.frames_damaged,
        "damaged_frames_at_board": link.frames_damaged_at_board,
        "line_share": link.line_share,
        "clipped_samples": link.clipped_samples,
        "board_resets": link.resets,
        "longest_compute_s": link.longest_compute,
        "instructions_per_verdict": link.most_instructions,
        "link_instructions_per_verdict": link.most_link_instructions,
    }
    plain = {key: getattr(link, key) for key in ("other_replies", "echoes", "stray_bytes")}
    if link.acknowledged:
        return counts | dict.fromkeys(plain)
    unknown = ("frames_lost", "damaged_frames_from_board", "damaged_frames_at_board")
    return counts | dict.fromkeys(unknown) | plain
