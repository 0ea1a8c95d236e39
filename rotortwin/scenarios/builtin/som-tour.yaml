description: Load steps that must raise no alarm, an overload, a sag, shorted turns and a cut line.
machine: induction-1.1kw
duration: 30 s
timeline:
  - {at: 0 s, load: 0 %}
  - {at: 1..1.8 s, load: 100 %}
  - {at: 2.5..5.5 s, inject: overload, severity: 150..190 %, for: 2..3 s}
  - {at: 9.5..12.5 s, inject: voltage_sag/a..c, severity: 12..20 %, for: 2..3 s}
  - {at: 16 s, load: 40..70 %}
  - {at: 16.5..19.5 s, inject: winding_short/a..c, severity: 11..18 %, for: 2..3 s}
  - {at: 23.3..26.3 s, inject: open_phase/a..c, for: 2..3 s}
expect:
  identify: place
  within: 0.6 s
  settle: 0.3 s
  accuracy: 98 %
