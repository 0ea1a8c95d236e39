"""Resets a board before each run: by the port's control lines, or by a user's command."""

import subprocess
import time
from pathlib import Path
from typing import Annotated, Literal, Self

import serial
from pydantic import BeforeValidator, Field, model_validator

from rotortwin.boards.program import Command, find_command
from rotortwin.errors import BenchError, InputError
from rotortwin.files.document import Section
from rotortwin.files.units import Seconds
from rotortwin.hil.link.board import Board, ResetControl
from rotortwin.hil.link.port import present_name
from rotortwin.system.children import without_passwords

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


class Reset(ResetControl):
    """It comes once the port is open, so that a ready word is heard.

    A command that names the port comes before, as does any for a board that is a process.
    """

    def __init__(self, section: ResetSection, folder: Path, board: Board) -> None:
        if section.line and (board.is_process or board.url.startswith("socket://")):
            raise InputError(f"{board.url} has no control lines. Reset it by a command.")
        self._section = section
        self._folder = folder
        self._port_name = board.url
        words = section.command or []
        self._command = find_command(words, folder) if words else []
        names_it = any(name in word for word in words for name in ("{port}", board.url))
        self._comes_first = board.is_process or names_it

    def __str__(self) -> str:
        line = self._section.line
        return f"a pulse on {line.upper()}" if line else " ".join(self._words())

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
        else:
            self._run_command()

    def _pulse(self, port: serial.SerialBase) -> None:
        # An ESP32 resets while RTS alone is asserted. It then runs its firmware, and not its
        # bootloader, if both were released last. An Arduino resets as DTR becomes asserted.
        by_rts = self._section.line == "rts"
        try:
            _set_lines(port, rts=False, dtr=False)
        except OSError as error:
            raise BenchError(
                f"cannot reset the board: {port.port} has no control lines "
                f"({error.strerror or error})."
            ) from None
        try:
            _set_lines(port, rts=by_rts, dtr=False)
            time.sleep(_PULSE)
            port.read(port.in_waiting)  # said before the reset; a flush would raise no OSError
            _set_lines(port, rts=False, dtr=not by_rts)
        except OSError:
            port.close()  # the reset has taken a USB port away

    def _words(self) -> list[str]:
        return [word.replace("{port}", present_name(self._port_name)) for word in self._command]

    def _run_command(self) -> None:
        try:
            done = subprocess.run(
                self._words(),
                cwd=self._folder,
                env=without_passwords(),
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


def _set_lines(port: serial.SerialBase, rts: bool, dtr: bool) -> None:
    # In this order, because Windows' usbser.sys passes RTS on only with the next write of DTR.
    port.rts = rts
    port.dtr = dtr
