"""What the operator has done to a run, and whether one more entry would fit it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from rotortwin.scenarios.dry_run import NullTwin
from rotortwin.scenarios.entries import DrawnEntry
from rotortwin.scenarios.scenario import Scenario, timeline_rng
from rotortwin.twin.machine import Fault

MARGIN = 0.5
"""An entry is played up to this many seconds after the moment that it was checked for."""


class OperatorHistory:
    """Keeps only the entries that still bear on the run, so it does not grow with time."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, object], DrawnEntry] = {}

    def note(self, entry: DrawnEntry) -> None:
        """Take an entry that was played at its `at`."""
        bare = DrawnEntry(entry.where, entry.at, {}, None, None, None, None)
        if entry.clear:
            own = self._entries.pop(("inject", entry.clear), None)
            if not own or (own.length and own.at + own.length <= entry.at):
                self._entries["clear", (entry.clear, entry.at)] = replace(bare, clear=entry.clear)
        for name, value in entry.settings.items():
            self._entries["set", name] = replace(bare, settings={name: value})
        if entry.commission:
            self._entries["commission", None] = replace(bare, commission=entry.commission)
        if entry.inject:
            self._entries["inject", entry.inject.label] = replace(
                bare, inject=entry.inject, length=entry.length
            )

    def check(self, scenario: Scenario, seed: int, entry: DrawnEntry) -> None:
        """Raise InputError if the machine could not take `entry`, or the scenario then go on."""

        def check_if_to_come(settings: Mapping[str, float], faults: Sequence[Fault]) -> None:
            if timeline.now >= entry.at:
                scenario.machine.check(settings, faults)

        timeline = scenario.timeline(timeline_rng(seed), partial(NullTwin, check=check_if_to_come))
        longer = replace(
            entry,
            length=entry.length and entry.length + MARGIN,
            commission=entry.commission and entry.commission + MARGIN,
        )
        for each in (*self._entries.values(), longer):
            timeline.env.process(each.play(timeline))
        timeline.run_to(scenario.steps - 1)
