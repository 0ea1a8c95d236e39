"""A program that starts as a board should. It then reads nothing, and repeats some bytes.

Its arguments are `wire` or `plain`, and the bytes in hex.
"""

import os
import select
import sys
import time
from contextlib import suppress

from page_board import START, Honest


def misbehave():
    flood = bytes.fromhex(sys.argv[2]) * 500
    with suppress(OSError):
        while flood:
            os.write(1, flood)
        time.sleep(60)
    sys.exit()


class Flooding(Honest):
    rate, channels = 10_000, ("ia", "ib", "ic") * 4

    def hear(self, kind, payload):
        super().hear(kind, payload)
        if kind == START:
            misbehave()


if sys.argv[1] == "wire":
    Flooding().serve(lambda size: os.read(0, size), lambda data: os.write(1, data))
while not select.select([0], [], [], 0.05)[0]:
    os.write(1, b"READY\n")
misbehave()
