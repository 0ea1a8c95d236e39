description: Open switches, alone and in a pair, among changes of speed, a stop and a wrong current sensor. The model 'inverter' passes it.
machine: drive-2.2kw
duration: 28 s
timeline:
  - {at: 0 s, speed: 50..100 %, load: 10..60 %}
  - {at: 1..3 s, inject: open_switch/a_high..c_low, for: 1.5..2 s}
  - {at: 6 s, speed: 30..50 %}
  - {at: 8..9 s, inject: current_sensor/a..c, severity: 10..30 %, for: 1.5 s, decoy: true}
  - {at: 11 s, running: false}
  - {at: 13.5 s, running: true, speed: 70..100 %}
  - {at: 17..19 s, inject: open_switch/a_high..a_low, for: 3.5 s}
  - {at: 19.2..20 s, inject: open_switch/b_high..c_low, for: 1.5 s}
  - {at: 23.5 s, speed: 50..100 %}
  - {at: 24..26 s, inject: open_switch/a_high..c_low}
  - {at: 0.5..27 s, load: 10..60 %}
  - {at: 0.5..27 s, load: 10..60 %}
expect:
  identify: place
  within: 0.2 s
  settle: 0.3 s
