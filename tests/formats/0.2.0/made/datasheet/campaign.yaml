# Written by `rotortwin datasheet`. `rotortwin campaign` runs it too.
machine: "induction-1.1kw"
site: plant
settings: {load: "60..100 %"}
steps: {load: "60..100 %"}
commission: 2 s
search_runs: 4
faults:
  - {inject: open_phase/b, runs: 30}
healthy: 200 min
run_length: [20 s, 300 s]
immunity: [voltage, dips, supply_unbalance, supply_harmonics, frequency, supply_impedance, temperature, sensor_drift, load_cycle]
expect: {identify: place, within: 2 s, max_window: 0.2 s, max_period: 0.2 s, deadline: 1 s}
