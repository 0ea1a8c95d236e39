"""Checks a user's password, so that guessing is slow and a stale password holds nobody up.

To delay the answer to a wrong password would not be enough: a guesser who hears nothing at once
hangs up, and tries the next. So the limit is on the comparison, and a right password takes its turn
like any other. Only one that is already known to be wrong needs no turn, as it tells nothing new.
"""

import asyncio
import hmac
import secrets
from collections import deque

from rotortwin.opcua.allowance import Allowance

FREE_GUESSES = 20
GUESS_INTERVAL = 1.0
_REMEMBERED = 1000


class _Queue:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.guesses = Allowance(FREE_GUESSES, GUESS_INTERVAL)


class Password:
    def __init__(self, right: str) -> None:
        # Wrong passwords are often right elsewhere, so only their digests are kept.
        self._key = secrets.token_bytes(32)
        self._right = self._digest(right)
        self._wrong: deque[bytes] = deque(maxlen=_REMEMBERED)
        self._familiar: deque[str] = deque(maxlen=_REMEMBERED)
        """The addresses from which the user has logged in. Strangers cannot hold those up."""
        self._for_familiar, self._for_strangers = _Queue(), _Queue()

    async def matches(self, given: str, address: str) -> bool:
        digest = self._digest(given)
        if digest in self._wrong:
            return False
        queue = self._for_familiar if address in self._familiar else self._for_strangers
        async with queue.turn:
            while digest not in self._wrong and (wait := queue.guesses.wait()):
                await asyncio.sleep(wait)
            # Nothing is awaited from here on, so a guess is paid for even if its client hangs up.
            if hmac.compare_digest(digest, self._right):
                if address not in self._familiar:
                    self._familiar.append(address)
                return True
            if digest not in self._wrong:
                self._wrong.append(digest)
                queue.guesses.spend()
            return False

    def _digest(self, password: str) -> bytes:
        return hmac.digest(self._key, password.encode(), "sha256")
