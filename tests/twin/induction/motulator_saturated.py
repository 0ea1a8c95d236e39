"""Writes motulator_saturated.csv. Run it with an interpreter that has motulator 0.18.

motulator saturates the stator's inductance of a Γ circuit, and the twin the middle of a T circuit.
Both are given one no-load curve. Under load they differ by the stator's leakage flux.
"""

import math
from pathlib import Path

import numpy as np
from motulator.common.control import ControlSystem
from motulator.drive import model

STEP, PEAK = 2e-5, math.sqrt(2 / 3) * 400
R_S, R_R, L_LEAKAGE, L_RATED, L_STATOR = 1.405, 1.395, 0.005839, 0.1722, 0.005839
SATURATION, RATED_SLIP = 0.3, 70 / 1500


def rated_flux():
    ω = 100 * math.pi
    gap = 1 / (1 / (1j * ω * L_RATED) + 1 / (R_R / RATED_SLIP + 1j * ω * L_LEAKAGE))
    return abs(PEAK * gap / (gap + R_S + 1j * ω * L_STATOR)) / ω


class Mains(ControlSystem):
    """115 % of the voltage, and 85 % from 0.7 s."""

    def __call__(self, _):
        middle = self.t + STEP / 2
        self.t += STEP
        share = (1.15 if middle < 0.7 else 0.85) / 1.15
        angles = (100 * math.pi * middle - math.tau * k / 3 for k in range(3))
        return STEP, [0.5 + share * math.cos(angle) / 2 for angle in angles]

    def post_process(self):
        return None


def stator_inductance(stator_flux):
    """Return the slope of the no-load curve's chord."""
    main = np.linspace(1e-6, 2.5, 2000)
    magnetizing = L_RATED * (1 + SATURATION) / (1 + SATURATION * (main / rated_flux()) ** 7)
    return np.interp(stator_flux, main * (1 + L_STATOR / magnetizing), magnetizing + L_STATOR)


if __name__ == "__main__":
    γ = 1 + L_STATOR / L_RATED
    parameters = model.InductionMachinePars(
        2, R_S, γ**2 * R_R, γ * L_STATOR + γ**2 * L_LEAKAGE, stator_inductance
    )
    mechanics = model.MechanicalSystem(J=0.05, B_L=0.002985)
    mechanics.set_external_load_torque(lambda t: 20.0 * (t > 0.5))
    converter = model.VoltageSourceConverter(u_dc=2 * 1.15 * PEAK)
    drive = model.Drive(model.InductionMachine(parameters), mechanics, converter, delay=0)
    found = model.Simulation(drive, Mains(), show_progress=False).simulate(1.0).mdl
    times = np.arange(1000) / 1000
    current = np.interp(times, found.t, found.machine.i_s_ab)
    speed = np.interp(times, found.t, np.real(found.mechanics.w_M))
    rows = np.column_stack([times, current.real, (current * np.exp(-2j * np.pi / 3)).real, speed])
    path = Path(__file__).with_suffix(".csv")
    np.savetxt(path, rows, "%.3f", ",", header="t,ia,ib,speed", comments="")
