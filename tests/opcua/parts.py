"""A real server in the test's own loop, its clients, and updates to feed it."""

import asyncio
import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256
from cryptography.hazmat.primitives import serialization as codec
from cryptography.hazmat.primitives.asymmetric import rsa

from rotortwin.hil.link.board import Board
from rotortwin.hil.observe import Block, MachineInfo, Result, RunInfo, Snapshot
from rotortwin.opcua.certificates import self_signed
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.server import serving
from rotortwin.report.state import RunState
from rotortwin.scenarios.machines import load_machine
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import Score
from rotortwin.scoring.timing import Timing

PASSWORD = "correct horse bättery"


@cache
def machine_info(name="induction-1.1kw"):
    return MachineInfo.of(load_machine(name))


def run_info(machine=None):
    board = Board("COM5", "port", "COM5")
    return RunInfo("drill", machine or machine_info(), 0.0, 60.0, 7, "realtime", Expect(), board)


def snapshot(time, machine=None, **fields):
    """Line currents of 2 A RMS at 50 Hz, and `time` in every other channel."""
    channels = (machine or machine_info()).channels
    wave = 2 * np.sqrt(2) * np.sin(2 * np.pi * 50 * (time + np.arange(1280) / 1e4))
    columns = [wave if c.name in ("ia", "ib", "ic") else np.full(1280, time) for c in channels]
    timing = Timing(round(1000 * time))
    plain = Snapshot(
        time, np.transpose(columns), {"load": 1.0}, "healthy", None, None, None,
        Score(), timing, LinkCounts(),
    )  # fmt: skip
    return replace(plain, **fields)


def result(info=None, code=None, score=None, text=None):
    reasons = (Reason(Code(code), text or code),) if code else ()
    return Result(info or run_info(), reasons, (), score or Score())


class Notebook:
    """An operator that only writes down what it is asked."""

    def __init__(self):
        self.calls = []

    def __getattr__(self, name):
        async def note(*values):
            self.calls.append((name, *values))

        return note


@dataclass
class Served:
    url: str
    port: int
    plant: Plant
    operator: Notebook
    state: RunState = field(default_factory=RunState)

    async def take(self, update):
        if not isinstance(update, Block):
            self.state = self.state.after(update)
        self.plant.take("Twin", update, self.state)

    @property
    def branch(self):
        return self.plant.branches["Twin"]

    @property
    def iserver(self):
        return self.plant._server.iserver

    async def begin(self, machine=None):
        """End whatever run there is, and begin another."""
        await self.take(result(run_info(machine)))
        await self.take(run_info(machine))


@asynccontextmanager
async def served(profile, detector=None):
    listener, operator = socket.create_server(("127.0.0.1", 0)), Notebook()
    port = listener.getsockname()[1]
    url = f"opc.tcp://127.0.0.1:{port}"
    machines = [ServedMachine("Twin", machine_info(), (), operator, detector)]
    async with serving(listener, url, profile, machines) as plant:
        yield Served(url, port, plant, operator)


def client(url, user=None, password=PASSWORD):
    made = Client(url, timeout=30, watchdog_intervall=30)
    made.session_timeout = 60_000
    if user:
        made.set_user(user)
        made.set_password(password)
    return made


def node(of, path):
    return of.get_node(ua.NodeId(path, 2))


async def call(of, method, *arguments):
    return await node(of, "Twin.Control").call_method(f"2:{method}", *arguments)


async def status(of, path):
    return (await node(of, path).read_data_value(raise_on_bad_status=False)).StatusCode.name


def client_certificate(folder, name):
    """Return the files of a new certificate and its key."""
    key = rsa.generate_private_key(65537, 2048)
    certificate = self_signed(key, name, Client("").application_uri, [])
    files = folder / f"{name}.der", folder / f"{name}.pem"
    files[0].write_bytes(certificate.public_bytes(codec.Encoding.DER))
    files[1].write_bytes(
        key.private_bytes(codec.Encoding.PEM, codec.PrivateFormat.PKCS8, codec.NoEncryption())
    )
    return files


async def encrypted(made, files):
    await made.set_security(SecurityPolicyBasic256Sha256, *map(str, files))
    return made


@dataclass
class Forwarded:
    url: str
    sent: bytearray
    """All that the clients have sent through it."""


@asynccontextmanager
async def forwarded(port):
    """Forward another port of loopback to this one, as Docker or ssh would."""
    sent, writers = bytearray(), []

    async def copy(reader, writer, tap):
        try:
            while data := await reader.read(65536):
                tap(data)
                writer.write(data)
        except ConnectionError:
            pass
        writer.close()

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        writers.extend([writer, far_writer])
        await asyncio.gather(copy(reader, far_writer, sent.extend), copy(far_reader, writer, len))

    server = await asyncio.start_server(connect, "127.0.0.1", 0)
    try:
        yield Forwarded(f"opc.tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}", sent)
    finally:
        server.close()
        for writer in writers:
            writer.close()


class Heard:
    """A subscription's handler."""

    def __init__(self):
        self.values = []
        self.events = []

    def datachange_notification(self, _node, _value, data):
        self.values.append(data.monitored_item.Value)

    def event_notification(self, event):
        self.events.append(event)


async def until(holds, timeout=60):
    async with asyncio.timeout(timeout):
        while not holds():
            await asyncio.sleep(0.02)
