"""How far a candidate is from the evidence, in standard deviations of that evidence."""

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numba import njit

from rotortwin.errors import InputError
from rotortwin.identify.measurement import BLOCKS_PER_CYCLE, Measurement, Steady
from rotortwin.identify.phases import Vectors, means_between
from rotortwin.identify.unknowns import Candidate, Known, Unknowns
from rotortwin.twin.induction import Circuit, Nameplate, operating_point
from rotortwin.twin.induction.circuit import LoadedMotor, main_flux, saturated
from rotortwin.twin.induction.state import SATURATION_POWER
from rotortwin.twin.machine import Floats
from rotortwin.twin.motors import LoadLaw

STEPS_PER_CYCLE = 48
# A fit absorbs the smooth part of what the model leaves out, so no start is trusted beyond this.
_LEAST_START_DEVIATION = 0.001
_FREQUENCY_WALK = 2e-4  # as a share, after one second
_CATALOGUE_DEVIATION = 0.05
_SATURATION_ROUNDS = 3
_DIVERGED = 1e6
_SLIPS = np.geomspace(0.01, 1, 40).tolist()


@dataclass(frozen=True)
class Misfit:
    unknowns: Unknowns
    plate: Nameplate
    load_law: LoadLaw
    measured: Measurement | None
    known: Known
    saturation: float
    """It is the machine file's: one start cannot tell it from the magnetizing inductance."""
    start_deviation: float = 0.004
    """Of the mean error over the whole start, as a share of its current."""

    def __call__(self, x: Floats) -> Floats:
        """The priors count as evidence too, so what nothing else decides stays at its guess."""
        with np.errstate(all="ignore"):
            errors = np.concatenate([x, self._errors(self.unknowns.candidate(x))])
        return np.clip(np.nan_to_num(errors, nan=_DIVERGED), -_DIVERGED, _DIVERGED)

    def _errors(self, candidate: Candidate) -> Floats:
        measured = self.measured
        parts = [list(self.against_ratings(candidate.circuit).values())]
        if measured and measured.steady:
            parts.append(list(self.against_steady(candidate, measured.steady).values()))
        if measured and measured.start:
            errors, drift = self.against_start(candidate)
            weight = 1 / (self.start_deviation * math.sqrt(len(errors)))
            return np.concatenate([*parts, drift, weight * errors.real, weight * errors.imag])
        return np.concatenate(parts)

    def implied_deviation(self, x: Floats) -> float:
        """Return the `start_deviation` that the errors of this fit imply.

        Errors that are alike from block to block count as fewer, so that more samples of one
        mistake are not more evidence.
        """
        errors, _ = self.against_start(self.unknowns.candidate(x))
        power = np.abs(np.fft.fft(errors, 2 * len(errors))) ** 2
        correlation = np.abs(np.fft.ifft(power / power.mean())[1 : len(errors)])
        independent = 2 * len(errors) / (1 + 2 * np.sum(correlation**2))
        deviation = math.sqrt(np.mean(np.abs(errors) ** 2) / independent)
        return max(deviation, _LEAST_START_DEVIATION)

    @property
    def assumed_voltage(self) -> float:
        """The peak from line to neutral, where none was measured."""
        return math.sqrt(2 / 3) * (self.known.voltage or self.plate.voltage)

    def against_ratings(self, circuit: Circuit) -> dict[str, float]:
        """Compare with the catalogue and, unless a start says more, with the nameplate."""
        plate, known, errors = self.plate, self.known, {}
        if known.uncalibrated or not (self.measured and self.measured.start):
            slip = self._slip(circuit, 1.0, 1.0)
            point = operating_point(plate, circuit, slip)
            efficiency = plate.torque * (1 - slip) * plate.synchronous_speed
            efficiency /= 3 * plate.winding_voltage * point.current.real
            # About half of what makers are allowed, and what rounding leaves.
            errors = {
                "rated current": math.log(abs(point.current) / plate.winding_current) / 0.025,
                "rated power factor": (point.power_factor - plate.power_factor) / 0.02,
                "rated slip": math.log(slip / plate.slip) / 0.08,
                "rated efficiency": (efficiency / plate.efficiency - 1) / 0.02,
            }
        locked = operating_point(plate, circuit, 1.0)
        inrush = abs(locked.current) / plate.winding_current
        ratios = {
            "starting current": (known.starting_current, inrush),
            "starting torque": (known.starting_torque, locked.torque / plate.torque),
        }
        if known.breakdown_torque:
            peak = max(operating_point(plate, circuit, slip).torque for slip in _SLIPS)
            ratios["breakdown torque"] = known.breakdown_torque, peak / plate.torque
        for name, (stated, ratio) in ratios.items():
            if stated:
                errors[name] = math.log(ratio / stated) / _CATALOGUE_DEVIATION
        return errors

    def at_rated_load(self, circuit: Circuit) -> dict[str, float]:
        """Return the current and the slip, as shares of the nameplate's."""
        plate, slip = self.plate, self._slip(circuit, 1.0, 1.0)
        current = abs(operating_point(plate, circuit, slip).current)
        return {"current": current / plate.winding_current, "slip": slip / plate.slip}

    def against_steady(self, candidate: Candidate, steady: Steady) -> dict[str, float]:
        assert self.measured
        plate, c, off_rated = self.plate, candidate.circuit, self.measured.frequency
        off_rated /= plate.frequency
        circuit = replace(
            c,
            stator_leakage=c.stator_leakage * off_rated,
            rotor_leakage=c.rotor_leakage * off_rated,
            magnetizing_inductance=c.magnetizing_inductance * off_rated,
        )
        peak = (steady.voltage or self.assumed_voltage) * candidate.voltage_gain
        voltage = peak / (math.sqrt(2 / 3) * plate.voltage)
        linear, rated_flux = circuit, main_flux(plate, c, plate.slip)
        slip = self._slip(circuit, candidate.load, voltage)
        for _ in range(_SATURATION_ROUNDS if self.saturation else 0):
            flux = voltage / off_rated * main_flux(plate, circuit, slip) / rated_flux
            circuit = saturated(linear, self.saturation, flux)
        slip = self._slip(circuit, candidate.load, voltage)
        winding = operating_point(plate, circuit, slip).current * voltage
        line = math.sqrt(2) * abs(winding) * plate.current / plate.winding_current
        errors = {"current": math.log(line * candidate.current_gain / steady.current) / 0.005}
        if steady.lag is not None:
            errors["phase angle"] = (cmath.phase(winding) + candidate.phase + steady.lag) / 0.005
        if steady.slip is not None:
            errors["speed"] = (slip - steady.slip) / 0.001
        return errors

    def against_start(self, candidate: Candidate) -> tuple[Vectors, Floats]:
        """Return each block's error as a share of the current there, and the drift it took."""
        assert self.measured and self.measured.start
        start = self.measured.start
        plate, c, ω = self.plate, candidate.circuit, math.tau * self.measured.frequency
        times, supply = self._supply
        star = 1 / 3 if plate.connection == "delta" else 1.0
        load, is_fan = candidate.load * plate.torque, self.load_law == "fan"
        constants = (
            star * c.stator_resistance,
            star * c.rotor_resistance,
            star * (c.rotor_resistance_at(1.0) - c.rotor_resistance),
            star * c.stator_leakage,
            star * c.rotor_leakage,
            star * c.magnetizing_inductance,
            float(plate.pole_pairs),
            candidate.inertia,
            c.friction,
            0.0 if is_fan else load,
            load / plate.speed**2 if is_fan else 0.0,
            ω,
            self.saturation,
            math.sqrt(2 * star) * main_flux(plate, c, plate.slip),
        )
        currents = _start_currents(constants, supply * candidate.voltage_gain, times[1])
        simulated = means_between(times + candidate.delay, currents, start.edges)
        simulated *= candidate.current_gain / self._size
        measured = start.current / self._size
        if start.voltage is None:
            shapes, estimator = self._drift
            drift = estimator @ np.unwrap(np.angle(measured * simulated.conj()))
            errors = simulated * np.exp(1j * (shapes @ drift)) - measured
        else:
            drift, errors = np.empty(0), simulated * cmath.rect(1, candidate.phase) - measured
        # Half a cycle averages out any unbalance. After the run-up, a whole one takes the rotor's
        # sidebands and the sensors' offsets too.
        half, late = BLOCKS_PER_CYCLE // 2, int(np.searchsorted(start.edges, 1.5 * start.run_up))
        errors = np.convolve(errors, np.full(half, 1 / half), "same")
        errors[late:] = (errors[late:] + errors[late - half : -half]) / 2
        return errors, drift[1:]

    @cached_property
    def _drift(self) -> tuple[Floats, Floats]:
        """How an unmeasured supply's phase may move, and the matrix that estimates it from angles.

        The phase at switch-on is free. The frequency has an error, and then walks at random.
        """
        assert self.measured and self.measured.start
        start = self.measured.start
        times, ω = start.edges[1:], math.tau * self.measured.frequency
        knots = np.arange(0, times[-1], max(0.25, times[-1] / 40))
        sizes = np.full(len(knots), _FREQUENCY_WALK * math.sqrt(times[-1] / len(knots)))
        sizes[0] = 5e-4 if self.measured.steady else 2e-3
        bends = np.maximum(times[:, None] - knots, 0) * ω * sizes
        shapes = np.column_stack([np.ones_like(times), bends])
        weights = np.abs(start.current / self._size) ** 2 / (self.start_deviation**2 * len(times))
        priors = np.diag([0.0] + [1.0] * len(knots))
        return shapes, np.linalg.solve(shapes.T * weights @ shapes + priors, shapes.T * weights)

    @cached_property
    def _supply(self) -> tuple[Floats, Vectors]:
        assert self.measured and self.measured.start
        start = self.measured.start
        step = 1 / (STEPS_PER_CYCLE * self.measured.frequency)
        times = step * np.arange(round(start.edges[-1] / step) + STEPS_PER_CYCLE)
        if start.voltage is None:
            return times, np.full(len(times), self.assumed_voltage, complex)
        return times, np.interp(times, (start.edges[1:] + start.edges[:-1]) / 2, start.voltage)

    @cached_property
    def _size(self) -> Floats:
        """The current around each block, and never much less than rated."""
        assert self.measured and self.measured.start
        start = self.measured.start
        padded = np.pad(np.abs(start.current), BLOCKS_PER_CYCLE, "edge")
        window = np.hanning(2 * BLOCKS_PER_CYCLE + 1)
        return np.hypot(np.convolve(padded, window / window.sum(), "valid"), self.plate.current)

    def _slip(self, circuit: Circuit, load: float, voltage: float) -> float:
        try:
            return LoadedMotor(self.plate, circuit, 1.0, self.load_law).slip(load, voltage)
        except InputError:
            return 1.0  # it stalls


