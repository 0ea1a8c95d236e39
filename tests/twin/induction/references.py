"""What the induction motor is held against: theory, motulator and published measurements."""

import cmath
import math
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.signal.windows import blackmanharris

from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.induction import (
    PERFECT,
    Circuit,
    InductionMotor,
    Nameplate,
    typical_efficiency,
)
from rotortwin.twin.machine import Fault

RPM = math.tau / 60
# A start on the line, then 26 N m from 1 s: motulator 0.18.0, RK45 at rtol 1e-10, every 0.5 ms.
MOTULATOR_START = Path(__file__).with_name("motulator_dol.csv")
MOTULATOR_SATURATED = Path(__file__).with_name("motulator_saturated.csv")
MOTULATOR_CIRCUIT = Circuit(1.405, 1.395, 0.005839, 0.005839, 0.1722, friction=0.002985)
MOTULATOR_PLATE = Nameplate(4000, 400, 8, 1430 * RPM, 50, 0.83)
# Treml et al., IEEE DataPort 10.21227/fmnm-bn95, as tabulated by amurthy-sunysb/mcsa_tsfm.
# By load in N m: the slip, then the (1-2s)f line in dB with 0 to 4 adjacent bars drilled.
MEASURED_SIDEBANDS = {
    1.5: (0.014, -64.5, -49.5, -42.1, -38.6, -36.4),
    2.5: (0.023, -55.1, -46.0, -39.4, -36.3, -34.0),
    3.5: (0.035, -50.2, -43.9, -36.7, -33.9, -31.4),
}
# From the recordings of Cardenas-Cornejo et al., Measurement 222 (2023) 113680 (ibarram/ITSC).
# Negative over positive sequence current as size and degrees, for a short in a, b and c.
MEASURED_HEALTHY = (0.03, 12)
MEASURED_SHORTS = {
    0.1: ((0.10, 71), (0.06, -139), (0.11, -23)),
    0.2: ((0.19, 66), (0.15, -161), (0.20, -43)),
    0.3: ((0.24, 58), (0.21, -177), (0.27, -56)),
    0.4: ((0.26, 48), (0.27, 171), (0.32, -66)),
}
MEASURED_RISES = {0.1: 1.04, 0.2: 1.15, 0.3: 1.24, 0.4: 1.32}
EVERY_FAULT = (
    Fault("winding_short", "a", 0.03),
    Fault("winding_short", "b", 0.2, {"resistance": 0.0}),
    Fault("phase_short", "bc", 0.05),
    Fault("high_resistance", "c", 1.0),
    Fault("broken_bar", None, 3),
    Fault("eccentricity", None, 0.6),
    Fault("undervoltage", None, 0.15),
    Fault("overvoltage", None, 0.15),
    Fault("voltage_unbalance", None, 0.05),
    Fault("voltage_sag", "a", 0.3),
    Fault("open_phase", "b"),
    Fault("overload", None, 1.6),
)


def line(signal, frequency):
    """Return the phasor of each column at one frequency, as a peak value."""
    window = blackmanharris(len(signal))
    wave = np.exp(-1j * math.tau * frequency * np.arange(len(signal)) / InductionMotor.rate)
    return 2 * (window * wave) @ signal / window.sum()


def level(signal, frequency, carrier):
    """Return the line at `frequency` in dB against the one at `carrier`."""
    return 20 * math.log10(abs(line(signal, frequency) / line(signal, carrier)))


def sequences(three_phases, frequency):
    """Return the positive and the negative sequence."""
    phasors, turn = line(three_phases, frequency), np.exp(1j * math.tau / 3 * np.arange(3))
    return phasors @ turn / 3, phasors @ turn.conj() / 3


def settled(motor, *faults, load=1.0, steps=1000, seed=0):
    twin = motor.start(seed, {"load": load})
    for fault in faults:
        twin.inject(fault)
    twin.advance(600)
    return twin.advance(steps)


def bench_motor(connection="delta", **options):
    """Return the built-in 1.1 kW motor, perfect unless `options` say otherwise."""
    plate = replace(load_machine("induction-1.1kw").nameplate, connection=connection)
    return InductionMotor(plate, **{"inertia": 0.01, "imperfections": PERFECT, **options})


def plate_without_power_factor(power, voltage, current, rpm, connection):
    power_factor = power / typical_efficiency(power) / (math.sqrt(3) * voltage * current)
    return Nameplate(power, voltage, current, rpm * RPM, 60, power_factor, connection)


def copper_loss(twin):
    """Return the watts lost in windings, shorts and cage at the next sample."""
    s = twin._state
    meshes, bars = s["meshes"], s["bars"]
    stator, loops = s["mesh_current"][0, :meshes], s["loop_current"][:bars]
    in_bars = s["bar_resistance"][:bars] @ (loops - np.roll(loops, -1)) ** 2
    cage = s["bar_scale"] * in_bars + s["ring_resistance"] * (loops @ loops)
    return float(stator @ s["mesh_resistance"][:meshes, :meshes] @ stator + cage)


