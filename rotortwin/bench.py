"""A whole test, as `rotortwin run` does it: start the board, run, and keep the run's folder."""

import subprocess
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from rotortwin.boards.attach import BoardPlan
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.conclusion import never_begun
from rotortwin.hil.feed import MAX_WAITING, Feed, fed_process
from rotortwin.hil.journal import JournalChunk
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.messages import Identity
from rotortwin.hil.observe import About, Clock, Event, Result, RunInfo, Snapshot, Update
from rotortwin.hil.run import RunOptions, describe, plan_run, run
from rotortwin.recordings.machine import RecordedMachine
from rotortwin.scenarios.scenario import Scenario, derived_seed
from rotortwin.scenarios.site import LAB
from rotortwin.scenarios.timers import control_of
from rotortwin.scoring.control import Control, alarms_of
from rotortwin.scoring.reasons import UNFINISHED, Blame, Code, Reason
from rotortwin.store.run_folder import CONTROL, RunFolder
from rotortwin.twin.machine import Machine

_WRITE_TIMEOUT = 60.0
_EXIT_TIMEOUT = 1.0


class FolderWriter:
    """Hands a run to the process that writes its folder."""

    def __init__(
        self, folder: Path, options: RunOptions, feed: Feed, process: "subprocess.Popen[bytes]"
    ) -> None:
        self._options = options
        self._folder = folder
        self._feed = feed
        self._process = process
        self._trouble: Reason | None = None

    def __call__(self, update: Update, /) -> None:
        if not isinstance(update, Snapshot):
            self._feed(update)

    def keep(self, chunk: JournalChunk) -> None:
        """A run that cannot be kept cannot pass, so it is ended, unless an operator steers it."""
        self._feed(chunk)
        if self._options.clock == "lockstep":
            self._wait_for_the_disk()
        going_on = chunk.progress and chunk.progress.error is UNFINISHED
        if going_on and not self._feed.alive and not self._options.steer:
            raise BenchError(self.close())

    def _wait_for_the_disk(self) -> None:
        feed, deadline = self._feed, time.monotonic() + _WRITE_TIMEOUT
        while feed.alive and feed.backlog > MAX_WAITING / 4 and not self._options.stop.wait(0.01):
            if time.monotonic() > deadline:
                feed.alive = False

    def close(self) -> Reason | None:
        """Wait until all is written, and return the reason if it is not."""
        if self._trouble:
            return self._trouble
        whole = self._feed.alive
        self._feed.close(_WRITE_TIMEOUT if whole else 0)
        try:
            status = self._process.wait(_WRITE_TIMEOUT if whole else _EXIT_TIMEOUT)
        except subprocess.TimeoutExpired:
            self._process.kill()
            status = 0
        else:
            if whole and status == 0:
                return None
        cause = "the disk does not keep up with it"
        if status and self._process.stdout:
            cause = self._process.stdout.read().decode().strip() or "its writer was killed"
        self._trouble = Reason(Code.NOT_STORED, f"cannot write the run to {self._folder}: {cause}.")
        return self._trouble


def run_board(
    scenario: Scenario,
    plan: BoardPlan,
    out: Path | None,
    options: RunOptions,
    info: RunInfo | None = None,
) -> Result:
    """Test a board on a scenario, after a control run if it needs one.

    The folder `out` gets a result, however the run ends. `info` is from `plan_run`, by default.
    """
    info = info or plan_run(scenario, plan.board, options)
    info = replace(info, cautions=(*plan.cautions(scenario.machine), *info.cautions))
    info = replace(info, about=_about(scenario))
    healthy = None if options.steer else control_of(scenario)
    with ExitStack() as stack:
        kept = _KeptRun(out, info, options, stack)
        kept_control = None
        try:
            if healthy:
                first = replace(info, scenario=healthy.name, cautions=(), is_control=True)
                first = replace(first, seed=_control_seed(info))
                kept_control = _KeptRun(out and out / CONTROL, first, options, stack)
                control, cut_short = _control_run(healthy, plan, kept_control)
                kept.info = replace(info, control=control)
                if cut_short:
                    raise BenchError(cut_short)
            kept.play(scenario, plan)
        except BenchError as error:
            kept.refuse(Reason.of(error))
        except InputError as error:  # of a script, or of a user's machine
            kept.refuse(Reason.of(error))
            kept.finish()
            raise
        # Only now, since the control run tells the seed.
        unwritten = kept_control.finish().reasons if kept_control else ()
        return kept.finish(*(each for each in unwritten if each.code is Code.NOT_STORED))


