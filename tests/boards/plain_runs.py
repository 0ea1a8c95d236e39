"""Runs a board through its board file, over a real socket and in real time."""

from rotortwin.boards.attach import plan_board
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from tests.hil.page_board import listening
from tests.hil.runs import write

OVERLOAD = """
machine: induction-1.1kw
duration: 1.6 s
timeline:
  - {at: 0 s, commission: 0.1 s}
  - {at: 0.5 s, inject: overload, severity: 180 %, for: 0.55 s}
expect: {settle: 0.1 s, within: 0.4 s}
"""

PLAIN = {
    "channels": "{ia: 40 A}",
    "rate": "1 kHz",
    "window": "50 ms",
    "latency": "80 ms",
    "ready": "READY",
    "labels": "{0: healthy, 1: overload}",
}


def board_file(folder, port="/dev/ttyUSB0", top="baud: 115200", **changes):
    plain = "".join(f"  {key}: {value}\n" for key, value in (PLAIN | changes).items() if value)
    return str(write(folder, f"port: {port}\n{top}\nplain:\n{plain}", "board.yaml"))


def run_on(folder, board, scenario=OVERLOAD, **options):
    with plan_board(board).attach() as attached:
        options = RunOptions(**{"seed": 1} | options)
        return run(load_scenario(write(folder, scenario)), attached, options)


def run_plain(folder, sketch, options=None, **changes):
    with listening(sketch) as url:
        return run_on(folder, board_file(folder, url, **changes), **options or {})
