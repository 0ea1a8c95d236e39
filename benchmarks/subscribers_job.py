"""The subscribers that benchmarks/plant.py sets on a plant, in a process of their own.

    python -m benchmarks.subscribers_job URL NAME...

It prints what they have heard when its input ends.
"""

import asyncio
import logging
import sys
from collections import Counter

from asyncua import Client, ua

SUBSCRIBERS = 5
INTERVAL_MS = 500
"""For values, as a supervisory system asks. Blocks and events are all taken."""
CHANNELS = ("Ia", "Ib", "Ic", "Speed", "Torque", "AccelV", "WindingTemperature")
VALUES = [*(f"Machine.{name}" for name in CHANNELS), "Truth.Label", "Board.Verdict"]
BLOCKS = [f"Machine.{name}.Block" for name in ("Ia", "Ib", "Ic")]
_HEADER = 3


class Subscriber:
    def __init__(self, seen):
        self._seen = seen
        self._next = {}

    def datachange_notification(self, node, value, _):
        if not isinstance(value, list):
            self._seen["values"] += 1
            return
        run, first = value[:2]
        self._seen["blocks"] += 1
        self._seen["gaps"] += self._next.get((node, run), first) != first
        self._next[node, run] = first + len(value) - _HEADER

    def event_notification(self, _):
        self._seen["events"] += 1

    async def subscribe(self, client, names, own):
        """Take every machine's values and events, and the currents of the machine `own`."""
        subscription = await client.create_subscription(INTERVAL_MS, self)
        values = [f"{name}.{path}" for name in names for path in VALUES]
        blocks = [f"{own}.{path}" for path in BLOCKS]
        for ids, queue, sampling in (values, 1, INTERVAL_MS), (blocks, 100, 0):
            nodes = [client.get_node(ua.NodeId(each, 2)) for each in ids]
            handles = await subscription.subscribe_data_change(
                nodes, queuesize=queue, sampling_interval=sampling
            )
            if refused := [each for each in handles if isinstance(each, ua.StatusCode)]:
                raise SystemExit(f"{len(refused)} items were refused: {refused[0].name}.")
        await subscription.subscribe_events(where_clause_generation=False)


async def main(url, *names):
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    seen = Counter(values=0, blocks=0, gaps=0, events=0)
    clients = [Client(url, timeout=60, watchdog_intervall=30) for _ in range(SUBSCRIBERS)]
    for place, client in enumerate(clients):
        client.session_timeout = 60_000
        await client.connect()
        await Subscriber(seen).subscribe(client, names, names[place % len(names)])
    print("subscribed", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    for client in clients:
        await client.check_connection()
        await client.disconnect()
    print("The subscribers heard", ", ".join(f"{n} {what}" for what, n in seen.items()) + ".")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
