"""One step of the coupled circuits. docs/reference/theory/induction-motor.md derives it.

The step is BDF2 on the flux linkages, which damps the very fast modes of a short or a broken bar
where the trapezoidal rule would ring. Rotor loops do not overlap, so with the rotor's magnetic
potential as one more unknown their block is tridiagonal in any gap. A step therefore costs time
in proportion to the bars, and no fault needs a table of inverses.
"""

import math

from numba import njit

from rotortwin.twin.drive.power_stage import conduct
from rotortwin.twin.drive.state import DriveState
from rotortwin.twin.induction.solution import finish_loops, reduce_to_meshes, respond_to_lines
from rotortwin.twin.induction.state import KNOTS, SATURATION_POWER, State
from rotortwin.twin.induction.stress import FLUXES, ROTOR_ANGLE, STATIC
from rotortwin.twin.machine import Floats
from rotortwin.twin.records import KERNEL_OPTIONS
from rotortwin.twin.three_phase import state as column
from rotortwin.twin.three_phase.kernel import (
    begin_sample,
    begin_step,
    end_sample,
    jam_shaft,
    step_shaft,
)
from rotortwin.twin.three_phase.state import Outside
from rotortwin.twin.vibration.state import ANGLE, DRAG, OFFSET_H, OFFSET_V, SPEED, TORQUE

_REMANENCE = 1e-30  # webers: it keeps a dying field out of the slow subnormal numbers


@njit(**KERNEL_OPTIONS)
def run(
    record: State,
    outside: Outside,
    drive: DriveState,
    tables: Floats,
    shake: Floats,
    gap: Floats,
    out: Floats,
    first: int,
) -> int:
    """Write a sample and step on, for each row of `out` from `first`.

    `shake` and `gap` have as many rows, or none. Return -1 at the end, or the next row as soon as
    the rotor stalls.
    """
    s, o, d = record[0], outside[0], drive[0]
    s.shaken[0] = s.shaken[1] = o.drag = 0.0
    for row in range(first, len(out)):
        begin_sample(o, d, out, row)
        for line in range(3):
            out[row, column.CURRENTS + line] = s.line_current[0, line]
            out[row, column.VOLTAGES + line] -= s.supply_drop[line]
        out[row, column.TORQUE] = s.torque
        if len(shake):
            s.shaken[0], s.shaken[1] = shake[row, OFFSET_H], shake[row, OFFSET_V]
            o.drag = shake[row, DRAG]
        for _ in range(o.substeps):
            begin_step(o, d)
            cos, sin = math.cos(o.angle[0]), math.sin(o.angle[0])
            _follow_supply(s, o, d)
            _shape_gap(s, cos, sin)
            _look_up_couplings(s, tables, o.angle[0])
            _saturate(s, o.angle[0])
            _assemble(s)
            reduce_to_meshes(s)
            if d.fitted:
                _feed(s, o, d)
            finish_loops(s)
            _update_fields(s)
            _update_lines(s)
            _update_main_field(s)
            if o.jam:
                jam_shaft(o)
            else:
                step_shaft(o, s.torque, cos, sin)
            if s.heated:
                _add_heat(s)
        if len(gap):
            _write_gap(s, o, gap[row])
        if end_sample(o, d, out, row):
            return row + 1
    return -1


@njit(**KERNEL_OPTIONS)
def _add_heat(s: State) -> None:
    for i in range(s.meshes):
        for j in range(s.meshes):
            product = s.step * s.solution[i] * s.solution[j]
            for winding in range(3):
                s.heat[winding] += s.winding_resistance[winding, i, j] * product
    last = s.bars - 1
    bars = s.bar_resistance[last] * (s.loop_current[last] - s.loop_current[0]) ** 2
    rings = s.loop_current[last] ** 2
    for k in range(last):
        bars += s.bar_resistance[k] * (s.loop_current[k] - s.loop_current[k + 1]) ** 2
        rings += s.loop_current[k] ** 2
    s.heat[3] += s.step * (s.bar_scale * bars + s.ring_resistance * rings)


