"""Worker processes for many jobs: this machine's cores, or a Dask cluster."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context, parent_process
from typing import TypeVar

from rotortwin.errors import BenchError
from rotortwin.system.cluster import (
    cluster_pool,
    is_on_a_cluster,
)
from rotortwin.system.progress import OnProgress, quiet

# A worker has one core's work, and its library's idle threads would spin on the others.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def pool(workers: int | None = None) -> Iterator[tuple[Executor, int]]:
    """Yield an executor, and how many jobs it runs at once. Jobs not begun at the end are dropped.

    Jobs must pickle, and a script needs its `__main__` guard.
    """
    with cluster_pool() if is_on_a_cluster() else _local_pool(workers or usable_cores()) as made:
        yield made


@contextmanager
def _local_pool(workers: int) -> Iterator[tuple[Executor, int]]:
    if sys.platform == "win32":
        workers = min(workers, 61)  # the most that a pool may have there
    executor = ProcessPoolExecutor(workers, get_context("spawn"), _serve_the_parent)
    unset = {name: value for name, value in ONE_THREAD.items() if name not in os.environ}
    os.environ.update(unset)
    try:
        yield executor, workers
    except BrokenProcessPool:
        raise BenchError("a worker process died, perhaps out of memory. Use fewer.") from None
    finally:
        executor.shutdown(cancel_futures=True)
        for name in unset:
            del os.environ[name]


def _serve_the_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker ends when the parent does, however it did."""

    def follow() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


Job = TypeVar("Job")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    stage: str,
    progress: OnProgress = quiet,
    workers: int | None = None,
) -> list[Result]:
    """Return each job's result, in order.

    A job carries its own seed, so the results do not depend on `workers` (default: one per core).
    With more than one, `function` must pickle, and a script needs its `__main__` guard.
    """

    def gather(mapped: Iterable[Result]) -> list[Result]:
        results: list[Result] = []
        for result in mapped:
            results.append(result)
            if len(results) % max(len(jobs) // 500, 1) == 0:
                progress(stage, len(results) / len(jobs))
        progress(stage, 1)
        return results

    progress(stage, 0)
    workers = min(workers or usable_cores(), len(jobs))
    if workers <= 1 and not is_on_a_cluster():
        return gather(map(function, jobs))
    with pool(workers) as (executor, size):
        chunks = _chunks(jobs, min(len(jobs) // (16 * size) + 1, 100))
        futures = [executor.submit(_map_chunk, function, chunk) for chunk in chunks]
        return gather(result for future in futures for result in future.result())


def as_finished(
    function: Callable[[Job], Result], jobs: Iterator[Job], workers: int | None = None
) -> Iterator[Result]:
    """Yield the results in any order. Only a few jobs are taken at a time, however many follow."""
    if (workers or usable_cores()) == 1 and not is_on_a_cluster():
        yield from map(function, jobs)
        return
    with pool(workers) as (executor, size):
        running = {executor.submit(function, job) for job in islice(jobs, 2 * size)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {executor.submit(function, job) for job in islice(jobs, len(done))}
            yield from (future.result() for future in done)


def _chunks(jobs: Sequence[Job], size: int) -> Iterator[Sequence[Job]]:
    return (jobs[first : first + size] for first in range(0, len(jobs), size))


def _map_chunk(function: Callable[[Job], Result], chunk: Sequence[Job]) -> list[Result]:
    return [function(job) for job in chunk]
