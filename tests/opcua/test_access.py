"""Who gets in on the local profile, as whom, and what is told of those who do not."""

import asyncio
import logging
import re
from pathlib import Path

import pytest
import pytest_asyncio
from asyncua import ua
from asyncua.ua import uaerrors as errors
from asyncua.ua.ua_binary import struct_from_binary
from cryptography import x509

from rotortwin.opcua import access, passwords
from rotortwin.opcua.profile import Profile
from tests.opcua.logins import audited, open_channel, reported
from tests.opcua.parts import (
    PASSWORD,
    Heard,
    call,
    client,
    forwarded,
    node,
    served,
    until,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")
DETECTORS = "another battery"


@pytest.fixture(autouse=True)
def _quick_refusals(monkeypatch):
    monkeypatch.setattr(access, "REFUSAL_DELAY", 0.0)


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    return tmp_path_factory.mktemp("pki")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def local(pki):
    async with served(Profile(password=PASSWORD, pki=pki, detector_password=DETECTORS)) as server:
        yield server


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def detectors_only(pki):
    async with served(Profile(pki=pki, detector_password=DETECTORS)) as server:
        yield server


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
    [
        ("operator", "wrong"),
        ("admin", "any"),
        ("Admin", PASSWORD),
        ("operator", PASSWORD + " "),
        ("operator", DETECTORS),
        ("detector", PASSWORD),
    ],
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
        with pytest.raises(errors.BadSecureChannelIdInvalid):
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
    with pytest.raises(errors.BadUserAccessDenied):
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


async def test_the_detector_logs_in_and_is_not_the_operator(local):
    async with client(local.url, "detector", DETECTORS) as detector:
        with pytest.raises(errors.BadUserAccessDenied):
            await call(detector, "ClearFault", "by the detector")
    assert ("clear_fault", "by the detector") not in local.operator.calls


async def test_with_only_the_detectors_password_there_is_no_operator(detectors_only):
    async with client(detectors_only.url, "detector", DETECTORS) as detector:
        assert await detector.nodes.server_state.read_value() == ua.ServerState.Running
    with pytest.raises(errors.BadUserAccessDenied):
        await client(detectors_only.url, "operator", DETECTORS).connect()


async def test_two_servers_that_share_a_folder_each_have_their_own_uri(local, detectors_only):
    uris = set()
    for server in (local, detectors_only):
        endpoint, *_ = await client(server.url).connect_and_get_server_endpoints()
        uri = endpoint.Server.ApplicationUri
        extensions = x509.load_der_x509_certificate(endpoint.ServerCertificate).extensions
        names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        assert names.get_values_for_type(x509.UniformResourceIdentifier) == [uri]
        async with client(server.url) as made:
            assert (await made.get_namespace_array())[1] == uri
            assert await made.get_node(ua.ObjectIds.Server_ServerArray).read_value() == [uri]
        uris.add(uri)
    assert len(uris) == 2


@pytest.mark.parametrize("different", [1, 12])
async def test_twelve_clients_with_a_stale_password_do_not_hold_up_the_operator(
    local, monkeypatch, caplog, different
):
    # Whoever had to wait for a turn, or for another's refusal, would wait for an hour.
    monkeypatch.setattr(access, "REFUSAL_DELAY", 3600)
    monkeypatch.setattr(passwords, "GUESS_INTERVAL", 3600)
    manager = local.iserver.user_manager
    monkeypatch.setitem(manager._passwords, "operator", passwords.Password(PASSWORD))
    async with audited(local, client(local.url)) as events:
        stale = [client(local.url, "operator", f"stale {n % different}") for n in range(12)]
        waiting = [asyncio.create_task(each.connect()) for each in stale]
        await until(lambda: events and manager.refusals._untold == 11)
        async with client(local.url, "operator") as operator:
            await call(operator, "StopScenario")
        assert not any(each.done() for each in waiting)
        for each in stale:
            each.disconnect_socket()
        await asyncio.gather(*waiting, return_exceptions=True)

    line = "Refused an OPC UA client at 127.0.0.1: wrong password for 'operator'."
    (event,) = events
    assert reported(caplog) == [event.Message.Text] == [line]
    assert event.EventType == ua.NodeId(ua.ObjectIds.AuditActivateSessionEventType)
    assert (event.Status, event.ClientUserId) == (False, "operator")


async def test_a_password_that_was_typed_as_the_user_name_is_not_reported(local, caplog):
    async with audited(local, client(local.url)) as events:
        with pytest.raises(errors.BadUserAccessDenied):
            await client(local.url, PASSWORD, "operator").connect()
        await until(lambda: events)
    (line,) = reported(caplog)
    assert "its user name is neither" in line
    assert PASSWORD not in line + str(vars(events[0]))


async def test_the_local_endpoint_asks_for_the_policy_that_the_manual_names(local):
    (endpoint,) = await client(local.url).connect_and_get_server_endpoints()
    policies = {t.TokenType: t.SecurityPolicyUri for t in endpoint.UserIdentityTokens}
    none = "http://opcfoundation.org/UA/SecurityPolicy#None"
    assert endpoint.SecurityPolicyUri == policies[ua.UserTokenType.Anonymous] == none
    manual = (Path(__file__).parents[2] / "docs/reference/opcua/security.md").read_text("utf-8")
    (named,) = re.findall(r"user-name token has the security policy\s+`(\w+)`", manual)
    assert policies[ua.UserTokenType.UserName] == none.replace("None", named)
