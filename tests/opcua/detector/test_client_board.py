"""A client as the board, in lockstep. One server plays all of these runs."""

import asyncio
import json
import re
import socket

import numpy as np
import pytest
from asyncua import ua
from pytest import approx

from rotortwin import api
from rotortwin.hil.link.messages import Identity, Samples
from rotortwin.opcua.detector.blocks import KEPT_SECONDS, Blocks
from tests.opcua.detector.clients import (
    DETECTOR_PASSWORD,
    EXAMPLES,
    OPEN_LINE,
    declared,
    logged_in,
    open_line,
    scenario,
)
from tests.opcua.parts import PASSWORD, client, node

errors = ua.uaerrors


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    passwords = {"password": DETECTOR_PASSWORD, "operator_password": PASSWORD}
    with api.opcua_server(port=0, pki=tmp_path_factory.mktemp("pki"), **passwords) as made:
        made.start(api.load_machine("induction-1.1kw"))
        yield made


@pytest.fixture
async def bench(server):
    """Starts a run in the background."""
    runs = []

    def start(file, board="opcua", **options):
        options = {"clock": "lockstep", "seed": 5, "server": server, "ack_timeout": 60} | options
        runs.append(asyncio.ensure_future(api.run_async(file, board, **options)))
        return runs[-1]

    yield start
    for run in runs:
        run.cancel()
    await asyncio.gather(*runs, return_exceptions=True)


def codes(result):
    return [reason.code for reason in result.reasons]


async def test_it_gets_the_result_of_the_same_detector_behind_python(server, bench, tmp_path):
    file = scenario(tmp_path, "{at: 1..1.5 s, inject: open_phase/a..c}", control=True)
    async with declared(server.url) as board:
        run = bench(file, out=tmp_path / "client")
        control, real = await board.play(), await board.play()
        assert (await run).outcome == "pass"
    await bench(file, f"python:{EXAMPLES / 'python_board.py'}::open_line", out=tmp_path / "python")

    def kept(name):
        result = json.loads((tmp_path / name / "result.json").read_text())
        del result["link"]["line_share"], result["link"]["longest_compute_s"]
        result["notes"] = [note for note in result["notes"] if "no real hardware" not in note]
        return result.pop("board"), result, (tmp_path / name / "samples.bin").read_bytes()

    (said, *ours), (_, *theirs) = kept("client"), kept("python")
    assert ours == theirs
    assert (said["kind"], said["virtual"], said["baud"]) == ("opcua", True, None)
    assert "OPC UA client: no real hardware" in (tmp_path / "client/report.html").read_text("utf-8")
    assert api.rescore(tmp_path / "client").outcome == "pass"
    # A client that kept the control run's samples must not see from them where the fault begins.
    assert not np.array_equal(control[1].samples, real[1].samples)
    # Only the samples and a random name tell the control run from the run itself.
    assert control[0].run != real[0].run
    assert [b._replace(run=0, samples=len(b.samples)) for b in control] == [
        b._replace(run=0, samples=len(b.samples)) for b in real
    ]


async def test_the_blocks_are_the_simulated_signals_with_no_gap(server, bench, tmp_path):
    timeline = "{at: 0 s, commission: 0.33 s}, {at: 1.234 s, inject: open_phase/a}"
    file, names = scenario(tmp_path, timeline, duration=2.03), ["ib", "va", "ia", "vb", "vc", "ic"]
    async with declared(server.url, Channels=names, Rate=10_000, Window=0.7, Period=0.25) as board:
        run = bench(file)
        begin, *blocks, end = await board.play(lambda *_: "healthy")
        await run
    assert (begin.state, end.state, end.run) == ("begin", "end", 0)
    # The commissioning, each window and the run end a block. The fault does not.
    ends = [3300, 7000, 9500, 12_000, 14_500, 17_000, 19_500, 20_300]
    assert [block.first for block in blocks] == [0, *ends[:-1]]
    assert [block.time for block in blocks] == approx([0, *np.array(ends[:-1]) / 1e4])
    assert [block.commissioning for block in blocks] == [True] + [False] * 7
    assert [block.due for block in blocks] == [False] + [True] * 6 + [False]
    got = np.concatenate([block.samples for block in blocks]).reshape(-1, len(names))
    signals = api.simulate(file, seed=5)
    channels = api.load_machine("induction-1.1kw").channels_by_name()
    for name, column in zip(names, got.T, strict=True):
        assert np.abs(column - signals[name]).max() <= 0.501 * channels[name].full_scale / 2**15


async def test_it_cannot_look_ahead_and_may_ask_again(server, bench, tmp_path):
    async with declared(server.url) as board:
        run = bench(scenario(tmp_path))
        await board.read()
        first = await board.read()
        assert (await board.call("Read", board.run, 100))[0] == "waiting"
        with pytest.raises(errors.BadInvalidArgument):
            await board.call("Read", board.run, 101)
        with pytest.raises(errors.BadInvalidArgument):
            await board.call("Report", board.run, 200, "healthy", 1, 0, "")
        assert "from 0 to 100" in await board.last_error()
        assert await board.call("Read", board.run, 0) == list(first)
        assert (await board.call("Read", board.run, 40))[-1] == first.samples[3 * 40 :]
        await board.report("healthy")
        await board.play()
    assert (await run).outcome == "pass"


