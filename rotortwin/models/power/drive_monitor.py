"""Follows one motor on a drive from window to window, through its changes of speed."""

from rotortwin.models.power.drive_cage import DriveCageMeter
from rotortwin.models.power.drive_winding import DriveSymmetry
from rotortwin.models.power.gap import gap_ripple
from rotortwin.models.power.impedance import STATOR_SHARE, Impedance, ImpedanceMeter
from rotortwin.models.power.monitor import (
    ADOPTED_WINDOWS,
    CAGE,
    CAGE_MARGIN,
    GAP,
    INTACT,
    PACE_IN_A_FAULT,
    PLAIN_EXCESS,
    STATOR,
    STRADDLING_WINDOWS,
    Finding,
)
from rotortwin.models.power.reading import Reading
from rotortwin.models.power.winding import Asymmetry

_BASE_FREQUENCY = 50.0  # the impedance is kept as it would be here
_LEAST_MOVE = 0.6  # hertz, from one window to the next: a slower ramp is judged as it goes
_LEAST_RAMP = 6.0  # hertz: a step of load moves a small motor's frequency nearly as far
_LEAST_CAGE = 0.02  # a healthy cage's line can double over the range of speeds
_DRIVE_CAGE_GROWTH = 1.5
_DRIVE_GAP = 0.0036
_GAP_PER_FREQUENCY = 2.5  # a speed that swings widely bends the sidebands
_GAP_PER_UNBALANCE = 0.3
_MOST_DIRECT = 0.1  # of the current: an open switch leaves more, and that shakes the rotor
_CAGE_MAGNETIZING = 0.15  # of the current
_CAGE_LEAKAGE = 0.015  # of the magnetizing reactance


class DriveMonitor:
    def __init__(self) -> None:
        self._cage, self._meter = DriveCageMeter(), ImpedanceMeter()
        self._frequency = self._travel = 0.0
        self._since_commissioning, self._faulty_windows = STRADDLING_WINDOWS, 0
        self._forget()

    def _forget(self) -> None:
        self._windows, self._commissioned, self._symmetry = 0, False, DriveSymmetry()
        self._impedance: Impedance | None = None
        self._healthy_cage, self._knows_cage = 0.0, False

    def interrupt(self) -> None:
        """Take note of a window that could not be read."""
        self._frequency = self._travel = 0.0
        self._lose_track()

    def commission(self, reading: Reading, with_cage: bool = True) -> bool:
        """A board has room for one cage's history, which the mains may still be using."""
        self._since_commissioning = 0
        if self._follow_speed(reading):
            self._lose_track()
            return False
        if not self._commissioned:
            self._forget()
            self._commissioned = True
        ratio = reading.frequency / _BASE_FREQUENCY
        self._meter.add(reading, 1.0, ratio)
        base = self._meter.refine(Impedance.usual(reading.admittance * ratio))
        if with_cage:
            self._cage.add(reading, base.faster(ratio))
        self._healthy_cage = max(self._healthy_cage, self._cage.level)
        self._knows_cage |= self._cage.is_settled
        self._learn(reading, base, ratio)
        return True

    def assess(self, reading: Reading) -> Finding | None:
        """Return None if the speed is on a ramp."""
        if self._since_commissioning < STRADDLING_WINDOWS:
            self._since_commissioning += 1
            # The motor may be warmer or colder from here on.
            self._cage, self._meter = DriveCageMeter(), ImpedanceMeter()
        if (travel := self._follow_speed(reading)) > _LEAST_RAMP:
            self._lose_track()
            return None
        ratio = reading.frequency / _BASE_FREQUENCY
        self._meter.add(reading, PACE_IN_A_FAULT if self._faulty_windows else 1.0, ratio)
        then = self._impedance if self._commissioned or self._windows >= ADOPTED_WINDOWS else None
        prior = then.on_another_day() if then else Impedance.usual(reading.admittance * ratio)
        base = self._meter.refine(prior)
        now = base.faster(ratio)
        self._cage.add(reading, now)
        asymmetry = self._symmetry.compare(reading, now, then is not None)
        part = self._part(reading, now, asymmetry)
        if part == INTACT and self._faulty_windows >= STRADDLING_WINDOWS:
            self._cage = DriveCageMeter()  # or a fault that comes and goes would pass for its line
        self._faulty_windows = 0 if part in (INTACT, CAGE) else self._faulty_windows + 1
        if part == INTACT:
            self._symmetry.was_healthy(reading)
            if not self._knows_cage and self._cage.is_settled:
                self._healthy_cage, self._knows_cage = (
                    max(self._healthy_cage, self._cage.level),
                    True,
                )
            if not (then or travel):
                self._learn(reading, base, ratio)
        return Finding(part, asymmetry)

    def _follow_speed(self, reading: Reading) -> float:
        """Return the hertz by which the frequency has gone one way, or zero if it is steady."""
        move = reading.frequency - self._frequency
        if not self._frequency and reading.frequency_change * reading.frequency < _LEAST_MOVE:
            move = 0.0  # with no window before it, one that is steady in itself will do
        self._frequency = reading.frequency
        if abs(move) < _LEAST_MOVE:
            self._travel = 0.0
        else:
            self._travel = move + (self._travel if move * self._travel > 0 else 0.0)
        return abs(self._travel)

    def _lose_track(self) -> None:
        self._cage = DriveCageMeter()
        self._symmetry.speed_changed()

    def _part(self, reading: Reading, now: Impedance, asymmetry: Asymmetry) -> int:
        cage = max(_DRIVE_CAGE_GROWTH * self._healthy_cage + CAGE_MARGIN, _LEAST_CAGE)
        gap = _DRIVE_GAP + _GAP_PER_FREQUENCY * reading.frequency_change
        gap += _GAP_PER_UNBALANCE * abs(reading.negative[0])
        if reading.direct_current < _MOST_DIRECT and _has_a_cage(reading, now):
            if self._cage.level > cage:
                return CAGE
            if asymmetry.excess < PLAIN_EXCESS and gap_ripple(reading, now, on_drive=True) > gap:
                return GAP
        return STATOR if asymmetry.excess > 1 else INTACT

    def _learn(self, reading: Reading, base: Impedance, ratio: float) -> None:
        self._windows += 1
        self._impedance = base
        self._symmetry.learn(reading, base.faster(ratio))


def _has_a_cage(reading: Reading, impedance: Impedance) -> bool:
    """A rotor with magnets draws no magnetizing current, and nothing holds its flux steady."""
    admittance = reading.admittance
    induced = 1 - complex(STATOR_SHARE * impedance.resistance, impedance.reactance) * admittance
    magnetizing = -(admittance * induced.conjugate()).imag
    least = max(_CAGE_MAGNETIZING * abs(admittance), _CAGE_LEAKAGE / impedance.reactance)
    return magnetizing > least * abs(induced)
