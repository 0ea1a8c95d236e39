"""Hands a past run's report to the browser."""

import asyncio
from contextlib import suppress

from aiohttp import web

from rotortwin.report.past_runs import PastRuns

_HEADERS = {
    "Cache-Control": "no-store",
    # A report's scripts are inline. The sandbox gives them an origin of their own, so that they
    # can neither read nor steer anything on this port.
    "Content-Security-Policy": "sandbox allow-scripts allow-modals allow-downloads; "
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_NO_REPORT = "There is no such report. Its run has left the list, or its folder has been moved.\n"


async def report(past: PastRuns | None, number: str | None) -> web.Response:
    """The request only chooses among the listed runs, and never gives a path."""
    for run in past.runs if past else ():
        if run.report and str(run.number) == number:
            with suppress(OSError):
                body = await asyncio.to_thread(run.report.read_bytes)
                return web.Response(
                    body=body, content_type="text/html", charset="utf-8", headers=_HEADERS
                )
    raise web.HTTPNotFound(text=_NO_REPORT, headers=_HEADERS)
