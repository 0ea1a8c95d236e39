description: An aged capacitor, a wrong current sensor, a short and an open switch, among changes of speed and a stop, for a board of your own.
machine: drive-2.2kw
duration: 64 s
timeline:
  - {at: 0 s, speed: 30..100 %, load: 60..100 %, commission: 3 s}
  - {at: 3 s, speed: 60..100 %, load: 60..100 %}
  - {at: 7..11 s, inject: dc_link_capacitor, severity: 50..70 %, for: 4..6 s}
  - {at: 17.5 s, speed: 30..100 %}
  - {at: 21..25 s, inject: current_sensor/a..c, severity: 15..30 %, for: 4..6 s}
  - {at: 32 s, running: false}
  - {at: 35 s, running: true, speed: 30..100 %}
  - {at: 41..45 s, inject: winding_short/a..c, severity: 8..15 %, for: 4..6 s}
  - {at: 53..57 s, inject: open_switch/a_high..c_low, for: 4..5 s}
  - {at: 4..63 s, load: 60..100 %}
  - {at: 4..63 s, load: 60..100 %}
