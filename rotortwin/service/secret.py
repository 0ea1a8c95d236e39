"""The secret in the link that `serve` prints, and the requests that may use it."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from aiohttp import web

HEADER = "Rotortwin-Secret"
"""Not a cookie, which a browser would send by itself, and to every port of the host."""

_NO_SECRET = "This page only reads. To control the machine, open the link that the command printed."
_WRONG_SECRET = (
    "This page only reads, because its secret is not the present one. "
    "Each start of the command prints a new link. Open the latest link."
)
_OTHER_SITE = "A request from another site cannot control the machine."
_OTHER_NAME = "The page can control the machine only at 'localhost' or at an IP address."


def refusal_of(request: web.Request, secret: str) -> str:
    """Return why a request may not act as the operator, or nothing if it may."""
    headers = request.headers
    if not (given := headers.get(HEADER)):
        return _NO_SECRET
    if not _is_from_our_page(request):
        return _OTHER_SITE
    if not is_local_name(headers.get("Host", "")):
        return _OTHER_NAME
    return "" if given.isascii() and secrets.compare_digest(given, secret) else _WRONG_SECRET


def _is_from_our_page(request: web.Request) -> bool:
    """The browser's own word goes first, since a proxy may have changed the host."""
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    return headers.get("Origin") in (None, f"http://{headers.get('Host')}")


def is_local_name(host: str) -> bool:
    """Any web site can point its own name at this computer, and then read what answers there."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name.rpartition(".")[2] == "localhost" or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
