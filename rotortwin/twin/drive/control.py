"""A drive's controller, run once a period. docs/reference/theory/drives.md has its equations."""

import math

from numba import njit

from rotortwin.twin.drive.state import DriveState
from rotortwin.twin.records import KERNEL_OPTIONS, wrap
from rotortwin.twin.splitmix import GAMMA, mixed, nearly_normal

VOLTAGE_MARGIN = 0.97
"""Of the greatest sine that the link allows. The field is weakened to stay below it."""
LEAST_D_VOLTAGE, MOST_Q_VOLTAGE = 0.55, 0.8
"""Of that voltage: the shares that the d and the q flux take at the greatest torque."""
MOST_D_CURRENT = 0.95
"""Of the current limit."""

_HALF_ROOT_3 = math.sqrt(3) / 2
_SPEED_FILTER, _LINK_FILTER = 1000.0, 20.0  # rad/s
_INTEGRAL_TIME = 0.02  # of the current loops, in seconds
_RESTART = 1.2  # of the lockout's voltage
_AT_REST = 0.005  # of rated speed
_CRAWL = 0.15  # of rated speed: below it, a rotor on its ramp may still stick
_HEADWAY, _LONGEST_STUCK = 0.001, 2.0  # seconds: a ramp must gain the first within the second
_LEAST_FLUX = 0.05  # of rated
_MOST_INDUCED = 0.9  # of the voltage
# V/f.
_FLUX_DAMPING = (60.0, 0.15)  # a rate in 1/s, and a share of the frequency that is added to it
_SOFT_SIGN = 0.02  # of the current limit: within it, a current's direction is in doubt
_FOLDBACK = 0.2  # of `pull_back`: the rate at which the reference takes over from it


@njit(**KERNEL_OPTIONS)
def control(d: DriveState, angle: float, speed: float) -> None:
    """Take the shaft's angle and speed before a step. V/f uses them only to start and stop."""
    d.countdown -= 1
    if d.countdown > 0:
        return
    d.countdown, d.gates = d.steps, d.next_gates
    for line in range(3):
        d.duty[line] = d.next_duty[line]
    current = _sample(d)
    d.speed += min(d.period * _SPEED_FILTER, 1.0) * (speed - d.speed)
    d.mean_link_voltage += d.period * _LINK_FILTER * (d.link_voltage - d.mean_link_voltage)
    _start_or_stop(d)
    d.next_gates = d.enabled
    if not d.enabled:
        d.flux -= d.period * d.rotor_rate * d.flux
        d.frequency = d.pole_pairs * d.speed
    elif d.vector:
        _control_vector(d, current, d.pole_pairs * angle + d.frame)
    else:
        _control_frequency(d, current)


@njit(**KERNEL_OPTIONS)
def _sample(d: DriveState) -> complex:
    """In the middle of the zero vector, where a current is its mean over the period."""
    a, b, c = _sensed(d, 0), _sensed(d, 1), _sensed(d, 2)
    return complex((2 * a - b - c) / 3, (b - c) / math.sqrt(3))


@njit(**KERNEL_OPTIONS)
def _sensed(d: DriveState, line: int) -> float:
    d.random += GAMMA
    noise = d.noise * nearly_normal(mixed(d.random))
    return d.gain[line] * d.current[line] + d.offset[line] + noise


@njit(**KERNEL_OPTIONS)
def _start_or_stop(d: DriveState) -> None:
    if d.enabled:
        is_done = not d.wanted and d.reference == 0 and abs(d.speed) < _AT_REST * d.rated_speed
        d.enabled = d.link_voltage > d.lockout and not is_done
    elif d.wanted and d.link_voltage > _RESTART * d.lockout:
        # A rotor that still turns is caught at its speed.
        d.enabled, d.limited, d.reference = 1, 0, max(d.speed, 0.0)
        d.magnetized = 0.0 if d.magnetizing_time else 1.0
        d.torque_integral = d.weakening = d.active = 0.0
        d.voltage_integral = 0j
    if not d.wanted:
        d.due_speed, d.ramping = 0.0, d.enabled


