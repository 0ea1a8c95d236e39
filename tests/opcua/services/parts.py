"""A server with nodes that a test sets at will, and a client that sends requests one by one."""

import asyncio
import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from asyncua import ua
from asyncua.ua.ua_binary import struct_from_binary

from rotortwin.opcua.branch import Part
from rotortwin.opcua.model import SERVER, Event, base_fields
from rotortwin.opcua.nodes import Argument, Folder, Method, Type, Variable, analog, node_id
from rotortwin.opcua.plant import Plant, ServedMachine
from rotortwin.opcua.profile import Profile
from rotortwin.opcua.server import serving
from rotortwin.opcua.view import always
from tests.opcua.parts import PASSWORD, client, machine_info

Ids, Attribute, Mode, Stamps = (
    ua.ObjectIds,
    ua.AttributeIds,
    ua.MonitoringMode,
    ua.TimestampsToReturn,
)
PASSWORDS = {"operator": PASSWORD, "detector": "the detector's own"}
NUMBER, PLAIN, TEXT, ARRAY, SECRET, SETPOINT = (
    node_id(f"Lab.Probe.{name}")
    for name in ["Number", "Plain", "Text", "Array", "Secret", "Setpoint"]
)
FIRST = {NUMBER: 0.0, PLAIN: 0.0, TEXT: "first", ARRAY: [0.0, 1.0, 2.0], SECRET: 0.0}
OVERFLOW = 0x480


class Probe(Part):
    def __init__(self):
        self.written = asyncio.Queue()
        self.run_goes_on = asyncio.Event()

    def nodes(self, _machine):
        told = {"pace": "told", "public": True}
        yield Folder("Probe", "Nodes for tests.")
        yield from analog("Probe.Number", "A number.", "A", always(0.0), (-50, 150), **told)
        yield Variable("Probe.Plain", "It has no range.", Type.Double, always(0.0), **told)
        yield Variable("Probe.Text", "A text.", Type.String, always(""), history=True, **told)
        yield Variable("Probe.Array", "Numbers.", Type.Double, always([]), array=True, **told)
        yield Variable("Probe.Secret", "Hidden.", Type.Double, always(0.0), "told", history=True)
        yield Variable("Probe.Setpoint", "Slow.", Type.Double, always(0.0), write=self._write)
        outputs, roles = (Argument("Role", Type.String, "The caller's."),), ("detector", "operator")
        yield from Method("Probe.Who", "Tell.", (), self._who, outputs, roles, public=True).nodes()

    async def _write(self, value):
        self.written.put_nowait(value)
        await self.run_goes_on.wait()
        return True

    async def _who(self, caller):
        return [caller.role]


@dataclass
class Lab:
    url: str
    port: int
    plant: Plant
    probe: Probe
    sessions: object = None

    def set(self, node, *values):
        value = self.probe.branch.values[node.Identifier.removeprefix("Lab.")]
        for each in values:
            value.set(each, datetime.now(UTC))

    def emit(self, *messages, **more):
        for message in messages:
            self.plant.emit(event(message, **more))

    @property
    def transports(self):
        return self.plant._server.iserver.asyncio_transports

    def held(self, id):
        """Return the server's own object for a subscription."""
        return self.sessions.owner_of(id).publishing.subscriptions[id]


def event(message, severity=100, type=Ids.BaseEventType, operator_only=False, **fields):
    made = base_fields(ua.NodeId(type), SERVER, "Lab", message, severity) | fields
    return Event(made, operator_only=operator_only)


@asynccontextmanager
async def laboratory(pki, secure=False):
    listener, probe = socket.create_server(("127.0.0.1", 0)), Probe()
    port = listener.getsockname()[1]
    url = f"opc.tcp://127.0.0.1:{port}"
    profile = Profile(secure, PASSWORD, pki, detector_password=PASSWORDS["detector"])
    machines = [ServedMachine("Lab", machine_info(), detector=probe)]
    async with serving(listener, url, profile, machines) as plant:
        lab = Lab(url, port, plant, probe)
        bare = client(url)
        await bare.connect_socket()
        await bare.send_hello()
        lab.sessions = lab.transports[0].get_protocol()._services.sessions
        bare.disconnect_socket()
        yield lab


def target(node, attribute=Attribute.Value, **more):
    return ua.ReadValueId(
        node if isinstance(node, ua.NodeId) else ua.NodeId(node), attribute, **more
    )


def wish(handle=1, interval=0.0, filter=None, size=100, discard_oldest=True):
    return ua.MonitoringParameters(handle, interval, filter, size, discard_oldest)


def field(path, type=Ids.BaseEventType, attribute=Attribute.Value, part=None):
    names = [ua.QualifiedName(name) for name in path.split("/") if path]
    return ua.SimpleAttributeOperand(ua.NodeId(type), names, attribute, part)


def element(operator, *operands):
    """What is not an operand already becomes a literal."""
    made = [
        each if type(each).__name__.endswith("Operand") else ua.LiteralOperand(ua.Variant(each))
        for each in operands
    ]
    return ua.ContentFilterElement(ua.FilterOperator[operator], made)


def event_filter(*where, select=("Message", "EventType")):
    clauses = [field(each) if isinstance(each, str) else each for each in select]
    return ua.EventFilter(clauses, ua.ContentFilter(list(where)))


def notifications(message):
    for data in message.NotificationData:
        yield from getattr(data, "MonitoredItems", None) or getattr(data, "Events", ())


