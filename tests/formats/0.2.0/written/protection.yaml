format: 1
machine: fitted.yaml
duration: 90 s
heat: hot
until: trip
site: {like: lab, supply_unbalance: 0..0.8 %, load_cycle: 0..15 %}
timeline:
  - {at: 0 s, running: false}
  - {at: 1 s, running: true}
  - {at: 4 s, voltage: 96 %}
  - {at: 5 s, inject: open_phase/a, for: 3 s, decoy: true}
  - {at: 12 s, inject: locked_rotor, for: 20 s, trip_after: 0.5 s, trip_within: 10 s}
  - {at: 40 s, running: true}
  - {at: 50 s, inject: locked_rotor, trip_within: 8 s, trip_sooner_by: 20 %}
expect: {resets: 2, control: false}
