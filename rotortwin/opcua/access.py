"""Who gets a session, as whom, and which services it may ask for."""

import asyncio
import secrets
from typing import Any

from asyncua import ua
from asyncua.common.utils import ServiceError
from asyncua.crypto import uacrypto
from asyncua.crypto.permission_rules import PermissionRuleset, User, UserRole
from asyncua.server.user_managers import UserManager

from rotortwin.opcua.certificates import Pki
from rotortwin.opcua.model import Role
from rotortwin.opcua.profile import DETECTOR, OPERATOR, Profile

WRONG_PASSWORD_DELAY = 0.5
_ROLES: dict[str | None, Role] = {OPERATOR: "operator", DETECTOR: "detector"}


def requests(names: str) -> frozenset[ua.NodeId]:
    ids = (getattr(ua.ObjectIds, f"{name}Request_Encoding_DefaultBinary") for name in names.split())
    return frozenset(map(ua.NodeId, ids))


DISCOVERY = requests("GetEndpoints FindServers CloseSecureChannel")
CREATE = requests("CreateSession")
LOGIN = requests("CreateSession ActivateSession CloseSession")
# Write and Call are answered node by node, in the session.
IN_SESSION = requests(
    "Read Write Call HistoryRead Browse BrowseNext TranslateBrowsePathsToNodeIds RegisterNodes "
    "UnregisterNodes CreateSubscription ModifySubscription DeleteSubscriptions SetPublishingMode "
    "TransferSubscriptions Publish Republish CreateMonitoredItems ModifyMonitoredItems "
    "DeleteMonitoredItems SetMonitoringMode"
)
_DECRYPTIONS = {
    "http://www.w3.org/2001/04/xmlenc#rsa-oaep": uacrypto.decrypt_rsa_oaep,
    "http://opcfoundation.org/UA/security/rsa-oaep-sha2-256": uacrypto.decrypt_rsa_oaep_sha256,
}


class Access(UserManager, PermissionRuleset):
    """Nobody is an administrator: the operator differs from the anonymous only in the methods."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        needs_certificate = profile.secure or profile.passwords
        self.pki = Pki(profile.folder, profile.names) if needs_certificate else None
        self._one_guess_at_a_time = asyncio.Lock()

    @staticmethod
    def role_of(user: User | None) -> Role:
        return _ROLES.get(user.name if user else None, "anonymous")

    def admits(self, certificate: bytes | None) -> bool:
        """Return whether a channel with this client certificate may carry a session."""
        if not self.profile.secure:
            return True
        return bool(
            self.pki and certificate and self.pki.trusts(uacrypto.x509_from_der(certificate))
        )

    def check_request(
        self, kind: ua.NodeId, token: ua.NodeId, policy: Any, session: Any, logged_in: Any
    ) -> None:
        """`logged_in` is the session that was activated on the request's own connection."""
        # The library keeps one session for a connection, and would take any request for that one.
        in_a_session = kind not in DISCOVERY and kind not in CREATE
        if session and in_a_session and token != session.auth_token:
            raise ServiceError(ua.StatusCodes.BadSessionIdInvalid)
        if kind in LOGIN:
            # An open channel is always to be had, for discovery, and the library's ruleset does
            # not apply on one that was not offered.
            if self.profile.secure and policy.Mode != ua.MessageSecurityMode.SignAndEncrypt:
                raise ServiceError(ua.StatusCodes.BadSecurityModeRejected)
            if not self.admits(policy.peer_certificate):
                raise ServiceError(ua.StatusCodes.BadSecurityChecksFailed)
        elif kind in IN_SESSION:
            if session is None:
                raise ServiceError(ua.StatusCodes.BadSessionIdInvalid)
            # The library attaches a returning client to its session before it checks the login.
            if session is not logged_in:
                raise ServiceError(ua.StatusCodes.BadSessionNotActivated)
        elif kind not in DISCOVERY:
            raise ServiceError(ua.StatusCodes.BadServiceUnsupported)

    def check_validity(self, user: User, action_type: ua.NodeId, body: Any) -> bool:
        return action_type in DISCOVERY or action_type in LOGIN or action_type in IN_SESSION

    async def get_user(
        self,
        iserver: Any,
        username: str | None = None,
        password: str | None = None,
        certificate: bytes | None = None,
    ) -> User | None:
        if not self.admits(certificate):
            return None
        if username is None and password is None:
            return User(UserRole.Anonymous)
        async with self._one_guess_at_a_time:
            right = self.profile.passwords.get(username or "")
            if right and secrets.compare_digest((password or "").encode(), right.encode()):
                # The library has no role for a detector, which must never pass for the operator.
                return User(UserRole.User if username == OPERATOR else UserRole.Anonymous, username)
            await asyncio.sleep(WRONG_PASSWORD_DELAY)
        return None

    def decrypt_user_token(self, session: Any, token: ua.UserNameIdentityToken) -> tuple[str, str]:
        """Unlike the library, refuse a password that came in clear text or for another session."""
        if not token.EncryptionAlgorithm and self.profile.secure:
            return token.UserName or "", token.Password.decode()
        if not self.pki or token.EncryptionAlgorithm not in _DECRYPTIONS:
            raise ServiceError(ua.StatusCodes.BadIdentityTokenRejected)
        plain = _DECRYPTIONS[token.EncryptionAlgorithm](self.pki.key, token.Password)
        secret = plain[4 : 4 + int.from_bytes(plain[:4], "little")]
        if not secret.endswith(session.nonce):
            raise ServiceError(ua.StatusCodes.BadIdentityTokenInvalid)
        return token.UserName or "", secret.removesuffix(session.nonce).decode()
