"""Who gets a session, and as whom."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from asyncua import ua
from asyncua.common.utils import Buffer, ServiceError
from asyncua.crypto import uacrypto
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.server.user_managers import UserManager
from asyncua.ua.ua_binary import struct_from_binary
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from rotortwin.opcua.certificates import (
    USUAL_HOST,
    USUAL_PORT,
    Identity,
    application_uri,
    in_date,
    uris_of,
)
from rotortwin.opcua.model import Role
from rotortwin.opcua.passwords import Password
from rotortwin.opcua.profile import DETECTOR, OPERATOR, Profile
from rotortwin.opcua.refusals import Refusal, Refusals
from rotortwin.opcua.trust_list import TrustList, subject_of, thumbprint
from rotortwin.system.text import printable

REFUSAL_DELAY = 0.5
"""Keeps a client that tries again at once from using up the core."""
TRUST_RECHECK_INTERVAL = 1.0
_LONGEST_TEXT = 120
_ROLES: dict[str | None, Role] = {OPERATOR: "operator", DETECTOR: "detector"}
CREATE = ua.NodeId(ua.ObjectIds.CreateSessionRequest_Encoding_DefaultBinary)
ACTIVATE = ua.NodeId(ua.ObjectIds.ActivateSessionRequest_Encoding_DefaultBinary)
_DECRYPTIONS = {
    "http://www.w3.org/2001/04/xmlenc#rsa-oaep": uacrypto.decrypt_rsa_oaep,
    "http://opcfoundation.org/UA/security/rsa-oaep-sha2-256": uacrypto.decrypt_rsa_oaep_sha256,
}
_Codes, _Ids = ua.StatusCodes, ua.ObjectIds
_certificate_of = lru_cache(128)(uacrypto.x509_from_der)
_client_address: ContextVar[str] = ContextVar("client_address")
"""Of the login that this task serves, for `get_user`."""


class Access(UserManager):
    """Nobody is an administrator. What each role may do with a node is for the model to say."""

    def __init__(self, profile: Profile, host: str = USUAL_HOST, port: int = USUAL_PORT) -> None:
        self.profile = profile
        self.pki: Identity | None = None
        if profile.needs_certificate:
            self.pki = Identity(profile.folder, profile.names, host, port, profile.own)
        self.uri = self.pki.uri if self.pki else application_uri(host, port)
        self.refusals = Refusals(self.uri)
        self._passwords = {user: Password(right) for user, right in profile.passwords.items()}
        self._clients = TrustList(profile.folder)
        self._trusted: set[x509.Certificate] = set()
        self._trusted_until = 0.0

    @staticmethod
    def role_of(user: User | None) -> Role:
        return _ROLES.get(user.name if user else None, "anonymous")

    @asynccontextmanager
    async def login(
        self, kind: ua.NodeId, peer: tuple[str, ...] | None, policy: Any, body: Buffer
    ) -> AsyncIterator[None]:
        """Surround the answer to any request. Check one that logs in, and report its refusal."""
        if kind not in (CREATE, ACTIVATE):
            yield
            return
        _client_address.set(address := peer[0] if peer else "an unknown address")
        try:
            if self.profile.secure:
                self._check_channel(policy)
                if kind == CREATE:
                    asked = struct_from_binary(ua.CreateSessionParameters, body.copy())
                    _check_uri(policy.peer_certificate, asked.ClientDescription.ApplicationUri)
            yield
        except ServiceError as error:
            if refusal := error if isinstance(error, Refusal) else self._explained(error):
                self.refusals.report(refusal, address)
                await asyncio.sleep(REFUSAL_DELAY)
            raise

    def check_still_trusted(self, policy: Any) -> None:
        """A certificate may be revoked, or expire, while its client is logged in."""
        if not self._admits(policy.peer_certificate):
            raise ServiceError(_Codes.BadSecurityChecksFailed)

    async def get_user(
        self,
        iserver: Any,
        username: str | None = None,
        password: str | None = None,
        certificate: bytes | None = None,
    ) -> User | None:
        if not self._admits(certificate):
            return None
        if username is None:
            return User(UserRole.Anonymous)
        if username not in _ROLES:
            # It is not shown, as it may be a password that was typed in the wrong place.
            cause = f"its user name is neither '{OPERATOR}' nor '{DETECTOR}'"
            raise Refusal(_Codes.BadUserAccessDenied, cause)
        right = self._passwords.get(username)
        if right and await right.matches(password or "", _client_address.get()):
            # The library has no role for a detector, which must never pass for the operator.
            return User(UserRole.User if username == OPERATOR else UserRole.Anonymous, username)
        cause = (
            f"wrong password for '{username}'" if right else f"'{username}' has no password here"
        )
        raise Refusal(_Codes.BadUserAccessDenied, cause, ClientUserId=ua.Variant(username))

    def decrypt_user_token(self, session: Any, token: ua.UserNameIdentityToken) -> tuple[str, str]:
        """Unlike the library, refuse a password that came in clear text or for another session."""
        if not token.EncryptionAlgorithm and self.profile.secure:
            return token.UserName or "", token.Password.decode()
        if not self.pki or token.EncryptionAlgorithm not in _DECRYPTIONS:
            raise ServiceError(_Codes.BadIdentityTokenRejected)
        plain = _DECRYPTIONS[token.EncryptionAlgorithm](self.pki.key, token.Password)
        secret = plain[4 : 4 + int.from_bytes(plain[:4], "little")]
        if not secret.endswith(session.nonce):
            raise ServiceError(_Codes.BadIdentityTokenInvalid)
        return token.UserName or "", secret.removesuffix(session.nonce).decode()

    def _admits(self, certificate: bytes | None) -> bool:
        """Return whether a channel with this client certificate may carry a session."""
        if not self.profile.secure:
            return True
        if (now := time.monotonic()) >= self._trusted_until:
            listed = (entry.certificate for entry in self._clients.trusted())
            self._trusted = set(filter(in_date, listed))
            self._trusted_until = now + TRUST_RECHECK_INTERVAL
        return bool(certificate) and _certificate_of(certificate) in self._trusted

    def _check_channel(self, policy: Any) -> None:
        # An open channel is always to be had, for discovery, and the library's ruleset does not
        # apply on one that was not offered.
        if policy.Mode != ua.MessageSecurityMode.SignAndEncrypt:
            raise Refusal(
                _Codes.BadSecurityModeRejected,
                "its security mode is not SignAndEncrypt",
                _Ids.AuditCreateSessionEventType,
                "Session/CreateSession",
            )
        self._trusted_until = 0.0  # it may have been trusted a moment ago
        if self._admits(policy.peer_certificate):
            return
        certificate = _certificate_of(policy.peer_certificate)
        if not self._clients.holds(certificate):
            self._clients.reject(certificate)
        if in_date(certificate):
            fault = "is not trusted. `rotortwin trust` shows it"
            kind = _Ids.AuditCertificateUntrustedEventType
        else:
            fault, kind = "is out of date", _Ids.AuditCertificateExpiredEventType
        raise _bad_certificate(_Codes.BadSecurityChecksFailed, certificate, fault, kind)

    def _explained(self, error: ServiceError) -> Refusal | None:
        """Return the refusal of a user's token, which the library may have made by itself."""
        if error.code == _Codes.BadIdentityTokenInvalid:
            return Refusal(error.code, "its password was not encrypted for this server and session")
        if error.code != _Codes.BadIdentityTokenRejected:
            return None
        if not self._passwords:
            return Refusal(error.code, "it gave a user, and this server has no password")
        return Refusal(
            error.code, "it gave no password, or did not encrypt it as the endpoint asks"
        )


def _check_uri(der: bytes, claimed: str | None) -> None:
    certificate = _certificate_of(der)
    if claimed not in (held := uris_of(certificate)):
        fault = (
            f"is for the ApplicationUri {_quoted(', '.join(held))}, "
            f"but the client calls itself {_quoted(claimed or '')}"
        )
        raise _bad_certificate(
            _Codes.BadCertificateUriInvalid,
            certificate,
            fault,
            _Ids.AuditCertificateDataMismatchEventType,
            InvalidUri=ua.Variant(printable(claimed or "", _LONGEST_TEXT)),
        )


def _bad_certificate(
    status: int, certificate: x509.Certificate, fault: str, event_type: int, **fields: ua.Variant
) -> Refusal:
    name = f"{thumbprint(certificate)} of {_quoted(subject_of(certificate))}"
    der = ua.Variant(certificate.public_bytes(Encoding.DER), ua.VariantType.ByteString)
    cause = f"the certificate {name} {fault}"
    return Refusal(status, cause, event_type, "Security/Certificate", Certificate=der, **fields)


def _quoted(text: str) -> str:
    return f"'{printable(text, _LONGEST_TEXT)}'"
