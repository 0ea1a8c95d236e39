description: Three faults that the currents alone show, and steps to loads that it was not commissioned at, which must raise no alarm. The model 'spectral' passes it.
machine: induction-1.1kw
duration: 30 s
timeline:
  - {at: 0 s, load: 70 %}
  - {at: 0 s, commission: 1.2 s}
  - {at: 1.2 s, load: 100 %}
  - {at: 1.6 s, commission: 1.2 s}
  - {at: 2.8 s, load: 85..115 %}
  - {at: 3.5..6.5 s, inject: broken_bar, severity: 1, for: 2.5..4 s}
  - {at: 11.9..12.4 s, load: 60..85 %}
  - {at: 13..16 s, inject: winding_short/a..c, severity: 10..14 %, for: 2.5..4 s}
  - {at: 21.4..21.9 s, load: 85..115 %}
  - {at: 22.5..25.5 s, inject: eccentricity, severity: 40 %, for: 2.5..4 s}
expect:
  identify: place
  within: 1.5 s
  accuracy: 95 %