async def test_nonsense_is_refused_with_its_cause(server, bench, tmp_path):
    async with declared(server.url) as board:
        for changed, cause in [
            ({"Name": "two\nlines"}, "Name must be one line"),
            ({"Channels": ["ia", "sped"]}, "Did you mean 'speed'"),
            ({"Channels": ["ia", "IA"]}, "twice"),
            ({"Channels": ua.Variant([], ua.VariantType.String)}, "1 to 64"),
            ({"Rate": 20_000}, "only 10000 Hz"),
            ({"Rate": 999.5}, "whole number"),
            ({"Rate": float("nan")}, "whole number"),
            ({"Window": 1e-5}, "Window is in seconds"),
            ({"Period": float("inf")}, "Period is in seconds"),
            ({"Labels": ["all is well"]}, "a label is"),
            ({"Labels": [f"{n:030}" for n in range(99)]}, "over 2048 bytes"),
            ({"Labels": "healthy"}, "array of String"),
        ]:
            with pytest.raises(errors.BadInvalidArgument):
                await board.call("Declare", *(OPEN_LINE | changed).values())
            assert cause in await board.last_error()
        run = bench(scenario(tmp_path), out=tmp_path / "run")
        await board.play(until=100)
        for said, cause in [
            ((100, "overload", 1, 0, ""), "'overload' was not declared"),
            ((100, "healthy", 80, 0, ""), "Confidence"),
            ((100, "healthy", 1, 1e300, ""), "Severity"),
            ((100, "healthy", 1, 0, "stop"), "Command"),
            ((0, "healthy", 1, 0, ""), "cannot be 0"),
            ((float("nan"), "healthy", 1, 0, ""), "End must be"),
        ]:
            with pytest.raises(errors.BadInvalidArgument):
                await board.call("Report", board.run, *said)
            assert cause in await board.last_error()
        await board.play()
    assert (await run).outcome == "pass"
    assert "Refused: Report: Label: 'overload'" in (tmp_path / "run/run.log").read_text()


async def test_a_verdict_for_an_earlier_run_counts_for_nothing(server, bench, tmp_path):
    async with declared(server.url) as board:
        run = bench(scenario(tmp_path, control=True))
        control = (await board.play())[0].run
        await board.play(until=100)
        assert await board.call("Report", control, 100, "open_phase/a", 1, 0, "trip") is False
        with pytest.raises(errors.BadInvalidState):
            await board.call("Report", control ^ 1, 100, "open_phase/a", 1, 0, "trip")
        await board.play()
    assert (await run).outcome == "pass" and not (await run).score.trips


async def test_only_one_session_is_the_board_and_it_may_move(server, bench, tmp_path):
    async with declared(server.url) as board, logged_in(server.url) as second:
        for user in (None, "operator"):
            async with client(server.url, user) as other:
                with pytest.raises(errors.BadUserAccessDenied):
                    await node(other, "Twin.Detector").call_method("2:Read", 0, 0)
        run = bench(scenario(tmp_path))
        await board.play(until=300)
        with pytest.raises(errors.BadResourceUnavailable):
            await second.call("Declare", *OPEN_LINE.values())
        with pytest.raises(errors.BadInvalidState):
            await second.call("Read", 0, 0)
        # As after a cut link: a new session that knows the run.
        second.run, second.end, second.kept = board.run, board.end, board.kept
        await second.play(until=500)
        with pytest.raises(errors.BadInvalidState):
            await board.read()
        assert "Another session has become the board" in await board.last_error()
        await second.play()
    assert (await run).outcome == "pass"


async def test_one_that_hangs_fails_and_one_that_has_left_is_no_board(server, bench, tmp_path):
    (file := tmp_path / "board.yaml").write_text("port: opcua\nhello_timeout: 0.3 s\n")
    async with declared(server.url) as board:
        run = bench(scenario(tmp_path), ack_timeout=3)
        await board.play(until=300)
        assert "stopped_answering" in codes(await run)
    left = await bench(scenario(tmp_path), file, hello_timeout=0.3)
    assert (left.outcome, codes(left)) == ("error", ["no_hello"])
    assert "no OPC UA client took up the run" in left.reasons[0]


async def test_one_that_begins_again_has_reset_and_one_that_changes_fails(server, bench, tmp_path):
    async with declared(server.url) as board:
        run = bench(scenario(tmp_path))
        await board.play(until=300)
        board.run = board.end = 0
        await board.declare()
        await board.play()
        assert codes(await run) == ["resets"]
        run = bench(scenario(tmp_path))
        await board.play(until=300)
        await board.declare(Version="2.0")
        assert (await board.read()).state == "end"
        assert (await run).outcome == "fail" and "protocol" in codes(await run)
        # A campaign plays a run again in which the bench has failed.
        assert {reason.blame for reason in (await run).reasons} == {api.Blame.BOARD}


