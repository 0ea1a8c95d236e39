"""The T-equivalent circuit of one winding: its values from a nameplate, and its steady state."""

import math
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from rotortwin.errors import InputError
from rotortwin.files.units import Henries, Ohms, in_unit
from rotortwin.twin.induction.nameplate import Nameplate
from rotortwin.twin.induction.state import SATURATION_POWER
from rotortwin.twin.motors import LoadLaw
from rotortwin.twin.sections import FromFile

# What a nameplate cannot tell, set to what is usual for a general-purpose motor.
_LEAKAGE_REACTANCE = 0.08  # per unit, on each side: about six times rated current at standstill
_STATOR_SHARE_OF_LOSS = 0.6  # of the loss outside the rotor; the rest is core loss and friction
_STARTING_TORQUE = 2.0  # times rated
USUAL_SATURATION = 0.3
_SLIPS = np.geomspace(1e-4, 1, 200)


@dataclass(frozen=True)
class Circuit(FromFile):
    """Resistances in ohms and inductances in henries, per winding, referred to the stator."""

    stator_resistance: Ohms
    rotor_resistance: Ohms
    stator_leakage: Henries
    rotor_leakage: Henries
    magnetizing_inductance: Henries
    friction: Annotated[float, in_unit("N m s")] = 0.0
    """Viscous, in N m s. It stands for core loss too."""
    starting_resistance: Ohms | None = None
    """The rotor's at standstill, where the current crowds to the top of the bars."""

    @property
    def stator_inductance(self) -> float:
        return self.magnetizing_inductance + self.stator_leakage

    @property
    def rotor_inductance(self) -> float:
        return self.magnetizing_inductance + self.rotor_leakage

    @property
    def leakage_factor(self) -> float:
        return 1 - self.magnetizing_inductance**2 / (self.stator_inductance * self.rotor_inductance)

    def rotor_resistance_at(self, slip: float) -> float:
        if self.starting_resistance is None:
            return self.rotor_resistance
        rise = self.starting_resistance - self.rotor_resistance
        return self.rotor_resistance + rise * min(max(slip, 0.0), 1.0) ** 2


def check_circuit(nameplate: Nameplate, circuit: Circuit) -> None:
    """Raise InputError for a value that no motor of this rating has, as by a slip of the unit."""
    for name, value in vars(circuit).items():
        if name not in ("friction", "starting_resistance") and not value > 0:
            raise InputError(f"{name} must be above zero.")
    if circuit.friction < 0:
        raise InputError("friction cannot be negative.")
    if circuit.rotor_resistance_at(1.0) < circuit.rotor_resistance:
        raise InputError("starting_resistance cannot be below rotor_resistance.")
    ohms = nameplate.winding_impedance
    henries = ohms / (math.tau * nameplate.frequency)
    for name, value, low, high, unit in (
        ("stator_resistance", circuit.stator_resistance, 1e-4 * ohms, ohms, "ohm"),
        ("rotor_resistance", circuit.rotor_resistance, 1e-4 * ohms, ohms, "ohm"),
        ("starting_resistance", circuit.rotor_resistance_at(1.0), 0, 2 * ohms, "ohm"),
        ("stator_leakage", circuit.stator_leakage, 0.005 * henries, henries, "H"),
        ("rotor_leakage", circuit.rotor_leakage, 0.005 * henries, henries, "H"),
        ("magnetizing_inductance", circuit.magnetizing_inductance, henries / 5, 50 * henries, "H"),
    ):
        if not low <= value <= high:
            raise InputError(
                f"a {name} of {value:.4g} {unit} cannot belong to this nameplate, which allows "
                f"{low:.2g} to {high:.2g} {unit} in each winding. Check the unit."
            )


@dataclass(frozen=True)
class OperatingPoint:
    """A steady state on the rated supply. Phasors are rms, against the winding's voltage."""

    current: complex
    rotor_current: complex
    torque: float
    """Electromagnetic, in N m."""

    @property
    def power_factor(self) -> float:
        return self.current.real / abs(self.current)


def operating_point(nameplate: Nameplate, circuit: Circuit, slip: float) -> OperatingPoint:
    ω = math.tau * nameplate.frequency
    rotor = slip / complex(circuit.rotor_resistance_at(slip), slip * ω * circuit.rotor_leakage)
    gap = 1 / (rotor + 1 / (1j * ω * circuit.magnetizing_inductance))
    stator = complex(circuit.stator_resistance, ω * circuit.stator_leakage)
    current = nameplate.winding_voltage / (stator + gap)
    emf = current * gap
    torque = 3 * abs(emf) ** 2 * rotor.real / nameplate.synchronous_speed
    return OperatingPoint(current, -emf * rotor, torque)


def main_flux(nameplate: Nameplate, circuit: Circuit, slip: float) -> float:
    """Return the rms flux linkage of the magnetizing inductance, on the rated supply."""
    point = operating_point(nameplate, circuit, slip)
    return circuit.magnetizing_inductance * abs(point.current + point.rotor_current)


def saturated(circuit: Circuit, saturation: float, flux: float) -> Circuit:
    """Return the circuit at `flux`, a share of the rated main flux."""
    share = (1 + saturation) / (1 + saturation * flux**SATURATION_POWER)
    return replace(circuit, magnetizing_inductance=share * circuit.magnetizing_inductance)


