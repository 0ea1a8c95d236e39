# Saved by 'rotortwin monitor'. Nobody knew the truth, so 'truth' is what the detector said.
# A pass shows only that a board says the same. Correct the labels once you know the truth.

recording:
  file: samples.csv
  rate: 500 Hz
  time: 1
  reference: reference.csv
  full_scale: {"ia": 20.479999542236328, "ib": 20.479999542236328, "ic": 20.479999542236328}
truth:
  - {from: 0 s, to: 0.6 s, label: 'healthy'}
  - {from: 0.6 s, to: 1.2 s, label: 'open_phase/b'}
expect:
  identify: place
  settle: 0 s
  accuracy: 100 %
  within: 2 s
  max_window: 1 s
  max_period: 1 s