@njit(**KERNEL_OPTIONS)
def _follow_ramp(d: DriveState) -> float:
    """Return the reference's slope. It waits for the flux, and while the current is limited."""
    if d.magnetized < 1:
        d.magnetized = min(d.magnetized + d.period / d.magnetizing_time, 1.0)
        return 0.0
    way, most = d.target - d.reference, d.slope * d.period
    move = min(max(way, -most), most)
    if way * d.limited <= 0:
        d.reference = d.target if move == way else d.reference + move
    if d.wanted:
        # A ramp that a fault holds back for good is no change of speed.
        d.stuck += d.period
        if abs(way) < d.nearest - _HEADWAY * d.slope:
            d.nearest, d.stuck = abs(way), 0.0
        d.ramping = d.ramping and d.reference != d.target and d.stuck < _LONGEST_STUCK
        if not d.ramping or d.reference > _CRAWL * d.rated_speed or d.limited:
            d.due_speed = min(d.target, max(d.due_speed, d.reference))
    return move / d.period


@njit(**KERNEL_OPTIONS)
def _control_vector(d: DriveState, measured: complex, angle: float) -> None:
    """The d axis lies on the rotor's flux, whose slip follows from the wanted currents."""
    current = measured * _turn(-angle)
    rated_flux = d.magnet + d.magnetizing * d.flux_current
    flux = max(d.flux, _LEAST_FLUX * rated_flux)
    slip = d.rotor_resistance * d.active / flux
    d.frequency = d.pole_pairs * d.speed + slip
    most_voltage = VOLTAGE_MARGIN * d.link_voltage / math.sqrt(3)
    most_flux = most_voltage / max(abs(d.frequency), 1e-3)
    wanted = _current_for_speed(d, flux, most_flux)

    error = d.current_bandwidth * (wanted - current)
    proportional = complex(d.d_inductance * error.real, d.q_inductance * error.imag)
    linked = complex(d.d_inductance * current.real, d.q_inductance * current.imag)
    induced = 1j * (d.frequency * linked + d.pole_pairs * d.speed * d.flux)
    voltage = proportional + d.voltage_integral + induced
    share = _modulate(d, voltage * _turn(angle + 1.5 * d.period * d.frequency))
    d.voltage_integral += d.period / _INTEGRAL_TIME * (proportional - (1 - share) * voltage)

    base = max(abs(d.frequency), d.pole_pairs * d.rated_speed)
    spare = max(most_voltage - _size(voltage), -0.2 * most_voltage)
    d.weakening += d.period * d.weakening_bandwidth * spare / (base * d.d_inductance)
    d.flux += d.period * (d.rotor_resistance * wanted.real - d.rotor_rate * d.flux)
    d.frame = wrap(d.frame + d.period * slip)


@njit(**KERNEL_OPTIONS)
def _current_for_speed(d: DriveState, flux: float, most_flux: float) -> complex:
    """The speed loop, and the current that gives its torque within the limits."""
    slope, α = _follow_ramp(d), d.speed_bandwidth
    error = d.reference - d.speed
    torque = d.inertia * (slope + 2 * α * error) + d.torque_integral

    saliency = d.q_inductance - d.d_inductance
    along = d.magnetized * d.flux_current + least_current_d(flux, saliency, d.active)
    if d.magnetized < 1:
        along += d.flux_current / (d.rotor_rate * d.magnetizing_time)
    least = (LEAST_D_VOLTAGE * most_flux - d.magnet) / (d.d_inductance + d.magnetizing)
    least = min(least, (_MOST_INDUCED * most_flux - flux) / d.d_inductance)  # for a slow rotor
    least = max(least, -MOST_D_CURRENT * d.current_limit)
    d.weakening = min(max(d.weakening, least - along), 0.0)
    along = min(along + d.weakening, d.current_limit)

    most = math.sqrt(max(d.current_limit**2 - along**2, 0.0)) * (d.magnetized == 1)
    most = min(most, MOST_Q_VOLTAGE * most_flux / d.q_inductance)
    per_ampere = 1.5 * d.pole_pairs * max(flux - saliency * along, flux / 2)
    across = torque / per_ampere
    d.limited = int(across > most) - int(across < -most)
    d.active = min(max(across, -most), most)
    d.torque_integral += d.period * α * (α * d.inertia * error + per_ampere * d.active - torque)
    return complex(along, d.active)


