"""Runs a board from `page_board` over a real socket."""

from rotortwin.hil.link.board import Board
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scoring.reasons import Blame
from tests.hil.page_board import listening

TWO_FAULTS = """
machine: induction-1.1kw
duration: 20 s
site: lab
timeline:
  - {at: 0 s, load: 60 %}
  - {at: 0 s, commission: 0.5 s}
  - {at: 1.5 s, load: 90 %}
  - {at: 2..6 s, inject: open_phase/a..c, for: 2..3 s}
  - {at: 11..15 s, inject: overload, severity: 170..190 %, for: 2..3 s}
"""

BRIEF = """
machine: induction-1.1kw
duration: 2 s
timeline:
  - {at: 0.5 s, inject: overload, severity: 180 %, for: 0.8 s}
expect: {settle: 0.2 s, within: 0.6 s, deadline: 0.4 s, control: false}
"""


def write(folder, text, name="scenario.yaml"):
    path = folder / name
    path.write_text(text, encoding="utf-8")
    return path


def run_against(folder, board, text=TWO_FAULTS, latches=False, baud=921_600, **options):
    options = RunOptions(**{"clock": "lockstep", "seed": 1} | options)
    with listening(board) as url:
        attached = Board("test", "port", url, baud, latches)
        return run(load_scenario(write(folder, text)), attached, options)


def broken_rules(result):
    return {reason.code for reason in result.reasons if reason.blame is Blame.BOARD}
