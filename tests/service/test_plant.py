"""`rotortwin serve` with several machines, as processes, while one after another fails."""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.opcua.parts import client, node, until
from tests.service.serving import children, serve, until_value
from tests.service.test_page_data import request
from tests.service.test_plant_http import login, samples
from tests.service.test_serve import reconnect

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

FRAGILE = """
from rotortwin import api

class Fragile(api.Machine):
    rate = 100
    settings = (api.Parameter("valve", "%", "how far it is open", 0, 1, default=1),)
    faults = ()
    channels = (api.Channel("flow", "m^3/s", "through the pipe", 1, 2),)

    def start(self, seed, settings=None, standstill=False):
        print("a user's model may print")
        return Running(self, settings)

class Running(api.SteppedTwin):
    def sample(self, dt):
        return (1 / self.settings["valve"],)
"""


async def call(of, machine, method, *arguments):
    return await node(of, f"{machine}.Control").call_method(f"2:{method}", *arguments)


async def goes_on(of, *machines):
    for path in (f"{name}.Simulation.Time" for name in machines):
        before = await until_value(of, path, lambda _: True)
        await until_value(of, path, lambda now, then=before: now != then)


async def has_errors(twin, machine, count=1):
    def errors():
        wanted = "rotortwin_runs_total", {"machine": machine, "outcome": "error"}
        return sum(s.value for s in samples(twin.http_url) if (s.name, s.labels) == wanted)

    async with asyncio.timeout(120):
        while await asyncio.to_thread(errors) < count:
            await asyncio.sleep(0.3)


def family(pid):
    found = children(pid)
    return found | {n: command for child in found for n, command in family(child).items()}


def running(pid, module):
    return [child for child, command in children(pid).items() if module in command]


async def test_each_machine_is_its_own_and_none_is_stopped_by_anothers_failure(tmp_path):
    (tmp_path / "fragile.py").write_text(FRAGILE)
    arguments = [f"--machine={name}=dc-motor" for name in ("Fan", "Belt", "Scored", "Unplugged")]
    arguments += [f"--machine=Own={tmp_path}/fragile.py::Fragile", "--board=Scored=builtin:som-dc"]
    arguments += [f"--board=Unplugged={tmp_path}/ttyUSB0", "--seed=7", "--out", tmp_path / "runs"]
    async with serve(tmp_path, *arguments) as twin:
        pid, others = twin.process.pid, ("Fan", "Belt", "Scored")
        async with client(twin.opcua_url, "operator") as operator:
            await goes_on(operator, *others, "Own")
            assert len(running(pid, "service.worker")) == 3
            seeds = [
                await node(operator, f"{name}.Simulation.Seed").read_value() for name in others
            ]
            assert seeds == [7, 8, 9]
            await call(operator, "Fan", "InjectFault", "overload", 1.5, 0.0, 0.0)
            truths = [await node(operator, f"{n}.Truth.Label").read_value() for n in others[:2]]
            assert truths == ["overload", "healthy"]
            await has_errors(twin, "Unplugged")

            await call(operator, "Own", "SetValve", 0.0)
            await has_errors(twin, "Own")
            await goes_on(operator, *others)

            await until_value(operator, "Scored.Board.Verdict", "healthy")
            await call(operator, "Scored", "InjectFault", "overload", 1.5, 0.0, 2.0)
            await until_value(operator, "Scored.Score.Episodes", 1)
            ended = (await until_value(operator, "Scored.Simulation.Time", bool)) + 3
            await until_value(operator, "Scored.Simulation.Time", ended.__lt__)
            (scored,) = [n for n in running(pid, "service.worker") if running(n, "boards.builtin")]
            os.kill(scored, signal.SIGKILL)
            await has_errors(twin, "Scored")
            counted = await asyncio.to_thread(samples, twin.http_url)
            assert sum(s.value for s in counted if s.name == "rotortwin_episodes_total") == 1
            await goes_on(operator, "Fan", "Belt")
            await until_value(operator, "Scored.Simulation.State", "running")
            await until_value(operator, "Scored.Board.Verdict", "healthy")
            assert await node(operator, "Fan.Truth.Label").read_value() == "overload"

        everyone = family(pid)
        twin.process.send_signal(signal.SIGINT)
        output = (await twin.process.communicate())[0].decode()

    assert twin.process.returncode == 0
    assert not [each for each in everyone if Path(f"/proc/{each}").exists()]
    assert "Traceback" not in output
    for line in (
        "Belt      | free-run with no board, seed 8",
        "Scored    |   the machine's process ended with signal 9.",
        f"Own       |   {tmp_path}/fragile.py:16: the machine failed with ZeroDivisionError",
        *(f"{name:9} | free-run: stopped" for name in ("Fan", "Belt")),
    ):
        assert line in output
    assert sorted(each.name for each in (tmp_path / "runs").iterdir()) == ["Scored", "Unplugged"]
    killed, stopped = sorted((tmp_path / "runs" / "Scored").glob("*/result.json"))
    assert (killed.parent.name, stopped.parent.name) == ("0001-free-run", "0002-free-run")
    assert "stopped" in json.loads(stopped.read_text())["reason_codes"]


async def test_a_sealed_machine_stays_sealed_and_finds_its_gateway_after_a_restart(
    tmp_path, monkeypatch
):
    async def declare():
        async with client(twin.opcua_url, "detector", "its own") as detector:
            wanted = "mute", "1", ["speed"], 100, 0.1, 0.1, ["healthy", "overload"]
            await node(detector, "Pump.Detector").call_method("2:Declare", *wanted)
            await until_value(detector, "Pump.Detector.State", "running")

    def page(**headers):
        return request(twin.http_url, "/state.json?machine=Pump", **headers)[1]

    monkeypatch.setenv("ROTORTWIN_DETECTOR_PASSWORD", "its own")
    machines = "--machine=Pump=dc-motor", "--machine=Fan=dc-motor"
    async with serve(tmp_path, *machines, "--board=Pump=opcua", "--seed=Pump=424242") as twin:
        for restart in (True, False):
            operator = await reconnect(twin.opcua_url)
            await goes_on(operator, "Fan")
            await operator.disconnect()
            await declare()
            await until(lambda: b"424242" in page(**login()))
            assert json.loads(page())["status"] == "hidden"
            own = [s.name for s in samples(twin.http_url) if s.labels.get("machine") == "Pump"]
            assert own == ["rotortwin_sealed"]
            if restart:
                (service,) = running(twin.process.pid, "service.process")
                os.kill(service, signal.SIGKILL)
                await until(lambda gone=Path(f"/proc/{service}"): not gone.exists())
