# Two poles. The figures are usual ones for its size, and of no one maker.
kind: induction
nameplate:
  power: 55 kW
  voltage: 400 V
  current: 95 A
  speed: 2965 rpm
  frequency: 50 Hz
  power_factor: 0.89
  connection: delta
