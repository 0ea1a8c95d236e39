machine: dc-motor
seed: 1
faults:
  - {inject: overload, severity: 170 %, runs: 3}
healthy: 10 s
