machine: dc-motor
settings: {load: 60..100 %}
faults:
  - {inject: overload, search: 121..190 %}
  - {inject: undervoltage, search: 10.2..40 %}
  - {inject: brush_wear, search: 10..300 %}
  - {inject: armature_short, search: 0.5..20 %}
search_runs: 6
expect: {identify: place, within: 1 s, settle: 0.5 s, max_window: 0.5 s, max_period: 0.5 s}
