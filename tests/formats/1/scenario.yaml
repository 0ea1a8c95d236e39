format: 1
description: every kind of entry
machine: induction.yaml
duration: 40 s
seed: 7
start: standstill
timeline:
  - {at: 0 s, load: 62.5 %}
  - {at: 5 s, commission: 2.5 s}
  - {at: 10 s, inject: broken_bar, severity: 2, for: 4 s}
  - at: 16.5..18.5 s
    inject: winding_short/a..c
    severity: 3..5.5 %
    resistance: 0.5 ohm
    ramp: 500 ms
    for: 4 s
  - {at: 30 s, inject: open_phase/b}
  - {at: 34 s, clear: open_phase/b}
link:
  - {at: 1 s, inject: bit_errors/to_board, rate: 20 ppm, for: 1.5 s}
  - {at: 3 s, inject: dropped_bytes, rate: 100 ppm, for: 1 s}
  - {at: 4 s, inject: repeated_bytes/from_board, rate: 0.02 %, for: 1 s}
  - {at: 8..8.5 s, inject: unplug, for: 200 ms}
  - {at: 9 s, inject: overrun, buffer: 64, for: 50 ms}
  - {at: 24 s, inject: boot_text}
  - {at: 25 s, inject: latency, delay: 12 ms, for: 2 s}
  - {at: 27 s, inject: pacing, for: 2 s}
  - {at: 36 s, inject: hang, for: 300 ms}
expect:
  identify: place
  within: 1.5 s
  settle: 0.8 s
  accuracy: 95 %
  false_alarms: 1
  no_answer: 2.5 %
  max_window: 0.6 s
  max_period: 0.3 s
  deadline: 0.4 s
timing: {max_stall: 100 ms, late_steps: 0.5 %}
