description: Shorted turns in a drawn winding, with a decoy and steps among three loads. The model 'spectral' passes it.
machine: induction-1.1kw
duration: 49 s
timeline:
  - {at: 0 s, load: 120 %}
  - {at: 0 s, commission: 2 s}
  - {at: 2 s, load: 60 %}
  - {at: 2.4 s, commission: 1.6 s}
  - {at: 4 s, load: 100 %}
  - {at: 4.4 s, commission: 1.6 s}
  - {at: 7..11 s, inject: winding_short/a..c, severity: 3..5 %, for: 3..5.5 s}
  - {at: 18.5..22.5 s, inject: winding_short/a..c, severity: 3..5 %, for: 3..5.5 s}
  - {at: 30..32 s, inject: undervoltage, severity: 10..12 %, for: 3..4 s, decoy: true}
  - {at: 38..42 s, inject: winding_short/a..c, severity: 5..10 %, ramp: 0..1 s, for: 3..5.5 s}
  - {at: 6.5..48 s, load: 120 %}
  - {at: 6.5..48 s, load: 60 %}
  - {at: 6.5..48 s, load: 100 %}
  - {at: 6.5..48 s, load: 120 %}
  - {at: 6.5..48 s, load: 60 %}
  - {at: 6.5..48 s, load: 100 %}
expect:
  identify: place
  within: 1.5 s
  accuracy: 95 %
