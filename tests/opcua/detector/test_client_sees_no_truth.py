"""A client looks for the truth by every service and route, in runs that differ in all of it."""

import asyncio
import base64
import re
from collections import defaultdict
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
from asyncua import ua

import rotortwin.service.page
from tests.opcua.detector.clients import DETECTOR_PASSWORD, Board, bench, ending, scenario
from tests.opcua.parts import PASSWORD, client

Ids, Attribute = ua.ObjectIds, ua.AttributeIds
PASSWORDS = {None: "", "detector": DETECTOR_PASSWORD, "operator": PASSWORD}
STATIC = Path(rotortwin.service.page.__file__).parent / "static"
ROUTES = ["", "metrics", "state.json", "state.json?machine=Twin", "plant.json", "login", "healthz"]
ROUTES += [file.name for file in STATIC.iterdir()]
CLOCKS = {
    ua.NodeId(Ids.Server_ServerStatus),
    ua.NodeId(Ids.Server_ServerStatus_CurrentTime),
    ua.NodeId(Ids.Server_ServerStatus_StartTime),
    ua.NodeId(Ids.Server_ServerStatus_BuildInfo),
    ua.NodeId(Ids.Server_ServerStatus_BuildInfo_BuildDate),
}
STARTS = (Ids.ObjectsFolder, Ids.BaseObjectType, Ids.BaseEventType, Ids.BaseDataVariableType)
SAMPLES = {ua.NodeId("Twin.Detector.Block", 2)}
FIELDS = ua.EventFilter(
    [
        ua.SimpleAttributeOperand(ua.NodeId(Ids.BaseEventType), [ua.QualifiedName(name)], 13)
        for name in ("EventType", "SourceName", "Message", "Severity")
    ]
)


async def in_batches(service, items, size=200):
    return [each for n in range(0, len(items), size) for each in await service(items[n : n + size])]


def told(data):
    return data.StatusCode.name, repr(data.Value.Value if data.Value else None)


class Spy:
    def __init__(self, session):
        self.session, self.services = session, session.uaclient
        self.heard = defaultdict(list)

    async def browse(self):
        """Find all nodes but the standard's own types, which are fixed."""

        async def service(ids):
            asked = [
                ua.BrowseDescription(id, ua.BrowseDirection.Both, ua.NodeId(), True, 0, 63)
                for id in ids
            ]
            return await self.services.browse(ua.BrowseParameters(NodesToBrowse=asked))

        self.nodes, self.references, level = {}, {}, list(map(ua.NodeId, STARTS))
        while level:
            for id, result in zip(level, await in_batches(service, level), strict=True):
                assert not result.ContinuationPoint
                self.references[id] = result.References
                for each in result.References:
                    target = ua.NodeId(each.NodeId.Identifier, each.NodeId.NamespaceIndex)
                    name = ua.ObjectIdNames.get(target.Identifier, "")
                    if target.NamespaceIndex or name.partition("_")[0] == "Server":
                        self.nodes[target] = each.NodeClass
            level = [id for id in self.nodes if id not in self.references]

    def of_class(self, kind):
        return [id for id, its in self.nodes.items() if its == kind]

    async def monitor(self):
        """Every variable, and the events of every object."""
        watched = [(id, Attribute.Value, None) for id in self.of_class(ua.NodeClass.Variable)]
        watched += [
            (id, Attribute.EventNotifier, FIELDS) for id in self.of_class(ua.NodeClass.Object)
        ]

        async def hear(published):
            for data in published.NotificationMessage.NotificationData or ():
                for item in getattr(data, "MonitoredItems", ()):
                    self.heard[watched[item.ClientHandle][0]].append(told(item.Value))
                for event in getattr(data, "Events", ()):
                    self.heard[watched[event.ClientHandle][0]].append(repr(event.EventFields))

        asked = ua.CreateSubscriptionParameters(100, 10_000, 10, 0, True)
        self.subscription = (await self.services.create_subscription(asked, hear)).SubscriptionId

        async def service(numbered):
            items = [
                ua.MonitoredItemCreateRequest(
                    ua.ReadValueId(id, attribute),
                    ua.MonitoringMode.Reporting,
                    ua.MonitoringParameters(handle, 0, filter or ua.ExtensionObject(), 100, True),
                )
                for handle, (id, attribute, filter) in numbered
            ]
            return await self.services.create_monitored_items(
                ua.CreateMonitoredItemsParameters(
                    self.subscription, ua.TimestampsToReturn.Both, items
                )
            )

        made = await in_batches(service, list(enumerate(watched)))
        for (id, *_), result in zip(watched, made, strict=True):
            self.heard[id].insert(0, result.StatusCode.name)

    async def attributes(self):
        async def service(items):
            return await self.services.read(ua.ReadParameters(NodesToRead=items))

        items = [ua.ReadValueId(id, attribute) for id in self.nodes for attribute in Attribute]
        read = zip(items, await in_batches(service, items), strict=True)
        return {(item.NodeId, item.AttributeId.name): told(data) for item, data in read}

    async def histories(self):
        now = datetime.now(UTC)
        start, end, found = now - timedelta(days=1), now + timedelta(days=1), {}
        for kind, details in (
            (ua.NodeClass.Variable, ua.ReadRawModifiedDetails(False, start, end, 0, False)),
            (ua.NodeClass.Object, ua.ReadEventDetails(0, start, end, FIELDS)),
        ):

            async def service(ids, details=details):
                items = [ua.HistoryReadValueId(id) for id in ids]
                return await self.services.history_read(
                    ua.HistoryReadParameters(details, ua.TimestampsToReturn.Both, False, items)
                )

            ids = self.of_class(kind)
            for id, result in zip(ids, await in_batches(service, ids, 10), strict=True):
                values = map(told, getattr(result.HistoryData, "DataValues", None) or ())
                events = getattr(result.HistoryData, "Events", None) or ()
                found[id, "history"] = result.StatusCode.name, list(values), repr(events)
        return found

    async def call(self, object, method, *arguments):
        (result,) = await self.services.call(
            [ua.CallMethodRequest(object, method, list(arguments))]
        )
        return result.StatusCode.name, repr(result.OutputArguments)

    async def calls(self):
        """Each method on each object that has it, with a null of each type that it takes."""
        found = {}
        for method in self.of_class(ua.NodeClass.Method):
            arguments = []
            for each in self.references[method]:
                if each.BrowseName.Name == "InputArguments":
                    for argument in await self.session.get_node(each.NodeId).read_value() or ():
                        arguments.append(_nothing(argument))
            for owner in self.references[method]:
                if not owner.IsForward:
                    found[method, owner.NodeId] = await self.call(owner.NodeId, method, *arguments)
        return found

    async def refresh(self):
        condition, refresh = (
            ua.NodeId(Ids.ConditionType),
            ua.NodeId(Ids.ConditionType_ConditionRefresh),
        )
        return await self.call(
            condition, refresh, ua.Variant(self.subscription, ua.VariantType.UInt32)
        )


