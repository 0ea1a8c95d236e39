"""The air gap's unevenness, from a ripple of the rotor's flux once a turn.

The cage holds that flux steady against any quick swing of the load. An eccentric rotor changes the
inductances themselves, so the flux that the circuit works out from the terminals seems to move.
"""

import numpy as np

from rotortwin.models.power.impedance import STATOR_SHARE, Impedance
from rotortwin.models.power.reading import RATE, RIPPLES, WINDOW, Reading

SLOWEST_TURN = 0.222
"""Of the supply's frequency, with eight poles. A slower ripple is the cage's."""
_FASTEST_TURN = 1.03
_ONE_SIDED = 0.75  # beyond this, the lower sideband is lost in the sensors' offsets
_RIPPLE_LEAK = 0.06  # of the active current's ripple, which the circuit's errors may leave
_RIPPLE_LEAK_PER_LOSS = 0.15
_BEAT_LEAK = 0.2  # likewise, of the magnetizing current's
_BEAT_LEAK_PER_LOSS = 0.08
_BEAT_DOUBTS = 0.5
_RIPPLE_OVERTONE = 0.04  # a wide swing shows at its multiples too
_LIKELY_LINE = 0.7  # of the fastest
_LINE_WIDTH = 0.08  # of the supply's frequency
_HEALTHY_CAGE = 0.012  # of the active current: the line of a very small motor comes this far up
_LEAST_MAGNETIZING = 0.2  # of the current


def gap_ripple(reading: Reading, impedance: Impedance, on_drive: bool = False) -> float:
    """Return the greatest ripple that no load explains, over the magnetizing current."""
    r, x, admittance = impedance.resistance, impedance.reactance, reading.admittance
    turns = RIPPLES * RATE / WINDOW / reading.frequency
    flux = (1 - complex(STATOR_SHARE * r, x) * admittance) / 1j
    back = flux.conjugate() / abs(flux)
    sides, fluxes, currents, driven = (reading.above, reading.below), [], [], []
    for side, speed in zip(sides, (1 + turns, np.maximum(1 - turns, 1 - _ONE_SIDED)), strict=True):
        voltage, current = side.T * back
        fluxes.append((voltage - STATOR_SHARE * r * current) / (1j * speed * x) - current)
        currents.append(current)
        driven.append(np.abs(voltage) / (speed * x))
    along, across = currents[0] + currents[1].conj(), currents[0] - currents[1].conj()
    moved = fluxes[0] + fluxes[1].conj() - (1 - STATOR_SHARE) * r / x * along / (1j * turns)
    leak = _RIPPLE_LEAK + (_RIPPLE_LEAK_PER_LOSS * r + impedance.doubt) / x
    ripples = np.where(
        turns > _ONE_SIDED, np.abs(fluxes[0]), (np.abs(moved) - leak * np.abs(across)) / 2
    )
    if on_drive:
        # At full voltage, the link's ripple beats with the output and shakes the flux itself.
        # That shows in both the voltage and the current, where a controller leaves a fault in one.
        upper = np.minimum(np.abs(currents[0]), driven[0])
        both = np.minimum(np.abs(along), driven[0] + driven[1]) / 2
        beat = np.where(turns > _ONE_SIDED, upper, both)
        errors = _BEAT_LEAK_PER_LOSS * r / turns + _BEAT_DOUBTS * impedance.doubt
        ripples -= (_BEAT_LEAK + errors / x) * beat
    ripples -= _RIPPLE_OVERTONE * np.abs(across[turns <= _ONE_SIDED]).max(initial=0.0)
    is_near_cage = turns < impedance.fastest_line(admittance) * _LIKELY_LINE + _LINE_WIDTH
    ripples -= is_near_cage * _HEALTHY_CAGE * admittance.real
    magnetizing = max((admittance * back).real, _LEAST_MAGNETIZING * abs(admittance))
    searched = (turns >= SLOWEST_TURN) & (turns <= _FASTEST_TURN)
    return float(ripples[searched].max(initial=0.0)) / magnetizing
