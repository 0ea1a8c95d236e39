format: 1
kind: fmu
file: Tank.fmu
rate: 100 Hz
settling: 0.5 s
seed: seed
start_values: {delay: 0..1 µs}
channels:
  water: {variable: temperature, meaning: in the tank, rated: 100 °C, full_scale: 150 °C, sensor: {noise: 0.2 %}}
  echo: {unit: V, rated: 10 V, alternating: true, group: probe}
settings:
  air: {variable: ambient, range: 0..40 °C, default: 25 °C}
faults:
  leak: {severity: 0..300 %, places: {top: leak}}
  burst: {variable: raises, category: failure}
