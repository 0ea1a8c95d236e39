description: Two sags in a drawn line, with a decoy and steps of load. The model 'som' passes it.
machine: induction-1.1kw
duration: 26 s
timeline:
  - {at: 0 s, load: 100 %}
  - {at: 2..5 s, inject: voltage_sag/a..c, severity: 12..20 %, for: 2..5 s}
  - {at: 10.5..11 s, load: 40..100 %}
  - {at: 11.5..14.5 s, inject: voltage_sag/a..c, severity: 12..20 %, for: 2..5 s}
  - {at: 20.5..22.5 s, inject: overload, severity: 150..190 %, for: 2..3 s, decoy: true}
  - {at: 0.5..25 s, load: 40..100 %}
  - {at: 0.5..25 s, load: 40..100 %}
  - {at: 0.5..25 s, load: 40..100 %}
expect:
  identify: place
  within: 0.6 s
  settle: 0.3 s
  accuracy: 98 %
