description: Three winding shorts of drawn place and size, with a decoy and healthy steps of load.
machine: induction-1.1kw
duration: 48 s
timeline:
  - {at: 0 s, load: 100 %}
  - {at: 0 s, commission: 2 s}
  - {at: 3..6 s, inject: winding_short/a..c, severity: 13..16 %, for: 3..6 s}
  - {at: 14 s, load: 0..40 %}
  - {at: 16 s, load: 70..120 %}
  - {at: 17..20 s, inject: winding_short/a..c, severity: 15..20 %, ramp: 1 s, for: 4..7 s}
  - {at: 29 s, load: 70..120 %}
  - {at: 31..34 s, inject: winding_short/a..c, severity: 15..30 %, for: 3..6 s}
  - {at: 42..44 s, inject: overload, severity: 130..160 %, for: 2..3 s, decoy: true}
  - {at: 2.5..47 s, load: 70..120 %}
  - {at: 2.5..47 s, load: 70..120 %}
  - {at: 2.5..47 s, load: 70..120 %}
expect:
  identify: place
  within: 1 s
  settle: 0.1 s
  max_window: 0.4 s
  accuracy: 99 %
