"""The folder that a run leaves behind."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from rotortwin.errors import NO_ROOM, BenchError, InputError
from rotortwin.hil.observe import Result, RunInfo
from rotortwin.scoring.reasons import UNFINISHED, Code, Reason
from rotortwin.store.journal_file import as_lines, records
from rotortwin.store.log import log_text
from rotortwin.store.result_json import result_json
from rotortwin.store.seal import WITHHELD, shown_meanwhile
from rotortwin.system.outputs import put_in_place

RESULT = "result.json"
LOG = "run.log"
METRICS = "metrics.prom"
JOURNAL = "journal.jsonl"
SAMPLES = "samples.bin"
BOARD_BYTES = "board.bin"
REPORT = "report.html"
SUMMARY = "summary.html"
"""Beside the folders of several runs."""
CONTROL = "control"
"""The folder of the control run, within that of its run."""
Pages = Mapping[str, Callable[[Result], str]]
"""What writes each file that is made from a result, by its name."""


def new_folder_name(scenario: str, parent: Path = Path("runs")) -> Path:
    stem = parent / f"{datetime.now():%Y%m%d-%H%M%S}-{scenario}"
    names = (stem if n == 1 else stem.with_name(f"{stem.name}-{n}") for n in count(1))
    return next(name for name in names if not name.exists())


def check_free(folder: Path) -> None:
    """Refuse a folder that holds a run, or runs. Another name would leave an old pass in place."""
    for each in (folder, *folder.parents):
        if each.is_file():
            raise InputError(f"{each} is a file, so it can hold no run. Choose a folder.")
    names = RESULT, LOG, METRICS, JOURNAL, SAMPLES, BOARD_BYTES, REPORT, SUMMARY
    own = (folder / name for name in names)
    if any(map(os.path.lexists, own)) or any(folder.glob(f"*/{RESULT}")):
        raise InputError(f"{folder} already holds a run. Choose another folder, or remove it.")


class RunFolder:
    """Its result says `error` from the start. Replacing that file is what makes an outcome stand.

    One that is `rescored` gets no journal and no log: those stay where the run is.
    One that is `sealed` gets its seed only at the end.
    """

    def __init__(
        self, path: Path, info: RunInfo, rescored: bool = False, sealed: bool = False
    ) -> None:
        self.path = path
        self._rescored = rescored
        info, withheld = (shown_meanwhile(info), WITHHELD) if sealed else (info, {})
        first = {RESULT: _text(Result(info, (UNFINISHED,)), **withheld)}
        if not rescored:
            first[JOURNAL] = as_lines(record | withheld for record in records(info))
        made = []
        try:
            path.mkdir(parents=True, exist_ok=True)
            for name, text in first.items():
                with (path / name).open("xb") as file:
                    made.append(path / name)
                    file.write(text.encode())
        except OSError as error:
            _discard(*made)
            kind = BenchError if error.errno in NO_ROOM else InputError
            raise kind(f"cannot keep a run in {path}: {error.strerror}.") from None

    def finish(self, result: Result, pages: Pages) -> Result:
        """Write the result and the pages. Return the result as it then stands."""
        result = self._settle(result, pages)
        if not self._rescored:
            with suppress(OSError), (self.path / LOG).open("ab") as log:
                log.write(log_text(result).encode())
        return result

    def _settle(self, result: Result, pages: Pages) -> Result:
        drafts = {name: self.path / f"{name}.part" for name in (RESULT, *pages)}
        for name, text_of in pages.items():
            try:
                drafts[name].write_bytes(text_of(result).encode())
            except OSError as error:
                _discard(*drafts.values())  # they may speak of a pass, and their room is needed
                result = result.with_reason(self._cannot_write(name, error))
        try:
            drafts[RESULT].write_bytes(_text(result).encode())
            # All has found room by now. The result goes first: nothing may speak of a pass sooner.
            for name, draft in drafts.items():
                if draft.exists():
                    put_in_place(draft, self.path / name)
        except OSError as error:
            _discard(*drafts.values(), self.path / METRICS)
            return self._abandon(result, self._cannot_write(RESULT, error))
        return result

    def _cannot_write(self, name: str, error: OSError) -> Reason:
        return Reason(Code.NOT_STORED, f"cannot write {self.path / name}: {error.strerror}.")

    def _abandon(self, result: Result, reason: Reason) -> Result:
        """Put the reason over the first result, where it needs no new room on the disk."""
        with suppress(OSError), (self.path / RESULT).open("r+b") as file:
            file.write(_text(Result(result.info, (reason,))).encode())
            file.truncate()
        return result.with_reason(reason)


def _discard(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def _text(result: Result, **replaced: object) -> str:
    return json.dumps(result_json(result) | replaced, indent=2, allow_nan=False) + "\n"
