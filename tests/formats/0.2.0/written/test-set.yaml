format: 1
kind: test_set
set_current: 16 A
frequency: 60 Hz
