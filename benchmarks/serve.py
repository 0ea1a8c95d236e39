"""`rotortwin serve` with a virtual board, under 20 subscribers, a frozen client, a client that
reconnects in a loop, an operator who injects a fault every 10 s, and a scrape every second.

    python -m benchmarks.serve timing    # late steps over 60 s, beside the same twin with no client
    python -m benchmarks.serve memory    # growth in the second half of 20 minutes

The clients stand in for other machines, so they run at the lowest priority, and keep to the cores
that the service has. Linux only.
"""

import argparse
import asyncio
import os
import re
import secrets
import sys
import tempfile
from contextlib import asynccontextmanager

from benchmarks.processes import cpu_seconds, megabytes, service_of
from benchmarks.serve_clients import SUBSCRIBERS, Crowd, scrape

WARM_UP = 10


@asynccontextmanager
async def served_twin(password):
    with tempfile.TemporaryDirectory() as pki:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "rotortwin", "serve", "--board", "builtin:som", "--pki", pki),
            *("--opcua-port", "0", "--http-port", "0"),
            stdout=asyncio.subprocess.PIPE,
            env={**os.environ, "ROTORTWIN_PASSWORD": password},
        )
        urls = re.findall(r"\S+://[\d.:]+", (await process.stdout.readline()).decode())
        journal = asyncio.create_task(process.stdout.read())
        try:
            while not (await asyncio.to_thread(scrape, urls[1])).get("rotortwin_steps_total"):
                await asyncio.sleep(0.5)
            yield process.pid, *urls
        finally:
            process.terminate()
            await process.wait()
            print(f"The twin reported {(await journal).count(b'the host stalled')} stalls.")


async def lateness(title, seconds, http_url, pids):
    async def counts():
        found = await asyncio.to_thread(scrape, http_url)
        steps = [found["rotortwin_steps_total"], found["rotortwin_late_steps_total"]]
        return [*steps, *map(cpu_seconds, pids.values())]

    before = await counts()
    await asyncio.sleep(seconds)
    steps, late, *cpu = (now - then for now, then in zip(await counts(), before, strict=True))
    shares = ", ".join(f"{name} {used / seconds:.0%}" for name, used in zip(pids, cpu, strict=True))
    print(f"{title}: {late:.0f} of {steps:.0f} steps late ({late / steps:.3%}). CPU: {shares}.")


async def growth(seconds, pids):
    sizes = []
    for tenth in range(11):
        await asyncio.sleep(seconds / 10 * bool(tenth))
        sizes.append([megabytes(pid) for pid in pids.values()])
        row = ", ".join(f"{name} {size:.2f} MB" for name, size in zip(pids, sizes[-1], strict=True))
        print(f"{tenth * seconds / 600:5.1f} min: {row}", flush=True)
    for name, half, end in zip(pids, sizes[5], sizes[10], strict=True):
        print(f"The {name} process grew by {end - half:+.2f} MB in the second half.")


async def main(what, seconds):
    password = secrets.token_urlsafe()
    async with served_twin(password) as (pid, opcua_url, http_url):
        os.nice(19)
        pids = {"run": pid, "service": service_of(pid)}
        crowd = Crowd(opcua_url, http_url, password)
        os.sched_setaffinity(0, os.sched_getaffinity(pids["service"]))
        if what == "timing":
            await lateness("No client", seconds, http_url, pids)
        clients = asyncio.create_task(crowd.run())
        if what == "timing":
            await asyncio.sleep(WARM_UP)
            await lateness(f"{SUBSCRIBERS} subscribers and the rest", seconds, http_url, pids)
        else:
            await growth(seconds, pids)
        if clients.done():
            clients.result()
        print(", ".join(f"{number} {deed}" for deed, number in sorted(crowd.seen.items())))
        clients.cancel()
        await asyncio.gather(clients, return_exceptions=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("what", choices=["timing", "memory"])
    parser.add_argument("--seconds", type=float, help="default: 60 for timing, 1200 for memory")
    options = parser.parse_args()
    asyncio.run(main(options.what, options.seconds or {"timing": 60, "memory": 1200}[options.what]))
