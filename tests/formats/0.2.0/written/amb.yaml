format: 1
kind: amb
speed: 6000 rpm
max_speed: 7500 rpm
run_up: 8 s
orientation: vertical
axis_angle: 30 deg
rotor:
  material: {density: 7800 kg/m^3, youngs_modulus: 205 GPa, shear_modulus: 79.5 GPa}
  shaft:
    - {length: 200 mm, diameter: 80 mm}
    - {length: 400 mm, diameter: 100 mm, bore: 20 mm}
  disks:
    - {at: 0.3 m, mass: 12 kg, polar_inertia: 0.1 kg m^2, diametral_inertia: 0.06 kg m^2}
  element_length: 100 mm
  bending_modes: 0
  damping: 0.4 %
unbalance: {amount: 60 g mm, at: 0.3 m, tolerance: 40 %}
bearings:
  - {at: 0.1 m, sensor_at: 0.05 m, current_gain: 100 N/A, negative_stiffness: 0.5 MN/m, clearance: 250 µm}
  - at: 0.5 m
    sensor_at: 0.55 m
    current_gain: 110 N/A
    negative_stiffness: -0.6 MN/m
    clearance: 0.3 mm
    controller: {gain: 16 kA/m, integral_time: 0.3 s, derivative_time: 2 ms, derivative_corner: 2 kHz}
controller:
  gain: 15 kA/m
  integral_time: 0.2 s
  derivative_time: 2.2 ms
  derivative_corner: 1.8 kHz
  filters:
    - {zero: 1500 Hz, zero_damping: 10 %, pole: 1600 Hz, pole_damping: 20 %}
amplifier: {bandwidth: 2.5 kHz, current_limit: 8 A, gain_tolerance: 3 %}
position_sensor: {bandwidth: 5 kHz, gain_tolerance: 1 %, bias_tolerance: 2 µm, noise: 0.5 µm}
current_sensor: {noise: 0.1 %, gain: 0.2 %, offset: 0.3 %}
run_down: 12 s
contactor: {delay: 35 ms}
