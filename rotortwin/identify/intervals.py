"""How far each fitted value can be trusted: the motors that the evidence allows, as a sample."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from rotortwin.files.units import SHARE
from rotortwin.identify.search import Optimum
from rotortwin.identify.supply import apart_from_supply
from rotortwin.identify.temperature import Temperature, at_the_switch_on, in_service
from rotortwin.identify.unknowns import Candidate, Unknowns, divided, quantities
from rotortwin.twin.induction.state import SATURATION_POWER
from rotortwin.twin.machine import Floats

Verdict = Literal["pinned down", "rough", "not pinned down"]
VERDICTS: tuple[Verdict, ...] = ("pinned down", "rough", "not pinned down")
PINNED_DOWN = 0.05
"""The widest uncertainty of a parameter that counts as pinned down."""

_ROUGH = math.log(1.25)
_DRAWS = 1500
_SWEEPS = 30
_FLOOR = 0.008
_FLOOR_PER_MISFIT = 6.0


@dataclass(frozen=True)
class Estimate:
    """The interval's sides are logarithms of ratios or, for the load, shares of rated torque."""

    value: float
    unit: str
    below: float
    above: float
    """How far the 95 % interval reaches on each side."""
    uncertainty_before: float
    """As `uncertainty`, from typical motors alone."""
    doubt: int = 0
    """By how many steps the verdict is lowered."""

    @property
    def uncertainty(self) -> float:
        return max(self.below, self.above)

    @property
    def interval(self) -> tuple[float, float]:
        if self.unit == SHARE:
            return max(self.value - self.below, 0.0), self.value + self.above
        return self.value * math.exp(-self.below), self.value * math.exp(self.above)

    @property
    def verdict(self) -> Verdict:
        step = int(self.uncertainty > PINNED_DOWN)
        if self.uncertainty > min(0.5 * self.uncertainty_before, _ROUGH):
            step = 2
        return VERDICTS[min(step + self.doubt, 2)]


@dataclass(frozen=True)
class Allowed:
    best: Candidate
    motors: list[Candidate]
    """Each as likely as any other."""
    estimates: dict[str, Estimate]
    supply: complex
    """The impedance that was taken off the stator's, over the motor's rated one."""
    temperature: Temperature | None
    """At the switch-on, if there is one."""


def allowed(optimum: Optimum, unexplained: float, random: np.random.Generator) -> Allowed:
    """`unexplained` is the start's misfit, as a share of its current."""
    misfit, unknowns = optimum.misfit, optimum.misfit.unknowns
    best, supply = unknowns.candidate(optimum.x), 0j
    motors = [unknowns.candidate(x) for x in _draws(optimum, random)]
    floors = _floors(optimum, best, unexplained)
    spreads = np.std([scaled(motor) for motor in motors], axis=0)
    if misfit.hides_supply:
        best, motors, supply = apart_from_supply(best, motors, misfit, random)
    temperature = None
    if misfit.measured and misfit.measured.start:
        temperature = at_the_switch_on(misfit, best, motors, random)
        best = in_service(best, temperature.best)
        motors = list(map(in_service, motors, temperature.draws.tolist()))
    motors = [
        _moved(motor, dict(zip(floors, errors.tolist(), strict=True)))
        for motor, errors in zip(
            motors, random.normal(0, [*floors.values()], (len(motors), len(floors))), strict=True
        )
    ]

    distances = np.array([scaled(motor) for motor in motors]) - scaled(best)
    low, high = np.quantile(distances, [0.025, 0.975], axis=0)
    before = _spread_before(unknowns, random)
    estimates = {}
    for n, (name, (value, unit)) in enumerate(quantities(best).items()):
        # The draws lie to one side of a bound, but an effect may well be absent.
        least = 2 * math.hypot(spreads[n], floors.get(name, 0.0))
        estimates[name] = Estimate(value, unit, max(-low[n], least), max(high[n], least), before[n])
    return Allowed(best, motors, estimates, supply, temperature)


def scaled(candidate: Candidate) -> Floats:
    """Return the quantities on the scale of their intervals."""
    values = quantities(candidate).values()
    return np.array([value if unit == SHARE else math.log(value) for value, unit in values])


def _spread_before(unknowns: Unknowns, random: np.random.Generator) -> Floats:
    draws = random.standard_normal((300, len(unknowns.names))).clip(unknowns.low, unknowns.high)
    return 2 * np.std([scaled(unknowns.candidate(x)) for x in draws], axis=0)