_Constants = tuple[
    float, float, float, float, float, float, float, float, float, float, float, float, float, float
]
"""R_s, R_r, its rise at standstill, both leakages, L_m; pole pairs, J, friction, a constant load,
a fan's load per (rad/s)², the supply's angular frequency, the saturation and the rated main flux.
The circuit is that of a star."""


@njit(cache=True, inline="always")
def _slopes(
    c: _Constants, u: complex, ψ_s: complex, ψ_r: complex, speed: float
) -> tuple[complex, complex, float, complex]:
    """Return the derivatives of both fluxes and the speed, and the stator current."""
    R_s, R_r, rise, L_σs, L_σr, L_m, p, J, friction, load, fan, ω, saturation, rated_flux = c
    driven, leakages = ψ_s / L_σs + ψ_r / L_σr, 1 / L_σs + 1 / L_σr
    size, share = math.sqrt(driven.real**2 + driven.imag**2) / rated_flux, 1 / (leakages + 1 / L_m)
    for _ in range(2):
        iron = (1 + saturation * (share * size) ** SATURATION_POWER) / (1 + saturation)
        share = 1 / (leakages + iron / L_m)
    i_s, i_r = (ψ_s - share * driven) / L_σs, (ψ_r - share * driven) / L_σr
    slip = 1 - p * speed / ω
    R_r += rise * min(max(slip, 0.0), 1.0) ** 2
    drive = 1.5 * p * (ψ_s.real * i_s.imag - ψ_s.imag * i_s.real) - friction * speed
    # As in the twin, the load only resists. Near rest it is smoothed, for the sake of gradients.
    resisting = (load + fan * speed * speed) * min(max(speed * p * 300 / ω, -1.0), 1.0)
    d_ψ_s = u - R_s * i_s - 1j * ω * ψ_s
    return d_ψ_s, -R_r * i_r - 1j * ω * slip * ψ_r, (drive - resisting) / J, i_s


