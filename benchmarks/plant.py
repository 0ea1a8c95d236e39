"""A plant of 20 motors in one `rotortwin serve`, one of them with a virtual board, under five
subscribers. Four of the motors run a scenario of faults over and over.

    python -m benchmarks.plant timing    # processor time, memory and late steps over 120 s
    python -m benchmarks.plant memory    # growth in the second half of 20 minutes

With --operator, an operator also injects a fault every 10 s into one of the others.

A bare timer loop runs at the same time as the board's, and claims a core in the same way. The
subscribers stand in for other computers, so they run at the lowest priority. Linux only.
"""

import argparse
import os
import re
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from itertools import cycle
from multiprocessing import get_context

from asyncua.sync import Client

from benchmarks.processes import cpu_seconds, family_of, megabytes, resident_megabytes, role_of
from benchmarks.realtime import bare_loop
from benchmarks.serve_clients import FAULTS, scrape

WARM_UP = 35
"""Until the blocks that can be fetched again have filled their room."""
WITH_FAULTS = 4
MOTORS = 20
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


@contextmanager
def served_plant(names, password):
    """The first machine has the board."""
    command = [sys.executable, "-m", "rotortwin", "serve", "--board", f"{names[0]}=builtin:som"]
    command += [f"--machine={name}=induction-1.1kw" for name in names]
    command += [f"--scenario={name}=som-tour" for name in names[-WITH_FAULTS:]]
    command += ["--loop", "--seed", "1", "--opcua-port", "0", "--http-port", "0"]
    env, log = {**os.environ, "ROTORTWIN_PASSWORD": password}, []
    with (
        tempfile.TemporaryDirectory() as pki,
        subprocess.Popen([*command, "--pki", pki], env=env, **PIPES) as process,
    ):
        try:
            urls = re.findall(r"\S+://[\d.:]+", process.stdout.readline())
            reader = threading.Thread(target=log.extend, args=[process.stdout])
            reader.start()
            while not all(counts(urls[1], names, "steps_total")):
                time.sleep(1)
            yield process.pid, *urls
        finally:
            process.terminate()
        reader.join()
    print(f"The plant reported {sum('the host stalled' in line for line in log)} stalls.")


def counts(http_url, names, *metrics):
    found = scrape(http_url)
    return [found.get(f'rotortwin_{m}{{machine="{name}"}}', 0) for m in metrics for name in names]


@contextmanager
def subscribers(url, names):
    command = ["nice", "-n", "19", sys.executable, "-m", "benchmarks.subscribers_job", url, *names]
    with subprocess.Popen(command, **PIPES) as process:
        if not process.stdout.readline():
            raise SystemExit("The subscribers could not subscribe.")
        yield
        print(process.communicate()[0], end="")
    if process.returncode:
        raise SystemExit("A subscriber has failed.")


@contextmanager
def operator(url, names, password):
    def operate():
        for name, (label, severity) in zip(cycle(names), cycle(FAULTS)):
            control = client.get_node(f"ns=2;s={name}.Control")
            control.call_method("2:InjectFault", label, severity, 0.0, 3.0)
            if done.wait(10):
                return

    client, done = Client(url, timeout=60), threading.Event()
    client.aio_obj.session_timeout = 60_000
    client.set_user("operator")
    client.set_password(password)
    with client, ThreadPoolExecutor(1) as thread:
        operating = thread.submit(operate)
        try:
            yield
        finally:
            done.set()
        operating.result()


def timing(pid, http_url, names, seconds):
    def totals():
        *steps, late = counts(http_url, names, "steps_total", "late_steps_total")[: len(names) + 1]
        return [time.monotonic(), late, *steps], [cpu_seconds(each) for each in family]

    def since(before, after):
        return [now - then for then, now in zip(before, after, strict=True)]

    family = family_of(pid)
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        other.submit(bare_loop, 1).result()
        before = totals()
        bare_steps, bare_late, *_ = other.submit(bare_loop, seconds).result()
        (lasted, late, *steps), cpu = map(since, before, totals())
    rows = {}
    for each, used in zip(family, cpu, strict=True):
        rows[role_of(each)] = used / lasted, megabytes(each), *resident_megabytes(each)
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    print("| process | of one core | own memory | RSS | PSS |\n|---|---|---|---|---|")
    for role, (share, own, rss, pss) in rows.items():
        print(f"| {role} | {100 * share:.1f} % | {own:.0f} MB | {rss:.0f} MB | {pss:.0f} MB |")
    own, bare = 100 * late / steps[0], 100 * bare_late / bare_steps
    print(
        f"Over 1 ms late: {late:.0f} of the board's {steps[0]:.0f} steps ({own:.3f} %), and "
        f"{bare_late} of the bare loop's {bare_steps} ({bare:.3f} %), "
        f"which allows {2 * bare + 0.1:.3f} %.\n"
        f"The slowest machine made {min(steps) / 1e3:.1f} s in {lasted:.1f} s."
    )


def memory(pid, seconds):
    family, sizes = family_of(pid), []
    for tenth in range(11):
        time.sleep(seconds / 10 * bool(tenth))
        sizes.append([megabytes(each) for each in family])
        rss, pss = map(sum, zip(*map(resident_megabytes, family), strict=True))
        print(
            f"{tenth * seconds / 600:5.1f} min: RSS {rss:.1f} MB, PSS {pss:.1f} MB, "
            f"of which not from files {sum(sizes[-1]):.1f} MB",
            flush=True,
        )
    for each, half, end in zip(family, sizes[5], sizes[10], strict=True):
        print(f"{role_of(each)}: {end - half:+.2f} MB in the second half.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("what", choices=["timing", "memory"])
    parser.add_argument("--seconds", type=int, help="default: 120 for timing, 1200 for memory")
    parser.add_argument("--operator", action="store_true")
    parser.add_argument("--motors", type=int, default=MOTORS)
    options = parser.parse_args()
    names = [f"M{n + 1:02}" for n in range(options.motors)]
    password = secrets.token_urlsafe() if options.operator else ""
    with (
        served_plant(names, password) as (pid, opcua_url, http_url),
        subscribers(opcua_url, names),
        operator(opcua_url, names[:-WITH_FAULTS], password) if password else nullcontext(),
    ):
        time.sleep(WARM_UP)
        if options.what == "timing":
            timing(pid, http_url, names, options.seconds or 120)
        else:
            memory(pid, options.seconds or 1200)


if __name__ == "__main__":
    main()
