description: A drawn line is cut, with a decoy and steps among three loads that the motor can carry on two. The model 'spectral' passes it.
machine: induction-1.1kw
duration: 49 s
timeline:
  - {at: 0 s, load: 40 %}
  - {at: 0 s, commission: 2 s}
  - {at: 2 s, load: 60 %}
  - {at: 2.4 s, commission: 1.6 s}
  - {at: 4 s, load: 80 %}
  - {at: 4.4 s, commission: 1.6 s}
  - {at: 7..11 s, inject: open_phase/a..c, for: 3..5.5 s}
  - {at: 18.5..22.5 s, inject: open_phase/a..c, for: 3..5.5 s}
  - {at: 30..32 s, inject: voltage_unbalance, severity: 4..6 %, for: 3..4 s, decoy: true}
  - {at: 38..42 s, inject: open_phase/a..c, for: 3..5.5 s}
  - {at: 6.5..48 s, load: 40 %}
  - {at: 6.5..48 s, load: 60 %}
  - {at: 6.5..48 s, load: 80 %}
  - {at: 6.5..48 s, load: 40 %}
  - {at: 6.5..48 s, load: 60 %}
  - {at: 6.5..48 s, load: 80 %}
expect:
  identify: place
  within: 1.5 s
  accuracy: 95 %
