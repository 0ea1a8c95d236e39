"""What scripts are waiting for, besides time: a verdict, or a signal to pass a level."""

from dataclasses import dataclass

import simpy

from rotortwin.scoring.labels import names
from rotortwin.twin.machine import Floats


@dataclass(frozen=True)
class Threshold:
    column: int
    below: float
    above: float


class Watches:
    """A script wakes at the next step, so that its changes fall between steps like any other."""

    def __init__(self, env: simpy.Environment) -> None:
        self.verdicts: dict[simpy.Event, str] = {}
        self.levels: dict[simpy.Event, Threshold] = {}
        self._env = env
        self._met: dict[simpy.Event, str | float] = {}

    def __bool__(self) -> bool:
        return bool(self.verdicts or self.levels)

    def watch(self, what: str | Threshold, steps: int | None) -> simpy.Event:
        """Return an event whose value is the label or signal that met it, or None after `steps`."""
        event = self._env.event()
        if isinstance(what, Threshold):
            self.levels[event] = what
        else:
            self.verdicts[event] = what
        if steps is not None:
            self._fire(event, None, steps)
        return event

    def hear(self, label: str) -> None:
        for event, wanted in self.verdicts.items():
            if names(label, wanted, "place"):
                self._met.setdefault(event, label)

    def see(self, signals: Floats) -> None:
        for event, level in self.levels.items():
            values = signals[:, level.column]
            beyond = values[(values < level.below) | (values > level.above)]
            if len(beyond):
                self._met.setdefault(event, float(beyond[0]))

    def wake(self, step: int) -> None:
        for event in list(self._met):
            self._fire(event, self._met[event], step - int(self._env.now))

    def _fire(self, event: simpy.Event, value: str | float | None, steps: int) -> None:
        def fire(_: simpy.Event) -> None:
            self.verdicts.pop(event, None)
            self.levels.pop(event, None)
            # What came in the last step of a wait is in time.
            outcome = self._met.pop(event, value)
            if not event.triggered:
                event.succeed(outcome)

        self._env.timeout(steps).callbacks.append(fire)
