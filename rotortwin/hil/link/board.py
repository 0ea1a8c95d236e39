"""A board, as the bench reaches it."""

from dataclasses import dataclass, field
from typing import Any

from rotortwin.hil.link.plain_section import Plain
from rotortwin.scoring.reasons import Reason

Port = Any
"""One of pyserial's, which readers of stored runs need not import."""


class ResetControl:
    """The bench's hold on a board, beyond its bytes. This one has none."""

    def switch_on(self, port: Port) -> None:
        """Start or reset the board. The port is open, so that its first words are heard."""

    def restart(self, port: Port) -> None:
        """Reset the board in the middle of a run. A port left closed is waited for."""

    def exit_status(self) -> int | None:
        """Return how the board ended, if it is a user's program and has."""
        return None

    def time_starved(self) -> float:
        """Return the seconds in all for which the board was ready to run, and had no processor."""
        return 0.0

    def explain(self, error: Reason) -> Reason:
        """Return a bench error in words that suit this kind of board."""
        return error


@dataclass(frozen=True)
class Board:
    name: str
    """As the user gave it."""
    kind: str
    """`port` or `emulator` for what is behind a user's port or URL, or else the kind of process."""
    url: str
    baud: int = 921_600
    latches: bool = False
    plain: Plain | None = None
    """What it speaks in place of the wire protocol."""
    resettable: bool = field(default=False, compare=False)
    """Its file says how. A process needs none."""
    control: ResetControl = field(default_factory=ResetControl, compare=False, repr=False)
    stop_bits: int = 1
    hello_timeout: float = field(default=0.0, compare=False)
    """It gets at least this long to answer the hello, whatever a command asks."""
    trips: tuple[str, ...] = ()
    """The labels that open the contactor."""
    recloses: tuple[str, ...] = ()

    def time_for_hello(self, asked: float) -> float:
        return max(self.hello_timeout, asked)

    @property
    def is_process(self) -> bool:
        """The bench itself starts it, or its gateway, so no line, cable or reset is in doubt."""
        return self.kind not in ("port", "emulator")

    @property
    def is_client(self) -> bool:
        """It is an OPC UA client, behind a gateway that speaks the wire protocol."""
        return self.kind == "opcua"

    @property
    def is_ours(self) -> bool:
        """It runs a model with rotortwin's own code, rather than a user's."""
        return self.kind in ("builtin", "native", "qemu")

    @property
    def forgets_at_the_start(self) -> bool:
        """Our own code drives its model, and begins each run with nothing learnt."""
        return self.is_ours or self.kind in ("onnx", "tflite")

    @property
    def virtual(self) -> bool:
        """No hardware is tested."""
        return self.kind != "port"

    @property
    def bits_per_byte(self) -> int:
        return 1 + 8 + self.stop_bits

    @property
    def byte_rate(self) -> float:
        return self.baud / self.bits_per_byte


NO_BOARD = Board("none", "none", "")
