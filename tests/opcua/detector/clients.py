"""Clients that are the board, and scenarios for them."""

import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from asyncua import ua

from tests.opcua.parts import PASSWORD, client, node

DETECTOR_PASSWORD = "only the samples"
EXAMPLES = Path(__file__).parents[3] / "examples"
LABELS = ["healthy", "open_phase/a", "open_phase/b", "open_phase/c"]
OPEN_LINE = {
    "Name": "open-line",
    "Version": "1.0",
    "Channels": ["ia", "ib", "ic"],
    "Rate": 1000,
    "Window": 0.1,
    "Period": 0.1,
    "Labels": LABELS,
}


def scenario(folder, timeline="{at: 1 s, inject: open_phase/b}", more="", duration=2.5, **expect):
    expect = {"identify": "place", "within": "0.5 s", "settle": "0.3 s", "control": False} | expect
    path = folder / "drill.yaml"
    keys = ", ".join(f"{key}: {str(value).lower()}" for key, value in expect.items())
    path.write_text(
        f"machine: induction-1.1kw\nsite: lab\nduration: {duration} s\n"
        f"timeline: [{{at: 0 s, load: 70 %}}, {timeline}]\nexpect: {{{keys}}}\n{more}"
    )
    return path


def open_line(window, _end):
    rms = window.std(axis=0)
    return LABELS[1 + rms.argmin()] if rms.min() < 0.1 * rms.max() else "healthy"


class Read(NamedTuple):
    state: str
    run: int
    first: float
    time: float
    commissioning: bool
    due: bool
    samples: list


@dataclass
class Board:
    session: object
    channels: int = 3
    window: int = 100
    run: int = 0
    end: int = 0
    kept: object = None

    async def call(self, method, *arguments):
        return await node(self.session, "Twin.Detector").call_method(f"2:{method}", *arguments)

    async def last_error(self):
        return await node(self.session, "Twin.Detector.LastError").read_value()

    async def declare(self, **changed):
        """An earlier test's session may still count as the board for a moment."""
        said = OPEN_LINE | changed
        async with asyncio.timeout(30):
            while True:
                try:
                    await self.call("Declare", *said.values())
                    break
                except ua.uaerrors.BadResourceUnavailable:
                    await asyncio.sleep(0.1)
        self.channels, self.window = len(said["Channels"]), round(said["Window"] * said["Rate"])

    async def read(self):
        """Return the next thing that happens."""
        async with asyncio.timeout(120):
            while (got := Read(*await self.call("Read", self.run, self.end))).state == "waiting":
                pass
        block = np.reshape(got.samples, (-1, self.channels))
        self.run, self.end = got.run, got.first + len(block)
        self.kept = np.vstack([self.kept, block])[-self.window :] if got.state == "block" else block
        return got

    async def report(self, label, command=""):
        return await self.call("Report", self.run, self.end, label, 1.0, 0.0, command)

    async def play(self, judge=open_line, until=float("inf")):
        """Go on to the run's end, or until the verdict at that sample. Return all that was read."""
        seen = []
        while self.end < until and (not seen or seen[-1].state not in ("end", "done")):
            seen.append(await self.read())
            if seen[-1].due:
                said = judge(self.kept, self.end)
                await self.report(*said if isinstance(said, tuple) else [said])
        return seen


@asynccontextmanager
async def logged_in(url):
    async with client(url, "detector", DETECTOR_PASSWORD) as session:
        yield Board(session)


@asynccontextmanager
async def declared(url, **changed):
    async with logged_in(url) as board:
        await board.declare(**changed)
        yield board


@asynccontextmanager
async def program(*command, **passwords):
    process = await asyncio.create_subprocess_exec(
        *map(str, command),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        env=os.environ | {"ROTORTWIN_DETECTOR_PASSWORD": DETECTOR_PASSWORD} | passwords,
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
            await process.communicate()


async def ending(process):
    said, _ = await asyncio.wait_for(process.communicate(), 300)
    return process.returncode, said.decode()


@dataclass
class Bench:
    process: asyncio.subprocess.Process
    url: str
    said: str

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])


@asynccontextmanager
async def bench(folder, *arguments, port=0):
    options = ("--board", "opcua", "--opcua-port", port, "--pki", folder / "pki")
    command = (sys.executable, "-m", "rotortwin", *arguments, *options)
    async with program(*command, ROTORTWIN_PASSWORD=PASSWORD) as process:
        line = (await process.stdout.readline()).decode()
        url = re.search(r"opc\.tcp://[\d.:]+", line)
        assert url, (line, await ending(process))
        yield Bench(process, url[0], line)
