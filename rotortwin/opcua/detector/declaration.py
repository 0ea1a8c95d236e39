"""Checks what a client says that it reads and reports, and makes a board's identity of it."""

from collections.abc import Sequence

from rotortwin.errors import InputError, suggest
from rotortwin.hil.link.framing import MAX_PAYLOAD
from rotortwin.hil.link.messages import Identity
from rotortwin.hil.observe import MachineInfo
from rotortwin.scoring.labels import LABEL_RULE, is_label
from rotortwin.twin.machine import VIBRATION_RATE

_LONGEST_NAME = 100
_MOST_CHANNELS, _MOST_LABELS = 64, 255
_HIGHEST_RATE = 1e6
_LONGEST_WINDOW = 3600.0
_ROWS_IN_A_FRAME = 1024


def identity_of(
    name: str,
    version: str,
    channels: Sequence[str],
    rate: float,
    window: float,
    period: float,
    labels: Sequence[str],
) -> Identity:
    """The rate is in hertz, and the window and the period in seconds."""
    for what, text in (("Name", name), ("Version", version)):
        if not text.isprintable() or not 0 < len(text.encode()) <= _LONGEST_NAME:
            raise InputError(f"{what} must be one line of 1 to {_LONGEST_NAME} bytes.")
    if not (1 <= rate <= _HIGHEST_RATE and rate == round(rate)):
        raise InputError(f"Rate must be a whole number of samples a second, not {rate:g}.")
    identity = Identity(
        name,
        version,
        tuple((each, 0.0) for each in _names("Channels", channels, _MOST_CHANNELS)),
        _names("Labels", labels, _MOST_LABELS),
        round(rate),
        _samples("Window", window, rate),
        _samples("Period", period, rate),
        _ROWS_IN_A_FRAME,
    )
    for label in identity.labels:
        if not is_label(label):
            raise InputError(f"Labels: {LABEL_RULE}, not {label!r:.60}.")
    if len(identity.payload()) > MAX_PAYLOAD:
        raise InputError(f"The names and the labels together take over {MAX_PAYLOAD} bytes.")
    return identity


def check_against(machine: MachineInfo, identity: Identity) -> None:
    """The bench would find these too, but could tell only its own user."""
    offered = [channel.name.lower() for channel in machine.all_channels]
    names = {name for name, _ in identity.channels}
    for name in sorted(names - set(offered)):
        raise InputError(
            f"Channels: this {machine.kind} has no {name!r:.60}. {suggest(name, offered)}"
        )
    shakes = any(channel.name in names for channel in machine.vibration_channels)
    highest = VIBRATION_RATE if shakes else machine.rate
    if identity.rate > highest * (1 + 1e-9):
        raise InputError(f"Rate: these channels have only {highest:g} Hz.")


def _names(what: str, given: Sequence[str], most: int) -> tuple[str, ...]:
    names = tuple(each.lower() for each in given)
    if not 0 < len(names) <= most:
        raise InputError(f"{what} needs 1 to {most} names.")
    if len(set(names)) < len(names):
        raise InputError(f"{what}: a name stands twice.")
    return names


def _samples(what: str, seconds: float, rate: float) -> int:
    if not (0 < seconds <= _LONGEST_WINDOW and round(seconds * rate)):
        raise InputError(
            f"{what} is in seconds, from one sample to {_LONGEST_WINDOW:g} s, not {seconds:g}."
        )
    return round(seconds * rate)
