"""The nodes that show a run: what each means, and how it is read.

docs/reference/opcua/server.md lists them.
"""

import math
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, get_args

from asyncua import ua

from rotortwin import __version__
from rotortwin.files.units import CELSIUS, SHARE
from rotortwin.hil.link import board as boards
from rotortwin.hil.observe import MachineInfo, Result, RunInfo, Snapshot
from rotortwin.opcua.machine_nodes import machine_nodes
from rotortwin.opcua.nodes import Folder, Node, Type, Variable, analog, constant
from rotortwin.opcua.view import NO_BOARD, NO_VALUE, STALE, Reading, View, live
from rotortwin.report.trips import cause_text, wrong_trips
from rotortwin.scoring.labels import NO_ANSWER
from rotortwin.scoring.score import TripScore
from rotortwin.scoring.truth import Unscored
from rotortwin.system.text import printable


def tree(machine: MachineInfo | None) -> list[Node]:
    """Return what a run shows, each node after its parent."""
    return [
        *_identification(),
        *_simulation(),
        *_truth(),
        *(machine_nodes(machine) if machine else ()),
        *_board(),
        *_protection(),
        *_score(),
        *_timing(),
        *_link(),
        *_last_run(),
    ]


def _info(read: Callable[[RunInfo], Any]) -> Reading:
    return lambda view: view.run.info and read(view.run.info)


def _total(read: Callable[[Snapshot | Result], Any]) -> Reading:
    """A total still holds once its run has ended."""

    def reading(view: View) -> Any:
        latest = view.run.latest
        return STALE if view.state == "stalled" else latest and read(latest)

    return reading


def _of_board(read: Reading) -> Reading:
    def reading(view: View) -> Any:
        return NO_BOARD if view.run.info and view.run.info.board == boards.NO_BOARD else read(view)

    return reading


def _scored(name: str) -> Reading:
    return _of_board(_total(attrgetter(name)))


def _count(path: str, meaning: str, read: Reading, **more: Any) -> Variable:
    return Variable(path, meaning, Type.Int64, read, "slow", **more)


def _state(path: str, meaning: str, read: Reading) -> Variable:
    """Return a text that can change at any time, with a history of its changes."""
    return Variable(path, meaning, Type.String, read, "fast", history=True)


def _identification() -> Iterator[Node]:
    at = "Identification"
    yield Folder(at, "What this is, by the names of the DI and Machinery models.")
    yield constant(f"{at}.Manufacturer", "Its maker.", Type.LocalizedText, "rotortwin")
    yield constant(f"{at}.SoftwareRevision", "rotortwin's version.", Type.String, __version__)
    definition = ua.ObjectIds.PropertyType
    kind = _info(attrgetter("machine.kind"))
    yield Variable(f"{at}.Model", "The machine.", Type.LocalizedText, kind, definition=definition)
    meaning = "The seed, which selects the individual machine with its tolerances."
    seed = _info(lambda info: str(info.seed))
    yield Variable(f"{at}.SerialNumber", meaning, Type.String, seed, definition=definition)


def _simulation() -> Iterator[Node]:
    at = "Simulation"
    yield Folder(at, "The present run.")
    yield _state(f"{at}.State", "starting, running, stalled or ended.", attrgetter("state"))
    time = live(lambda run: run.snapshot.time)
    yield from analog(f"{at}.Time", "Machine time.", "s", time, pace="fast")
    end = _info(attrgetter("end"))
    yield from analog(f"{at}.End", "The machine time at which it ends.", "s", end)
    name = _info(lambda info: printable(info.scenario))
    yield Variable(f"{at}.Scenario", "The scenario's name.", Type.String, name, history=True)
    yield Variable(f"{at}.Clock", "realtime or lockstep.", Type.String, _info(attrgetter("clock")))
    yield Variable(f"{at}.Seed", "The seed.", Type.Int64, _info(attrgetter("seed")))
    yield Variable(f"{at}.Run", "Its number, from 1.", Type.Int64, attrgetter("run.number"))


