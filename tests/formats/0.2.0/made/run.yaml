format: 1
description: A decoy, a trip with a reclose, and faults of the link.
machine: induction-1.1kw
duration: 14 s
seed: 1
heat: hot
timeline:
  - {at: 0 s, load: 60 %, commission: 0.6 s}
  - {at: 1 s, load: 80 %}
  - {at: 3 s, inject: voltage_unbalance, severity: 3 %, for: 2.5 s, decoy: true}
  - {at: 10 s, inject: overload, severity: 200 %, for: 1.5 s, trip_after: 0.05 s, trip_within: 1 s}
link:
  - {at: 1.5 s, inject: unplug, for: 0.1 s}
  - {at: 7 s, inject: reset, for: 0.2 s}
expect: {control: true, settle: 0.3 s, within: 0.7 s}
