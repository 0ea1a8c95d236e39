description: Three faults too small to see in the currents, and changes of load and supply that are plain to see and must raise no alarm. The model 'power' passes it.
machine: induction-1.1kw
duration: 30 s
timeline:
  - {at: 0 s, load: 70 %, commission: 2 s}
  - {at: 2 s, load: 100 %}
  - {at: 3.5..6.5 s, inject: broken_bar, severity: 1, for: 2.5..4 s}
  - {at: 11.5..12 s, load: 80 %, load_cycle: 15 %}
  - {at: 13..16 s, inject: winding_short/a..c, severity: 3..4 %, for: 2.5..4 s}
  - {at: 21..21.5 s, load: 100 %, load_cycle: 0 %, supply_unbalance: 1 %}
  - {at: 22.5..25.5 s, inject: eccentricity, severity: 40 %, for: 2.5..4 s}
expect:
  identify: place
  accuracy: 95 %
