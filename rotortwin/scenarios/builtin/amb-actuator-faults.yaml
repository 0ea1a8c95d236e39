description: An amplifier loses gain at once, another gains, and a third drifts. A decoy and steps of unbalance come too.
machine: amb-compressor
duration: 45 s
timeline:
  - {at: 0 s, commission: 1.5 s}
  - {at: 3..6 s, inject: actuator_gain/1..4, severity: -50..-10 %, for: 3..6 s}
  - {at: 14..17 s, inject: actuator_gain/1..4, severity: 10..50 %, for: 3..6 s}
  - {at: 25..28 s, inject: actuator_gain/1..4, severity: -30..-10 %, ramp: 2 s, for: 5..8 s}
  - {at: 38..40 s, inject: sensor_gain/1..4, severity: 15..50 %, for: 3..4 s, decoy: true}
  - {at: 1..44 s, residual_unbalance: 1.6e-3..2.6e-3 kg m}
  - {at: 1..44 s, residual_unbalance: 1.6e-3..2.6e-3 kg m}
expect:
  identify: place
