format: 1
port: COM5
baud: 460800
latches: true
reset: {line: dtr, wait: 1.5 s}
plain:
  text: {prefix: "S ", separator: ";", newline: "\r\n", decimals: 2, verdict: "state: {}"}
  channels: {ia: 12.5 A, ib: 12500 mA}
  anti_alias: false
  rate: 0.5 kHz
  window: 200 ms
  period: 100 ms
  latency: 50 ms
  reports: on change
  ready: READY
  alive: Tick
  boot: 3 s
  start: GO
  commission: {begin: LEARN, end: RUN}
  labels:
    OK: healthy
    a: open_phase/a
    A: overload
