format: 1
description: every kind of study
machine: [dc.yaml]
seed: 3
settings:
  load: [50 %, 62.5..100 %]
commission: 1.5 s
faults:
  - {inject: overload, severity: [150 %, 172.5 %], ramp: 0.5 s, runs: 40}
  - {inject: brush_wear, search: 50..400 %}
healthy: 5 min
expect:
  identify: kind
  within: 1.5 s
  recall: 90 %
  detection_limit: {brush_wear: 200 %}
  false_alarms_per_hour: 22.5