def motulator_errors(space_harmonics):
    """Return the worst current error over the peak current, and the error of the final speed."""
    reference = np.loadtxt(MOTULATOR_START, delimiter=",", skiprows=1)[:, 1:]
    motor = InductionMotor(
        MOTULATOR_PLATE,
        MOTULATOR_CIRCUIT,
        inertia=0.05,
        imperfections=PERFECT,
        space_harmonics=space_harmonics,
        saturation=0,
    )
    twin = motor.start(0, {"load": 0.0}, standstill=True)
    unloaded = twin.advance(1000)
    twin.set("load", 26 / MOTULATOR_PLATE.torque)
    run = np.vstack([unloaded, twin.advance(1001)])[::5][: len(reference)]
    currents = np.abs(run[:, :3] - reference[:, :3]).max() / np.abs(reference[:, :3]).max()
    return currents, abs(run[-1, 3] / reference[-1, 3] - 1)


def saturated_errors(saturation=0.3):
    """Return the worst error of the currents, over their peak, in each stage."""
    reference = np.loadtxt(MOTULATOR_SATURATED, delimiter=",", skiprows=1)[:, 1:3]
    options = {"imperfections": PERFECT, "space_harmonics": False, "saturation": saturation}
    motor = InductionMotor(MOTULATOR_PLATE, MOTULATOR_CIRCUIT, inertia=0.05, **options)
    twin = motor.start(0, {"load": 0.0, "voltage": 1.15}, standstill=True)
    stages = [twin.advance(500)]
    twin.set("load", 20 / MOTULATOR_PLATE.torque)
    stages.append(twin.advance(200))
    twin.set("voltage", 0.85)
    errors = np.abs(np.vstack([*stages, twin.advance(300)])[::10, :2] - reference)
    ends = {"start": (0, 300), "idle": (400, 500), "loaded": (500, 700), "low": (700, 1000)}
    return {n: errors[a:b].max() / np.abs(reference[a:b]).max() for n, (a, b) in ends.items()}


def power_error(motor, *faults):
    """Return the share of the electrical input that is neither copper loss nor mechanical."""
    twin = motor.start(1, {"load": 0.8})
    for fault in faults:
        twin.inject(fault)
    twin.advance(600)
    losses, blocks = [], []
    for _ in range(1000):
        losses.append(copper_loss(twin))
        blocks.append(twin.advance(1))
    run = np.vstack(blocks)
    # The window keeps out the energy that the fields hold at either end.
    electrical = np.average((run[:, :3] * run[:, 5:]).sum(axis=1), weights=np.hanning(len(run)))
    mechanical = np.average(run[:, 3] * run[:, 4], weights=np.hanning(len(run)))
    return abs(1 - (mechanical + np.average(losses, weights=np.hanning(1000))) / electrical)


def step_error(connection, *faults):
    """Return how far half the step moves the currents, over their peak, from the fault's onset."""
    runs = []
    for substeps in (1, 2):
        twin = bench_motor(connection, substeps=substeps).start(0, {"load": 0.8})
        for fault in faults:
            twin.inject(fault)
        runs.append(twin.advance(1000)[:, :3])
    change = np.abs(runs[0] - runs[1]) / np.abs(runs[1]).max()
    return change[:200].max(), change[200:].max()


def sidebands(inertia, torque):
    """Return the slip with one bar broken, and the (1-2s)f line in dB for one to four."""
    plate = plate_without_power_factor(736, 220, 3.02, 1715, "delta")
    motor = InductionMotor(plate, inertia=inertia, bars=34, imperfections=PERFECT)
    slips, levels = [], []
    for bars in (1, 2, 3, 4):
        fault = Fault("broken_bar", None, bars)
        run = settled(motor, fault, load=torque / plate.torque, steps=3000)
        slips.append(1 - run[:, 3].mean() / plate.synchronous_speed)
        levels.append(level(run[:, 0], (1 - 2 * slips[-1]) * 60, 60))
    return slips[0], np.array(levels)


def measured_short(share, phase):
    size, degrees = MEASURED_SHORTS[share]["abc".index(phase)]
    healthy = cmath.rect(MEASURED_HEALTHY[0], math.radians(MEASURED_HEALTHY[1]))
    return cmath.rect(size, math.radians(degrees)) - healthy


def simulated_short(share, phase, resistance):
    """Return negative over positive sequence, and the rise of the positive sequence."""
    plate = plate_without_power_factor(559.3, 230, 3.0, 1725, "star")
    twin = InductionMotor(plate, imperfections=PERFECT).start(0, {"load": 0.0})
    healthy, _ = sequences(twin.advance(100)[:, :3], 60)
    twin.inject(Fault("winding_short", phase, share, {"resistance": resistance}))
    twin.advance(200)
    positive, negative = sequences(twin.advance(100)[:, :3], 60)
    return negative / positive, abs(positive / healthy)


@cache
def fitted_resistance():
    """Return the one resistance that fits all twelve shorts, by the logarithm of the phasor."""

    def misfit(ohms):
        return sum(
            abs(cmath.log(simulated_short(share, x, ohms)[0] / measured_short(share, x))) ** 2
            for share in MEASURED_SHORTS
            for x in "abc"
        )

    return minimize_scalar(misfit, bounds=(0.1, 20), options={"xatol": 0.05}).x
