"""The clients' certificates that are trusted, and those that were turned away."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding

from rotortwin.errors import InputError
from rotortwin.opcua.certificates import in_date, uris_of

MOST_REJECTED = 20
_FINGERPRINT_DIGITS = (40, 64)


@dataclass(frozen=True)
class Entry:
    certificate: x509.Certificate
    file: Path
    written: datetime


def thumbprint(certificate: x509.Certificate) -> str:
    """Return the fingerprint by SHA-1, which is the one that OPC UA programs show."""
    return certificate.fingerprint(hashes.SHA1()).hex()


def sha256(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex()


def subject_of(certificate: x509.Certificate) -> str:
    # A name is parsed only when it is asked for.
    with suppress(ValueError, TypeError, KeyError):
        return certificate.subject.rfc4514_string()
    return "(unreadable)"


class TrustList:
    """The folders `trusted` and `rejected`, read afresh each time: they change as a server runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def trusted(self) -> list[Entry]:
        return sorted(_entries(self.folder / "trusted"), key=lambda entry: entry.written)

    def rejected(self) -> list[Entry]:
        """Return them in the order of their last attempts."""
        return sorted(_entries(self.folder / "rejected"), key=lambda entry: entry.written)

    def holds(self, certificate: x509.Certificate) -> bool:
        return any(entry.certificate == certificate for entry in self.trusted())

    def reject(self, certificate: x509.Certificate) -> None:
        """Keep it for the operator to look at. A full or read-only disk does not matter."""
        with suppress(OSError):
            folder = self._write("rejected", certificate).parent
            by_age = sorted(folder.glob(f"{'?' * 40}.der"), key=lambda file: file.stat().st_mtime)
            for old in by_age[:-MOST_REJECTED]:
                old.unlink()

    def find(self, name: str) -> x509.Certificate:
        """Return the one certificate that has this whole fingerprint, or that is in this file."""
        digits = name.lower().replace(":", "").replace(" ", "")
        # Not by its first digits, which a stranger's certificate can be made to share.
        if len(digits) in _FINGERPRINT_DIGITS and not digits.strip("0123456789abcdef"):
            known = {entry.certificate for entry in self.rejected() + self.trusted()}
            found = [each for each in known if digits in (thumbprint(each), sha256(each))]
            if len(found) != 1:
                raise InputError(
                    f"{len(found) or 'no'} certificates in {self.folder} have the fingerprint "
                    f"{digits}. Let the client try to connect first, or give its file."
                )
            return found[0]
        try:
            found = _read(Path(name))
        except FileNotFoundError:
            raise InputError(
                f"'{name}' is neither a file nor a whole fingerprint, of 40 or 64 digits."
            ) from None
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}.") from None
        except (ValueError, x509.InvalidVersion):
            raise InputError(f"{name}: not a certificate in DER or PEM.") from None
        if len(found) > 1:
            raise InputError(
                f"{name} holds {len(found)} certificates. Give the client's own alone."
            )
        return found[0]

    def trust(self, certificate: x509.Certificate) -> None:
        if not in_date(certificate):
            raise InputError(
                f"this certificate is valid from {certificate.not_valid_before_utc:%Y-%m-%d} to "
                f"{certificate.not_valid_after_utc:%Y-%m-%d}, so it would be refused. "
                "Make a new one for the client."
            )
        if not uris_of(certificate):
            raise InputError(
                "this certificate holds no ApplicationUri, so it would be refused. Make one that "
                "has the client's URI among its subject's alternative names."
            )
        try:
            self._write("trusted", certificate)
            _remove(certificate, self.rejected())
        except OSError as error:
            raise InputError(f"cannot write {error.filename}: {error.strerror}.") from None

    def revoke(self, certificate: x509.Certificate) -> None:
        if not self.holds(certificate):
            raise InputError(f"this certificate is not in {self.folder / 'trusted'}.")
        try:
            _remove(certificate, self.trusted())
        except OSError as error:
            raise InputError(f"cannot change {error.filename}: {error.strerror}.") from None

    def _write(self, kind: str, certificate: x509.Certificate) -> Path:
        for folder in (self.folder, self.folder / kind):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = self.folder / kind / f"{thumbprint(certificate)}.der"
        file.write_bytes(certificate.public_bytes(Encoding.DER))
        return file


def _read(file: Path) -> list[x509.Certificate]:
    data = file.read_bytes()
    # DER first: a stranger's certificate may have another's PEM text inside it.
    with suppress(ValueError):
        return [x509.load_der_x509_certificate(data)]
    return x509.load_pem_x509_certificates(data)


def _entries(folder: Path) -> Iterator[Entry]:
    for file in folder.glob("*"):
        with suppress(OSError, ValueError, x509.InvalidVersion):
            written = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            yield from (Entry(certificate, file, written) for certificate in _read(file))


def _remove(certificate: x509.Certificate, entries: list[Entry]) -> None:
    """Take it out of every file that holds it, and keep the others that share such a file."""
    for file in {entry.file for entry in entries if entry.certificate == certificate}:
        if others := [each for each in _read(file) if each != certificate]:
            file.write_bytes(b"".join(each.public_bytes(Encoding.PEM) for each in others))
        else:
            file.unlink()