def bench_error(result: Result) -> Reason | None:
    return next((reason for reason in result.reasons if reason.blame is Blame.BENCH), None)


def fastest_clock(board: Board) -> Clock:
    """A board that reports on change cannot pace its samples."""
    return "realtime" if board.plain and board.plain.on_change else "lockstep"


def identity_of(plan: BoardPlan, machine: Machine, stop: threading.Event) -> Identity:
    """Greet a board, and return what it asks of this machine."""
    clock = fastest_clock(plan.board)
    scenario = Scenario("hello", machine, 0.01, site=LAB)
    info = describe(scenario, plan.board, clock, scenario.choose_seed(None))
    greeting = run_board(scenario, plan, None, RunOptions(clock, stop=stop), info)
    if (identity := greeting.info.identity) is None or bench_error(greeting):
        raise BenchError(bench_error(greeting) or greeting.reasons[0])
    return identity


class _KeptRun:
    """A run and its folder, if it is to have one."""

    result: Result

    def __init__(
        self, out: Path | None, info: RunInfo, options: RunOptions, stack: ExitStack
    ) -> None:
        self.info, self.options = info, options
        self._kept: tuple[RunFolder, FolderWriter] | None = None
        self._is_playing = False
        if out is None:
            return
        # A user's program could read the folder. A served truth is public, unless it is hidden.
        is_public = options.steer and not info.board.is_client
        sealed = info.board.is_process and not info.board.is_ours and not is_public
        folder = RunFolder(out, info, sealed=sealed)
        command = ("rotortwin.store.writer", str(out), *["sealed"] * sealed)
        fed = stack.enter_context(fed_process(*command, stdout=subprocess.PIPE))
        writer = FolderWriter(out, options, *fed)
        self._kept = folder, writer
        self.options = replace(options, observers=[writer, *options.observers], keep=writer.keep)
        if sealed:
            writer(info)  # or a kill during the control run would lose the seed

    def play(self, scenario: Scenario, plan: BoardPlan) -> None:
        try:
            with plan.attach() as board:
                self._is_playing = True
                self.result = run(scenario, board, self.options, self.info)
                self._is_playing = False
        except BenchError as error:
            self.refuse(Reason.of(error))

    def refuse(self, error: Reason) -> None:
        """End a run that could not begin, or that bad input broke off."""
        self.result = never_begun(self.info, error)
        for observer in self.options.observers:
            if not self._is_playing:  # or they would forget the board that has said hello
                observer(self.info)
            observer(self.result)

    def finish(self, *errors: Reason) -> Result:
        result = self.result
        if self._kept is None:
            return result
        from rotortwin.report.html.document import folder_pages

        folder, writer = self._kept
        for unwritten in filter(None, [writer.close(), *errors]):
            if all(reason.code is not unwritten.code for reason in result.reasons):
                result = result.with_reason(unwritten)
        return folder.finish(result, folder_pages(folder.path))


def _about(scenario: Scenario) -> About:
    machine = scenario.machine
    return About(
        scenario.description,
        scenario.machine_name,
        scenario.recording_files,
        machine.reader.facts if isinstance(machine, RecordedMachine) else (),
        datetime.now().astimezone().isoformat(timespec="seconds"),
    )


def _control_seed(info: RunInfo) -> int:
    """A client outlives the control run. Given the same samples, it would see where they part."""
    return derived_seed(info.seed, CONTROL) if info.board.is_client else info.seed


def _control_run(
    healthy: Scenario, plan: BoardPlan, kept: _KeptRun
) -> tuple[Control, Reason | None]:
    """Also return the bench's error, if that ended it early."""
    changes: list[tuple[float, str]] = []

    def note_verdicts(update: Update, /) -> None:
        if isinstance(update, Event) and update.kind == "verdict":
            changes.append((update.time, update.text))

    kept.options = replace(kept.options, observers=[*kept.options.observers, note_verdicts])
    kept.play(healthy, plan)
    result = kept.result
    alarms, firmware = alarms_of(changes), result.info.firmware
    ended = bench_error(result) if result.timing.steps < healthy.steps else None
    return Control(result.reasons, result.score.false_alarms, alarms, firmware), ended
