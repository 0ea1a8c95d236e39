"""Signals and labels for your own analysis: python examples/simulate.py"""

import numpy as np

from rotortwin import api

signals = api.simulate("som-tour", seed=1)
print(f"{signals.t[-1]:.1f} s of {', '.join(signals.names)} at {signals.rate:g} Hz")
for label in dict.fromkeys(signals.labels):
    current = signals["ia"][signals.labels == label]
    print(f"{label:<16} {np.sqrt(np.mean(current**2)):.2f} A rms in line a")

# The loaders give the parts. Here a built-in scenario is run on another motor.
motor = api.load_machine("induction-4kw")
overload = api.simulate(api.load_scenario("induction-overload", machine=motor), seed=1)
print(f"The 4 kW motor slows to {overload['speed'].min():.1f} rad/s.")
