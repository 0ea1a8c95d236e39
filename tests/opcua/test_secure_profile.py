"""Only a client with a trusted certificate of its own gets in on the secure profile."""

import re
import shutil
from datetime import timedelta

import pytest
import pytest_asyncio
from asyncua import ua
from asyncua.ua import uaerrors as errors
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from typer.testing import CliRunner

from rotortwin.cli.app import app
from rotortwin.opcua import access, certificates
from rotortwin.opcua.profile import Profile
from tests.opcua.logins import audited, open_channel, reported
from tests.opcua.parts import (
    PASSWORD,
    call,
    client,
    client_certificate,
    encrypted,
    node,
    served,
    until,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture(autouse=True)
def _quick_refusals(monkeypatch):
    monkeypatch.setattr(access, "REFUSAL_DELAY", 0.0)


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    return tmp_path_factory.mktemp("pki")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def secure(pki):
    async with served(Profile(True, PASSWORD, pki)) as server:
        yield server


@pytest.fixture(scope="module")
def trusted(secure, pki, tmp_path_factory):
    files = client_certificate(tmp_path_factory.mktemp("client"), "trusted")
    shutil.copy(files[0], pki / "trusted")
    return files


def trust(pki, *words):
    assert CliRunner().invoke(app, ["trust", "--pki", str(pki), *map(str, words)]).exit_code == 0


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


async def test_a_trusted_certificate_with_anothers_uri_is_refused(secure, trusted, caplog):
    async with audited(secure, await encrypted(client(secure.url), trusted)) as events:
        impostor = await encrypted(client(secure.url, "operator"), trusted)
        impostor.application_uri = "urn:another\n\x1b[2J%s" + "!" * 10_000
        with pytest.raises(errors.BadCertificateUriInvalid):
            await impostor.connect()
        await until(lambda: events)
    (line,) = reported(caplog)
    assert r"calls itself 'urn:another\n\x1b[2J%s!!!" in line
    assert line.isprintable() and len(line) < 600
    assert events[0].EventType == ua.NodeId(ua.ObjectIds.AuditCertificateDataMismatchEventType)
    assert events[0].Certificate == trusted[0].read_bytes()


async def test_the_reported_fingerprint_lets_one_stranger_in_until_it_is_revoked(
    secure, trusted, pki, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(access, "TRUST_RECHECK_INTERVAL", 0.0)
    mine, anothers = (client_certificate(tmp_path, name) for name in ("mine", "anothers"))

    async def is_refused(files):
        with pytest.raises(errors.BadSecurityChecksFailed):
            await (await encrypted(client(secure.url), files)).connect()

    async with audited(secure, await encrypted(client(secure.url), trusted)) as events:
        await is_refused(mine)
        await is_refused(anothers)
        await until(lambda: len(events) == 2)
    assert events[0].EventType == ua.NodeId(ua.ObjectIds.AuditCertificateUntrustedEventType)
    (fingerprint,) = re.findall("[0-9a-f]{40}", reported(caplog)[0])
    trust(pki, fingerprint)
    await is_refused(anothers)
    async with await encrypted(client(secure.url), mine) as welcome:
        assert await node(welcome, "Twin.Simulation.Run").read_value() == 0
        trust(pki, "--revoke", fingerprint)
        with pytest.raises(errors.BadSecurityChecksFailed):
            await node(welcome, "Twin.Simulation.Run").read_value()
    await is_refused(mine)


async def test_a_trusted_certificate_that_has_expired_is_refused(
    secure, pki, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(certificates, "VALID_FOR", timedelta(hours=1))
    files = client_certificate(tmp_path, "expired")
    shutil.copy(files[0], pki / "trusted")
    with pytest.raises(errors.BadSecurityChecksFailed):
        await (await encrypted(client(secure.url), files)).connect()
    assert "is out of date" in reported(caplog)[0]
