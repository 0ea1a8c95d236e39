description: One open switch, and then a whole leg, on a permanent-magnet motor. Shorted turns must not be taken for one. The model 'inverter' passes it.
machine: pmsm-2.2kw
duration: 16 s
timeline:
  - {at: 0 s, speed: 40..90 %, load: 25..60 %}
  - {at: 1..3 s, inject: open_switch/a_high..c_low, for: 1.5..2 s}
  - {at: 5.5 s, speed: 40..90 %}
  - {at: 7..8 s, inject: winding_short/a..c, severity: 5..10 %, for: 1.5 s, decoy: true}
  - {at: 10.5..13 s, inject: open_switch/b_low}
  - {at: 13.5..14.5 s, inject: open_switch/b_high}
  - {at: 0.5..15 s, load: 25..60 %}
  - {at: 0.5..15 s, load: 25..60 %}
expect:
  identify: place
  within: 0.2 s
  settle: 0.3 s
