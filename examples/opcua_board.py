"""An OPC UA client as the board. It needs asyncua and numpy, and nothing of rotortwin.

rotortwin run induction-open-phase --board opcua
python examples/opcua_board.py opc.tcp://127.0.0.1:4840     # in a second terminal
"""

import os
import sys

import numpy as np
from asyncua.sync import Client

LABELS = ["healthy", "open_phase/a", "open_phase/b", "open_phase/c"]
RATE, WINDOW = 1000, 100  # samples a second, and in a window

client = Client(sys.argv[1])
client.set_user("detector")
client.set_password(os.environ["ROTORTWIN_DETECTOR_PASSWORD"])
with client:
    call = client.get_node("ns=2;s=Twin.Detector").call_method
    seconds = WINDOW / RATE
    call("2:Declare", "open-line", "1.0", ["ia", "ib", "ic"], RATE, seconds, seconds, LABELS)
    state, run, end = "", 0, 0
    while state != "done":
        state, run, first, _, _, due, samples = call("2:Read", run, end)
        block = np.reshape(samples, (-1, 3))
        end = first + len(block)
        if state == "begin":  # a new run: forget the last
            window = block
        elif state == "block":
            window = np.vstack([window, block])[-WINDOW:]
        if due:
            rms = window.std(axis=0)
            label = LABELS[1 + rms.argmin()] if rms.min() < 0.1 * rms.max() else "healthy"
            call("2:Report", run, end, label, 1.0, 0.0, "")
