format: 1
kind: pmsm
nameplate: {torque: 14 N m, voltage: 370 V, current: 4.3 A, speed: 1500 rpm, poles: 6, service_factor: 1.1}
winding: {line_resistance: 7.2 ohm, d_inductance: 36 mH, q_inductance: 51 mH, back_emf: 210 V/krpm, temperature: 25 °C}
inertia: 0.015 kg m^2
friction: 0.002 N m s
load_law: fan
drive: {dc_link: 560 V}
bearings:
  drive_end: {balls: 9, ball_diameter: 8 mm, pitch_diameter: 39 mm, contact_angle: 15 deg}
imperfections: {magnet_tolerance: 1 %, emf_harmonics: 3 %}
