"""The kernel's fast form against the modified winding function, integrated the long way."""

import math

import numpy as np
import pytest

from rotortwin.twin.machine import Fault
from tests.twin.induction.references import bench_motor


@pytest.mark.parametrize(
    ("share", "shorted", "tolerance"), [(0.0, 0.1, 1e-4), (0.5, 0.0, 0.01), (0.5, 0.1, 0.02)]
)
def test_fluxes_are_those_of_the_modified_winding_function(share, shorted, tolerance):
    """Zigzag leakage sees only the mean gap, which a short in an eccentric motor feels most."""
    motor = bench_motor(saturation=0)
    twin = motor.start(0)
    twin.inject(Fault("eccentricity", None, share))
    twin.inject(Fault("winding_short", "b", shorted))
    twin.advance(123)
    state, windings, bars, slots = twin._state, motor.windings, motor.bars, motor.slots
    meshes, θ = state["meshes"], twin._outside["angle"][0]
    turns, currents = state["turns"][:meshes, :slots], state["mesh_current"][0, :meshes]
    loop_currents = state["loop_current"][:bars]

    # The gap in the rotor's frame, cut into slices along the skew.
    layout, points, slices = windings.layout, 100 * bars, 40
    φ = ((np.arange(points) + 0.5) / points - 0.5 / bars) * math.tau
    skew = ((np.arange(slices) + 0.5) / slices - 0.5) * math.tau / slots
    permeance = windings.permeance / (1 - share / 2 * (np.cos(φ + θ) + np.cos(φ)))
    permeance *= math.tau / points
    loops = np.repeat(np.eye(bars), 100, axis=1)
    waves, inductance = np.exp(1j * np.outer(layout.orders, φ + θ)), 0
    for shift in skew:
        stator = ((turns @ layout.coil_spectra() * np.exp(1j * layout.orders * shift)) @ waves).real
        n = np.vstack([stator, loops])
        modified = n - (n @ permeance)[:, None] / permeance.sum()
        inductance += (n * permeance) @ modified.T / slices
    expected = inductance @ np.concatenate([currents, loop_currents])

    mesh_flux = state["mesh_flux"][0, :meshes] - windings.coil_leakage * turns @ turns.T @ currents
    bar_currents = 2 * loop_currents - np.roll(loop_currents, 1) - np.roll(loop_currents, -1)
    leakage = windings.bar_leakage * bar_currents + windings.ring_leakage * loop_currents
    loop_flux = state["loop_flux"][0, :bars] - leakage
    for flux, wanted in ((mesh_flux, expected[:meshes]), (loop_flux, expected[meshes:])):
        assert np.abs(flux - wanted).max() < tolerance * np.abs(wanted).max()
