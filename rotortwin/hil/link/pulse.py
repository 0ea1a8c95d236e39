"""A second connection to the gateway of an OPC UA client, on which it shows that it is running.

The gateway sends a byte at each beat of a fixed grid, and skips those for which it is late.
"""

ASK = b"P"
"""The first byte of such a connection. A run's begins with the zero before its HELLO."""
BEAT = 0.05
ALONE, DECLARED = b"0", b"1"
"""Whether a client has declared itself."""
