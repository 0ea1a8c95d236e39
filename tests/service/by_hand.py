"""The page's own requests, made without a browser."""

import json
import re
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection

HEADER = "Rotortwin-Secret"
TIMEOUT = 120


def until(holds):
    deadline = time.monotonic() + TIMEOUT
    while True:
        with suppress(ConnectionError):
            if found := holds():
                return found
        assert time.monotonic() < deadline, "never true"
        time.sleep(0.1)


@dataclass
class Page:
    url: str
    secret: str
    opcua_url: str

    @classmethod
    def printed_by(cls, process):
        lines = process.stdout.readline() + process.stdout.readline()
        found = re.search(r"(opc\.tcp://[\d.:]+).*(http://[\d.:]+)/#secret=(\S+)", lines, re.DOTALL)
        assert found, lines
        return cls(found[2], found[3], found[1])

    def link(self, query=""):
        return f"{self.url}/{query}#secret={self.secret}"

    def request(self, path, method="GET", body=None, headers=None):
        """Return the status and the text. With no `headers`, it sends the secret."""
        headers = {HEADER: self.secret} if headers is None else headers
        with closing(HTTPConnection(self.url.removeprefix("http://"), timeout=TIMEOUT)) as line:
            line.request(method, path, body, headers)
            response = line.getresponse()
            return response.status, response.read().decode()

    def read(self, path, headers=None):
        return json.loads(self.request(path, headers=headers)[1])

    def order(self, order, query="", headers=None):
        return self.request(f"/control{query}", "POST", json.dumps(order), headers)

    def until_shown(self, tile, value, query=""):
        def shown():
            tiles = self.read(f"/state.json{query}").get("tiles", [])
            return any((each["name"], each["value"]) == (tile, value) for each in tiles)

        until(shown)
