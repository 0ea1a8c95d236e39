"""The server's identity: its ApplicationUri, and the certificate that holds it."""

import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as codec
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from rotortwin.errors import InputError

VALID_FOR = timedelta(days=5 * 365)
USUAL_HOST, USUAL_PORT = "127.0.0.1", 4840


def application_uri(host: str = USUAL_HOST, port: int = USUAL_PORT) -> str:
    """Return the URI of the server that listens there, and of no other on this computer."""
    uri = f"urn:{socket.gethostname()}:rotortwin"
    # A server that listens everywhere has the usual address among the others.
    if host not in (USUAL_HOST, "0.0.0.0"):
        return f"{uri}:{quote(host)}:{port}"
    return uri if port == USUAL_PORT else f"{uri}:{port}"


def uris_of(certificate: x509.Certificate) -> list[str]:
    names = _alternative_names(certificate)
    return [name.value for name in names if isinstance(name, x509.UniformResourceIdentifier)]


def in_date(certificate: x509.Certificate) -> bool:
    return certificate.not_valid_before_utc <= datetime.now(UTC) <= certificate.not_valid_after_utc


class Identity:
    """A certificate and its key. The servers that share a folder have one for each port."""

    def __init__(
        self,
        folder: Path,
        names: Sequence[str] = (),
        host: str = USUAL_HOST,
        port: int = USUAL_PORT,
        own: Path | None = None,
    ) -> None:
        own = own or folder / ("own" if port == USUAL_PORT else f"own-{port}")
        uri = application_uri(host, port)
        self._certificate_file, self._key_file = own / "certificate.der", own / "private_key.pem"
        try:
            wanted = [_general_name(name) for name in names]
            for each in (folder, own, folder / "trusted", folder / "rejected"):
                each.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (self._certificate_file.exists() or self._key_file.exists()):
                self._create(uri, wanted)
            self.certificate = x509.load_der_x509_certificate(self._certificate_file.read_bytes())
            self.key = codec.load_pem_private_key(self._key_file.read_bytes(), None)
        except OSError as error:
            raise InputError(f"cannot use {error.filename}: {error.strerror}.") from None
        except InputError:
            raise
        except (ValueError, TypeError):
            raise self._unfit("is damaged, or its key is damaged or locked") from None
        self._check(wanted)
        # The certificate's, which outlasts a change of the computer's name.
        self.uri = next(iter(uris_of(self.certificate)), uri)

    def _check(self, wanted: Sequence[x509.GeneralName]) -> None:
        held = _alternative_names(self.certificate)
        if missing := [str(name.value) for name in wanted if name not in held]:
            raise self._unfit(f"does not name {', '.join(missing)}")
        if not in_date(self.certificate):
            raise self._unfit("is out of date")
        if self.certificate.public_key() != self.key.public_key():
            raise self._unfit("does not belong to the key beside it")

    def _unfit(self, cause: str) -> InputError:
        return InputError(
            f"{self._certificate_file} {cause}. Remove {self._certificate_file.parent} to have a "
            "new one made, which clients must then trust anew."
        )

    def _create(self, uri: str, wanted: Sequence[x509.GeneralName]) -> None:
        key = rsa.generate_private_key(65537, 2048)
        names = [
            *wanted,
            *map(_general_name, (socket.gethostname(), "localhost", "127.0.0.1", "::1")),
        ]
        certificate = self_signed(key, "rotortwin", uri, list(dict.fromkeys(names)))
        secret = key.private_bytes(
            codec.Encoding.PEM, codec.PrivateFormat.PKCS8, codec.NoEncryption()
        )
        # Private from its first byte.
        with open(self._key_file, "xb", opener=lambda path, how: os.open(path, how, 0o600)) as file:
            file.write(secret)
        self._certificate_file.write_bytes(certificate.public_bytes(codec.Encoding.DER))


def self_signed(
    key: rsa.RSAPrivateKey, name: str, uri: str, hosts: Sequence[x509.GeneralName]
) -> x509.Certificate:
    """Return an application's certificate. Unlike asyncua's, it is no authority for others."""
    subject = x509.Name(
        [x509.NameAttribute(oid, name) for oid in (NameOID.COMMON_NAME, NameOID.ORGANIZATION_NAME)]
    )
    # From yesterday, for a client whose clock is behind.
    start, public = datetime.now(UTC) - timedelta(days=1), key.public_key()
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=True,
        data_encipherment=True,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    builder = x509.CertificateBuilder(
        subject, subject, public, x509.random_serial_number(), start, start + VALID_FOR
    )
    for extension in (
        x509.SubjectAlternativeName([x509.UniformResourceIdentifier(uri), *hosts]),
        x509.BasicConstraints(ca=False, path_length=None),
        usage,
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]),
        x509.SubjectKeyIdentifier.from_public_key(public),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(public),
    ):
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(key, hashes.SHA256())


def _general_name(name: str) -> x509.GeneralName:
    with suppress(ValueError):
        return x509.IPAddress(ip_address(name))
    try:
        return x509.DNSName(name.lower().encode("idna").decode())
    except ValueError:
        raise InputError(f"{name!r} is not a host name or an address.") from None


def _alternative_names(certificate: x509.Certificate) -> list[x509.GeneralName]:
    unreadable = ValueError, x509.DuplicateExtension, x509.UnsupportedGeneralNameType
    with suppress(x509.ExtensionNotFound, *unreadable):
        return list(
            certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        )
    return []
