kind: test_set
set_current: 2.5 A
frequency: 50 Hz