def _truth() -> Iterator[Node]:
    at = "Truth"
    yield Folder(at, "What is really wrong with the machine. The board is never told.")
    yield _state(
        f"{at}.Label",
        "healthy, or the faults' labels joined by '+'. Empty where a recording has no label.",
        live(attrgetter("truth.text")),
    )
    faulty = live(lambda run: bool(run.faults))
    yield Variable(f"{at}.Faulty", "A fault is on.", Type.Boolean, faulty, "fast", history=True)
    yield Variable(
        f"{at}.Unscored",
        f"One of: {', '.join(get_args(Unscored))}. Empty while the time is scored.",
        Type.String,
        live(attrgetter("truth.detail")),
        "fast",
    )


def _board() -> Iterator[Node]:
    def declared(read: Callable[[Any], Any]) -> Reading:
        return _of_board(_info(lambda info: info.identity and read(info.identity)))

    def said(read: Callable[[Any], Any]) -> Reading:
        return _of_board(live(lambda run: STALE if run.verdict == NO_ANSWER else read(run)))

    at = "Board"
    yield Folder(at, "The board under test, and what it says.")
    yield _state(f"{at}.Verdict", "The label that it gave last.", said(attrgetter("verdict")))
    confidence = said(lambda run: run.snapshot.confidence)
    yield from analog(
        f"{at}.Confidence", "In that verdict.", SHARE, confidence, (0, 1), pace="fast", history=True
    )
    yield Variable(
        f"{at}.Kind",
        "port for a real one, none if there is none, or else the kind of virtual board.",
        Type.String,
        _info(attrgetter("board.kind")),
    )
    name = declared(lambda identity: printable(identity.name))
    yield Variable(f"{at}.Name", "Its own name.", Type.String, name)
    firmware = declared(lambda identity: printable(identity.firmware))
    yield Variable(f"{at}.Firmware", "Its firmware's version.", Type.String, firmware)
    labels = declared(lambda identity: [printable(label) for label in identity.labels])
    yield Variable(f"{at}.Labels", "Those it can give.", Type.String, labels, array=True)
    rate = declared(attrgetter("rate"))
    yield from analog(f"{at}.SampleRate", "The rate that it asked for.", "Hz", rate)
    window = declared(lambda board: board.window / (board.rate or math.nan))
    yield from analog(f"{at}.Window", "The time that a verdict judges.", "s", window)
    period = declared(lambda board: board.period / (board.rate or math.nan))
    yield from analog(f"{at}.Period", "The time between verdicts.", "s", period)


def _protection() -> Iterator[Node]:
    def counted(path: str, meaning: str, read: Callable[[Any], int]) -> Variable:
        reading = _of_board(_total(lambda latest: read(latest.score)))
        return Variable(path, meaning, Type.Int64, reading, "fast", history=True)

    def last(read: Callable[[TripScore], Any]) -> Reading:
        return _of_board(
            _total(lambda it: read(it.score.trips[-1]) if it.score.trips else NO_VALUE)
        )

    at = "Protection"
    yield Folder(at, "The contactor that the board works, and its trips in this run.")
    meaning = "True from a trip until the contactor has closed again. SetRunning(1) resets it."
    tripped = live(attrgetter("tripped"))
    yield Variable(f"{at}.ContactorOpen", meaning, Type.Boolean, tripped, "fast", history=True)
    yield counted(f"{at}.Trips", "All of them.", lambda score: sum(score.trip_counts.values()))
    yield counted(f"{at}.WrongTrips", "Those that were early, late or a nuisance.", wrong_trips)
    at = f"{at}.LastTrip"
    yield Folder(at, "The latest trip of this run.")
    yield from analog(f"{at}.Time", "Its machine time.", "s", last(attrgetter("time")), pace="fast")
    words = "in time, allowed, early, late or nuisance."
    yield _state(f"{at}.Finding", words, last(attrgetter("finding")))
    yield _state(f"{at}.Cause", "What the machine was doing, in words.", last(cause_text))
    fed = last(lambda trip: NO_VALUE if trip.seconds is None else trip.seconds)
    yield from analog(f"{at}.TimeFed", "For which its fault had been fed.", "s", fed, pace="fast")


