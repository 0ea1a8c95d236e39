# The built-in drive-2.2kw, with V/f.
kind: induction
nameplate:
  power: 2.2 kW
  voltage: 400 V
  current: 4.4 A
  speed: 1465 rpm
  frequency: 50 Hz
  power_factor: 0.83
  efficiency: 86.7 %
  connection: star
drive: {control: vf, dc_link: 560 V, switching: 10 kHz, dead_time: 2 µs, ramp: 2 s}
