"""CreateSession and ActivateSession (Part 4, 5.7). Who may log in is for `Access` to say."""

from typing import Any

from asyncua import ua
from asyncua.common.utils import ServiceError
from asyncua.crypto import uacrypto
from cryptography.exceptions import InvalidSignature

from rotortwin.opcua.access import Access
from rotortwin.opcua.model import Role
from rotortwin.opcua.services import limits
from rotortwin.opcua.services.channel import Channel
from rotortwin.opcua.services.session import Session, Sessions

Codes = ua.StatusCodes
_SHORTEST_NONCE = 32


async def create_session(
    iserver: Any, sessions: Sessions, channel: Channel, asked: ua.CreateSessionParameters
) -> ua.CreateSessionResult:
    policy, nonce = channel.policy, asked.ClientNonce or b""
    if policy.Mode != ua.MessageSecurityMode.None_ and len(nonce) < _SHORTEST_NONCE:
        raise ServiceError(Codes.BadNonceInvalid)
    addressed = ua.GetEndpointsParameters(asked.EndpointUrl)
    endpoints = await iserver.get_endpoints(addressed, channel.sockname)
    proof = policy.asymmetric_cryptography.signature((policy.peer_certificate or b"") + nonce)
    session = sessions.create(channel, asked)
    return ua.CreateSessionResult(
        SessionId=session.id,
        AuthenticationToken=session.token,
        RevisedSessionTimeout=session.timeout_ms,
        ServerNonce=session.nonce,
        # Also on an open channel: given none, node-opcua sends the password in clear text.
        ServerCertificate=iserver.certificate and uacrypto.der_from_x509(iserver.certificate),
        ServerEndpoints=endpoints,
        ServerSignature=ua.SignatureData(policy.AsymmetricSignatureURI, proof),
        MaxRequestMessageSize=limits.MESSAGE_BYTES,
    )


async def activate_session(
    access: Access, session: Session, channel: Channel, asked: ua.ActivateSessionParameters
) -> ua.ActivateSessionResult:
    """A session stays as it is, and where it is, unless all is in order."""
    policy, moves = channel.policy, channel is not session.channel
    if moves and not session.activated:
        raise ServiceError(Codes.BadSecureChannelIdInvalid)
    if policy.peer_certificate != session.certificate:
        raise ServiceError(Codes.BadSecurityChecksFailed)
    try:
        signed = (policy.host_certificate or b"") + session.nonce
        policy.asymmetric_cryptography.verify(signed, asked.ClientSignature.Signature or b"")
    except InvalidSignature:
        raise ServiceError(Codes.BadApplicationSignatureInvalid) from None
    role = await _identify(access, session, asked.UserIdentityToken)
    if session.closed:
        raise ServiceError(Codes.BadSessionIdInvalid)
    if channel is not session.channel and role != session.role:
        raise ServiceError(Codes.BadIdentityChangeNotSupported)
    session.activate(channel, role)
    results = [ua.StatusCode() for _ in asked.ClientSoftwareCertificates or ()]
    return ua.ActivateSessionResult(session.nonce, results)


async def _identify(access: Access, session: Session, token: Any) -> Role:
    name = password = None
    is_empty = isinstance(token, ua.ExtensionObject) and token.TypeId.is_null()
    if isinstance(token, ua.UserNameIdentityToken) and access.profile.passwords:
        try:
            name, password = access.decrypt_user_token(session, token)
        except (ValueError, TypeError, AttributeError):
            raise ServiceError(Codes.BadIdentityTokenInvalid) from None
    elif not (is_empty or isinstance(token, ua.AnonymousIdentityToken)):
        raise ServiceError(Codes.BadIdentityTokenRejected)
    if not (user := await access.get_user(None, name, password, session.certificate)):
        raise ServiceError(Codes.BadUserAccessDenied)
    return access.role_of(user)