def _score() -> Iterator[Node]:
    def episodes(counted: Callable[[Any], bool]) -> Reading:
        return _of_board(_total(lambda latest: sum(map(counted, latest.score.required))))

    def last_delay(latest: Snapshot | Result) -> Any:
        if not latest.score.episodes:
            return None
        delay = latest.score.episodes[-1].delay
        return NO_VALUE if delay is None else delay

    at = "Score"
    yield Folder(at, "The board's score in this run.")
    for name, meaning, source in (
        ("Accuracy", "The share of judged windows that were right.", "score.windows.accuracy"),
        ("Recall", "The share of episodes that were detected.", "score.recall"),
    ):
        read = _scored(source)
        yield from analog(f"{at}.{name}", meaning, SHARE, read, (0, 1), pace="slow", history=True)
    yield _count(f"{at}.Judged", "Windows judged.", _scored("score.windows.judged"))
    yield _count(
        f"{at}.Correct", "Judged windows that were right.", _scored("score.windows.correct")
    )
    yield _count(f"{at}.NoAnswer", "Verdicts missing or late.", _scored("score.windows.no_answer"))
    false_alarms = _scored("score.false_alarms.count")
    yield _count(f"{at}.FalseAlarms", "False alarms.", false_alarms, history=True)
    yield _count(
        f"{at}.Episodes",
        "Faults that are over, and had to be found.",
        episodes(lambda _: True),
    )
    yield _count(f"{at}.Detected", "Episodes detected.", episodes(attrgetter("detected")))
    yield _count(f"{at}.Identified", "Episodes identified.", episodes(attrgetter("identified")))
    yield from analog(
        f"{at}.LastDelay",
        "From the latest fault's onset to its identification.",
        "s",
        _of_board(_total(last_delay)),
        pace="slow",
    )


def _timing() -> Iterator[Node]:
    def real_time(read: Callable[[Any], Any]) -> Reading:
        return _total(lambda latest: read(latest.timing) if latest.timing.histogram else NO_VALUE)

    at = "Timing"
    yield Folder(at, "How well this run has kept real time.")
    yield _count(f"{at}.Steps", "Steps of 1 ms.", _total(attrgetter("timing.steps")))
    late = real_time(attrgetter("late_steps"))
    yield _count(f"{at}.LateSteps", "Steps that began over 1 ms late.", late, history=True)
    p99 = real_time(lambda timing: timing.quantile(0.99))
    yield from analog(f"{at}.LatenessP99", "99 % of steps kept to this.", "s", p99, pace="slow")
    worst = real_time(attrgetter("max_lateness"))
    yield from analog(f"{at}.LatenessMax", "The worst of any step.", "s", worst, pace="slow")


def _link() -> Iterator[Node]:
    at = "Link"
    yield Folder(at, "The serial link in this run.")
    yield _count(f"{at}.FramesSent", "Frames of samples sent.", _scored("link.frames_sent"))
    lost = _of_board(_total(lambda it: it.link.frames_lost if it.link.acknowledged else NO_VALUE))
    yield _count(f"{at}.FramesLost", "Frames that the board did not get.", lost, history=True)
    clipped = _scored("link.clipped_samples")
    yield _count(f"{at}.ClippedSamples", "Samples beyond the ADC's range.", clipped)
    yield _count(f"{at}.BoardResets", "Resets of the board.", _scored("link.resets"))
    round_trip = _scored("link.round_trip")
    yield from analog(f"{at}.RoundTrip", "Of the latest exchange.", "s", round_trip, pace="slow")


def _last_run() -> Iterator[Node]:
    def last(read: Callable[[Result], Any]) -> Reading:
        return lambda view: (result := view.run.result or view.run.previous) and read(result)

    at = "LastRun"
    yield Folder(at, "The latest run that has ended.")
    name = last(lambda result: printable(result.info.scenario))
    yield Variable(f"{at}.Scenario", "Its scenario.", Type.String, name)
    words = "pass, fail, error, stopped, unscored or control."
    yield Variable(f"{at}.Outcome", words, Type.String, last(attrgetter("ending")), history=True)
    reasons = last(lambda result: [printable(reason) for reason in result.reasons])
    yield Variable(f"{at}.Reasons", "Why it did not pass.", Type.String, reasons, array=True)
    accuracy = last(lambda r: r.score.windows.accuracy if r.score.windows.judged else NO_VALUE)
    yield from analog(f"{at}.Accuracy", "Its accuracy.", SHARE, accuracy, (0, 1))
    hottest = last(lambda result: result.hottest.temperature if result.hottest else NO_VALUE)
    yield from analog(f"{at}.HottestWinding", "Its highest true temperature.", CELSIUS, hottest)
