machine: induction-1.1kw
settings: {load: 60..100 %}
steps: {load: 60..100 %}
commission: 2 s
faults:
  - {inject: broken_bar, search: 1..4}
  - {inject: eccentricity, search: 12..60 %}
  - {inject: winding_short/a..c, search: 0.5..10 %}
  - {inject: phase_short/ab..ca, search: 0.5..10 %}
  - {inject: high_resistance/a..c, search: 5..200 %}
  - {inject: voltage_unbalance, search: 0.6..6 %}
  - {inject: undervoltage, search: 2..25 %}
  - {inject: overvoltage, search: 2..25 %}
  - {inject: open_phase/a..c, runs: 30}
search_runs: 6
expect: {identify: kind, max_window: 0.5 s, max_period: 0.5 s}
