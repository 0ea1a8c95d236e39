"""Seeded runs with link faults, each held against an independent tap on the cable."""

import random
import struct
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from rotortwin.boards.builtin import ModelBoard
from rotortwin.files.document import Document
from rotortwin.firmware.build import board_command
from rotortwin.hil.journal import JournalChunk, ReceivedVerdict
from rotortwin.hil.observe import Clock, Result
from rotortwin.hil.run import RunOptions, run
from rotortwin.models.catalogue import find_model, load_model
from rotortwin.scenarios.link_faults import KINDS, draw_link_faults
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scenarios.scenario_file import read_scenario
from tests.hil.tapped_cable import Cable, Firmware, as_a_program, in_python

MODEL = "som-dc"
RATE, WINDOW, PERIOD, ROW_BYTES, SAMPLES = 1000, 200, 100, 8, 3000
HANG = 60.0
ATTEMPTS = 4
_SIZES = {
    "bit_errors": {"rate": "1..300 ppm"},
    "dropped_bytes": {"rate": "10..3000 ppm"},
    "repeated_bytes": {"rate": "10..3000 ppm"},
    "overrun": {"buffer": "0..1024"},
    "reset": {"for": "150..250 ms"},  # a board needs this time to boot
}


@dataclass(frozen=True)
class Trial:
    seed: int
    board: str
    """`python` or `c`."""
    injected: bool
    clock: Clock

    @property
    def group(self) -> str:
        return f"{'injected' if self.injected else 'in the cable'}, {self.clock}, {self.board}"


def trial_of(seed: int, clock: Clock) -> Trial:
    return Trial(seed, ("python", "c")[seed // 2 % 2], seed % 2 == 0, clock)


def scenario_of(seed: int) -> Scenario:
    dice, link = random.Random(seed), []
    for name in dice.sample(list(KINDS), dice.randint(1, 3)):
        kind = KINDS[name]
        entry = {"at": "0.1..2 s", "inject": f"{name}/{dice.choice(kind.directions)}"}
        length = {"for": "20..250 ms" if kind.cuts else "0.1..0.9 s"} if kind.lasts else {}
        link.append(entry | length | _SIZES.get(name, {}))
    overload = {"at": "0.7..1 s", "inject": "overload", "severity": "160..200 %", "for": "1.3 s"}
    keys = {
        "machine": "dc-motor",
        "duration": "3 s",
        "timeline": [overload],
        "link": link,
        "expect": {"within": "0.6 s", "settle": "0.3 s"},
    }
    return read_scenario(Document.of_code(Path(__file__), 1, keys))


@cache
def firmware(board: str) -> Firmware:
    path = find_model(MODEL)
    if board == "c":
        return as_a_program(board_command("native", path))
    model = load_model(path)
    return in_python(lambda: ModelBoard(model, MODEL))


def attempt(trial: Trial) -> tuple[Result, Cable, list[ReceivedVerdict]]:
    scenario, own_faults = scenario_of(trial.seed), ()
    if not trial.injected:
        own_faults = draw_link_faults(scenario.link, trial.seed)
        scenario = replace(scenario, link=())
    pages: list[JournalChunk] = []
    options = RunOptions(trial.clock, trial.seed, keep=pages.append)
    watchdog = threading.Timer(HANG, options.stop.set)
    cable = Cable(firmware(trial.board), RATE, own_faults, trial.seed)
    watchdog.start()
    try:
        with cable.plugged_in() as board:
            result = run(scenario, board, options)
    finally:
        watchdog.cancel()
    heard = [each for page in pages for each in page.heard if isinstance(each, ReceivedVerdict)]
    return result, cable, [each for each in heard if each.verdict]


def discrepancies(
    trial: Trial, result: Result, cable: Cable, heard: list[ReceivedVerdict]
) -> Iterator[str]:
    """Yield each way in which the bench's account differs from the tap's."""
    link, windows, labels = result.link, result.score.windows, result.info.identity.labels
    kinds = {fault.kind for fault in result.info.link_faults}
    got = len(cable.reached_the_board.payloads)
    unconfirmed = link.frames_unconfirmed
    if len(cable.left_the_host.payloads) != link.frames_sent - link.frames_destroyed:
        yield f"{len(cable.left_the_host.payloads)} whole frames left the host"
    if not link.frames_received <= got <= link.frames_received + unconfirmed:
        yield f"the board got {got} frames"
    if unconfirmed and not link.resets:
        yield f"{unconfirmed} frames are unconfirmed"

    def verdicts(payloads: list[bytes]) -> list[tuple[Any, ...]]:
        fields = (struct.unpack_from("<IIBf", payload) for payload in payloads)
        return [(first, first + count, labels[n], sure) for first, count, n, sure in fields]

    taken = [(v.first, v.end, v.label, v.confidence) for v in (each.verdict for each in heard)]
    if set(taken) - set(verdicts(cable.said.payloads)):
        yield "a verdict was taken that the board never sent"
    if taken != verdicts(cable.reached_the_host.payloads) and "reset" not in kinds:
        yield "the verdicts taken are not those that reached the host whole"

    if not trial.injected:
        missing = len(range(WINDOW, SAMPLES + 1, PERIOD)) - len(taken)
        if windows.excused or windows.no_answer != missing or result.outcome == "error":
            yield f"{missing} verdicts are missing, and none may be excused"
        return
    if windows.no_answer or not (result.outcome == "pass" or "left no window" in result.reasons[0]):
        yield "a good board was blamed"
    # These also excuse samples that did reach the board: late, or just before it went down.
    broken, exact = _broken_windows(cable), not kinds & {"overrun", "hang", "reset"}
    if windows.excused < broken or (exact and windows.excused > broken):
        yield f"{broken} windows did not reach the board whole"


def _stalled(result: Result) -> bool:
    return any("stalled" in reason for reason in result.reasons)


def _broken_windows(cable: Cable) -> int:
    got: set[int] = set()
    for payload in cable.reached_the_board.payloads:
        (first,) = struct.unpack_from("<I", payload)
        got.update(range(first, first + (len(payload) - 5) // ROW_BYTES))
    ends = range(WINDOW, SAMPLES + 1, PERIOD)
    return sum(not got.issuperset(range(end - WINDOW, end)) for end in ends)


def run_trial(trial: Trial) -> tuple[Trial, Counter[str], list[str]]:
    """Return a trial's counts, and what is wrong with it."""
    stalls = 0
    result, cable, heard = attempt(trial)
    while _stalled(result):  # the host may have decided its outcome
        if (stalls := stalls + 1) == ATTEMPTS:
            return trial, Counter(stalls=stalls), ["the host stalled each time: it is too busy"]
        result, cable, heard = attempt(trial)
    link, windows = result.link, result.score.windows
    counts = Counter(
        {
            "runs": 1,
            result.outcome: 1,
            "stalls": stalls,
            "frames": link.frames_sent,
            "lost": link.frames_lost,
            "unconfirmed": link.frames_unconfirmed,
            "verdicts": len(heard),
            "damaged replies": link.frames_damaged,
            "resets": link.resets,
            "excused": windows.excused,
            "no answer": windows.no_answer,
        }
    )
    wrong = list(discrepancies(trial, result, cable, heard))
    if wrong:
        wrong += [*map(str, draw_link_faults(scenario_of(trial.seed).link, trial.seed))]
        wrong += [*result.reasons, str(link), str(windows)]
    return trial, counts, wrong
