"""A Dask cluster in place of this machine's cores."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from rotortwin import __version__
from rotortwin.errors import BenchError, InputError

_POLL = 0.5
_CONNECT_TIMEOUT = 10
_WORKER_TIMEOUT = 60
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def watching(client: Any, executor: Executor, timeout: float) -> Iterator[None]:
    """Cancel the jobs, and raise BenchError, once there has been no worker for `timeout` s."""
    done, deserted = threading.Event(), threading.Event()

    def watch() -> None:
        seen = time.monotonic()
        with suppress(OSError, RuntimeError, CancelledError):  # a lost scheduler ends the jobs too
            while not done.wait(_POLL):
                if client.nthreads():
                    seen = time.monotonic()
                elif time.monotonic() - seen > timeout:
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
            f"the Dask cluster has had no worker for {timeout:g} s. Start some, and run the "
            "command again: a campaign goes on where it stopped."
        ) from None
    finally:
        done.set()


def is_on_a_cluster() -> bool:
    return _client.get() is not None


@contextmanager
def on_cluster(scheduler: str) -> Iterator[None]:
    """Send the work of every `pool` inside to the Dask scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install rotortwin's 'cluster' extra.") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BenchError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        _check_workers(client, scheduler)
        token = _client.set(client)
        try:
            yield
        finally:
            _client.reset(token)


def _check_workers(client: Any, scheduler: str) -> None:
    def installed() -> str:  # nested, so that it travels whole to a worker that has no rotortwin
        from importlib.util import find_spec

        return __import__("rotortwin").__version__ if find_spec("rotortwin") else "none"

    try:
        client.wait_for_workers(1, timeout=_WORKER_TIMEOUT)
    except TimeoutError:
        raise BenchError(f"the scheduler at {scheduler} has no workers.") from None
    for worker, version in client.run(installed).items():
        if version != __version__:
            raise BenchError(f"the worker {worker} has rotortwin {version}, not {__version__}.")


@contextmanager
def cluster_pool() -> Iterator[tuple[Executor, int]]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    client = _client.get()
    executor = client.get_executor(pure=False)
    try:
        with watching(client, executor, _WORKER_TIMEOUT):
            yield executor, sum(client.nthreads().values()) or 1
    except KilledWorker as error:
        raise BenchError(f"a job ended every worker that tried it: {error}") from None
    except (CancelledError, ClosedClientError):
        raise BenchError("the Dask scheduler has gone.") from None
    finally:
        executor.shutdown(wait=False)
