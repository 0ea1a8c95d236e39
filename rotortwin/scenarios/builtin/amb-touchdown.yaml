description: An amplifier fails twice, and each time the rotor falls into its backup bearing. A decoy and steps of unbalance come too.
machine: amb-compressor
duration: 54 s
timeline:
  - {at: 0 s, commission: 1.5 s}
  - {at: 3..12 s, inject: actuator_gain/1..4, severity: -100..-90 %, for: 4..10 s}
  - {at: 25..26 s, inject: sensor_gain/1..4, severity: 15..50 %, for: 4..5 s, decoy: true}
  - {at: 35..48 s, inject: actuator_gain/1..4, severity: -100..-90 %}
  - {at: 1..53 s, residual_unbalance: 1.6e-3..2.6e-3 kg m}
  - {at: 1..53 s, residual_unbalance: 1.6e-3..2.6e-3 kg m}
expect:
  identify: place
  settle: 2 s   # the rotor has to lift off again
