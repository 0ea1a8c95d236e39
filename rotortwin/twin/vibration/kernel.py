"""The forces of the bearing and the shaft, and how the housing rings with them.

docs/reference/theory/vibration.md derives them. A complex force is horizontal plus j times
vertical.
"""

import math

import numpy as np
from numba import njit

from rotortwin.twin.machine import Floats
from rotortwin.twin.records import KERNEL_OPTIONS
from rotortwin.twin.splitmix import GAMMA, mixed, nearly_normal, uniform
from rotortwin.twin.vibration import state as at
from rotortwin.twin.vibration.state import State

_SPALL_DEPTH = 0.05  # of the ball's radius: in a long spall the ball rolls along the bottom
_WIDE_SPALL = 0.25  # likewise: a spall is as wide as it is long, and a track is about this wide
_PRELOAD = 0.1  # of the greatest load: a spring keeps every ball in touch
_SLIDING = 0.1  # the friction of a ball that has lost its track
_INNER_HIT = 0.6  # a blow on the inner race has further to go to the housing
_SPIN_AXIS_TURNS = 6.0  # of the shaft, for which a ball keeps that axis
_MOST_OFFSET = 0.15  # of the gap, so that no eccentricity closes it: a rub is left out
_RATTLE = 0.02  # of the rotor's mass: what lands metal on metal
_FILM = 20e-6  # of grease in a seat, which takes up most of a smaller clearance
_ROUGH_SPEED = 50 * math.pi
_KNOCKS_A_SECOND = 0.1
_BOUNCE_TIME = 0.08
# The streams of `_drawn`: the slip's octaves, and then these. Each place has a set of its own.
_JITTER, _SCATTER, _SPIN_AXIS, _BOUNCE, _STREAMS = range(at.SLIP_OCTAVES, at.SLIP_OCTAVES + 5)


@njit(**KERNEL_OPTIONS)
def shake(record: State, first: int, angle: float, speed: float, out: Floats) -> None:
    """Fill a row of `out` for each sample from `first`, as the shaft turns on from `angle`."""
    s = record[0]
    turned = speed / s.rate
    for row in range(len(out)):
        angle += turned
        _grow_faults(s, first + row)
        _roll(s, at.FOR_MOTOR, angle, turned, speed)
        turn = _turn(angle)
        unbalance = s.severity[at.UNBALANCE] - s.healthy[at.UNBALANCE]
        offset = s.severity[at.MISALIGNMENT] - s.healthy[at.MISALIGNMENT]
        pull = offset * s.coupling_stiffness
        force = unbalance * speed**2 * turn * s.heavy_side + pull * s.offset_side
        # Only the drive end moves, so the middle of the rotor moves half as far.
        at_bearing = s.release / s.bearing_stiffness + _lift(s, angle) * s.loose_side
        moved = (force / s.shaft_stiffness + at_bearing / 2) / s.air_gap
        moved /= max(1.0, abs(moved) / _MOST_OFFSET)
        out[row, at.OFFSET_H], out[row, at.OFFSET_V] = moved.real, moved.imag
        # The coupling stores more energy twice a turn.
        out[row, at.DRAG] = s.drag + pull * offset * (s.coupling_radial[1] * turn * turn).imag


@njit(**KERNEL_OPTIONS)
def sense(record: State, first: int, motion: Floats, out: Floats) -> None:
    """Fill `out` with the accelerations during a motor's samples from `first`."""
    s, written = record[0], 0
    for row in range(len(motion)):
        sample = first + row
        _grow_faults(s, sample)
        speed = abs(motion[row, at.SPEED])
        _load_body(s, motion[row], speed)
        _follow_motor(s, motion[row], speed)
        _move_body(s, sample == 0)
        if sample == 0:
            for i in range(at.SLOW):
                s.slow[1, i] = s.slow[0, i] - (i == at.SHAFT) * speed / s.rate
        turned = (s.slow[0, at.SHAFT] - s.slow[1, at.SHAFT]) * s.rate / at.FINE_RATE
        late = (s.fine_sample * s.rate - sample * at.FINE_RATE) / s.rate
        slot_turn = _turn(s.slots * (s.slow[1, at.SHAFT] + late * turned))
        slot_step = _turn(s.slots * turned)
        while s.fine_sample * s.rate < (sample + 1) * at.FINE_RATE:
            share = (s.fine_sample * s.rate - sample * at.FINE_RATE) / at.FINE_RATE
            for i in range(at.SLOW):
                s.now[i] = s.slow[1, i] + share * (s.slow[0, i] - s.slow[1, i])
            _roll(s, at.FOR_HOUSING, s.now[at.SHAFT], turned, speed)
            _load_bearing(s, slot_turn)
            slot_turn *= slot_step
            _ring(s)
            if s.fine_sample % 2 == 0:
                for axis in range(3):
                    out[written, axis] = min(max(s.now[axis], -s.range), s.range)
                written += 1
            s.fine_sample += 1