@njit(**KERNEL_OPTIONS)
def least_current_d(flux: float, saliency: float, across: float) -> float:
    """Return the d current with which a salient rotor makes most torque per ampere."""
    return -2 * saliency * across**2 / (flux + math.sqrt(flux**2 + (2 * saliency * across) ** 2))


@njit(**KERNEL_OPTIONS)
def _control_frequency(d: DriveState, measured: complex) -> None:
    """V/f. The active current raises the voltage and the frequency by what the load takes."""
    current = measured * _turn(-d.frame)
    active = min(max(current.imag, -d.current_limit), d.current_limit)
    d.active += d.period * d.active_filter * (active - d.active)
    excess = math.copysign(max(_size(current) - d.current_limit, 0.0), current.imag)
    d.limited = int(excess > 0) - int(excess < 0)
    _follow_ramp(d)
    flux = (d.magnetizing + d.d_inductance) * d.flux_current
    per_ampere = d.d_inductance / flux  # the angle by which the flux leads the rotor's
    pulled = min(d.pull_back * per_ampere * excess, d.pole_pairs * d.reference)
    folded = d.period * _FOLDBACK * d.pull_back * pulled / d.pole_pairs
    d.reference = max(d.reference - folded, 0.0)

    most_voltage = d.mean_link_voltage / math.sqrt(3)
    weakened = max(flux * d.pole_pairs * d.reference / most_voltage, 1.0)
    slip = weakened * d.rotor_rate * d.active / d.flux_current
    damped = d.swing_damping * per_ampere * (current.imag - d.active)
    d.frequency = d.pole_pairs * d.reference + slip - damped - pulled
    flux *= d.magnetized / weakened
    # The d current of this flux at this load. Any other meets a resistance, and dies away.
    along = d.flux_current * d.magnetized / weakened
    rise = 0.0
    if d.magnetized < 1:
        along += d.flux_current / (d.rotor_rate * d.magnetizing_time)
        rise = d.magnetizing * d.flux_current / d.magnetizing_time
    else:
        along += d.d_inductance * active**2 / (flux - d.d_inductance * along)
    damping = d.d_inductance * (_FLUX_DAMPING[0] + _FLUX_DAMPING[1] * abs(d.frequency))
    voltage = 1j * d.frequency * flux + rise + d.resistance * current
    voltage += damping * (along - current.real)
    if d.reference < _CRAWL * d.rated_speed:  # too little frequency is left to pull back
        voltage -= d.pull_back * d.d_inductance * abs(excess) * current / d.current_limit
    voltage *= most_voltage / max(_size(voltage), most_voltage)
    ahead = _turn(d.frame + 1.5 * d.period * d.frequency)
    _modulate(d, voltage * ahead)
    _make_up_dead_time(d, (0.8 * current + 0.2 * complex(along, d.active)) * ahead)
    d.frame = wrap(d.frame + d.period * d.frequency)


@njit(**KERNEL_OPTIONS)
def _modulate(d: DriveState, voltage: complex) -> float:
    """Set the next duty ratios, by space vectors. Return the share of the voltage that fits."""
    a, b, c = _phases(voltage)
    most, least = max(a, b, c), min(a, b, c)
    span, middle = max(most - least, d.link_voltage), (most + least) / 2
    for line, each in enumerate((a, b, c)):
        d.next_duty[line] = 0.5 + (each - middle) / span
    return d.link_voltage / span


@njit(**KERNEL_OPTIONS)
def _make_up_dead_time(d: DriveState, current: complex) -> None:
    """With no current loop to do it, a large motor would hunt."""
    for line, each in enumerate(_phases(current)):
        sign = min(max(each / (_SOFT_SIGN * d.current_limit), -1.0), 1.0)
        d.next_duty[line] = min(max(d.next_duty[line] + sign * d.dead, 0.0), 1.0)


@njit(**KERNEL_OPTIONS)
def _phases(vector: complex) -> tuple[float, float, float]:
    side = _HALF_ROOT_3 * vector.imag
    return vector.real, side - vector.real / 2, -side - vector.real / 2


@njit(**KERNEL_OPTIONS)
def _turn(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@njit(**KERNEL_OPTIONS)
def _size(z: complex) -> float:
    return math.sqrt(z.real**2 + z.imag**2)
