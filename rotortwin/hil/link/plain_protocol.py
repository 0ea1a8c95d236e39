"""Firmware that cannot be changed: text lines or binary words in place of the wire protocol."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rotortwin.errors import BenchError
from rotortwin.hil.link.connection import Connection
from rotortwin.hil.link.messages import Identity, Log, Message, Ready, Start
from rotortwin.hil.link.plain_formats import pattern
from rotortwin.hil.link.plain_section import Plain
from rotortwin.hil.link.port_errors import SLOW_BOOT, second_reader
from rotortwin.hil.link.protocol import Ask, LinkProtocol
from rotortwin.scoring.expect import HOST_SLACK
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.reasons import Code, Reason

_ECHOES_FOR_PROOF = 5
_MATCHES_KEPT = 256


@dataclass(frozen=True)
class PlainReply(Message):
    """A verdict that names no samples or, with no label, a sign of life."""

    label: str | None


class Echoes:
    """Tells the host's own lines, come back, from the board's.

    A verdict may equal a sample: by chance, or always if it is a window's peak. So a board has
    echoed only once a row of different lines has come back as it was sent, with none left out.
    From then on, each line sent cancels one that comes back.
    """

    def __init__(self, remembered: int) -> None:
        self.count = 0
        self._remembered = remembered
        self._sent: deque[bytes] = deque()
        self._recent: Counter[bytes] = Counter()
        self._owed: Counter[bytes] = Counter()
        self._matched: deque[bytes] = deque(maxlen=_MATCHES_KEPT)
        self._proven = False

    def sent(self, line: bytes) -> None:
        self._sent.append(line)
        self._recent[line] += 1
        self._owed[line] += 1
        if len(self._sent) > self._remembered:
            oldest = self._sent.popleft()
            self._recent[oldest] -= 1
            self._owed[oldest] = min(self._owed[oldest], self._recent[oldest])
            if not self._recent[oldest]:
                del self._recent[oldest], self._owed[oldest]

    def is_one(self, line: bytes) -> bool:
        if self._owed[line] <= 0:
            return False
        self._owed[line] -= 1
        if self._proven:
            self.count += 1
            return True
        self._matched.append(line)
        if len(set(self._matched)) >= _ECHOES_FOR_PROOF:
            row, sent = (b"\n%b\n" % b"\n".join(each) for each in (self._matched, self._sent))
            self._proven = row in sent
            self._matched.clear()
        return False


class PlainProtocol(LinkProtocol):
    """The board file answers the hello, and there is nothing to acknowledge."""

    acknowledges = False

    def __init__(self, plain: Plain, name: str) -> None:
        self.plain = plain
        self._identity = plain.identity(name)
        self._echoes = Echoes(round((plain.latency + HOST_SLACK) * plain.rate) + 1)
        self._rest = b""
        self._unsent = b""
        self._packet_size = 2 * len(plain.channels) * plain.format.samples
        self._samples_sent = 0
        self._commissioning = False
        self._other_replies = self._stray_bytes = 0

    def counted(self, counts: LinkCounts) -> LinkCounts:
        return replace(
            counts,
            acknowledged=False,
            other_replies=self._other_replies,
            echoes=self._echoes.count,
            stray_bytes=self._stray_bytes,
        )

    async def greet(self, ask: Ask, connection: Connection, timeout: float) -> Identity:
        ready = self.plain.ready
        answer = await ask(
            None, lambda m: isinstance(m, Ready), timeout if ready else self.plain.boot
        )
        if ready and not answer:
            advice = (
                f"{connection.bytes_read} other bytes came. Check the baud rate and the word."
                if connection.bytes_read
                else "Nothing came. If it says that only as it boots, give its file a 'reset'."
            )
            advice = second_reader(connection.port.port) or f"{advice} {SLOW_BOOT}"
            cause = f"the board did not say '{ready}' within {timeout:g} s. {advice}"
            raise BenchError(Reason(Code.NO_HELLO, cause))
        return self._identity

    def encode(self, message: Message) -> bytes:
        if isinstance(message, Start):
            self._commissioning = False
            return self._command(self.plain.start)
        return b""

    def encode_samples(self, first: int, commissioning: bool, words: bytes) -> bytes:
        data = b""
        if commissioning != self._commissioning and (commands := self.plain.commission):
            data = self._command(commands.begin if commissioning else commands.end)
        self._commissioning = commissioning
        self._samples_sent += len(words) // (2 * len(self.plain.channels))
        self._unsent += words
        whole = len(self._unsent) // self._packet_size * self._packet_size
        packets, self._unsent = self.plain.pack(self._unsent[:whole]), self._unsent[whole:]
        for packet in packets:
            self._echoes.sent(self.plain.format.bare(packet))
        return data + b"".join(packets)

    def _command(self, word: bytes | None) -> bytes:
        return self.plain.format.command(word) if word else b""

    def decode(self, data: bytes) -> Iterator[Message]:
        replies, self._rest, stray = self.plain.format.split(self._rest + data)
        self._stray_bytes += stray
        for reply in replies:
            if not self._echoes.is_one(reply):
                yield from self._meaning(*self.plain.format.read(reply))

    def _meaning(self, line: str, word: str | None) -> list[Message]:
        plain = self.plain
        # Boot text at another baud rate may leave noise in front of the ready word.
        front = "*" if "\ufffd" in line or not line.expandtabs().isprintable() else ""
        if plain.ready and pattern(front + plain.ready).fullmatch(line):
            # One that repeats the word until samples come has not reset.
            running = self._samples_sent > plain.latency * plain.rate
            return [self._identity, Ready(0)] if running else [Ready(0)]
        if self._samples_sent:  # what comes before is boot text, or of an older run
            if word is not None and (label := plain.label_of(word)):
                return [PlainReply(label)]
            if plain.alive and pattern(plain.alive).fullmatch(line):
                return [PlainReply(None)]
        self._other_replies += 1
        return [Log(line)]
