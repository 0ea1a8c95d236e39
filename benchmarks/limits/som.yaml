machine: induction-1.1kw
settings: {load: 60..100 %}
faults:
  - {inject: winding_short/a..c, search: 2..25 %}
  - {inject: voltage_sag/a..c, search: 2..50 %}
  - {inject: undervoltage, search: 2..29 %}
  - {inject: overvoltage, search: 2..20 %}
  - {inject: overload, search: 121..190 %}
  - {inject: open_phase/a..c, runs: 30}
search_runs: 6
expect: {identify: place, within: 1 s, settle: 0.5 s, max_window: 0.5 s, max_period: 0.5 s}
