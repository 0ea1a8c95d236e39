# Four poles at 60 Hz. The figures are usual ones for its size, and of no one maker.
kind: induction
nameplate:
  power: 11 kW
  voltage: 460 V
  current: 18.2 A
  speed: 1770 rpm
  frequency: 60 Hz
  power_factor: 0.83
  connection: delta
