description: One fault of each kind, a little outside the tolerance.
machine: amb-compressor
duration: 48 s
timeline:
  - {at: 0 s, commission: 1.5 s}
  - {at: 3..6 s, inject: sensor_bias/1..4, severity: -2.9..-2.6 µm, for: 3..6 s}
  - {at: 14..17 s, inject: actuator_gain/1..4, severity: 3..5 %, for: 3..6 s}
  - {at: 25..28 s, inject: sensor_noise/1..4, severity: 1.3..1.6 µm, for: 3..6 s}
  - {at: 36..39 s, inject: sensor_gain/1..4, severity: -12..-8 %, for: 3..6 s}
expect:
  identify: place
