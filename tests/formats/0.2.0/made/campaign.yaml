format: 1
machine: induction-1.1kw
seed: 1
settings: {load: 60..90 %}
faults:
  - {inject: overload, severity: 200 %, trip_within: 1 s, runs: 2}
healthy: 10 s
trip_curve: {currents: [200 %], from: [cold], longest_wait: 5 s}
recordings: [pump/alarms/*/alarm.yaml]
expect: {settle: 0.2 s, within: 0.5 s}
