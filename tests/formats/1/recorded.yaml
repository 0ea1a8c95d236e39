format: 1
recording: {file: run.csv, rate: 1 kHz, channels: [ib, ia], reference: healthy.csv}
truth:
  - {from: 0 s, to: 0.001 s, label: healthy}
  - {from: 2 ms, to: 4 ms, label: winding_short/a, severity: 5.5 %}
