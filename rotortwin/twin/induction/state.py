"""The record that the kernel works on."""

from typing import Any

import numpy as np

MAX_BARS = 120
MAX_SLOTS = 144
MAX_MESHES = 9  # three through the windings, and six shorts
KNOTS = 16  # of the coupling table, per bar pitch
SUPPLY_ORDERS = (1, 5, 7, 11, 13)
CHANNELS = 8
SATURATION_POWER = 7

State = Any
"""A record of `STATE`."""

_BORDER = MAX_MESHES + 3


def _fields(kind: type, shape: tuple[int, ...], names: str) -> list[tuple[Any, ...]]:
    return [(name, kind, shape) for name in names.split()]


# All that the kernel reads and writes. With one record of fixed size, a call from Python unpacks
# one argument instead of fifty, and the compiler knows every stride.
STATE = np.dtype(
    # The machine.
    _fields(np.int64, (), "bars meshes substeps fan running longest_at_rest")
    + _fields(float, (), "step pole_pairs inertia friction rated_speed permeance")
    + _fields(float, (), "bar_leakage ring_leakage ring_resistance bar_resistance_rise")
    + _fields(float, (MAX_BARS,), "loop_cos loop_sin bar_resistance")
    # Saturation. A wave is the phasor of the part around the gap that has the motor's pole pairs.
    + _fields(float, (), "saturation rated_field weakening leakage_share free_field")
    + _fields(float, (2, MAX_BARS), "loop_wave")
    + _fields(complex, (MAX_MESHES,), "mesh_wave")
    + _fields(complex, (), "field rotor_turn supply_turn")
    + _fields(complex, (2,), "lost_field")
    # The rotor's offset as a share of the gap: x and y, in the stator's frame and in its own.
    + _fields(float, (2,), "static dynamic")
    # The stator's meshes as they are wired now.
    + _fields(float, (MAX_MESHES, MAX_SLOTS), "turns linked")
    + _fields(float, (MAX_MESHES, 3), "lines")
    + _fields(float, (MAX_MESHES, MAX_MESHES), "gap_products mesh_leakage mesh_resistance")
    # Supply and load.
    + _fields(np.uint64, (), "random")
    + _fields(complex, (3, len(SUPPLY_ORDERS)), "phasors")
    + _fields(float, (), "supply_speed supply_angle supply_noise")
    + _fields(float, (), "supply_resistance supply_inductance cycle cycle_angle cycle_step")
    + _fields(float, (), "drift drift_decay drift_kick wander wander_decay wander_kick load")
    + _fields(float, (2,), "load_ripple")
    # The motion, and the last two samples of the circuits: index 0 is now, 1 the one before.
    + _fields(float, (), "speed acceleration torque bar_scale")
    + _fields(float, (3,), "noise voltage supply_drop")
    + _fields(float, (2, 3), "line_current")
    + _fields(float, (2,), "angle mean_permeance")
    + _fields(float, (2, MAX_MESHES), "mesh_flux mesh_current")
    + _fields(float, (2, MAX_BARS), "loop_flux loop_field")
    + _fields(float, (MAX_BARS,), "loop_current")
    # Scratch space of one step.
    + _fields(float, (MAX_BARS,), "gap gap_slope diagonal link inverse_pivot multiplier mmf")
    + _fields(float, (MAX_BARS,), "mmf_slope weighted")
    + _fields(float, (MAX_MESHES, MAX_BARS), "coupling coupling_slope")
    + _fields(float, (_BORDER, MAX_BARS), "border")
    + _fields(float, (_BORDER, _BORDER), "corner")
    + _fields(float, (_BORDER,), "solution"),
    align=True,
)
