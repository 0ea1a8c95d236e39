format: 1
kind: dc
nameplate: {power: 0.4 kW, voltage: 48 V, current: 9.8 A, speed: 3000 rpm, service_factor: 1.1}
resistance: 0.35 ohm
inductance: 900 µH
inertia: 0.0008 kg m^2
segments: 16
voltage_range: {low: 80 %, high: 105 %}
imperfections:
  resistance_tolerance: 4 %
  magnet_tolerance: 1.5 %
  commutator_asymmetry: 2 %
  supply_ripple: 0.5 %
  supply_wander: 0.3 %
  load_ripple: 1 %
sensors: none
