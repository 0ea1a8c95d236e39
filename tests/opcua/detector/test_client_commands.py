"""The commands with `--board opcua`, each as its own process, and the example as their board."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress

import pytest

from rotortwin import api
from tests.opcua.detector.clients import (
    DETECTOR_PASSWORD,
    EXAMPLES,
    Board,
    bench,
    declared,
    ending,
    logged_in,
    program,
    scenario,
)
from tests.opcua.node_opcua import SCRIPTS, needs_node
from tests.opcua.parts import call, client, forwarded
from tests.service.serving import children, until_value

EXAMPLE = (sys.executable, EXAMPLES / "opcua_board.py")
CAMPAIGN = """machine: induction-1.1kw
settings: {load: 70 %}
faults: [{inject: open_phase/a..c, runs: 2}]
healthy: 10 s
expect: {identify: place, within: 0.5 s, recall: 20 %}
"""


async def with_a_client(folder, *arguments, board=EXAMPLE):
    """Return what the bench said. Both must end well, and by themselves."""
    async with bench(folder, *arguments) as ours, program(*board, ours.url) as theirs:
        (status, said), (its_status, it_said) = await asyncio.gather(
            ending(ours.process), ending(theirs)
        )
    assert (status, its_status) == (0, 0), said + it_said
    return said


def server_of(ours):
    (pid,) = (n for n, line in children(ours.process.pid).items() if "service.process" in line)
    return pid


def result_in(folder):
    return json.loads((folder / "result.json").read_text())


@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
async def test_the_example_passes_a_built_in_scenario(tmp_path, clock):
    assert len(EXAMPLE[1].read_text().splitlines()) < 40
    options = ("--clock", clock, "--out", tmp_path / "run")
    await with_a_client(tmp_path, "run", "induction-open-phase", *options)
    result = result_in(tmp_path / "run")
    assert (result["outcome"], result["clock"]) == ("pass", clock)
    assert sum(episode["identified"] for episode in result["episodes"] if not episode["decoy"]) == 3


async def test_one_connection_serves_repeats_and_control_runs(tmp_path):
    options = ("--repeat", 2, "--clock", "lockstep", "--out", tmp_path / "runs")
    said = await with_a_client(tmp_path, "run", scenario(tmp_path, control=True), *options)
    assert "Of 2 runs: 2 pass" in said
    assert result_in(tmp_path / "runs/drill-2")["control"]["outcome"] == "pass"


async def test_a_campaign_gives_the_runs_of_the_same_detector_behind_python(tmp_path):
    (file := tmp_path / "campaign.yaml").write_text(CAMPAIGN)
    said = await with_a_client(
        tmp_path, "campaign", file, "--seed", 1, "--out", tmp_path / "client"
    )
    assert "PASS" in said and "an OPC UA client" in said
    board = f"python:{EXAMPLES / 'python_board.py'}::open_line"
    await asyncio.to_thread(api.campaign, file, board, tmp_path / "python", seed=1, workers=1)

    def trials(name):
        lines = (tmp_path / name / "trials.jsonl").read_text().splitlines()[1:]
        return {each["key"]: each | {"firmware": ""} for each in map(json.loads, lines)}

    assert trials("client") == trials("python") and len(trials("client")) > 2


async def test_a_datasheet_and_the_doctor_take_it(tmp_path):
    assert "The link is healthy" in await with_a_client(tmp_path, "doctor", "--seconds", 0.5)
    options = ("--machine", "induction-1.1kw", "--budget", "10 s", "--out", tmp_path / "sheet")
    await with_a_client(tmp_path, "datasheet", *options)
    figures = json.loads((tmp_path / "sheet/datasheet.json").read_text())
    assert figures["runs"] and figures["board"]["kind"] == "opcua"
    assert figures["reads"] == ["ia", "ib", "ic"]


async def test_serve_scores_it_from_run_to_run_on_the_operators_faults(tmp_path):
    async with (
        bench(tmp_path, "serve", "--http-port", 0, "--out", tmp_path / "runs") as ours,
        program(*EXAMPLE, ours.url) as theirs,
        client(ours.url, "operator") as operator,
    ):
        offered = await until_value(operator, "Twin.Control.Scenarios", bool)
        assert "som-tour" in offered and "som-bad-cable" not in offered
        for run, place in ((1, "a"), (2, "c")):
            await until_value(operator, "Twin.Simulation.Run", run)
            await until_value(operator, "Twin.Truth.Unscored", lambda unscored: not unscored)
            await call(operator, "SetLoad", 0.5)
            await call(operator, "InjectFault", f"open_phase/{place}", 0.0, 0.0, 0.0)
            await until_value(operator, "Twin.Board.Verdict", f"open_phase/{place}")
            # A verdict is shown as it comes, and scored a little later.
            said_at = await until_value(operator, "Twin.Simulation.Time", bool)
            await until_value(operator, "Twin.Simulation.Time", (said_at + 1.5).__lt__)
            going_on = (tmp_path / f"runs/{run:04}-sealed").glob("*.json*")
            assert '"onset' not in "".join(file.read_text() for file in going_on)
            await call(operator, "StopScenario")
        ours.process.terminate()
        assert (await ending(ours.process))[0] == (await ending(theirs))[0] == 0
    assert result_in(tmp_path / "runs/0001-sealed")["episodes"][0]["detected"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
async def test_it_says_whom_it_waits_for_until_ctrl_c(tmp_path):
    async with bench(tmp_path, "run", scenario(tmp_path), "--out", tmp_path / "run") as ours:
        assert b"log in as 'detector'" in await ours.process.stdout.readline()
        ours.process.send_signal(signal.SIGINT)
        status, said = await ending(ours.process)
    assert status == 3 and "interrupted while waiting for an OPC UA client" in said


def test_a_client_that_never_comes_is_a_bench_error(tmp_path):
    (file := tmp_path / "board.yaml").write_text("port: opcua\nhello_timeout: 0.2 s\n")
    server = api.opcua_server(port=0, password=DETECTOR_PASSWORD, pki=tmp_path)
    with server, pytest.raises(api.BenchError, match=r"no OPC UA client came in 0\.2 s"):
        api.run(scenario(tmp_path), file, server=server)


@pytest.mark.realtime
@pytest.mark.parametrize(("deadline", "codes"), [("30 s", []), ("1 s", ["no_answer"])])
async def test_a_cut_link_loses_no_sample_and_the_deadline_counts(tmp_path, deadline, codes):
    file = scenario(tmp_path, "", duration=6, deadline=deadline)
    async with bench(tmp_path, "run", file, "--out", tmp_path / "run") as ours:
        async with forwarded(ours.port) as link:
            before = Board(client(link.url, "detector", DETECTOR_PASSWORD))
            await before.session.connect()
            await before.declare()
            blocks = await before.play(until=1000)
        await asyncio.sleep(2.5)
        with suppress(Exception):
            await before.session.disconnect()
        async with logged_in(ours.url) as after:
            after.run, after.end, after.kept = before.run, before.end, before.kept
            blocks += await after.play()
        await ending(ours.process)
    assert [block.first for block in blocks if block.state == "block"] == list(range(0, 6000, 100))
    assert [
        code for code in result_in(tmp_path / "run")["reason_codes"] if code != "accuracy"
    ] == codes


@pytest.mark.skipif(sys.platform != "linux", reason="finds the server in /proc")
@pytest.mark.parametrize("clock", ["lockstep", "realtime"])
async def test_a_server_that_is_held_up_is_not_the_clients_failure(tmp_path, clock):
    options = ("--clock", clock, "--ack-timeout", 1.5, "--out", tmp_path / "run")
    async with (
        bench(tmp_path, "run", scenario(tmp_path, "", duration=5), *options) as ours,
        declared(ours.url) as board,
    ):
        await board.play(until=1000)
        os.kill(server := server_of(ours), signal.SIGSTOP)
        try:
            await asyncio.sleep(2.5)
        finally:
            os.kill(server, signal.SIGCONT)
        await board.play()
        await ending(ours.process)
    codes = result_in(tmp_path / "run")["reason_codes"]
    assert codes == (["starved"] if clock == "realtime" else [])


@pytest.mark.skipif(sys.platform != "linux", reason="finds the server in /proc")
async def test_a_server_that_dies_is_a_bench_error(tmp_path):
    options = ("--clock", "lockstep", "--ack-timeout", 0, "--out", tmp_path / "run")
    async with bench(tmp_path, "run", scenario(tmp_path), *options) as ours:
        board = Board(client(ours.url, "detector", DETECTOR_PASSWORD))
        await board.session.connect()
        await board.declare()
        await board.play(until=500)
        os.kill(server_of(ours), signal.SIGKILL)
        status, said = await ending(ours.process)
        with suppress(Exception):
            await board.session.disconnect()
    assert status == 3 and "the OPC UA server's process has ended" in said


@needs_node
async def test_node_opcua_passes_as_the_board(tmp_path):
    options = ("--clock", "lockstep", "--out", tmp_path / "run")
    board = ("node", SCRIPTS / "board.cjs", tmp_path / "node")
    await with_a_client(tmp_path, "run", scenario(tmp_path, control=True), *options, board=board)
    assert result_in(tmp_path / "run")["board"]["identity"]["name"] == "node-opcua"
