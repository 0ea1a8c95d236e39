description: A poor contact at the brushes, twice, with a decoy and steps among loads that are great enough to show it.
machine: dc-motor
duration: 26 s
timeline:
  - {at: 0 s, load: 100 %, voltage: 90..110 %}
  - {at: 2..5 s, inject: brush_wear, severity: 100..200 %, for: 2..5 s}
  - {at: 10.5..11 s, load: 60..120 %}
  - {at: 11.5..14.5 s, inject: brush_wear, severity: 100..200 %, for: 2..5 s}
  - {at: 20.5..22.5 s, inject: overload, severity: 145..200 %, for: 2..3 s, decoy: true}
  - {at: 0.5..25 s, load: 60..120 %}
  - {at: 0.5..25 s, load: 60..120 %}
  - {at: 0.5..25 s, load: 60..120 %}
expect:
  within: 0.6 s
  settle: 0.3 s
  accuracy: 98 %