@njit(**KERNEL_OPTIONS)
def _write_gap(s: State, o: Outside, row: Floats) -> None:
    row[ANGLE], row[SPEED], row[TORQUE], row[ROTOR_ANGLE] = o.turned, o.speed, s.torque, o.angle[0]
    row[STATIC], row[STATIC + 1] = s.static[0], s.static[1]
    potential, lost = s.solution[s.meshes], math.pi * s.lost_field[0] * s.rotor_turn.conjugate()
    for k in range(s.bars):
        in_iron = lost.real * s.loop_wave[0, k] + lost.imag * s.loop_wave[1, k]
        row[FLUXES + k] = s.gap[k] * (s.mmf[k] + s.loop_current[k] - potential) - in_iron


@njit(**KERNEL_OPTIONS)
def _follow_supply(s: State, o: Outside, d: DriveState) -> None:
    """Set the voltage that is known so far, and what depends on the field's speed.

    BDF2 takes the voltage at the end of a step. For one that is held over each step, it is exact
    with 3/2 of the new value less half of the last. `_feed` adds the new one.
    """
    for line in range(3):
        s.applied[line] = -d.terminal[line] / 2 if d.fitted else o.voltage[line]
    rotor = s.pole_pairs * o.speed
    if s.on_mains:
        slip = max(1 - rotor / o.supply_speed, 0.0)
    else:
        field = d.frequency if d.fitted else rotor
        slip, turn = abs(field - rotor) / s.slip_base, s.step * field
        s.field_turn = complex(1 - turn * turn / 2, -turn)
    s.bar_scale = 1 + s.bar_resistance_rise * min(slip, 1.0) ** 2


@njit(**KERNEL_OPTIONS)
def _feed(s: State, o: Outside, d: DriveState) -> None:
    """Let the drive find its legs' voltages, and add what they do to the meshes."""
    respond_to_lines(s)
    for line in range(3):
        free = by_a = by_b = 0.0
        for i in range(s.meshes):
            free += s.lines[i, line] * s.solution[i]
            by_a += s.lines[i, line] * s.response[0, i]
            by_b += s.lines[i, line] * s.response[1, i]
        d.free[line] = free
        d.admittance[line, 0], d.admittance[line, 1] = by_a, by_b
        d.admittance[line, 2] = -by_a - by_b
    conduct(d, o.voltage)
    a, b = d.terminal[0] - d.terminal[2], d.terminal[1] - d.terminal[2]
    for i in range(s.meshes + 2):
        s.solution[i] += a * s.response[0, i] + b * s.response[1, i]
    for i in range(s.meshes):
        s.mesh_flux[0, i] += s.step * (a * s.lines[i, 0] + b * s.lines[i, 1])


@njit(**KERNEL_OPTIONS)
def _shape_gap(s: State, cos: float, sin: float) -> None:
    """Set the permeance over each loop, and its derivative by the rotor's angle."""
    across, up = s.static[0] + s.shaken[0], s.static[1] + s.shaken[1]
    static_x, static_y = across * cos + up * sin, up * cos - across * sin
    x, y = static_x + s.dynamic[0], static_y + s.dynamic[1]
    uniform = s.permeance * math.tau / s.bars
    total = 0.0
    for k in range(s.bars):
        closeness = 1 / (1 - x * s.loop_cos[k] - y * s.loop_sin[k])
        s.gap[k] = uniform * closeness
        narrowing = static_y * s.loop_cos[k] - static_x * s.loop_sin[k]
        s.gap_slope[k] = uniform * closeness * closeness * narrowing
        total += uniform * closeness
    s.mean_permeance[1] = s.mean_permeance[0]
    s.mean_permeance[0] = total / s.bars