@njit(**KERNEL_OPTIONS)
def _turn(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@njit(**KERNEL_OPTIONS)
def _grow_faults(s: State, sample: int) -> None:
    for fault in range(len(s.severity)):
        grown = min((sample + 1 - s.onset[fault]) / max(s.ramp[fault], 1.0), 1.0)
        s.severity[fault] = s.healthy[fault] + grown * (s.target[fault] - s.healthy[fault])


@njit(**KERNEL_OPTIONS)
def _next_word(s: State) -> np.uint64:
    s.random += GAMMA
    return mixed(s.random)


@njit(**KERNEL_OPTIONS)
def _drawn(s: State, stream: int, index: int) -> float:
    """Return a deviate that depends on no state, so that the motor and the housing agree on it."""
    return nearly_normal(mixed(s.key + np.uint64(3 * _STREAMS * index + stream) * GAMMA))


@njit(**KERNEL_OPTIONS)
def _wandering(s: State, stream: int, position: float) -> float:
    index = math.floor(position)
    before, after = _drawn(s, stream, index), _drawn(s, stream, index + 1)
    return before + (position - index) * (after - before)


@njit(**KERNEL_OPTIONS)
def _pass_begins(s: State, place: int, number: int) -> float:
    """Return the shaft's angle when a ball reaches the spall. The cage slips in a random walk."""
    turns = (number + s.phase[place]) / s.order[place]
    lead = 0.0
    for octave in range(at.SLIP_OCTAVES):
        lead += 2.0**octave * _wandering(s, octave, turns / 4.0**octave)
    # A cage that leads meets the outer race sooner, and is overtaken by the inner race later.
    lead *= s.slip_wander * (-s.cage_order / (1 - s.cage_order) if place == at.INNER else 1.0)
    in_its_pocket = s.jitter[place] * _drawn(s, _JITTER + _STREAMS * place, number) / s.order[place]
    return math.tau * (turns - lead + in_its_pocket)


@njit(**KERNEL_OPTIONS)
def _next_pass(s: State, who: int, place: int) -> None:
    s.number[who, place] += 1
    number = s.number[who, place]
    s.begin[who, place] = angle = _pass_begins(s, place, number)
    s.following[who, place] = _pass_begins(s, place, number + 1)
    side = s.spall_angle[place] + angle * (0.0, 1.0, s.cage_order)[place]
    inside = 1 - (1 - math.cos(side - s.load_angle)) / (2 * s.load_zone)
    load = s.ball_load * max(max(inside, 0.0) ** 1.5, _PRELOAD)
    s.load[who, place] = load * (1 + s.load_swing * math.cos(angle))
    # A ball's track covers only a part of a small spall, and not the same part each time.
    bite = s.bite[place] ** (1 / (1 + (s.severity[place] / (_WIDE_SPALL * s.ball_radius)) ** 2))
    bite *= math.exp(s.scatter[place] * _drawn(s, _SCATTER + _STREAMS * place, number))
    if place == at.BALL:
        off_track = _wandering(s, _SPIN_AXIS, angle / (math.tau * _SPIN_AXIS_TURNS))
        bite *= math.exp(-(off_track**2))
    is_inner = place == at.INNER or (place == at.BALL and number % 2 == 1)
    s.direction[who, place] = min(bite, 1.0) * (_INNER_HIT if is_inner else 1.0) * _turn(side)


@njit(**KERNEL_OPTIONS)
def _roll(s: State, who: int, angle: float, turned: float, speed: float) -> None:
    """Set the load that the spalls release, the impulse on their far edges, and their drag."""
    s.release = s.strike = 0j
    s.drag = 0.0
    for place in range(3):
        length = s.severity[place]
        if length <= 0:
            continue
        while angle >= s.following[who, place]:
            _next_pass(s, who, place)
        load, direction = s.load[who, place], s.direction[who, place]
        way, step = (angle - s.begin[who, place]) * s.track, turned * s.track
        pivot = min(length / 2, s.ball_radius * math.sqrt(2 * _SPALL_DEPTH))
        released = 0.0
        if 0 < way < length:
            depth = min(way, length - way, pivot) ** 2 / (2 * s.ball_radius)
            squeeze = s.compliance * load ** (2 / 3)
            released = load * (1 - max(1 - depth / squeeze, 0.0) ** 1.5)
            s.drag += _SLIDING * released * abs(direction) * s.track
        # Spread over two samples, so that it keeps its time.
        impulse = 0.0
        near = 1 - abs(way - (length - pivot) - step) / max(step, 1e-18)
        if near > 0:
            rebound = 2 * pivot / s.ball_radius * speed * s.track
            impulse = near * s.ball_mass * rebound * math.sqrt(load / s.ball_load)
        if who == at.FOR_MOTOR:
            s.release += released * direction
        else:
            # A worn edge is not sharp.
            force = (impulse * at.FINE_RATE - released) * direction
            s.strike += _softened(force, s.edge[place], s.softened[place])


@njit(**KERNEL_OPTIONS, inline="always")
def _softened(force: complex, gain: float, lags: Floats) -> complex:
    lags[0] += gain * (force - lags[0])
    lags[1] += gain * (lags[0] - lags[1])
    return lags[1]


@njit(**KERNEL_OPTIONS)
def _play(s: State) -> float:
    return s.severity[at.LOOSENESS] ** 2 / (s.severity[at.LOOSENESS] + _FILM)


@njit(**KERNEL_OPTIONS)
def _lift(s: State, angle: float) -> float:
    """Return how far a loose bearing is from its seat. It lifts gently, and lands hard."""
    if s.severity[at.LOOSENESS] <= 0:
        return 0.0
    turns = angle / math.tau + s.loose_phase
    number = math.floor(turns)
    flown = (turns - number) / s.flight
    if flown >= 1:
        return 0.0
    height = (1 - s.alternation * (number % 2)) * (1 - 0.1 * abs(_drawn(s, _BOUNCE, number)))
    return _play(s) * height * 27 / 4 * flown**2 * (1 - flown)


@njit(**KERNEL_OPTIONS)
def _load_body(s: State, motion: Floats, speed: float) -> None:
    force, angle = s.body_force, motion[at.ANGLE]
    turn = _turn(angle)
    radial = s.severity[at.UNBALANCE] * speed**2 * turn * s.heavy_side
    axial = s.axial_share * radial.real
    pull, harmonic = s.severity[at.MISALIGNMENT] * s.coupling_stiffness, 1 + 0j
    for order in range(4):
        harmonic *= turn
        radial += pull * s.coupling_radial[order] * harmonic
        axial += pull * (s.coupling_axial[order] * harmonic).real
    # The torque's reaction rocks the frame on its feet, which are never alike.
    rocking = motion[at.TORQUE] / (2 * s.shaft_height)
    force[at.FRAME] = radial.real + rocking
    force[at.FRAME + 1], force[at.FRAME + 2] = radial.imag + s.rocking_share * rocking, axial

    lift = _lift(s, angle)
    if lift == 0 and s.lift > 0:
        landing = 27 / 4 * _play(s) * speed / (math.tau * s.flight)
        s.landing = _RATTLE * s.rotor_mass * landing
    s.lift, loose = lift, s.shaft_stiffness * lift * s.loose_side
    force[at.ROTOR] = -motion[at.PULL_H] - loose.real
    force[at.ROTOR + 1] = -motion[at.PULL_V] - loose.imag
    force[at.STATOR], force[at.STATOR + 1] = motion[at.BEND_H], motion[at.BEND_V]


@njit(**KERNEL_OPTIONS)
def _follow_motor(s: State, motion: Floats, speed: float) -> None:
    """Begin the next row of what is interpolated."""
    for i in range(at.SLOW):
        s.slow[1, i] = s.slow[0, i]
    slow, angle = s.slow[0], motion[at.ANGLE]
    turn = _turn(angle)
    wave = complex(motion[at.WAVE_COS], motion[at.WAVE_SIN])
    slots = motion[at.STRESS] + s.slot_sidebands[0] * wave + s.slot_sidebands[1] * wave.conjugate()
    slots *= (1 + min(abs(motion[at.TORQUE]) / s.rated_torque, 3.0)) / 2
    slow[at.SLOT_COS], slow[at.SLOT_SIN], slow[at.SHAFT] = slots.real, slots.imag, angle

    # The noise of rolling follows the load on the balls.
    swing = (s.by_turn + s.by_half_turn * turn) * turn + (s.by_hum + s.by_hum_twice * wave) * wave
    for race in (at.OUTER, at.INNER):  # no race is quite round
        passing = _turn(angle * s.order[race])
        swing += s.by_ball[race] * passing * (1 + passing / 2)
    rolling = s.roughness * (1 + s.severity[at.WEAR]) * speed / _ROUGH_SPEED * (1 + swing.real)
    slow[at.ROUGHNESS] = math.sqrt(rolling**2 + _follow_plant(s) ** 2 + 1e-18)


@njit(**KERNEL_OPTIONS)
def _follow_plant(s: State) -> float:
    """Set the floor's motion, and now and then a knock. Return the neighbour's noise."""
    s.neighbour_angle = (s.neighbour_angle + s.neighbour_speed / s.rate) % math.tau
    turn, vanes = _turn(s.neighbour_angle), _turn(s.vanes * s.neighbour_angle)
    lines = s.neighbour_lines
    for axis in range(3):
        floor = (lines[0, axis] + lines[1, axis] * turn) * turn + lines[2, axis] * vanes
        s.slow[0, axis] = s.neighbour_vibration * floor.real
    # What is dropped bounces, each time with half the size.
    chance = uniform(_next_word(s)) * s.rate
    is_new = chance < _KNOCKS_A_SECOND
    if is_new or (s.bounce > 0.1 and chance < 1 / _BOUNCE_TIME):
        s.bounce = 1.0 if is_new else s.bounce / 2
        for axis in range(3):
            size = s.bounce * s.knocks * s.knock_impulse
            s.impulse[axis] += size * nearly_normal(_next_word(s))
    return s.neighbour_vibration * s.neighbour_noise * (1 + s.neighbour_throb * vanes.real)


@njit(**KERNEL_OPTIONS)
def _move_body(s: State, is_first: bool) -> None:
    for mode in range(len(s.body_force)):
        x, section, state = s.body_force[mode], s.body_sections[mode], s.body_state[mode]
        if is_first:  # as if the force had always stood, so that a steady one gives no thump
            state[0], state[1] = -section[0] * x, section[2] * x
        s.slow[0, at.BODY_AXES[mode]] += _filtered(x, section, state)


@njit(**KERNEL_OPTIONS, inline="always")
def _filtered(x: float, section: Floats, state: Floats) -> float:
    y = section[0] * x + state[0]
    state[0] = section[1] * x - section[4] * y + state[1]
    state[1] = section[2] * x - section[5] * y
    return y


@njit(**KERNEL_OPTIONS, inline="always")
def _load_bearing(s: State, slot_turn: complex) -> None:
    """Set the second difference of the force on the housing, which is what drives its modes."""
    tones = 0j
    for harmonic in range(at.SLOT_HARMONICS - 1, -1, -1):
        tones = (tones + s.slot_force[harmonic]) * slot_turn
    slots = (tones * complex(s.now[at.SLOT_COS], s.now[at.SLOT_SIN])).real
    blows = s.strike
    if s.severity[at.LOOSENESS] > 0:
        blows += _softened(-s.landing * at.FINE_RATE * s.loose_side, s.seat_edge, s.softened[3])
    s.landing = 0.0
    by_axis = blows.real, blows.imag, s.axial_share * (blows.real + blows.imag)
    past = s.contact_force
    for axis in range(3):
        force = s.now[at.ROUGHNESS] * nearly_normal(_next_word(s)) + slots * s.slot_side[axis]
        force += by_axis[axis] + s.impulse[axis] * at.FINE_RATE
        s.impulse[axis] = 0.0
        past[0, axis] = force - 2 * past[1, axis] + past[2, axis]
        past[2, axis], past[1, axis] = past[1, axis], force


@njit(**KERNEL_OPTIONS, inline="always")
def _ring(s: State) -> None:
    """Step the housing's modes, add them to the rest, and pass that through the sensor."""
    h, v, a = s.contact_force[0, 0], s.contact_force[0, 1], s.contact_force[0, 2]
    across, up, along = s.now[0], s.now[1], s.now[2]
    for k in range(at.MODES):
        y = h * s.excitation[0, k] + v * s.excitation[1, k] + a * s.excitation[2, k]
        y -= s.feedback[0, k] * s.response[0, k] + s.feedback[1, k] * s.response[1, k]
        s.response[1, k], s.response[0, k] = s.response[0, k], y
        across += s.mode_shape[0, k] * y
        up += s.mode_shape[1, k] * y
        along += s.mode_shape[2, k] * y
    for k in range(at.SENSOR_SECTIONS):
        across = _filtered(across, s.sections[k], s.filter_state[0, k])
        up = _filtered(up, s.sections[k], s.filter_state[1, k])
        along = _filtered(along, s.sections[k], s.filter_state[2, k])
    s.now[0], s.now[1], s.now[2] = across, up, along
