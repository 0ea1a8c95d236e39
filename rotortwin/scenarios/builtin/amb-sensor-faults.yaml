description: A biased, a noisy, a weak and an oversensitive position sensor, each on a drawn axis.
machine: amb-compressor
duration: 48 s
timeline:
  - {at: 0 s, commission: 1.5 s}
  - {at: 3..6 s, inject: sensor_bias/1..4, severity: 2.6..5 µm, for: 3..6 s}
  - {at: 14..17 s, inject: sensor_noise/1..4, severity: 2..5 µm, for: 3..6 s}
  - {at: 25..28 s, inject: sensor_gain/1..4, severity: -50..-15 %, for: 3..6 s}
  - {at: 36..39 s, inject: sensor_gain/1..4, severity: 15..50 %, for: 3..6 s}
expect:
  identify: place
