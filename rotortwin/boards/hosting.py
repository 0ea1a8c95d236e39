"""A user's detector in a process of its own. Even its check runs apart, so it sees no run."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from rotortwin.boards.builtin import DetectorBoard, serve
from rotortwin.errors import InputError
from rotortwin.files.user_code import as_input_error
from rotortwin.hil.link.messages import Log
from rotortwin.system.children import keep_streams_private, without_passwords

_IN_A_BOARD = "ROTORTWIN_IN_A_BOARD"
_CHECK = "--check"


def checked(command: list[str], path: Path) -> list[str]:
    """Return the command of a module that calls `host`, once its board could be made."""
    if _IN_A_BOARD in os.environ:
        raise InputError(
            "a board's process runs this file too. Put this under 'if __name__ == \"__main__\":'."
        )
    done = subprocess.run(
        [*command, _CHECK], env=without_passwords(), stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        raise InputError(done.stdout.decode(errors="replace") or f"{path} ended its process.")
    return command


def version_of(file: str, *others: str) -> str:
    """Return a hash of these files, and of the modules imported from beside the first."""
    folder = Path(file).resolve().parent
    sources = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    helpers = {Path(each) for each in sources if each and Path(each).parent == folder}
    paths = [Path(file), *map(Path, others), *sorted(helpers - {Path(file).resolve()})]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def host(make: Callable[[], DetectorBoard], file: str) -> None:
    """Serve a board on the standard streams. Errors are laid at the lines of the user's `file`."""
    from_host, to_host = keep_streams_private()
    only_checks = sys.argv[-1] == _CHECK
    os.environ[_IN_A_BOARD] = "1"
    sys.path.append(str(Path(file).parent))
    try:
        board = make()
    except Exception as error:
        os.write(to_host if only_checks else 2, str(as_input_error(error, file)).encode())
        sys.exit(1)
    if only_checks:
        return
    try:
        serve(board, from_host, os.dup(to_host))  # it closes what it is given
    except Exception as error:
        cause = str(as_input_error(error, file)).replace(file, Path(file).name)
        os.write(to_host, Log(cause).encode())
        sys.exit(1)
