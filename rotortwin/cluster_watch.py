"""Ends the wait for a Dask cluster that has lost all its workers, as Dask itself never does."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from typing import Any

from rotortwin.errors import BenchError

_POLL = 0.5


@contextmanager
def watching(client: Any, executor: Executor, patience: float) -> Iterator[None]:
    """Cancel the jobs, and raise BenchError, once there has been no worker for `patience` s."""
    done, deserted = threading.Event(), threading.Event()

    def watch() -> None:
        seen = time.monotonic()
        with suppress(OSError, RuntimeError, CancelledError):  # a lost scheduler ends the jobs too
            while not done.wait(_POLL):
                if client.nthreads():
                    seen = time.monotonic()
                elif time.monotonic() - seen > patience:
                    deserted.set()
                    executor.shutdown(wait=False)
                    return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except (CancelledError, RuntimeError):  # of a job in hand, or of one submitted afterwards
        if not deserted.is_set():
            raise
        raise BenchError(
            f"the Dask cluster has had no worker for {patience:g} s. Start some, and run the "
            "command again: a campaign goes on where it stopped."
        ) from None
    finally:
        done.set()
