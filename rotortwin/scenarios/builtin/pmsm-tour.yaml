description: Weakened magnets, a short, a high resistance and a cut line, among changes of speed, for a board of your own.
machine: pmsm-2.2kw
duration: 58 s
timeline:
  - {at: 0 s, speed: 30..100 %, load: 40..70 %, commission: 3 s}
  - {at: 3 s, speed: 30..100 %, load: 40..70 %}
  - {at: 7..11 s, inject: demagnetisation, severity: 20..35 %, ramp: 0..1 s, for: 4..6 s}
  - {at: 17.5 s, speed: 30..100 %}
  - {at: 21..25 s, inject: winding_short/a..c, severity: 8..15 %, for: 4..6 s}
  - {at: 33..37 s, inject: high_resistance/a..c, severity: 100..300 %, for: 4..6 s}
  - {at: 43.5 s, speed: 30..100 %}
  - {at: 47..51 s, inject: open_phase/a..c, for: 4..5 s}
  - {at: 4..57 s, load: 40..70 %}
  - {at: 4..57 s, load: 40..70 %}