def derive_circuit(nameplate: Nameplate) -> Circuit:
    """Return a circuit that gives the nameplate's current, power factor and power at its speed."""
    slip, ω = nameplate.slip, math.tau * nameplate.frequency
    spare_loss = nameplate.input_power - nameplate.power / (1 - slip)
    stator_loss = _STATOR_SHARE_OF_LOSS * spare_loss
    stator_resistance = stator_loss / (3 * nameplate.winding_current**2)
    friction = (spare_loss - stator_loss) * (1 - slip) / nameplate.speed**2

    sin_φ = math.sqrt(1 - nameplate.power_factor**2)
    # At a high power factor the usual leakage would leave no reactive power to magnetize with.
    x = min(_LEAKAGE_REACTANCE, 0.23 * sin_φ) * nameplate.winding_impedance
    terminals = complex(nameplate.power_factor, sin_φ) * nameplate.winding_impedance
    gap = 1 / (terminals - complex(stator_resistance, x))
    r = (1 + math.sqrt(1 - (2 * gap.real * x) ** 2)) / (2 * gap.real)  # rotor resistance over slip
    magnetizing_reactance = 1 / (-gap.imag - x / (r**2 + x**2))
    circuit = Circuit(
        stator_resistance, r * slip, x / ω, x / ω, magnetizing_reactance / ω, friction
    )
    return _with_deep_bars(nameplate, circuit)


def _with_deep_bars(nameplate: Nameplate, circuit: Circuit) -> Circuit:
    """Raise the resistance at standstill until the motor has the usual starting torque."""
    best, best_torque = circuit, operating_point(nameplate, circuit, 1.0).torque
    for rise in np.geomspace(1.05, 100, 94):
        if best_torque >= _STARTING_TORQUE * nameplate.torque:
            break
        deeper = replace(circuit, starting_resistance=float(rise) * circuit.rotor_resistance)
        if (torque := operating_point(nameplate, deeper, 1.0).torque) > best_torque:
            best, best_torque = deeper, torque
    return best


@dataclass(frozen=True)
class LoadedMotor:
    """On the mains. `load` is a share of rated torque, and `voltage` of rated voltage."""

    nameplate: Nameplate
    circuit: Circuit
    inertia: float
    load_law: LoadLaw

    def spare_torque(self, slip: float, load: float, voltage: float = 1.0) -> float:
        speed = (1 - slip) * self.nameplate.synchronous_speed
        if self.load_law == "fan":
            load *= (speed / self.nameplate.speed) ** 2
        torque = operating_point(self.nameplate, self.circuit, slip).torque * voltage**2
        return torque - self.circuit.friction * speed - load * self.nameplate.torque

    def slip(self, load: float, voltage: float = 1.0) -> float:
        """Return the least slip that carries the load."""
        low = 0.0
        for high in _SLIPS[::4].tolist():
            if self.spare_torque(high, load, voltage) > 0:
                break
            low = high
        else:
            raise InputError(
                f"this motor cannot carry {100 * load:.3g} % load at {100 * voltage:.3g} % of its "
                "voltage. Lower the load, or check its circuit."
            )
        for _ in range(30):
            middle = (low + high) / 2
            enough = self.spare_torque(middle, load, voltage) > 0
            low, high = (low, middle) if enough else (middle, high)
        return high

    @property
    def breakdown_slip(self) -> float:
        """Where the torque peaks, but for the effect of deep bars."""
        c, ω = self.circuit, math.tau * self.nameplate.frequency
        stator = complex(c.stator_resistance, ω * c.stator_leakage)
        source = 1 / (1 / stator + 1 / (1j * ω * c.magnetizing_inductance))
        return c.rotor_resistance / abs(source + 1j * ω * c.rotor_leakage)

    def decay_rates(self, slip: float) -> list[float]:
        """Return how fast each mode about this steady state dies out, in 1/s."""
        plate, c = self.nameplate, self.circuit
        ω, p = math.tau * plate.frequency, plate.pole_pairs
        point, mutual = operating_point(plate, c, slip), c.magnetizing_inductance
        inductance = np.array([[c.stator_inductance, mutual], [mutual, c.rotor_inductance]])
        flux = inductance @ [point.current, point.rotor_current]
        inverse = np.linalg.inv(inductance)
        resistance = np.diag([c.stator_resistance, c.rotor_resistance])
        electric = -resistance @ inverse - 1j * ω * np.diag([1, slip])
        # The state is the real parts of both fluxes, their imaginary parts, and the speed.
        system = np.zeros((5, 5))
        system[:4, :4] = np.block([[electric.real, -electric.imag], [electric.imag, electric.real]])
        system[[1, 3], 4] = -p * flux[1].imag, p * flux[1].real
        pull = np.array([-flux[1].imag, flux[0].imag, flux[1].real, -flux[0].real])
        system[4, :4] = -3 * p * inverse[0, 1] * pull / self.inertia
        system[4, 4] = -c.friction / self.inertia
        return (-np.linalg.eigvals(system).real).tolist()

    def settling_time(self, slip: float) -> float:
        """Return the seconds in which a disturbance shrinks to a hundredth."""
        if (slowest := min(self.decay_rates(slip))) <= 0:
            raise InputError(
                f"with an inertia of {self.inertia:.3g} kg m^2 this motor hunts: its speed swings "
                "and never settles. Raise the inertia, or check its circuit."
            )
        return math.log(100) / slowest

    def run_up_time(self, load: float, voltage: float) -> float:
        """Return the seconds from standstill to nearly the settled slip."""
        settled = self.slip(load, voltage)
        slips = np.geomspace(settled + 0.1 * min(self.breakdown_slip, 1 - settled), 1, 200)
        spare = np.array([self.spare_torque(slip, load, voltage) for slip in slips.tolist()])
        # A real start needs some torque in hand for the dips that the harmonics make.
        margin = 0.1 * self.nameplate.torque * (slips > 0.5)
        if np.any(spare <= margin):
            raise InputError(
                f"this motor has too little torque to start against {100 * load:.3g} % load. "
                "Start it with less and raise the load later, or give it 'load_law: fan'."
            )
        return self.inertia * self.nameplate.synchronous_speed * np.trapezoid(1 / spare, slips)
