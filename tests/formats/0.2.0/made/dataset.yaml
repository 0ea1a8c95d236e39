format: 1
machine: dc-motor
seed: 1
commission: 1 s
faults:
  - {inject: overload, severity: 170 %, runs: 3}
