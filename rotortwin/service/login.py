"""The operator's login on the HTTP port, which opens what is sealed."""

import base64

from aiohttp import web

from rotortwin.opcua.passwords import Password
from rotortwin.opcua.profile import OPERATOR

MOST_WAITING = 16
"""A guess keeps its place when its client hangs up, so the queue needs an end."""
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="rotortwin", charset="UTF-8"'}


class Login:
    """HTTP Basic, with the same limit on guesses as over OPC UA."""

    def __init__(self, password: str | None) -> None:
        self._password = Password(password) if password else None
        self._waiting: dict[str, int] = {}

    async def is_operator(self, request: web.Request) -> bool:
        """Return False for a request with no login, and raise the answer to a wrong one."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "basic" or not self._password:
            return False
        try:
            user, _, password = base64.b64decode(token).decode().partition(":")
        except ValueError:
            raise self.challenge() from None
        address = request.remote or ""
        if self._waiting.get(address, 0) >= MOST_WAITING:
            raise web.HTTPTooManyRequests(text="Too many logins wait. Try again shortly.\n")
        self._waiting[address] = self._waiting.get(address, 0) + 1
        try:
            if user == OPERATOR and await self._password.matches(password, address):
                return True
        finally:
            if others := self._waiting.pop(address) - 1:
                self._waiting[address] = others
        raise self.challenge()

    def challenge(self) -> web.HTTPException:
        if not self._password:
            return web.HTTPForbidden(text="This server was started with no operator's password.\n")
        text = f"Log in as '{OPERATOR}', with the operator's password.\n"
        return web.HTTPUnauthorized(text=text, headers=_CHALLENGE)
