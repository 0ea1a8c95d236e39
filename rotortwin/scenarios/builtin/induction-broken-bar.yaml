description: One to three broken bars, with a decoy and steps of load. The model 'power' passes it.
machine: induction-1.1kw
duration: 53 s
timeline:
  - {at: 0 s, load: 60..120 %, commission: 2 s}
  - {at: 2 s, load: 60..120 %}
  - {at: 4..10.5 s, inject: broken_bar, severity: 1, for: 3..5.5 s}
  - {at: 18..24.5 s, inject: broken_bar, severity: 2, for: 3..5.5 s}
  - {at: 32..33 s, inject: undervoltage, severity: 10..12 %, for: 3..4 s, decoy: true}
  - {at: 39..45.5 s, inject: broken_bar, severity: 1..3, ramp: 0..1 s, for: 3..5.5 s}
  - {at: 3.5..52 s, load: 60..120 %}
  - {at: 3.5..52 s, load: 60..120 %}
  - {at: 3.5..52 s, load: 60..120 %}
  - {at: 3.5..52 s, load: 60..120 %}
  - {at: 3.5..52 s, load: 60..120 %}
  - {at: 3.5..52 s, load: 60..120 %}
expect:
  # A step of load hides the bars' line for two of its cycles.
  within: 2.5 s
  settle: 1.5 s
  accuracy: 95 %
