"""Checks what a board asks for against the machine and the line, and settles how it is sent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rotortwin.errors import BenchError, suggest
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.framing import MAX_PAYLOAD, frame_size
from rotortwin.hil.link.messages import WRAP, Identity, Samples
from rotortwin.scoring.labels import LABEL_RULE, is_label
from rotortwin.twin.adc_format import AdcFormat
from rotortwin.twin.machine import STEPS_PER_SECOND, Channel, Machine

MAX_LINE_SHARE = 0.95
"""The rest of the line is for catching up after a late step, and for a baud rate a little off."""
MAX_STEPS_PER_FRAME = 20


@dataclass(frozen=True)
class StreamConfig:
    channels: tuple[Channel, ...]
    """The machine's, in the board's order."""
    format: AdcFormat
    max_rows: int
    steps_per_frame: int
    """In real time. More than one only where a frame per step would not fit the line."""
    line_share: float


def negotiate(identity: Identity, machine: Machine, board: Board) -> StreamConfig:
    check_identity(identity)
    if board.plain:
        board.plain.check_units(machine)
    offered, names = machine.channels_by_name(), [name for name, _ in identity.channels]
    for name in names:
        if name.lower() not in offered:
            raise BenchError(
                f"the board asks for channel {name!r}, which this {machine.kind} does not have. "
                f"{suggest(name, offered)}"
            )
    if identity.rate > machine.highest_rate(names):
        raise BenchError(
            f"the board asks for {identity.rate} Hz, but this {machine.kind} has only "
            f"{machine.rate_of(names):g} Hz."
        )
    channels = tuple(offered[name.lower()] for name in names)
    return StreamConfig(channels, adc_format(identity, channels), *budget(identity, board))


def adc_format(identity: Identity, channels: Sequence[Channel]) -> AdcFormat:
    """A range that the board leaves open is its channel's. Each is rounded as on the wire."""
    full_scales = tuple(
        float(np.float32(asked or channel.full_scale))
        for (_, asked), channel in zip(identity.channels, channels, strict=True)
    )
    return AdcFormat(
        identity.rate, full_scales, identity.bits, identity.signed, identity.anti_alias
    )


def rows_per_frame(identity: Identity) -> int:
    fitting = (MAX_PAYLOAD - Samples.HEAD.size) // (2 * len(identity.channels))
    return min(identity.max_rows, fitting)


def budget(identity: Identity, board: Board) -> tuple[int, int, float]:
    """Return the most samples in a frame, the steps per frame, and their share of the line."""
    channels, baud, plain = len(identity.channels), board.baud, board.plain
    max_rows = rows_per_frame(identity)
    if plain:
        needs = {1: identity.rate * plain.sample_bytes}
    else:
        # A client gets nothing before a window's end, so small frames would only load its gateway.
        choices = range(MAX_STEPS_PER_FRAME if board.is_client else 1, MAX_STEPS_PER_FRAME + 1)
        needs = {steps: _byte_rate(identity, max_rows, steps) for steps in choices}
    needs = {steps: board.bits_per_byte * need for steps, need in needs.items()}
    steps = next((steps for steps, need in needs.items() if need <= MAX_LINE_SHARE * baud), None)
    if steps is None:
        least = min(needs.values()) / MAX_LINE_SHARE
        size = f", at up to {plain.sample_bytes:g} bytes a sample," if plain else ""
        stop_bits = " with two stop bits" if board.stop_bits == 2 else ""
        raise BenchError(
            f"{channels} channels at {identity.rate} Hz{size} need {math.ceil(least)} baud"
            f"{stop_bits}, but {board.name} is set to {baud}. "
            "Ask for a lower rate, or raise the baud rate."
        )
    return max_rows, steps, needs[steps] / baud


def _byte_rate(identity: Identity, max_rows: int, steps: int) -> float:
    rows = identity.rate * steps / STEPS_PER_SECOND
    frames = identity.rate / rows * math.ceil(rows / max_rows) if rows > 1 else identity.rate
    if steps > 1:  # the end of a window is sent at once, which splits a frame
        frames = min(frames + identity.rate / identity.period, identity.rate)
    data = 2 * len(identity.channels) * identity.rate
    payload = Samples.HEAD.size + math.ceil(data / frames)
    overhead = frame_size(payload) - payload + Samples.HEAD.size
    return data + frames * overhead


def check_identity(identity: Identity) -> None:
    def refuse(cause: str) -> BenchError:
        return BenchError(f"the board's answer to the hello is not usable: {cause}.")

    for name in ("rate", "window", "period", "max_rows"):
        if not 0 < getattr(identity, name) < WRAP // 4:
            raise refuse(f"its {name} is {getattr(identity, name)}")
    if not 2 <= identity.bits <= 16:
        raise refuse(f"it asks for {identity.bits} bits, and 2 to 16 can be sent")
    if not identity.channels or not identity.labels:
        raise refuse("it needs at least one channel and one label")
    for name, full_scale in identity.channels:
        if not 0 <= full_scale < math.inf:
            raise refuse(f"the full scale of {name!r} is {full_scale}")
    for label in identity.labels:
        if not is_label(label):
            raise refuse(f"{LABEL_RULE}, not {label!r}")
