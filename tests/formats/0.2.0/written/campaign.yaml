format: 1
machine: fitted.yaml
site: {load_cycle: 0..10 %}
commission: 2 s
steps: {load: 60..90 %}
faults:
  - {inject: locked_rotor, trip_after: 1 s, trip_within: 20 s, runs: 12}
  - {inject: winding_short/a, search: all}
healthy: 4 min
run_length: [20 s, 2 min]
immunity: [supply_unbalance, voltage]
search_runs: 6
trip_curve: {currents: [150 %, 10 A], from: [cold, hot], class: 10A, set_current: 2.4 A, warm_up: 10 min, longest_wait: 1 h}
expect: {protects: 150..400 %, resets: 1}
