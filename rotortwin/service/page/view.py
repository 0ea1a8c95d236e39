"""A run as the page shows it. The browser lays out and draws, and puts nothing into words."""

import json
from collections.abc import Iterator
from typing import Any

from rotortwin.files.units import show
from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.observe import Result, RunInfo, Snapshot
from rotortwin.report import trips
from rotortwin.report.heat import against_class, insulation
from rotortwin.report.state import RunState
from rotortwin.scoring.labels import kind_of, label_order
from rotortwin.scoring.score import EpisodeScore, Score
from rotortwin.service.page.lanes import colours, timeline
from rotortwin.service.page.plots import signal_plots
from rotortwin.service.page.results import results
from rotortwin.system.text import percent, printable, seconds
from rotortwin.twin.machine import MAX_DURATION

EPISODES_SHOWN = 8
_LONGEST_TEXT = 300

Figure = tuple[str, str, bool]
"""A name, a value, and whether that value is a cause for worry."""
SEALED = {
    "status": "hidden",
    "message": [
        "This machine is hidden.",
        "A client is scored on it, so only the operator sees it.",
    ],
}


def as_json(shown: object) -> bytes:
    return json.dumps(shown, separators=(",", ":"), allow_nan=False).encode()


def view(state: RunState) -> dict[str, Any]:
    if (info := state.info) is None:
        return results(state)
    latest, now, past = state.latest, state.time, state.past
    is_of_all = past.is_over and past.ended > 1
    shown = results(state) | {
        "run": state.number,
        # The status beside it is then that of all the runs.
        "scenario": f"{past.ended} runs" if is_of_all else shortened(info.scenario),
        "about": _about(state, info),
        "colours": colours(state),
    }
    if latest is None:
        return shown
    named = [episode for episode in latest.score.episodes if not episode.trip]
    timed = trips.timed_faults(latest.score)
    return shown | {
        "tiles": [*_tiles(state, info, latest.score, now), *_protection(state, info, latest.score)],
        "timeline": timeline(state, info),
        "plots": signal_plots(info, state),
        "confusion": _confusion(latest.score),
        "episodes": [_episode(episode, now) for episode in named[-EPISODES_SHOWN:]],
        "timed": [_timed(fault) for fault in timed[-EPISODES_SHOWN:]],
        "machine": list(readings(info, state)),
        "timing": list(_timing(latest)),
        "link": list(_link(info, latest)),
        "lines": [
            (seconds(e.time), e.kind, shortened(f"{e.text} {e.detail}")) for e in state.lines
        ],
    }


def shortened(text: str) -> str:
    return printable(text.strip(), _LONGEST_TEXT)


def machine_of(info: RunInfo) -> str:
    return info.about.machine_name or info.machine.kind


def _about(state: RunState, info: RunInfo) -> list[tuple[str, str]]:
    board = info.board
    where = "" if board == NO_BOARD else " (virtual)" if board.virtual else " (on a port)"
    about = [("machine", machine_of(info)), ("board", board.name + where)]
    if (past := state.past).planned and past.planned > 1:
        number = past.ended + (info.is_control or not state.result)
        about.insert(0, ("run", f"{number} of {past.planned}"))
    if (identity := info.identity) and identity.firmware:
        about.append(("firmware", f"{identity.name} {identity.firmware}"))
    about += [("clock", info.clock), ("seed", str(info.seed))]
    return [(name, shortened(value)) for name, value in about]


def tile(name: str, value: str, note: str, **looks: Any) -> dict[str, Any]:
    return {"name": name, "value": shortened(value), "note": shortened(note), **looks}


def _protection(state: RunState, info: RunInfo, score: Score) -> Iterator[dict[str, Any]]:
    if score.trip_counts or state.tripped:
        count, wrong = sum(score.trip_counts.values()), trips.wrong_trips(score)
        note = f"{count} {'trip' if count == 1 else 'trips'}, {wrong} wrong"
        yield tile("Contactor", "tripped" if state.tripped else "closed", note, bad=wrong > 0)
    if hottest := state.result and state.result.hottest:
        yield _heat(
            "Hottest winding", hottest.temperature, (hottest.insulation_class, hottest.limit)
        )
    elif state.temperatures:
        yield _heat("Winding", state.temperatures[0][1], insulation(info.machine))


def _heat(name: str, temperature: float, rating: tuple[str, float] | None) -> dict[str, Any]:
    note = against_class(temperature, *rating) if rating else ""
    return tile(name, f"{temperature:.1f} °C", note, bad=bool(rating and temperature > rating[1]))


