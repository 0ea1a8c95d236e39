description: Faults of a motor on a drive at speeds that it was not commissioned at, with a stop, and a wrong sensor in the drive that must raise no alarm. The model 'power' passes it.
machine: drive-2.2kw
duration: 56 s
timeline:
  - {at: 0 s, speed: 30..100 %, load: 60..100 %, commission: 2 s}
  - {at: 2 s, speed: 30..50 %, load: 60..100 %}
  - {at: 6..10 s, inject: high_resistance/a..c, severity: 60..150 %, for: 3..4.5 s}
  - {at: 16..16.5 s, speed: 50..100 %}
  - {at: 20..21 s, inject: current_sensor/a..c, severity: 10..30 %, for: 2.5..3 s, decoy: true}
  - {at: 25.5..29.5 s, inject: winding_short/a..c, severity: 8..12 %, for: 3..4.5 s}
  - {at: 35.5 s, running: false}
  - {at: 39 s, running: true, speed: 50..100 %, load: 60..100 %}
  - {at: 45..50 s, inject: eccentricity, severity: 50..60 %, for: 3..4.5 s}
expect:
  identify: place
