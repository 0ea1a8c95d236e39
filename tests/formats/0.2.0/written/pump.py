"""A machine of your own: a centrifugal pump that drives water through a pipe and a valve."""

from dataclasses import dataclass
from typing import Annotated

from rotortwin import api

NOISY = api.SensorFlaws(noise=0.005)
WEAR = api.Parameter("severity", "%", "the loss of pressure", 0, 0.6, healthy=(0, 0.02))


@dataclass(frozen=True)
class Pump(api.Machine):
    """The fields are the keys of its machine file."""

    pressure: Annotated[float, api.in_unit("Pa")] = 300e3
    flow: Annotated[float, api.in_unit("m^3/s")] = 0.01

    rate = 200
    settings = (api.Parameter("valve", "%", "how far it is open", 0.3, 1, default=1),)
    faults = (api.FaultKind("impeller_wear", "a worn impeller", severity=WEAR),)

    @property
    def channels(self):
        return (
            api.Channel("pressure", "Pa", "at the outlet", self.pressure, 2 * self.pressure, NOISY),
            api.Channel("flow", "m^3/s", "through the pipe", self.flow, 2 * self.flow, NOISY),
        )

    def start(self, seed, settings=None, standstill=False):
        return RunningPump(self, settings)


class RunningPump(api.SteppedTwin):
    """In shares of the rated values, the pump gives 1.25 - q²/4 and the valve takes (q/valve)²."""

    def __init__(self, pump, settings):
        super().__init__(pump, settings)
        self.q = (1.25 / (0.25 + self.settings["valve"] ** -2)) ** 0.5

    def sample(self, dt):
        q = self.q
        p = (1.25 - q**2 / 4) * (1 - self.severity("impeller_wear"))
        self.q += dt / 0.2 * (p - (q / self.settings["valve"]) ** 2)  # the water's inertia
        return p * self.machine.pressure, q * self.machine.flow
