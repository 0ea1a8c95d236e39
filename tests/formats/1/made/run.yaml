machine: dc-motor
duration: 5 s
seed: 1
timeline:
  - {at: 2.5 s, inject: overload, severity: 170 %, for: 2.5 s}
link:
  - {at: 0.6 s, inject: unplug, for: 300 ms}
  - {at: 4 s, inject: bit_errors, rate: 100 ppm, for: 500 ms}
expect: {settle: 0.5 s, within: 1 s}
