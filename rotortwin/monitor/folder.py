"""One machine's folder: its reference, its log and its alarms.

docs/reference/monitor.md lists the files.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rotortwin.errors import BenchError, InputError
from rotortwin.monitor.reference import Reference
from rotortwin.recordings.machine import Recording
from rotortwin.recordings.writers import csv_rows
from rotortwin.system.outputs import written_aside
from rotortwin.system.text import printable

_ROWS_AT_ONCE = 1000
"""While they are formatted, the port's thread waits for the interpreter."""


def local_time(wall_time: float) -> str:
    return datetime.fromtimestamp(wall_time, UTC).astimezone().isoformat(" ", "seconds")


def _stamp(wall_time: float) -> str:
    """In UTC, so that names sort rightly across a change of the clocks."""
    return f"{datetime.fromtimestamp(wall_time, UTC):%Y-%m-%dT%H-%M-%SZ}"


def write_recording(path: Path, recording: Recording, *remarks: str) -> None:
    time = recording.t
    with written_aside(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        print(*remarks, ",".join(["t (s)", *recording.names]), sep="\n", file=file)
        for first in range(0, len(time), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            file.write(csv_rows(time[rows], recording.samples[rows]))


class MonitorFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.reference = path / "reference.csv"
        self.log = path / "monitor.log"
        self.request = path / "commission.request"
        self.attempted = path / "commission.attempted"
        """It exists once `--commission` has been tried in this folder."""
        self._lock = FileLock(path / "monitor.lock", blocking=False)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder, and keep any other monitor out of it."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=1, blocking=True)  # `is_watched` holds it for a moment
        except Timeout:
            raise InputError(f"another monitor runs in {self.path}. Give each its own.") from None
        except OSError as error:
            raise InputError(f"cannot use {self.path} as a folder: {error.strerror}.") from None
        try:
            self.request.unlink(missing_ok=True)  # the machine may no longer be healthy
            yield
        finally:
            self._lock.release()

    @property
    def is_watched(self) -> bool:
        if not Path(self._lock.lock_file).exists():
            return False
        try:
            with self._lock:
                return False
        except Timeout:
            return True

    def read_reference(self) -> Reference | None:
        return Reference.read(self.reference) if self.reference.exists() else None

    def write_reference(self, reference: Reference) -> Reference:
        """The one before is kept. It is read back, so that a restart changes no verdict."""
        if self.reference.exists():
            earlier = self.path / f"reference-{_stamp(self.reference.stat().st_mtime)}.csv"
            try:
                shutil.copy2(self.reference, earlier)
            except OSError as error:
                raise BenchError(f"cannot write {earlier}: {error.strerror}.") from None
        write_recording(self.reference, reference.recording, reference.remark)
        return Reference.read(self.reference)

    def new_alarm(self, wall_time: float, label: str, taken: Sequence[Path]) -> Path:
        name = f"{_stamp(wall_time)}-{label.replace('/', '-')}"
        paths = (self.path / "alarms" / (f"{name}-{n}" if n > 1 else name) for n in count(1))
        return next(path for path in paths if path not in taken and not path.exists())

    def write_line(self, line: str) -> None:
        """It is opened each time, so that it can be rotated. A full disk stops no verdict."""
        with suppress(OSError), self.log.open("a", encoding="utf-8") as log:
            log.write(f"{printable(line)}\n")

    def take_request(self) -> str | None:
        with suppress(OSError):
            text = self.request.read_text("utf-8", "replace")
            self.request.unlink()
            return text
        return None