@njit(cache=True, error_model="numpy")
def _start_currents(c: _Constants, supply: Vectors, h: float) -> Vectors:
    """Return the current's phasor at each step from rest, by the classical Runge-Kutta method.

    The T circuit gives the twin's fundamental wave, at a fraction of its cost.
    """
    out = np.empty_like(supply)
    ψ_s, ψ_r, speed = 0j, 0j, 0.0
    for n in range(len(supply)):
        u, u_end = supply[n], supply[min(n + 1, len(supply) - 1)]
        u_mid = (u + u_end) / 2
        s1, r1, a1, out[n] = _slopes(c, u, ψ_s, ψ_r, speed)
        s2, r2, a2, _ = _slopes(c, u_mid, ψ_s + h / 2 * s1, ψ_r + h / 2 * r1, speed + h / 2 * a1)
        s3, r3, a3, _ = _slopes(c, u_mid, ψ_s + h / 2 * s2, ψ_r + h / 2 * r2, speed + h / 2 * a2)
        s4, r4, a4, _ = _slopes(c, u_end, ψ_s + h * s3, ψ_r + h * r3, speed + h * a3)
        ψ_s += h / 6 * (s1 + 2 * s2 + 2 * s3 + s4)
        ψ_r += h / 6 * (r1 + 2 * r2 + 2 * r3 + r4)
        speed += h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
    return out
