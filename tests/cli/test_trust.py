import hashlib
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding
from typer.testing import CliRunner

from rotortwin.cli.app import app
from rotortwin.errors import InputError
from rotortwin.opcua import certificates
from rotortwin.opcua.certificates import self_signed
from rotortwin.opcua.trust_list import MOST_REJECTED, TrustList

KEY = rsa.generate_private_key(65537, 2048)
MINE, ANOTHERS = (self_signed(KEY, name, f"urn:{name}", []) for name in ("mine", "anothers"))


def digest(certificate, kind="sha1"):
    return hashlib.new(kind, certificate.public_bytes(Encoding.DER)).hexdigest()


def certificates_of(entries):
    return [entry.certificate for entry in entries]


@pytest.fixture
def clients(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = TrustList(tmp_path / "pki")
    made.reject(MINE)
    made.reject(ANOTHERS)
    return made


def trust(*words):
    return CliRunner().invoke(app, ["trust", "--pki", "pki", *words], catch_exceptions=False)


def test_the_list_shows_who_was_refused_and_when_and_trusts_nobody(clients):
    shown = trust().output
    knocked = (clients.folder / f"rejected/{digest(MINE)}.der").stat().st_mtime
    for fact in (
        "CN=mine",
        "urn:mine",
        digest(MINE),
        digest(MINE, "sha256"),
        f"{MINE.not_valid_after_utc:%Y-%m-%d}",
        f"{datetime.fromtimestamp(knocked, UTC):%Y-%m-%d %H:%M:%S}",
        "CN=anothers",
    ):
        assert fact in shown
    one = trust("--show", digest(MINE)).output
    assert "urn:mine" in one and "anothers" not in one
    assert not clients.trusted()


@pytest.mark.parametrize(
    "name",
    [
        digest(MINE),
        digest(MINE, "sha256"),
        bytes.fromhex(digest(MINE)).hex(":").upper(),
        f"pki/rejected/{digest(MINE)}.der",
        "mine.pem",
    ],
    ids=["SHA-1", "SHA-256", "as openssl shows it", "the rejected file", "its own file"],
)
def test_exactly_one_is_trusted(clients, tmp_path, name):
    (tmp_path / "mine.pem").write_bytes(MINE.public_bytes(Encoding.PEM))
    assert trust(name).exit_code == 0
    assert certificates_of(clients.trusted()) == [MINE]
    assert certificates_of(clients.rejected()) == [ANOTHERS]


def test_the_files_of_everyone_who_has_knocked_are_not_taken_at_once(clients):
    assert trust(*(str(entry.file) for entry in clients.rejected())).exit_code == 2
    assert not clients.trusted()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([digest(MINE)[:8]], "whole fingerprint"),
        (["0" * 40], "no certificates"),
        (["notes.txt"], "not a certificate"),
        (["both.pem"], "holds 2 certificates"),
        (["old.pem"], "is valid from"),
        (["--revoke"], "takes one certificate"),
        (["--revoke", digest(MINE)], "is not in"),
        (["--pki", "elsewhere"], "there is no folder"),
    ],
    ids=range(8),
)
def test_bad_input_names_its_cause_and_trusts_nobody(clients, tmp_path, monkeypatch, words, cause):
    monkeypatch.setattr(certificates, "VALID_FOR", timedelta(hours=1))
    old = self_signed(KEY, "old", "urn:old", [])
    for name, held in {"both.pem": [MINE, ANOTHERS], "old.pem": [old], "notes.txt": []}.items():
        (tmp_path / name).write_bytes(b"".join(each.public_bytes(Encoding.PEM) for each in held))
    with pytest.raises(InputError, match=cause):
        trust(*words)
    assert not clients.trusted()


def test_revoking_takes_every_copy_and_leaves_the_others_of_a_shared_file(clients):
    trust(digest(MINE))
    both = MINE.public_bytes(Encoding.PEM) + ANOTHERS.public_bytes(Encoding.PEM)
    (clients.folder / "trusted/both.pem").write_bytes(both)
    assert trust("--revoke", digest(MINE)).exit_code == 0
    assert certificates_of(clients.trusted()) == [ANOTHERS]


def test_a_strangers_text_stays_text(clients):
    clients.reject(self_signed(KEY, "\x1b[2Jnew\nline", "urn:\x07", []))
    shown = trust().output
    assert r"CN=\x1b[2Jnew\nline" in shown
    assert shown.replace("\n", "").isprintable()


def test_a_certificate_that_quotes_another_does_not_stand_for_it(clients):
    quoted = x509.DNSName("\n" + ANOTHERS.public_bytes(Encoding.PEM).decode())
    clients.reject(carrier := self_signed(KEY, "carrier", "urn:carrier", [quoted]))
    trust(digest(carrier))
    assert certificates_of(clients.trusted()) == [carrier]


def test_strangers_cannot_fill_the_disk(clients):
    for number in range(MOST_REJECTED + 5):
        clients.reject(self_signed(KEY, f"stranger {number}", "urn:stranger", []))
    assert len(list((clients.folder / "rejected").iterdir())) == MOST_REJECTED
