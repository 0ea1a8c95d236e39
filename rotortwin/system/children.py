"""Child processes that outlive neither their use nor their parent, and that Ctrl-C passes by."""

import os
import re
import runpy
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from rotortwin.system.outputs import print_any_letter

_GRACE = 2.0
_PASSWORD_VARIABLE = re.compile(r"ROTORTWIN_\w*PASSWORD")

living: set[int] = set()
"""The process ids of the children."""


def python_module(module: str, *arguments: str) -> list[str]:
    through = [__name__] if sys.platform == "win32" else []  # see the end of this file
    # -P: a user's own `serial.py` in the working folder must not shadow the library.
    return [sys.executable, "-P", "-m", *through, module, *arguments]


def without_passwords(environment: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the environment for a child, which may be a board that could log in with them."""
    variables = os.environ if environment is None else environment
    return {
        name: text for name, text in variables.items() if not _PASSWORD_VARIABLE.fullmatch(name)
    }


def keep_streams_private() -> tuple[int, int]:
    """In a child: return its input and output, which a user's `print` then cannot reach."""
    private = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return private


@contextmanager
def child(
    command: Sequence[str], creationflags: int = 0, **streams: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a command, which must end by itself when its input does.

    It gets a session of its own, so that the parent can still finish its run after a Ctrl-C.
    """
    flags = creationflags | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    streams["env"] = without_passwords(streams.get("env"))
    process = subprocess.Popen(command, start_new_session=True, creationflags=flags, **streams)
    living.add(process.pid)
    try:
        yield process
    finally:
        living.discard(process.pid)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE)
        process.kill()
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
            with suppress(OSError):
                pipe.close()


if sys.platform == "win32" and __name__ == "__main__":
    # Unlike Ctrl-C, Ctrl-Break reaches every process of the console, whatever its group.
    signal.signal(signal.SIGBREAK, signal.SIG_IGN)
    print_any_letter()
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