def _draws(optimum: Optimum, random: np.random.Generator) -> Floats:
    """Draw from the normal distribution that the misfit's slopes give, cut off at the bounds."""
    unknowns, jacobian = optimum.misfit.unknowns, optimum.jacobian
    centre = optimum.x - np.linalg.lstsq(jacobian, optimum.errors)[0]
    low = np.where(unknowns.low > -unknowns.reach, unknowns.low, -np.inf)
    high = np.where(unknowns.high < unknowns.reach, unknowns.high, np.inf)
    is_bounded = np.isfinite(low) | np.isfinite(high)
    # With the bounded unknowns first, only as many independent normals are constrained.
    order, count = np.argsort(~is_bounded, kind="stable"), int(is_bounded.sum())
    # The covariance's Cholesky factor, without squaring slopes that span many decades.
    root = np.linalg.inv(np.linalg.qr(jacobian[:, order[::-1]], "r"))[::-1, ::-1]
    root = np.tril(root * np.sign(root.diagonal()))
    first, corner = order[:count], root[:count, :count]
    low, high = (low - centre)[first], (high - centre)[first]
    inside = np.clip((optimum.x - centre)[first], low + 1e-6, high - 1e-6)

    z = random.standard_normal((_DRAWS, len(order)))
    z[:, :count] = np.linalg.solve(corner, inside)
    for k in list(range(count)) * _SWEEPS:  # Gibbs sampling, a chain for each draw
        others = z[:, :count] @ corner[k:].T - np.outer(z[:, k], corner[k:, k])
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = np.array([low[k:] - others, high[k:] - others]) / corner[k:, k]
        least, most = np.nanmax(ends.min(axis=0), axis=1), np.nanmin(ends.max(axis=0), axis=1)
        z[:, k] = _normal_between(least, np.maximum(least, most), random)
    draws = centre + (z @ root.T)[:, np.argsort(order)]
    return draws.clip(unknowns.low, unknowns.high)


def _normal_between(low: Floats, high: Floats, random: np.random.Generator) -> Floats:
    side = np.where(low > 0, -1.0, 1.0)  # only the lower tail keeps its digits
    share = random.uniform(1e-12, 1, len(low))
    mass = np.logaddexp(
        log_ndtr(side * low) + np.log(share), log_ndtr(side * high) + np.log1p(-share)
    )
    return np.clip(side * ndtri_exp(np.minimum(mass, -1e-15)), low, high)


def _floors(optimum: Optimum, best: Candidate, unexplained: float) -> dict[str, float]:
    """Return the standard deviation of the model's own error in each quantity.

    No effect has quite the form that the model gives it, so a share of each correction is added.
    """
    c, base = best.circuit, math.hypot(_FLOOR, _FLOOR_PER_MISFIT * unexplained)
    values = optimum.misfit.unknowns.values(optimum.x)
    droop, skew = values.get("droop", 0.0), 0.0 if optimum.misfit.hides_supply else best.phase
    if measured := optimum.misfit.measured:
        skew += math.tau * measured.frequency * measured.skew
    heated = {
        name: 0.35 * values.get(f"{name}_heating", 0.0) * optimum.misfit.heat
        for name in ("stator", "rotor")
    }
    leakage = abs(math.log(best.locked_leakage))
    deep = math.log(c.rotor_resistance_at(1.0) / c.rotor_resistance) if "rise" in values else 0.0
    steepness = SATURATION_POWER * best.saturation / (1 + best.saturation)
    return {
        "stator_resistance": math.hypot(
            base, 0.05 * leakage, 0.6 * droop, 0.22 * skew, heated["stator"]
        ),
        "rotor_resistance": math.hypot(base, 0.01 * deep, 0.03 * leakage, heated["rotor"]),
        "starting_resistance": math.hypot(base, 0.01, 0.03 * deep, 0.05 * leakage),
        "total_leakage": math.hypot(base, 0.1 * leakage, 0.1 * skew, 0.012 * deep),
        "stator_leakage": math.hypot(0.03, 0.4 * leakage, 0.15 * deep),
        "magnetizing_inductance": math.hypot(base, 0.006 * steepness),
        "friction": 0.6,
        "inertia": math.hypot(base, 0.03 * leakage),
        "load": math.hypot(base, 0.01 * best.load),
    }


def _moved(motor: Candidate, errors: dict[str, float]) -> Candidate:
    c, by = motor.circuit, {name: math.exp(error) for name, error in errors.items()}
    resistance = by["rotor_resistance"] * c.rotor_resistance
    circuit = replace(
        c,
        stator_resistance=by["stator_resistance"] * c.stator_resistance,
        rotor_resistance=resistance,
        starting_resistance=max(by["starting_resistance"] * c.rotor_resistance_at(1.0), resistance),
        stator_leakage=by["total_leakage"] * c.stator_leakage,
        rotor_leakage=by["total_leakage"] * c.rotor_leakage,
        magnetizing_inductance=by["magnetizing_inductance"] * c.magnetizing_inductance,
        friction=by["friction"] * c.friction,
    )
    circuit = divided(circuit, by["stator_leakage"] ** 2 * c.stator_leakage / c.rotor_leakage)
    inertia, load = by["inertia"] * motor.inertia, max(motor.load + errors["load"], 0.0)
    return replace(motor, circuit=circuit, inertia=inertia, load=load)
