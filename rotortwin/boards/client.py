"""The bench's hold on an OPC UA client: the gateway through which it is a board."""

import socket
import threading
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

from rotortwin.errors import BenchError
from rotortwin.hil.link import pulse
from rotortwin.hil.link.board import ResetControl
from rotortwin.scoring.reasons import Code, Reason

BAUD = 1_000_000_000
"""There is no serial line, so its budget must refuse nothing."""
_CONNECT_TIMEOUT = 5.0
_HOW = "It must log in as 'detector' and call Declare: see docs/reference/opcua/client-as-board.md."
_CAUSES = {
    Code.NO_HELLO: f"no OPC UA client took up the run in time. {_HOW}",
    Code.PORT: "the OPC UA server's process has ended.",
}


class GatewayControl(ResetControl):
    """Counts the gateway's beats, so that a server that is held up is not the client's failure."""

    def __init__(self, url: str) -> None:
        self.has_a_client = False
        self._beats = 0
        self._missed = 0.0
        address = urlsplit(url)
        try:
            self._socket = socket.create_connection(
                (address.hostname, address.port or 0), _CONNECT_TIMEOUT
            )
            self._socket.sendall(pulse.ASK)
        except OSError:
            raise BenchError(Reason(Code.PORT, "the OPC UA server is not running.")) from None
        self._socket.setblocking(False)
        self._began = time.monotonic()

    def time_starved(self) -> float:
        due = time.monotonic() - self._began
        self.listen()
        self._missed = max(self._missed, due - (self._beats + 1) * pulse.BEAT)
        return self._missed

    def explain(self, error: Reason) -> Reason:
        return Reason(error.code, _CAUSES[error.code]) if error.code in _CAUSES else error

    def listen(self) -> None:
        with suppress(OSError):
            while beats := self._socket.recv(4096):
                self._beats += len(beats)
                self.has_a_client = beats.endswith(pulse.DECLARED)

    def close(self) -> None:
        self._socket.close()


def await_client(url: str, timeout: float, stop: threading.Event) -> None:
    """Return once a client has declared itself to the gateway at `url`."""
    deadline = time.monotonic() + timeout
    with closing(GatewayControl(url)) as gateway:
        while not gateway.has_a_client:
            if stop.wait(pulse.BEAT):
                cause = "interrupted while waiting for an OPC UA client."
                raise BenchError(Reason(Code.INTERRUPTED, cause))
            if time.monotonic() > deadline:
                cause = f"no OPC UA client came in {timeout:g} s. {_HOW}"
                raise BenchError(Reason(Code.NO_HELLO, cause))
            gateway.listen()
