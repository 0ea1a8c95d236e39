format: 1
kind: induction
nameplate: {power: 1.1 kW, voltage: 400 V, current: 2.5 A, speed: 1445 rpm, frequency: 50 Hz, power_factor: 0.75}
circuit: {stator_resistance: 6.5 ohm, rotor_resistance: 4 ohm, stator_leakage: 20 mH, rotor_leakage: 25 mH, magnetizing_inductance: 0.45 H}
other_fits:
  - circuit: {stator_resistance: 6.8 ohm, rotor_resistance: 3.9 ohm, stator_leakage: 24 mH, rotor_leakage: 21 mH, magnetizing_inductance: 0.44 H}
    inertia: 0.012 kg m^2
thermal: {stall_time: 15 s}
imperfections: {supply_impedance: 1.5 %}
