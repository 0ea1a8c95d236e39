"""A whole test, as `rotortwin run` does it: start the board, run, and keep the run's folder."""

import subprocess
import time
from dataclasses import replace
from pathlib import Path

from rotortwin.boards.attach import BoardPlan
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.conclusion import UNFINISHED, not_run
from rotortwin.hil.feed import MAX_WAITING, Feed, fed_process
from rotortwin.hil.journal import Page
from rotortwin.hil.observe import Result, Snapshot, Update
from rotortwin.hil.run import RunOptions, describe, run
from rotortwin.report.run_folder import RunFolder, with_bench_error
from rotortwin.scenarios.rehearsal import check_passable
from rotortwin.scenarios.scenario import Scenario

_WRITE_TIMEOUT = 60.0
_EXIT_TIMEOUT = 1.0


class _Recorder:
    """Hands a run to the process that writes its folder."""

    def __init__(
        self, folder: Path, options: RunOptions, feed: Feed, process: "subprocess.Popen[bytes]"
    ) -> None:
        self._options = options
        self._folder = folder
        self._feed = feed
        self._process = process
        self._trouble: str | None = None

    def __call__(self, update: Update, /) -> None:
        if not isinstance(update, Snapshot):
            self._feed(update)

    def keep(self, page: Page) -> None:
        """A run that cannot be kept cannot pass, so it is ended, unless an operator steers it."""
        self._feed(page)
        if self._options.clock == "lockstep":
            self._wait_for_the_disk()
        going_on = page.standing and page.standing.error == UNFINISHED
        if going_on and not self._feed.alive and not self._options.steer:
            raise BenchError(self.close())

    def _wait_for_the_disk(self) -> None:
        feed, deadline = self._feed, time.monotonic() + _WRITE_TIMEOUT
        while feed.alive and feed.backlog > MAX_WAITING / 4 and not self._options.stop.wait(0.01):
            if time.monotonic() > deadline:
                feed.alive = False

    def close(self) -> str | None:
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
        self._trouble = f"cannot write the run to {self._folder}: {cause}."
        return self._trouble


def run_and_keep(scenario: Scenario, plan: BoardPlan, out: Path, options: RunOptions) -> Result:
    """Test a board on a scenario. The folder `out` gets a result, however the run ends."""
    seed = scenario.choose_seed(options.seed)
    check_passable(scenario, seed)
    info = describe(scenario, plan.board, options.clock, seed)
    folder = RunFolder(out, info)
    with fed_process("rotortwin.report.recorder", str(out), stdout=subprocess.PIPE) as fed:
        recorder = _Recorder(out, options, *fed)
        observers = [recorder, *options.observers]
        options = replace(options, seed=seed, observers=observers, keep=recorder.keep)
        bad_script = None
        try:
            with plan.attach() as board:
                result = run(scenario, board, options)
        except (BenchError, InputError) as error:
            bad_script = error if isinstance(error, InputError) else None
            result = not_run(info, str(error))
            if not bad_script:
                recorder(info)
            recorder(result)
        if (unwritten := recorder.close()) and unwritten not in result.reasons:
            result = with_bench_error(result, unwritten)
    result = folder.finish(result)
    if bad_script:
        raise bad_script
    return result
