"""Each of asyncua's unsafe defaults is closed, on the local profile and on the secure one."""

import logging
import shutil

import pytest
import pytest_asyncio
from asyncua import ua
from asyncua.ua import uaerrors as errors
from asyncua.ua.ua_binary import struct_from_binary
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from rotortwin.opcua import access
from rotortwin.opcua.profile import Profile
from tests.opcua.parts import (
    PASSWORD,
    Heard,
    call,
    client,
    client_certificate,
    encrypted,
    forwarded,
    node,
    served,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture(autouse=True)
def _quick_refusals(monkeypatch):
    monkeypatch.setattr(access, "REFUSAL_DELAY", 0.0)


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    return tmp_path_factory.mktemp("pki")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def local(pki):
    async with served(Profile(password=PASSWORD, pki=pki)) as server:
        yield server


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def secure(pki):
    async with served(Profile(True, PASSWORD, pki)) as server:
        yield server


@pytest.fixture(scope="module")
def trusted(secure, pki, tmp_path_factory):
    files = client_certificate(tmp_path_factory.mktemp("client"), "trusted")
    shutil.copy(files[0], pki / "trusted")
    return files


async def open_channel(made):
    await made.connect_socket()
    await made.send_hello()
    await made.open_secure_channel()


async def test_an_anonymous_client_reads_but_calls_nothing(local):
    async with client(local.url) as anonymous:
        assert await node(anonymous, "Twin.Machine.Nameplate.MotorPowerRated").read_value() == 1100
        with pytest.raises(errors.BadUserAccessDenied):
            await call(anonymous, "ClearFault", "by nobody")
        method = node(anonymous, "Twin.Control.ClearFault")
        assert not (await method.read_attribute(ua.AttributeIds.UserExecutable)).Value.Value
    assert ("clear_fault", "by nobody") not in local.operator.calls


async def test_the_operator_calls_methods(local):
    async with client(local.url, "operator") as operator:
        await call(operator, "InjectFault", "broken_bar", 2, 0.5, 4.0)
        await call(operator, "SetLoad", 0.5)
        method = node(operator, "Twin.Control.ClearFault")
        assert (await method.read_attribute(ua.AttributeIds.UserExecutable)).Value.Value
    assert local.operator.calls[-2:] == [
        ("inject_fault", "broken_bar", 2.0, 0.5, 4.0),
        ("set", "load", 0.5),
    ]


@pytest.mark.parametrize(
    ("user", "password"),
    [("operator", "wrong"), ("admin", "any"), ("Admin", PASSWORD), ("operator", PASSWORD + " ")],
)
async def test_no_other_name_or_password_gets_in(local, user, password):
    with pytest.raises(errors.BadUserAccessDenied):
        await client(local.url, user, password).connect()


async def test_with_no_password_set_there_is_no_operator_and_no_file(tmp_path):
    async with served(Profile(pki=tmp_path)) as server:
        (endpoint,) = await client(server.url).connect_and_get_server_endpoints()
        assert [t.TokenType for t in endpoint.UserIdentityTokens] == [ua.UserTokenType.Anonymous]
        for password in ("", "operator"):
            with pytest.raises(errors.BadIdentityTokenRejected):
                await client(server.url, "operator", password).connect()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("user", [None, "operator"])
async def test_nobody_writes_or_changes_the_nodes(local, user):
    async with client(local.url, user) as anybody:
        label = node(anybody, "Twin.Truth.Label")
        flag = anybody.get_node(ua.ObjectIds.Server_ServerDiagnostics_EnabledFlag)
        for target, value in ((label, "healthy"), (flag, True)):
            with pytest.raises(errors.BadNotWritable):
                await target.write_value(value)
        with pytest.raises(errors.BadServiceUnsupported):
            await label.delete()
        with pytest.raises(errors.BadServiceUnsupported):
            await anybody.nodes.objects.add_folder(2, "Mine")
        assert (await label.read_browse_name()).Name == "Label"


async def test_the_password_crosses_an_open_channel_encrypted_and_is_not_logged(local, caplog):
    caplog.set_level(logging.DEBUG)
    async with forwarded(local.port) as port, client(port.url, "operator") as operator:
        await call(operator, "StopScenario")
    assert b"operator" in port.sent
    assert PASSWORD.encode() not in port.sent
    assert PASSWORD not in caplog.text + repr(Profile(password=PASSWORD))


async def test_a_password_in_clear_text_is_refused(local):
    careless = client(local.url, "operator")
    careless.server_policy = lambda _: ua.UserTokenPolicy(PolicyId="username")
    with pytest.raises(errors.BadIdentityTokenRejected):
        await careless.connect()


async def test_a_password_encrypted_for_one_session_opens_no_other(local):
    async with client(local.url, "operator") as first:
        token = first._encrypt_password(PASSWORD, first.server_policy(1).SecurityPolicyUri)
    second = client(local.url, "operator")
    second._encrypt_password = lambda *_: token
    with pytest.raises(errors.BadIdentityTokenInvalid):
        await second.connect()


async def test_a_session_can_be_resumed_only_by_logging_in_again(local):
    async with client(local.url, "operator") as operator:
        token = operator.uaclient.protocol.authentication_token
        assert len(token.Identifier) == 32
        resuming = client(local.url)
        await open_channel(resuming)
        resuming.uaclient.protocol.authentication_token = token
        with pytest.raises(errors.BadIdentityTokenRejected):
            await resuming.activate_session("operator", "wrong")
        request = ua.CallRequest()
        request.Parameters.MethodsToCall = [
            ua.CallMethodRequest(
                ua.NodeId("Twin.Control", 2), ua.NodeId("Twin.Control.StopScenario", 2)
            )
        ]
        with pytest.raises(errors.BadSessionNotActivated):
            await resuming.uaclient.protocol.send_request(request)
        resuming.disconnect_socket()


async def test_a_client_that_lost_its_connection_finds_its_subscription_again(local):
    lost = client(local.url)
    await lost.connect()
    subscription = await lost.create_subscription(100, Heard())
    token = lost.uaclient.protocol.authentication_token
    lost.uaclient.protocol.transport.abort()
    await lost.disconnect()
    back = client(local.url)
    await open_channel(back)
    back.uaclient.protocol.authentication_token = token
    await back.activate_session()
    request = ua.DeleteSubscriptionsRequest()
    request.Parameters.SubscriptionIds = [subscription.subscription_id]
    answer = await back.uaclient.protocol.send_request(request)
    assert struct_from_binary(ua.DeleteSubscriptionsResponse, answer).Results[0].is_good()
    back.disconnect_socket()


async def test_an_earlier_session_of_a_connection_does_not_become_the_later_one(local):
    twice = client(local.url)
    await open_channel(twice)
    await twice.create_session()
    await twice.activate_session()
    anonymous = twice.uaclient.protocol.authentication_token
    await twice.create_session()
    await twice.activate_session("operator", PASSWORD)
    await call(twice, "StopScenario")
    twice.uaclient.protocol.authentication_token = anonymous
    with pytest.raises(errors.BadSessionIdInvalid):
        await call(twice, "StopScenario")
    await twice.disconnect()


async def test_a_client_cannot_touch_the_subscription_of_another(local):
    async with client(local.url) as owner, client(local.url) as other:
        subscription = await owner.create_subscription(100, Heard())
        (deleted,) = await other.uaclient.delete_subscriptions([subscription.subscription_id])
        assert deleted.name == "BadSubscriptionIdInvalid"
        await subscription.subscribe_data_change(node(owner, "Twin.Simulation.State"))


async def test_the_server_is_no_directory_for_other_servers(local):
    stranger = client(local.url)
    await open_channel(stranger)
    with pytest.raises(errors.BadServiceUnsupported):
        await stranger.uaclient.register_server(ua.RegisteredServer(ServerUri="urn:other"))
    stranger.disconnect_socket()


async def test_the_secure_profile_offers_only_sign_and_encrypt(secure):
    endpoints = await client(secure.url).connect_and_get_server_endpoints()
    assert {e.SecurityMode for e in endpoints} == {ua.MessageSecurityMode.SignAndEncrypt}
    assert len(endpoints) == 3


async def test_a_client_that_ignores_the_endpoints_gets_no_open_session(secure):
    careless = client(secure.url)
    await open_channel(careless)
    with pytest.raises(errors.BadSecurityModeRejected):
        await careless.create_session()
    careless.disconnect_socket()


async def test_the_user_manager_also_refuses_an_untrusted_channel(secure):
    manager = secure.iserver.user_manager
    assert await manager.get_user(None, "operator", PASSWORD, None) is None


async def test_a_trusted_client_reads_and_needs_the_password_to_steer(secure, trusted):
    async with await encrypted(client(secure.url), trusted) as viewer:
        assert await node(viewer, "Twin.Simulation.State").read_value() == "starting"
        with pytest.raises(errors.BadUserAccessDenied):
            await call(viewer, "StopScenario")
    async with await encrypted(client(secure.url, "operator"), trusted) as operator:
        await call(operator, "StopScenario")
    assert secure.operator.calls == [("stop_scenario",)]


async def test_a_stranger_is_refused_until_its_certificate_is_trusted(secure, pki, tmp_path):
    files = client_certificate(tmp_path, "stranger")
    with pytest.raises(errors.BadSecurityChecksFailed):
        await (await encrypted(client(secure.url, "operator"), files)).connect()
    (rejected,) = (pki / "rejected").iterdir()
    assert rejected.read_bytes() == files[0].read_bytes()

    pem = x509.load_der_x509_certificate(rejected.read_bytes()).public_bytes(Encoding.PEM)
    (pki / "trusted" / "stranger.crt").write_bytes(pem.replace(b"\n", b"\r\n"))
    (pki / "trusted" / "notes.txt").write_text("no certificate")
    async with await encrypted(client(secure.url), files) as welcome:
        assert await node(welcome, "Twin.Simulation.Run").read_value() == 0