@pytest.mark.parametrize("by", ["command", "file"])
async def test_it_trips_the_machine(server, bench, tmp_path, by):
    (file := tmp_path / "board.yaml").write_text("port: opcua\ntrips: [open_phase]\n")

    def relay(window, end):
        label = open_line(window, end)
        return label, "trip" if by == "command" and label != "healthy" else ""

    async with declared(server.url) as board:
        timeline = "{at: 1 s, inject: open_phase/b, trip_within: 0.5 s}"
        run = bench(scenario(tmp_path, timeline), file if by == "file" else "opcua")
        blocks = await board.play(relay)
    assert [trip.finding for trip in (await run).score.trips] == ["in time"]
    assert np.std(blocks[5].samples) > 1 and np.std(blocks[-2].samples) < 0.05


async def test_a_subscriber_needs_no_read(server, bench, tmp_path):
    blocks = asyncio.Queue()

    class Handler:
        def datachange_notification(self, _node, value, _data):
            blocks.put_nowait(value)

    async with declared(server.url, Window=0.25, Period=0.25) as board:
        subscription = await board.session.create_subscription(50, Handler())
        watched = node(board.session, "Twin.Detector.Block")
        await subscription.subscribe_data_change(watched, queuesize=4, sampling_interval=0)
        await blocks.get()
        run, end = bench(scenario(tmp_path)), 0
        run.add_done_callback(lambda _: blocks.put_nowait([0]))  # in case it never begins
        while (block := await asyncio.wait_for(blocks.get(), 60))[0]:
            token, first, _, _, due, *samples = block
            assert first == end
            window = np.reshape(samples, (-1, 3))
            end += len(window)
            label = open_line(window, end) if due else ""
            await board.call("Report", token, end, label, 1, 0, "")
    assert (await run).outcome == "pass" and end == 2500


async def test_a_timer_fails_its_control_run(server, bench, tmp_path):
    def timer(_window, end):
        return "open_phase/b" if end > 1100 else "healthy"

    async with declared(server.url) as board:
        run = bench(scenario(tmp_path, control="auto"))
        await board.play(timer), await board.play(timer)
    assert (await run).outcome == "fail" and "control run" in (await run).reasons[0]


async def test_the_folder_tells_nothing_while_the_run_lasts(server, bench, tmp_path):
    out, seed = tmp_path / "run", 918_273_645
    async with declared(server.url, Labels=["healthy", "fault"]) as board:
        run = bench(scenario(tmp_path, control=True, within="0.4321 s"), seed=seed, out=out)
        await board.play(lambda *_: "healthy")
        await board.play(lambda *_: "healthy", until=2000)
        files = (file for file in out.rglob("*.*") if file.suffix != ".bin")
        meanwhile = "".join(file.read_text() for file in files)
        await board.play(lambda *_: "healthy")
        await run
    secrets = (str(seed), "open_phase", "drill", "0.4321")
    assert meanwhile and not [secret for secret in secrets if secret in meanwhile]
    assert all(secret in (out / "journal.jsonl").read_text() for secret in secrets)


def test_what_cannot_work_is_refused_before_anything_listens(tmp_path, monkeypatch):
    monkeypatch.delenv("ROTORTWIN_DETECTOR_PASSWORD", raising=False)
    file, campaign = scenario(tmp_path), EXAMPLES / "som.campaign.yaml"
    (tmp_path / "cut").mkdir()
    cut = scenario(tmp_path / "cut", more="link: [{at: 0.3 s, inject: unplug, for: 0.1 s}]")
    for attempt, cause in [
        (lambda: api.run(file, "opcua"), "Set ROTORTWIN_DETECTOR_PASSWORD"),
        (lambda: api.run(cut, "opcua"), "an OPC UA client has none"),
        (lambda: api.run(file, "opcua", baud=9600), "no baud rate"),
        (lambda: api.run(file, "opcua:4840"), "Give 'opcua' alone"),
        (lambda: api.campaign(campaign, "opcua", tmp_path / "a", workers=2), "one run at a time"),
        (lambda: api.campaign(campaign, ["opcua"] * 2, tmp_path / "b"), "one run at a time"),
    ]:
        with pytest.raises(api.InputError, match=re.escape(cause)):
            attempt()


def test_a_port_in_use_is_a_bench_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        own = api.opcua_server(port=taken.getsockname()[1], password="a", pki=tmp_path)
        with pytest.raises(api.BenchError, match="in use"), own:
            api.run(scenario(tmp_path), "opcua", server=own)


def test_a_minute_of_blocks_is_kept_and_an_older_sample_shows_as_a_gap():
    blocks = Blocks(Identity("", "", (("ia", 0.0),), ("healthy",), 100, 350, 350))
    for first in range(0, 100_000, 40):
        blocks.add(Samples(first, False, np.arange(first, first + 40).astype("<u2").tobytes()))
    oldest = blocks.beginning_at(0)
    assert 1 <= (blocks.end - oldest.first) / (100 * KEPT_SECONDS) < 1.2
    assert np.frombuffer(oldest.words, "<u2")[0] == oldest.first % 2**16
    assert oldest.end - oldest.first <= 100
