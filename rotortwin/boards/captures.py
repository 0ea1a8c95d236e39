"""A board's own ADC: asking what it is, and reading its frames."""

import asyncio
import math

import numpy as np
from numpy.typing import NDArray

from rotortwin.errors import BenchError
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.link import Link
from rotortwin.hil.link.messages import Capture, Hello, Identity, Message, Record, Source, Stop
from rotortwin.hil.link.protocol import FramedProtocol
from rotortwin.twin.machine import Floats

REPEAT = 0.25
"""Seconds between requests for samples, so that a board that has reset starts again."""
_DRAIN = 0.05


def answers_a_hello(message: Message) -> bool:
    return isinstance(message, Identity | Source)


async def ask_for_source(
    link: Link, protocol: FramedProtocol, board: Board, timeout: float
) -> Source:
    # The hello ends a recording that an earlier host left running.
    for_hello = board.time_for_hello(timeout)
    if not await link.ask(Hello(), answers_a_hello, for_hello):
        raise protocol.no_hello(link.connection, for_hello)
    source = await link.ask(Record(), lambda m: isinstance(m, Source), timeout)
    if not isinstance(source, Source):
        raise BenchError(f"{board.name} answers, but its firmware offers no samples to record.")
    check_source(source)
    return source


async def stop_samples(link: Link) -> None:
    link.send(Stop())
    await asyncio.sleep(_DRAIN)


def check_source(source: Source) -> None:
    numbers = [number for _, *line in source.channels for number in line]
    if not 0 < source.rate < math.inf or not 2 <= source.bits <= 16:
        cause = f"{source.bits} bits at {source.rate:g} Hz"
    elif not numbers or not np.isfinite(numbers).all() or 0 in numbers[::2]:
        cause = "no channels, or one with no scale"
    else:
        return
    raise BenchError(f"the board cannot be recorded: it declares {cause}.")


def count_range(source: Source) -> range:
    least = -(1 << (source.bits - 1)) * source.signed
    return range(least, least + (1 << source.bits))


def read_capture(source: Source, capture: Capture) -> tuple[Floats, NDArray[np.bool_]]:
    """Return a frame's SI values, and which were clipped. A frame of broken rows has none."""
    scales, zeros = np.array([line for _, *line in source.channels]).T
    words = b"" if len(capture.words) % (2 * len(scales)) else capture.words
    counts = np.frombuffer(words, "<i2" if source.signed else "<u2").reshape(-1, len(scales))
    possible = count_range(source)
    return (counts - zeros) * scales, (counts <= possible[0]) | (counts >= possible[-1])