def _nothing(argument):
    number = argument.DataType.Identifier
    type = ua.VariantType(number if number < 22 else ua.VariantType.String.value)
    return ua.Variant([] if argument.ValueRank > 0 else ua.get_default_value(type), type)


async def pages(url, user):
    login = base64.b64encode(f"{user}:{PASSWORDS[user]}".encode()).decode()
    headers, found = {"Authorization": f"Basic {login}"} if user else {}, {}
    async with aiohttp.ClientSession(headers=headers) as browser:
        # A wrong password is answered slowly, and then not at all.
        for route in ROUTES[1:3] if user == "detector" else ROUTES:
            async with browser.get(f"{url}/{route}", allow_redirects=False) as answer:
                found["http", route] = answer.status, await answer.text()
    return found


async def look(folder, name, seed, runs_before, users, port=0, **written):
    """Return all that each user has found by 2 s into a run, where the bench waits."""
    file = scenario(folder, **written).rename(folder / f"{name}.yaml")
    options = ("--clock", "lockstep", "--ack-timeout", 0, "--serve", "--http-port", 0)
    options += ("--seed", seed - runs_before, "--repeat", 1 + runs_before, "--out", folder / name)
    async with bench(folder, "run", file, *options, port=port) as ours, AsyncExitStack() as stack:
        spies, found = {}, {}
        for user in users:
            session = await stack.enter_async_context(client(ours.url, user, PASSWORDS[user]))
            spies[user] = spy = Spy(session)
            await spy.browse()
            await spy.monitor()
        board = Board(spies["detector"].session)
        await board.declare()
        for _ in range(runs_before):
            await board.play()
        await board.play(until=2000)
        await asyncio.sleep(1)
        for user, spy in spies.items():
            await spy.browse()
            seen = {(id, "references"): sorted(map(repr, spy.references[id])) for id in spy.nodes}
            seen |= await spy.attributes() | await spy.histories()
            seen |= await pages(re.search(r"http://[\d.:]+", ours.said)[0], user)
            seen["refresh", ""] = await spy.refresh()
            await asyncio.sleep(1)
            seen |= {(id, "heard"): list(heard) for id, heard in spy.heard.items()}
            found[user] = seen
        for user in ("detector", None):
            calls = (await spies[user].calls()).items()
            # The run's name is drawn by the system, and not from the seed.
            found[user] |= {key: repr(said).replace(str(board.run), "") for key, said in calls}
        await stack.aclose()
        ours.process.terminate()
        await ending(ours.process)
    return found | {"port": ours.port}


async def test_only_the_operator_can_tell_two_runs_apart(tmp_path):
    seed, users = 918_273_645, (None, "detector")
    short = "{at: 1.23 s, inject: winding_short/c, severity: 7.77 %}"
    one = await look(tmp_path, "riddle", seed, 0, (*users, "operator"), timeline=short, duration=4)
    # On the same port, which is in the server's identity.
    # Here the board's verdicts and the run's number differ too, and a run has ended before.
    cut = "{at: 0.5 s, inject: open_phase/a, for: 1 s}"
    other = await look(
        tmp_path, "enigma", 1234, 1, users, one["port"], timeline=cut, within="0.7 s"
    )

    secrets = (str(seed), "riddle", "0.0777")
    for way in ("Value", "history", "heard", "state.json"):
        seen = repr([found for (_, how), found in one["operator"].items() if how == way])
        assert "riddle" in seen and "winding_short/c" in seen, way
    assert all(secret in repr(one["operator"]) for secret in secrets)

    # The client itself has lived through one more run, and so has heard more of its own state.
    own = (ua.NodeId("Twin.Detector.State", 2), "heard")
    for user in users:
        ours, theirs = one[user], other[user]
        assert len(ours) > 10_000 and ours.keys() == theirs.keys()
        differing = [key for key in ours if ours[key] != theirs[key] and key != own]
        assert not {
            key: (ours[key], theirs[key]) for key in differing if key[0] not in CLOCKS | SAMPLES
        }
        apart_from_samples = {key: found for key, found in ours.items() if key[0] not in SAMPLES}
        assert not [secret for secret in secrets if secret in repr(apart_from_samples)]
