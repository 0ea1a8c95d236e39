"""How well real time is kept, beside a timer loop that does nothing else.

    python -m benchmarks.realtime [--seconds 1800] [--model som]

A virtual board, a run folder, both services, a subscriber and a scraper. The bare loop runs at
the same time in a process of its own, and claims a core as the twin does. Linux only.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from urllib.request import urlopen

from asyncua.sync import Client

from benchmarks.processes import cpu_seconds, megabytes, service_of
from benchmarks.soak import soak
from rotortwin.hil.pacing import STEP, run_on_fine_loop, wait_until
from rotortwin.scoring.timing import Lateness
from rotortwin.system.scheduling import realtime_scheduling

TIMING = ("steps", "late_steps", "lateness_p99_s", "lateness_max_s")


def bare_loop(seconds):
    async def tick():
        lateness, begin, steps = Lateness(), time.perf_counter(), 1000 * seconds
        for step in range(1, steps + 1):
            lateness.add(await wait_until(begin + step * STEP))
        return lateness.timing(steps)

    with realtime_scheduling():
        timing = run_on_fine_loop(tick())
    return timing.steps, timing.late_steps, timing.quantile(0.99), timing.max_lateness


class Subscriber:
    def __init__(self):
        self.offsets = []
        """The wall clock less the machine's time."""

    def datachange_notification(self, node, value, data):
        if node.nodeid.Identifier == "Twin.Simulation.Time" and value:
            self.offsets.append(data.monitored_item.Value.SourceTimestamp.timestamp() - value)

    def drift(self):
        return statistics.median(self.offsets[-100:]) - statistics.median(self.offsets[:100])


def watch(opcua_url, http_url, seconds, pid):
    """Subscribe over OPC UA, and scrape once a second."""
    with Client(opcua_url) as client:
        space, subscriber = client.get_namespace_index("urn:rotortwin"), Subscriber()
        names = ("Simulation.Time", "Machine.Speed", "Truth.Label", "Board.Verdict")
        nodes = [client.get_node(f"ns={space};s=Twin.{name}") for name in names]
        client.create_subscription(100, subscriber).subscribe_data_change(nodes)
        began = time.monotonic()
        for second in range(1, seconds + 1):
            urlopen(f"{http_url.rstrip('/')}/metrics").read()
            time.sleep(max(0, began + second - time.monotonic()))
            if second in (seconds // 10, seconds):
                sizes = megabytes(pid), megabytes(service_of(pid))
                print("After {} s: run {:.1f} MB, service {:.1f} MB.".format(second, *sizes))
    print(f"Over {seconds} s the machine fell {1e3 * subscriber.drift():+.3f} ms behind the wall.")


def both_loops(seconds, model, folder, other):
    (folder / "s.yaml").write_text(soak(seconds, 10))
    command = [sys.executable, "-m", "rotortwin", "run", "s.yaml", "--board", f"builtin:{model}"]
    command += ["--serve", "--opcua-port", "0", "--http-port", "0", "--out", "run", "--seed", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        urls = [word.rstrip(",") for word in process.stdout.readline().split() if "://" in word]
        process.stderr.readline()
        threading.Thread(target=process.stderr.read, daemon=True).start()
        bare = other.submit(bare_loop, seconds - 1)
        began, cpu = time.perf_counter(), cpu_seconds(process.pid)
        watch(*urls, seconds - 8, process.pid)
        share = (cpu_seconds(process.pid) - cpu) / (time.perf_counter() - began)
        process.stdout.read()
    result = json.loads((folder / "run" / "result.json").read_text())
    link = result["link"]
    print(
        f"Outcome {result['outcome']}; {link['frames_lost']} of {link['frames_sent']} frames lost; "
        f"the run loop took {share:.0%} of a core."
    )
    own = [result["timing"][key] for key in TIMING]
    return {"twin, board and services": own, "bare timer loop": bare.result()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=1800)
    parser.add_argument("--model", default="som")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as other,
    ):
        other.submit(bare_loop, 1).result()  # its imports are done before the run begins
        rows = both_loops(options.seconds, options.model, Path(folder), other)
    print("| loop | steps over 1 ms late | p99 lateness | worst |\n|---|---|---|---|")
    for name, (steps, late, p99, worst) in rows.items():
        share = f"{late} of {steps:,} ({100 * late / steps:.3f} %)"
        print(f"| {name} | {share} | {1e6 * p99:.0f} µs | {1e3 * worst:.1f} ms |")


if __name__ == "__main__":
    main()
