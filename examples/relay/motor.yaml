description: A start must hold, and then a jam must be tripped before the winding burns.
machine: induction-1.1kw
duration: 45 s
timeline:
  - {at: 0 s, running: 0}
  - {at: 1 s, running: 1}
  - {at: 5..10 s, inject: locked_rotor, trip_within: 30 s}  # the cold motor tolerates 45 s