@njit(**KERNEL_OPTIONS)
def _look_up_couplings(s: State, tables: Floats, angle: float) -> None:
    """Set each mesh's mean turns over each loop, and the derivative, by cubic interpolation."""
    knots_per_radian = s.bars * KNOTS / math.tau
    position = angle * knots_per_radian
    whole = int(position)
    first, knot, t = whole // KNOTS, whole % KNOTS, position - whole
    rise, rise_slope = t * t * (3 - 2 * t), 6 * t * (1 - t)
    left, left_slope = t * (1 - t) ** 2, (1 - t) * (1 - 3 * t)
    right, right_slope = t * t * (t - 1), t * (3 * t - 2)
    for mesh in range(s.meshes):
        value_0, slope_0 = tables[mesh, knot, 0, first:], tables[mesh, knot, 1, first:]
        value_1, slope_1 = tables[mesh, knot + 1, 0, first:], tables[mesh, knot + 1, 1, first:]
        for k in range(s.bars):
            value, change, d0, d1 = value_0[k], value_1[k] - value_0[k], slope_0[k], slope_1[k]
            s.coupling[mesh, k] = value + rise * change + left * d0 + right * d1
            slope = rise_slope * change + left_slope * d0 + right_slope * d1
            s.coupling_slope[mesh, k] = slope * knots_per_radian


@njit(**KERNEL_OPTIONS)
def _saturate(s: State, angle: float) -> None:
    """Set the field that the iron will lose in the coming step.

    Taken from the last step it would come late, and feed the supply's harmonics. So the field that
    there would be with no loss is carried forward, and one Newton step takes the loss from it.
    """
    if not s.saturation:
        return
    field = math.sqrt(s.field.real**2 + s.field.imag**2) / s.rated_field + 1e-12
    free = field * (1 + s.leakage_share * s.weakening)
    share = s.saturation / (1 + s.saturation)
    iron = share * field**SATURATION_POWER
    weakening, slope = iron - share, SATURATION_POWER * iron
    ahead = 2 * free - s.free_field if s.free_field > 0 else free
    growth = (ahead / field - 1 - s.leakage_share * weakening) / (
        1 + s.leakage_share * (weakening + slope)
    )
    growth = min(max(growth, -0.5), 0.5)  # a field that builds up from nothing
    s.free_field = free if s.free_field >= 0 else 0.0  # below zero, a jump is about to come
    s.weakening = weakening + slope * growth
    s.lost_field[1] = s.lost_field[0]
    s.lost_field[0] = s.weakening * (1 + growth) * s.field * s.field_turn
    turn = -s.pole_pairs * angle
    s.rotor_turn = complex(math.cos(turn), math.sin(turn))


@njit(**KERNEL_OPTIONS)
def _assemble(s: State) -> None:
    """Set up (L + β R) i = (4 ψ - ψ_before) / 3 + β v, with β = 2 h / 3.

    The loops but the last form the tridiagonal part. `border` and the lower half of `corner` hold
    the rest, in the order: meshes, the rotor's potential, the last loop, the right-hand side.
    The new flux linkages are left short of their β R i, which `_update_fields` takes off.
    """
    n, m, β = s.bars, s.meshes, 2 * s.step / 3
    potential, last, rhs = m, m + 1, m + 2
    ring, mean = s.ring_leakage + β * s.ring_resistance, s.mean_permeance[0]
    lost = math.pi * s.lost_field[0] * s.rotor_turn.conjugate()
    for k in range(n):  # bar k lies between loops k and k + 1
        s.link[k] = s.bar_leakage + β * s.bar_scale * s.bar_resistance[k]
        flux = (4 * s.loop_flux[0, k] - s.loop_flux[1, k]) / 3 + _REMANENCE
        s.loop_flux[1, k] = s.loop_flux[0, k]
        s.loop_flux[0, k] = flux
        s.border[rhs, k] = flux + lost.real * s.loop_wave[0, k] + lost.imag * s.loop_wave[1, k]
        s.border[potential, k] = -s.gap[k]
        s.border[last, k] = 0.0
    s.diagonal[0] = s.gap[0] + ring + s.link[0] + s.link[n - 1]
    for k in range(n - 1):
        s.diagonal[k + 1] = s.gap[k + 1] + ring + s.link[k + 1] + s.link[k]
    s.border[last, 0] = -s.link[n - 1]
    s.border[last, n - 2] = -s.link[n - 2]
    s.border[last, n - 1] = s.diagonal[n - 1]

    for i in range(m):
        total = 0.0
        for k in range(n):
            mutual = s.gap[k] * s.coupling[i, k]
            s.border[i, k] = mutual
            s.weighted[k] = mutual - mean * s.coupling[i, k]
            total += mutual
        s.corner[potential, i] = -total
        for j in range(i + 1):
            uneven = 0.0
            for k in range(n):
                uneven += s.weighted[k] * s.coupling[j, k]
            even = mean * s.gap_products[i, j] + s.mesh_leakage[i, j]
            s.corner[i, j] = even + uneven + β * s.mesh_resistance[i, j]
        flux = (4 * s.mesh_flux[0, i] - s.mesh_flux[1, i]) / 3
        for line in range(3):
            flux += β * s.lines[i, line] * s.applied[line]
        s.mesh_flux[1, i] = s.mesh_flux[0, i]
        s.mesh_flux[0, i] = flux
        s.corner[rhs, i] = flux + math.pi * (s.lost_field[0] * s.mesh_wave[i].conjugate()).real
    s.corner[potential, potential] = mean * n
    s.corner[rhs, potential] = 0.0  # no net flux leaves the rotor
    for i in range(last + 1):
        s.corner[last, i] = s.border[i, n - 1]
    s.corner[rhs, last] = s.border[rhs, n - 1]


