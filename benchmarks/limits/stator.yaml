machine: induction-1.1kw
settings: {load: 60..100 %}
steps: {load: 60..100 %}
commission: 2 s
faults:
  - {inject: winding_short/a..c, search: 2..30 %}
search_runs: 6
expect: {identify: place, within: 1 s, settle: 0.5 s, max_window: 0.5 s, max_period: 0.5 s}
