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
