"""The alarms against Part 9 of OPC UA, whose clauses are named where a rule comes from them."""

import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import pytest
import pytest_asyncio
from asyncua import Client, ua

from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.observe import Event
from rotortwin.opcua import branch
from rotortwin.opcua.alarms import MOST_EXPOSED
from rotortwin.opcua.branch import Part
from rotortwin.opcua.model import CONDITION_ID
from rotortwin.opcua.nodes import node_id
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.server import serving
from rotortwin.report.state import RunState
from rotortwin.scoring.score import Score, Windows
from tests.opcua.parts import (
    PASSWORD,
    Heard,
    client,
    machine_info,
    node,
    result,
    run_info,
    snapshot,
    status,
    until,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")
Ids = ua.ObjectIds
BAR, SHORT, VERDICT = "Faults.BrokenBar", "Faults.WindingShort", "Verdict"
OF_THE_TYPE = {"Acknowledge": 9111, "AddComment": 9029, "Enable": 9027, "Disable": 9028}
STATE = ("ActiveState/Id", "AckedState/Id", "Retain")


@dataclass
class Bench:
    """One machine of a plant, the operator's client, and the alarms' events."""

    url: str
    plant: Plant
    operator: Client
    name: str
    events: list = field(default_factory=list)

    def take(self, *updates):
        for update in updates:
            state = self.plant.branches[self.name].view.run.after(update)
            self.plant.take(self.name, update, state)

    def truth(self, label, time=1.0):
        self.take(Event(time, "truth", label))

    def says(self, label, time=1.0):
        self.take(Event(time, "verdict", label))

    def begin(self, info=None):
        info = info or run_info()
        self.take(result(), info, snapshot(0.1, info.machine))

    def note(self, event):
        if CONDITION_ID in event.fields:
            self.events.append({name: each.Value for name, each in event.fields.items()})

    def id(self, alarm):
        return node_id(f"{self.name}.Alarms.{alarm}")

    def of(self, alarm, *names):
        events = [each for each in self.events if each[CONDITION_ID] == self.id(alarm)]
        return [tuple(each[name] for name in names) for each in events] if names else events

    def retained(self):
        return [each.fields["ConditionName"].Value for each in self.plant.retained()]

    async def read(self, path):
        return await node(self.operator, f"{self.name}.Alarms.{path}").read_value()

    async def call(self, alarm, method, *arguments, by=None, own=False):
        target = alarm if isinstance(alarm, ua.NodeId) else self.id(alarm)
        method_id = self.id(f"{alarm}.{method}") if own else ua.NodeId(OF_THE_TYPE[method])
        request = ua.CallMethodRequest(target, method_id, list(map(ua.Variant, arguments)))
        return (await (by or self.operator).uaclient.call([request]))[0].StatusCode.name

    async def acknowledge(self, alarm, text=None, event=-1, **more):
        event_id = self.of(alarm)[event]["EventId"]
        return await self.call(alarm, "Acknowledge", event_id, ua.LocalizedText(text), **more)


@asynccontextmanager
async def plant_of(machines, pki):
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"opc.tcp://127.0.0.1:{listener.getsockname()[1]}"
    async with (
        serving(listener, url, Profile(password=PASSWORD, pki=pki), machines) as plant,
        client(url, "operator") as operator,
    ):
        yield url, plant, operator


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _plant(tmp_path_factory):
    hidden = ServedMachine("Hidden", machine_info(), detector=Part())
    machines = [ServedMachine("Twin", machine_info()), hidden]
    async with plant_of(machines, tmp_path_factory.mktemp("pki")) as running:
        yield running


@pytest_asyncio.fixture(loop_scope="module")
async def bench(_plant, request, monkeypatch):
    monkeypatch.setattr(branch, "STALE_AFTER", 600.0)
    made = Bench(*_plant, getattr(request, "param", "Twin"))
    made.begin()
    stop = made.plant.listen(made.note)
    yield made
    stop()
    made.begin()
    for event in list(made.plant.retained()):
        alarm, event_id = (event.fields[name].Value for name in (CONDITION_ID, "EventId"))
        assert await made.call(alarm, "Acknowledge", event_id, ua.LocalizedText()) == "Good"


@pytest.mark.parametrize("own", [False, True])
async def test_an_alarm_comes_is_acknowledged_and_goes(bench, own):
    bench.truth("broken_bar", 2.5)
    assert bench.retained() == ["BrokenBar"]
    assert await bench.read(f"{BAR}.ActiveState") == ua.LocalizedText("Active", "en")
    assert await bench.acknowledge(BAR, "seen", own=own) == "Good"
    assert await bench.acknowledge(BAR, own=own) == "BadConditionBranchAlreadyAcked"
    bench.truth("healthy", 4.0)
    # Annex B.1.2, without the confirmations
    assert bench.of(BAR, *STATE) == [(True, False, True), (True, True, True), (False, True, False)]
    came, seen, went = bench.events
    assert (came["Label"], came["MachineTime"], went["MachineTime"]) == ("broken_bar", 2.5, 4.0)
    assert (seen["Comment"].Text, seen["ClientUserId"]) == ("seen", "operator")
    assert came["Time"] == seen["ActiveState/TransitionTime"] <= seen["AckedState/TransitionTime"]
    assert len({each["EventId"] for each in bench.events}) == 3
    assert not bench.retained()


async def test_one_that_was_not_acknowledged_outlasts_its_run(bench):
    bench.truth("broken_bar")
    bench.begin()
    bench.begin()
    assert bench.of(BAR, *STATE) == [(True, False, True), (False, False, True)]
    (kept,) = bench.plant.retained()
    assert kept.fields["EventId"].Value == bench.events[-1]["EventId"]  # 5.5.7
    assert await bench.acknowledge(BAR, event=0) == "Good"
    assert bench.of(BAR, *STATE)[-1] == (False, True, False)


async def test_it_also_outlasts_a_machine_that_had_its_kind_of_fault(bench):
    bench.truth("broken_bar")
    bench.begin(run_info(machine_info("amb-compressor")))
    assert await status(bench.operator, f"Twin.Alarms.{BAR}.Retain") == "BadNodeIdUnknown"
    assert bench.retained() == ["BrokenBar"]
    assert await bench.acknowledge(BAR) == "Good"
    bench.begin()
    assert await bench.read(f"{BAR}.Retain") is False


async def test_an_alarm_that_comes_again_or_spreads_wants_a_new_acknowledgement(bench):
    for truth in ("winding_short/a", "healthy", "winding_short/a"):
        bench.truth(truth)
    assert await bench.acknowledge(SHORT, event=0) == "BadEventIdUnknown"
    assert await bench.acknowledge(SHORT) == "Good"
    bench.truth("winding_short/a+winding_short/b")
    assert await bench.acknowledge(SHORT) == "Good"
    bench.truth("winding_short/b")
    assert bench.of(SHORT, "Label", "AckedState/Id")[-3:] == [
        ("winding_short/a+winding_short/b", False),
        ("winding_short/a+winding_short/b", True),
        ("winding_short/b", True),
    ]


async def test_severity_and_class_follow_the_category(bench):
    bench.truth("broken_bar+open_phase+overload")
    assert {
        (e["Label"], e["Severity"], e["ConditionClassId"].Identifier) for e in bench.events
    } == {
        ("open_phase", 800, Ids.MaintenanceConditionClassType),
        ("broken_bar", 600, Ids.MaintenanceConditionClassType),
        ("overload", 400, Ids.ProcessConditionClassType),
    }
    for label in ("overload", "open_phase/a", "fault"):
        bench.says(label)
    assert bench.of(VERDICT, "Severity", "LastSeverity") == [(400, 600), (800, 400), (600, 800)]


async def test_silence_holds_the_verdicts_alarm_and_unknown_ends_it(bench):
    bench.says("broken_bar")
    silent = Score(windows=Windows(judged=3, no_answer=3))
    bench.take(snapshot(2.0, score=silent, verdict="broken_bar"))
    bench.says("unknown", 3.0)
    bench.says("healthy", 4.0)
    states = [(on, quality.name) for on, quality in bench.of(VERDICT, "ActiveState/Id", "Quality")]
    assert states == [
        (True, "Good"),
        (True, "BadNoCommunication"),
        (False, "Uncertain"),
        (False, "Good"),
    ]


async def test_a_stalled_run_holds_its_alarms_with_a_bad_quality(bench, monkeypatch):
    bench.truth("broken_bar")
    await bench.acknowledge(BAR)
    with monkeypatch.context() as patch:
        patch.setattr(branch, "STALE_AFTER", -1.0)
        bench.plant.branches["Twin"].check_for_a_stall()
    assert (await bench.read(f"{SHORT}.Quality")).name == "BadNoCommunication"
    bench.take(snapshot(2.0))
    assert [each["Quality"].name for each in bench.events[2:]] == ["BadNoCommunication", "Good"]
    assert bench.of(BAR, *STATE)[1:] == [(True, True, True)] * 3


async def test_a_healthy_run_has_no_event_and_no_board_has_no_quality(bench):
    bench.says("healthy")
    bench.says("unknown")
    bench.begin(replace(run_info(), board=NO_BOARD))
    assert (await bench.read("Verdict.Quality")).name == "BadNotConnected"
    assert not bench.events


async def test_a_service_that_begins_in_the_middle_of_a_run_shows_its_alarms(bench):
    state = RunState()
    for update in (run_info(), snapshot(30.0, truth="broken_bar", verdict="eccentricity")):
        bench.plant.take("Twin", update, state := state.after(update))
    assert bench.retained() == ["Verdict", "BrokenBar"]


async def test_a_recordings_labels_share_one_alarm(bench):
    bench.begin(run_info(replace(machine_info(), faults=())))
    bench.truth("fault")
    assert bench.of("Faults.Any", "Label", "ActiveState/Id") == [("fault", True)]


async def test_a_null_comment_keeps_the_last_and_an_empty_one_removes_it(bench):
    bench.truth("broken_bar")
    event_id = bench.events[0]["EventId"]
    for comment in (("Lärm", "de"), (None, None), ("", "de")):  # 5.5.6, 5.7.3
        assert await bench.call(BAR, "AddComment", event_id, ua.LocalizedText(*comment)) == "Good"
    assert [each["Comment"].Text or "" for each in bench.events[1:]] == ["Lärm", "Lärm", ""]
    assert bench.events[1]["Comment"].Locale == "de"
    assert bench.of(BAR, *STATE) == [(True, False, True)] * 4


async def test_a_disabled_alarm_is_silent_until_it_is_enabled(bench):
    bench.truth("broken_bar")
    assert await bench.acknowledge(BAR) == "Good"
    assert await bench.call(BAR, "Enable") == "BadConditionAlreadyEnabled"
    assert await bench.call(BAR, "Disable", own=True) == "Good"
    assert await bench.call(BAR, "Disable") == "BadConditionAlreadyDisabled"
    assert await bench.acknowledge(BAR) == "BadConditionDisabled"
    bench.truth("healthy")
    bench.truth("broken_bar")
    # 5.5.2
    assert bench.of(BAR, "EnabledState/Id", "Retain")[2:] == [(False, False)]
    assert await status(bench.operator, f"Twin.Alarms.{BAR}.ActiveState") == "BadConditionDisabled"
    assert await bench.read(f"{BAR}.EventId") == bench.events[-1]["EventId"]
    assert not bench.retained()
    assert await bench.call(BAR, "Enable") == "Good"
    assert bench.of(BAR)[-1].items() >= dict(zip(STATE, (True, False, True), strict=True)).items()


async def test_a_wrong_call_gets_its_status_and_changes_nothing(bench):
    bench.truth("broken_bar")
    event_id, text = bench.events[0]["EventId"], ua.LocalizedText("seen")
    for alarm, arguments, expected in (
        (BAR, (b"other", text), "BadEventIdUnknown"),
        (SHORT, (event_id, text), "BadEventIdUnknown"),
        (ua.NodeId(Ids.AcknowledgeableConditionType), (event_id, text), "BadNodeIdInvalid"),
        ("Faults.Gremlins", (event_id, text), "BadNodeIdInvalid"),
        (node_id("Twin.Control"), (event_id, text), "BadMethodInvalid"),
        (BAR, (event_id,), "BadArgumentsMissing"),
        (BAR, (event_id, "seen"), "BadInvalidArgument"),
        (BAR, (event_id, ua.LocalizedText("x" * 501)), "BadInvalidArgument"),
        (BAR, (event_id, ua.LocalizedText("x", "x" * 501)), "BadInvalidArgument"),
    ):
        assert await bench.call(alarm, "Acknowledge", *arguments) == expected
    async with client(bench.url) as anonymous:
        for own in (False, True):
            assert await bench.acknowledge(BAR, by=anonymous, own=own) == "BadUserAccessDenied"
            assert await bench.call(BAR, "Disable", by=anonymous, own=own) == "BadUserAccessDenied"
    assert len(bench.events) == 1


async def refreshed(viewer, notifier=Ids.Server):
    """Return the labels that ConditionRefresh sends."""
    heard = Heard()
    subscription = await viewer.create_subscription(50, heard)
    await subscription.subscribe_events(notifier, [Ids.BaseEventType, node_id("TwinAlarmType")])
    refresh = ua.NodeId(Ids.ConditionType_ConditionRefresh)
    argument = ua.Variant(subscription.subscription_id, ua.VariantType.UInt32)
    await viewer.get_node(Ids.ConditionType).call_method(refresh, argument)
    end = ua.NodeId(Ids.RefreshEndEventType)
    await until(lambda: heard.events and heard.events[-1].EventType == end)
    await subscription.delete()
    return [event.Label for event in heard.events[1:-1]]


@pytest.mark.parametrize("bench", ["Hidden"], indirect=True)
async def test_a_hidden_machines_alarms_are_the_operators_alone(bench):
    bench.truth("broken_bar")
    for notifier in (Ids.Server, ua.NodeId(1001, 4), node_id("Hidden")):
        assert await refreshed(bench.operator, notifier) == ["broken_bar"]
    assert await refreshed(bench.operator, node_id("Twin")) == []
    async with client(bench.url) as anonymous:
        assert await refreshed(anonymous) == []
        for name in ("ActiveState.Id", "Message", "Time", "EventId"):
            assert await status(anonymous, f"Hidden.Alarms.{BAR}.{name}") == "BadUserAccessDenied"


async def test_a_subscriber_of_a_state_hears_it_change(bench):
    heard = Heard()
    subscription = await bench.operator.create_subscription(50, heard)
    active = node(bench.operator, f"Twin.Alarms.{BAR}.ActiveState.Id")
    await subscription.subscribe_data_change(active, queuesize=10, sampling_interval=0)
    bench.truth("broken_bar")
    await until(lambda: len(heard.values) == 2)
    assert [each.Value.Value for each in heard.values] == [False, True]
    await subscription.delete()


@pytest.mark.parametrize("selected_from", [ua.NodeId(Ids.BaseEventType), node_id("TwinEventType")])
async def test_a_client_of_all_events_finds_a_label_and_a_time_in_an_alarm(bench, selected_from):
    names = (("EventType", 0), ("Label", 2), ("MachineTime", 2))
    clauses = [
        ua.SimpleAttributeOperand(selected_from, [ua.QualifiedName(*name)], ua.AttributeIds.Value)
        for name in names
    ]
    heard = Heard()
    subscription = await bench.operator.create_subscription(50, heard)
    await subscription.subscribe_events(Ids.Server, evfilter=ua.EventFilter(clauses))
    bench.truth("broken_bar", 2.5)
    await until(lambda: len(heard.events) == 2)
    assert [(each.EventType, each.Label, each.MachineTime) for each in heard.events] == [
        (node_id("FaultInjectedEventType"), "broken_bar", 2.5),
        (node_id("FaultAlarmType"), "broken_bar", 2.5),
    ]
    await subscription.delete()


async def conditions_under(notifier):
    """Find them as 6.3 tells a client to."""
    forward = ua.BrowseDirection.Forward
    found = await notifier.get_referenced_nodes(Ids.HasCondition, forward)
    for source in await notifier.get_referenced_nodes(Ids.HasEventSource, forward):
        found += await conditions_under(source)
    return found


async def test_every_condition_is_found_from_the_server_object(bench):
    found = {each.nodeid for each in await conditions_under(bench.operator.nodes.server)}
    assert {bench.id(BAR), bench.id(VERDICT)} <= found
    assert len(found) == 2 * (len(machine_info().faults) + 1)


async def test_a_large_plant_has_the_same_alarms_without_their_nodes(tmp_path):
    machines = [ServedMachine(f"M{n}") for n in range(MOST_EXPOSED + 1)]
    async with plant_of(machines, tmp_path) as running:
        bench = Bench(*running, "M3")
        bench.plant.listen(bench.note)
        bench.begin()
        bench.truth("broken_bar")
        found = {each.nodeid for each in await conditions_under(node(bench.operator, "M3"))}
        assert found == {bench.id(VERDICT), node_id("FaultAlarmType")}
        assert await refreshed(bench.operator) == ["broken_bar"]
        assert await bench.acknowledge(BAR, "seen") == "Good"
        assert await bench.call(BAR, "Disable") == "Good"
        assert bench.of(BAR, "Retain") == [(True,), (True,), (False,)]
