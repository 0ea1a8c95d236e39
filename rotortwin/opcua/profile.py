"""Who may do what on the OPC UA server."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_data_path

from rotortwin.errors import InputError
from rotortwin.files.user_files import NOT_UTF8, open_text

OPERATOR = "operator"
"""The user who steers the machines and acknowledges alarms."""
DETECTOR = "detector"
"""The user who is scored as the board: it reads samples and reports verdicts."""


@dataclass(frozen=True)
class Profile:
    secure: bool = False
    """Only SignAndEncrypt, from clients on the trust list. Otherwise an open channel for all."""
    password: str | None = field(default=None, repr=False)
    """The operator's. With none, nobody can steer."""
    pki: Path | None = None
    """The folder of certificates. None is one among the user's own data."""
    names: tuple[str, ...] = ()
    """Host names and addresses that the server's certificate must hold."""
    detector_password: str | None = field(default=None, repr=False)
    """With none, no client can be the board."""
    own: Path | None = None
    """The folder of the server's own certificate. None is its port's, within `pki`."""

    def __post_init__(self) -> None:
        if self.password and self.password == self.detector_password:
            raise InputError(
                "the operator and the detector have the same password, so the detector could log "
                "in as the operator and read the truth. Give each its own."
            )

    @property
    def passwords(self) -> dict[str, str]:
        """Return the password of each user who can log in."""
        users = {OPERATOR: self.password, DETECTOR: self.detector_password}
        return {user: password for user, password in users.items() if password}

    @property
    def needs_certificate(self) -> bool:
        return self.secure or bool(self.passwords)

    @property
    def folder(self) -> Path:
        return self.pki or user_data_path("rotortwin", appauthor=False) / "pki"


VARIABLE = "ROTORTWIN_PASSWORD"
DETECTOR_VARIABLE = "ROTORTWIN_DETECTOR_PASSWORD"
LONGEST = 128
"""In bytes: with the session's nonce, it must fit one block of the server's key."""


def read_password(file: Path | None, variable: str = VARIABLE) -> str | None:
    """Return the file's, or else the variable's, which no child process will then inherit."""
    source, password = variable, os.environ.pop(variable, "").strip()
    if file:
        try:
            with open_text(file) as text:
                source, password = str(file), text.read().strip()
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}.") from None
        if NOT_UTF8 in password:
            raise InputError(f"{file}: not text in UTF-8. Save it so.")
        if not password:
            raise InputError(f"{file}: it is empty, and should hold the password.")
    if not password.isprintable() or len(password.encode()) > LONGEST:
        raise InputError(f"{source}: expected one line of up to {LONGEST} bytes, in UTF-8.")
    return password or None
