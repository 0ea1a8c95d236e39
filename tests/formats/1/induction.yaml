format: 1
kind: induction
nameplate:
  power: 1.1 kW
  voltage: 400 V
  current: 2.5 A
  speed: 1445 rpm
  frequency: 50 Hz
  power_factor: 0.75
  efficiency: 84.4 %
  connection: delta
  service_factor: 1.15
circuit:
  stator_resistance: 18.5 ohm
  rotor_resistance: 12.5 ohm
  stator_leakage: 55 mH
  rotor_leakage: 65 mH
  magnetizing_inductance: 1.4 H
  friction: 0.0005 N m s
  starting_resistance: 15 ohm
inertia: 0.012 kg m^2
slots: 36
bars: 28
load_law: fan
imperfections:
  cage_asymmetry: 1 %
  winding_asymmetry: 0.2 %
  eccentricity: 3 %
  supply_tolerance: 0.4 %
  supply_unbalance: 0.5 %
  supply_harmonics: 0.6 %
  supply_noise: 0.7 %
  frequency_drift: 0.08 %
  load_ripple: 0.9 %
  load_wander: 1.1 %
sensors:
  current: {noise: 0.3 %, gain: 1.5 %, offset: 0.2 %}
  voltage: none
