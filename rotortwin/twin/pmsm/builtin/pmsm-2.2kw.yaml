# A six-pole motor with interior magnets, as in motulator's examples. Its bearing is assumed.
kind: pmsm
nameplate: {power: 2.2 kW, voltage: 370 V, current: 4.3 A, speed: 1500 rpm, poles: 6}
winding: {phase_resistance: 3.6 ohm, d_inductance: 36 mH, q_inductance: 51 mH, magnet_flux: 0.545 Wb}
inertia: 0.015 kg m^2
bearings: {drive_end: 6205}
drive: {control: vector, dc_link: 560 V, switching: 10 kHz, dead_time: 2 µs, ramp: 2 s}
