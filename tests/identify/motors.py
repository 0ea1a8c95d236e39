"""Motors that differ from their nameplate's guess, measured through the full twin."""

import math
from dataclasses import replace

import numpy as np

from rotortwin.identify.unknowns import Candidate, Known, quantities
from rotortwin.recordings.machine import Recording
from rotortwin.twin.induction import InductionMotor, Nameplate
from rotortwin.twin.sensors import Sensors

CURRENTS = ("ia", "ib", "ic")
BOTH = (*CURRENTS, "va", "vb", "vc")
WARM = Known(temperature=95.0)
"""A simulated motor starts so, unless it is told otherwise."""
# The motor of the ITSC recordings. Its plate gives no power factor: this is a typical one.
BALDOR = InductionMotor(Nameplate(559.3, 230, 3, 1725 * math.tau / 60, 60, 0.62))


def hide(guess, seed, load_law="constant"):
    """Return a motor whose circuit is 10 to 30 % off the guess, with another inertia and cage."""
    random = np.random.default_rng(seed)
    off = iter(1 + random.choice([-1, 1], 6) * random.uniform(0.1, 0.3, 6))
    c, leakage, split = guess.circuit, next(off), random.uniform(0.85, 1.15)
    rotor = c.rotor_resistance * next(off)
    circuit = replace(
        c,
        stator_resistance=c.stator_resistance * next(off),
        rotor_resistance=rotor,
        starting_resistance=max(c.rotor_resistance_at(1.0) * random.uniform(1.0, 1.4), rotor),
        stator_leakage=c.stator_leakage * leakage * split,
        rotor_leakage=c.rotor_leakage * leakage * (2 - split),
        magnetizing_inductance=c.magnetizing_inductance * next(off),
        friction=c.friction * next(off),
    )
    inertia = guess.inertia * random.uniform(0.7, 4)
    return InductionMotor(
        guess.nameplate, circuit, inertia, bars=guess.bars + 16, load_law=load_law
    )


def record(motor, seed, load, names=BOTH, seconds=10.0, standstill=True, lead_in=0.2, **settings):
    """Return what the default sensors see, from `lead_in` seconds before any switch-on."""
    signals = motor.start(seed, {"load": load, **settings}, standstill).advance(
        round(1000 * seconds)
    )
    if standstill:
        signals = np.vstack(
            [np.zeros((round(lead_in * InductionMotor.rate), signals.shape[1])), signals]
        )
    columns = [[channel.name for channel in motor.channels].index(name) for name in names]
    return Recording(
        names, InductionMotor.rate, Sensors(motor.channels, seed).measure(signals)[:, columns]
    )


def errors(fit, motor, load):
    """Return each estimate's error as a share of the truth; the load's, of rated torque."""
    truth = quantities(Candidate(motor.circuit, motor.inertia, load))
    return {
        name: estimate.value - load if name == "load" else estimate.value / truth[name][0] - 1
        for name, estimate in fit.estimates.items()
    }