@njit(**KERNEL_OPTIONS)
def _update_fields(s: State) -> None:
    """Finish the flux linkages, and set the torque: the co-energy's derivative by the angle."""
    n, m, β = s.bars, s.meshes, 2 * s.step / 3
    for k in range(n):
        s.mmf[k] = s.mmf_slope[k] = 0.0
    squares = 0.0
    for i in range(m):
        current = s.solution[i]
        s.mesh_current[1, i] = s.mesh_current[0, i]
        s.mesh_current[0, i] = current
        for j in range(m):
            s.mesh_flux[0, i] -= β * s.mesh_resistance[i, j] * s.solution[j]
            squares += current * s.gap_products[i, j] * s.solution[j]
        for k in range(n):
            s.mmf[k] += current * s.coupling[i, k]
            s.mmf_slope[k] += current * s.coupling_slope[i, k]

    potential, mean = s.solution[m], s.mean_permeance[0]
    torque = total_slope = 0.0
    for k in range(n):
        across = s.mmf[k] + s.loop_current[k] - potential
        field = s.gap[k] * across - mean * s.mmf[k]
        s.loop_field[1, k] = s.loop_field[0, k]
        s.loop_field[0, k] = field
        torque += field * s.mmf_slope[k] + s.gap_slope[k] * across * across / 2
        total_slope += s.gap_slope[k]
        squares -= s.mmf[k] * s.mmf[k]
    s.torque = torque + total_slope / n * squares / 2

    scale = s.bar_scale
    before = scale * s.bar_resistance[n - 1] * (s.loop_current[n - 1] - s.loop_current[0])
    closing = before
    for k in range(n - 1):
        drop = scale * s.bar_resistance[k] * (s.loop_current[k] - s.loop_current[k + 1])
        s.loop_flux[0, k] -= β * (drop - before + s.ring_resistance * s.loop_current[k])
        before = drop
    s.loop_flux[0, n - 1] -= β * (closing - before + s.ring_resistance * s.loop_current[n - 1])


@njit(**KERNEL_OPTIONS)
def _update_lines(s: State) -> None:
    for line in range(3):
        current = 0.0
        for i in range(s.meshes):
            current += s.lines[i, line] * s.solution[i]
        last, before = s.line_current[0, line], s.line_current[1, line]
        slope = (3 * current - 4 * last + before) / (2 * s.step)
        s.supply_drop[line] = s.supply_resistance * current + s.supply_inductance * slope
        s.line_current[0, line], s.line_current[1, line] = current, last


@njit(**KERNEL_OPTIONS)
def _update_main_field(s: State) -> None:
    if s.saturation:
        real = imaginary = 0.0
        for k in range(s.bars):
            real += s.loop_current[k] * s.loop_wave[0, k]
            imaginary += s.loop_current[k] * s.loop_wave[1, k]
        rotor = mmf = complex(real, imaginary) * s.rotor_turn
        for i in range(s.meshes):
            mmf += s.solution[i] * s.mesh_wave[i]
        s.field = s.permeance * mmf - s.lost_field[0]
        s.torque += math.pi * s.pole_pairs * (s.lost_field[0] * rotor.conjugate()).imag
