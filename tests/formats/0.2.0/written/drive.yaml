format: 1
kind: induction
nameplate: {power: 2.2 kW, voltage: 400 V, current: 4.4 A, speed: 1465 rpm, frequency: 50 Hz, power_factor: 0.83}
saturation: 20 %
drive:
  control: vf
  dc_link: 580 V
  switching: 5 kHz
  dead_time: 3 µs
  ramp: 1.5 s
  current_limit: 150 %
  current_loop: 180 Hz
  speed_loop: 3 Hz
  flux: 95 %
  capacitance: 330 µF
  mains_frequency: 60 Hz
thermal: {insulation_class: H, rise: 70 K, ambient: 30 °C, time_constant: 25 min, cooling_at_rest: 100 %}
bearings: {drive_end: 6306-2Z/C3}
accelerometer: {bandwidth: 6 kHz, range: 16 g}
contactor: {delay: 5 ms}
imperfections: {drive_sensors: 0.3 %}
sensors:
  acceleration: {noise: 0.6 %, gain: 4 %, offset: 0.2 %}
  temperature: none
