# The magnetic-bearing test rig of the Chair of Applied Mechanics, Technical University of Munich,
# with the figures of its toolbox AMrotor (github.com/AppliedMechanics/AMrotor).
# docs/evidence/magnetic-bearing.md says which are given and which are assumed.
kind: amb
speed: 3000 rpm
rotor:
  material: {density: 7860 kg/m^3, youngs_modulus: 211 GPa}
  shaft: [{length: 702 mm, diameter: 8 mm}]
  disks:
    - {at: 113 mm, mass: 0.851 kg, polar_inertia: 4.037e-4 kg m^2, diametral_inertia: 4.840e-4 kg m^2}
    - {at: 363 mm, mass: 1.276 kg, polar_inertia: 2.833e-3 kg m^2, diametral_inertia: 1.487e-3 kg m^2}
    - {at: 623 mm, mass: 0.851 kg, polar_inertia: 4.037e-4 kg m^2, diametral_inertia: 4.840e-4 kg m^2}
unbalance: {amount: 20 g mm, at: 363 mm}
bearings:
  - {at: 113 mm, sensor_at: 113 mm, current_gain: 50 N/A, negative_stiffness: 1e5 N/m, clearance: 0.4 mm}
  - {at: 623 mm, sensor_at: 623 mm, current_gain: 50 N/A, negative_stiffness: 1e5 N/m, clearance: 0.4 mm}
controller: {gain: 5000 A/m, integral_time: 3.333 s, derivative_time: 1 ms, derivative_corner: 3 kHz}
amplifier: {bandwidth: 2 kHz, current_limit: 3 A}