def _tiles(state: RunState, info: RunInfo, score: Score, now: float) -> Iterator[dict[str, Any]]:
    snapshot, windows, alarms = state.snapshot, score.windows, score.false_alarms
    whole = "of " + (f"{info.end:g} s" if info.end < 86_400 else f"{info.end / 86_400:.3g} days")
    whole = "with no set end" if info.end >= MAX_DURATION else whole
    yield tile("Time", f"{now:.1f} s", whole)
    truth = state.truth
    note = f"{truth.detail}: not scored" if truth.detail else _severities(info, snapshot)
    yield tile("Truth", truth.text or "-", note, label="" if truth.detail else truth.text)
    if info.board == NO_BOARD:
        yield tile("Verdict", "-", "no board is attached")
        return
    said = state.verdict or ""
    confidence = snapshot.confidence if snapshot and snapshot.verdict == said else None
    note = "" if confidence is None else f"confidence {percent(confidence)}"
    yield tile("Verdict", said or "-", note, label=shortened(said))
    yield tile(
        "Accuracy",
        percent(windows.accuracy),
        f"{windows.correct} of {windows.judged}; needs {percent(info.expect.accuracy)}",
        bad=windows.accuracy is not None and windows.accuracy < info.expect.accuracy,
    )
    yield tile(
        "False alarms",
        str(alarms.count),
        f"in {alarms.healthy_time:.1f} s healthy",
        bad=alarms.count > info.expect.false_alarms,
    )
    yield tile(
        "No answer",
        str(windows.no_answer),
        f"of {windows.due} due verdicts",
        bad=windows.no_answer > info.expect.no_answer * windows.due,
    )


def _severities(info: RunInfo, snapshot: Snapshot | None) -> str:
    units = {kind.name: kind.severity.unit for kind in info.machine.faults if kind.severity}
    sizes = [
        show(severity, units[kind], 3)
        for label, severity in (snapshot.severities.items() if snapshot else ())
        if severity is not None and (kind := kind_of(label)) in units
    ]
    return f"severity {', '.join(sizes)}" if sizes else ""


def _confusion(score: Score) -> dict[str, Any]:
    columns = sorted({said for _, said in score.windows.confusion}, key=label_order)
    rows = [
        (
            shortened(actual),
            [(row.get(x, 0), (actual, x) not in score.windows.mistakes) for x in columns],
        )
        for actual, row in score.windows.confusion_rows().items()
    ]
    return {"columns": [shortened(said) for said in columns], "rows": rows}


def _episode(episode: EpisodeScore, now: float) -> list[tuple[str, bool]]:
    def delay(time: float | None, allowed: float) -> tuple[str, bool]:
        if time is not None:
            return seconds(time), time > allowed and not episode.role
        if episode.role:
            return episode.role, bool(episode.misnamed)
        if trips.was_not_examined(episode):
            return "not tested", False
        return ("no", True) if episode.over else ("not yet", now > episode.onset + allowed)

    return [
        (shortened(episode.name), False),
        (seconds(episode.onset), False),
        delay(episode.detection_delay, episode.allowed_delay),
        delay(episode.delay, episode.allowed_delay),
    ]


def _timed(fault: trips.TimedFault) -> list[tuple[str, bool]]:
    episode = fault.episode
    plain = (
        shortened(episode.name),
        seconds(episode.onset),
        fault.allowed,
        seconds(fault.tripped_after),
    )
    return [*((text, False) for text in plain), (fault.finding, fault.tone == "bad")]


def readings(info: RunInfo, state: RunState) -> Iterator[Figure]:
    for setting in info.machine.settings:
        if state.snapshot and (value := state.snapshot.settings.get(setting.name)) is not None:
            yield f"set {setting.name.replace('_', ' ')}", show(value, setting.unit), False
    for channel, level in zip(info.machine.all_channels, state.levels, strict=False):
        yield shortened(channel.name), level.reading(channel), False
    for channel, temperature in state.temperatures:
        yield shortened(channel.name), f"{temperature:.1f} {channel.unit}", False
    for name, velocity in state.velocities.items():
        yield f"{shortened(name)}, velocity", f"{show(velocity, 'm/s', 3)} rms", False


def _timing(latest: Snapshot | Result) -> Iterator[Figure]:
    timing = latest.timing
    yield "steps of 1 ms", str(timing.steps), False
    if timing.late_steps is None:
        yield "lateness", "not tested", False
        return
    share = timing.late_steps / max(1, timing.steps)
    yield "over 1 ms late", f"{timing.late_steps} ({percent(share)})", share > 0.01
    yield "lateness, p99", _brief(timing.quantile(0.99)), False
    yield "lateness, worst", _brief(timing.max_lateness), False


def _link(info: RunInfo, latest: Snapshot | Result) -> Iterator[Figure]:
    if info.board == NO_BOARD:
        return
    link = latest.link
    yield "frames sent", str(link.frames_sent), False
    if link.acknowledged:
        damaged = link.frames_damaged + link.frames_damaged_at_board
        yield "frames lost", str(link.frames_lost), link.frames_lost > 0
        yield "frames damaged", str(damaged), damaged > 0
        yield "round trip", _brief(link.round_trip), False
    else:
        yield "frames lost", "not known", False
    if not info.board.is_client:
        yield f"load at {info.board.baud} baud", percent(link.line_share), False
    yield "samples clipped", str(link.clipped_samples), link.clipped_samples > 0
    yield "board resets", str(link.resets), link.resets > 0
    yield "longest compute", _brief(link.longest_compute), False


def _brief(time: float | None) -> str:
    return f"{1e3 * time:.3g} ms" if time is not None and 1e-3 <= time < 1 else seconds(time)
