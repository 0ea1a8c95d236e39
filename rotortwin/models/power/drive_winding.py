"""The stator's asymmetry on a drive, at another speed and load than the commissioned ones.

A controller moves a fault from the currents into the voltages, but what the motor's own impedance
leaves over of the two is the same. As a share of the voltage, the voltage sensors' part of it is
the same at every speed. The other parts are not, so the limit grows as the motor moves away.
"""

import math
from typing import NamedTuple

from rotortwin.models.power.impedance import STATOR_SHARE, Impedance
from rotortwin.models.power.reading import Reading
from rotortwin.models.power.winding import FEATURES, Asymmetry, describe, mirrored_power

DRIVE_FEATURES = FEATURES + 3

_DRIVE_ASYMMETRY = 0.0009  # of the voltage: the sensors' drift and noise
_DRIVE_UNKNOWN_SENSORS = 0.006
_CURRENT_SENSORS = 0.005  # of the current, which their gain errors may turn the other way round
_UNEQUAL_WINDINGS = 0.003  # likewise, of the drop in the stator's resistance
_DRIVE_CIRCUIT_ERROR = 0.08
_DRIVE_DOUBTS = 2.0
_SHAKEN_ROTOR = 0.4
_ONSET_WINDOWS = 4


class _State(NamedTuple):
    """In shares of the voltage, but for the negative-sequence current in siemens."""

    left: complex
    voltage: complex
    current: complex
    by_sensors: complex
    by_windings: complex

    @classmethod
    def of(cls, reading: Reading, impedance: Impedance) -> "_State":
        voltage, current = reading.negative.tolist()
        z, turned = impedance.negative, reading.admittance.conjugate()
        by_windings = STATOR_SHARE * impedance.resistance * turned
        return cls(z * current - voltage, voltage, current, z * turned, by_windings)


class DriveSymmetry:
    def __init__(self) -> None:
        self._windows, self._first = 0, _State(0j, 0j, 0j, 0j, 0j)
        self._first_doubt = 0.0
        self._before: tuple[complex, float] | None = None
        self._onset, self._faulty_windows = [0.0] * 4, 0

    def learn(self, reading: Reading, impedance: Impedance) -> None:
        self._windows += 1
        pairs = zip(self._first, _State.of(reading, impedance), strict=True)
        self._first = _State(*(old + (new - old) / self._windows for old, new in pairs))
        self._first_doubt += (impedance.doubt - self._first_doubt) / self._windows

    def was_healthy(self, reading: Reading) -> None:
        self._before = complex(reading.block_admittances[0]), float(reading.block_voltages[0])
        self._onset, self._faulty_windows = [0.0] * 4, 0

    def speed_changed(self) -> None:
        self._before = None
        if self._faulty_windows < _ONSET_WINDOWS:
            self._onset = [0.0] * 4

    def compare(self, reading: Reading, now: Impedance, is_known: bool) -> Asymmetry:
        state, z = _State.of(reading, now), abs(now.negative)
        first = self._first if is_known else _State(0j, 0j, 0j, 0j, 0j)
        left = state.left - first.left
        # A fault's own current must not raise the limit, so only what the drive drives counts.
        driven = min(abs(state.current - first.current), abs(state.voltage - first.voltage) / z)
        allowed = _DRIVE_ASYMMETRY + _DRIVE_UNKNOWN_SENSORS * (not is_known)
        allowed += _CURRENT_SENSORS * abs(state.by_sensors - first.by_sensors)
        allowed += _UNEQUAL_WINDINGS * abs(state.by_windings - first.by_windings)
        allowed += (_DRIVE_CIRCUIT_ERROR * z + _DRIVE_DOUBTS * now.doubt) * driven
        allowed += (now.doubt + self._first_doubt) * abs(first.current)
        # An unbalanced current shakes a light rotor, which shows three times as much at order 3.
        voltage, current = reading.extras[0].tolist()
        third = complex((1.5 - STATOR_SHARE / 2) * now.resistance, 3 * now.reactance)
        allowed += _SHAKEN_ROTOR * abs(third * current - voltage)
        admittance, volts = self._before or (reading.admittance, reading.voltage)
        mirrored = mirrored_power(reading, now)
        found = describe(reading, now, left, allowed, mirrored, admittance, is_known)
        # What the fault did at its onset names it, so that is kept through later changes.
        if self._before and self._faulty_windows < _ONSET_WINDOWS:
            risen = math.log(reading.voltage / volts) / max(abs(left), allowed)
            self._onset = [*found.features[2:4], math.asinh(risen), 1.0]
        self._faulty_windows = min(self._faulty_windows + 1, _ONSET_WINDOWS)
        features = found.features
        features[2:4] = self._onset[:2]
        features += [*self._onset[2:], math.log(reading.frequency)]
        return found._replace(features=features)
