"""The inverter model's simulated runs, with the flaws of a real rig that the twin leaves out."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d
from scipy.signal import lfilter

from rotortwin.models.fits import draw_fit
from rotortwin.models.inverter.detector import SAMPLING
from rotortwin.models.inverter.drives import draw_driven_motor
from rotortwin.models.inverter.plans import Planner, rated_frequency
from rotortwin.models.motors import log_uniform
from rotortwin.models.stages import training_seed
from rotortwin.models.windows import play
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.twin.machine import Floats
from rotortwin.twin.three_phase.motor import ThreePhaseMotor

_HEALTHY_EVERY = 3
_RECENT = 51  # samples
_NO_CURRENT = 0.02  # of the rated peak, as are these:
_MOST_OFFSET, _MOST_NOISE, _MOST_HUM, _COARSEST_COUNT = 0.04, 0.025, 0.005, 0.02
_MOST_GAIN_ERROR, _MOST_CROSSTALK = 0.06, 0.02
_LEAK = (-0.04, 0.15)  # of the other lines' current
_SWAPPED = [0, 1, 4, 5, 2, 3]


class DriveRun(NamedTuple):
    """Each has a row for each sample."""

    currents: Floats
    is_open: NDArray[np.bool_]
    """By switch, in the order of `SWITCHES`."""
    is_off: NDArray[np.bool_]
    """No current has lately stood out from the noise."""
    cycles: Floats
    """So far, at the speed that was set."""


@dataclass(frozen=True)
class TrainingDrives:
    """Specimens of `subject`, or else all sorts."""

    subject: ThreePhaseMotor | None
    site: Site = PLANT
    seed: int = 0

    def play(self, index: int, is_a_test: bool) -> DriveRun:
        random = np.random.default_rng([self.seed, index, is_a_test])
        motor = draw_fit(self.subject or draw_driven_motor(random), random)
        planner = Planner(motor, random)
        plan = (
            planner.with_open_switches()
            if index % _HEALTHY_EVERY
            else planner.with_healthy_switches()
        )
        sampling = replace(SAMPLING, window=1, period=10**9, anti_alias=random.random() < 0.7)
        seed = training_seed(random)
        currents = play(plan.scenario(self.site), sampling, seed).values
        currents /= math.sqrt(2) * motor.nameplate.current
        is_open = plan.open_switches()
        recent = maximum_filter1d(_size(currents), _RECENT, origin=(_RECENT - 1) // 2)
        noise = _up_to(_MOST_NOISE, random) * (random.random() < 0.7)
        is_off = recent < max(_NO_CURRENT, 2 * noise)
        if noise:
            currents = _badly_measured(_leaking(currents, is_open, random), noise, random)
        if random.random() < 0.5:
            currents, is_open = currents[:, [0, 2, 1]], is_open[:, _SWAPPED]
        cycles = np.cumsum(plan.setting("speed")) * rated_frequency(motor) / SAMPLING.rate
        return DriveRun(currents, is_open, is_off, cycles)


def _size(currents: Floats) -> Floats:
    return np.sqrt(2 / 3 * (currents**2).sum(axis=1))


def _noise(shape: tuple[int, ...], memory: float, random: np.random.Generator) -> Floats:
    """Of unit deviation. `memory` is the correlation of neighbouring samples."""
    return lfilter([math.sqrt(1 - memory**2)], [1, -memory], random.standard_normal(shape), axis=0)


def _leaking(currents: Floats, is_open: NDArray[np.bool_], random: np.random.Generator) -> Floats:
    """The diodes rectify a real leg's switching ripple, so a lost half-wave is not quite zero."""
    size = _size(currents)[:, None]
    blocked = np.exp(-((currents / (0.1 * size + 1e-3)) ** 2))
    share = random.uniform(*_LEAK) * random.random()
    wobble = share * _noise((len(currents), 3), 0.8, random) / 2
    high, low = is_open[:, ::2], is_open[:, 1::2]
    leak = blocked * size * (share * high - share * low + wobble * (high | low))
    return currents + 1.5 * (leak - leak.mean(axis=1, keepdims=True))


def _up_to(most: float, random: np.random.Generator) -> float:
    return log_uniform(random, most / 20, most)


def _badly_measured(currents: Floats, noise: float, random: np.random.Generator) -> Floats:
    up_to = partial(_up_to, random=random)
    mixing = np.eye(3) + up_to(_MOST_CROSSTALK) * random.uniform(-1, 1, (3, 3))
    gains = 1 + up_to(_MOST_GAIN_ERROR) * random.uniform(-1, 1, 3)
    measured = currents @ mixing * gains + up_to(_MOST_OFFSET) * random.uniform(-1, 1, 3)
    measured += noise * _noise(currents.shape, random.uniform(0, 0.95), random)
    if random.random() < 0.3:
        angles = math.tau * random.choice([50, 60]) / SAMPLING.rate * np.arange(len(currents))
        measured += np.outer(np.sin(angles), up_to(_MOST_HUM) * random.uniform(-1, 1, 3))
    if random.random() < 0.2:
        spikes = random.random(currents.shape) < 0.001
        measured += spikes * random.uniform(-1, 1, currents.shape)
    if random.random() < 0.3:
        count = up_to(_COARSEST_COUNT)
        measured = count * np.rint(measured / count)
    if random.random() < 0.5:
        inferred = random.integers(3)  # from two sensors
        measured[:, inferred] -= measured.sum(axis=1)
    return measured
