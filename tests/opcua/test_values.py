"""What a client reads and hears, and each way in which asyncua would fail it in silence."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
import pytest_asyncio
from asyncua import ua
from asyncua.ua import uaerrors as errors
from pytest import approx

from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.observe import Event, MachineInfo
from rotortwin.opcua import branch
from rotortwin.opcua.history import EVENTS_KEPT
from rotortwin.opcua.profile import Profile
from rotortwin.recordings.machine import RecordedMachine, RecordingReader
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.score import Score, Windows
from tests.opcua.parts import (
    PASSWORD,
    Heard,
    call,
    client,
    machine_info,
    node,
    result,
    run_info,
    served,
    snapshot,
    status,
    until,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")
NOW = datetime.now(UTC)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _server(tmp_path_factory):
    async with served(Profile(password=PASSWORD, pki=tmp_path_factory.mktemp("pki"))) as running:
        yield running


@pytest_asyncio.fixture(loop_scope="module")
async def server(_server, monkeypatch):
    monkeypatch.setattr(branch, "STALE_AFTER", 600.0)
    await _server.begin()
    return _server


@pytest_asyncio.fixture(loop_scope="module")
async def viewer(server):
    async with client(server.url) as connected:
        yield connected


async def read(viewer, path):
    return await node(viewer, path).read_value()


async def test_a_line_current_shows_its_rms_and_a_speed_its_mean(server, viewer):
    await server.take(snapshot(1.503))
    assert await read(viewer, "Twin.Machine.Ia") == approx(2.0, rel=1e-3)
    assert await read(viewer, "Twin.Machine.Ia.PeakToPeak") == approx(4 * np.sqrt(2), rel=1e-3)
    assert await read(viewer, "Twin.Machine.Ia.Mean") == approx(0, abs=0.01)
    assert await read(viewer, "Twin.Machine.Speed") == approx(1.503)


async def test_an_analog_value_has_its_unit_range_type_rank_and_name(viewer):
    speed, wave = node(viewer, "Twin.Machine.Speed"), node(viewer, "Twin.Machine.Ia.Waveform")
    units = await (await speed.get_child("0:EngineeringUnits")).read_value()
    assert (units.UnitId, units.DisplayName.Text) == (12865, "rad/s")
    assert (await (await speed.get_child("0:EURange")).read_value()).High == approx(227, abs=0.1)
    assert await speed.read_type_definition() == ua.NodeId(ua.ObjectIds.AnalogItemType)
    assert await speed.read_data_type() == ua.NodeId(ua.ObjectIds.Double)
    assert (await speed.read_value_rank(), await wave.read_value_rank()) == (-1, 1)
    assert (await speed.read_display_name()).Text == "Speed"
    assert await (await wave.get_child("2:SampleRate")).read_value() == 10_000


async def test_a_value_carries_the_time_at_which_the_run_made_it(server, viewer):
    made = datetime(2030, 1, 2, 3, 4, 5, 250_000, UTC)
    await server.take(snapshot(2.0, wall_time=made.timestamp()))
    value = await node(viewer, "Twin.Simulation.Time").read_data_value()
    assert value.SourceTimestamp == made


async def test_a_value_of_the_wrong_type_raises_rather_than_vanishes(server):
    for path, wrong in (("Timing.Steps", 1.5), ("Truth.Label", 3)):
        with pytest.raises(TypeError):
            server.branch.values[path].set(wrong, NOW)


async def test_numpy_numbers_and_arrays_reach_a_subscriber(server, viewer):
    heard = Heard()
    subscription = await viewer.create_subscription(50, heard)
    await subscription.subscribe_data_change(node(viewer, "Twin.Link.FramesSent"))
    made = snapshot(1.0, link=LinkCounts(frames_sent=np.int32(7)))
    await server.take(made)
    await until(lambda: heard.values and heard.values[-1].Value.Value == 7)
    assert heard.values[-1].Value.VariantType == ua.VariantType.Int64
    assert await read(viewer, "Twin.Machine.Ia.Waveform") == made.signals[:, 0].tolist()


async def test_a_reused_list_does_not_change_what_is_queued(server, viewer):
    heard, reused = Heard(), [1.0]
    subscription = await viewer.create_subscription(50, heard)
    wave = node(viewer, "Twin.Machine.Ib.Waveform")
    await subscription.subscribe_data_change(wave, queuesize=4, sampling_interval=0)
    for sample in (1.0, 2.0, 3.0):
        reused[0] = sample
        server.branch.values["Machine.Ib.Waveform"].set(reused, NOW)
    await until(lambda: len(heard.values) == 4)
    assert [each.Value.Value for each in heard.values[1:]] == [[1.0], [2.0], [3.0]]


async def test_a_subscriber_to_part_of_an_array_gets_that_part(server, viewer):
    heard, made = Heard(), snapshot(1.0)
    await server.take(made)
    subscription = await viewer.create_subscription(50, heard)
    wave = ua.ReadValueId(ua.NodeId("Twin.Machine.Ia.Waveform", 2), ua.AttributeIds.Value, "5:6")
    item = ua.MonitoredItemCreateRequest(wave, ua.MonitoringMode.Reporting)
    await subscription.create_monitored_items([item])
    await until(lambda: heard.values)
    assert heard.values[0].Value.Value == made.signals[5:7, 0].tolist()


async def test_a_value_is_bad_before_a_run_while_it_stalls_and_after_it(
    server, viewer, monkeypatch
):
    speed, score = "Twin.Machine.Speed", Score(Windows(judged=4, correct=3))
    assert await status(viewer, speed) == "BadWaitingForInitialData"
    await server.take(snapshot(1.0))
    assert await status(viewer, speed) == "Good"
    server.branch._last_snapshot -= 601
    await until(lambda: server.branch.view.stale)
    assert await status(viewer, speed) == "BadNoCommunication"
    assert await read(viewer, "Twin.Simulation.State") == "stalled"
    await server.take(snapshot(1.0))
    assert await status(viewer, speed) == await status(viewer, f"{speed}.Waveform") == "Good"
    await server.take(result(code="accuracy", score=score))
    assert await status(viewer, speed) == "BadOutOfService"
    assert await read(viewer, "Twin.Score.Accuracy") == 0.75
    assert await read(viewer, "Twin.LastRun.Outcome") == "fail"


async def test_the_verdict_of_a_silent_board_is_stale_and_that_of_none_is_absent(server, viewer):
    for time, judged, missing, expected in [
        (1.0, 5, 0, "Good"),
        (2.0, 6, 1, "BadNoCommunication"),
        (3.0, 7, 1, "Good"),
    ]:
        score = Score(Windows(judged=judged, no_answer=missing))
        await server.take(snapshot(time, verdict="healthy", score=score))
        assert await status(viewer, "Twin.Board.Verdict") == expected
    await server.take(replace(run_info(), board=NO_BOARD))
    assert await status(viewer, "Twin.Board.Verdict") == "BadNotConnected"


@pytest.mark.parametrize(
    ("truth", "unscored", "state"),
    [
        ("healthy", "", "NORMAL"),
        ("healthy", "commissioning", "CHECK_FUNCTION"),
        ("broken_bar", "", "MAINTENANCE_REQUIRED"),
        ("voltage_sag/a", "", "OFF_SPEC"),
        ("broken_bar+open_phase/b", "", "FAILURE"),
    ],
)
async def test_health_follows_the_truth(server, viewer, truth, unscored, state):
    await server.take(snapshot(1.0))
    await server.take(Event(1.0, "truth", truth, unscored))
    names = await read(viewer, "Twin.Machine.DeviceHealth.EnumStrings")
    assert names[await read(viewer, "Twin.Machine.DeviceHealth")].Text == state


async def test_a_snapshot_that_an_event_overtook_does_not_undo_it(server, viewer):
    await server.take(Event(1.05, "truth", "broken_bar"))
    await server.take(snapshot(1.0))
    assert await read(viewer, "Twin.Truth.Label") == "broken_bar"


@pytest.mark.parametrize("notifier", [ua.NodeId(ua.ObjectIds.Server), ua.NodeId("Twin", 2)])
async def test_events_reach_those_who_subscribe_to_the_server_or_the_twin(server, viewer, notifier):
    heard = Heard()
    subscription = await viewer.create_subscription(50, heard)
    await subscription.subscribe_events(notifier, node(viewer, "TwinEventType"))
    for update in (
        Event(1.0, "truth", "broken_bar"),
        Event(1.2, "verdict", "broken_bar"),
        Event(1.3, "log", "not an event"),
        Event(1.5, "machine", "touchdown", "at bearing 1"),
        Event(2.0, "truth", "healthy"),
        result(),
    ):
        await server.take(update)
    await until(lambda: len(heard.events) == 5)
    assert [(e.EventType.Identifier, e.Label, e.MachineTime) for e in heard.events] == [
        ("FaultInjectedEventType", "broken_bar", 1.0),
        ("VerdictEventType", "broken_bar", 1.2),
        ("MachineEventType", "touchdown", 1.5),
        ("FaultClearedEventType", "broken_bar", 2.0),
        ("RunEndedEventType", "pass", 0.0),
    ]


async def test_a_fault_that_is_on_when_its_run_ends_is_cleared_once(server, viewer):
    heard = Heard()
    subscription = await viewer.create_subscription(50, heard)
    await subscription.subscribe_events(evtypes=node(viewer, "TwinEventType"))
    for update in (Event(1.0, "truth", "broken_bar"), result(), result(code="port")):
        await server.take(update)
    await until(lambda: heard.events and heard.events[-1].Label == "error")
    assert [(e.EventType.Identifier, e.Label) for e in heard.events[:-1]] == [
        ("FaultInjectedEventType", "broken_bar"),
        ("FaultClearedEventType", "broken_bar"),
        ("RunEndedEventType", "pass"),
    ]


async def test_a_service_that_joins_late_shows_a_trip_that_stands(server, viewer):
    await server.take(snapshot(9.0, tripped=True))
    assert await read(viewer, "Twin.Protection.ContactorOpen") is True
    await server.take(Event(9.5, "reclose", ""))
    assert await read(viewer, "Twin.Protection.ContactorOpen") is False


async def test_a_service_that_joins_late_gives_a_run_its_true_number(server, viewer):
    await server.take(result())
    server.state = replace(server.state, number=399)
    await server.take(run_info())
    assert await read(viewer, "Twin.Simulation.Run") == 400


@pytest.mark.parametrize(("kind", "band"), [(1, 4.54), (2, 1.0)], ids=["absolute", "percent"])
async def test_a_deadband_works_through_a_bad_status(server, viewer, kind, band):
    heard = Heard()
    subscription = await viewer.create_subscription(50, heard)
    await subscription.deadband_monitor(node(viewer, "Twin.Machine.Speed"), band, kind, 10)
    for speed in (100.0, 104.0, 105.0):
        await server.take(snapshot(speed))
    await server.take(result())
    await until(lambda: heard.values and heard.values[-1].StatusCode.name == "BadOutOfService")
    assert [each.Value.Value for each in heard.values] == [None, approx(100), approx(105), None]


async def test_another_machine_changes_the_nodes_but_keeps_common_subscriptions(server, viewer):
    heard, dc = Heard(), machine_info("dc-motor")
    subscription = await viewer.create_subscription(50, heard)
    await subscription.subscribe_data_change(node(viewer, "Twin.Machine.Speed"))
    await server.begin(dc)
    await server.take(snapshot(5.0, dc))
    await until(lambda: heard.values and heard.values[-1].Value.Value == approx(5.0))
    children = {
        each.nodeid.Identifier for each in await node(viewer, "Twin.Machine").get_children()
    }
    assert "Twin.Machine.Current" in children
    assert "Twin.Machine.Ia" not in children
    assert await status(viewer, "Twin.Machine.Ia") == "BadNodeIdUnknown"
    assert (await read(viewer, "Twin.Machine.Speed.EURange")).High == dc.channels[2].full_scale


async def test_every_column_of_a_recording_gets_a_node_whatever_its_name(server, viewer):
    names = ("i.a", "i_a", "settings", "%")
    reader = RecordingReader(names, 1000.0, 9, np.ones(4), [np.ones((9, 4))].__iter__)
    recorded = MachineInfo.of(RecordedMachine(reader))
    await server.begin(recorded)
    await server.take(snapshot(3.0, recorded))
    for name in ("IA", "IA_2", "Settings_3", "_4"):
        assert await read(viewer, f"Twin.Machine.{name}") == approx(3.0)


async def test_a_call_that_waits_holds_up_no_other_request_of_its_client(server, monkeypatch):
    begun, done = asyncio.Event(), asyncio.Event()

    async def slowly():
        begun.set()
        await done.wait()

    monkeypatch.setattr(server.operator, "stop_scenario", slowly)
    async with client(server.url, "operator") as operator:
        calling = asyncio.create_task(call(operator, "StopScenario"))
        await begun.wait()
        assert await read(operator, "Twin.Simulation.Seed") == 7
        assert not calling.done()
        done.set()
        await calling


async def test_a_call_whose_fate_is_open_has_another_status_than_a_refusal(server, monkeypatch):
    async def unanswered(_):
        raise TimeoutError("the run has stalled.")

    monkeypatch.setattr(server.operator, "clear_fault", unanswered)
    async with client(server.url, "operator") as operator:
        with pytest.raises(errors.BadTimeout):
            await call(operator, "ClearFault", "overload")
        assert await read(operator, "Twin.Control.LastError") == "the run has stalled."


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((), errors.BadArgumentsMissing),
        (("a", "b"), errors.BadTooManyArguments),
        ((3,), errors.BadInvalidArgument),
        ((ua.Variant(None),), errors.BadInvalidArgument),
        ((["a", "b"],), errors.BadInvalidArgument),
        (("x" * 1000,), errors.BadInvalidArgument),
    ],
)
async def test_an_argument_of_the_wrong_shape_never_reaches_the_twin(server, arguments, error):
    async with client(server.url, "operator") as operator:
        with pytest.raises(errors.BadTooManyArguments):
            await call(operator, "StopScenario", 1)
        with pytest.raises(error):
            await call(operator, "ClearFault", *arguments)
        assert "Label" in await read(operator, "Twin.Control.LastError")
    assert not server.operator.calls


async def test_an_argument_to_a_method_that_takes_none_is_one_too_many(server):
    async with client(server.url, "operator") as operator:
        with pytest.raises(errors.BadTooManyArguments):
            await call(operator, "StopScenario", 1)
        assert await read(operator, "Twin.Control.LastError") == "it takes no arguments."


async def test_a_busy_host_gives_one_slight_event_and_hides_no_fault(server, viewer):
    """Nor does a board whose verdict flickers."""
    start = datetime.now(UTC)
    await server.take(Event(1.0, "truth", "broken_bar"))
    for n in range(EVENTS_KEPT + 1):
        await server.take(Event(2.0 + n, "stall", "the host stalled for 300 ms"))
        await server.take(Event(2.0 + n, "verdict", f"label_{n}"))

    async def history(type):
        return await node(viewer, "Twin").read_event_history(start, evtypes=node(viewer, type))

    (stall,), (fault,) = await history("BenchEventType"), await history("FaultInjectedEventType")
    assert fault.Label == "broken_bar"
    assert stall.Severity < fault.Severity / 5


async def test_a_vibration_that_nobody_takes_has_no_data(server, viewer):
    await server.take(snapshot(1.0))
    for path in ("AccelH", "AccelH.Waveform", "AccelH.VelocityRms"):
        assert await status(viewer, f"Twin.Machine.{path}") == "BadNoData"


async def test_a_temperature_is_in_celsius_with_history_once_the_heat_is_on(server, viewer):
    path = "Twin.Machine.WindingTemperature"
    await server.take(snapshot(1.0))
    assert await status(viewer, path) == "BadNoData"
    await server.take(snapshot(1.1, temperatures={"winding_temperature": 96.5}))
    assert await read(viewer, path) == 96.5
    units = await read(viewer, f"{path}.EngineeringUnits")
    assert (units.UnitId, units.DisplayName.Text) == (4408652, "°C")  # as in OPC UA's UNECE table
    assert await node(viewer, path).read_type_definition() == ua.NodeId(ua.ObjectIds.AnalogItemType)
    assert (await node(viewer, path).read_attribute(ua.AttributeIds.Historizing)).Value.Value
