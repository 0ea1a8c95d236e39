format: 1
recording:
  file: scope.csv
  time: X
  channels:
    va: {column: CH1, scale: 200}
    ia: {column: 3, unit: mV, zero: 2.5 V, scale: 10 A/V}
    speed: {value: 1500 rpm}
  reference: {file: scope.csv, time: X, channels: {va: {column: CH1, scale: 100}, ia: {column: CH1, scale: 2 A/V}, speed: {value: 1200 rpm}}}
  labels: {as_new: healthy, cavitation: fault}
truth:
  - {from: 0 s, to: 2 ms, label: as_new}
  - {from: 2 ms, to: 4 ms, label: cavitation}
