import re
import struct
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from rotortwin.boards.endpoint import Endpoint
from rotortwin.hil.link.framing import Deframer, frame
from rotortwin.hil.link.messages import (
    WRAP,
    Ack,
    Capture,
    Cost,
    Decoder,
    Hello,
    Identity,
    Log,
    Ready,
    Reclose,
    Record,
    Samples,
    Source,
    Start,
    Stop,
    Sync,
    Trip,
    VerdictMessage,
)
from tests.hil import page_board

PAGE = Path(__file__).parents[2] / "docs/reference/boards/protocol.md"
IDENTITY = Identity(
    "rms", "1.0", (("ia", 10.0),), ("healthy", "fault"), 1000, 100, 50, 16, 12, signed=False
)
seeded = settings(derandomize=True, deadline=None, max_examples=200)


def test_the_pages_test_vectors_are_what_they_are_said_to_be():
    rows = re.findall(r"\| `((?:[0-9a-f]{2} )+00)` \|$", PAGE.read_text("utf-8"), re.MULTILINE)
    vectors = [bytes.fromhex(row) for row in rows]
    messages = [
        Hello(),
        IDENTITY,
        Start(0x01020304, 100, (10.0,)),
        Ready(0x01020304),
        Samples(0, True, struct.pack("<3H", 2048, 3072, 0)),
        VerdictMessage(50, 100, 1, 0.75, 0.25, 120),
        Sync(7),
        Ack(7, 150, 1),
        Log("hi"),
        Stop(),
        Record(),
        Source("clamp", "1.0", (("ia", 0.0078125, 2048.0),), 1000.0, 12, signed=False),
        Capture(5, struct.pack("<3H", 2048, 3072, 0)),
        Cost(12_500, 3_000),
        Trip(150),
        Reclose(),
    ]
    assert [message.encode() for message in messages] == vectors
    assert list(Decoder().messages(b"".join(vectors))) == messages
    assert [page_board.pack(*page_board.unpack(vector[:-1])) for vector in vectors] == vectors


@seeded
@given(st.binary(max_size=40), st.integers(0, 700))
def test_frames_agree_with_an_implementation_from_the_page(head, padding):
    payload = head + b"x" * padding
    assert page_board.unpack(frame(3, payload)[:-1]) == (3, payload)
    assert list(Deframer().feed(page_board.pack(3, payload))) == [(3, payload)]


@seeded
@given(st.binary(max_size=300), st.integers(1, 50))
def test_a_message_is_found_after_any_noise_in_any_pieces(noise, size):
    wire, decoder = noise + b"\0" + IDENTITY.encode(), Decoder()
    pieces = (wire[i : i + size] for i in range(0, len(wire), size))
    assert [message for piece in pieces for message in decoder.messages(piece)] == [IDENTITY]


@seeded
@given(st.sampled_from([1, 2, 3, 4, 0x81, 0x82, 0x83, 0x84, 0x85, 0x99]), st.binary(max_size=60))
def test_a_whole_frame_with_any_payload_is_read_or_counted(kind, payload):
    decoder = Decoder()
    assert len(list(decoder.messages(frame(kind, payload)))) + decoder.damaged == (kind != 0x99)


def test_no_flipped_bit_makes_another_verdict():
    wire = VerdictMessage(50, 100, 1, 0.75, 0.25, 120).encode()
    for bit in range(8 * len(wire)):
        flipped = (int.from_bytes(wire, "little") ^ 1 << bit).to_bytes(len(wire), "little")
        assert list(Decoder().messages(flipped + b"\0")) == []


def test_a_stream_with_no_end_of_frame_takes_no_memory():
    deframer = Deframer()
    for _ in range(1000):
        assert list(deframer.feed(b"x" * 1000)) == []
    assert len(deframer._rest) < 3000
    assert list(deframer.feed(b"\0" + frame(1, b""))) == [(1, b"")]


class Summing(Endpoint):
    def __init__(self):
        super().__init__(Identity("sum", "", (("x", 0.0),), ("healthy",), 1000, 4, 2))
        self.judged, self.learnt = [], []

    def commission(self, window):
        self.learnt.append(window[:, 0].tolist())

    def judge(self, first, window):
        self.judged.append((first, window[:, 0].tolist()))
        yield from ()

    def take(self, *messages):
        return list(Decoder().messages(b"".join(self.feed(b"".join(m.encode() for m in messages)))))


def ramp(first, values, commissioning=False):
    return Samples(first % WRAP, commissioning, struct.pack(f"<{len(values)}h", *values))


def test_the_python_board_keeps_its_windows_across_the_wrap_and_skips_those_with_a_gap():
    board = Summing()
    board.take(Start(1, WRAP - 1, (32768.0,)), ramp(-5, [-5, -4, -3]), ramp(-2, [-2, -1, 0, 1]))
    board.take(ramp(3, [3, 4, 5, 6]))
    assert board.judged == [
        (WRAP - 5, [-5, -4, -3, -2]),
        (WRAP - 3, [-3, -2, -1, 0]),
        (3, [3, 4, 5, 6]),
    ]


def test_the_python_board_learns_only_from_windows_wholly_in_commissioning():
    board = Summing()
    board.take(Start(1, 4, (32768.0,)), ramp(0, [0]), ramp(1, range(1, 7), True), ramp(7, [7]))
    assert board.learnt == [[2, 3, 4, 5]]
    assert board.judged == [(4, [4, 5, 6, 7])]


def test_the_python_board_asks_to_be_started_and_ignores_a_repeated_start():
    board, start = Summing(), Start(9, 4, (1.0,))
    assert board.take(ramp(0, [0]), ramp(1, [0]), Sync(1)) == [board.identity] * 2
    assert board.take(start, ramp(0, [0]), start, Sync(2)) == [Ready(9), Ready(9), Ack(2, 1, 0)]
