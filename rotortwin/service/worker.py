"""The process of one machine of a plant. Commands come on its input, and all else leaves by its
output. It stops when its input ends.
"""

import os
import threading

from rotortwin.errors import BenchError, InputError
from rotortwin.hil.feed import Feed, updates
from rotortwin.service.loop import ServeLoop
from rotortwin.system.children import keep_streams_private

_DRAIN_TIMEOUT = 5.0


def main() -> None:
    reading, writing = keep_streams_private()
    commands, stop = updates(os.fdopen(reading, "rb")), threading.Event()
    if (setup := next(commands, None)) is None:
        return
    config, phase, first = setup
    loop, feed = ServeLoop(config, stop, phase), Feed(os.fdopen(writing, "wb"))

    def obey() -> None:
        for command in commands:
            loop.submit(command)
        stop.set()

    threading.Thread(target=obey, daemon=True).start()
    try:
        loop.run([feed], feed, first, gives_up=False)
    except (BenchError, InputError) as error:
        feed(BenchError(str(error)))
    finally:
        feed.close(_DRAIN_TIMEOUT)


if __name__ == "__main__":
    main()
