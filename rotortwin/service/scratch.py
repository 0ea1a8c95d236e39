"""Temporary folders for served runs, so that the page has their reports with no `--out`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rotortwin.scenarios.scenario import Scenario

LONGEST_RUN = 600.0
"""Seconds. The system's temporary folder may be in memory."""
_ROOM = 1 << 30


@contextmanager
def scratch_folder() -> Iterator[Path | None]:
    """Yield None where nothing can be written, as in a read-only container."""
    with ExitStack() as stack:
        folder = None
        with suppress(OSError):
            made = tempfile.TemporaryDirectory(prefix="rotortwin-", ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(made))
        yield folder


def fits(scratch: Path, scenario: Scenario) -> bool:
    """Nobody asked for the folder, so it must not be what fills a disk or ends a run."""
    with suppress(OSError):
        scratch.mkdir(exist_ok=True)
        return scenario.duration <= LONGEST_RUN and shutil.disk_usage(scratch).free > _ROOM
    return False
