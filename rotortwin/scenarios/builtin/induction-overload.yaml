description: Two overloads, a decoy, and healthy steps of load up to the service factor. The model 'som' passes it.
machine: induction-1.1kw
duration: 26 s
timeline:
  - {at: 0 s, load: 0..100 %}
  - {at: 2..5 s, inject: overload, severity: 150..190 %, for: 2..5 s}
  - {at: 10.5..11 s, load: 120 %}
  - {at: 11.5..14.5 s, inject: overload, severity: 150..190 %, for: 2..5 s}
  - {at: 20.5..22.5 s, inject: overvoltage, severity: 10 %, for: 2..3 s, decoy: true}
  - {at: 0.5..25 s, load: 0..120 %}
  - {at: 0.5..25 s, load: 0..120 %}
  - {at: 0.5..25 s, load: 0..120 %}
expect:
  within: 0.6 s
  settle: 0.3 s
  accuracy: 98 %
