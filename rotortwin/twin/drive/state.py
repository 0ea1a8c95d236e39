"""The record that a drive's kernels work on."""

from typing import Any

import numpy as np

from rotortwin.twin.records import fields

DriveState = Any
"""A record of `DRIVE`."""

DRIVE = np.dtype(
    # `fitted` is zero for a motor on the mains. The controller runs once in `steps` steps.
    fields(np.int64, (), "fitted vector steps countdown")
    + fields(float, (), "step period")
    # The motor as the controller knows it: see `MotorModel`.
    + fields(float, (), "pole_pairs resistance d_inductance q_inductance magnet inertia")
    + fields(float, (), "rotor_resistance magnetizing rotor_rate flux_current")
    # Its tuning and its limits.
    + fields(float, (), "current_bandwidth speed_bandwidth weakening_bandwidth")
    + fields(float, (), "active_filter swing_damping pull_back")
    + fields(float, (), "current_limit trip_current rated_speed slope magnetizing_time lockout")
    # Its own current sensors.
    + fields(np.uint64, (), "random")
    + fields(float, (3,), "gain offset")
    + fields(float, (), "noise")
    # What is asked of it. `reference` follows `target` along the ramp.
    + fields(np.int64, (), "wanted enabled ramping limited")
    + fields(float, (), "target reference due_speed magnetized nearest stuck")
    # The controller's memory. `frequency` is that of its output, in electrical rad/s.
    + fields(float, (), "speed torque_integral flux frame frequency weakening active")
    + fields(complex, (), "voltage_integral")
    # The legs. A duty ratio is used one period after the sample that it was computed from.
    + fields(np.int64, (), "gates next_gates")
    + fields(np.int64, (3,), "high_open low_open")
    + fields(float, (), "dead")
    + fields(float, (3,), "duty next_duty low high leg terminal current")
    # What the motor says of the coming step: its line currents are `free + admittance @ leg`.
    + fields(float, (3,), "free")
    + fields(float, (3, 3), "admittance")
    # The DC link.
    + fields(float, (), "capacitance series_resistance choke feed_resistance leak chopper")
    + fields(float, (), "link_voltage capacitor_voltage choke_current mean_link_voltage"),
    align=True,
)
