"""The process that prints what served machines do, so that a slow terminal blocks no step.

It is sent finished lines, so that it imports nothing and takes little memory.
"""

import pickle
import sys
from contextlib import suppress

if __name__ == "__main__":
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            print(pickle.load(sys.stdin.buffer), flush=True)
