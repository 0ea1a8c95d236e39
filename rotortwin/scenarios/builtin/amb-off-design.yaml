description: Speed and unbalance change, which must raise no alarm, and faults come between.
machine: amb-compressor
duration: 47 s
timeline:
  - {at: 0 s, commission: 1.5 s}
  - {at: 0 s, speed: 7100..7400 rpm, residual_unbalance: 1.1e-3..1.6e-3 kg m}
  - {at: 3..6 s, inject: sensor_gain/1..4, severity: 15..50 %, for: 3..6 s}
  - {at: 14..17 s, speed: 8200..8500 rpm}
  - {at: 19..22 s, inject: sensor_bias/1..4, severity: -5..-2.6 µm, for: 3..6 s}
  - {at: 30..33 s, residual_unbalance: 2.6e-3..3.1e-3 kg m}
  - {at: 35..38 s, inject: actuator_gain/1..4, severity: -40..-10 %, for: 3..6 s}
expect:
  identify: place
