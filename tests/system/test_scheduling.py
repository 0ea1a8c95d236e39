import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from rotortwin.system import scheduling
from rotortwin.system.children import child
from rotortwin.system.scheduling import leave_clock_core, realtime_scheduling

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked for a core")


@pytest.fixture
def cores(monkeypatch):
    """No bench of another test has claimed any of them."""
    monkeypatch.setattr(scheduling, "_CLAIM", f"\0rotortwin-test-{os.getpid()}-")
    return os.sched_getaffinity(0)


def cores_of(pool):
    return pool.submit(os.sched_getaffinity, 0).result()


def test_the_clock_has_a_core_to_itself_only_while_it_runs(cores):
    nice = os.nice(0)
    with (
        child([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process,
        ThreadPoolExecutor(1, initializer=leave_clock_core) as ours,
        ThreadPoolExecutor(1) as a_users,
    ):
        with realtime_scheduling():
            (own,) = os.sched_getaffinity(0)
            assert os.sched_getaffinity(process.pid) == cores_of(ours) == (cores - {own} or cores)
            assert cores_of(a_users) == {own}
        assert os.sched_getaffinity(process.pid) == os.sched_getaffinity(0) == cores
        assert (cores_of(ours), cores_of(a_users), os.nice(0)) == (cores, cores, nice)


def test_a_core_that_another_bench_has_is_not_taken(cores):
    *taken, last = cores
    with ExitStack() as others:

        def claim(core):
            others.enter_context(socket.socket(socket.AF_UNIX)).bind(f"{scheduling._CLAIM}{core}")

        for core in taken:
            claim(core)
        for _ in range(8):
            with realtime_scheduling():
                assert os.sched_getaffinity(0) == {last}
        claim(last)
        with realtime_scheduling():
            assert os.sched_getaffinity(0) == cores


def test_two_busy_programs_on_one_core_each_wait_about_as_long_as_they_run(cores):
    code = f"""
import os, sys, time
os.sched_setaffinity(0, [{min(cores)}])
while time.process_time() < 0.3: pass
print(flush=True)
sys.stdin.read()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        both = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", code], **pipes))
            for _ in "ab"
        ]
        assert all(each.stdout.readline() for each in both)
        assert sum(scheduling.time_in_run_queue(each.pid) for each in both) > 0.2
