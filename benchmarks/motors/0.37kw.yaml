# Six poles. The figures are usual ones for its size, and of no one maker.
kind: induction
nameplate:
  power: 0.37 kW
  voltage: 400 V
  current: 1.2 A
  speed: 910 rpm
  frequency: 50 Hz
  power_factor: 0.69
  connection: star