def values(changes):
    return [each.Value.Value.Value for each in changes]


def messages(events):
    return [each.EventFields[0].Value.Text for each in events]


def names(results):
    return [getattr(each, "StatusCode", each).name for each in results]


class Raw:
    """asyncua's client, for its channel and its codec. Nothing is sent but what a test asks."""

    def __init__(self, url, user=None):
        self.client = client(url, user, PASSWORDS.get(user))
        self.user = user
        self.subscription = None
        self.unacknowledged = []

    @property
    def protocol(self):
        return self.client.uaclient.protocol

    async def open(self):
        await self.client.connect_socket()
        await self.client.send_hello()
        await self.client.open_secure_channel()
        return self

    async def log_in(self):
        await self.client.create_session()
        await self.become(self.user)
        return self

    async def become(self, user):
        await self.client.activate_session(user, PASSWORDS.get(user))

    async def resume(self, lost):
        """Take up the session of another connection."""
        self.protocol.authentication_token = lost.protocol.authentication_token
        for name in ("_server_nonce", "_policy_ids"):
            setattr(self.client, name, getattr(lost.client, name))
        self.client.security_policy.peer_certificate = lost.client.security_policy.peer_certificate
        self.subscription = lost.subscription
        await self.become(self.user)
        return self

    def send(self, service, *parameters, timeout=60, **named):
        """Return at once what can be awaited for the results."""
        request = getattr(ua, f"{service}Request")()
        request.Parameters = getattr(ua, f"{service}Parameters")(*parameters, **named)
        return asyncio.ensure_future(self._answer(service, self._send(request, timeout)))

    def _send(self, request, timeout):
        return self.protocol._send_request(request, timeout)

    async def _answer(self, service, coming):
        self.protocol.check_answer(data := await asyncio.wait_for(coming, 30), service)
        response = struct_from_binary(getattr(ua, f"{service}Response"), data)
        body = getattr(response, "Parameters", response)
        return body if service == "Publish" else getattr(body, "Results", body)

    async def close_session(self, delete_subscriptions):
        await self._send(ua.CloseSessionRequest(DeleteSubscriptions=delete_subscriptions), 60)

    async def read(self, *targets, stamps=Stamps.Both, age=0.0):
        asked = [each if isinstance(each, ua.ReadValueId) else target(each) for each in targets]
        return await self.send("Read", age, stamps, asked)

    async def value(self, node, attribute=Attribute.Value):
        return (await self.read(target(node, attribute)))[0].Value.Value

    async def call(self, holder, method, *ids):
        arguments = [ua.Variant(each, ua.VariantType.UInt32) for each in ids]
        request = ua.CallMethodRequest(ua.NodeId(holder), ua.NodeId(method), arguments)
        return (await self.send("Call", [request]))[0]

    async def subscribe(self, interval=50.0, keep_alive=1, most=0, priority=0, lifetime=10_000):
        made = await self.send(
            "CreateSubscription", interval, lifetime, keep_alive, most, True, priority
        )
        self.subscription = made.SubscriptionId
        return made

    async def monitor(self, what, mode=Mode.Reporting, stamps=Stamps.Both, **wishes):
        if not self.subscription:
            await self.subscribe()
        asked = what if isinstance(what, ua.ReadValueId) else target(what)
        item = ua.MonitoredItemCreateRequest(asked, mode, wish(**wishes))
        return (await self.send("CreateMonitoredItems", self.subscription, stamps, [item]))[0]

    async def listen(self, filter=None, **wishes):
        events = target(Ids.Server, Attribute.EventNotifier)
        return await self.monitor(events, filter=filter or event_filter(), **wishes)

    async def modify(self, item, **wishes):
        change = ua.MonitoredItemModifyRequest(item.MonitoredItemId, wish(**wishes))
        return (await self.send("ModifyMonitoredItems", self.subscription, Stamps.Both, [change]))[
            0
        ]

    async def publish(self, acknowledge=True):
        received, self.unacknowledged = self.unacknowledged, []
        result = await self.send("Publish", received)
        if acknowledge and result.NotificationMessage.NotificationData:
            number = result.NotificationMessage.SequenceNumber
            self.unacknowledged = [ua.SubscriptionAcknowledgement(result.SubscriptionId, number)]
        return result

    async def drain(self):
        """Return all notifications up to the next keep-alive."""
        heard = []
        while (message := (await self.publish()).NotificationMessage).NotificationData:
            heard += notifications(message)
        return heard


class Link:
    """Forwards a port of loopback, and can be cut with its sockets closed or left silent."""

    def __init__(self, port):
        self._port, self._writers, self._generation, self._up = port, [], 0, True

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        self.url = f"opc.tcp://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def cut(self, silently=False):
        self._generation, self._up = self._generation + 1, False
        for writer in () if silently else (each for pair in self._writers for each in pair):
            writer.transport.abort()

    def mend(self):
        """The client learns that its old connection is dead. The server does not."""
        self._up = True
        for near, _ in self._writers:
            near.transport.abort()

    async def _connect(self, reader, writer):
        if not self._up:
            return writer.transport.abort()
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers.append((writer, far_writer))
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        generation = self._generation
        try:
            while data := await reader.read(65536):
                if generation == self._generation:
                    writer.write(data)
        except ConnectionError:
            pass
        if generation == self._generation:
            writer.close()
