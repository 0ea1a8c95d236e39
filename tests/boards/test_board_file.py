"""What a board file means, byte for byte, and what is refused."""

import struct

import pytest

from rotortwin.boards.attach import plan_board
from rotortwin.errors import InputError
from tests.boards.plain_runs import board_file

WORDS = struct.pack("<4h", 16384, -32768, 1, 8192)
TWO = "{ia: 10 A, speed: 3000 rpm}"


def plain(folder, **changes):
    return plan_board(board_file(folder, top="baud: 921600", **changes)).board.plain


@pytest.mark.parametrize(
    "changes, sent",
    [
        ({}, b"5.000,-3000.000\n0.000,750.000\n"),
        (
            {"text": r'{prefix: "D ", separator: "\t", newline: "\r\n", decimals: 1}'},
            b"D 5.0\t-3000.0\r\nD 0.0\t750.0\r\n",
        ),
        ({"send": "signed counts", "bits": 16}, b"16384,-32768\n1,8192\n"),
        (
            {"binary": "{type: single, header: [0xAA, 0], reply: {type: uint8}}"},
            struct.pack("<2s2f2s2f", b"\xaa", 5, -3000, b"\xaa", 10 / 32768, 750),
        ),
        (
            {
                "binary": "{type: int32, samples: 2, layout: by channel, reply: {type: int8}}",
                "send": "signed counts",
                "bits": 16,
            },
            struct.pack("<4i", 16384, 1, -32768, 8192),
        ),
    ],
)
def test_samples_are_sent_in_the_form_and_units_of_the_file(tmp_path, changes, sent):
    assert b"".join(plain(tmp_path, channels=TWO, **changes).pack(WORDS)) == sent


@pytest.mark.parametrize(
    "word, label",
    [
        ("0.00", "healthy"),
        ("-0.49", "healthy"),
        ("0.5", "fault"),
        ("7", "overload"),
        ("7.5", None),
        ("nan", None),
        ("NO", "healthy"),
        ("NOT", None),
        ("SHORT in a", "winding_short"),
        ("a.b", "fault"),
        ("axb", None),
    ],
)
def test_words_numbers_and_ranges_map_to_labels(tmp_path, word, label):
    labels = (
        "{-1..0.5: healthy, 0.5..7: fault, 7: overload, NO: healthy, "
        "SHORT*: winding_short, a.b: fault}"
    )
    assert plain(tmp_path, labels=labels).label_of(word) == label


def test_a_verdict_is_found_in_a_longer_line_however_the_bytes_arrive(tmp_path):
    text = plain(tmp_path, text='{verdict: "* class={} (*)"}').format
    lines, rest = [], b""
    for byte in b"[12] class= 1 (0.93)\r\nclass=0\r" + b"x" * 9999 + b" class=0 ()\n":
        whole, rest, _ = text.split(rest + bytes([byte]))
        lines += whole
        assert len(rest) < 300
    assert [text.read(line)[1] for line in lines] == ["1", None, None]


def test_binary_replies_are_found_again_after_a_lost_byte(tmp_path):
    binary = plain(
        tmp_path, binary="{type: single, header: S, terminator: E, reply: {type: int16}}"
    )
    packets, rest, stray = binary.format.split(b"S\1\0E" + b"S\0E" + b"S\2\0E" + b"S\3")
    assert [binary.format.read(packet)[1] for packet in packets] == ["1", "2"]
    assert (rest, stray) == (b"S\3", 3)


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"top": ""}, "'baud' is missing"),
        ({"top": "baud: 57600"}, "at up to 8 bytes a sample, need 84211 baud"),
        ({"top": "baud: 115200\nstop_bits: 1.5"}, "stop_bits"),
        ({"top": "baud: 115200\nstop_bits: 3"}, "stop_bits"),
        ({"top": "baud: 115200\nhello_timeout: 20"}, "has no unit"),
        ({"latency": None}, "'latency' is missing"),
        ({"window": "50"}, "has no unit"),
        ({"window": "0.1 ms"}, "shorter than a sample"),
        ({"rate": "100.5 Hz"}, "whole number of hertz"),
        ({"channels": "{ia: 40}"}, "a range with its unit"),
        ({"channels": "[ia, ib]"}, "expected keys and values"),
        ({"channels": "{x1: 0.0005 m}"}, "round x1 to a few steps"),
        ({"send": "offset counts"}, "counts need 'bits'"),
        ({"labels": "{0: fine}"}, "no word means 'healthy'"),
        ({"labels": "{0: healthy, 1: Broken Bar}"}, "not 'Broken Bar'"),
        ({"labels": "{0..2: healthy, 1: fault}"}, "overlap"),
        ({"labels": "{false: healthy}"}, "Put it in quotes"),
        ({"ready": "'0'"}, "both 'ready' and a verdict"),
        ({"text": r"{newline: '\r\n'}"}, "only in double quotes"),
        ({"text": "{verdict: class}"}, "needs one {}"),
        ({"binary": "{type: int16, reply: {type: int8}}"}, "a few steps"),
        ({"binary": "{type: uint16, reply: {type: int8}}"}, "do not fit uint16"),
        ({"binary": "{type: single, reply: {type: int16}}"}, "a header or a terminator"),
        ({"port": "builtin:som"}, "speaks the wire protocol"),
        ({"top": "baud: 115200\nreset: {line: rts, command: x}"}, "give either"),
        ({"top": "baud: 115200\nreset: {command: no-such-flasher}"}, "no program"),
    ],
)
def test_a_bad_board_file_is_refused_with_its_line_and_cause(tmp_path, changes, cause):
    with pytest.raises(InputError, match=r"board\.yaml:\d+: ") as raised:
        plan_board(board_file(tmp_path, **changes))
    assert cause in str(raised.value)


@pytest.mark.parametrize("written", ["0D0A", '"0d 0a"', '"0x0D, 0x0A"'])
def test_text_that_may_be_hexadecimal_is_refused_with_both_readings(tmp_path, written):
    binary = f"{{type: single, terminator: {written}, reply: {{type: uint8}}}}"
    with pytest.raises(InputError, match=r"(?i)Write \[0x0D, 0x0A\] for the bytes, or \[48, "):
        plain(tmp_path, binary=binary)
