"""A PLC's way to steer: writes alone, against a real `serve`."""

import asyncio
import math

import pytest
import pytest_asyncio
from asyncua import ua
from pytest import approx

from tests.opcua.parts import Heard, call, client, node, until
from tests.service.serving import serve, until_value

pytestmark = pytest.mark.asyncio(loop_scope="module")
LOAD, SHORT = "Machine.Settings.Load", "Control.Faults.WindingShortA"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def twin(tmp_path_factory):
    async with serve(tmp_path_factory.mktemp("twin"), "--machine", "drive-2.2kw") as served:
        yield served


@pytest_asyncio.fixture(loop_scope="module")
async def plc(twin):
    async with client(twin.opcua_url, "operator") as operator:
        await until_value(operator, "Twin.Simulation.State", "running")
        yield operator


async def write(of, path, value, attribute=ua.AttributeIds.Value, part=None):
    data = value if isinstance(value, ua.DataValue) else ua.DataValue(ua.Variant(value))
    item = ua.WriteValue(ua.NodeId(f"Twin.{path}", 2), attribute, part, data)
    return (await of.uaclient.write(ua.WriteParameters([item])))[0].name


async def read(of, path):
    return await node(of, f"Twin.{path}").read_value()


async def test_a_speed_and_a_supply_voltage_that_are_written_reach_the_physics(plc):
    assert await write(plc, "Machine.Settings.Speed", 0.8) == "Good"
    assert await read(plc, "Machine.Settings.Speed") == approx(0.8)
    wanted = 0.8 * await read(plc, "Machine.Nameplate.MotorSpeedRated")
    await until_value(plc, "Twin.Machine.Speed", lambda speed: speed == approx(wanted, rel=0.02))
    assert await read(plc, "Site.LoadCycle") == 0
    links = []
    for share in (1.05, 0.95):
        assert await write(plc, "Site.Voltage", share) == "Good"
        begun = await read(plc, "Simulation.Time")
        await until_value(plc, "Twin.Simulation.Time", (begun + 0.5).__lt__)
        assert await read(plc, "Site.Voltage") == approx(share)
        links.append(await read(plc, "Machine.Vdc"))
    assert links[0] / links[1] == approx(1.05 / 0.95, rel=0.02)


async def test_a_severity_switches_its_fault_on_changes_it_and_switches_it_off(plc):
    for severity, truth in ((0.02, "winding_short/a"), (0.05, "winding_short/a"), (0.0, "healthy")):
        assert await write(plc, SHORT, severity) == "Good"
        assert await read(plc, SHORT) == approx(severity)
        assert await read(plc, "Truth.Label") == truth
    switch = "Control.Faults.OpenSwitchAHigh"
    assert await write(plc, switch, 0.5) == "BadOutOfRange"
    assert [await write(plc, switch, 1.0), await read(plc, switch)] == ["Good", 1]
    assert await write(plc, switch, 0.0) == "Good"


async def test_a_plc_that_repeats_its_outputs_begins_one_episode_and_floods_no_log(plc):
    heard = Heard()
    subscription = await plc.create_subscription(50, heard)
    await subscription.subscribe_events(evtypes=node(plc, "TwinEventType"))
    for value, status in ((0.03, "Good"), (5.0, "BadOutOfRange"), (0.0, "Good")):
        assert {await write(plc, SHORT, value) for _ in range(5)} == {status}
    await write(plc, LOAD, 0.37)
    await until(lambda: heard.events and heard.events[-1].Label == "Load")
    types = [event.EventType.Identifier for event in heard.events]
    assert (types.count("FaultInjectedEventType"), types.count("CommandEventType")) == (1, 4)


