description: A spall on each race of the bearing of a motor on a drive, among changes of speed, a stop and a decoy. The model 'envelope' passes it.
machine: drive-2.2kw
duration: 62 s
timeline:
  - {at: 0 s, speed: 30..100 %, load: 40..100 %}
  - {at: 1..2 s, speed: 50..100 %}
  - {at: 4..14 s, inject: bearing/outer, severity: 3..4 mm, for: 4..7 s}
  - {at: 5..20 s, speed: 50..100 %}
  - {at: 22..23 s, speed: 30..50 %}
  - {at: 25..26 s, inject: unbalance, severity: 500..1500 g mm, for: 3..4 s, decoy: true}
  - {at: 32 s, running: false}
  - {at: 35 s, running: true, speed: 60..100 %}
  - {at: 41..53 s, inject: bearing/inner, severity: 3..4 mm, for: 4..7 s}
  - {at: 40..61 s, speed: 60..100 %}
  - {at: 1..61 s, load: 40..100 %}
expect:
  identify: place
