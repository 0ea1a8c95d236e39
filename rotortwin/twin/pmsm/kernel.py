"""One step of a PMSM's stator. docs/reference/theory/drives.md derives it.

Two meshes run through the star, and one round the shorted turns of each phase. The step is the
induction motor's: BDF2 on the flux linkages, with the drive's voltage held over it.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from rotortwin.twin.drive.power_stage import conduct
from rotortwin.twin.drive.state import DriveState
from rotortwin.twin.machine import Floats
from rotortwin.twin.records import KERNEL_OPTIONS, fields
from rotortwin.twin.three_phase import state as column
from rotortwin.twin.three_phase.kernel import (
    begin_sample,
    begin_step,
    end_sample,
    jam_shaft,
    step_shaft,
)
from rotortwin.twin.three_phase.state import Outside
from rotortwin.twin.vibration import state as mechanical

STAR_MESHES, MESHES = 2, 5
"""Mesh 0 leaves line a and mesh 1 line b. Both return by line c."""
_FREE = MESHES + STAR_MESHES
"""The last column of `system`. Before it are those of one volt on lines a and b."""

State = Any
"""A record of `STATE`."""

STATE = np.dtype(
    # The gap's inductance is the mean, plus or minus the swing along d and q.
    fields(float, (), "pole_pairs mean_inductance swing magnet fifth seventh torque")
    # A wave is a mesh's turns as a space vector.
    + fields(complex, (MESHES,), "wave")
    + fields(float, (MESHES, MESHES), "leakage resistance")
    # The last two steps: index 0 is now, 1 the one before.
    + fields(complex, (2,), "gap_flux")
    + fields(float, (2, MESHES), "current")
    + fields(float, (MESHES, _FREE + 1), "system")
    # The joules lost in each winding, added up while `heated`. A phase has `ohms`, of which the
    # `shorted` share carries its short's current too.
    + fields(np.int64, (), "heated")
    + fields(float, (3,), "ohms shorted heat")
    # For the vibration. The offsets are shares of the gap.
    + fields(float, (), "rated_flux rated_force")
    + fields(complex, (), "static dynamic"),
    align=True,
)


@njit(**KERNEL_OPTIONS)
def run(
    record: State,
    outside: Outside,
    drive: DriveState,
    shake: Floats,
    motion: Floats,
    out: Floats,
    first: int,
) -> int:
    """As `ThreePhaseTwin.run_kernel`."""
    s, o, d = record[0], outside[0], drive[0]
    for row in range(first, len(out)):
        begin_sample(o, d, out, row)
        for line in range(3):
            out[row, column.CURRENTS + line] = d.current[line]
        out[row, column.TORQUE] = s.torque
        o.drag = shake[row, mechanical.DRAG] if len(shake) else 0.0
        for _ in range(o.substeps):
            begin_step(o, d)
            angle = s.pole_pairs * o.angle[0]
            axis = complex(math.cos(angle), math.sin(angle))
            _assemble(s, d, axis)
            _eliminate(s)
            _feed(s, o, d)
            _update_field(s, axis)
            if o.jam:
                jam_shaft(o)
            else:
                step_shaft(o, s.torque, math.cos(o.angle[0]), math.sin(o.angle[0]))
            if s.heated:
                _add_heat(s, d)
        if len(motion):
            _write_motion(s, o, motion[row])
        if end_sample(o, d, out, row):
            return row + 1
    return -1


@njit(**KERNEL_OPTIONS)
def magnets(s: State, axis: complex) -> tuple[complex, complex]:
    """Return their flux linkage as a space vector, and its derivative by the electrical angle."""
    sixth = (axis * axis * axis) ** 2
    fifth, seventh = s.fifth * sixth.conjugate(), s.seventh * sixth
    main = s.magnet * axis
    return main * (1 + fifth + seventh), 1j * main * (1 - 5 * fifth + 7 * seventh)


@njit(**KERNEL_OPTIONS)
def _armature(s: State, current: complex, axis: complex) -> complex:
    return s.mean_inductance * current + s.swing * current.conjugate() * axis * axis


@njit(**KERNEL_OPTIONS)
def _assemble(s: State, d: DriveState, axis: complex) -> None:
    """The past's fluxes follow from today's turns, so a short that grows induces nothing."""
    β = 2 * d.step / 3
    carried = (4 * s.gap_flux[0] - s.gap_flux[1]) / 3 - magnets(s, axis)[0]
    for i in range(MESHES):
        own, free = _armature(s, 2 / 3 * s.wave[i], axis), (carried * s.wave[i].conjugate()).real
        for j in range(MESHES):
            mutual = (own * s.wave[j].conjugate()).real + s.leakage[i, j]
            s.system[i, j] = mutual + β * s.resistance[i, j]
            free += s.leakage[i, j] * (4 * s.current[0, j] - s.current[1, j]) / 3
        for line in range(STAR_MESHES):
            s.system[i, MESHES + line] = d.step * (i == line)
        last = d.terminal[i] - d.terminal[2] if i < STAR_MESHES else 0.0
        s.system[i, _FREE] = free - β * last / 2


@njit(**KERNEL_OPTIONS)
def _eliminate(s: State) -> None:
    """Gauss-Jordan. The matrix is positive definite, so it needs no pivoting."""
    for i in range(MESHES):
        inverse = 1 / s.system[i, i]
        for k in range(i + 1, _FREE + 1):
            s.system[i, k] *= inverse
        for j in range(MESHES):
            if j != i and s.system[j, i]:
                for k in range(i + 1, _FREE + 1):
                    s.system[j, k] -= s.system[j, i] * s.system[i, k]


@njit(**KERNEL_OPTIONS)
def _feed(s: State, o: Outside, d: DriveState) -> None:
    for line in range(STAR_MESHES):
        by_a, by_b = s.system[line, MESHES], s.system[line, MESHES + 1]
        d.free[line] = s.system[line, _FREE]
        d.admittance[line, 0], d.admittance[line, 1] = by_a, by_b
        d.admittance[line, 2] = -by_a - by_b
    d.free[2] = -d.free[0] - d.free[1]
    for line in range(3):
        d.admittance[2, line] = -d.admittance[0, line] - d.admittance[1, line]
    conduct(d, o.voltage)
    a, b = d.terminal[0] - d.terminal[2], d.terminal[1] - d.terminal[2]
    for i in range(MESHES):
        s.current[1, i] = s.current[0, i]
        s.current[0, i] = s.system[i, _FREE] + a * s.system[i, MESHES] + b * s.system[i, MESHES + 1]


@njit(**KERNEL_OPTIONS)
def _update_field(s: State, axis: complex) -> None:
    current = 0j
    for i in range(MESHES):
        current += 2 / 3 * s.wave[i] * s.current[0, i]
    armature, (own, slope) = _armature(s, current, axis), magnets(s, axis)
    s.gap_flux[1] = s.gap_flux[0]
    s.gap_flux[0] = armature + own
    reluctance = (armature.conjugate() * current).imag
    s.torque = 1.5 * s.pole_pairs * (reluctance + (slope.conjugate() * current).real)


@njit(**KERNEL_OPTIONS)
def _add_heat(s: State, d: DriveState) -> None:
    for phase in range(3):
        mesh = STAR_MESHES + phase
        line, short = d.current[phase], s.current[0, mesh]
        watts = s.ohms[phase] * line * (line + 2 * s.shorted[phase] * short)
        s.heat[phase] += d.step * (watts + s.resistance[mesh, mesh] * short * short)


@njit(**KERNEL_OPTIONS)
def _write_motion(s: State, o: Outside, row: Floats) -> None:
    """The stress is the square of the gap's field: a mean, and a wave of twice the pole pairs."""
    row[mechanical.ANGLE], row[mechanical.SPEED] = o.turned, o.speed
    row[mechanical.TORQUE] = s.torque
    field = s.gap_flux[0] / s.rated_flux
    mean, wave = field.real**2 + field.imag**2, field * field / 2
    row[mechanical.STRESS] = mean
    row[mechanical.WAVE_COS], row[mechanical.WAVE_SIN] = wave.real, wave.imag
    offset = s.static + s.dynamic * complex(math.cos(o.angle[0]), math.sin(o.angle[0]))
    pull = s.rated_force * mean * offset
    row[mechanical.PULL_H], row[mechanical.PULL_V] = pull.real, pull.imag
    # A thin ring's compliance. The vertical sensor is a quarter of a turn on.
    bend = wave.real / (4 * s.pole_pairs**2 - 1) ** 2
    row[mechanical.BEND_H], row[mechanical.BEND_V] = bend, -bend if s.pole_pairs % 2 else bend
