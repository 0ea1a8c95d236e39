"""Plays a scenario: the timeline and the site steer the twin, and the sensors measure it."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from rotortwin.errors import BenchError
from rotortwin.scenarios.heat import Heat, first_temperatures
from rotortwin.scenarios.own_machines import blaming
from rotortwin.scenarios.scenario import Scenario, timeline_rng
from rotortwin.scenarios.site_motion import SiteMotion
from rotortwin.scoring.progress import HottestWinding
from rotortwin.twin.heat.motor import HeatedMotor
from rotortwin.twin.heat.settling import settings_at
from rotortwin.twin.machine import (
    RECENT_STEPS,
    STEPS_PER_SECOND,
    VIBRATION_RATE,
    Fault,
    Floats,
    Twin,
    samples_before,
)
from rotortwin.twin.motors import temperature_of
from rotortwin.twin.sensors import Sensors

BLOCK_STEPS = 500


class _NoTwin:
    def set(self, name: str, value: float) -> None: ...
    def inject(self, fault: Fault) -> None: ...
    def clear(self, label: str) -> None: ...


class _Recent:
    """The samples of the last `steps`."""

    def __init__(self, columns: int, rate: float, steps: int) -> None:
        self._rate = rate
        self._blocks = deque([np.empty((0, columns))])
        self._rows, self._rows_to_keep = 0, samples_before(steps, rate)

    def add(self, block: Floats) -> None:
        if len(block):
            self._blocks.append(block)
            self._rows += len(block)
            while self._rows - len(self._blocks[0]) >= self._rows_to_keep:
                self._rows -= len(self._blocks.popleft())

    def samples(self, steps: int = RECENT_STEPS) -> Floats:
        latest, missing = [], samples_before(steps, self._rate)
        for block in reversed(self._blocks):
            latest.append(block if len(block) <= missing else block[-missing:])
            if (missing := missing - len(block)) <= 0:
                break
        return np.concatenate(latest[::-1])


class Player:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.step = 0
        self.machine = machine = scenario.machine
        self._columns, self._seed = len(machine.channels), seed
        self._sensors = [Sensors(machine.channels, seed)]
        self.heat: Heat | None = None
        with blaming(machine):
            # Whatever happens at time zero decides where the twin starts.
            self.timeline = timeline = scenario.timeline(timeline_rng(seed), lambda _: _NoTwin())
            timeline.run_to(0)
            self._site = SiteMotion(machine, timeline, seed, self.start_heat)
            settings, first = timeline.settings | self._site.values, None
            if isinstance(machine, HeatedMotor):
                _ = machine.thermal  # sized now, since the heat may start in the middle of a run
                if scenario.heat is not None:
                    first = first_temperatures(machine, scenario.heat, seed, settings)
                    settings |= settings_at(first)
            self.twin = machine.start(seed, settings, scenario.standstill)
            if not isinstance(self.twin, Twin):
                raise TypeError(f"start() must return a twin, not {self.twin!r:.40}")
            self._site.twin = self.twin
            if first is not None:
                self._start_heat_at(first)
            timeline.hand_over(self._site)
        timeline.watch(self.twin)
        self.truth = timeline.truth
        self.recent_signals = _Recent(self._columns, machine.rate, RECENT_STEPS)
        self.recent_vibration = _Recent(
            len(machine.vibration_channels), VIBRATION_RATE, STEPS_PER_SECOND
        )
        self.vibration: Floats | None = None
        """What was measured in the last `advance`, once it has been started."""
        self.on_advance: Callable[[Floats], None] | None = None
        """Is given the measured signals."""

    def start_vibration(self) -> None:
        """Have a machine that vibrates compute that too. Call it before the first step."""
        if self.vibration is None and (channels := self.machine.vibration_channels):
            self.twin.start_vibration()
            self._site.start_vibration()
            self._sensors.insert(1, Sensors(channels, self._seed, bank=1))
            self.vibration = np.empty((0, len(channels)))

    def start_heat(self) -> None:
        """Have the temperatures follow the losses from now on, if the machine can."""
        if self.heat is None and isinstance(self.machine, HeatedMotor):
            self._start_heat_at(self.machine.thermal.around(temperature_of(self._site.values)))

    def _start_heat_at(self, temperatures: Floats) -> None:
        assert isinstance(self.machine, HeatedMotor)
        self.heat = Heat(self.machine, self.twin, self._seed, temperatures)
        self._sensors.append(self.heat.sensors)
        self._site.leave_temperature(self.heat.winding)
        self.timeline.env.process(self.timeline.watch_heat(self.heat.is_overheated, self.step))

    def hottest(self) -> HottestWinding | None:
        """None unless the temperatures have followed the losses, and no pin has held them."""
        return self.heat.hottest() if self.heat else None

    @property
    def temperatures(self) -> dict[str, float]:
        """The latest measured values of `Machine.thermal_channels`, once the heat is on."""
        return self.heat.latest() if self.heat else {}

    def close(self) -> None:
        self.twin.close()

    @property
    def settings(self) -> dict[str, float]:
        """As they are now, with the site's."""
        moved = {name: value for name, value in self._site.values.items() if "." not in name}
        if self.heat:
            moved["temperature"] = self.heat.winding()
        return self.timeline.settings | moved

    def advance(self, most: int) -> tuple[Floats, int]:
        """Return the measured signals of up to `most` steps, and how many steps that was.

        It stops short at a change, so the truth's last span holds for all that it returns. Only a
        touchdown, which nothing foretells, can begin a span among them.
        """
        watches = self.timeline.watches
        with blaming(self.machine):
            self.timeline.run_to(self.step)
            self._site.follow(self.step, self._sensors)
            until = min(self.timeline.next_change, self._site.next_change)
            steps = 1 if watches.levels else int(min(most, until - self.step))
            signals = self.twin.advance(steps)
        signals = self._measure(signals, steps)
        self.step += steps
        self.timeline.follow_touchdowns(self.twin, self.step)
        watches.see(signals)
        self.recent_signals.add(signals)
        if self.vibration is not None:
            self.vibration = self._sensors[1].measure(self.twin.take_vibration())
            self.recent_vibration.add(self.vibration)
        if self.heat:
            self.heat.measure()
        if self.on_advance:
            self.on_advance(signals)
        return signals, steps

    def make_changes(self) -> None:
        """Carry out what the timeline has for the coming step."""
        with blaming(self.machine):
            self.timeline.run_to(self.step)

    def blocks(self, end: int) -> Iterator[tuple[Floats, int]]:
        """Advance to the step `end`, at full speed."""
        while self.step < end:
            yield self.advance(min(BLOCK_STEPS, end - self.step))

    def _measure(self, signals: Floats, steps: int) -> Floats:
        """The ADC would turn what is no number into counts, and a missing row into a shift."""
        rate, sensors = self.machine.rate, self._sensors[0]
        due = (
            samples_before(self.step + steps, rate) - samples_before(self.step, rate),
            self._columns,
        )
        if np.shape(signals) != due:
            cause = f"{np.shape(signals)} rows and columns for {steps} ms, where {due} were due"
        else:
            signals, cause = sensors.measure(signals), "a value that is not finite"
            if sensors.is_finite:
                return signals
        raise BenchError(f"after {self.step / STEPS_PER_SECOND:g} s the machine gave {cause}.")

    def skip_to(self, step: int) -> None:
        """Complete the truth up to `step`, when nothing is left to take the signals."""
        self.timeline.watch(None)
        self.timeline.run_to(step - 1)