async def test_a_later_request_outranks_an_earlier_and_each_refusal_of_a_cycle_is_told_once(plc):
    heard = Heard()
    subscription = await plc.create_subscription(50, heard)
    await subscription.subscribe_events(evtypes=node(plc, "CommandEventType"))

    async def cycle(*outputs):
        nodes = [node(plc, f"Twin.{path}") for path, _ in outputs]
        statuses = await plc.write_values(nodes, [value for _, value in outputs], False)
        return [status.name for status in statuses]

    outputs = (SHORT, 7.0), ("Site.Voltage", 3.0), ("Site.Frequency", 1.001), (LOAD, 0.2)
    *cycles, _ = await asyncio.gather(*(cycle(*outputs) for _ in range(3)), write(plc, LOAD, 0.9))
    assert cycles == [["BadOutOfRange", "BadOutOfRange", "Good", "Good"]] * 3
    assert await read(plc, LOAD) == approx(0.9)
    assert (await read(plc, "Control.LastError")).startswith("Site.Voltage: ")
    await until(lambda: heard.events and "0.9" in heard.events[-1].Message.Text)
    labels = [event.Label for event in heard.events]
    assert labels == ["WindingShortA", "Voltage", "Frequency", "Load", "Load"]


async def test_a_write_that_changes_nothing_leaves_the_cause_of_a_refused_call(plc):
    await write(plc, LOAD, 0.4)
    with pytest.raises(ua.uaerrors.BadInvalidArgument):
        await call(plc, "ClearFault", "gremlins")
    assert await write(plc, LOAD, 0.4) == "Good"
    assert "gremlins" in await read(plc, "Control.LastError")


async def test_a_refused_severity_leaves_the_fault_as_it_was(plc):
    await write(plc, SHORT, 0.02)
    assert await write(plc, SHORT, 5.0) == "BadOutOfRange"
    assert await read(plc, SHORT) == approx(0.02)
    await write(plc, SHORT, 0.0)


@pytest.mark.parametrize(
    ("path", "value", "status", "cause"),
    [
        (LOAD, 50.0, "BadOutOfRange", "load"),
        (LOAD, math.nan, "BadOutOfRange", ""),
        (LOAD, math.inf, "BadOutOfRange", ""),
        ("Machine.Settings.Running", 0.5, "BadOutOfRange", ""),
        ("Control.Faults.Overload", 1.1, "BadOutOfRange", ""),
        ("Control.Faults.BrokenBar", 1.5, "BadOutOfRange", "whole"),
        (LOAD, "0.5", "BadTypeMismatch", "Double"),
        (LOAD, 1, "BadTypeMismatch", "Double"),
        (LOAD, [0.5], "BadTypeMismatch", "Double"),
        (LOAD, None, "BadTypeMismatch", "Double"),
        (LOAD, ua.DataValue(0.5, ua.StatusCode(0x80000000)), "BadWriteNotSupported", "status"),
    ],
)
async def test_a_bad_value_is_refused_with_its_cause(plc, path, value, status, cause):
    before = await read(plc, path)
    assert await write(plc, path, value) == status
    assert (error := await read(plc, "Control.LastError")) and cause in error
    assert await read(plc, path) == before


async def test_only_the_operator_writes_and_only_the_value_of_a_setpoint(twin, plc):
    assert await write(plc, "Machine.Speed", 1.0) == "BadNotWritable"
    assert await write(plc, "Machine.Nothing", 1.0) == "BadNodeIdUnknown"
    assert await write(plc, LOAD, "name", ua.AttributeIds.DisplayName) == "BadNotWritable"
    assert await write(plc, LOAD, 1.0, 99) == "BadAttributeIdInvalid"
    assert await write(plc, LOAD, 1.0, part="0") == "BadIndexRangeNoData"
    writes = ua.AccessLevel.CurrentWrite
    assert writes in await node(plc, f"Twin.{LOAD}").get_user_access_level()
    async with client(twin.opcua_url) as viewer:
        assert await write(viewer, LOAD, 0.5) == "BadUserAccessDenied"
        assert writes in await node(viewer, f"Twin.{LOAD}").get_access_level()
        assert writes not in await node(viewer, f"Twin.{LOAD}").get_user_access_level()
