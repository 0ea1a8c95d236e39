"""Resets a board before each run: by the port's control lines, or by a user's command."""

import subprocess
import time
from pathlib import Path
from typing import Annotated, Literal, Self

import serial
from pydantic import BeforeValidator, Field, model_validator

from rotortwin.boards.program import Command, find_command
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.observe import Board, Power
from rotortwin.hil.transport import reopen_port
from rotortwin.scenarios.document import Section
from rotortwin.scenarios.units import Seconds

_PULSE = 0.1
_COMMAND_TIMEOUT = 120.0


class ResetSection(Section):
    line: Annotated[Literal["rts", "dtr"], BeforeValidator(lambda v: str(v).lower())] | None = None
    command: Command | None = None
    wait: Annotated[Seconds, Field(ge=0, le=600)] = 0.0

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if (self.line is None) == (self.command is None):
            raise InputError("give either 'line' (rts or dtr) or 'command'.")
        return self


class Reset(Power):
    """It comes once the port is open, so that a ready word is heard.

    A command that names the port comes before, as does any for a board that is a process.
    """

    def __init__(self, section: ResetSection, folder: Path, board: Board) -> None:
        if section.line and (board.virtual or board.url.startswith("socket://")):
            raise InputError(f"{board.url} has no control lines. Reset it by a command.")
        self._section = section
        self._folder = folder
        words = [word.replace("{port}", board.url) for word in section.command or ()]
        self._command = find_command(words, folder) if words else []
        self._comes_first = board.virtual or any(board.url in word for word in words)

    def __str__(self) -> str:
        line = self._section.line
        return f"a pulse on {line.upper()}" if line else " ".join(self._command)

    def before_opening(self) -> None:
        if self._comes_first:
            self._run_command()

    def switch_on(self, port: serial.SerialBase) -> None:
        if self._section.line:
            self._pulse(port)
        elif not self._comes_first:
            self._run_command()
        time.sleep(self._section.wait)

    def restart(self, port: serial.SerialBase) -> None:
        if self._section.line:
            self._pulse(port)
        elif self._comes_first:
            port.close()
            self._run_command()
            reopen_port(port)
        else:
            self._run_command()

    def _pulse(self, port: serial.SerialBase) -> None:
        # An ESP32 is held in reset while RTS alone is asserted, and boots its firmware if DTR is
        # not. An Arduino resets as DTR becomes asserted.
        try:
            port.dtr, port.rts = False, self._section.line == "rts"
            time.sleep(_PULSE)
            port.reset_input_buffer()
            port.rts = False
            # After RTS, because some Windows drivers pass that on only along with DTR.
            port.dtr = self._section.line == "dtr"
        except OSError as error:
            raise BenchError(
                f"cannot reset the board: {port.port} has no control lines ({error.strerror})."
            ) from None

    def _run_command(self) -> None:
        try:
            done = subprocess.run(
                self._command,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=_COMMAND_TIMEOUT,
                text=True,
                errors="replace",
            )
        except subprocess.TimeoutExpired:
            raise BenchError(f"the reset command took over {_COMMAND_TIMEOUT:g} s.") from None
        except OSError as error:
            raise BenchError(f"cannot run {self._command[0]}: {error.strerror}.") from None
        if done.returncode:
            said = " ".join(done.stdout.splitlines()[-3:])
            raise BenchError(f"the reset command ended with exit code {done.returncode}. {said}")
