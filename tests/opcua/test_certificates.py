import os
import socket
import stat
import tempfile

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from rotortwin.errors import InputError
from rotortwin.opcua.certificates import Identity, application_uri, self_signed, uris_of
from rotortwin.opcua.profile import Profile
from rotortwin.service.launch import services
from rotortwin.service.messages import ServiceOptions


def test_the_certificate_holds_every_configured_name(tmp_path):
    certificate = Identity(tmp_path, ["Twin.Example", "bench-2", "192.0.2.7"]).certificate
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    held = {str(name.value) for name in names}
    assert held >= {"twin.example", "bench-2", "192.0.2.7", "localhost", "127.0.0.1"}
    assert [str(ip) for ip in names.get_values_for_type(x509.IPAddress)].count("192.0.2.7") == 1


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")
def test_only_its_owner_can_read_the_key(tmp_path):
    before = os.umask(0)
    try:
        Identity(tmp_path / "pki")
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "pki/own/private_key.pem").stat().st_mode) == 0o600
    assert stat.S_IMODE((tmp_path / "pki/trusted").stat().st_mode) == 0o700


def test_the_certificate_is_kept_and_never_replaced_unasked(tmp_path):
    first = Identity(tmp_path, ["bench-1"]).certificate
    with pytest.raises(InputError, match="does not name bench-2"):
        Identity(tmp_path, ["bench-2"])
    assert Identity(tmp_path).certificate == first


@pytest.mark.parametrize("name", ["certificate.der", "private_key.pem"])
def test_a_damaged_or_missing_file_is_a_clear_error(tmp_path, name):
    Identity(tmp_path)
    (tmp_path / "own" / name).write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        Identity(tmp_path)
    (tmp_path / "own" / name).unlink()
    with pytest.raises(InputError, match=f"{name}: No such file"):
        Identity(tmp_path)


def test_servers_that_can_run_side_by_side_have_different_uris():
    places = [("127.0.0.1", 4840), ("127.0.0.1", 4841), ("192.0.2.7", 4840), ("::1", 4840)]
    assert len({application_uri(*place) for place in places}) == len(places)
    assert application_uri("0.0.0.0", 4840) == f"urn:{socket.gethostname()}:rotortwin"


def test_the_certificate_of_an_older_version_stays_with_the_usual_port(tmp_path):
    # Version 0.1.0 kept it in `own`, with this URI, whatever the address and the port.
    uri = f"urn:{socket.gethostname()}:rotortwin"
    old = self_signed(Identity(tmp_path).key, "rotortwin", uri, [])
    (tmp_path / "own/certificate.der").write_bytes(old.public_bytes(Encoding.DER))

    second = Identity(tmp_path, port=4841)
    assert uris_of(second.certificate) == [second.uri] == [f"{uri}:4841"]
    assert second.key.public_key() != old.public_key()
    for host in ("127.0.0.1", "0.0.0.0", "192.0.2.7"):
        first = Identity(tmp_path, host=host, port=4840)
        assert (first.certificate, first.uri) == (old, uri)


def test_the_identity_outlasts_a_restart_and_a_new_name_of_the_computer(tmp_path, monkeypatch):
    before = Identity(tmp_path, port=4841)
    monkeypatch.setattr(socket, "gethostname", lambda: "renamed")
    after = Identity(tmp_path, port=4841)
    assert (after.uri, after.certificate) == (before.uri, before.certificate)


def test_a_server_on_any_free_port_leaves_no_certificate_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    profile = Profile(password="a password", pki=tmp_path / "pki")
    with services(ServiceOptions(opcua_port=0, http_port=0, profile=profile)):
        assert len(list(tmp_path.rglob("private_key.pem"))) == 1
    assert {path.name for path in tmp_path.rglob("*")} == {"pki", "trusted", "rejected"}
