"""Boards written from docs/reference/boards/protocol.md alone: nothing here imports rotortwin."""

import math
import socket
import struct
import threading
import time
import zlib
from collections import Counter, deque
from contextlib import contextmanager, suppress

HELLO, START, SAMPLES, SYNC, STOP = range(1, 6)
IDENTITY, READY, VERDICT, ACK, LOG = range(0x81, 0x86)


def pack(kind, payload=b"", version=1):
    body = bytes([version, kind]) + payload
    wire = b""
    for piece in (body + struct.pack("<I", zlib.crc32(body))).split(b"\0"):
        while len(piece) >= 254:
            wire, piece = wire + b"\xff" + piece[:254], piece[254:]
        wire += bytes([len(piece) + 1]) + piece
    return wire + b"\0"


def unpack(wire):
    body = b""
    while wire:
        code = wire[0]
        body, wire = body + wire[1:code], wire[code:]
        if wire and code != 0xFF:
            body += b"\0"
    assert body[0] == 1 and struct.pack("<I", zlib.crc32(body[:-4])) == body[-4:]
    return body[1], body[2:-4]


def text(words):
    return bytes([len(words.encode())]) + words.encode()


class Honest:
    """Tells an open phase and an overload of the 1.1 kW motor by each line's rms current."""

    name = "honest"
    channels = ("ia", "ib", "ic")
    labels = ("healthy", "open_phase", "overload")
    rate, window, period, max_rows, bits, offset = 1000, 100, 100, 50, 12, True
    full_scale = 40.0
    version = 1

    def __init__(self, **changes):
        vars(self).update(changes)
        self.heard = []
        self.session = None
        self.frames = 0

    def detect(self, rows):
        rms = [math.sqrt(sum(x * x for x in line) / len(line)) for line in zip(*rows, strict=True)]
        if min(rms) < 0.2 * max(rms):
            return "open_phase"
        return "overload" if min(rms) > 3.1 else "healthy"

    def answer(self, first, label):
        """Called on each due window, with what an honest board would say."""
        self.say(first, label)

    def say(self, first, label, count=None, severity=math.nan):
        index = self.labels.index(label) if isinstance(label, str) else label
        fields = (first % 2**32, count or self.window, index, 1.0, severity, 40)
        self.send(VERDICT, struct.pack("<IIBffI", *fields))

    def send(self, kind, payload):
        self.write(pack(kind, payload, self.version))

    def identify(self):
        flags = self.offset | 2
        head = struct.pack(
            "<IIIHBB", self.rate, self.window, self.period, self.max_rows, self.bits, flags
        )
        channels = [text(name) + struct.pack("<f", self.full_scale) for name in self.channels]
        lists = [bytes([len(channels)]), *channels, bytes([len(self.labels)])]
        self.write(b"\0")
        payload = head + text(self.name) + text("1.0") + b"".join([*lists, *map(text, self.labels)])
        self.send(IDENTITY, payload)

    def hear(self, kind, payload):
        self.heard.append((kind, payload))
        if kind == HELLO or (self.session is None and kind in (SAMPLES, SYNC)):
            self.identify()
        elif kind == START:
            session, next_end, count = struct.unpack_from("<IIB", payload)
            if session != self.session:
                self.session, self.next_end, self.frames = session, next_end, 0
                self.scales = struct.unpack_from(f"<{count}f", payload, 9)
                self.rows, self.index = deque(maxlen=self.window), None
            self.send(READY, struct.pack("<I", session))
        elif kind == SAMPLES:
            self.frames += 1
            self.take(payload)
        elif kind == SYNC:
            self.send(ACK, payload + struct.pack("<II", self.frames, 0))

    def take(self, payload):
        first, flags = struct.unpack_from("<IB", payload)
        if first != self.index:
            self.rows.clear()
        self.index, half = first, 2 ** (self.bits - 1)
        layout = f"<{len(self.channels)}{'H' if self.offset else 'h'}"
        for counts in struct.iter_unpack(layout, payload[5:]):
            pairs = zip(counts, self.scales, strict=True)
            self.rows.append([(n - half * self.offset) * scale / half for n, scale in pairs])
            self.index += 1
            while self.index >= self.next_end:
                if self.index == self.next_end and len(self.rows) == self.window and not flags & 1:
                    self.answer(self.index - self.window, self.detect(self.rows))
                self.next_end += self.period

    def serve(self, read, write):
        self.write, rest = write, b""
        with suppress(OSError):
            while data := read(65536):
                *frames, rest = (rest + data).split(b"\0")
                for frame in filter(None, frames):
                    self.hear(*unpack(frame))


class Smoothing(Honest):
    """Says what most of its last five windows said."""

    def __init__(self):
        super().__init__(votes=deque(maxlen=5))

    def answer(self, first, label):
        self.votes.append(label)
        self.say(first, Counter(self.votes).most_common(1)[0][0])


class Slow(Honest):
    """Every reply reaches the host `latency` seconds after it was made."""

    latency = 0.016

    def serve(self, read, write):
        outbox = deque()
        waiting = threading.Semaphore(0)

        def deliver():
            with suppress(OSError, IndexError):
                while waiting.acquire():
                    due, data = outbox.popleft()
                    time.sleep(max(0, due - time.monotonic()))
                    write(data)

        def post(data):
            outbox.append((time.monotonic() + self.latency, data))
            waiting.release()

        threading.Thread(target=deliver, daemon=True).start()
        super().serve(read, post)
        waiting.release()


@contextmanager
def listening(board):
    """Serve a board on a loopback port, and yield its pyserial URL."""

    def accept():
        with suppress(OSError):
            while True:
                with server.accept()[0] as host:
                    host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    board.connection = host
                    board.serve(host.recv, host.sendall)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield f"socket://127.0.0.1:{server.getsockname()[1]}"
        finally:
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    import os

    Honest().serve(lambda size: os.read(0, size), lambda data: os.write(1, data))
