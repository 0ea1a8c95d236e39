"""The errors that users see. Each message says where, what, and what to do."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""A full disk is the bench's error, where a folder that cannot be written at all is bad input."""


class InputError(ValueError):
    """A file or an argument is wrong. The command exits with 2."""


class BenchError(RuntimeError):
    """The bench could not do its job, so nothing is known of the board. Exits with 3."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the sentence that follows "unknown X": the nearest choice, or all of them."""
    known = list(choices)
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none to choose from."
