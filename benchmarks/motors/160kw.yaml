# Four poles. The figures are usual ones for its size, and of no one maker.
kind: induction
nameplate:
  power: 160 kW
  voltage: 400 V
  current: 280 A
  speed: 1488 rpm
  frequency: 50 Hz
  power_factor: 0.86
  connection: delta
