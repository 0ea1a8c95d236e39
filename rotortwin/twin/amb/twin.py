"""One running specimen of the rotor on its bearings."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from rotortwin.twin.amb import kernel
from rotortwin.twin.amb.closed_loop import ClosedLoop
from rotortwin.twin.amb.condition import (
    FAULT_ENTRIES,
    SENSOR_BIAS,
    SENSOR_GAIN,
    SETTING_ENTRIES,
    SIZE,
    SPEED,
    draw_condition,
)
from rotortwin.twin.amb.kernel import ANGLE, DRIVEN, NOW, PACE, TARGET
from rotortwin.twin.amb.parts import AXES, Design
from rotortwin.twin.amb.plant import INPUTS, Controllers, Plant
from rotortwin.twin.amb.rotor import SAMPLES_PER_STEP
from rotortwin.twin.machine import (
    STEPS_PER_SECOND,
    Fault,
    Floats,
    MachineEvent,
    Twin,
)

# Steps run before time zero, in which the rotor's response to sensor noise builds up.
_WARM_UP = 50
# A shaft that rattles in its backup bearing touches down once, until it is clear for this long.
_CLEAR_STEPS = 500


class AmbTwin(Twin):
    """Starts in the steady state of its tolerances, `settings` and `faults`."""

    def __init__(
        self,
        design: Design,
        plant: Plant,
        controllers: Controllers,
        seed: int,
        settings: Mapping[str, float],
        faults: Sequence[Fault],
        day: int,
        drift: Floats | None,
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._healthy = draw_condition(design, self._random)
        self._as_built, self._sensor = self._healthy.copy(), design.sensor
        self._faulty: set[int] = set()
        self._shaft = np.array([0.0, math.nan, 1.0])
        self._was_cut = False
        """The drive was cut, and the rotor had not run up again when the speed was last set."""
        self._condition = np.array([self._healthy, self._healthy, np.full(SIZE, math.inf)])
        self._condition[PACE, SPEED] = design.speed / (design.run_up * STEPS_PER_SECOND)
        if day:
            self._random = np.random.default_rng([seed, day])
        if drift is not None:
            self.drift(*drift)
        for name, value in settings.items():
            self.set(name, value)
        for fault in faults:
            self.inject(fault)
        self._condition[NOW] = self._condition[TARGET]

        angle = self._shaft[ANGLE] = self._random.uniform(-math.pi, math.pi)
        steady = ClosedLoop(plant, controllers, self._condition[NOW]).steady_state()
        state = steady.mean + (steady.phasor * np.exp(1j * angle)).real
        self._arguments = (
            plant.speed_polynomial,
            float(design.max_speed),
            math.exp(-1 / (design.run_down * STEPS_PER_SECOND)),
            controllers.pid,
            controllers.biquads,
            float(design.amplifier.current_limit),
            plant.at_bearings,
            np.array([bearing.clearance for bearing in design.bearings]),
            plant.negative_stiffness,
            plant.contact_stiffness,
            plant.contact_damping,
            self._condition,
            self._shaft,
            np.empty_like(plant.speed_polynomial[0]),
            np.concatenate([state[: plant.order], np.zeros(INPUTS)]),
            state[plant.order :].reshape(AXES, -1).copy(),
        )
        self._step = -_WARM_UP
        self._last_touch = [-math.inf, -math.inf]
        self._touchdowns: list[tuple[int, int]] = []
        self.advance(_WARM_UP)

    @property
    def condition(self) -> Floats:
        """The true gains, biases, noise, unbalance and speed, laid out as in `condition`."""
        return self._condition[NOW].copy()

    def advance(self, steps: int) -> Floats:
        samples = steps * SAMPLES_PER_STEP
        noise = self._random.standard_normal((samples, AXES))
        signals = np.empty((samples, 3 * AXES + 1))
        touching = np.zeros((steps, 2))
        if kernel.advance(*self._arguments, noise, signals, touching):
            self._note_touchdowns(touching)
        self._step += steps
        return signals

    def set(self, name: str, value: float) -> None:
        self._was_cut = not self.has_run_up()
        self._set_healthy(SETTING_ENTRIES[name], value)

    def set_contactor(self, closed: bool) -> None:
        """The bearings have a supply of their own, so only the rotor's drive is cut."""
        self._shaft[DRIVEN] = closed
        self._was_cut |= not closed

    def drift(self, gains: Floats, offsets: Floats) -> None:
        """The position sensors stay within their tolerances, since beyond them lies a fault."""
        for first, shares, tolerance in (
            (SENSOR_GAIN, gains, self._sensor.gain_tolerance),
            (SENSOR_BIAS, offsets, self._sensor.bias_tolerance),
        ):
            errors = self._as_built[first : first + AXES] + tolerance * shares[:AXES]
            for axis, error in enumerate(errors.clip(-tolerance, tolerance).tolist()):
                self._set_healthy(first + axis, error)

    def _set_healthy(self, entry: int, value: float) -> None:
        self._healthy[entry] = value
        if entry not in self._faulty:
            self._condition[TARGET, entry] = value

    def inject(self, fault: Fault) -> None:
        assert fault.severity is not None
        entry = FAULT_ENTRIES[fault.label]
        self._faulty.add(entry)
        # A fault may follow a `set` or `clear` of its own step, which has not yet taken effect.
        start = self._condition[NOW, entry] = self._healthy[entry]
        steps = max(fault.ramp * STEPS_PER_SECOND, 1)
        self._condition[TARGET, entry] = fault.severity
        self._condition[PACE, entry] = abs(fault.severity - start) / steps

    def clear(self, label: str) -> None:
        entry = FAULT_ENTRIES[label]
        self._faulty.discard(entry)
        self._condition[TARGET, entry] = self._healthy[entry]
        self._condition[PACE, entry] = math.inf

    def shaft_speed(self) -> float:
        return float(self._condition[NOW, SPEED])

    def is_ramping(self) -> bool:
        speeds = self._condition[:, SPEED]
        return bool(self._shaft[DRIVEN] and speeds[NOW] != speeds[TARGET])

    def has_run_up(self) -> bool:
        """As on a motor's drive, a ramp that follows no trip is ordinary running."""
        return bool(self._shaft[DRIVEN]) and not (self._was_cut and self.is_ramping())

    def touchdowns(self) -> Sequence[tuple[int, int]]:
        return self._touchdowns

    def _note_touchdowns(self, touching: Floats) -> None:
        for offset, bearing in np.argwhere(touching).tolist():
            step = self._step + offset
            if step - self._last_touch[bearing] > _CLEAR_STEPS:
                axes = f"axes {2 * bearing + 1} and {2 * bearing + 2}"
                detail = f"the shaft met backup bearing {bearing + 1} ({axes})"
                self.events.append(
                    MachineEvent(max(step, 0) / STEPS_PER_SECOND, "touchdown", detail)
                )
            goes_on = step - max(self._last_touch) <= _CLEAR_STEPS
            first = self._touchdowns.pop()[0] if goes_on else max(step, 0)
            self._touchdowns.append((first, step + 1 + _CLEAR_STEPS))
            self._last_touch[bearing] = step
