"""The process that writes a run's folder as the run goes: `python -m ... FOLDER`, fed by a `Feed`.

Given `sealed` after the folder, it keeps the truth back until its input ends. If it cannot write,
it says why on standard output and exits with 1.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from rotortwin.hil.feed import updates
from rotortwin.hil.journal import JournalChunk
from rotortwin.hil.observe import Result, Update
from rotortwin.store.journal_file import as_lines, records
from rotortwin.store.log import log_text
from rotortwin.store.run_folder import BOARD_BYTES, JOURNAL, LOG, SAMPLES
from rotortwin.store.seal import Seal


def record(folder: Path, stream: Iterator[Update | JournalChunk], sealed: bool = False) -> None:
    with ExitStack() as stack:
        names = (SAMPLES, BOARD_BYTES, LOG, JOURNAL)
        samples, board, log, journal = (stack.enter_context((folder / n).open("ab")) for n in names)
        seal = Seal()
        later_log: IO[bytes] = log
        later_journal: IO[bytes] = journal
        if sealed:
            later_log = stack.enter_context(TemporaryFile(dir=folder))
            later_journal = stack.enter_context(TemporaryFile(dir=folder))
        for update in stream:
            chunk = update if isinstance(update, JournalChunk) else JournalChunk()
            now, later = seal.split(records(update)) if sealed else (list(records(update)), [])
            # In this order, so that the journal never speaks of samples that are not on the disk.
            for file, data in (
                (samples, bytes(chunk.sample_words)),
                (board, bytes(chunk.from_board)),
                # The outcome is logged only once it stands, which is after this process has ended.
                (later_log, b"" if isinstance(update, Result) else log_text(update).encode()),
                (later_journal, as_lines(later).encode()),
                (journal, as_lines(now).encode()),
            ):
                file.write(data)
                file.flush()
        for kept_back, file in ((later_log, log), (later_journal, journal)) if sealed else ():
            kept_back.seek(0)
            copyfileobj(kept_back, file)
        journal.write(as_lines(seal.closing()).encode())


if __name__ == "__main__":
    try:
        record(Path(sys.argv[1]), updates(), "sealed" in sys.argv[2:])
    except OSError as error:
        print(error.strerror)
        sys.exit(1)
