description: A drawn line is cut, with a decoy and steps among loads that the motor can carry on two. The model 'power' passes it.
machine: induction-1.1kw
duration: 46 s
timeline:
  - {at: 0 s, load: 40..80 %, commission: 2 s}
  - {at: 2 s, load: 40..80 %}
  - {at: 4..8 s, inject: open_phase/a..c, for: 3..5.5 s}
  - {at: 15.5..19.5 s, inject: open_phase/a..c, for: 3..5.5 s}
  - {at: 27..29 s, inject: voltage_unbalance, severity: 4..6 %, for: 3..4 s, decoy: true}
  - {at: 35..39 s, inject: open_phase/a..c, for: 3..5.5 s}
  - {at: 3.5..45 s, load: 40..80 %}
  - {at: 3.5..45 s, load: 40..80 %}
  - {at: 3.5..45 s, load: 40..80 %}
  - {at: 3.5..45 s, load: 40..80 %}
  - {at: 3.5..45 s, load: 40..80 %}
  - {at: 3.5..45 s, load: 40..80 %}
expect:
  identify: place
  within: 1.5 s
  accuracy: 95 %
