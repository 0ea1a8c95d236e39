"""Blocks of samples: from a run to its observer, and from the server to a client."""

from datetime import UTC, datetime

import numpy as np
import pytest
import pytest_asyncio
from asyncua import ua
from asyncua.ua import uaerrors as errors

from rotortwin import api
from rotortwin.bench import run_board
from rotortwin.boards.attach import plan_board
from rotortwin.hil.observe import Block
from rotortwin.hil.run import RunOptions
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.waveforms import MOST_SAMPLES, SECONDS_KEPT, Waveforms
from tests.opcua.parts import Heard, client, node, served, status, until

SCENARIO = """
machine: induction-1.1kw
duration: 3.25 s
expect: {control: false}
timeline:
  - {at: 0.537 s, load: 60 %}
  - {at: 1.203 s, inject: winding_short/a, severity: 10 %}
"""
in_one_loop = pytest.mark.asyncio(loop_scope="module")


def test_the_blocks_of_a_run_are_even_and_hold_the_samples_of_simulate(tmp_path):
    (file := tmp_path / "short.yaml").write_text(SCENARIO, "utf-8")
    blocks, scenario = [], api.load_scenario(file)
    options = RunOptions("lockstep", 5, blocks=blocks.append)
    run_board(scenario, plan_board("builtin:spectral"), None, options)
    assert [len(block.samples) for block in blocks] == [1000] * 32 + [500]
    assert [(block.first, block.time) for block in blocks] == [
        (1000 * n, n / 10) for n in range(33)
    ]
    expected = api.simulate(scenario, seed=5)
    for name, column in zip(blocks[0].names, np.concatenate([b.samples for b in blocks]).T):  # noqa: B905
        assert np.array_equal(column, expected[name]), name


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _server():
    async with served(Profile()) as running:
        yield running


@pytest_asyncio.fixture(loop_scope="module")
async def server(_server):
    await _server.begin()
    return _server


@pytest_asyncio.fixture(loop_scope="module")
async def viewer(server):
    async with client(server.url) as connected:
        yield connected


async def play(server, numbers, **more):
    """Each sample of ia is its own index."""
    for n in numbers:
        ramp = np.arange(1000.0 * n, 1000 * n + 1000)
        await server.take(Block(("ia", "ib"), 1e4, 1000 * n, n / 10, np.c_[ramp, -ramp], **more))


async def fetch(viewer, *arguments):
    return await node(viewer, "Twin.Machine").call_method("2:ReadSamples", *arguments)


@in_one_loop
async def test_a_subscriber_gets_every_block_with_its_index_and_times(server, viewer):
    assert await status(viewer, "Twin.Machine.Ic.Block") == "BadNoData"
    heard, made = Heard(), datetime(2030, 1, 2, 3, 4, 5, 100_000, UTC)
    subscription = await viewer.create_subscription(50, heard)
    await subscription.subscribe_data_change(node(viewer, "Twin.Machine.Ib.Block"), queuesize=300)
    await until(lambda: heard.values)
    await play(server, range(50), wall_time=made.timestamp())
    await until(lambda: len(heard.values) == 51)
    blocks = np.array([each.Value.Value for each in heard.values[1:]])
    assert blocks[:, :3].tolist() == [[server.state.number, 1000 * n, n / 10] for n in range(50)]
    assert np.array_equal(blocks[:, 3:].ravel(), -np.arange(50_000))
    assert heard.values[-1].SourceTimestamp == made.replace(microsecond=0)


@in_one_loop
async def test_anybody_fetches_any_stretch_that_is_kept_and_never_one_across_a_gap(server, viewer):
    await play(server, [0, 1, 2, 4])
    run = server.state.number
    assert await fetch(viewer, "ia", run, 990, 20) == [run, 990, 0.099, *range(990, 1010)]
    assert await fetch(viewer, "Ia", run, 2998, 5000) == [run, 2998, 0.2998, 2998, 2999]
    for arguments in ((run, 3000, 1), (run, 5000, 1), (run + 1, 0, 1)):
        with pytest.raises(errors.BadNoData):
            await fetch(viewer, "ia", *arguments)
    for arguments in (
        ("iz", run, 0, 1),
        ("ia", run, -1, 1),
        ("ia", run, 0, 0),
        ("ia", run, 0.5, 1),
    ):
        with pytest.raises(errors.BadInvalidArgument):
            await fetch(viewer, *arguments)


@in_one_loop
async def test_the_end_of_a_run_can_be_fetched_during_the_next(server, viewer):
    await play(server, range(3))
    run = server.state.number
    await server.begin()
    await play(server, range(1))
    assert await fetch(viewer, "ia", run, 2999, 1000) == [run, 2999, 0.2999, 2999]


@in_one_loop
async def test_samples_are_kept_for_a_while_and_an_answer_is_bounded(server, viewer):
    await play(server, range(10 * SECONDS_KEPT + 1))
    run = server.state.number
    with pytest.raises(errors.BadNoData):
        await fetch(viewer, "ia", run, 999, 1)
    assert len(await fetch(viewer, "ia", run, 1000, 10**9)) == 3 + MOST_SAMPLES


@in_one_loop
async def test_among_many_machines_only_a_channel_that_is_taken_is_kept_long(
    server, viewer, monkeypatch
):
    waveforms = server.plant._waveforms["Twin"]
    monkeypatch.setattr(waveforms, "_keeps_all", Waveforms(20)._keeps_all)
    for channel in waveforms._channels.values():
        channel.taken_until = 0
    await play(server, range(1))
    await node(viewer, "Twin.Machine.Ia.Block").read_attribute(ua.AttributeIds.Value)
    await play(server, range(1, 200))
    assert len(await fetch(viewer, "ia", server.state.number, 0, 5)) == 8
    with pytest.raises(errors.BadNoData):
        await fetch(viewer, "ib", server.state.number, 0, 5)
