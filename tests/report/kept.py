"""A run folder with known mistakes in it."""

from dataclasses import replace

from rotortwin.bench import run_board
from rotortwin.boards.attach import plan_board
from rotortwin.hil.run import RunOptions
from rotortwin.scenarios.scenario_file import load_scenario
from tests.hil.page_board import Honest, listening
from tests.hil.runs import write

FAULTS = """
description: Two faults, one after the other.
machine: induction-1.1kw
duration: 8 s
timeline:
  - {at: 0 s, load: 60 %}
  - {at: 0 s, commission: 0.5 s}
  - {at: 2.05 s, inject: open_phase/a, for: 1.95 s}
  - {at: 5.5 s, inject: overload, severity: 180 %, for: 1.5 s}
expect: {settle: 0.5 s}
"""


class Careless(Honest):
    """Wrong on the window that ends at 1.3 s, and silent on the one that ends at 3.5 s."""

    def answer(self, first, label):
        if first != 3400:
            self.say(first, "overload" if first == 1200 else label)


def keep(folder, board, text=FAULTS, clock="lockstep", control=False, **options):
    with listening(board) as url:
        scenario = load_scenario(write(folder, text))
        scenario = replace(scenario, expect=scenario.expect.replaced({"control": control}))
        options = RunOptions(clock, 1, **options)
        return run_board(scenario, plan_board(url), folder / "run", options)
